//! OpenCV 5.1's `Canny` and `HoughLines` on houghly's engine, equal in every pixel and every line.
//!
//! Left out are `Canny` on gradients that the caller supplies, and the multi-scale and weighted
//! forms of `HoughLines`.

mod canny;
mod hough_lines;

pub use canny::Canny;
pub use hough_lines::{HoughLines, Line};
