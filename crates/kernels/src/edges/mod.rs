//! Canny's stages, in the order in which they run.

pub mod blur;
pub mod blur_bytes;
pub mod gradient;
pub mod link;
pub mod points;
pub mod probe;
pub mod sight;
pub mod thin;
pub mod wide;
