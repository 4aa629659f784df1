//! Canny's stages, in the order in which they run.

pub mod blur;
pub mod blur_bytes;
pub mod gradient;
pub mod hysteresis;
pub mod nms;
pub mod points;
pub mod probe;
pub mod wide;

crate::entries! {
    blur_u8: blur::Blur<'a, u8>,
    blur_bytes: blur_bytes::BlurBytes<'a>,
    blur_i16: blur::Blur<'a, i16>,
    blur_f32: blur::Blur<'a, f32>,
    probe_u8: probe::TakeProbes<'a, u8>,
    probe_i16: probe::TakeProbes<'a, i16>,
    probe_f32: probe::TakeProbes<'a, f32>,
    nms_u8_l1: nms::NonMaxSuppress<'a, u8, gradient::L1>,
    nms_u8_l2: nms::NonMaxSuppress<'a, u8, gradient::L2>,
    nms_i16_l1: nms::NonMaxSuppress<'a, i16, gradient::L1>,
    nms_i16_l2: nms::NonMaxSuppress<'a, i16, gradient::L2>,
    nms_i16_rounded_l2: nms::NonMaxSuppress<'a, i16, gradient::RoundedL2>,
    nms_f32_l1: nms::NonMaxSuppress<'a, f32, gradient::L1>,
    nms_f32_l2: nms::NonMaxSuppress<'a, f32, gradient::L2>,
    nms_wide_l1: nms::NonMaxSuppressWide<'a, gradient::L1>,
    nms_wide_l2: nms::NonMaxSuppressWide<'a, gradient::L2>,
    hysteresis_flood: hysteresis::Flood<'a>,
    hysteresis_unite: hysteresis::Unite<'a>,
    hysteresis_resolve: hysteresis::Resolve<'a>,
    points_u8: points::ListPoints<'a, u8>,
    points_i16: points::ListPoints<'a, i16>,
    points_f32: points::ListPoints<'a, f32>,
}
