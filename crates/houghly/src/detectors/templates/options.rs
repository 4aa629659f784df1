//! What callers may choose about templates and their matches.

use crate::{
    EdgeOptions, Result,
    error::{check_min_score, require},
    options::options,
    ranges::Span,
};

/// Scales further from 1 than this factor are taken for mistakes.
const MAX_ZOOM: f64 = 64.0;

options! {
    /// The poses that a template may take, and how its edges are found.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct TemplateOptions {
        /// The first and last angle to search, in degrees counter-clockwise on screen. The range may wrap, as 350 to
        /// 10 and -10 to 10 do. Ends that are 360 apart, in either order, are the whole circle.
        #[range(Span::turns)]
        pub angle_deg: (f64, f64),
        /// The least and greatest size, as multiples of the template's own. An open end goes 4 times beyond the other and 1.
        #[range(Span::scales)]
        pub scale: (f64, f64),
        /// From one angle that is tried to the next. Matches are refined between them. By default it
        /// comes from the template's size.
        pub angle_step_deg: Option<f64>,
        /// From one scale to the next, likewise.
        pub scale_step: Option<f64>,
        /// How edges are found, in the template and in scenes.
        pub edges: EdgeOptions,
        /// Also find the shape with its contrast reversed, wholly or in part.
        pub any_contrast: bool,
    }
}

impl Default for TemplateOptions {
    fn default() -> Self {
        Self {
            angle_deg: (0.0, 360.0),
            scale: (1.0, 1.0),
            angle_step_deg: None,
            scale_step: None,
            edges: EdgeOptions::default(),
            any_contrast: false,
        }
    }
}

impl TemplateOptions {
    /// Fails if any option makes no sense, whatever the template.
    pub fn check(&self) -> Result<()> {
        let ((first, last), (least, most)) = (self.angle_deg, self.scale);
        require!(
            first.abs() <= 720.0 && last.abs() <= 720.0 && (last - first).abs() <= 360.0,
            "angle_deg",
            "({first}, {last}) must span at most 360 degrees, between -720 and 720"
        );
        require!(
            [least, most].iter().all(|scale| (1.0 / MAX_ZOOM..=MAX_ZOOM).contains(scale)),
            "scale",
            "({least}, {most}) must lie between 1/{MAX_ZOOM} and {MAX_ZOOM}, where 1 is the template's own size"
        );
        require!(least <= most, "scale", "({least}, {most}) is reversed; give the least first");
        for (argument, step) in [("angle_step_deg", self.angle_step_deg), ("scale_step", self.scale_step)] {
            let step = step.unwrap_or(1.0);
            require!(step > 0.0 && step.is_finite(), argument, "{step} is not a finite number above 0");
        }
        self.edges.check()
    }

    /// The degrees from the first angle to the last.
    pub(super) fn span_deg(&self) -> f64 {
        let span = self.angle_deg.1 - self.angle_deg.0;
        if span >= 0.0 {
            span
        } else if span > -360.0 {
            span + 360.0
        } else {
            360.0
        }
    }
}

options! {
    /// How a scene is searched for a template.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct MatchOptions {
        /// Try every pose at every pixel, not from coarse to fine. It takes hundreds of times as long.
        pub exhaustive: bool,
        /// The lowest score to keep, from 0 to 1. By default, what chance could explain is dropped.
        pub min_score: Option<f64>,
        /// The most of its area, from 0 to 1, that a match may share with a better one. By default it is a half, but a
        /// nearly complete copy with edges of its own may share more.
        pub max_overlap: Option<f64>,
        /// Among several templates, give each object only to the one that fits it best.
        pub compete: bool,
        /// The most matches to keep.
        pub limit: Option<usize>,
    }
}

impl MatchOptions {
    /// Fails if any option makes no sense, whatever the scene.
    pub fn check(&self) -> Result<()> {
        let overlap = self.max_overlap.unwrap_or(0.0);
        require!((0.0..=1.0).contains(&overlap), "max_overlap", "{overlap} is not between 0 and 1");
        self.min_score.map_or(Ok(()), check_min_score)
    }
}
