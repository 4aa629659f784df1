//! From a peak, which is only as exact as its cells, to the rims round it.
//!
//! Spokes gather the edges that face the peak. Their normals give a better centre, and their
//! distances from that give a radius for each of any concentric rims.

use core::ops::Range;

use super::{
    rim::{Rim, Sighting, Step, side_of},
    trace::Seed,
    vote::{Peak, cell_width},
};
use crate::{
    edges::points::EdgePoint,
    math::{cross, dot, nearest, sqrt},
    simt::{strided, unrolled},
};

/// The most spokes, and the most edges that each gathers.
pub const SPOKES: u32 = 128;
pub const EDGES_PER_SPOKE: u32 = 8;

/// The most rims that one peak gives.
pub const RIMS: usize = 6;

/// Two edges back to back that are nearer than this are the sides of one drawn ring.
const MAX_STROKE: f32 = 4.0;

/// Bins of distance from the centre.
pub const BINS: usize = 64;

/// The sums whose solution moves the centre.
type Pull = [i32; 5];

#[derive(Clone, Copy)]
pub struct Survey {
    /// The peak's circle, and then a better centre.
    pub rim: Rim,
    /// How far on each side of it rims are sought.
    pub reach: f32,
    /// About what the centre is still off by.
    bin_width: f32,
}

/// How many edges lie at each distance. Those whose outside is brighter have the second half.
pub const COUNTERS: usize = 2 * BINS;

/// A survey's edges, in the hands of one thread or of a block.
pub trait Edges {
    /// The sums of some terms over all the edges.
    fn sum<const N: usize>(&self, terms: impl Fn(EdgePoint) -> [i32; N]) -> [i64; N];
    /// Counts the edges afresh, given the counter of each. One past the last counts nothing.
    fn count(&mut self, counter_of: impl Fn(EdgePoint) -> u32);
    fn counter(&self, index: u32) -> u32;
    /// The greatest key of some bins.
    fn most(&self, bins: Range<u32>, key: impl Fn(u32) -> u32) -> u32;
}

impl Survey {
    #[inline(always)]
    pub fn new(peak: Peak) -> Self {
        // Far enough for the peak's own error, and for the rungs beside it, whose peaks it stands for.
        let reach = (1.5 * cell_width(peak.radius)).max(4.0);
        let bin_width = (0.018 * peak.radius).min(0.2 * sqrt(peak.radius)).max(0.6);
        Self { rim: Rim::round(peak.centre, peak.radius), reach, bin_width }
    }

    #[inline(always)]
    pub fn spokes(&self) -> u32 {
        (4 * self.rim.side_steps()).min(SPOKES)
    }

    /// The sine of the widest angle between an edge's normal and the way to the peak.
    #[inline(always)]
    fn max_tilt(&self) -> f32 {
        0.25 + 1.5 / self.rim.radius
    }

    /// Where a spoke crosses the peak's circle. It runs along a row or a column.
    #[inline(always)]
    pub fn spoke(&self, index: u32) -> Step {
        let per_side = self.spokes() / 4;
        let (side, spacing) = (side_of(index, per_side), self.rim.side_steps() as i32 as f32 / per_side as i32 as f32);
        self.rim.step(side, nearest(((index - side * per_side) as i32 as f32 + 0.5) * spacing - 0.5) as u32)
    }

    /// A spoke is looked at in pieces of at most 32 pixels. These are their starts and lengths.
    #[inline(always)]
    pub fn pieces(&self) -> impl Iterator<Item = (i32, u32)> {
        let aside = nearest(1.15 * self.reach) as u32;
        strided(0, 2 * aside + 1, 32).map(move |first| (first as i32 - aside as i32, (2 * aside + 1 - first).min(32)))
    }

    /// Whether an edge faces the peak. Each spoke keeps its first few that do.
    #[inline(always)]
    pub fn is_facing(&self, point: EdgePoint) -> bool {
        let spoke = [point.x - self.rim.centre[0], point.y - self.rim.centre[1]];
        let (sine, max_tilt) = (cross(spoke, point.normal), self.max_tilt());
        (sine * sine < max_tilt * max_tilt * dot(spoke, spoke)) & (dot(point.normal, point.normal) > 0.0)
    }

