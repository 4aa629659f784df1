//! Pupil and iris: a pyramid, dark rings on it as seeds, and a pair of circles grown from each seed.

pub mod crew;
pub mod eye;
mod limbus;
pub mod pyramid;
mod rim;
pub mod rings;
mod shading;
pub mod sheet;

crate::entries! {
    iris_halve: pyramid::Halve<'a>,
    iris_gauge: rings::Gauge<'a>,
    iris_orient: rings::Orient<'a>,
    iris_gather: rings::Gather<'a>,
    iris_grow: eye::Grow<'a>,
    iris_unwrap: sheet::Unwrap<'a>,
}
