//! Pupil and iris: a pyramid, dark rings on it as candidates, and a pair of circles fitted from each.

mod boundary;
pub mod eye;
mod limbus;
pub mod params;
pub mod pyramid;
pub mod rings;
mod shading;
pub mod sheet;
pub mod workgroup;

crate::entries! {
    iris_halve: pyramid::Halve<'a>,
    iris_gradient_scale: rings::GradientScale<'a>,
    iris_orient: rings::Orient<'a>,
    iris_gather: rings::Gather<'a>,
    iris_fit: eye::FitEyes<'a>,
    iris_unwrap: sheet::Unwrap<'a>,
}
