//! From chains to the rows of a table, on the host for both devices.

use std::hint::select_unpredictable;

use glam::Vec2;
use houghly_kernels::chains::strength::Measured;

use super::ContourPoint;
use crate::{
    allocate::{self, Grow},
    cpu::Cpu,
};

/// Points are on touching pixels, and each is within about half a pixel of its own.
pub(super) const LONGEST_MEAN_STEP: f64 = 2.0;

/// On a staircase of pixels two points nearly coincide, and noise may put them in the wrong order. So one is left out if
/// it is within this many pixels of the last.
const LEAST_STEP: f32 = 0.35;

/// Adds a chain's points to `rows` if it is long enough.
#[inline(always)]
pub(super) fn add<P: Copy>(
    chain: &[P],
    measure: impl Fn(P) -> Measured,
    is_closed: bool,
    min_length: f64,
    rows: &mut Vec<Row>,
) {
    let step = |from: &Measured, to: &Measured| Vec2::from(from.at).distance(to.at.into());
    let (start, first) = (rows.len(), measure(chain[0]));
    rows.resize_or_unwind(start + chain.len() + 1, Row { point: first, is_first: true });
    let (mut last, mut end, mut length) = (first, start + 1, 0.0);
    for &point in &chain[1..] {
        let point = measure(point);
        // Which points are left out cannot be predicted, so each is written and then perhaps counted.
        let own = step(&last, &point);
        rows[end] = Row { point, is_first: false };
        (last.at, length) = select_unpredictable(own > LEAST_STEP, (point.at, length + own), (last.at, length));
        end += usize::from(own > LEAST_STEP);
    }
    if is_closed && length > 0.0 {
        let own = step(&last, &first);
        (end, length) = (end + usize::from(own > LEAST_STEP), length + own);
        rows[end - 1] = Row { point: first, is_first: false };
    }
    rows.truncate(if length > 0.0 && f64::from(length) >= min_length { end } else { start });
}

/// A point whose contour has no number yet.
#[derive(Clone, Copy)]
pub(super) struct Row {
    point: Measured,
    is_first: bool,
}

/// The table of some runs of whole contours, each of which a thread writes.
pub(super) fn table(cpu: Cpu, parts: &[Vec<Row>]) -> Vec<ContourPoint> {
    let len = parts.iter().map(Vec::len).sum();
    let mut table = allocate::with_capacity(len);
    let (mut rest, mut count) = (table.spare_capacity_mut(), 0);
    let shares = parts.iter().map(|part| {
        let before = count;
        count += part.iter().filter(|row| row.is_first).count() as i64;
        (part, before, rest.split_off_mut(..part.len()).expect("they were counted"))
    });
    cpu.team.for_each(Vec::from_iter(shares).into_iter(), |(part, before, slots)| {
        let mut contour = before - 1;
        for (slot, &Row { point: Measured { at: [x, y], angle_deg, strength }, is_first }) in slots.iter_mut().zip(part)
        {
            contour += i64::from(is_first);
            slot.write(ContourPoint {
                contour,
                x: x.into(),
                y: y.into(),
                angle_deg: angle_deg.into(),
                strength: strength.into(),
            });
        }
    });
    // SAFETY: each part has written all of its share, and the shares are the first `len` slots.
    unsafe { table.set_len(len) };
    table
}
