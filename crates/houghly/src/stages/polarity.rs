//! Which side of a round shape is the brighter.

use crate::{Result, Scene, error::require, options::Choice};

/// Which side of a rim is the brighter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Polarity {
    /// Brighter inside than outside.
    Bright,
    /// Darker inside than outside.
    Dark,
}

impl Choice for Polarity {
    const VARIANTS: &[Self] = &[Self::Bright, Self::Dark];
    const NAMES: &[&str] = &["bright", "dark"];
}

impl Polarity {
    /// Fails if one is wanted of a scene that cannot show it.
    pub(crate) fn check(wanted: Option<Self>, scene: &Scene) -> Result<()> {
        require!(
            wanted.is_none() || scene.image.is_some(),
            "polarity",
            "needs the image: an edge map has no bright side"
        );
        Ok(())
    }
}
