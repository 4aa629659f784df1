//! Refining a peak: walk along its line, fit the edges met there, and walk again.
//!
//! A walk takes one step for each pixel of the line's longer axis. All sums are integers, so any
//! split of the steps between threads gives the same fit.

use bytemuck::{Pod, Zeroable};

use super::vote::Job;
use crate::{
    edges::points::{EdgeField, EdgePoint},
    math::nearest,
    simt::{Kernel, LANES, Shape, Span, Thread, strided, unrolled},
};

/// How far from the line edges are sought while it is still moving, in pixels.
pub const SEARCH_REACH: f32 = 1.5;
/// How far from the final line an edge still supports it. It is just under a pixel, so that the
/// rows beside an exactly level line stay out.
const SUPPORT_REACH: f32 = 0.9;
/// An edge with a direction supports a line within 15 degrees of it: the square of the cosine.
const MIN_ALIGNMENT: f32 = 0.933;
/// Walks that may move the line before the last one.
const MAX_SEARCHES: u32 = 3;
/// A line that moved less than this at the image's border has settled, in pixels.
const SETTLED: f32 = 1.0;
/// Offsets are summed in these parts of a pixel.
const OFFSET_UNITS: f32 = 256.0;

/// A line as `across = offset + slope * (along - middle of the image)`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Track {
    /// 1 if `along` is y and `across` x; 0 if it is the other way round.
    pub steep: u32,
    pub offset: f32,
    pub slope: f32,
    /// How many steps met an edge.
    pub support: u32,
}

/// A line to refine.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Seed {
    pub track: Track,
    /// How far off the line may be, in pixels.
    pub reach: f32,
    /// A seed that meets fewer edges than this is given up, with a support of zero.
    pub min_support: u32,
    /// So is one whose slope changes by more than this: its line has a peak at a better angle.
    pub max_turn: f32,
    pub job: u32,
    /// Where its report starts: the refined [`Track`], then a bit for each step that met an edge.
    pub report: u32,
}

/// Words of a report before the bits.
pub const TRACK_WORDS: usize = size_of::<Track>() / 4;

impl Track {
    /// Steps in a walk across an image.
    #[inline(always)]
    pub fn steps(&self, width: u32, height: u32) -> u32 {
        if self.steep == 1 { height } else { width }
    }

    #[inline(always)]
    fn across_at(&self, field: &EdgeField, along: f32) -> f32 {
        self.offset + self.slope * (along - (self.steps(field.width, field.height) / 2) as f32)
    }

    /// The pixel across the line that a step is centred on.
    #[inline(always)]
    pub fn pixel_at(&self, field: &EdgeField, step: u32) -> i32 {
        nearest(self.across_at(field, step as i32 as f32))
    }

    /// A point's offset from the line, and whether it is within `reach` and faces the right way.
    #[inline(always)]
    pub fn measure(&self, field: &EdgeField, point: EdgePoint, reach: f32) -> (i32, bool) {
        let ([along, across], [normal_along, normal_across]) = match (self.steep, point.normal) {
            (1, [x, y]) => ([point.y, point.x], [y, x]),
            (_, normal) => ([point.x, point.y], normal),
        };
        let (offset, facing) = (across - self.across_at(field, along), normal_across - self.slope * normal_along);
        let is_aligned = facing * facing >= MIN_ALIGNMENT * (1.0 + self.slope * self.slope);
        (nearest(offset * OFFSET_UNITS), (offset.abs() <= reach) & (is_aligned | !field.has_points()))
    }

    /// The sum and the number of the offsets that count at one step.
    #[inline(always)]
    pub fn meet(&self, field: &EdgeField, step: u32, reach: f32) -> [i32; 2] {
        let (middle, mut sum, mut count) = (self.pixel_at(field, step), 0, 0);
        let place = |pixel: i32| if self.steep == 1 { (pixel, step as i32) } else { (step as i32, pixel) };
        let (mut first, last) = (middle - pixels_aside(reach), middle + pixels_aside(reach));
        while first <= last {
            let edge_at =
                |i: i32| u32::from(field.is_edge(place(first + i).0, place(first + i).1) & (first + i <= last)) << i;
            let mut edges = edge_at(0) | edge_at(1) | edge_at(2);
            while edges != 0 {
                let (x, y) = place(first + edges.trailing_zeros() as i32);
                let (offset, counts) = self.measure(field, field.point_of(x as u32, y as u32), reach);
                (sum, count, edges) =
                    (sum + offset * i32::from(counts), count + i32::from(counts), edges & (edges - 1));
            }
            first += 3;
        }
        [sum, count]
    }
}

/// How many pixels on each side of the middle one a step looks at.
#[inline(always)]
pub fn pixels_aside(reach: f32) -> i32 {
    nearest(reach - 0.01).max(1)
}

