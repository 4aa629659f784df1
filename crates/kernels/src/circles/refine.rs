//! Refining a circle by iteratively reweighted least squares (IRLS; Holland and Welsch, 1977).
//!
//! 1. A pass scans across the circle all round, and weights each edge by its residual and its normal.
//! 2. One Gauss-Newton step moves the circle. The search range shrinks, and passes repeat until convergence.
//! 3. If inliers are many but residuals large, the same is tried with an oval.
//! 4. Two final passes scan every row and column. The first measures the variance that weights the second.

use bytemuck::{Pod, Zeroable};

use super::{
    fit::{Sums, TERMS, weigh},
    model::{CircleModel, ScanLine, side_of},
    params::*,
};
use crate::{
    edges::points::{DeviceField, EdgeField},
    math::{dot, nearest, sqrt},
    simt::{Kernel, LANES, Shape, Span, Thread, strided, unrolled},
};

/// A circle to refine. One with a radius of zero stands for none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Candidate {
    pub circle: CircleModel,
    /// How far off it may be.
    pub search_range: f32,
}

/// A refined circle. One that was given up has no inliers.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct CircleFit {
    pub circle: CircleModel,
    /// Scan lines in the last pass.
    pub scans: u32,
    /// Those inside the image.
    pub inside: u32,
    /// Those with an inlier.
    pub inliers: u32,
    /// Those with other edges close by, inside the circle and outside it.
    pub flanked: [u32; 2],
    /// The inliers, each counted by how well its normal is aligned.
    pub alignment: f32,
    pub mean_square_residual: f32,
}

/// The share of a circle that lies within a pixel of one of its tangents.
#[inline(always)]
pub fn tangent_share(radius: f32) -> f32 {
    sqrt(2.2 / radius) / core::f32::consts::PI
}

impl CircleFit {
    /// How far an oval departs from its circle.
    #[inline(always)]
    pub fn bulge(&self) -> f32 {
        sqrt(dot(self.circle.oval, self.circle.oval))
    }

    /// Whether it is round enough, and enough of it shows, to be worth judging.
    #[inline(always)]
    pub fn is_plausible(&self) -> bool {
        // A rounded corner is a quarter of a circle, and runs on into two tangents. Only clutter
        // excuses a circle that shows no more.
        let (tangent, is_cluttered) = (tangent_share(self.circle.radius), 4 * self.flanked[1] > self.inside);
        let least_share = if is_cluttered { 0.22 + tangent } else { 0.28 + 1.3 * tangent };
        let is_more_than_a_corner = self.inliers as f32 > least_share * self.inside as f32;
        is_more_than_a_corner && 8 * self.inliers > self.scans && self.bulge() < MAX_BULGE * self.circle.radius
    }
}

/// One iteration of the fit.
#[derive(Clone, Copy)]
pub struct FitPass {
    pub circle: CircleModel,
    pub search_range: f32,
    /// Above zero only in the final passes. A squared residual of its inverse halves a weight.
    pub inverse_variance: f32,
}

impl FitPass {
    #[inline(always)]
    pub fn scans(&self) -> u32 {
        4 * self.scans_per_side()
    }

    /// Until its last two passes, a large circle is sampled at every so many rows and columns.
    #[inline(always)]
    fn stride(&self) -> u32 {
        if self.inverse_variance > 0.0 { 1 } else { 1 + self.circle.scans_per_side() / SAMPLED_SCANS }
    }

    #[inline(always)]
    pub fn scans_per_side(&self) -> u32 {
        self.circle.scans_per_side() / self.stride()
    }

    /// A scan line, and the side that it is on.
    #[inline(always)]
    pub fn scan(&self, number: u32) -> (ScanLine, u32) {
        let side = side_of(number, self.scans_per_side());
        (self.circle.scan(side, (number - side * self.scans_per_side()) * self.stride() + self.stride() / 2), side)
    }

    /// How many pixels on each side of its own a scan line looks at.
    #[inline(always)]
    pub fn half_length(&self) -> i32 {
        nearest(self.search_range + self.circle.stroke.abs() - SCAN_TRIM).clamp(1, MAX_SEARCH_RANGE as i32)
    }

    /// A bit for each pixel of a scan line that is an edge. Also counts the scan line in `sums`.
    #[inline(always)]
    pub fn edges(&self, field: &EdgeField, scan: ScanLine, side: u32, sums: &mut Sums) -> u32 {
        sums.inside += u32::from(field.contains(scan.x, scan.y));
        let half_length = self.half_length();
        let len = 2 * half_length as u32 + 1;
        if self.inverse_variance <= FIRST_INVERSE_VARIANCE {
            return field.edges_across(scan.x, scan.y, scan.is_along_row, -half_length, len);
        }
        let edges = field.edges_across(scan.x, scan.y, scan.is_along_row, -half_length - 4, len + 8);
        // The outlines of a bare map may be thick, and are not their own flanks.
        let own = if field.has_points() { 0 } else { (edges & 16) >> 1 | (edges & 8 << len) << 1 };
        let (before, after) = (u32::from(edges & !own & 15 != 0), u32::from((edges & !own) >> (len + 4) != 0));
        sums.flanked[0] += if side < 2 { before } else { after };
        sums.flanked[1] += if side < 2 { after } else { before };
        edges >> 4 & ((1 << len) - 1)
    }

