//! From chains to the rows of a table, on the host for both devices.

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
pub(super) fn add(mut points: impl Iterator<Item = Measured>, is_closed: bool, min_length: f64, rows: &mut Vec<Row>) {
    let Some(first) = points.next() else { return };
    let step = |from: &Measured, to: &Measured| glam::Vec2::from(from.at).distance(to.at.into());
    let (start, mut last, mut length) = (rows.len(), first, 0.0);
    rows.push_or_unwind(Row { point: first, is_first: true });
    for point in points {
        let own = step(&last, &point);
        if own > LEAST_STEP {
            rows.push_or_unwind(Row { point, is_first: false });
            (last, length) = (point, length + own);
        }
    }
    if is_closed && length > 0.0 {
        let own = step(&last, &first);
        rows.truncate(rows.len() - usize::from(own <= LEAST_STEP));
        rows.push_or_unwind(Row { point: first, is_first: false });
        length += own;
    }
    if length == 0.0 || f64::from(length) < min_length {
        rows.truncate(start);
    }
}

/// A point whose contour has no number yet.
#[derive(Clone, Copy)]
pub(super) struct Row {
    point: Measured,
    is_first: bool,
}

/// The table of some runs of whole contours, each of which a thread writes.
pub(super) fn table(cpu: Cpu, parts: &[Vec<Row>]) -> Vec<ContourPoint> {
    let mut table = allocate::zeroed::<ContourPoint>(parts.iter().map(Vec::len).sum());
    let (mut rest, mut count) = (&mut table[..], 0);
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
            *slot = ContourPoint {
                contour,
                x: x.into(),
                y: y.into(),
                angle_deg: angle_deg.into(),
                strength: strength.into(),
            };
        }
    });
    table
}
