//! Reading a plane at other scales, and along a line.

pub mod normal_search;
pub mod pyramid;

crate::entries! {
    shrink_u8: pyramid::Downsample<'a, u8>,
    shrink_i16: pyramid::Downsample<'a, i16>,
    shrink_f32: pyramid::Downsample<'a, f32>,
}
