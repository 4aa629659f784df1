//! The plan of one search: its levels, its angles, and the peaks that can matter.

use houghly_kernels::lines::peaks::{PeakRule, Prominence};

use super::{
    LineOptions,
    params::*,
    transform::{Edges, Transform},
};
use crate::{Result, Scene};

pub(super) struct Search<'a> {
    /// That of the finest level.
    pub transform: Transform<'a>,
    /// With the steps that are really taken.
    pub options: LineOptions,
    /// The fewest votes that a line may have at its level.
    pub min_votes: u32,
    /// Minus the logarithm of the greatest chance that a line may have of being clutter. None if votes alone decide.
    pub log_tests: Option<f64>,
}

/// However long a line is, at half a step from its angle a bin holds only this much of it.
fn length_in_one_bin(options: &LineOptions) -> f64 {
    options.rho_step / libm::sin((options.theta_step_deg / 2.0).to_radians())
}

/// The options with up to so many angles for each.
fn subdivided(options: &LineOptions, parts: f64) -> LineOptions {
    let parts = parts.min((options.theta_step_deg / FINEST_STEP_DEG).floor()).max(1.0);
    LineOptions { theta_step_deg: options.theta_step_deg / parts, ..*options }
}

impl<'a> Search<'a> {
    pub fn new(scene: Scene<'a>, options: &LineOptions) -> Result<Self> {
        options.check()?;
        let [width, height] = scene.check()?.size;
        let (shorter, longer) = (width.min(height), width.max(height));
        let demand = (f64::from(shorter) / SMALL_SIDE).clamp(LEAST_DEMAND, 1.0) / options.edges.sensitivity;
        let min_votes = options.min_votes.unwrap_or((demand * MIN_VOTES).max(FEWEST_VOTES) as u32);
        let log_tests = options.min_votes.is_none().then_some(demand * LOG_TESTS);

        let mut options = *options;
        if scene.image.is_some() {
            // Unless the shortest line wanted fits about one bin, its peak is no higher than those of countless short
            // edges. Only an image's few votes make that cheap.
            options.rho_step = options.rho_step.min(MAX_RHO_STEP);
            let wanted = SHARE_IN_ONE_BIN * f64::from(min_votes) * options.rho_step;
            options = subdivided(&options, (wanted / length_in_one_bin(&options)).ceil());
        }
        let holds_a_line = |level: &u32| longer >> level >= MIN_VOTES as u32 && shorter >> level >= MIN_LEVEL_SIDE;
        let edges = match (log_tests, scene.image, scene.edges) {
            (Some(_), None, _) => Edges::Thinned,
            (Some(_), Some(_), None) => {
                Edges::Pyramid { halvings: (1..=MAX_HALVINGS).take_while(holds_a_line).count() }
            }
            _ => Edges::Plain,
        };
        Self::with(scene, edges, options, min_votes, log_tests)
    }

    fn with(
        scene: Scene<'a>,
        edges: Edges,
        options: LineOptions,
        min_votes: u32,
        log_tests: Option<f64>,
    ) -> Result<Self> {
        let in_one_bin = length_in_one_bin(&options);
        let share = SHARE_IN_PEAK[usize::from(log_tests.is_some())] * options.rho_step.min(1.0);
        let least_peak = (share * f64::from(min_votes)).min(0.6 * in_one_bin).max(min_votes.min(2).into()) as u32;
        let rule = PeakRule {
            threshold: least_peak - 1,
            clearance: (0.7 * in_one_bin) as f32,
            prominence: match edges {
                Edges::Pyramid { .. } => {
                    let scale = f64::from(min_votes) / MIN_VOTES * options.rho_step.min(1.0);
                    let [least, per_deviation, most] =
                        PROMINENCE.map(|votes| (scale * votes).min(0.7 * in_one_bin) as f32);
                    Prominence { least, per_deviation, most }
                }
                _ => Prominence::default(),
            },
            plateau: if log_tests.is_some() { (PLATEAU_SHARE * in_one_bin) as u32 } else { 0 },
            claimed_share: if let Edges::Pyramid { .. } = edges { CLAIMED_SHARE } else { 0.0 },
        };
        let mut transform = options.transform(scene, rule)?;
        transform.edges = edges;
        Ok(Self { transform, options, min_votes, log_tests })
    }

    /// The search that parts lines which this one smears into each other, unless it would be too fine.
    pub fn with_finer_angles(&self) -> Option<Self> {
        let (options, Transform { scene, edges, .. }) = (subdivided(&self.options, SUBDIVISION), self.transform);
        Self::with(scene, edges, options, self.min_votes, self.log_tests).ok().filter(|_| options != self.options)
    }
}
