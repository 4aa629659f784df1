//! Walking round a rim: `Walk::take_step` for every step, in stages that vectorize.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    circles::{
        fit::{Sums, TERMS, weigh},
        rim::side_of,
        trace::Walk,
    },
    edges::points::{EdgeField, EdgePoint},
    simt::unrolled,
};

use super::pixels::{Pixels, Steps};
use crate::cpu::points::Points;

/// Steps are placed, and edges weighed, this many at a time.
const RUN: usize = 64;

#[simd]
pub(super) fn walk<S: Simd>(_: S, field: &EdgeField, walk: &Walk, pixels: &mut Pixels) -> Sums {
    let (field, walk, mut sums) = (*field, *walk, Sums::default());
    let (steps, aside) = (walk.steps(), walk.aside());
    pixels.clear(steps as usize * (2 * aside as usize + 1));
    for first in (0..steps).step_by(RUN) {
        let len = RUN.min((steps - first) as usize);
        let run = Steps::<RUN>::new(
            len,
            #[inline(always)]
            |index| walk.step(first + index).0,
        );
        let mut found = [0; RUN];
        for (index, edges) in found[..len].iter_mut().enumerate() {
            *edges = walk.edges(&field, run.get(index), side_of(first + index as u32, steps / 4), &mut sums);
        }
        for (index, &edges) in found[..len].iter().enumerate() {
            pixels.add::<2>(first + index as u32, run.get(index), -aside, edges);
        }
    }

    let (mut points, mut last_met) = (Points::<RUN>::new(), u32::MAX);
    // A point beyond the reach adds nothing, so it can fill up the last vector.
    let filler = EdgePoint {
        x: walk.rim.centre[0] - 2.0 * (walk.rim.radius + walk.reach),
        y: walk.rim.centre[1],
        normal: [0.0; 2],
    };
    for run in pixels.all().chunks(RUN) {
        let padded = run.len().next_multiple_of(8).min(RUN);
        (0..RUN).zip(run).for_each(|(index, &[x, y, _])| points.set(index, field.point_of(x, y)));
        (run.len()..padded).for_each(|index| points.set(index, filler));
        let (mut totals, mut counted) = ([0; TERMS], [0u32; RUN]);
        for (index, counted) in counted[..padded].iter_mut().enumerate() {
            let (counts, terms) = weigh(&walk, points.get(index));
            unrolled::<TERMS>(
                #[inline(always)]
                |term| totals[term] += terms[term],
            );
            *counted = counts.into();
        }
        unrolled::<TERMS>(
            #[inline(always)]
            |term| sums.terms[term] += i64::from(totals[term]),
        );
        for (&[_, _, number], counts) in run.iter().zip(counted) {
            sums.met += counts & u32::from(number != last_met);
            last_met = std::hint::select_unpredictable(counts == 1, number, last_met);
        }
    }
    sums
}
