//! Surveying peaks.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    circles::{
        rim::Step,
        survey::{COUNTERS, EDGES_PER_SPOKE, Edges, RIMS, SPOKES, Survey, sum},
        trace::Seed,
        vote::Peak,
    },
    edges::points::{EdgeField, EdgePoint},
};

use super::pixels::{Pixels, Steps};
use crate::cpu::points::Points;

const MAX_EDGES: usize = (SPOKES * EDGES_PER_SPOKE) as usize;

/// Points are fetched and judged this many at a time.
const RUN: usize = 64;

#[simd]
pub(super) fn survey<S: Simd>(
    _: S,
    field: &EdgeField,
    peaks: &[Peak],
    seeds: &mut [[Seed; RIMS]],
    (pixels, found): &mut (Pixels, Vec<u32>),
) {
    let (field, mut edges) =
        (*field, Gathered { points: Points::new(), len: 0, owners: [0; MAX_EDGES], counters: [0; COUNTERS + 1] });
    let mut points = Points::<RUN>::new();
    for (&peak, seeds) in peaks.iter().zip(seeds) {
        let (survey, mut count) = (Survey::new(peak), 0);
        let spokes = survey.spokes() as usize;
        let steps = Steps::<{ SPOKES as usize }>::new(
            spokes,
            #[inline(always)]
            |spoke| survey.spoke(spoke),
        );
        pixels.clear(32 * spokes * survey.pieces().count());
        // Loads wait for earlier stores whose place depends on a load, so each stage has a loop of its own.
        found.clear();
        for (first, len) in survey.pieces() {
            let across = |step: Step| field.edges_across(step.x, step.y, step.is_upright, first, len);
            found.extend((0..spokes).map(|spoke| across(steps.get(spoke))));
        }
        for spoke in 0..spokes {
            for (piece, (first, _)) in survey.pieces().enumerate() {
                pixels.add::<3>(spoke as u32, steps.get(spoke), first, found[piece * spokes + spoke]);
            }
        }
        let (mut last_spoke, mut kept) = (0, 0);
        for run in pixels.all().chunks(RUN) {
            for (index, &[x, y, _]) in (0..RUN).zip(run) {
                points.set(index, field.points[field.index_of(x, y) as usize]);
            }
            let mut are_facing = [false; RUN];
            for (index, is_facing) in are_facing.iter_mut().enumerate() {
                *is_facing = survey.is_facing(points.get(index));
            }
            let (mut chosen, mut len) = ([0; RUN], 0);
            for ((index, &[_, _, spoke]), is_facing) in (0u8..).zip(run).zip(are_facing) {
                kept *= u32::from(spoke == last_spoke);
                let counts = (kept < EDGES_PER_SPOKE) & is_facing;
                chosen[len % RUN] = index;
                (last_spoke, kept, len) = (spoke, kept + u32::from(counts), len + usize::from(counts));
            }
            for &index in &chosen[..len] {
                edges.points.set(count.min(MAX_EDGES), points.get(usize::from(index) % RUN));
                count += 1;
            }
        }
        // Points with no normal count for nothing, so they can fill up the last vector.
        edges.len = count.next_multiple_of(8);
        (count..edges.len).for_each(|index| edges.points.set(index, EdgePoint::default()));
        survey.run(&mut edges, |index, seed| seeds[index] = seed);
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
