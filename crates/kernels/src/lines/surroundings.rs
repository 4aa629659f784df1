//! What lies across a refined line, probed every few steps where it has inliers: the clutter beside it, the other side
//! of a stroke, and how soft its edge is.

use bytemuck::{Pod, Zeroable};

use super::{
    arcs::JoinedRuns,
    params::*,
    refine::{LineModel, MODEL_WORDS, REPORT_WORDS, RESIDUAL_UNITS, Report, Seed},
};
use crate::{
    bits::set_bits,
    edges::{
        field::{DeviceGradients, GradientField},
        points::{DeviceField, EdgeField},
    },
    math::nearest,
    plane::Level,
    simt::{Kernel, LANES, Shape, Span, Thread, strided, unrolled},
};

/// The parts into which each probe's profile is divided.
const PROFILE_UNITS: f32 = 1024.0;

pub const SUMS: usize = 11;

/// Sums over the probes, each weighted by the inliers among its 32 steps.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Surroundings {
    pub probes: f32,
    /// The edges in the bands on both sides, and the pixels of those.
    pub clutter: [f32; 2],
    /// The probes that found an edge back to back with the line's, on its darker side and on its brighter. Those
    /// before the line count as negative, so that the two sides of a checkerboard's line cancel.
    pub partners: [f32; 2],
    /// How far across those are from the line, in the units of residuals.
    pub gaps: [f32; 2],
    /// The gradient at the line, and a spacing away on its darker and its brighter side.
    pub profile: [f32; 3],
    /// How far the line is to the brighter side of the profile's middle pixel, in the units of residuals.
    pub off_centre: f32,
}

/// The spacing of a profile in the gradients of the line's own level, or in those of the level below.
#[inline(always)]
pub fn profile_spacing(is_finer: bool) -> i32 {
    2 + i32::from(is_finer)
}

/// One level's edges, and the gradients in which their softness is measured.
pub struct Prober<'a, T> {
    pub field: EdgeField<'a>,
    pub gradients: Option<GradientField<'a, T>>,
}

impl<T: Level> Prober<'_, T> {
    /// The fields of [`Surroundings`], given a way to sum the probes that have at least so many inliers.
    #[inline(always)]
    pub fn survey(&self, mut sum: impl FnMut(u32) -> [i64; SUMS]) -> [i64; SUMS] {
        let mut least = if self.field.has_points() { MIN_PROBED_INLIERS } else { 1 };
        loop {
            // A line of scattered inliers must not pass for one on a clear ground.
            let sums = sum(least);
            if sums[0] > 0 || least == 1 {
                return sums;
            }
            least = 1;
        }
    }

    /// Adds the probe of the `index`th few steps to the fields of [`Surroundings`], given the inliers of their run.
    #[inline(always)]
    pub fn add(&self, sums: &mut [i64; SUMS], line: &LineModel, index: u32, inlier_mask: u32, least: u32) {
        let (field, first) = (&self.field, index * PROBE_PERIOD);
        let own = inlier_mask >> (first % 32) & ((1 << PROBE_PERIOD) - 1);
        // An odd multiple suits any dashes whose period is a power of two.
        let multiple = (line.support / (PROBE_PERIOD * ENOUGH_PROBES)).saturating_sub(1) | 1;
        if own.count_ones() < least || !index.is_multiple_of(multiple) {
            return;
        }
        let later_half = own & !0 << (PROBE_PERIOD / 2);
        let step = first + if later_half != 0 { later_half } else { own }.trailing_zeros();
        let mut probe = [0; SUMS];
        probe[0] = 1;
        [probe[1], probe[2]] = self.clutter(line, step);
        if field.has_points() && least == MIN_PROBED_INLIERS {
            let (polarity, [darker, brighter]) = self.partners(line, step);
            (probe[3], probe[4], probe[5], probe[6]) = (darker.signum(), brighter.signum(), darker, brighter);
            if let Some(gradients) = &self.gradients {
                [probe[7], probe[8], probe[9], probe[10]] = self.profile(gradients, line, step, polarity);
            }
        }
        unrolled::<SUMS>(|index| sums[index] += i64::from(probe[index] * inlier_mask.count_ones() as i32));
    }

    /// A bit for each edge among so many pixels across the line, from `first` on.
    #[inline(always)]
    fn edges(&self, line: &LineModel, step: u32, first: i32, len: i32) -> u32 {
        let (x, y) = if line.steep == 1 { (first, step as i32) } else { (step as i32, first) };
        self.field.edges_across(x, y, line.steep == 1, 0, len as u32)
    }

    #[inline(always)]
    fn clutter(&self, line: &LineModel, step: u32) -> [i32; 2] {
        let (middle, [near, far]) = (line.pixel_at(&self.field, step), CLUTTER_BAND);
        let (side, len) = (line.steps(self.field.height, self.field.width) as i32, far - near + 1);
        let edges = self.edges(line, step, middle - far, len).count_ones()
            + self.edges(line, step, middle + near, len).count_ones();
        let inside = |first: i32| ((first + len).min(side) - first.max(0)).max(0);
        [edges as i32, inside(middle - far) + inside(middle + near)]
    }

    /// The polarity of the edge nearest to the line, and the residuals of the nearest of the other polarity on its
    /// darker and its brighter side. Each is zero if there is none.
    #[inline(always)]
    fn partners(&self, line: &LineModel, step: u32) -> (i32, [i32; 2]) {
        const NONE: i32 = 1 << 20;
        let first = line.pixel_at(&self.field, step) - STROKE_REACH;
        // The nearest rising edges before and after the line, and the same of falling ones.
        let (mut rising, mut falling) = ([-NONE, NONE], [-NONE, NONE]);
        for bit in set_bits(self.edges(line, step, first, 2 * STROKE_REACH + 1).into()) {
            let across = (first + bit as i32) as u32;
            let (x, y) = if line.steep == 1 { (across, step) } else { (step, across) };
            let (residual, polarity) = line.residual(&self.field, self.field.point_of(x, y), f32::MAX);
            let nearer = |[before, after]: [i32; 2]| {
                if residual < 0 { [before.max(residual), after] } else { [before, after.min(residual)] }
            };
            rising = if polarity > 0 { nearer(rising) } else { rising };
            falling = if polarity < 0 { nearer(falling) } else { falling };
        }
        let distance = |[before, after]: [i32; 2]| after.min(-before);
        let found = |residual: i32| if residual.abs() == NONE { 0 } else { residual };
        if distance(rising) <= distance(falling) {
            (1, [found(falling[0]), found(falling[1])])
        } else {
            (-1, [found(rising[1]), found(rising[0])])
        }
    }

    #[inline(always)]
    fn profile(&self, gradients: &GradientField<T>, line: &LineModel, step: u32, polarity: i32) -> [i32; 4] {
        let [width, height] = gradients.cells.size;
        let is_finer = width > self.field.width;
        let (along, exact) = if is_finer {
            (2 * step as i32, 2.0 * line.across_at(&self.field, step as f32 - 0.25) + 0.5)
        } else {
            (step as i32, line.across_at(&self.field, step as f32))
        };
        let middle = nearest(exact);
        let (last, mut rises) = (line.steps(height, width) as i32 - 1, [0.0; 3]);
        for side in 0..3 {
            let across = (middle + (side - 1) * polarity * profile_spacing(is_finer)).min(last).max(0);
            let (x, y) = if line.steep == 1 { (across, along) } else { (along, across) };
            let gradient = gradients.at(x, y);
            let (sideways, onwards) =
                if line.steep == 1 { (gradient.dx, gradient.dy) } else { (gradient.dy, gradient.dx) };
            rises = [rises[1], rises[2], polarity as f32 * (sideways - line.slope * onwards)];
        }
        let [darker, at, brighter] = rises;
        let total = darker.abs() + at.abs() + brighter.abs();
        // A masked pixel makes NaN, which fails the test.
        let share =
            |rise: f32| if total > 0.0 && total < f32::INFINITY { nearest(rise / total * PROFILE_UNITS) } else { 0 };
        [share(at), share(darker), share(brighter), polarity * nearest((exact - middle as f32) * RESIDUAL_UNITS)]
    }
}

