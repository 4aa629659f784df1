//! Pupil and iris: a pyramid, rings on it as candidates, and a pair of ellipses fitted from each.

mod boundary;
pub mod eye;
mod limbus;
pub mod params;
pub mod parts;
pub mod pyramid;
mod rays;
pub mod rings;
pub mod sheet;
pub mod stretched_circle;
pub mod workgroup;

crate::entries! {
    iris_halve: pyramid::Halve<'a>,
    iris_gradient_scale: rings::GradientScale<'a>,
    iris_orient: rings::Orient<'a>,
    iris_gather: rings::Gather<'a>,
    iris_fit: eye::FitEyes<'a>,
    iris_unwrap: sheet::Unwrap<'a>,
}
