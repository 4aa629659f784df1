//! Turns the pieces that are wanted into segments, best first.

use glam::{DVec2, dvec2};
use houghly_kernels::edges::points::EdgeField;

use super::{Segment, SegmentOptions, nfa::BackgroundModel, params::*, piece::Piece};
use crate::{allocate::Grow, stages::select::Selection};

/// How far a piece stops short of its segment's end.
pub(super) fn margin(field: &EdgeField) -> f64 {
    if field.has_points() { CORNER_MARGIN } else { 0.0 }
}

fn segment(field: &EdgeField, piece: &Piece) -> Segment {
    let margin = margin(field);
    let corner = dvec2(f64::from(field.width - 1), f64::from(field.height - 1));
    let extended = |(end, outwards): (DVec2, DVec2)| {
        // It stops at the border that it heads for, and so stays on its line.
        let room = |axis: usize| if outwards[axis] > 0.0 { corner[axis] - end[axis] } else { end[axis] } / outwards[axis].abs();
        let [x, y] = (end + margin.min(room(0)).min(room(1)).max(-margin) * outwards).to_array();
        [x.clamp(0.0, corner[0]), y.clamp(0.0, corner[1])]
    };
    let [first, last] = piece.end_rays();
    let ([x1, y1], [x2, y2]) = (extended(first), extended(last));
    let covered = piece.length() + piece.step();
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
        let background = (!field.has_points()).then(|| BackgroundModel::new(field));
        self.segments.clear();
        self.segments.extend_or_unwind(pieces.iter().filter_map(|piece| {
            let segment = segment(field, piece);
            // The NFA costs most, so it is spared for what `min_score` will drop.
            let is_wanted = segment.length() >= options.min_length && segment.score >= options.min_score;
            (is_wanted && background.as_ref().is_none_or(|background| background.is_significant(piece)))
                .then_some(segment)
        }));
        self.ranks.clear();
        self.ranks.extend_or_unwind(self.segments.iter().map(|segment| !segment.score.to_bits()).zip(0..));
        self.ranks.sort_unstable();
        let ranked = self.ranks.iter().map(|&(_, index)| self.segments[index]);
        Selection { min_score: options.min_score, limit: options.limit }.first(ranked, |segment| segment.score)
    }
}
