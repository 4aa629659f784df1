//! The weights of the terms in score.rs. `python -m bench.fit.iris DATA --fit` writes this file.

#[rustfmt::skip]
pub(super) const IRIS: [f32; 11] = [
    -15.056, // constant
    5.605, // support
    3.736, // exact
    0.214, // contrast
    -1.259, // variation
    -15.525, // offset
    -19.791, // other_shape
    5.822, // small_pupil
    -6.834, // large_pupil
    4.323, // radius
    -1.446, // bright
];

#[rustfmt::skip]
pub(super) const PUPIL: [f32; 14] = [
    -9.375, // constant
    0.666, // support
    1.946, // exact
    3.849, // aligned
    1.221, // enclosed
    -0.382, // rivals
    -1.481, // hollow
    -0.484, // variation
    -2.290, // flatness
    1.049, // radius
    0.352, // share_of_image
    1.373, // share_without_iris
    -2.271, // bright
    0.549, // iris
];
