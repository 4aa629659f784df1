//! Refining a peak: walk along its line, fit the edges met there, and walk again.
//!
//! A walk takes one step for each pixel of the line's longer axis. All sums are integers, so any
//! split of the steps between threads gives the same fit.

use bytemuck::{Pod, Zeroable};

use super::vote::Job;
use crate::{
    edges::points::{EdgeField, EdgePoint},
    math::{nearest, sqrt},
    simt::{Kernel, LANES, Shape, Span, Thread, strided, unrolled},
};

/// How far from the line edges are sought while it is still moving, in pixels.
pub const SEARCH_REACH: f32 = 1.5;
/// How far from the final line an edge still supports it. It is just under a pixel, so that the
/// rows beside an exactly level line stay out.
const SUPPORT_REACH: f32 = 0.9;
/// Two edges back to back that are nearer than this are the sides of one stroke.
const STROKE_REACH: f32 = 3.5;
/// An edge with a direction supports a line within 15 degrees of it: the square of the cosine.
const MIN_ALIGNMENT: f32 = 0.933;
/// Walks that may move the line before the last one.
const MAX_SEARCHES: u32 = 8;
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
    /// Above 1, a first walk looks at only one in so many runs of 32 steps, to see whether the rest is worthwhile.
    pub sampling: u32,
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

    /// A point's offset from the line, and which way it faces: 1 or -1, or 0 if it is beyond `reach`
    /// or faces neither way.
    #[inline(always)]
    pub fn measure(&self, field: &EdgeField, point: EdgePoint, reach: f32) -> (i32, i32) {
        let ([along, across], [normal_along, normal_across]) = match (self.steep, point.normal) {
            (1, [x, y]) => ([point.y, point.x], [y, x]),
            (_, normal) => ([point.x, point.y], normal),
        };
        let (offset, facing) = (across - self.across_at(field, along), normal_across - self.slope * normal_along);
        let is_aligned = facing * facing >= MIN_ALIGNMENT * (1.0 + self.slope * self.slope);
        let counts = (offset.abs() <= reach) & (is_aligned | !field.has_points());
        (nearest(offset * OFFSET_UNITS), i32::from(counts) * if facing < 0.0 { -1 } else { 1 })
    }

    /// The edges that count at one step.
    #[inline(always)]
    pub fn meet(&self, field: &EdgeField, step: u32, reach: f32) -> Meeting {
        let (middle, mut meeting) = (self.pixel_at(field, step), Meeting::default());
        let place = |pixel: i32| if self.steep == 1 { (pixel, step as i32) } else { (step as i32, pixel) };
        let (mut first, last) = (middle - pixels_aside(reach), middle + pixels_aside(reach));
        while first <= last {
            let mut edges = field.edges_across(
                place(first).0,
                place(first).1,
                self.steep == 1,
                0,
                (last - first + 1).min(32) as u32,
            );
            while edges != 0 {
                let (x, y) = place(first + edges.trailing_zeros() as i32);
                meeting.add(self.measure(field, field.point_of(x as u32, y as u32), reach));
                edges &= edges - 1;
            }
            first += 32;
        }
        meeting
    }
}

/// The sums over the edges at one step.
#[derive(Clone, Copy, Default)]
pub struct Meeting {
    pub count: i32,
    offsets: i32,
    facings: i32,
    /// Of each offset times its facing.
    faced_offsets: i32,
}

impl Meeting {
    #[inline(always)]
    pub fn add(&mut self, (offset, facing): (i32, i32)) {
        self.count += facing & 1;
        self.offsets += offset * (facing & 1);
        self.facings += facing;
        self.faced_offsets += offset * facing;
    }

    /// The mean offset of the edges that face one way, if there are any.
    #[inline(always)]
    fn offset_facing(&self, facing: i32) -> Option<i32> {
        (self.offsets + facing * self.faced_offsets).checked_div(self.count + facing * self.facings)
    }
}

/// How many pixels on each side of the middle one a step looks at.
#[inline(always)]
pub fn pixels_aside(reach: f32) -> i32 {
    nearest(reach - 0.01).max(1)
}

/// The sums of a weighted least-squares fit: of 1, w, w t, w t^2, w r and w t r, for steps t from
/// the middle and offsets r.
///
/// Three more follow. While searching they are w, w t and w r for the edges that face one way. In
/// the last walk they look for the other side of a stroke: how many steps looked, and the sums of
/// the side that it was found on and of the distance to it.
#[derive(Clone, Copy, Default)]
pub struct Sums(pub [i64; 9]);

