//! Canny's stages: blur -> statistics -> thresholds -> nms -> hysteresis -> points.

pub mod blocks;
pub mod blur;
pub mod blur_bytes;
pub mod colour;
pub mod field;
pub mod gradient;
pub mod hysteresis;
pub mod nms;
pub mod order;
pub mod orientation;
pub mod params;
pub mod points;
pub mod statistics;
pub mod thinning;
pub mod thresholds;
pub mod wide;

crate::entries! {
    thin & thin_jobs: thinning::Thin<'a>,
    blur_u8 & blur_u8_jobs: blur::Blur<'a, u8>,
    blur_bytes & blur_bytes_jobs: blur_bytes::BlurBytes<'a>,
    blur_i16 & blur_i16_jobs: blur::Blur<'a, i16>,
    blur_f32 & blur_f32_jobs: blur::Blur<'a, f32>,
    nms_u8_l1 & nms_u8_l1_jobs: nms::NonMaxSuppress<'a, u8, gradient::L1>,
    nms_u8_l2 & nms_u8_l2_jobs: nms::NonMaxSuppress<'a, u8, gradient::L2>,
    nms_i16_l1 & nms_i16_l1_jobs: nms::NonMaxSuppress<'a, i16, gradient::L1>,
    nms_i16_l2 & nms_i16_l2_jobs: nms::NonMaxSuppress<'a, i16, gradient::L2>,
    nms_i16_rounded_l2 & nms_i16_rounded_l2_jobs: nms::NonMaxSuppress<'a, i16, gradient::RoundedL2>,
    nms_f32_l1 & nms_f32_l1_jobs: nms::NonMaxSuppress<'a, f32, gradient::L1>,
    nms_f32_l2 & nms_f32_l2_jobs: nms::NonMaxSuppress<'a, f32, gradient::L2>,
    nms_wide_l1 & nms_wide_l1_jobs: nms::NonMaxSuppressWide<'a, gradient::L1>,
    nms_wide_l2 & nms_wide_l2_jobs: nms::NonMaxSuppressWide<'a, gradient::L2>,
    measure_u8 & measure_u8_jobs: statistics::MeasureCells<'a, u8, i16>,
    measure_i16 & measure_i16_jobs: statistics::MeasureCells<'a, i16, i16>,
    measure_f32 & measure_f32_jobs: statistics::MeasureCells<'a, f32, f32>,
    thresholds & thresholds_jobs: thresholds::ChooseThresholds<'a>,
    nms_field_i16_l1 & nms_field_i16_l1_jobs: nms::NonMaxSuppressField<'a, i16, gradient::L1, false>,
    nms_colour_i16_l1 & nms_colour_i16_l1_jobs: nms::NonMaxSuppressField<'a, i16, gradient::L1, true>,
    nms_field_i16_l2 & nms_field_i16_l2_jobs: nms::NonMaxSuppressField<'a, i16, gradient::RoundedL2, false>,
    nms_colour_i16_l2 & nms_colour_i16_l2_jobs: nms::NonMaxSuppressField<'a, i16, gradient::RoundedL2, true>,
    nms_field_f32_l1 & nms_field_f32_l1_jobs: nms::NonMaxSuppressField<'a, f32, gradient::L1, false>,
    nms_colour_f32_l1 & nms_colour_f32_l1_jobs: nms::NonMaxSuppressField<'a, f32, gradient::L1, true>,
    nms_field_f32_l2 & nms_field_f32_l2_jobs: nms::NonMaxSuppressField<'a, f32, gradient::Length, false>,
    nms_colour_f32_l2 & nms_colour_f32_l2_jobs: nms::NonMaxSuppressField<'a, f32, gradient::Length, true>,
    hysteresis_flood & hysteresis_flood_jobs: hysteresis::Flood<'a>,
    hysteresis_unite & hysteresis_unite_jobs: hysteresis::Unite<'a>,
    hysteresis_resolve & hysteresis_resolve_jobs: hysteresis::Resolve<'a>,
    points_number & points_number_jobs: points::NumberWords<'a>,
    points_of_map & points_of_map_jobs: points::ListMapPoints<'a>,
    points_u8 & points_u8_jobs: points::ListPoints<'a, u8>,
    points_i16 & points_i16_jobs: points::ListPoints<'a, i16>,
    points_f32 & points_f32_jobs: points::ListPoints<'a, f32>,
}