const THREADS: u32 = LANES;

/// Completes the reports of one level's seeds. A block takes a seed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ProbeSurroundings<'a, T> {
    pub field: DeviceField<'a>,
    /// With planes of no width if there are none.
    pub gradients: DeviceGradients<'a, T>,
    pub seeds: Span<'a, Seed>,
    pub reports: Span<'a, u32>,
}

impl<T: Level> Kernel for ProbeSurroundings<'_, T> {
    const MAX_REGISTERS: u32 = 96;

    fn shape(&self) -> Shape {
        Shape {
            blocks: [self.seeds.len() as u32, 1],
            threads: THREADS,
            shared_words: 2 * SUMS as u32 * THREADS / LANES,
        }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let seed = self.seeds.read(thread)[thread.block()[0] as usize];
        let report = &self.reports.cells(thread)[seed.report as usize..];
        let line: LineModel = bytemuck::cast([report[0].get(), report[1].get(), report[2].get(), report[3].get()]);
        if line.support == 0 {
            return;
        }
        let gradients = if self.gradients.planes.luma.width > 0 { Some(self.gradients.read(thread)) } else { None };
        let prober = Prober { field: self.field.read(thread), gradients };
        let steps = line.steps(prober.field.width, prober.field.height);
        let sums = prober.survey(
            #[inline(always)]
            |least| {
                let mut sums = [0; SUMS];
                for index in strided(thread.index(), steps.div_ceil(PROBE_PERIOD), thread.count()) {
                    let run = REPORT_WORDS + 2 * (index * PROBE_PERIOD / 32) as usize;
                    prober.add(&mut sums, &line, index, report[run].get() | report[run + 1].get(), least);
                }
                thread.block_sums(sums)
            },
        );
        let mut floats = [0.0; SUMS];
        unrolled::<SUMS>(|index| floats[index] = sums[index] as f32);
        if thread.index() == 0 {
            unrolled::<SUMS>(|index| report[MODEL_WORDS + index].set(floats[index].to_bits()));
        }
        let word = |index: u32, side: usize| &report[REPORT_WORDS + 2 * index as usize + side];
        let runs =
            JoinedRuns { words: steps.div_ceil(32), inliers: |index| [word(index, 0).get(), word(index, 1).get()] };
        // Each lane judges the runs of a word, and one lane clears the few that are arcs.
        for first in strided(0, if seed.drops_arcs == 1 { runs.words } else { 0 }, LANES) {
            let arcs = runs.arcs_in(
                &prober.field,
                &Report { line, surroundings: bytemuck::cast(floats) },
                first + thread.lane(),
            );
            thread.sync_warp();
            for lane in set_bits(thread.ballot(arcs != 0).into()) {
                let arcs = thread.shuffle(arcs, lane);
                if thread.lane() == 0 {
                    runs.drop_arcs(first + lane, arcs, |index, bits| {
                        unrolled::<2>(|side| word(index, side).update(|own| own & bits))
                    });
                }
            }
            thread.sync_warp();
        }
    }
}
