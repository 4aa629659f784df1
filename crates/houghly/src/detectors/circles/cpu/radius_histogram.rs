//! Estimating the radii round peaks.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    circles::{
        model::ScanLine,
        radius_histogram::{COUNTERS, EDGES_PER_RAY, Edges, RADII_PER_PEAK, RAYS, RadiusEstimator, sum},
        refine::Candidate,
        vote::Peak,
    },
    edges::points::{EdgeField, EdgePoint},
};

use super::pixels::{Pixels, ScanLines};
use crate::cpu::points::Points;

const MAX_EDGES: usize = (RAYS * EDGES_PER_RAY) as usize;

/// Points are fetched and judged this many at a time.
const RUN: usize = 64;

#[simd]
pub(super) fn estimate_radii<S: Simd>(
    _: S,
    field: &EdgeField,
    peaks: &[Peak],
    candidates: &mut [[Candidate; RADII_PER_PEAK]],
    (pixels, found): &mut (Pixels, Vec<u32>),
) {
    let (field, mut edges) =
        (*field, Gathered { points: Points::new(), len: 0, owners: [0; MAX_EDGES], counters: [0; COUNTERS + 1] });
    let mut points = Points::<RUN>::new();
    for (&peak, candidates) in peaks.iter().zip(candidates) {
        let (estimator, mut count) = (RadiusEstimator::new(peak), 0);
        let rays = estimator.rays() as usize;
        let scans = ScanLines::<{ RAYS as usize }>::new(
            rays,
            #[inline(always)]
            |ray| estimator.ray(ray),
        );
        pixels.clear(32 * rays * estimator.pieces().count());
        // Loads wait for earlier stores whose place depends on a load, so each stage has a loop of its own.
        found.resize(found.len().max(rays * estimator.pieces().count()), 0);
        for ((first, len), words) in estimator.pieces().zip(found.chunks_mut(rays)) {
            for (ray, word) in words.iter_mut().enumerate() {
                let ScanLine { x, y, is_along_row } = scans.get(ray);
                *word = field.edges_across(x, y, is_along_row, first, len);
            }
        }
        for ray in 0..rays {
            for (piece, (first, _)) in estimator.pieces().enumerate() {
                pixels.add::<3>(ray as u32, scans.get(ray), first, found[piece * rays + ray]);
            }
        }
        let (mut last_ray, mut kept) = (0, 0);
        for run in pixels.all().chunks(RUN) {
            for (index, &[x, y, _]) in (0..RUN).zip(run) {
                points.set(index, field.points[field.index_of(x, y) as usize]);
            }
            let mut are_facing = [false; RUN];
            for (index, is_facing) in are_facing.iter_mut().enumerate() {
                *is_facing = estimator.is_facing(points.get(index));
            }
            let (mut chosen, mut len) = ([0; RUN], 0);
            for ((index, &[_, _, ray]), is_facing) in (0u8..).zip(run).zip(are_facing) {
                kept *= u32::from(ray == last_ray);
                let counts = (kept < EDGES_PER_RAY) & is_facing;
                chosen[len % RUN] = index;
                (last_ray, kept, len) = (ray, kept + u32::from(counts), len + usize::from(counts));
            }
            for &index in &chosen[..len] {
                edges.points.set(count.min(MAX_EDGES), points.get(usize::from(index) % RUN));
                count += 1;
            }
        }
        // Points with no normal count for nothing, so they can fill up the last vector.
        edges.len = count.next_multiple_of(8);
        (count..edges.len).for_each(|index| edges.points.set(index, EdgePoint::default()));
        estimator.run(&mut edges, |index, candidate| candidates[index] = candidate);
    }
}

struct Gathered {
    points: Points<{ MAX_EDGES + 1 }>,
    len: usize,
    /// The counter of each point.
    owners: [u32; MAX_EDGES],
    counters: [u32; COUNTERS + 1],
}

impl Edges for Gathered {
    #[inline(always)]
    fn sum<const N: usize>(&self, terms: impl Fn(EdgePoint) -> [i32; N]) -> [i64; N] {
        sum((0..self.len.min(MAX_EDGES)).map(
            #[inline(always)]
            |index| terms(self.points.get(index)),
        ))
    }

    #[inline(always)]
    fn count(&mut self, counter_of: impl Fn(EdgePoint) -> u32) {
        self.counters.fill(0);
        let owners = &mut self.owners[..self.len];
        for (index, owner) in owners.iter_mut().enumerate() {
            *owner = counter_of(self.points.get(index));
        }
        owners.iter().for_each(|&counter| self.counters[counter as usize] += 1);
    }

    #[inline(always)]
    fn counter(&self, index: u32) -> u32 {
        self.counters[index as usize]
    }

    #[inline(always)]
    fn most(&self, bins: Range<u32>, key: impl Fn(u32) -> u32) -> u32 {
        bins.map(key).fold(0, u32::max)
    }
}
