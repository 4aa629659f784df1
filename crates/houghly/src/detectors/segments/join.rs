//! Which pieces are parts of one segment.

use std::sync::atomic::Ordering::Relaxed;

use glam::{DVec2, dvec2};

use super::{
    endpoints::{EndpointGrid, Heading, SearchBox},
    groups::{Groups, NONE, Partners},
    params::*,
    piece::{Frame, Piece, larger},
};
use crate::{allocate::Grow, cpu::Cpu};

/// About what it takes to find the partners of a piece.
const SEARCH_NANOSECONDS: f64 = 150.0;

/// What passes for one segment, in pixels.
#[derive(Clone, Copy)]
pub(super) struct Tolerances {
    /// How far the ends of two pieces may lie from the line through both.
    pub offset: f64,
    /// How far two pieces that are joined end to end may reach past each other.
    pub overlap: f64,
    /// How far apart the sides of a stroke may be.
    pub width: f64,
}

impl Tolerances {
    fn of(frame: Frame) -> Self {
        if frame.is_map { TOLERANCES_IN_MAP } else { TOLERANCES_IN_IMAGE }
    }

    /// The two as one, if they lie on one line.
    fn join_collinear(self, a: &Piece, b: &Piece) -> Option<Piece> {
        let (joined, ends) = (a.joined(b), [a.ends(), b.ends()]);
        let furthest =
            ends.as_flattened().iter().fold(0.0, |most, &end| larger(most, joined.signed_distance(end).abs()));
        (furthest <= larger(self.offset, (MAX_BOW * joined.length()).min(MAX_BOW_PIXELS))).then_some(joined)
    }

    /// The nearest piece that carries on from an end of another.
    fn continuation(
        self,
        ends: &EndpointGrid,
        pieces: &[Piece],
        index: usize,
        (from, outwards): (DVec2, DVec2),
        max_gap: f64,
    ) -> Option<usize> {
        let piece = &pieces[index];

        let range = max_gap + GAPLESS_STEPS * piece.step();
        let (mut best, mut searched) = (None, -self.overlap);
        while best.is_none() && searched < range {
            let half = 0.5 * SEARCH_STRIDE.min(range - searched);
            let across = SEARCH_WIDTH * self.offset + (DIRECTION_ERROR * (searched + half)).min(MAX_WIDENING);
            let search = SearchBox {
                centre: from + (searched + half) * outwards,
                axis: outwards,
                half_size: dvec2(half, across),
            };
            ends.for_each_in(search, Heading::Against, |other| {
                let [first, last] = pieces[other].ends();
                let gap = piece.overshoot(first).min(piece.overshoot(last));
                if other != index && best.is_none_or(|best| (gap, other) < best) {
                    best = Some((gap, other));
                }
            });
            searched += SEARCH_STRIDE;
        }
        best.map(|(_, other)| other)
    }

    /// The length of `short` that lies beside `long`, if they are parts of one thin stroke.
    fn shared_length(self, short: &Piece, long: &Piece) -> Option<f64> {
        let [first, last] = short.ends();
        let shared = short.length() - long.overshoot(first).max(0.0) - long.overshoot(last).max(0.0);
        let (first, last) = (long.signed_distance(first), long.signed_distance(last));
        let width = if shared >= FULLY_SHARED * long.length() { self.width + 1.0 } else { self.width };
        let is_beside = first.abs().max(last.abs()) <= width && (first - last).abs() <= MAX_TAPER;

        let is_on_it = 0.5 * (first + last).abs() <= ON_STROKE * width;
        (is_beside && shared > if is_on_it { 0.0 } else { MIN_SHARED * long.length() }).then_some(shared)
    }

    /// The two as one, if they are parts of one thin stroke.
    fn join_parallel(self, a: &Piece, b: &Piece) -> Option<Piece> {
        let (short, long) = if a.length() < b.length() { (a, b) } else { (b, a) };
        let (shared, mut joined) = (self.shared_length(short, long)?, a.joined(b));
        joined.support -= short.support * shared / short.length();
        (joined.evidence.is_stroke, joined.half_width) = (true, 0.5 * a.separation(b));
        Some(joined)
    }
}

#[derive(Default)]
pub(super) struct Joiner {
    ends: EndpointGrid,
    partners: Vec<Partners>,
    groups: Groups,
}

impl Joiner {
    /// Joins pieces across seams and gaps, and drops those that stay under `min_length`.
    pub fn join_end_to_end(&mut self, cpu: Cpu, frame: Frame, max_gap: f64, min_length: f64, pieces: &mut Vec<Piece>) {
        let tolerances = Tolerances::of(frame);
        // A last end meets a first, except near the diagonal at which the two change places.
        let is_diagonal = |piece: &Piece| piece.direction.element_sum().abs() < DIAGONAL_SINE;
        self.ends.index(frame.size, pieces, is_diagonal);
        self.pair(cpu, pieces, |ends, index, partners| {
            let piece = &pieces[index];
            for (partner, ray) in partners[index].iter().zip(piece.end_rays()).skip(usize::from(!is_diagonal(piece))) {
                if let Some(other) = tolerances.continuation(ends, pieces, index, ray, max_gap) {
                    partner.store(other as u32, Relaxed);
                }
            }
        });
        self.groups.join(cpu, pieces, &self.partners, min_length, |_, _| 0.0, |a, b| tolerances.join_collinear(a, b));
    }

    /// Joins the two sides of each thin stroke.
    pub fn join_side_by_side(&mut self, cpu: Cpu, frame: Frame, pieces: &mut Vec<Piece>) {
        let tolerances = Tolerances::of(frame);
        self.ends.index(frame.size, pieces, |_| true);
        self.pair(cpu, pieces, |ends, index, partners| {
            let long = &pieces[index];
            for search in SearchBox::along(long, 1.0, tolerances.width + 1.0) {
                ends.for_each_in(search, Heading::Parallel, |other| {
                    let short = &pieces[other];
                    if (short.length(), other) < (long.length(), index)
                        && tolerances.shared_length(short, long).is_some()
                    {
                        let first = short.ends()[0];
                        let is_left = short.signed_distance(first - long.signed_distance(first) * long.normal()) < 0.0;
                        let side = usize::from(long.overshoot(first) > 0.0) + 2 * usize::from(is_left);
                        // Of several offers the lowest index wins, whichever came first.
                        partners[other][side].fetch_min(index as u32, Relaxed);
                    }
                });
            }
        });
        // In a fine grating a side is within reach of two others, and belongs to the nearer.
        self.groups.join(cpu, pieces, &self.partners, 0.0, Piece::separation, |a, b| tolerances.join_parallel(a, b));
    }

    /// Has `search` note partners, given the index of each piece in turn.
    fn pair(&mut self, cpu: Cpu, pieces: &[Piece], search: impl Fn(&EndpointGrid, usize, &[Partners]) + Sync) {
        self.partners.clear();
        self.partners.resize_with_or_unwind(pieces.len(), || [NONE; _].map(Into::into));
        let share = cpu.team.share(pieces.len(), SEARCH_NANOSECONDS);
        cpu.team.for_each((0..pieces.len()).step_by(share), |first| {
            (first..pieces.len().min(first + share)).for_each(|index| search(&self.ends, index, &self.partners));
        });
    }
}
