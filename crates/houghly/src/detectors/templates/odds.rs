//! Whether a placement is a copy of the shape, or clutter that happens to look like one.

use houghly_kernels::templates::track::Tracked;

/// What is known of a template and a scene before any placement is seen.
#[derive(Clone, Copy)]
pub(super) struct Judge {
    /// Whether edges of reversed contrast are held against a placement.
    pub is_signed: bool,
    /// The length of the outline, in the pixels that it is scored in.
    pub length: f32,
    /// The entropy of the lines that the outline lies on.
    pub intricacy: f32,
    /// The share of the outline that the corner of anything could bear out.
    pub corner: f32,
}

impl Judge {
    /// The share of the template that the scene bears out. A part on a mottled ground is brighter
    /// than most of it and darker than some, so reversed edges count for as long as they are few.
    pub fn score(&self, tracked: &Tracked) -> f32 {
        let same = tracked.met - tracked.reversed;
        (if self.is_signed { same + tracked.reversed.min(0.3 * same) } else { tracked.met }).min(1.0)
    }

    /// The logarithm of the odds that it is a copy.
    ///
    /// The weights are a logistic regression on polygons, letters, blobs and patches of photographs
    /// (whole, partly hidden and bent) among photographs, bars and other such shapes. Whatever
    /// they say, two straight edges and little else are no copy of a plain shape.
    pub fn log_odds(&self, tracked: &Tracked) -> f32 {
        let (score, length) = (self.score(tracked), libm::logf(self.length.min(700.0)));
        // Edges of the wrong contrast are not exact, however well they lie.
        let exact = tracked.exact.min(1.6 * score);
        let fitted =
            24.8 * score + 17.4 * exact - 3.7 * tracked.crowd + 4.9 * length + 3.4 * self.intricacy.min(4.9) - 56.8;
        let least_score = (self.corner + 0.12 - 0.3 * (self.intricacy - 3.0).max(0.0)).min(0.85);
        let excused = if self.is_signed { score - (tracked.met - tracked.reversed) } else { 0.0 };
        fitted.min(25.0 * (score - 0.5 * excused - least_score))
    }
}
