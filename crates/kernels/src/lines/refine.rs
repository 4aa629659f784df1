//! Refining a peak by iteratively reweighted least squares (IRLS; Holland and Welsch 1977).
//!
//! Plainly: take the edges within a tolerance of the line as inliers, regress their residuals on their position along
//! it, move the line by the result, and repeat until it converges. A final, tighter pass counts the votes.
//! A pass takes one step for each pixel of the line's longer axis. All sums are integers, so any split of the steps
//! between threads gives the same fit.

use bytemuck::{Pod, Zeroable};

use super::{params::*, surroundings::Surroundings};
use crate::{
    edges::points::{DeviceField, EdgeField, EdgePoint},
    fit::line::{LineFit, Sums},
    math::{nearest, sqrt},
    simt::{Kernel, LANES, Shape, Span, Thread, strided, unrolled},
};

/// Residuals are summed in these parts of a pixel.
pub const RESIDUAL_UNITS: f32 = 256.0;

/// A line as `across = offset + slope * (along - middle of the image)`.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct LineModel {
    /// 1 if `along` is y and `across` x; 0 if it is the other way round.
    pub steep: u32,
    pub offset: f32,
    pub slope: f32,
    /// How many steps have an inlier.
    pub support: u32,
}

/// A line to refine.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Seed {
    pub line: LineModel,
    /// How far off the line may be, in pixels.
    pub tolerance: f32,
    /// A seed that has fewer inliers than this is given up, with a support of zero.
    pub min_support: u32,
    /// So is one whose slope changes by more than this: its line has a peak at a better angle.
    pub max_slope_change: f32,
    /// 1 if a run of 32 steps counts only if it [has a streak](has_streak).
    pub needs_streaks: u32,
    /// 1 if its report leaves out the inliers of [arcs](super::arcs).
    pub drops_arcs: u32,
    pub job: u32,
    /// Where its report starts: a [`Report`], then the [`Inliers`] of each 32 steps.
    pub report: u32,
}

/// What is learnt of a seed.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Report {
    pub line: LineModel,
    pub surroundings: Surroundings,
}

pub const MODEL_WORDS: usize = size_of::<LineModel>() / 4;
pub const REPORT_WORDS: usize = size_of::<Report>() / 4;

/// A bit for each of 32 steps with an inlier that is not before the line, and the same for not after it.
pub type Inliers = [u32; 2];

impl LineModel {
    /// Steps in a pass across an image.
    #[inline(always)]
    pub fn steps(&self, width: u32, height: u32) -> u32 {
        if self.steep == 1 { height } else { width }
    }

    #[inline(always)]
    pub fn across_at(&self, field: &EdgeField, along: f32) -> f32 {
        self.offset + self.slope * (along - (self.steps(field.width, field.height) / 2) as f32)
    }

    /// The pixel across the line that a step is centred on.
    #[inline(always)]
    pub fn pixel_at(&self, field: &EdgeField, step: u32) -> i32 {
        nearest(self.across_at(field, step as i32 as f32))
    }

    /// A point's residual and polarity: 1 or -1, or 0 if it is beyond `tolerance`
    /// or faces neither way.
    #[inline(always)]
    pub fn residual(&self, field: &EdgeField, point: EdgePoint, tolerance: f32) -> (i32, i32) {
        let ([along, across], [normal_along, normal_across]) = match (self.steep, point.normal) {
            (1, [x, y]) => ([point.y, point.x], [y, x]),
            (_, normal) => ([point.x, point.y], normal),
        };
        let residual = across - self.across_at(field, along);
        let polarity = normal_across - self.slope * normal_along;
        let is_aligned = polarity * polarity >= MIN_ALIGNMENT * (1.0 + self.slope * self.slope);
        let is_inlier = (residual.abs() <= tolerance) & (is_aligned | !field.has_points());
        (nearest(residual * RESIDUAL_UNITS), i32::from(is_inlier) * if polarity < 0.0 { -1 } else { 1 })
    }

    /// The inliers at one step.
    #[inline(always)]
    pub fn inliers_at(&self, field: &EdgeField, step: u32, tolerance: f32) -> StepInliers {
        let (middle, mut inliers) = (self.pixel_at(field, step), StepInliers::default());
        let pixel_of = |pixel: i32| if self.steep == 1 { (pixel, step as i32) } else { (step as i32, pixel) };
        let (mut first, last) = (middle - pixels_aside(tolerance), middle + pixels_aside(tolerance));
        while first <= last {
            let mut edges = field.edges_across(
                pixel_of(first).0,
                pixel_of(first).1,
                self.steep == 1,
                0,
                (last - first + 1).min(32) as u32,
            );
            inliers.has_edge |= edges != 0;
            while edges != 0 {
                let (x, y) = pixel_of(first + edges.trailing_zeros() as i32);
                inliers.add(self.residual(field, field.point_of(x as u32, y as u32), tolerance));
                edges &= edges - 1;
            }
            first += 32;
        }
        inliers
    }
}

