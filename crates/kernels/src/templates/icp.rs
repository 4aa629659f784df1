//! Point-to-line ICP (Chen and Medioni) with IRLS weights.
//!
//! From each model point, search along its normal for an edge. Take a Gauss-Newton step on the distances to those
//! edges, narrow the search, and repeat until the step is small.

use bytemuck::{Pod, Zeroable};

use super::{
    fit::{Bounds, ModelPoint, Similarity2, Sums, TALLIES, TERMS, point_terms},
    params::*,
    verify::Likeness,
};
use crate::{
    edges::field::DeviceGradients,
    sample::{
        normal_search::{EdgeCriteria, MIN_SEARCH_RADIUS},
        pyramid::Mixable,
    },
    simt::{Kernel, LANES, Shape, Span, Thread, strided, unrolled},
};

/// How poses are refined in one image.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct IcpParams {
    pub criteria: EdgeCriteria,
    pub bounds: Bounds,
    /// The whole weight of the points.
    pub weight: f32,
    /// The first search radius: how many pixels off a pose may start.
    pub search_radius: f32,
    /// A pose is given up if less than this share of its points finds an edge.
    pub min_matched: f32,
    /// It has converged when a step is fewer pixels than this.
    pub tolerance: f32,
    /// How strongly the last passes discount the edges that fit badly.
    pub robustness: f32,
    pub max_iterations: u32,
}

/// A pose, and the shares of its points that the image supports. One that was given up has none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct IcpResult {
    pub pose: Similarity2,
    /// Which peak it came from.
    pub peak_rank: u32,
    /// The share with an edge in place: within about a pixel and 20 degrees.
    pub inliers: f32,
    /// The part of `inliers` whose contrast is reversed.
    pub reversed: f32,
    /// The share with an edge within about half a pixel and 12 degrees.
    pub tight_inliers: f32,
    /// How many other edges a point sees close by.
    pub clutter: f32,
    /// The support that it had in the last screening, which is only carried along.
    pub coarse_support: f32,
    /// All zero until it is verified.
    pub likeness: Likeness,
}

impl IcpParams {
    /// Refines a pose, given a way to make a pass with a search radius and a robustness.
    #[inline(always)]
    pub fn run(&self, start: IcpResult, mut pass: impl FnMut(&Similarity2, f32, f32) -> Sums) -> IcpResult {
        let (mut pose, mut search_radius, mut iterations) = (start.pose, self.search_radius, 0);
        loop {
            let is_narrowest = search_radius <= MIN_SEARCH_RADIUS;
            let sums = pass(&pose, search_radius, if is_narrowest { self.robustness } else { 0.0 });
            let [matched, inliers, reversed, tight_inliers, clutter] = sums.shares(self.weight);
            let (fitted, step_length) = sums.fit(&pose, &self.bounds);
            if !(matched >= self.min_matched && step_length < MAX_STEP) {
                return IcpResult::default();
            }
            (pose, iterations) = (fitted, iterations + 1);
            if (is_narrowest && step_length < self.tolerance) || iterations == self.max_iterations {
                return IcpResult {
                    pose,
                    inliers,
                    reversed,
                    tight_inliers,
                    clutter,
                    likeness: Likeness::default(),
                    ..start
                };
            }
            let next = if RADIUS_DECAY * search_radius > RADIUS_PER_STEP * step_length {
                RADIUS_DECAY * search_radius
            } else {
                RADIUS_PER_STEP * step_length
            };
            search_radius = if next <= MIN_SEARCH_RADIUS || iterations + 2 >= self.max_iterations {
                MIN_SEARCH_RADIUS
            } else if next < search_radius {
                next
            } else {
                search_radius
            };
        }
    }
}

/// Refines each pose in a block of its own.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct RefinePoses<'a, T> {
    pub gradients: DeviceGradients<'a, T>,
    pub params: IcpParams,
    pub points: Span<'a, ModelPoint>,
    pub refined: Span<'a, IcpResult>,
}

impl<T: Mixable> Kernel for RefinePoses<'_, T> {
    const MAX_REGISTERS: u32 = 168;

    fn shape(&self) -> Shape {
        let threads = (self.points.len() as u32).next_multiple_of(LANES).min(256);
        Shape { blocks: [self.refined.len() as u32, 1], threads, shared_words: 2 * TERMS as u32 * threads / LANES }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (field, points) = (self.gradients.read(thread), self.points.read(thread));
        let slot = &self.refined.cells(thread)[thread.block()[0] as usize];
        let refined = self.params.run(
            slot.get(),
            #[inline(always)]
            |pose, search_radius, robustness| {
                let mut sums = Sums::default();
                for index in strided(thread.index(), points.len() as u32, thread.count()) {
                    let point = &points[index as usize];
                    let search_line = pose.search_line(point);
                    let is_inside = search_line.is_inside(field.cells.size);
                    let edge = search_line.search(&field, self.params.criteria, search_radius);
                    let (terms, tallies) = point_terms(point, is_inside, edge, search_radius, robustness);
                    unrolled::<TERMS>(|term| sums.terms[term] += i64::from(terms[term]));
                    unrolled::<TALLIES>(|tally| sums.tallies[tally] += i64::from(tallies[tally]));
                }
                Sums { terms: thread.block_sums(sums.terms), tallies: thread.block_sums(sums.tallies) }
            },
        );
        // Every thread read the slot before the barriers of the first pass.
        if thread.index() == 0 {
            slot.set(refined);
        }
    }
}
