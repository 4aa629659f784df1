//! Splitting a chain into straight runs with an incremental line fit, much as in EDLines (Akinlar and Topal 2011).
//!
//! From a seed, a run takes the points ahead that are inliers by residual and normal, and then those behind that no other
//! has taken. The next seed is the point after it.

use bytemuck::{Pod, Zeroable};

use super::{
    arcs::is_chord,
    fit::{Axes, Run, RunFit},
    params::*,
    running_fit::RunningLineFit,
};
use crate::{
    chains::trace::DeviceChains,
    edges::points::{DeviceField, EdgeField, EdgePoint},
    list::JobList,
    math::dot,
    simt::{Kernel, Shape, Thread, scattered, scattered_shape},
};

#[inline(always)]
fn point_at(chain: &[EdgePoint], place: i32) -> EdgePoint {
    let len = chain.len() as i32;
    chain[(place
        + if place < 0 {
            len
        } else if place >= len {
            -len
        } else {
            0
        }) as usize]
}

/// A run as it grows. Places in a closed chain go on round it, up to once each way.
struct Growth<'a> {
    chain: &'a [EdgePoint],
    axes: Axes,
    line: RunningLineFit,
}

impl Growth<'_> {
    #[inline(always)]
    fn point(&self, place: i32) -> EdgePoint {
        point_at(self.chain, place)
    }

    /// The point and the normal at a place, in the run's axes.
    #[inline(always)]
    fn at(&self, place: i32) -> ([f32; 2], [f32; 2]) {
        let point = self.point(place);
        (self.axes.point([point.x, point.y]), self.axes.vector(point.normal))
    }

    #[inline(always)]
    fn is_inlier(&self, place: i32) -> bool {
        let (point, normal) = self.at(place);
        self.line.is_inlier(point, normal)
    }

    /// Takes steps of `way` from the seed towards `limit`, until the edge stops or turns. Gives the last inlier.
    #[inline(always)]
    fn advance(&mut self, seed: i32, way: i32, limit: i32, max_gap: f32) -> i32 {
        let (mut last, mut last_u, mut place) = (seed, 0.0, seed + way);
        while place != limit && (place - last) * way <= MAX_OUTLIERS as i32 + 1 {
            let (point, normal) = self.at(place);
            if self.line.is_inlier(point, normal) {
                // Outliers are no gap.
                if (point[0] - last_u).abs() > max_gap + GAPLESS_STEP * ((place - last) * way) as f32 {
                    break;
                }
                self.line.add(point, normal);
                (last, last_u) = (place, point[0]);
            }
            place += way;
        }
        last
    }

    /// The run of the inliers from one place to another, unless they are too few or bend.
    #[inline(always)]
    fn finish(&self, field: &EdgeField, first: i32, last: i32) -> Option<Run> {
        let position = |place: i32| [self.point(place).x, self.point(place).y];
        let mut fit = RunFit::between([position(first), position(last)]);
        let (step, mut count, mut last_u, mut gaps) = (fit.chord.step(), 0, 0.0, 0.0);
        for place in first..last + 1 {
            if self.is_inlier(place) {
                let u = fit.add(position(place));
                gaps += if count > 0 && u - last_u > GAPLESS_STEP { u - last_u - step } else { 0.0 };
                (count, last_u) = (count + 1, u);
            }
        }
        if count < MIN_POINTS || fit.length < MIN_RUN_LENGTH {
            return None;
        }
        let (run, bend) = fit.straight(fit.length + step - gaps, ARC_IN_IMAGE)?;
        (!is_chord(field, &fit, bend)).then_some(run)
    }
}

/// Calls `emit` with each straight run of a chain of `field`, in order. No run spans more than `max_gap`.
#[inline(always)]
pub fn split(field: &EdgeField, chain: &[EdgePoint], is_closed: bool, max_gap: f32, mut emit: impl FnMut(Run)) {
    // The places from `free` up to `end` belong to no run.
    let (mut seed, mut free, mut end, mut may_wrap) = (0, 0, chain.len() as i32, is_closed);
    while seed + SEED_SPAN < end {
        let EdgePoint { x, y, normal } = point_at(chain, seed);
        let onwards = point_at(chain, seed + SEED_SPAN);
        if (dot(normal, onwards.normal) < MIN_NORMAL_COSINE)
            | (dot(normal, [onwards.x - x, onwards.y - y]).abs() > MAX_SEED_RESIDUAL)
        {
            seed += 1;
            continue;
        }
        let mut run = Growth {
            chain,
            axes: Axes { origin: [x, y], direction: [normal[1], -normal[0]] },
            line: RunningLineFit::default(),
        };
        run.line.add([0.0; 2], [0.0, 1.0]);
        // A run that is cut short leaves enough of its edge for another.
        let limit = if end - seed > (MAX_POINTS + 2 * MIN_POINTS) as i32 { seed + MAX_POINTS as i32 } else { end };
        let mut last = run.advance(seed, 1, limit, max_gap);
        let mut first = seed;
        if run.line.count >= MIN_POINTS / 2 {
            let least = if may_wrap { last + 1 - end } else { free };
            first = run.advance(seed, -1, least.max(seed - MAX_POINTS as i32) - 1, max_gap);
        }
        if run.line.count < MIN_POINTS {
            seed = last.max(seed + 1);
            continue;
        }
        seed = last + 1;
        // The first few points were taken before the line was known.
        run.line.refit();
        while first < last && !run.is_inlier(first) {
            first += 1;
        }
        while last > first && !run.is_inlier(last) {
            last -= 1;
        }
        if let Some(straight) = run.finish(field, first, last) {
            emit(straight);
            (free, end, may_wrap) = (last + 1, if may_wrap { end + first } else { end }, false);
        }
    }
}

/// A run, and where it comes among those of its level.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ListedRun {
    /// Its chain's. One chain's runs are listed in order.
    pub head: u32,
    pub run: Run,
}

/// Lists the runs of a field's chains. Their number is known only on the device, so each thread takes every so many.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SplitChains<'a> {
    pub field: DeviceField<'a>,
    pub traced: DeviceChains<'a>,
    pub runs: JobList<'a, ListedRun>,
    pub max_gap: f32,
    pub threads: u32,
}

impl Kernel for SplitChains<'_> {
    const MAX_REGISTERS: u32 = 96;

    fn shape(&self) -> Shape {
        scattered_shape(self.threads)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (field, chains) = (self.field.read(thread), self.traced.chains.read(thread));
        for index in scattered(thread, self.threads, chains.len()) {
            let chain = chains[index];
            let points = &self.traced.points.read(thread)[chain.first as usize..][..chain.len as usize];
            split(
                &field,
                points,
                chain.is_closed == 1,
                self.max_gap,
                #[inline(always)]
                |run| self.runs.push(thread, ListedRun { head: chain.head, run }),
            );
        }
    }
}
