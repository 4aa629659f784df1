//! The weights of the terms in score.rs. `python -m bench.fit.iris DATA --fit` writes this file.

#[rustfmt::skip]
pub(super) const IRIS: [f32; 9] = [
    -20.759, // constant
    10.790, // support
    -1.446, // variation
    -10.982, // offset
    -18.983, // other_shape
    4.785, // small_pupil
    -6.208, // large_pupil
    4.973, // radius
    -1.458, // bright
];

#[rustfmt::skip]
pub(super) const PUPIL: [f32; 17] = [
    -15.441, // constant
    3.064, // support
    1.193, // exact
    2.754, // aligned
    0.433, // enclosed
    -0.192, // rivals
    -0.108, // blur
    -1.224, // hollow
    -0.111, // variation
    -1.052, // detail
    -1.538, // flatness
    0.400, // radius
    1.283, // share_of_image
    0.766, // share_without_iris
    -3.726, // excess_of_image
    -1.909, // bright
    0.637, // iris
];