    /// An edge's part in the least-squares crossing of the normals. Each round trusts a narrower angle.
    #[inline(always)]
    fn pull_by_normal(&self, point: EdgePoint, round: u32) -> Pull {
        let [x, y] = point.normal;
        let miss = cross([point.x - self.rim.centre[0], point.y - self.rim.centre[1]], point.normal) / self.rim.radius;
        let tolerance = self.max_tilt() * (1.0 - 0.2 * round as f32);
        let closeness = 1.0 - miss * miss * (1.0 / (tolerance * tolerance));
        pull(if closeness > 0.0 { 65_536.0 * closeness * closeness } else { 0.0 }, [y, -x], miss)
    }

    /// An edge's part in drawing the edges of each rim to one distance: the mean of those near it
    /// that face the same way.
    #[inline(always)]
    fn pull_by_distance(&self, point: EdgePoint, edges: &impl Edges) -> Pull {
        let (counter, Sighting { direction, offset, .. }) = (self.counter_of(point), self.rim.sight(point));
        let bin = counter % BINS as u32;
        if counter >= COUNTERS as u32 || !(4..BINS as u32 - 4).contains(&bin) {
            return [0; 5];
        }
        let (mut count, mut moment) = (0, 0);
        unrolled::<9>(
            #[inline(always)]
            |index| {
                let edges = edges.counter(counter + index as u32 - 4) as i32;
                (count, moment) = (count + edges, moment + edges * (bin as i32 + index as i32 - 4 - (BINS / 2) as i32));
            },
        );
        pull(64.0 * count.min(256) as f32, direction, offset - moment as f32 / count as f32 * self.bin_width)
    }

    /// Moves the centre by the solution of summed pulls, whose misses are in `unit` pixels.
    #[inline(always)]
    fn move_centre(&mut self, [a, b, c, x, y]: [i64; 5], unit: f32) {
        let (damping, b) = (0.01 * (a + c) as f32 + 1.0, b as f32);
        let (a, c) = (a as f32 + damping, c as f32 + damping);
        let scale = unit / (a * c - b * b);
        self.rim.centre[0] += (c * x as f32 - b * y as f32) * scale;
        self.rim.centre[1] += (a * y as f32 - b * x as f32) * scale;
    }

    /// The counter of an edge's distance and polarity, which is past the last if it does not count.
    #[inline(always)]
    fn counter_of(&self, point: EdgePoint) -> u32 {
        let Sighting { offset, tilt, polarity, .. } = self.rim.sight(point);
        let bin = nearest(offset / self.bin_width + (BINS / 2) as f32) as u32;
        let counts = (tilt.abs() <= 0.8 * self.max_tilt()) & (bin < BINS as u32) & (polarity != 0.0);
        if counts { bin + if polarity > 0.0 { BINS as u32 } else { 0 } } else { COUNTERS as u32 }
    }

    /// The fullest run of three bins that is not `taken`: its edges, its middle bin, and its radius.
    #[inline(always)]
    fn fullest(&self, edges: &impl Edges, taken: u64) -> (u32, u32, f32) {
        let count = |bin: u32| edges.counter(bin) + edges.counter(bin + BINS as u32);
        let bins_aside = (nearest(1.5 * self.reach / self.bin_width) as u32).min(BINS as u32 / 2 - 2);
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
        (votes, bin, self.rim.radius + (middle - (BINS / 2) as f32) * self.bin_width)
    }

    /// Calls `sow` with up to [`RIMS`] seeds, each with its number.
    #[inline(always)]
    pub fn run(mut self, edges: &mut impl Edges, mut sow: impl FnMut(usize, Seed)) {
        for round in 0..3 {
            self.move_centre(
                edges.sum(
                    #[inline(always)]
                    |point| self.pull_by_normal(point, round),
                ),
                self.rim.radius,
            );
        }
        edges.count(
            #[inline(always)]
            |point| self.counter_of(point),
        );
        // Normals leave the centre of a large circle a few pixels off, which would blur rims that
        // lie close together into one. A clear rim can do better.
        let fine = (self.reach / 28.0).max(0.6);
        if self.bin_width > fine && 4 * self.fullest(edges, 0).0 >= 3 * self.spokes() {
            for round in 0..5 {
                let [x, y] = self.rim.centre;
                self.move_centre(
                    edges.sum(
                        #[inline(always)]
                        |point| self.pull_by_distance(point, edges),
                    ),
                    1.0,
                );
                let has_settled = (self.rim.centre[0] - x).abs().max((self.rim.centre[1] - y).abs()) < 0.3;
                self.bin_width = fine.max(if round < 2 && !has_settled { 0.5 * self.bin_width } else { 0.0 });
                edges.count(
                    #[inline(always)]
                    |point| self.counter_of(point),
                );
                if has_settled {
                    break;
                }
            }
        }

        let mut taken = 0;
        for index in 0..RIMS {
            let (votes, bin, radius) = self.fullest(edges, taken);
            // Refinement is the judge, so little is asked here.
            if votes < (0.15 * self.spokes() as f32 + 3.0) as u32 {
                return;
            }
            let reach = (3.0 * self.bin_width).min((0.02 * radius).max(6.0));
            let mut seed = Seed { rim: Rim { radius, ..self.rim }, reach };
            taken |= 0x1f << bin >> 2;
            let facings = edges.sum(
                #[inline(always)]
                |point| seed.facing(point),
            );
            if is_of_a_grid(facings, self.spokes()) {
                continue;
            }
            seed.join_sides(
                edges.sum(
                    #[inline(always)]
                    |point| seed.side(point),
                ),
                self.spokes(),
            );
            sow(index, seed);
        }
    }
}

