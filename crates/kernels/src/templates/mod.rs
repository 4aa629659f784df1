//! Fitting a template's edges to an image in position, angle and scale.

pub mod fit;
pub mod track;
