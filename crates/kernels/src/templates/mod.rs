//! Fitting a template's edges to an image in position, angle and scale.

pub mod fit;
pub mod track;

crate::entries! {
    templates_track_u8: track::Track<'a, u8>,
    templates_track_i16: track::Track<'a, i16>,
    templates_track_f32: track::Track<'a, f32>,
}
