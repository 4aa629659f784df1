//! Whether a pose is a copy of the shape, or clutter that happens to look like one.

use houghly_kernels::templates::icp::IcpResult;

use super::params::SCORE_PER_CLUTTER;

/// What is known of a template and a scene before any pose is seen.
#[derive(Clone, Copy)]
pub(super) struct MatchClassifier {
    /// Whether edges of reversed contrast are held against a pose.
    pub is_signed: bool,
    /// The length of the outline, in the pixels that it is scored in.
    pub length: f32,
    /// The entropy of the lines that the outline lies on.
    pub line_entropy: f32,
    /// The share of the outline that the corner of anything could support.
    pub corner: f32,
    /// The log-odds that the template's sensitivity adds.
    pub leniency: f32,
}

impl MatchClassifier {
    /// The share of the template that the scene supports. A part on a mottled ground is brighter
    /// than most of it and darker than some, so reversed edges count for as long as they are few.
    pub fn score(&self, refined: &IcpResult) -> f32 {
        let same = refined.inliers - refined.reversed;
        (if self.is_signed { same + refined.reversed.min(0.3 * same) } else { refined.inliers }).min(1.0)
    }

    /// The log-odds that it is a copy.
    ///
    /// The weights are a logistic regression on polygons, letters, blobs and patches of photographs
    /// (whole, partly hidden and bent) among photographs, bars and other such shapes. Whatever
    /// they say, two straight edges and little else are no copy of a plain shape.
    pub fn log_odds(&self, refined: &IcpResult) -> f32 {
        let (score, length) = (self.score(refined), libm::logf(self.length.min(700.0)));
        // Edges of the wrong contrast are not exact, however well they lie.
        let tight_inliers = refined.tight_inliers.min(1.6 * score);
        let fitted = 24.8 * score + 17.4 * tight_inliers - 3.7 * refined.clutter
            + 4.9 * length
            + 3.4 * self.line_entropy.min(4.9)
            - 56.8;
        let least_score = (self.corner + 0.12 - 0.3 * (self.line_entropy - 3.0).max(0.0)).min(0.85);
        let excused = if self.is_signed { score - (refined.inliers - refined.reversed) } else { 0.0 };
        fitted.min(25.0 * (score - 0.5 * excused - SCORE_PER_CLUTTER * refined.clutter - least_score)) + self.leniency
    }
}
