//! Turns the pieces that are wanted into segments, best first.

use houghly_kernels::edges::points::EdgeField;

use super::{
    Segment, SegmentOptions,
    chance::Chance,
    piece::{Piece, Vector, moved},
};
use crate::allocate::{Collect, Grow};

/// An unbroken segment of this length scores a half.
pub(crate) const HALF_SCORE_LENGTH: f64 = 30.0;

/// How far a piece stops short of its segment's end. The blur rounds corners, so an image's edges turn away early.
pub(super) fn margin(field: &EdgeField) -> f64 {
    if field.has_points() { 1.0 } else { 0.0 }
}

fn segment(field: &EdgeField, piece: &Piece) -> Segment {
    let margin = margin(field);
    let corner = [f64::from(field.width - 1), f64::from(field.height - 1)];
    let extended = |(end, outwards): (Vector, Vector)| {
        // It stops at the border that it heads for, and so stays on its line.
        let room = |axis: usize| if outwards[axis] > 0.0 { corner[axis] - end[axis] } else { end[axis] } / outwards[axis].abs();
        let [x, y] = moved(end, outwards, margin.min(room(0)).min(room(1)).max(-margin));
        [x.clamp(0.0, corner[0]), y.clamp(0.0, corner[1])]
    };
    let [first, last] = piece.tips();
    let ([x1, y1], [x2, y2], covered) = (extended(first), extended(last), piece.length() + piece.step());
    Segment { x1, y1, x2, y2, score: piece.support.min(covered) / (covered + HALF_SCORE_LENGTH) }
}

#[derive(Default)]
pub(super) struct Selector {
    segments: Vec<Segment>,
    /// The inverted bits of a score, which sort best first, and the segment's index.
    ranks: Vec<(u64, usize)>,
}

impl Selector {
    pub fn select(&mut self, field: &EdgeField, pieces: &[Piece], options: &SegmentOptions) -> Vec<Segment> {
        let chance = (!field.has_points()).then(|| Chance::new(field));
        self.segments.clear();
        self.segments.extend_or_unwind(pieces.iter().filter_map(|piece| {
            let segment = segment(field, piece);
            let is_wanted = segment.length() >= options.min_length && segment.score >= options.min_score;
            (is_wanted && !chance.as_ref().is_some_and(|chance| chance.explains(piece))).then_some(segment)
        }));
        self.ranks.clear();
        self.ranks.extend_or_unwind(self.segments.iter().map(|segment| !segment.score.to_bits()).zip(0..));
        self.ranks.sort_unstable();
        self.ranks
            .iter()
            .take(options.limit.unwrap_or(usize::MAX))
            .map(|&(_, index)| self.segments[index])
            .collect_or_unwind()
    }
}
