//! From a peak, which is only as exact as its cells, to the rims round it.
//!
//! Spokes gather the edges that face the peak. Their normals give a better centre, and their
//! distances from that give a radius for each of any concentric rims.

use super::{
    rim::{Rim, Sighting, Step, side_of},
    trace::Seed,
    vote::{Peak, cell_width},
};
use crate::{
    bits::set_bits,
    edges::points::{DeviceField, EdgePoint},
    math::{cross, dot, nearest, sqrt},
    simt::{Kernel, Shape, Shared, Span, Thread, strided, unrolled},
};

/// The most spokes, and the most edges that each gathers.
pub const SPOKES: u32 = 128;
pub const EDGES_PER_SPOKE: u32 = 4;

/// The most rims that one peak gives.
pub const RIMS: usize = 3;

/// Two edges back to back that are nearer than this are the sides of one drawn ring.
const MAX_STROKE: f32 = 4.0;

/// Bins of distance from the centre.
pub const BINS: usize = 64;

/// The sums whose solution moves the centre: see [`Survey::pull`].
pub type Pull = [i32; 5];

#[derive(Clone, Copy)]
pub struct Survey {
    /// The peak's circle, and then a better centre.
    pub rim: Rim,
    /// How far on each side of it rims are sought.
    pub reach: f32,
}