/// The sums over the inliers at one step.
#[derive(Clone, Copy, Default)]
pub struct StepInliers {
    pub count: i32,
    residuals: i32,
    polarities: i32,
    /// Whether there is any edge, inlier or not. Only [`LineModel::inliers_at`] says.
    has_edge: bool,
}

impl StepInliers {
    #[inline(always)]
    pub fn add(&mut self, (residual, polarity): (i32, i32)) {
        self.count += polarity & 1;
        self.residuals += residual * (polarity & 1);
        self.polarities += polarity;
    }

    /// This step's bits of [`Inliers`].
    #[inline(always)]
    pub fn sides(&self) -> [bool; 2] {
        let (limit, exists) = (self.count * (OFF_CENTRE * RESIDUAL_UNITS) as i32, self.count > 0);
        [exists & (self.residuals >= -limit), exists & (self.residuals <= limit)]
    }
}

/// Whether some of 32 steps, with a bit for each that has any edge, follow one for longer or more often than clutter does.
#[inline(always)]
pub fn has_streak(edges: u32) -> bool {
    let [within, at_end] = MIN_STREAK;
    let fours = edges & edges >> 1 & edges >> 2 & edges >> 3;
    (fours & fours >> (within - 4) != 0)
        | (edges.trailing_ones() >= at_end)
        | (edges.leading_ones() >= at_end)
        | (edges.count_ones() >= MIN_DENSE_STEPS)
}

/// How many pixels on each side of the middle one a step looks at.
#[inline(always)]
pub fn pixels_aside(tolerance: f32) -> i32 {
    nearest(tolerance - 0.01).max(1)
}

/// The sums of a weighted least-squares fit, for weights w, steps t from the middle and residuals r.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct FitSums {
    inliers: i64,
    w: i64,
    wt: i64,
    wtt: i64,
    wr: i64,
    wtr: i64,
    /// w, wt and wr of the edges of positive polarity.
    positive: [i64; 3],
}

impl FitSums {
    /// Adds a step with an inlier. `inlier_mask` has a bit for each such step among its 32: the weight
    /// grows steeply with their number, so that stretches of true line outweigh scattered clutter.
    #[inline(always)]
    pub fn add(&mut self, field: &EdgeField, line: &LineModel, step: u32, inliers: StepInliers, inlier_mask: u32) {
        let residual = if inliers.count == 1 { inliers.residuals } else { inliers.residuals / inliers.count };
        let weight = i64::from((inlier_mask.count_ones().pow(5) >> 16) + 1);
        let (t, r) = (i64::from(step as i32 - (line.steps(field.width, field.height) / 2) as i32), i64::from(residual));
        let positive = [weight, weight * t, weight * r];
        self.inliers += 1;
        (self.w, self.wt, self.wtt) = (self.w + weight, self.wt + weight * t, self.wtt + weight * t * t);
        (self.wr, self.wtr) = (self.wr + weight * r, self.wtr + weight * t * r);
        unrolled::<3>(|index| self.positive[index] += if inliers.polarities > 0 { positive[index] } else { 0 });
    }

    /// The line fitted to the inliers, and how far that moved it two standard deviations from their middle.
    #[inline(always)]
    fn fit(&self, line: LineModel, is_last: bool) -> (LineModel, f32) {
        let Self { inliers, w, wt, wtt, wr, wtr, positive } = *self;
        let units = f64::from(RESIDUAL_UNITS);
        let fit_of = |[w, wt, wr]: [i64; 3], wtt: i64, wtr: i64| {
            Sums { weight: w.max(1) as f64, x: wt as f64, y: wr as f64, xx: wtt as f64, xy: wtr as f64, yy: 0.0 }.fit()
        };
        let slope_of = |LineFit { xx, xy, .. }: LineFit<f64>| {
            if xx > MIN_SPREAD { (xy / xx).clamp(-MAX_SLOPE_UPDATE * units, MAX_SLOPE_UPDATE * units) } else { 0.0 }
        };
        let all = fit_of([w, wt, wr], wtt, wtr);
        let mut slope_update = slope_of(all);
        let mut offset_update = all.intercept(slope_update);
        if let [own_w, own_wt, own_wr] = positive
            && !is_last
            && own_w > 0
            && own_w < w
        {
            // A line that crosses from one side of a stroke to the other would stay so. So each polarity gets a line
            // of one pooled slope, for which either may hold the second moments. If they lie apart, follow the heavier.
            let positive = fit_of(positive, wtt, wtr);
            let negative = fit_of([w - own_w, wt - own_wt, wr - own_wr], 0, 0);
            let slope = slope_of(LineFit { xx: positive.xx + negative.xx, xy: positive.xy + negative.xy, ..all });
            if (positive.intercept(slope) - negative.intercept(slope)).abs() > MIN_STROKE_WIDTH * units {
                slope_update = slope;
                offset_update = if 2 * own_w >= w { positive.intercept(slope) } else { negative.intercept(slope) };
            }
        }
        let [shift, turn] = [offset_update as f32 / RESIDUAL_UNITS, slope_update as f32 / RESIDUAL_UNITS];
        let moved =
            LineModel { offset: line.offset + shift, slope: line.slope + turn, support: inliers as u32, ..line };
        let (middle, spread) = ((wt as f64 / w.max(1) as f64) as f32, sqrt((all.xx / w.max(1) as f64).max(0.0) as f32));
        (moved, (shift + turn * middle).abs() + turn.abs() * 2.0 * spread)
    }
}