/// The sums of a weighted least-squares fit: of 1, w, w t, w t^2, w r and w t r, for steps t from
/// the middle and offsets r.
#[derive(Clone, Copy, Default)]
pub struct Sums(pub [i64; 6]);

impl Sums {
    /// Adds a step that met an edge. `met` has a bit for each such step among its 32: the weight
    /// grows steeply with their number, so that stretches of true line outweigh scattered clutter.
    #[inline(always)]
    pub fn add(&mut self, step: u32, steps: u32, [sum, count]: [i32; 2], met: u32) {
        let offset = if count == 1 { sum } else { sum / count };
        let weight = i64::from((met.count_ones().pow(4) >> 11) + 1);
        let (t, r) = (i64::from(step as i32 - (steps / 2) as i32), i64::from(offset));
        let terms = [1, weight, weight * t, weight * t * t, weight * r, weight * t * r];
        unrolled::<6>(|index| self.0[index] += terms[index]);
    }

    /// The track moved onto the edges that were met, and how far that moved its ends.
    #[inline(always)]
    fn fit(&self, track: Track, steps: u32) -> (Track, f32) {
        let [support, w, wt, wtt, wr, wtr] = self.0;
        let (mean_t, mean_r) = (wt as f64 / w.max(1) as f64, wr as f64 / w.max(1) as f64);
        let spread = wtt as f64 - mean_t * wt as f64;
        let turn = if spread > 0.25 { (wtr as f64 - mean_t * wr as f64) / spread } else { 0.0 };
        // Two or three stray points must not swing the line out of the range that a walk can take.
        let turn = turn.clamp(-0.1 * f64::from(OFFSET_UNITS), 0.1 * f64::from(OFFSET_UNITS));
        let (shift, turn) = ((mean_r - turn * mean_t) as f32 / OFFSET_UNITS, turn as f32 / OFFSET_UNITS);
        let moved = Track { offset: track.offset + shift, slope: track.slope + turn, support: support as u32, ..track };
        (moved, shift.abs() + turn.abs() * (steps / 2) as f32)
    }
}

impl Seed {
    /// Refines the line, given a way to walk a track with a reach. The last walk is the one whose
    /// steps support the result.
    #[inline(always)]
    pub fn refine(&self, steps: u32, mut walk: impl FnMut(&Track, f32) -> Sums) -> Track {
        let (mut track, mut reach, mut searches) = (self.track, self.reach, 0);
        loop {
            let moved;
            (track, moved) = walk(&track, reach).fit(track, steps);
            if reach == SUPPORT_REACH {
                return track;
            } else if track.support < self.min_support || (track.slope - self.track.slope).abs() > self.max_turn {
                return Track::default();
            } else if reach > SEARCH_REACH {
                reach = (reach / 2.0).max(SEARCH_REACH);
            } else {
                searches += 1;
                reach = if moved < SETTLED || searches == MAX_SEARCHES { SUPPORT_REACH } else { reach };
            }
        }
    }
}

/// The most that let two blocks share a multiprocessor's registers.
const THREADS: u32 = 448;

/// Refines each seed in a block of its own, and writes its report.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Trace<'a> {
    pub jobs: Span<'a, Job<'a>>,
    pub seeds: Span<'a, Seed>,
    pub reports: Span<'a, u32>,
}

impl Kernel for Trace<'_> {
    fn shape(&self) -> Shape {
        Shape { blocks: [self.seeds.len() as u32, 1], threads: THREADS, shared_words: 12 * THREADS / LANES }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let seed = self.seeds.read(thread)[thread.block()[0] as usize];
        let field = self.jobs.read(thread)[seed.job as usize].field.read(thread);
        let steps = seed.track.steps(field.width, field.height);
        let report = &self.reports.cells(thread)[seed.report as usize..];
        let track = seed.refine(
            steps,
            #[inline(always)]
            |track, reach| {
                let mut sums = Sums::default();
                for word in strided(thread.warp(), steps.div_ceil(LANES), thread.warps()) {
                    let step = word * LANES + thread.lane();
                    let offsets = track.meet(&field, step, reach);
                    let met = thread.ballot(offsets[1] > 0);
                    if offsets[1] > 0 {
                        sums.add(step, steps, offsets, met);
                    }
                    if thread.lane() == 0 {
                        report[TRACK_WORDS + word as usize].set(met);
                    }
                }
                Sums(thread.block_sums(sums.0))
            },
        );
        if thread.index() == 0 {
            let words: [u32; TRACK_WORDS] = bytemuck::cast(track);
            report.iter().zip(words).for_each(|(slot, word)| slot.set(word));
        }
    }
}
