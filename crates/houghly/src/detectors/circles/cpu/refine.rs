//! One pass of the fit: `FitPass::add_scan` for every scan line, in stages that vectorize.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    circles::{
        fit::{Sums, TERMS, weigh},
        model::side_of,
        refine::FitPass,
    },
    edges::points::{EdgeField, EdgePoint},
    simt::unrolled,
};

use super::pixels::{Pixels, ScanLines};
use crate::cpu::points::Points;

/// Scan lines are placed, and edges weighed, this many at a time.
const RUN: usize = 64;

#[simd]
pub(super) fn run_pass<S: Simd>(_: S, field: &EdgeField, pass: &FitPass, pixels: &mut Pixels) -> Sums {
    let (field, pass, mut sums) = (*field, *pass, Sums::default());
    let (scans, half_length) = (pass.scans(), pass.half_length());
    pixels.clear(scans as usize * (2 * half_length as usize + 1));
    for first in (0..scans).step_by(RUN) {
        let len = RUN.min((scans - first) as usize);
        let run = ScanLines::<RUN>::new(
            len,
            #[inline(always)]
            |index| pass.scan(first + index).0,
        );
        let mut found = [0; RUN];
        for (index, edges) in found[..len].iter_mut().enumerate() {
            *edges = pass.edges(&field, run.get(index), side_of(first + index as u32, scans / 4), &mut sums);
        }
        for (index, &edges) in found[..len].iter().enumerate() {
            pixels.add::<2>(first + index as u32, run.get(index), -half_length, edges);
        }
    }

    let (mut points, mut last_inlier) = (Points::<RUN>::new(), u32::MAX);
    // A point beyond the search range adds nothing, so it can fill up the last vector.
    let filler = EdgePoint {
        x: pass.circle.centre[0] - 2.0 * (pass.circle.radius + pass.search_range),
        y: pass.circle.centre[1],
        normal: [0.0; 2],
    };
    for run in pixels.all().chunks(RUN) {
        let padded = run.len().next_multiple_of(16).min(RUN);
        (0..RUN).zip(run).for_each(|(index, &[x, y, _])| points.set(index, field.point_of(x, y)));
        (run.len()..padded).for_each(|index| points.set(index, filler));
        let (mut totals, mut counted) = ([0; TERMS], [0u32; RUN]);
        // With a bounds check left in this loop, its last vector would be run a point at a time.
        for (index, counted) in (0..padded.min(RUN)).zip(&mut counted) {
            let (counts, terms) = weigh(&pass, points.get(index));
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
            sums.inliers += counts & u32::from(number != last_inlier);
            last_inlier = std::hint::select_unpredictable(counts == 1, number, last_inlier);
        }
    }
    sums
}
