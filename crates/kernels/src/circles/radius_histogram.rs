//! From a peak, which is only as exact as its cells, to candidate circles: the second stage of the two-stage Hough
//! transform (Yuen, Princen, Illingworth and Kittler, 1990).
//!
//! 1. Rays gather the edges whose normals point at the peak.
//! 2. IRLS moves the centre to where those normals cross.
//! 3. Each mode of the histogram of distances from it is the radius of a candidate.

use core::ops::Range;

use super::{
    model::{CircleModel, Measurement, ScanLine, side_of},
    params::*,
    refine::Candidate,
    vote::{Peak, cell_width},
};
use crate::{
    edges::points::EdgePoint,
    fit::{
        circle::{self, CENTRE_TERMS, WEIGHT, centre_step},
        robust::tukey,
    },
    math::{cross, dot, nearest, sqrt},
    simt::{strided, unrolled},
};

/// The most rays, and the most edges that each gathers.
pub const RAYS: u32 = 128;
pub const EDGES_PER_RAY: u32 = 8;

/// The most circles that one peak gives.
pub const RADII_PER_PEAK: usize = 6;

/// Bins of distance from the centre.
pub const BINS: usize = 64;

/// The sums whose solution moves the centre.
type CentreTerms = [i32; CENTRE_TERMS];

#[derive(Clone, Copy)]
pub struct RadiusEstimator {
    /// The peak's circle, and then a better centre.
    pub circle: CircleModel,
    /// How far on each side of it circles are sought.
    pub search_range: f32,
    /// About what the centre is still off by.
    bin_width: f32,
}

/// How many edges lie at each distance. Those whose outside is brighter have the second half.
pub const COUNTERS: usize = 2 * BINS;

/// The edges round a peak, in the hands of one thread or of a block.
pub trait Edges {
    /// The sums of some terms over all the edges.
    fn sum<const N: usize>(&self, terms: impl Fn(EdgePoint) -> [i32; N]) -> [i64; N];
    /// Counts the edges afresh, given the counter of each. One past the last counts nothing.
    fn count(&mut self, counter_of: impl Fn(EdgePoint) -> u32);
    fn counter(&self, index: u32) -> u32;
    /// The greatest key of some bins.
    fn most(&self, bins: Range<u32>, key: impl Fn(u32) -> u32) -> u32;
}

impl RadiusEstimator {
    #[inline(always)]
    pub fn new(peak: Peak) -> Self {
        let search_range =
            (RADIUS_RANGE_CELLS * cell_width(peak.radius)).max(MIN_RADIUS_RANGE.min(SMALL_RADIUS_RANGE * peak.radius));
        let bin_width = (BIN_PER_RADIUS * peak.radius).min(BIN_PER_ROOT * sqrt(peak.radius)).max(MIN_BIN_WIDTH);
        Self { circle: CircleModel::new(peak.centre, peak.radius), search_range, bin_width }
    }

    #[inline(always)]
    pub fn rays(&self) -> u32 {
        (4 * self.circle.scans_per_side()).min(RAYS)
    }

    /// The sine of the widest angle between an edge's normal and the way to the peak.
    #[inline(always)]
    fn max_tilt(&self) -> f32 {
        at_radius(PEAK_TILT, self.circle.radius)
    }

    /// Where a ray crosses the peak's circle. It runs along a row or a column.
    #[inline(always)]
    pub fn ray(&self, index: u32) -> ScanLine {
        let per_side = self.rays() / 4;
        let side = side_of(index, per_side);
        let spacing = self.circle.scans_per_side() as i32 as f32 / per_side as i32 as f32;
        self.circle.scan(side, nearest(((index - side * per_side) as i32 as f32 + 0.5) * spacing - 0.5) as u32)
    }

    /// A ray is looked at in pieces of at most 32 pixels. These are their starts and lengths.
    #[inline(always)]
    pub fn pieces(&self) -> impl Iterator<Item = (i32, u32)> {
        let half_length = nearest(RAY_STRETCH * self.search_range) as u32;
        strided(0, 2 * half_length + 1, 32)
            .map(move |first| (first as i32 - half_length as i32, (2 * half_length + 1 - first).min(32)))
    }

    /// Whether an edge faces the peak. Each ray keeps its first few that do.
    #[inline(always)]
    pub fn is_facing(&self, point: EdgePoint) -> bool {
        let radial = [point.x - self.circle.centre[0], point.y - self.circle.centre[1]];
        let (sine, max_tilt) = (cross(radial, point.normal), self.max_tilt());
        (sine * sine < max_tilt * max_tilt * dot(radial, radial)) & (dot(point.normal, point.normal) > 0.0)
    }

    /// An edge's terms in the least-squares intersection of the normals. Each iteration trusts a narrower angle.
    #[inline(always)]
    fn normal_terms(&self, point: EdgePoint, iteration: u32) -> CentreTerms {
        let [x, y] = point.normal;
        let residual = cross([point.x - self.circle.centre[0], point.y - self.circle.centre[1]], point.normal)
            / self.circle.radius;
        let tolerance = self.max_tilt() * (1.0 - TILT_DECAY * iteration as f32);
        // A point with no normal only fills up a vector.
        let weight = if dot(point.normal, point.normal) > 0.0 { UNITS } else { 0.0 };
        centre_terms(tukey(weight, residual * residual * (1.0 / (tolerance * tolerance))), [y, -x], residual)
    }