impl Survey {
    #[inline(always)]
    pub fn new(peak: Peak) -> Self {
        // Far enough for the peak's own error, and for the rungs beside it, whose peaks it stands for.
        let reach = 1.5 * cell_width(peak.radius);
        Self { rim: Rim::round(peak.centre, peak.radius), reach }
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
    pub fn pull(&self, point: EdgePoint, round: u32) -> Pull {
        let [x, y] = point.normal;
        let miss = cross([point.x - self.rim.centre[0], point.y - self.rim.centre[1]], point.normal) / self.rim.radius;
        let tolerance = self.max_tilt() * (1.0 - 0.2 * round as f32);
        let closeness = 1.0 - miss * miss * (1.0 / (tolerance * tolerance));
        let weight = if closeness > 0.0 { 65_536.0 * closeness * closeness } else { 0.0 };
        [
            nearest(weight * y * y),
            nearest(-weight * x * y),
            nearest(weight * x * x),
            nearest(weight * miss * y),
            nearest(-weight * miss * x),
        ]
    }

    /// Moves the centre to where the normals cross, given a way to sum the pulls of a round.
    #[inline(always)]
    pub fn centre(&mut self, mut sum: impl FnMut(&Self, u32) -> [i64; 5]) {
        for round in 0..3 {
            let [a, b, c, x, y] = sum(self, round);
            let (damping, b) = (0.01 * (a + c) as f32 + 1.0, b as f32);
            let (a, c) = (a as f32 + damping, c as f32 + damping);
            let scale = self.rim.radius / (a * c - b * b);
            self.rim.centre[0] += (c * x as f32 - b * y as f32) * scale;
            self.rim.centre[1] += (a * y as f32 - b * x as f32) * scale;
        }
    }

    /// About what the centre is still off by.
    #[inline(always)]
    fn bin_width(&self) -> f32 {
        (0.018 * self.rim.radius).min(0.2 * sqrt(self.rim.radius)).max(0.6)
    }

    /// The bin of an edge's distance, which is past the last if it does not count.
    #[inline(always)]
    pub fn bin(&self, point: EdgePoint) -> u32 {
        let sighting = self.rim.sight(point);
        let bin = nearest(sighting.offset / self.bin_width() + (BINS / 2) as f32) as u32;
        if sighting.tilt.abs() <= 0.8 * self.max_tilt() { bin } else { BINS as u32 }
    }

    /// A seed for each of the fullest runs of three bins. Those left over have a radius of zero.
    #[inline(always)]
    pub fn seeds(&self, count: impl Fn(u32) -> u32) -> [Seed; RIMS] {
        let three = |bin: u32| count(bin - 1) + count(bin) + count(bin + 1);
        let (mut seeds, mut taken) = ([Seed::default(); RIMS], 0u64);
        // Refinement is the judge, so little is asked here.
        let least = (0.15 * self.spokes() as f32 + 3.0) as u32;
        let mut is_done = false;
        unrolled::<RIMS>(
            #[inline(always)]
            |index| {
                let mut best = 0;
                for bin in 2..if is_done { 0 } else { BINS as u32 - 2 } {
                    let is_top = three(bin) >= three(bin - 1).max(three(bin + 1)) && taken >> bin & 1 == 0;
                    best = best.max(if is_top { three(bin) << 8 | bin } else { 0 });
                }
                let (votes, bin) = (best >> 8, best & 0xff);
                is_done = votes < least;
                if !is_done {
                    let middle = bin as f32 + (count(bin + 1) as f32 - count(bin - 1) as f32) / votes as f32;
                    let radius = self.rim.radius + (middle - (BINS / 2) as f32) * self.bin_width();
                    seeds[index] = Seed {
                        rim: Rim { radius, ..self.rim },
                        reach: (3.0 * self.bin_width()).min((0.02 * radius).max(6.0)),
                    };
                    taken |= 0x1f << bin >> 2;
                }
            },
        );
        seeds
    }
}

/// Sums over the edges near a seed: of 1, p, e, p e, p x and p y, for polarities p of 1 or -1,
/// offsets e and directions (x, y), in 256ths.
pub type Sides = [i32; 6];

impl Seed {
    #[inline(always)]
    pub fn side(&self, point: EdgePoint) -> Sides {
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
    pub fn join_sides(&mut self, [all, signed, offset, signed_offset, x, y]: [i64; 6], spokes: u32) {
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

/// Fills in [`RIMS`] seeds for each peak. A block takes a peak, and a thread a spoke.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SurveyPeaks<'a> {
    pub field: DeviceField<'a>,
    pub peaks: Span<'a, Peak>,
    pub seeds: Span<'a, [Seed; RIMS]>,
}

/// Shared memory holds the block's sums, then the bins, then the edges.
const BINS_START: u32 = 64;
const EDGES_START: u32 = BINS_START + BINS as u32;

impl Kernel for SurveyPeaks<'_> {
    fn shape(&self) -> Shape {
        Shape {
            blocks: [self.peaks.len() as u32, 1],
            threads: SPOKES,
            shared_words: EDGES_START + 4 * EDGES_PER_SPOKE * SPOKES,
        }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let mut survey = Survey::new(self.peaks.read(thread)[thread.block()[0] as usize]);
        let (bins, edges) =
            (Shared::<u32, _>::at(thread, BINS_START), Shared::<f32, _>::at(thread, EDGES_START + thread.index()));
        let mut count = 0;
        if thread.index() < survey.spokes() {
            let (field, step) = (self.field.read(thread), survey.spoke(thread.index()));
            for (first, len) in survey.pieces() {
                for bit in set_bits(field.edges_across(step.x, step.y, step.is_upright, first, len).into()) {
                    let (x, y) = step.moved(first + bit as i32);
                    let point = field.point_of(x as u32, y as u32);
                    if count < EDGES_PER_SPOKE && survey.is_facing(point) {
                        let parts = [point.x, point.y, point.normal[0], point.normal[1]];
                        unrolled::<4>(|part| edges.set((4 * count + part as u32) * SPOKES, parts[part]));
                        count += 1;
                    }
                }
            }
        }
        let own_edges = || {
            let part = |edge: u32, part: u32| edges.get((4 * edge + part) * SPOKES);
            (0..count).map(move |edge| EdgePoint {
                x: part(edge, 0),
                y: part(edge, 1),
                normal: [part(edge, 2), part(edge, 3)],
            })
        };
        bins.set(thread.index() % BINS as u32, 0);
        survey.centre(
            #[inline(always)]
            |survey, round| thread.block_sums(sum(own_edges().map(|point| survey.pull(point, round)))),
        );
        own_edges().map(|point| survey.bin(point)).filter(|&bin| bin < BINS as u32).for_each(|bin| bins.add(bin, 1));
        thread.sync();
        let mut seeds = survey.seeds(|bin| bins.get(bin));
        unrolled::<RIMS>(
            #[inline(always)]
            |index| {
                if seeds[index].rim.radius > 0.0 {
                    let sides = thread.block_sums(sum(own_edges().map(|point| seeds[index].side(point))));
                    seeds[index].join_sides(sides, survey.spokes());
                }
            },
        );
        if thread.index() == 0 {
            self.seeds.cells(thread)[thread.block()[0] as usize].set(seeds);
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
