//! Takes out of a line's inliers the runs that only touch a curve.

use core::ops::Range;

use super::{
    params::*,
    refine::{Inliers, LineModel, Report},
};
use crate::{bits::within, edges::points::EdgeField, math::nearest};

/// Whether a run of inliers leaves the line to the same side at both ends, as a curve leaves its tangent, or merely
/// crosses it.
#[inline(always)]
fn bends(inliers: &impl Fn(u32) -> Inliers, run: &Range<u32>, has_directions: bool) -> bool {
    let side = |steps: Range<u32>| {
        let (mut lead, mut all) = (0, 0);
        for index in steps.start / 32..steps.end.div_ceil(32) {
            let ([not_before, not_after], own) = (inliers(index), within(index, &steps));
            lead += (not_before & own).count_ones() as i32 - (not_after & own).count_ones() as i32;
            all += ((not_before | not_after) & own).count_ones();
        }
        lead as f32 / all.max(1) as f32
    };
    let len = run.end - run.start;
    let middle = side(run.start + len / 3..run.end - len / 3);
    let (first, last) = (side(run.start..run.start + len / 8) - middle, side(run.end - len / 8..run.end) - middle);
    // The steps of a map's line cross it too.
    (first * last > 0.0 || has_directions) && first.abs() >= MIN_BEND && last.abs() >= MIN_BEND
}

/// How far from the line an edge is, after it has been followed from a step for so many more in one `way`, or on
/// until it has left the line. None if it breaks off, or turns as at a corner.
#[inline(always)]
fn drift(field: &EdgeField, line: &LineModel, from: u32, way: i32, steps: u32) -> Option<f32> {
    let (mut offset, mut misses) = (0.0f32, 0);
    // The same turn moves a slanting line further across at each step, and more so where it makes the line steeper.
    let stretch = 1.0 + line.slope * line.slope;
    let reach = if field.has_points() { FOLLOWING_REACH[1] } else { FOLLOWING_REACH[0] };
    // A thick line of a map may be some way off already where its run ends.
    let mut slack = DRIFT[0];
    for taken in 1..PATIENCE * steps + 1 {
        let step = from as i32 + way * taken as i32;
        let on_line = line.across_at(field, step as f32);
        let expected = nearest(on_line + offset);
        let (x, y) = if line.steep == 1 { (expected, step) } else { (step, expected) };
        let near = field.edges_across(x, y, line.steep == 1, -reach, 2 * reach as u32 + 1);
        let (outwards, mut found) = (if offset < 0.0 { -1 } else { 1 }, None);
        // The last to be found is the nearest.
        for distance in (0..reach + 1).rev() {
            for shift in [-distance * outwards, distance * outwards] {
                found = if near >> (shift + reach) & 1 == 1 { Some(expected + shift) } else { found };
            }
        }
        (offset, misses) = found.map_or((offset, misses + 1), |pixel| (pixel as f32 - on_line, misses));
        if taken == 1 && !field.has_points() && offset.abs() > slack {
            slack = offset.abs();
        }
        let steepening = if offset * way as f32 > 0.0 { line.slope } else { -line.slope };
        if misses > 1 + taken / STEPS_PER_MISS
            || offset * offset > DRIFT[1] * DRIFT[1] * stretch
            || (offset.abs() - slack) * (1.0 - MAX_DRIFT_SLOPE * if steepening > 0.0 { steepening } else { 0.0 })
                > MAX_DRIFT_SLOPE * stretch * taken as f32
        {
            return None;
        } else if taken >= steps && offset.abs() >= DRIFT[0] {
            break;
        }
    }
    Some(offset.abs())
}

#[inline(always)]
fn is_arc(
    field: &EdgeField,
    line: &LineModel,
    is_clear: bool,
    inliers: &impl Fn(u32) -> Inliers,
    run: &Range<u32>,
) -> bool {
    let len = run.end - run.start;
    // A thick curve keeps to a line for longer, and is further from it by the run's ends.
    let steps = if field.has_points() { len / 2 } else { len / 4 };
    // The flat top of a drawn circle has no bend at all, but the rest of the circle is there.
    (ARC_STEPS[0]..=ARC_STEPS[1]).contains(&len)
        && (bends(inliers, run, field.has_points())
            || is_clear
                && drift(field, line, run.start, -1, steps).is_some_and(|before| {
                    drift(field, line, run.end - 1, 1, steps)
                        .is_some_and(|after| before >= DRIFT[0] || after >= DRIFT[0])
                }))
}

/// Clears the arcs among so many words of inliers, given a way to read one and to keep only some of its bits.
#[inline(always)]
pub fn drop_arcs(
    field: &EdgeField,
    Report { line, surroundings }: &Report,
    words: u32,
    inliers: impl Fn(u32) -> Inliers,
    keep: impl Fn(u32, u32),
) {
    let is_clear = surroundings.clutter[0] <= MAX_FOLLOWED_CLUTTER * surroundings.clutter[1];
    // The runs that small gaps join.
    let mut joined = 0..0;
    for index in 0..words + 1 {
        // A last run that is never judged ends the one before.
        let mut word = if index < words { inliers(index)[0] | inliers(index)[1] } else { 1 << 31 };
        while word != 0 {
            let offset = word.trailing_zeros();
            let start = 32 * index + offset;
            if joined.is_empty() || start - joined.end > MAX_GAP {
                if is_arc(field, line, is_clear, &inliers, &joined) {
                    for index in joined.start / 32..joined.end.div_ceil(32) {
                        keep(index, !within(index, &joined));
                    }
                }
                joined.start = start;
            }
            joined.end = start + (word >> offset).trailing_ones();
            word &= word.wrapping_add(1 << offset);
        }
    }
}