    /// An edge's terms in drawing it to the mean distance of the nearby edges of its polarity: a mean shift.
    #[inline(always)]
    fn distance_terms(&self, point: EdgePoint, edges: &impl Edges) -> CentreTerms {
        let counter = self.counter_of(point);
        let Measurement { direction, residual, .. } = self.circle.measure(point);
        let bin = counter % BINS as u32;
        if counter >= COUNTERS as u32 || !(4..BINS as u32 - 4).contains(&bin) {
            return [0; CENTRE_TERMS];
        }
        let (mut count, mut moment) = (0, 0);
        unrolled::<9>(
            #[inline(always)]
            |index| {
                let edges = edges.counter(counter + index as u32 - 4) as i32;
                (count, moment) = (count + edges, moment + edges * (bin as i32 + index as i32 - 4 - (BINS / 2) as i32));
            },
        );
        centre_terms(
            MEAN_SHIFT_UNITS * count.min(MAX_MEAN_SHIFT_EDGES) as f32,
            direction,
            residual - moment as f32 / count as f32 * self.bin_width,
        )
    }

    /// One Gauss-Newton step, from the sums of residuals that are in `unit` pixels.
    #[inline(always)]
    fn move_centre(&mut self, sums: [i64; CENTRE_TERMS], unit: f32) {
        let [dx, dy] = centre_step(|term| sums[term] as f32, PEAK_DAMPING * sums[WEIGHT] as f32 + 1.0);
        self.circle.centre[0] += dx * unit;
        self.circle.centre[1] += dy * unit;
    }

    /// The counter of an edge's distance and polarity, which is past the last if it does not count.
    #[inline(always)]
    fn counter_of(&self, point: EdgePoint) -> u32 {
        let Measurement { residual, tilt, polarity, .. } = self.circle.measure(point);
        let bin = nearest(residual / self.bin_width + (BINS / 2) as f32) as u32;
        let counts = (tilt.abs() <= HISTOGRAM_TILT * self.max_tilt()) & (bin < BINS as u32) & (polarity != 0.0);
        if counts { bin + if polarity > 0.0 { BINS as u32 } else { 0 } } else { COUNTERS as u32 }
    }

    /// The fullest run of three bins that is not `taken`: its edges, its middle bin, and its radius.
    #[inline(always)]
    fn mode(&self, edges: &impl Edges, taken: u64) -> (u32, u32, f32) {
        let count = |bin: u32| edges.counter(bin) + edges.counter(bin + BINS as u32);
        let bins_aside = (nearest(MODE_RANGE * self.search_range / self.bin_width) as u32).min(BINS as u32 / 2 - 2);
        let best = edges.most(
            BINS as u32 / 2 - bins_aside..BINS as u32 / 2 + bins_aside,
            #[inline(always)]
            |bin| {
                let window = [count(bin - 2), count(bin - 1), count(bin), count(bin + 1), count(bin + 2)];
                let is_top = (window[3] >= window[0]) & (window[1] >= window[4]) & (taken >> bin & 1 == 0);
                if is_top { (window[1] + window[2] + window[3]) << 8 | bin } else { BINS as u32 / 2 }
            },
        );
        let (votes, bin) = (best >> 8, best & 0xff);
        let middle = bin as f32 + (count(bin + 1) as f32 - count(bin - 1) as f32) / votes.max(1) as f32;
        (votes, bin, self.circle.radius + (middle - (BINS / 2) as f32) * self.bin_width)
    }