impl Sums {
    /// Adds a step that met an edge. `met` has a bit for each such step among its 32: the weight
    /// grows steeply with their number, so that stretches of true line outweigh scattered clutter.
    #[inline(always)]
    pub fn add(&mut self, field: &EdgeField, (track, reach): (&Track, f32), step: u32, meeting: Meeting, met: u32) {
        let offset = if meeting.count == 1 { meeting.offsets } else { meeting.offsets / meeting.count };
        let weight = i64::from((met.count_ones().pow(5) >> 16) + 1);
        let (t, r) = (i64::from(step as i32 - (track.steps(field.width, field.height) / 2) as i32), i64::from(offset));
        let more = if reach != SUPPORT_REACH {
            let weight = weight * i64::from(meeting.facings > 0);
            [weight, weight * t, weight * r]
        } else if step.is_multiple_of(8) && field.has_points() {
            let wide = track.meet(field, step, STROKE_REACH * sqrt(1.0 + track.slope * track.slope));
            let gap = wide.offset_facing(if meeting.facings > 0 { -1 } else { 1 }).map(|other| other - offset);
            // Edges on both sides, as in a grating, cancel.
            let gap = i64::from(gap.filter(|gap| gap.abs() > OFFSET_UNITS as i32).unwrap_or(0));
            [1, gap.signum(), gap]
        } else {
            [0; 3]
        };
        let terms = [1, weight, weight * t, weight * t * t, weight * r, weight * t * r, more[0], more[1], more[2]];
        unrolled::<9>(|index| self.0[index] += terms[index]);
    }

    /// The track moved onto the edges that were met, and how far that moved its ends.
    #[inline(always)]
    fn fit(&self, track: Track, steps: u32, is_last: bool) -> (Track, f32) {
        let [support, w, wt, wtt, wr, wtr, more @ ..] = self.0;
        let mean = |[w, wt, wr]: [i64; 3]| [wt as f64 / w.max(1) as f64, wr as f64 / w.max(1) as f64];
        // The slope within two groups of edges, each about its own mean.
        let turn_within = |a: [i64; 3], b: [i64; 3]| {
            let spread = wtt as f64 - mean(a)[0] * a[1] as f64 - mean(b)[0] * b[1] as f64;
            let turn = (wtr as f64 - mean(a)[0] * a[2] as f64 - mean(b)[0] * b[2] as f64) / spread;
            // Two or three stray points must not swing the line out of the range that a walk can take.
            if spread > 0.25 { turn.clamp(-0.1 * f64::from(OFFSET_UNITS), 0.1 * f64::from(OFFSET_UNITS)) } else { 0.0 }
        };
        let shift_of = |group, turn: f64| mean(group)[1] - turn * mean(group)[0];
        let mut turn = turn_within([w, wt, wr], [0; 3]);
        let mut shift = shift_of([w, wt, wr], turn);
        if !is_last {
            // A line that crosses from one side of a stroke to the other would stay so. Where the
            // edges that face each way lie apart, follow those of one.
            let others = [w - more[0], wt - more[1], wr - more[2]];
            let parallel = turn_within(more, others);
            if more[0].min(others[0]) > 0
                && (shift_of(more, parallel) - shift_of(others, parallel)).abs() > 1.5 * f64::from(OFFSET_UNITS)
            {
                (turn, shift) = (parallel, shift_of(if more[0] >= others[0] { more } else { others }, parallel));
            }
        } else if more[0] > 0 && 10 * more[1].abs() >= 7 * more[0] {
            shift += 0.5 * more[2] as f64 / more[1].abs() as f64;
        }
        let (shift, turn) = (shift as f32 / OFFSET_UNITS, turn as f32 / OFFSET_UNITS);
        let moved = Track { offset: track.offset + shift, slope: track.slope + turn, support: support as u32, ..track };
        (moved, shift.abs() + turn.abs() * (steps / 2) as f32)
    }
}

impl Seed {
    /// Refines the line, given a way to walk a track with a reach and a sampling. The last walk is the one
    /// whose steps support the result.
    #[inline(always)]
    pub fn refine(&self, steps: u32, mut walk: impl FnMut(&Track, f32, u32) -> Sums) -> Track {
        let (mut track, mut reach, mut searches, mut sampling) = (self.track, self.reach, 0, self.sampling);
        loop {
            let sums = walk(&track, reach, sampling);
            if sampling > 1 {
                if sums.0[0] as u32 * sampling < self.min_support {
                    return Track::default();
                }
                sampling = 1;
                continue;
            }
            let (moved, earlier_support);
            (earlier_support, (track, moved)) = (track.support, sums.fit(track, steps, reach == SUPPORT_REACH));
            if reach == SUPPORT_REACH {
                return track;
            } else if track.support < self.min_support || (track.slope - self.track.slope).abs() > self.max_turn {
                return Track::default();
            } else if reach > SEARCH_REACH {
                reach = (reach / 2.0).max(SEARCH_REACH);
            } else {
                searches += 1;
                let has_stalled = searches > 1 && track.support <= earlier_support + earlier_support / 16;
                reach = if moved < SETTLED || has_stalled || searches == MAX_SEARCHES { SUPPORT_REACH } else { reach };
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
    const MAX_REGISTERS: u32 = 72;
    fn shape(&self) -> Shape {
        Shape { blocks: [self.seeds.len() as u32, 1], threads: THREADS, shared_words: 18 * THREADS / LANES }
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
            |track, reach, sampling| {
                let mut sums = Sums::default();
                for word in strided(thread.warp() * sampling, steps.div_ceil(LANES), thread.warps() * sampling) {
                    let step = word * LANES + thread.lane();
                    let meeting = track.meet(&field, step, reach);
                    let met = thread.ballot(meeting.count > 0);
                    if meeting.count > 0 {
                        sums.add(&field, (track, reach), step, meeting, met);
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
