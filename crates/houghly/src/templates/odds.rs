//! Whether a placement is a copy of the shape, or clutter that happens to look like one.

use houghly_kernels::templates::track::Tracked;

/// What is known of a template and a scene before any placement is seen.
#[derive(Clone, Copy)]
pub(super) struct Judge {
    /// Whether edges of reversed contrast are held against a placement.
    pub is_signed: bool,
    /// Whether the template has grey levels to compare.
    pub has_shades: bool,
    /// The length of the outline, in the pixels that it is scored in.
    pub length: f32,
    /// The scene's edges for each of the template's, which is about how many tries chance has.
    pub tries: f32,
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
    /// The weights are a logistic regression on polygons, letters and patches of photographs, whole,
    /// partly hidden and bent, pasted into other photographs.
    pub fn log_odds(&self, tracked: &Tracked) -> f32 {
        let (score, Tracked { exact, crowd, likeness: [correlation, concordance], .. }) =
            (self.score(tracked), *tracked);
        let (length, tries) = (libm::logf(self.length.min(700.0)), libm::logf(self.tries.clamp(1.0, 1000.0)));
        // Edges of the wrong contrast are not exact, however well they lie.
        let exact = exact.min(1.6 * score);
        if !self.has_shades {
            return -49.1 + 38.4 * score + 3.1 * exact - 4.5 * crowd + 5.7 * length - 0.7 * tries;
        }
        let correlation = correlation * if self.is_signed { correlation.abs() } else { correlation };
        -38.2 + 26.3 * score + 11.9 * exact - 3.5 * crowd + 4.55 * length - 1.33 * tries
            + 2.2 * correlation
            + 10.8 * concordance * concordance * concordance
    }
}
