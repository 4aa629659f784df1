//! Whether a pose is the object, or clutter that happens to look like it.
//!
//! The weights come from multinomial logistic regressions on the candidates of each image: rendered
//! solids and scans over photographs, in colour and grey, and the benchmark's five real photographs.

use houghly_kernels::math::ramp;

use super::{looks::Looks, track::Support, views::View};

const ODDS_PER_INTRICACY: f32 = 6.8;

/// What the edges say of a pose.
pub(super) struct Evidence<'a> {
    pub support: Support,
    pub view: &'a View,
    /// The object's, in the pixels that the edges were sought in.
    pub radius: f32,
}

impl Evidence<'_> {
    /// The logarithm of the outline's length, where 300 pixels is usual.
    fn size(&self) -> f32 {
        let [outer, inner] = self.view.lengths;
        libm::logf(((outer + 0.5 * inner) * self.radius).max(1.0) / 300.0)
    }

    /// Ranks poses by their edges alone. Clutter bears out a small or plain outline far more often than a large, intricate one.
    pub fn merit(&self) -> f32 {
        let (Support { met, exact, outer, busy, varied, .. }, size) = (self.support, self.size());
        let edges = 9.0 * met + 4.0 * varied + 2.0 * exact - 3.0 * busy / outer.max(0.1);
        edges + 3.0 * (1.0 - outer) + size * (2.0 + 6.0 * (met - 0.6)) + 2.3 * self.view.intricacy
    }

    /// The length of the lines that are borne out, in radii, less a share of the rest. By its odds alone, a
    /// cup that shows most of its handle would lose to one that has turned its handle out of sight.
    /// It is 0 for a loose fit, whose lines are as likely borne out by clutter.
    pub fn gain(&self) -> f32 {
        let (Support { met, outer, outer_met, .. }, [outer_length, inner_length]) = (self.support, self.view.lengths);
        if met < 0.72 {
            return 0.0;
        }
        outer_length * (outer_met / outer.max(1e-3) - 0.5)
            + inner_length * ((met - outer_met) / (1.0 - outer).max(1e-3) - 0.35)
    }

    /// Like `gain`, for turns of one body, which differ only in a detail. Faint edges must not vouch for that.
    pub fn firm_gain(&self) -> f32 {
        let (Support { firm, outer, .. }, [outer_length, inner_length]) = (self.support, self.view.lengths);
        // The silhouette has twice its share of the marks, and meets clutter more often.
        (2.0 * outer_length + inner_length) * (firm - 0.27 - 0.13 * outer)
    }

    /// The logarithm of the odds that it is the object.
    pub fn log_odds(&self, looks: &Looks) -> f32 {
        let (Support { met, outer, outer_met, varied, .. }, View { lengths, intricacy, .. }) =
            (self.support, self.view);
        let inner_lines = 46.3 * (met - outer_met) - 4.9 * (1.0 - outer) - 1.2 * lengths[1];
        let edges =
            25.5 * varied + inner_lines + self.size() * (6.8 + 11.4 * (met - 0.6)) + ODDS_PER_INTRICACY * intricacy;
        let colours = -13.1 * looks.leak - 0.66 * looks.contrast - 5.6 * looks.roughness - 2.2 * looks.residue
            + 1.3 * looks.spread;
        // Buildings are full of things like a plain solid with a side or an end missing.
        let least_varied = 0.79 - 0.45 * (intricacy - 1.8).max(0.0);
        edges + colours - 34.3 - 50.0 * (least_varied - varied).max(0.0)
    }
}

/// What `log_odds` wrongly gives a mesh that is round over a share of its surface. A circle lies on many
/// lines, yet is only one coincidence.
pub(super) fn credit_for_circles(view: &View, share: f32) -> f32 {
    ODDS_PER_INTRICACY * (view.intricacy - 2.6).max(0.0) * ramp((share - 0.8) / 0.1)
}

/// What to add to the logarithm of the odds in a scene that has so many edge points in a level. The weights
/// are for cluttered photographs, and a barer scene has fewer chances to mimic an object.
pub(super) fn prior(edges: usize, level: usize) -> f32 {
    let cluttered = 7000.0 / libm::powf(3.0, level as f32);
    (2.3 * libm::logf(cluttered / (edges + 1) as f32)).clamp(0.0, 6.0)
}

/// From 0 to 1, gently enough that sure poses still differ.
pub(super) fn score(log_odds: f32) -> f32 {
    1.0 / (1.0 + libm::expf(-0.25 * log_odds))
}
