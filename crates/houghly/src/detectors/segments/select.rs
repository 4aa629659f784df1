//! Turns the pieces that are wanted into segments, best first.

use glam::{DVec2, dvec2};

use super::{
    Segment, SegmentOptions,
    params::*,
    piece::{Frame, Piece},
};
use crate::{allocate::Grow, stages::select::Selection};

fn segment(frame: Frame, piece: &Piece) -> Segment {
    let margin = frame.margin() * f64::from(piece.scale);
    let corner = dvec2(f64::from(frame.size[0] - 1), f64::from(frame.size[1] - 1));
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
    pub fn select(&mut self, frame: Frame, pieces: &[Piece], options: &SegmentOptions) -> Vec<Segment> {
        self.segments.clear();
        let segments = pieces.iter().map(|piece| segment(frame, piece));
        self.segments.extend_or_unwind(segments.filter(|segment| segment.length() >= options.min_length));
        self.ranks.clear();
        self.ranks.extend_or_unwind(self.segments.iter().map(|segment| !segment.score.to_bits()).zip(0..));
        self.ranks.sort_unstable();
        let ranked = self.ranks.iter().map(|&(_, index)| self.segments[index]);
        Selection { min_score: options.min_score, limit: options.limit }.first(ranked, |segment| segment.score)
    }
}
