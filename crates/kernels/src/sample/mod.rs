//! Reading a plane at other scales, and along a line.

pub mod normal_search;
pub mod pyramid;

crate::entries! {
    shrink_u8 & shrink_u8_jobs: pyramid::Downsample<'a, u8>,
    shrink_i16 & shrink_i16_jobs: pyramid::Downsample<'a, i16>,
    shrink_f32 & shrink_f32_jobs: pyramid::Downsample<'a, f32>,
}
