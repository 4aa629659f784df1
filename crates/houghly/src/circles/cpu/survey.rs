//! Surveying peaks.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    circles::{
        survey::{BINS, EDGES_PER_SPOKE, RIMS, SPOKES, Survey, sum},
        trace::Seed,
        vote::Peak,
    },
    edges::points::{EdgeField, EdgePoint},
};

use super::pixels::{Pixels, Points, Steps};

const MAX_EDGES: usize = (SPOKES * EDGES_PER_SPOKE) as usize;

#[simd]
pub(super) fn survey<S: Simd>(
    _: S,
    field: &EdgeField,
    peaks: &[Peak],
    seeds: &mut [[Seed; RIMS]],
    pixels: &mut Pixels,
) {
    let (field, mut edges, mut bins) = (*field, Points::<{ MAX_EDGES + 1 }>::new(), [0; MAX_EDGES]);
    for (&peak, seeds) in peaks.iter().zip(seeds) {
        let (mut survey, mut count) = (Survey::new(peak), 0);
        let spokes = survey.spokes() as usize;
        let steps = Steps::<{ SPOKES as usize }>::new(
            spokes,
            #[inline(always)]
            |spoke| survey.spoke(spoke),
        );
        pixels.clear(32 * spokes * survey.pieces().count());
        for spoke in 0..spokes {
            let step = steps.get(spoke);
            for (first, len) in survey.pieces() {
                pixels.add::<3>(
                    spoke as u32,
                    step,
                    first,
                    field.edges_across(step.x, step.y, step.is_upright, first, len),
                );
            }
        }
        let (mut last_spoke, mut kept) = (0, 0);
        for &[x, y, spoke] in pixels.all() {
            let point = field.point_of(x, y);
            kept *= u32::from(spoke == last_spoke);
            let counts = (kept < EDGES_PER_SPOKE) & survey.is_facing(point);
            edges.set(count.min(MAX_EDGES), point);
            (last_spoke, kept, count) = (spoke, kept + u32::from(counts), count + usize::from(counts));
        }
        // Points with no normal pull nowhere, so they can fill up the last vector.
        let padded = count.next_multiple_of(16).min(MAX_EDGES);
        (count..padded).for_each(|index| edges.set(index, EdgePoint::default()));
        survey.centre(
            #[inline(always)]
            |&survey, round| {
                sum((0..padded).map(
                    #[inline(always)]
                    |index| survey.pull(edges.get(index), round),
                ))
            },
        );
        for (index, bin) in bins[..padded].iter_mut().enumerate() {
            *bin = survey.bin(edges.get(index)).min(BINS as u32);
        }
        let mut counts = [0; BINS + 1];
        bins[..count].iter().for_each(|&bin| counts[bin as usize] += 1);
        *seeds = survey.seeds(
            #[inline(always)]
            |bin| counts[bin as usize],
        );
        for seed in seeds.iter_mut().filter(|seed| seed.rim.radius > 0.0) {
            let sides = sum((0..padded).map(
                #[inline(always)]
                |index| seed.side(edges.get(index)),
            ));
            seed.join_sides(sides, survey.spokes());
        }
    }
}