/// How a pass takes its inliers.
#[derive(Clone, Copy)]
pub struct Pass {
    pub tolerance: f32,
    /// Whether a run of 32 steps counts only if it [has a streak](has_streak).
    pub needs_streaks: bool,
    /// Whether it passes over the runs that had no inlier in the pass before.
    pub is_sparse: bool,
}

impl Seed {
    /// Refines the line, given a way to make a pass. The last is the one whose steps support the result.
    #[inline(always)]
    pub fn refine(&self, mut fit_pass: impl FnMut(&LineModel, Pass) -> FitSums) -> LineModel {
        let (mut line, mut tolerance, mut iterations) = (self.line, self.tolerance, 0);
        loop {
            let needs_streaks = self.needs_streaks == 1 && pixels_aside(tolerance) == 1;
            // Most of a line is bare, and the last small step uncovers no streak there.
            let sums = fit_pass(
                &line,
                Pass { tolerance, needs_streaks, is_sparse: needs_streaks && tolerance == FINAL_TOLERANCE },
            );
            let earlier_support = line.support;
            let (fitted, moved) = sums.fit(line, tolerance == FINAL_TOLERANCE);
            line = fitted;
            if tolerance == FINAL_TOLERANCE {
                return line;
            } else if line.support < self.min_support || (line.slope - self.line.slope).abs() > self.max_slope_change {
                return LineModel::default();
            } else if tolerance > SEARCH_TOLERANCE {
                tolerance = (tolerance / 2.0).max(SEARCH_TOLERANCE);
            } else {
                iterations += 1;
                let has_stalled =
                    iterations > 1 && line.support <= earlier_support + earlier_support / MIN_GAIN_DIVISOR;
                tolerance = if moved < CONVERGED || has_stalled || iterations == MAX_ITERATIONS {
                    FINAL_TOLERANCE
                } else {
                    tolerance
                };
            }
        }
    }
}

/// Refines each seed of one level in a block of its own, and writes its report.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Refine<'a> {
    pub field: DeviceField<'a>,
    pub seeds: Span<'a, Seed>,
    pub reports: Span<'a, u32>,
    /// In a block: at most 448, which let two blocks share a multiprocessor's registers.
    pub threads: u32,
}

impl Kernel for Refine<'_> {
    const MAX_REGISTERS: u32 = 72;
    fn shape(&self) -> Shape {
        Shape { blocks: [self.seeds.len() as u32, 1], threads: self.threads, shared_words: 18 * self.threads / LANES }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let seed = self.seeds.read(thread)[thread.block()[0] as usize];
        let field = self.field.read(thread);
        let steps = seed.line.steps(field.width, field.height);
        let report = &self.reports.cells(thread)[seed.report as usize..];
        let line = seed.refine(
            #[inline(always)]
            |line, Pass { tolerance, needs_streaks, is_sparse }| {
                let mut sums = FitSums::default();
                for run in strided(thread.warp(), steps.div_ceil(LANES), thread.warps()) {
                    let own = &report[REPORT_WORDS + (2 * run + thread.lane() % 2) as usize];
                    if is_sparse && thread.ballot(own.get() != 0) == 0 {
                        continue;
                    }
                    let step = run * LANES + thread.lane();
                    let inliers = line.inliers_at(&field, step, tolerance);
                    let is_counted = has_streak(thread.ballot(inliers.has_edge)) | !needs_streaks;
                    let not_before = thread.ballot(is_counted & inliers.sides()[0]);
                    let not_after = thread.ballot(is_counted & inliers.sides()[1]);
                    if is_counted && inliers.count > 0 {
                        sums.add(&field, line, step, inliers, not_before | not_after);
                    }
                    if thread.lane() < 2 {
                        own.set(if thread.lane() == 0 { not_before } else { not_after });
                    }
                }
                bytemuck::cast(thread.block_sums(bytemuck::cast::<_, [i64; 9]>(sums)))
            },
        );
        if thread.index() == 0 {
            let words: [u32; MODEL_WORDS] = bytemuck::cast(line);
            report.iter().zip(words).for_each(|(slot, word)| slot.set(word));
        }
    }
}
