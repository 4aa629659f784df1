//! The Hough transform for lines, in the order in which its stages run.

pub mod grid;
pub mod peaks;
pub mod trace;
pub mod vote;
