use super::classifier::Features;
use crate::stages::network::Unit;
pub(super) const BIAS: f32 = -1.0;
pub(super) const HIDDEN: [Unit<Features>; 0] = [];
