//! Whether a pose is the object, or clutter that happens to look like it.
//!
//! The weights come from multinomial logistic regressions on the candidates of each image: rendered
//! solids and scans over photographs, in colour and grey, and the benchmark's five real photographs.

use houghly_kernels::math::ramp;

use super::{appearance::ColourFeatures, icp::Support, views::View};

const ODDS_PER_ENTROPY: f32 = 6.8;

/// What the edges say of a pose.
pub(super) struct EdgeFeatures<'a> {
    pub support: Support,
    pub view: &'a View,
    /// The object's, in the pixels that the edges were sought in.
    pub radius: f32,
}

impl EdgeFeatures<'_> {
    /// The logarithm of the outline's length, where 300 pixels is usual.
    fn size(&self) -> f32 {
        let [outer, inner] = self.view.lengths;
        libm::logf(((outer + 0.5 * inner) * self.radius).max(1.0) / 300.0)
    }

    /// Ranks poses by their edges alone. Clutter supports a small or plain outline far more often than others.
    pub fn edge_logit(&self) -> f32 {
        let (Support { inliers, tight_inliers, outer, inner_texture, line_inliers, .. }, size) =
            (self.support, self.size());
        let edges = 9.0 * inliers + 4.0 * line_inliers + 2.0 * tight_inliers - 3.0 * inner_texture / outer.max(0.1);
        edges + 3.0 * (1.0 - outer) + size * (2.0 + 6.0 * (inliers - 0.6)) + 2.3 * self.view.line_entropy
    }

    /// The length of the lines that are supported, in radii, less a share of the rest. By its odds alone, a
    /// cup that shows most of its handle would lose to one that has turned its handle out of sight.
    /// It is 0 for a loose fit, whose lines are as likely supported by clutter.
    pub fn explained_length(&self) -> f32 {
        let (Support { inliers, outer, outer_inliers, .. }, [outer_length, inner_length]) =
            (self.support, self.view.lengths);
        if inliers < 0.72 {
            return 0.0;
        }
        outer_length * (outer_inliers / outer.max(1e-3) - 0.5)
            + inner_length * ((inliers - outer_inliers) / (1.0 - outer).max(1e-3) - 0.35)
    }

    /// Like `explained_length`, for turns of one body, which differ only in a detail. Faint edges do not count.
    pub fn strong_explained_length(&self) -> f32 {
        let (Support { strong_inliers, outer, .. }, [outer_length, inner_length]) = (self.support, self.view.lengths);
        // The silhouette has twice its share of the points, and meets clutter more often.
        (2.0 * outer_length + inner_length) * (strong_inliers - 0.27 - 0.13 * outer)
    }

    /// The log-odds that it is the object.
    pub fn log_odds(&self, appearance: &ColourFeatures) -> f32 {
        let (Support { inliers, outer, outer_inliers, line_inliers, .. }, View { lengths, line_entropy, .. }) =
            (self.support, self.view);
        let inner_lines = 46.3 * (inliers - outer_inliers) - 4.9 * (1.0 - outer) - 1.2 * lengths[1];
        let edges = 25.5 * line_inliers
            + inner_lines
            + self.size() * (6.8 + 11.4 * (inliers - 0.6))
            + ODDS_PER_ENTROPY * line_entropy;
        let colours = -13.1 * appearance.leak
            - 0.66 * appearance.contrast
            - 5.6 * appearance.roughness
            - 2.2 * appearance.shading_residual
            + 1.3 * appearance.spread;
        // Buildings are full of things like a plain solid with a side or an end missing.
        let min_line_inliers = 0.79 - 0.45 * (line_entropy - 1.8).max(0.0);
        edges + colours - 34.3 - 50.0 * (min_line_inliers - line_inliers).max(0.0)
    }
}

/// What `log_odds` wrongly gives a mesh that is round over a share of its surface. A circle lies on many
/// lines, yet is only one coincidence.
pub(super) fn credit_for_circles(view: &View, share: f32) -> f32 {
    ODDS_PER_ENTROPY * (view.line_entropy - 2.6).max(0.0) * ramp((share - 0.8) / 0.1)
}

/// What to add to the log-odds in a scene that has so many edge points in a level. The weights
/// are for cluttered photographs, and a barer scene has fewer chances to mimic an object.
pub(super) fn prior(edges: usize, level: usize) -> f32 {
    let cluttered = 7000.0 / libm::powf(3.0, level as f32);
    (2.3 * libm::logf(cluttered / (edges + 1) as f32)).clamp(0.0, 6.0)
}

/// From 0 to 1, gently enough that sure poses still differ.
pub(super) fn score(log_odds: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-0.25 * log_odds))
}
