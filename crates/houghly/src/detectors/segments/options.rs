//! What callers may choose about segments.

use super::params::*;
use crate::{
    EdgeOptions, Result,
    error::{check_min_score, require},
    options::options,
    stages::edges::{
        plan::Plan,
        thresholds::{CLEAR_EDGES, Policy},
    },
};

/// The search for a neighbour takes time in proportion to the gap.
const MAX_GAP: f64 = 10_000.0;

/// Less blur than edges have by default, which keeps close edges apart and corners sharp.
const SIGMA: f64 = 0.6;

/// Straightness is evidence too, so a segment can be fainter than an edge.
const FAINT_EDGES: Policy = Policy { above_texture: [2.0, 4.0], above_clutter: 0.4, ..CLEAR_EDGES };

options! {
    /// How segments are found.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct SegmentOptions {
        /// The shortest segment wanted, in pixels along it.
        pub min_length: f64,
        /// The longest stretch with no edge that a segment may span, in pixels along it.
        pub max_gap: f64,
        /// How edges are found, if the scene has no edge map. Here `sigma` is 0.6 by default.
        pub edges: EdgeOptions,
        /// The lowest score to keep, from 0 to 1.
        pub min_score: f64,
        /// The most segments to keep.
        pub limit: Option<usize>,
    }
}

impl Default for SegmentOptions {
    fn default() -> Self {
        Self {
            min_length: 11.0,
            max_gap: 6.0,
            edges: EdgeOptions { sigma: SIGMA, ..EdgeOptions::default() },
            min_score: 0.0,
            limit: None,
        }
    }
}

impl SegmentOptions {
    /// Fails if any option makes no sense, whatever the image.
    pub fn check(&self) -> Result<()> {
        let Self { min_length, max_gap, min_score, .. } = *self;
        let is_length = min_length >= 0.0 && min_length.is_finite();
        require!(is_length, "min_length", "{min_length} is not a finite number from 0 up");
        require!((0.0..=MAX_GAP).contains(&max_gap), "max_gap", "{max_gap} is not from 0 to {MAX_GAP}");
        check_min_score(min_score)?;
        self.edges.check()
    }

    pub(crate) fn plan(&self) -> Result<Plan> {
        self.edges.plan_with(FAINT_EDGES)
    }

    pub(super) fn has_thresholds(&self) -> bool {
        self.edges.low.is_some() || self.edges.high.is_some()
    }

    /// How often an image is halved in search of soft edges. Thresholds that are given hold for its own pixels only.
    pub(super) fn halvings(&self, [width, height]: [usize; 2]) -> usize {
        let has_room = |&level: &usize| width.min(height) >> level >= MIN_LEVEL_SIDE;
        if self.has_thresholds() { 0 } else { (1..=IMAGE_HALVINGS).take_while(has_room).count() }
    }
}
