//! Measuring one shape in one plane of levels.

use super::{
    Measurement,
    band::{Band, Grid, Patch},
    consensus::{Consensus, Search},
    curve::{Curve, Sector},
    edge_fit::EdgeFit,
    least_squares::dot,
    params::*,
    shape_fit, shoulder,
    steps::Steps,
};
use crate::cpu::Cpu;

/// A thread's scratch memory.
#[derive(Default)]
pub(super) struct Gauge {
    sectors: Vec<Sector>,
    band: Band,
    steps: Steps,
    chosen: Vec<Option<usize>>,
    edges: EdgeFit,
    values: Vec<f32>,
}

/// What is asked of it.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub cpu: Cpu,
    pub patch: Patch<'a>,
    pub reach: f32,
    /// The signs that the contrast may have.
    pub signs: &'a [f32],
    pub min_contrast: f32,
}

/// A measurement, and the share of the sectors in the image that it rests on.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    pub measurement: Measurement,
    pub share: f32,
}

impl Attempt {
    /// Whether no other is needed.
    pub fn is_good(attempt: Option<&Self>) -> bool {
        attempt.is_some_and(|attempt| attempt.share >= GOOD_SHARE)
    }

    /// The later of two has to be clearly the better.
    pub fn better(earlier: Option<Self>, later: Option<Self>) -> Option<Self> {
        later.filter(|later| earlier.is_none_or(|earlier| later.share >= earlier.share + BETTER_SHARE)).or(earlier)
    }
}

/// How far from a shape the pixels lie that it may need.
pub(super) fn margin(reach: f32) -> f32 {
    MAX_MOVE * reach + WINDOW_SIGMAS * MAX_SIGMA + WINDOW_MARGIN
}

impl Gauge {
    pub fn measure(&mut self, request: &Request, curve: &Curve) -> Option<Attempt> {
        let mut best = None;
        for stride in STRIDES {
            if Attempt::is_good(best.as_ref()) || curve.length() < MIN_LENGTH * stride as f64 {
                break;
            }
            best = Attempt::better(best, self.attempt(request, *curve, stride));
        }
        best
    }

    fn attempt(&mut self, request: &Request, mut curve: Curve, stride: usize) -> Option<Attempt> {
        let lines = ((curve.length() / WANTED_SECTORS) as usize).clamp(1, MAX_LINES * stride);
        let mut found = self.search(request, &curve, lines, stride)?;
        // Offsets along the normals of a curve that is far from its edge are not linear in its parameters.
        for _ in 0..2 {
            if found.greatest_move.powi(2) < MAX_NONLINEARITY * 2.0 * curve.least_radius() {
                break;
            }
            curve = Some(curve.moved(found.parameters)).filter(|moved| moved.length() >= MIN_LENGTH)?;
            let nearer =
                Request { reach: request.reach.min(found.greatest_move.max(3.0)), signs: &[found.sign], ..*request };
            found = self.search(&nearer, &curve, lines, stride)?;
        }
        let Self { sectors, band, steps, chosen, edges, values } = self;
        let moved = |index: usize| dot(&sectors[index].jacobian, &found.parameters);
        edges.start((0..sectors.len()).map(|index| (steps.of(index), chosen[index], moved(index))), values);
        let curve = Some(curve.moved(found.parameters)).filter(|moved| moved.length() >= MIN_LENGTH)?;
        curve.cut(sectors.len(), sectors);
        // Sectors of a curve that has shrunk must still not share pixels.
        let lines = lines.min((1.1 * curve.length() / sectors.len() as f64) as usize).max(1);
        if !edges.run((request.cpu, &request.patch), (sectors, lines), curve.is_closed(), band, values) {
            return None;
        }
        let (skew, sigma) = (edges.skew(stride), edges.sigma);
        let run = |edges: &mut EdgeFit, values: &mut Vec<f32>| {
            edges.run((request.cpu, &request.patch), (sectors, lines), curve.is_closed(), band, values)
        };
        let is_skewed = skew != 0.0 && curve.least_radius() > MIN_SHOULDER_RADIUS * sigma;
        let doubt = if is_skewed { shoulder::part(edges, skew, run, values) } else { 0.0 };
        let (measurement, agreeing) = shape_fit::fit(&curve, sectors, edges, (steps.visible, doubt), values)?;
        // A soft texture has steps everywhere. Sectors within its blur see the same one, and together they make a rough shape.
        let independent = ((curve.length() / sectors.len() as f64) as f32 / (CORRELATION_SIGMAS * sigma)).min(1.0);
        if found.significance * independent
            < 1.0 + (measurement.rms as f32 / sectors[0].unit / DOUBTFUL_RMS).min(MAX_DOUBT)
        {
            return None;
        }
        let share = (agreeing as f32 / steps.visible as f32).min(1.0);
        let is_sound =
            measurement.contrast.abs() as f32 >= request.min_contrast && measurement.error.values().all(f64::is_finite);
        is_sound.then_some(Attempt { measurement, share })
    }

    fn search(&mut self, request: &Request, curve: &Curve, lines: usize, stride: usize) -> Option<Consensus> {
        let Self { sectors, band, steps, chosen, values, .. } = self;
        curve.cut(curve.sector_count(lines), sectors);
        let side = ((request.reach / stride as f32).ceil() as usize + PROFILE_MARGIN).max(MIN_PROFILE_SIDE);
        band.gather(request.cpu, &request.patch, sectors, Grid { lines, side, stride });
        steps.find(request.cpu, band, sectors.len(), values);
        let search = Search {
            sectors,
            freedom: curve.freedom(),
            is_closed: curve.is_closed(),
            reach: request.reach,
            stride: stride as f32,
            spacing: (curve.length() / sectors.len() as f64) as f32,
            range: (side * stride) as f32,
            signs: request.signs,
        };
        let found = search.consensus(steps, values)?;
        search.choose(steps, &found, chosen);
        Some(found)
    }
}