    /// Calls `emit` with up to [`RADII_PER_PEAK`] candidates, each with its number.
    #[inline(always)]
    pub fn run(mut self, edges: &mut impl Edges, mut emit: impl FnMut(usize, Candidate)) {
        if is_grid(edges, self.rays(), GRID_ROUND_PEAK, |_| true) {
            return;
        }
        for iteration in 0..NORMAL_ITERATIONS {
            self.move_centre(
                edges.sum(
                    #[inline(always)]
                    |point| self.normal_terms(point, iteration),
                ),
                self.circle.radius,
            );
        }
        edges.count(
            #[inline(always)]
            |point| self.counter_of(point),
        );
        // Normals leave the centre of a large circle a few pixels off, which would blur circles that
        // lie close together into one. A clear circle can do better.
        let fine = (self.search_range / FINE_BINS).max(MIN_BIN_WIDTH);
        if self.bin_width > fine && self.mode(edges, 0).0 as f32 >= CLEAR_MODE * self.rays() as f32 {
            for iteration in 0..DISTANCE_ITERATIONS {
                let [x, y] = self.circle.centre;
                self.move_centre(
                    edges.sum(
                        #[inline(always)]
                        |point| self.distance_terms(point, edges),
                    ),
                    1.0,
                );
                let has_converged =
                    (self.circle.centre[0] - x).abs().max((self.circle.centre[1] - y).abs()) < CENTRE_CONVERGED;
                self.bin_width = fine.max(if iteration < 2 && !has_converged { 0.5 * self.bin_width } else { 0.0 });
                edges.count(
                    #[inline(always)]
                    |point| self.counter_of(point),
                );
                if has_converged {
                    break;
                }
            }
        }

        let mut taken = 0;
        for index in 0..RADII_PER_PEAK {
            let (votes, bin, radius) = self.mode(edges, taken);
            if votes < (MIN_MODE_SHARE * self.rays() as f32 + MIN_MODE_EDGES) as u32 {
                return;
            }
            let search_range = (CANDIDATE_BINS * self.bin_width).min((CANDIDATE_SHARE * radius).max(CANDIDATE_PIXELS));
            let mut candidate = Candidate { circle: CircleModel { radius, ..self.circle }, search_range };
            taken |= 0x1f << bin >> 2;
            if is_grid(
                edges,
                self.rays(),
                GRID_ON_CANDIDATE,
                #[inline(always)]
                |point| candidate.circle.measure(point).residual.abs() < GRID_RANGE * search_range,
            ) {
                continue;
            }
            candidate.centre_on_stroke(
                edges.sum(
                    #[inline(always)]
                    |point| candidate.stroke_terms(point),
                ),
                self.rays(),
            );
            emit(index, candidate);
        }
    }
}

/// The terms, in fixed point, of a residual along a direction.
#[inline(always)]
fn centre_terms(weight: f32, direction: [f32; 2], residual: f32) -> CentreTerms {
    let mut terms = [0; CENTRE_TERMS];
    circle::terms::<CENTRE_TERMS>(weight, direction, residual, |term, value| terms[term] = nearest(value));
    terms
}

/// Sums over the edges near a candidate: of 1, p, e, p e, p x and p y, for polarities p of 1 or -1,
/// residuals e and directions (x, y), in 256ths.
type StrokeTerms = [i32; 6];

/// Whether nearly all the edges that `count` face four ways, and the rest are too few for a circle. Graph paper has
/// such peaks and candidates in each cell, at many radii.
#[inline(always)]
fn is_grid(edges: &impl Edges, rays: u32, [share, rest]: [f32; 2], counts: impl Fn(EdgePoint) -> bool) -> bool {
    let [all, cos, sin] = edges.sum(
        #[inline(always)]
        |point| {
            let [cos, sin] = CircleModel::doubled(CircleModel::doubled(point.normal));
            let one = if counts(point) { 256.0 } else { 0.0 };
            [nearest(one * dot(point.normal, point.normal)), nearest(one * cos), nearest(one * sin)]
        },
    );
    let (all, harmonic) = (all as f32, [cos as f32, sin as f32]);
    let square = sqrt(dot(harmonic, harmonic));
    square > share * all && all - square < rest * 256.0 * rays as f32
}

impl Candidate {
    #[inline(always)]
    fn stroke_terms(&self, point: EdgePoint) -> StrokeTerms {
        let Measurement { direction: [x, y], residual, polarity, .. } = self.circle.measure(point);
        let one =
            if (residual.abs() < MAX_STROKE + MIN_STROKE) & (polarity.abs() > STROKE_COSINE) { 256.0 } else { 0.0 };
        let signed = if polarity > 0.0 { one } else { -one };
        [
            nearest(one),
            nearest(signed),
            nearest(one * residual),
            nearest(signed * residual),
            nearest(signed * x),
            nearest(signed * y),
        ]
    }

    /// Moves the candidate to the middle of a drawn ring, if it is on one: as many edges face out as in,
    /// all the way round, and at two distances.
    #[inline(always)]
    fn centre_on_stroke(&mut self, [all, signed, residual, signed_residual, x, y]: [i64; 6], rays: u32) {
        let (outer, inner) = (
            (residual + signed_residual) as f32 / (all + signed) as f32,
            (residual - signed_residual) as f32 / (all - signed) as f32,
        );
        let is_even =
            STROKE_BALANCE * signed.abs().max(x.abs()).max(y.abs()) < all && all > STROKE_EDGES * i64::from(rays);
        if is_even && (MIN_STROKE..MAX_STROKE).contains(&(outer - inner).abs()) {
            (self.circle.radius, self.circle.stroke, self.search_range) =
                (self.circle.radius + 0.5 * (outer + inner), 0.5 * (outer - inner), 0.0);
        }
    }
}

/// Adds up the terms of one peak's edges, which fit 32 bits.
#[inline(always)]
pub fn sum<const N: usize>(terms: impl Iterator<Item = [i32; N]>) -> [i64; N] {
    let (mut sums, mut wide) = ([0; N], [0; N]);
    for terms in terms {
        unrolled::<N>(
            #[inline(always)]
            |index| sums[index] += terms[index],
        );
    }
    unrolled::<N>(
        #[inline(always)]
        |index| wide[index] = sums[index].into(),
    );
    wide
}
