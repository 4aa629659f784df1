//! Pupil and iris: a pyramid, dark rings on it as seeds, and a pair of circles grown from each seed.

pub mod crew;
pub mod eye;
mod limbus;
pub mod pyramid;
mod rim;
pub mod rings;
mod shading;
pub mod sheet;
