//! The weights of the terms in score.rs. `python -m bench.fit.iris DATA --fit` writes this file.

#[rustfmt::skip]
pub(super) const IRIS: [f32; 11] = [
    -15.639, // constant
    5.874, // support
    3.850, // exact
    0.144, // contrast
    -1.263, // variation
    -15.544, // offset
    -19.949, // other_shape
    5.628, // small_pupil
    -6.833, // large_pupil
    4.340, // radius
    -1.464, // bright
];

#[rustfmt::skip]
pub(super) const PUPIL: [f32; 15] = [
    -15.642, // constant
    1.394, // support
    2.551, // exact
    3.499, // aligned
    0.573, // enclosed
    -0.437, // rivals
    -1.199, // hollow
    -0.491, // variation
    -1.702, // flatness
    0.896, // radius
    0.762, // share_of_image
    1.314, // share_without_iris
    -3.242, // excess_of_image
    -2.308, // bright
    0.583, // iris
];
