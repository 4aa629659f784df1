//! The weights of the terms in score.rs. `python -m bench.fit.iris DATA --fit` writes this file.

#[rustfmt::skip]
pub(super) const IRIS: [f32; 9] = [
    -19.580, // constant
    10.608, // support
    -1.504, // variation
    -11.067, // offset
    -18.718, // other_shape
    5.322, // small_pupil
    -5.244, // large_pupil
    4.986, // radius
    -1.371, // bright
];

#[rustfmt::skip]
pub(super) const PUPIL: [f32; 15] = [
    -14.054, // constant
    3.314, // support
    1.383, // exact
    2.385, // aligned
    0.017, // enclosed
    -0.416, // rivals
    -0.879, // hollow
    -0.239, // variation
    -1.042, // flatness
    0.743, // radius
    0.944, // share_of_image
    1.262, // share_without_iris
    -3.023, // excess_of_image
    -1.552, // bright
    0.658, // iris
];
