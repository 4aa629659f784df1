//! Takes out of a line's inliers the runs that only touch a curve.

use core::ops::Range;

use super::{
    params::*,
    refine::{Inliers, LineModel, Report},
};
use crate::{
    bits::{set_bits, within},
    edges::points::EdgeField,
    math::nearest,
};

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

/// A line's inliers, as runs that small gaps join.
pub struct JoinedRuns<F> {
    pub words: u32,
    pub inliers: F,
}

impl<F: Fn(u32) -> Inliers> JoinedRuns<F> {
    /// The steps of a word that have an inlier, and none for a word before or after the line.
    #[inline(always)]
    fn either(&self, index: u32) -> u64 {
        if index < self.words { ((self.inliers)(index)[0] | (self.inliers)(index)[1]).into() } else { 0 }
    }

    /// The run that starts at a bit of a word.
    #[inline(always)]
    fn run(&self, word: u32, bit: u32) -> Range<u32> {
        let (mut index, mut wanted) = (word, u32::MAX << bit);
        loop {
            let bits = self.either(index) | self.either(index + 1) << 32;
            let lasts = (1..MAX_GAP + 2).fold(bits, |lasts, gap| lasts & !(bits >> gap)) as u32 & wanted;
            if lasts != 0 {
                return 32 * word + bit..32 * index + lasts.trailing_zeros() + 1;
            }
            (index, wanted) = (index + 1, u32::MAX);
        }
    }

    /// A bit for the start of each arc that starts in a word. Dropping other arcs does not change it.
    #[inline(always)]
    pub fn arcs_in(&self, field: &EdgeField, Report { line, surroundings }: &Report, word: u32) -> u32 {
        let is_clear = surroundings.clutter[0] <= MAX_FOLLOWED_CLUTTER * surroundings.clutter[1];
        let (bits, mut arcs) = (self.either(word) << 32 | self.either(word.wrapping_sub(1)), 0);
        for bit in set_bits((1..MAX_GAP + 2).fold(bits, |starts, gap| starts & !(bits << gap)) >> 32) {
            arcs |= u32::from(is_arc(field, line, is_clear, &self.inliers, &self.run(word, bit))) << bit;
        }
        arcs
    }

    /// Clears those arcs, given a way to keep only some of a word's bits.
    #[inline(always)]
    pub fn drop_arcs(&self, word: u32, arcs: u32, keep: impl Fn(u32, u32)) {
        for bit in set_bits(arcs.into()) {
            let run = self.run(word, bit);
            for index in word..run.end.div_ceil(32) {
                keep(index, !within(index, &run));
            }
        }
    }
}
