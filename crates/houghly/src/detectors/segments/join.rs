//! Which pieces are parts of one segment.

use std::sync::atomic::Ordering::Relaxed;

use houghly_kernels::edges::points::EdgeField;

use super::{
    ends::{Ends, Window},
    groups::{Groups, NONE, Partners},
    piece::{Piece, Vector, dot, larger, moved},
};
use crate::{allocate::Grow, cpu::Cpu};

/// About what it takes to find the partners of a piece.
const SEARCH_NANOSECONDS: f64 = 150.0;

/// A long gap or piece is searched this many pixels at a time.
const STRIDE: f64 = 32.0;

/// A piece's direction is trusted to this many radians, and its search widens accordingly.
const DIRECTION_ERROR: f64 = 0.05;
const MAX_WIDENING: f64 = 10.0;

/// The sides of a stroke draw together or apart by no more than this.
const MAX_TAPER: f64 = 1.5;

/// The share of the longer side of a stroke that the shorter must run beside.
const MIN_SHARED: f64 = 0.3;

/// Sides that share this much begin and end together, and may be a pixel further apart.
const NEARLY_ALL: f64 = 0.97;

/// What passes for one segment, in pixels.
#[derive(Clone, Copy)]
struct Tolerances {
    /// How far the ends of two pieces may lie from the line through both.
    offset: f64,
    /// How far two pieces that are joined end to end may reach past each other.
    overlap: f64,
    /// How far apart the sides of a stroke may be.
    width: f64,
}

impl Tolerances {
    fn of(field: &EdgeField) -> Self {
        match field.has_points() {
            true => Self { offset: 0.9, overlap: 3.0, width: 3.2 },
            // Edges are rounded to pixels, and runs share those where they meet.
            false => Self { offset: 1.4, overlap: 7.0, width: 2.5 },
        }
    }

    /// The two as one, if they lie on one line.
    fn in_line(self, a: &Piece, b: &Piece) -> Option<Piece> {
        let (joined, ends) = (a.joined(b), [a.ends(), b.ends()]);
        let furthest = ends.as_flattened().iter().fold(0.0, |most, &end| larger(most, joined.offset(end).abs()));
        (furthest <= self.offset).then_some(joined)
    }

    /// The nearest piece that carries on from an end of another.
    fn sequel(self, ends: &Ends, pieces: &[Piece], index: usize, tip: (Vector, Vector), max_gap: f64) -> Option<usize> {
        let (piece, (from, outwards)) = (&pieces[index], tip);
        // Ends are the centres of pixels, so those on either side of no gap are a step apart.
        let (reach, mut best, mut searched) = (max_gap + 1.01 * piece.step(), None, -self.overlap);
        while best.is_none() && searched < reach {
            let half = 0.5 * STRIDE.min(reach - searched);
            let across = 1.4 * self.offset + (DIRECTION_ERROR * (searched + half)).min(MAX_WIDENING);
            let window =
                Window { centre: moved(from, outwards, searched + half), axis: outwards, reach: [half, across] };
            ends.for_each_in(window, false, |other| {
                let [first, last] = pieces[other].ends();
                let gap = piece.overshoot(first).min(piece.overshoot(last));
                if other != index && best.is_none_or(|best| (gap, other) < best) {
                    best = Some((gap, other));
                }
            });
            searched += STRIDE;
        }
        best.map(|(_, other)| other)
    }

    /// The length of `short` that lies beside `long`, if they are parts of one thin stroke.
    fn shared_length(self, short: &Piece, long: &Piece) -> Option<f64> {
        let [first, last] = short.ends();
        let shared = short.length() - long.overshoot(first).max(0.0) - long.overshoot(last).max(0.0);
        let (first, last) = (long.offset(first), long.offset(last));
        let width = if shared >= NEARLY_ALL * long.length() { self.width + 1.0 } else { self.width };
        let is_beside = first.abs().max(last.abs()) <= width && (first - last).abs() <= MAX_TAPER;
        // However little it shares, this close it lies on a stroke whose sides are joined already.
        let is_on_it = 0.5 * (first + last).abs() <= 0.65 * width;
        (is_beside && shared > if is_on_it { 0.0 } else { MIN_SHARED * long.length() }).then_some(shared)
    }

