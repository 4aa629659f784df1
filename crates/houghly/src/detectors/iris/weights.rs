//! The weights of the terms in score.rs. `python -m bench.fit.iris DATA --fit` writes this file.

#[rustfmt::skip]
pub(super) const IRIS: [f32; 9] = [
    -18.373, // constant
    10.210, // support
    -1.487, // variation
    -11.599, // offset
    -17.872, // other_shape
    5.134, // small_pupil
    -4.281, // large_pupil
    4.853, // radius
    -1.510, // bright
];

#[rustfmt::skip]
pub(super) const PUPIL: [f32; 15] = [
    -14.189, // constant
    3.327, // support
    1.474, // exact
    2.370, // aligned
    0.066, // enclosed
    -0.406, // rivals
    -0.932, // hollow
    -0.233, // variation
    -1.073, // flatness
    0.759, // radius
    0.835, // share_of_image
    1.267, // share_without_iris
    -3.015, // excess_of_image
    -1.610, // bright
    0.650, // iris
];
