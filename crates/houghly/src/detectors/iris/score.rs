//! How much a fit looks like an eye: a weighted sum of named terms for the iris, and one for the whole.

use std::{env, sync::LazyLock};

use houghly_kernels::iris::{
    eye::{Candidate, EyeFit, LEVEL},
    pyramid::PyramidLayout,
    stretched_circle::StretchedCircle,
};
use houghly_kernels::math::ramp;

use super::{candidates::is_same_edge, params::*, weights};

/// Whether each fit's terms are printed, for `bench.fit.iris` to learn from.
static IS_DUMPING: LazyLock<bool> = LazyLock::new(|| env::var_os("HOUGHLY_DUMP_EYES").is_some());

/// A scored fit.
#[derive(Clone, Copy)]
pub(super) struct Eye {
    pub pupil: StretchedCircle,
    pub iris: Option<StretchedCircle>,
    pub polarity: f32,
    pub score: f32,
    /// The log odds that the iris is right, with the prior against a roll.
    pub iris_odds: f32,
    /// Whether its pupil is darker again in the middle, as an iris is.
    pub is_hollow: bool,
}

impl Eye {
    pub fn judge(candidate: &Candidate, fit: &EyeFit, layout: PyramidLayout) -> Option<Self> {
        if fit.pupil.r == 0.0 {
            return None;
        }
        let iris_terms = (fit.iris.r > 0.0).then(|| iris_terms(candidate, fit));
        let iris_odds = iris_terms.map_or(f32::MIN, |terms| weighted(&terms, &weights::IRIS));
        // A bright disc with no sign of an iris is a lamp or a glint.
        if candidate.polarity < 0.0 && iris_terms.is_none() {
            return None;
        }
        let terms = pupil_terms(candidate, fit, layout, iris_odds);
        if *IS_DUMPING {
            let shapes = [fit.pupil, fit.iris].map(|StretchedCircle { x, y, r, .. }| [x, y, r]);
            let named = |terms: &[Term]| Vec::from_iter(terms.iter().map(|(name, value)| format!("{name}={value}")));
            let iris_terms = named(iris_terms.as_ref().map_or(&[], |terms| terms));
            eprintln!("{:?};{};{}", shapes.as_flattened(), named(&terms).join(" "), iris_terms.join(" "));
        }
        let is_hollow = fit.pupil_parts.hollow > MAX_HOLLOW * fit.pupil_parts.step;
        let score = 1.0 / (1.0 + libm::expf(-weighted(&terms, &weights::PUPIL)));
        let iris = (iris_odds > MIN_IRIS_ODDS).then_some(fit.iris);
        let iris_odds = iris_odds - if candidate.level == LEVEL { 0.0 } else { ROLL_COST };
        (score > 0.0).then_some(Self {
            pupil: fit.pupil,
            iris,
            polarity: candidate.polarity,
            score,
            iris_odds,
            is_hollow,
        })
    }

    /// Whether this one's dark pupil lies in an iris that the other took for its pupil.
    pub fn is_within(&self, other: &Self) -> bool {
        let is_inner = self.polarity > 0.0 && !is_same_edge(&self.pupil, &other.pupil);
        is_inner && !other.is_sure() && self.iris.is_some_and(|iris| is_same_edge(&iris, &other.pupil))
    }

    /// Of two that are both good enough. A tie goes to the other.
    pub fn better(self, other: Self) -> Self {
        if self.is_within(&other) || (self.score > other.score && !other.is_within(&self)) { self } else { other }
    }

    /// Whether there is no need to look elsewhere.
    pub fn is_clear(&self) -> bool {
        self.score >= SURE_SCORE && self.iris.is_some() && !self.is_hollow
    }

    /// Whether there is no need to look for a pupil within it.
    pub fn is_sure(&self) -> bool {
        self.is_clear() && self.iris_odds >= SURE_IRIS_ODDS
    }

    /// Whether its iris is so good that other rolls are not worth trying.
    pub fn is_settled(&self) -> bool {
        let is_centred = self.iris.is_some_and(|iris| iris.offset_of(&self.pupil) < MAX_SETTLED_OFFSET);
        self.is_clear() && self.iris_odds >= SETTLED_IRIS_ODDS && is_centred
    }
}

type Term = (&'static str, f32);

fn weighted<const N: usize>(terms: &[Term; N], weights: &[f32; N]) -> f32 {
    terms.iter().zip(weights).map(|((_, term), weight)| term * weight).sum()
}

/// The logarithm of a ratio, held to the range in which it tells anything. NaN gives the top of that.
fn log_within(ratio: f32, least: f32, most: f32) -> f32 {
    libm::logf(ratio.min(most).max(least))
}

fn pupil_terms(candidate: &Candidate, fit: &EyeFit, layout: PyramidLayout, iris_odds: f32) -> [Term; 14] {
    let EyeFit { pupil, pupil_parts: parts, .. } = fit;
    let (side, iris_range) = ((layout.area(0) as f32).sqrt(), IRIS_ODDS_RANGE[1] - IRIS_ODDS_RANGE[0]);
    let share_of_image = log_within(pupil.r / (USUAL_PUPIL_SHARE * side), 0.25, 1.0);
    let iris = (iris_odds - IRIS_ODDS_RANGE[0]).clamp(0.0, iris_range);
    [
        ("constant", 1.0),
        ("support", parts.support),
        ("exact", parts.exact),
        ("aligned", parts.aligned),
        ("enclosed", parts.enclosed),
        ("rivals", log_within(parts.rivals, 0.03, 1.0)),
        ("hollow", ramp(parts.hollow / parts.step)),
        ("variation", log_within(parts.variation / parts.step, 0.15, 4.0)),
        ("flatness", pupil.flatness()),
        ("radius", log_within(pupil.r, 1.0, 16.0)),
        ("share_of_image", share_of_image),
        ("share_without_iris", share_of_image * (1.0 - iris / iris_range)),
        ("bright", f32::from(candidate.polarity < 0.0)),
        ("iris", iris),
    ]
}

fn iris_terms(candidate: &Candidate, fit: &EyeFit) -> [Term; 11] {
    let EyeFit { pupil, pupil_parts, iris, iris_parts: parts } = fit;
    let change = StretchedCircle { stretch: [0, 1].map(|axis| iris.stretch[axis] - pupil.stretch[axis]), ..*iris };
    [
        ("constant", 1.0),
        ("support", parts.support),
        ("exact", parts.exact),
        ("contrast", log_within(parts.step / pupil_parts.step, 0.04, 0.5)),
        ("variation", log_within(parts.variation / (parts.step + pupil_parts.step), 0.05, 4.0)),
        ("offset", iris.offset_of(pupil).max(0.08)),
        ("other_shape", change.flatness()),
        ("small_pupil", log_within(pupil.r / iris.r, 0.1, 0.25)),
        ("large_pupil", log_within(pupil.r / iris.r, 0.55, 1.0)),
        ("radius", log_within(iris.r, 1.0, 40.0)),
        ("bright", f32::from(candidate.polarity < 0.0)),
    ]
}