    /// The two as one, if they are parts of one thin stroke.
    fn alongside(self, a: &Piece, b: &Piece) -> Option<Piece> {
        let (short, long) = if a.length() < b.length() { (a, b) } else { (b, a) };
        let (shared, mut joined) = (self.shared_length(short, long)?, a.joined(b));
        joined.support -= short.support * shared / short.length();
        Some(joined)
    }
}

#[derive(Default)]
pub(super) struct Joiner {
    ends: Ends,
    partners: Vec<Partners>,
    groups: Groups,
}

impl Joiner {
    /// Joins pieces across seams and gaps, and drops those that stay under `min_length`.
    pub fn join_end_to_end(
        &mut self,
        cpu: Cpu,
        field: &EdgeField,
        max_gap: f64,
        min_length: f64,
        pieces: &mut Vec<Piece>,
    ) {
        let tolerances = Tolerances::of(field);
        // A last end meets a first, except near the diagonal at which the two change places.
        let is_diagonal = |piece: &Piece| dot(piece.direction, [1.0; 2]).abs() < 0.4;
        self.ends.index(field, pieces, is_diagonal);
        self.pair(cpu, pieces, |ends, index, partners| {
            let piece = &pieces[index];
            for (partner, tip) in partners[index].iter().zip(piece.tips()).skip(usize::from(!is_diagonal(piece))) {
                if let Some(other) = tolerances.sequel(ends, pieces, index, tip, max_gap) {
                    partner.store(other as u32, Relaxed);
                }
            }
        });
        self.groups.join(cpu, pieces, &self.partners, min_length, |a, b| tolerances.in_line(a, b));
    }

    /// Joins the two sides of each thin stroke.
    pub fn join_side_by_side(&mut self, cpu: Cpu, field: &EdgeField, pieces: &mut Vec<Piece>) {
        let tolerances = Tolerances::of(field);
        self.ends.index(field, pieces, |_| true);
        self.pair(cpu, pieces, |ends, index, partners| {
            let long = &pieces[index];
            let (length, start) = (long.length() + 2.0, moved(long.ends()[0], long.direction, -1.0));
            let count = (length / STRIDE) as u32 + 1;
            let reach = [0.5 * length / f64::from(count), tolerances.width + 1.0];
            for part in 0..count {
                let centre = moved(start, long.direction, f64::from(2 * part + 1) * reach[0]);
                ends.for_each_in(Window { centre, axis: long.direction, reach }, true, |other| {
                    let short = &pieces[other];
                    if (short.length(), other) < (long.length(), index)
                        && tolerances.shared_length(short, long).is_some()
                    {
                        let side = usize::from(long.overshoot(short.ends()[0]) > 0.0);
                        // Of several offers the lowest index wins, whichever came first.
                        partners[other][side].fetch_min(index as u32, Relaxed);
                    }
                });
            }
        });
        self.groups.join(cpu, pieces, &self.partners, 0.0, |a, b| tolerances.alongside(a, b));
    }

    /// Has `search` note partners, given the index of each piece in turn.
    fn pair(&mut self, cpu: Cpu, pieces: &[Piece], search: impl Fn(&Ends, usize, &[Partners]) + Sync) {
        self.partners.clear();
        self.partners.resize_with_or_unwind(pieces.len(), || [NONE.into(), NONE.into()]);
        let share = cpu.team.share(pieces.len(), SEARCH_NANOSECONDS);
        cpu.team.for_each((0..pieces.len()).step_by(share), |first| {
            (first..pieces.len().min(first + share)).for_each(|index| search(&self.ends, index, &self.partners));
        });
    }
}
