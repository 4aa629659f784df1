//! The edits of a video, after Lucena et al.
//!
//! frame -> thumbnail -> sketch -> less repeats and flashes -> cuts -> fades, dissolves and wipes between them
//!
//! Each is judged in a view that leaves out what stays still.
//! Only a step that looks like a cut has its thumbnails matched, to rule out the camera's motion.

mod abrupt;
mod blocks;
mod declaration;
mod dump;
mod edits;
mod exposure;
mod finder;
mod frame;
mod gradual;
mod motions;
mod options;
mod params;
mod reading;
mod repeats;
mod shrink;
mod signature;
mod sketch;
#[cfg(test)]
mod tests;
mod thumbnail;
mod view;

use std::fmt;

use bytemuck::{Pod, Zeroable};
pub use finder::CutFinder;
pub use options::CutOptions;

/// How one shot gives way to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum CutKind {
    /// From one frame to the next.
    Cut,
    /// Gradually, from a blank picture of any shade.
    FadeIn,
    /// Gradually, to a blank picture.
    FadeOut,
    /// Gradually, with both shots showing.
    Dissolve,
    /// Gradually, behind a border that crosses the picture.
    Wipe,
}

impl CutKind {
    /// `cut`, `fade_in`, `fade_out`, `dissolve` or `wipe`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cut => "cut",
            Self::FadeIn => "fade_in",
            Self::FadeOut => "fade_out",
            Self::Dissolve => "dissolve",
            Self::Wipe => "wipe",
        }
    }
}

impl fmt::Display for CutKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// An edit. Frames count from 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Cut {
    /// The first frame that the edit changes. For a cut it is the new shot's first frame.
    pub first: u64,
    /// The last frame that differs from the one before because of it. For a cut it is `first`.
    pub last: u64,
    /// The time of `first` in seconds.
    pub start_s: f64,
    /// The time of `last`.
    pub end_s: f64,
    /// What sort of edit it is.
    pub kind: CutKind,
    /// How clear it is, from 0 to 1.
    pub score: f64,
}

/// How the picture moved from the frame before. Across a cut or where nothing fits, it is at rest with a score of 0.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Motion {
    /// The later frame of the two, so 1 or more.
    pub frame: u64,
    /// Its time in seconds.
    pub time_s: f64,
    /// How many pixels right of this frame's centre the earlier frame's centre lands.
    pub dx: f64,
    /// How many below it.
    pub dy: f64,
    /// The turn about that point, counter-clockwise on screen, from 0 up to 360.
    pub angle_deg: f64,
    /// How much larger the picture has become.
    pub scale: f64,
    /// The share of the earlier frame's edges that this one bears out.
    pub score: f64,
}

/// What a [`CutFinder`] has become sure of since it last answered. Both lists are in time order.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Footage {
    /// The edits.
    pub cuts: Vec<Cut>,
    /// One for each frame but the first, if [`CutOptions::motion`] is set.
    pub motions: Vec<Motion>,
}

impl Footage {
    /// Adds a later answer to this one.
    pub fn append(&mut self, later: Self) {
        self.cuts.extend(later.cuts);
        self.motions.extend(later.motions);
    }
}