    /// Adds the edges of one scan line to `sums`, and says whether any counted.
    #[inline(always)]
    pub fn add_scan(&self, field: &EdgeField, number: u32, sums: &mut Sums) -> bool {
        let (scan, side) = self.scan(number);
        let (mut edges, mut has_inlier) = (self.edges(field, scan, side, sums), false);
        while edges != 0 {
            let (x, y) = scan.moved(edges.trailing_zeros() as i32 - self.half_length());
            let (counts, terms) = weigh(self, field.point_of(x as u32, y as u32));
            unrolled::<TERMS>(|term| sums.terms[term] += i64::from(terms[term]));
            (edges, has_inlier) = (edges & (edges - 1), has_inlier | counts);
        }
        has_inlier
    }
}

/// How far a circle moved, at most.
#[inline(always)]
fn movement(from: &CircleModel, to: &CircleModel) -> f32 {
    let change = |a: [f32; 2], b: [f32; 2]| (a[0] - b[0]).abs().max((a[1] - b[1]).abs());
    change(from.centre, to.centre) + change(from.oval, to.oval) + (from.radius - to.radius).abs()
}

impl Candidate {
    /// Refines the circle, given a way to run a pass.
    #[inline(always)]
    pub fn refine(&self, mut run_pass: impl FnMut(&FitPass) -> Sums) -> CircleFit {
        let search_range = self.search_range.clamp(SEARCH_RANGE, MAX_SEARCH_RANGE);
        let mut next = FitPass { circle: self.circle, search_range, inverse_variance: 0.0 };
        let final_pass =
            |circle| FitPass { circle, search_range: INLIER_RANGE, inverse_variance: FIRST_INVERSE_VARIANCE };
        // The round circle, while an oval one is tried.
        let (mut circular, mut passes, mut inliers_before) = (None, 0, 0);
        loop {
            let CircleModel { radius, oval, .. } = next.circle;
            let is_in_range = radius >= MIN_RADIUS && radius <= MAX_GROWTH * self.circle.radius;
            if !(is_in_range && dot(oval, oval) <= MAX_OVAL_SQUARED * radius * radius) {
                let Some(circle) = circular.take() else { return CircleFit::default() };
                next = final_pass(circle);
            }
            let this = next;
            let sums = run_pass(&this);
            let circle = sums.fit(&this.circle, circular.is_some());
            let mean_square_residual = sums.mean_square_residual(&this);
            let scans = this.scans();
            let alignment = sums.alignment();
            let Sums { inside, inliers, flanked, .. } = sums;
            next.circle = circle;
            if this.inverse_variance > FIRST_INVERSE_VARIANCE {
                return CircleFit { circle, scans, inside, inliers, flanked, alignment, mean_square_residual };
            } else if this.inverse_variance > 0.0 {
                next.inverse_variance += 1.0 / (mean_square_residual + VARIANCE_FLOOR);
                continue;
            }

            let least_alignment = (MIN_ALIGNED_SHARE * inside as f32
                + MIN_ALIGNED.min(MIN_ALIGNED_PER_RADIUS * this.circle.radius))
                * if passes == 0 { FIRST_PASS_LENIENCE } else { 1.0 };
            if circular.is_none() && alignment < least_alignment {
                return CircleFit::default();
            } else if this.search_range > SEARCH_RANGE {
                next.search_range = (RANGE_DECAY * this.search_range).max(SEARCH_RANGE);
                continue;
            }
            let has_gained = inliers > inliers_before + scans / SCANS_PER_GAIN;
            (inliers_before, passes) = (inliers, passes + 1);
            let may_continue = passes < FREE_PASSES || (has_gained && passes < MAX_PASSES);
            if movement(&this.circle, &circle) > CONVERGED && may_continue {
                continue;
            }

            let share = inliers as f32 / scans as f32;
            let is_supported = share >= TRY_OVAL_INLIERS && alignment >= TRY_OVAL_ALIGNED * scans as f32;
            next = match circular {
                Some(_) if share >= KEEP_OVAL_INLIERS && dot(circle.oval, circle.oval) >= KEEP_OVAL_SQUARED => {
                    final_pass(circle)
                }
                Some(_) => final_pass(circular.take().unwrap_or(circle)),
                None if is_supported && mean_square_residual > TRY_OVAL_VARIANCE => {
                    (circular, passes) = (Some(circle), 0);
                    FitPass { circle: sums.fit(&this.circle, true), ..this }
                }
                None => final_pass(circle),
            };
        }
    }
}

const THREADS: u32 = 128;

/// Refines each candidate in a block of its own.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RefineCircles<'a> {
    pub field: DeviceField<'a>,
    pub candidates: Span<'a, Candidate>,
    pub fitted: Span<'a, CircleFit>,
}

impl Kernel for RefineCircles<'_> {
    const MAX_REGISTERS: u32 = 128;
    fn shape(&self) -> Shape {
        Shape {
            blocks: [self.candidates.len() as u32, 1],
            threads: THREADS,
            shared_words: 2 * TERMS as u32 * THREADS / LANES,
        }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (candidate, field) = (self.candidates.read(thread)[thread.block()[0] as usize], self.field.read(thread));
        let fitted = candidate.refine(
            #[inline(always)]
            |pass| {
                let mut sums = Sums::default();
                for number in strided(thread.index(), pass.scans(), THREADS) {
                    if pass.add_scan(&field, number, &mut sums) {
                        sums.inliers += 1;
                    }
                }
                let pair = |low: u32, high: u32| i64::from(low) | i64::from(high) << 32;
                let [scans, flanked] =
                    thread.block_sums([pair(sums.inside, sums.inliers), pair(sums.flanked[0], sums.flanked[1])]);
                let flanked = [flanked as u32, (flanked >> 32) as u32];
                let terms = thread.block_sums(sums.terms);
                Sums { terms, inside: scans as u32, inliers: (scans >> 32) as u32, flanked }
            },
        );
        if thread.index() == 0 {
            self.fitted.cells(thread)[thread.block()[0] as usize].set(fitted);
        }
    }
}