/// The terms of a weighted least-squares move of the centre, for a miss along a direction.
#[inline(always)]
fn pull(weight: f32, [x, y]: [f32; 2], miss: f32) -> Pull {
    [
        nearest(weight * x * x),
        nearest(weight * x * y),
        nearest(weight * y * y),
        nearest(weight * miss * x),
        nearest(weight * miss * y),
    ]
}

/// Sums over the edges near a seed: of 1, p, e, p e, p x and p y, for polarities p of 1 or -1,
/// offsets e and directions (x, y), in 256ths.
type Sides = [i32; 6];

/// Sums over the edges that squarely face a seed's centre: of 1, and of the cosine and sine of four times their
/// direction, in 256ths.
type Facings = [i32; 3];

/// Whether nearly all of those edges face four ways. Graph paper has such a seed in each cell, at many radii.
#[inline(always)]
fn is_of_a_grid([all, cos, sin]: [i64; 3], spokes: u32) -> bool {
    let (all, harmonic) = (all as f32, [cos as f32, sin as f32]);
    let square = sqrt(dot(harmonic, harmonic));
    square > 0.6 * all && all - square < 0.15 * 256.0 * spokes as f32
}

impl Seed {
    #[inline(always)]
    fn facing(&self, point: EdgePoint) -> Facings {
        let (Sighting { offset, tilt, .. }, [cos, sin]) =
            (self.rim.sight(point), Rim::doubled(Rim::doubled(point.normal)));
        let counts = (offset.abs() < self.reach + 1.0) & (tilt.abs() < 0.1 + 0.7 / self.rim.radius);
        let one = if counts { 256.0 } else { 0.0 };
        [nearest(one * dot(point.normal, point.normal)), nearest(one * cos), nearest(one * sin)]
    }

    #[inline(always)]
    fn side(&self, point: EdgePoint) -> Sides {
        let Sighting { direction: [x, y], offset, polarity, .. } = self.rim.sight(point);
        let one = if (offset.abs() < MAX_STROKE + 1.5) & (polarity.abs() > 0.9) { 256.0 } else { 0.0 };
        let signed = if polarity > 0.0 { one } else { -one };
        [
            nearest(one),
            nearest(signed),
            nearest(one * offset),
            nearest(signed * offset),
            nearest(signed * x),
            nearest(signed * y),
        ]
    }

    /// Moves the seed to the middle of a drawn ring, if it is on one: as many edges face out as in,
    /// all the way round, and at two distances.
    #[inline(always)]
    fn join_sides(&mut self, [all, signed, offset, signed_offset, x, y]: [i64; 6], spokes: u32) {
        let (outer, inner) = (
            (offset + signed_offset) as f32 / (all + signed) as f32,
            (offset - signed_offset) as f32 / (all - signed) as f32,
        );
        let is_even = 5 * signed.abs().max(x.abs()).max(y.abs()) < all && all > 200 * i64::from(spokes);
        if is_even && (1.5..MAX_STROKE).contains(&(outer - inner).abs()) {
            (self.rim.radius, self.rim.stroke, self.reach) =
                (self.rim.radius + 0.5 * (outer + inner), 0.5 * (outer - inner), 0.0);
        }
    }
}

/// Adds up the terms of at most a survey's edges, which fit 32 bits.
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
