//! The steps that the host takes, from the edges of each level to segments.

use std::mem;

use houghly_kernels::{
    edges::points::EdgeField,
    segments::profile::{Profile, Stretch},
};

use super::{
    Segment, SegmentOptions, bands,
    evidence::Evidence,
    halvings::halve,
    join::Joiner,
    nfa::BackgroundModel,
    params::*,
    piece::{Frame, Piece},
    scales::Merger,
    select::Selector,
    skeleton::Skeletoniser,
    thickness,
};
use crate::{allocate::Grow, cpu::Cpu};

#[derive(Default)]
pub(super) struct Finder {
    bands: bands::Scratch,
    skeletoniser: Skeletoniser,
    halvings: [Vec<u32>; MAP_HALVINGS],
    joiner: Joiner,
    /// For each level, the finest first.
    pieces: [Vec<Piece>; 1 + IMAGE_HALVINGS],
    frames: Vec<Frame>,
    merger: Merger,
    selector: Selector,
}

/// Dropping scraps early saves time. Longer pieces stay, so that `min_length` only chooses among segments.
fn shortest(options: &SegmentOptions, frame: Frame) -> f64 {
    options.min_length.min(SegmentOptions::default().min_length) - 2.0 * frame.margin()
}

impl Finder {
    /// Grows the pieces of each level of an image, and joins them end to end.
    pub fn grow(&mut self, cpu: Cpu, fields: &[EdgeField], options: &SegmentOptions) {
        self.frames.clear();
        for (level, (field, pieces)) in fields.iter().zip(&mut self.pieces).enumerate() {
            let frame = Frame::of(field);
            let (max_gap, shortest) = match level {
                0 => (options.max_gap, shortest(options, frame)),
                _ => ((options.max_gap / f64::from(1 << level)).max(COARSE_GAP), MIN_COARSE_LENGTH),
            };
            self.bands.grow(cpu, field, max_gap, pieces);
            let rounding = frame.margin() + if level == 0 { max_gap.min(GAP_ROUNDING) } else { 0.0 };
            self.joiner.join_end_to_end(cpu, frame, max_gap + rounding, shortest, pieces);
            self.frames.push(frame);
        }
    }

    /// Sets `stretches` to the pieces of all levels, and gives how many each has.
    pub fn stretches(&self, stretches: &mut Vec<Stretch>) -> Vec<usize> {
        let levels = &self.pieces[..self.frames.len()];
        stretches.clear();
        stretches.extend_or_unwind(levels.iter().flatten().map(|piece| piece.ends().map(|end| end.as_vec2().into())));
        levels.iter().map(Vec::len).collect()
    }

    /// The segments among the pieces that were grown, given the profiles of their stretches.
    pub fn significant(&mut self, cpu: Cpu, profiles: &[Profile], options: &SegmentOptions) -> Vec<Segment> {
        let mut profiles = profiles.iter();
        let [of_finest, of_coarser] = LOG_TESTS.map(|log_tests| log_tests / options.edges.sensitivity as f32);
        for (level, (pieces, &frame)) in self.pieces.iter_mut().zip(&self.frames).enumerate() {
            let least = if level == 0 { of_finest } else { of_coarser };
            pieces.retain_mut(|piece| {
                piece.evidence = Evidence::new(piece, *profiles.next().expect("a profile for each piece"));
                piece.evidence.significance >= MIN_SIDE_SHARE * least
            });
            self.joiner.join_side_by_side(cpu, frame, pieces);
            pieces.retain(|piece| piece.evidence.significance >= least);
        }
        let [finest, coarser @ ..] = &mut self.pieces;
        for (level, pieces) in (1..self.frames.len()).zip(coarser) {
            let scale = f64::from(1 << level);
            pieces.iter_mut().for_each(|piece| piece.enlarge(scale));
            self.merger.add(self.frames[0].size, pieces, of_coarser, finest);
        }
        self.selector.select(self.frames[0], finest, options)
    }

    /// The segments along edges that the caller has chosen, by a map or by thresholds, in an image.
    pub fn along_chosen_edges(&mut self, cpu: Cpu, field: &EdgeField, options: &SegmentOptions) -> Vec<Segment> {
        self.grow(cpu, &[*field], options);
        self.joiner.join_side_by_side(cpu, self.frames[0], &mut self.pieces[0]);
        self.selector.select(self.frames[0], &self.pieces[0], options)
    }

    /// The segments of a binary map.
    pub fn in_map(&mut self, cpu: Cpu, map: &EdgeField, options: &SegmentOptions) -> Vec<Segment> {
        let ([mut all, mut thick], mut halvings) =
            ([0, 1].map(|at| mem::take(&mut self.pieces[at])), mem::take(&mut self.halvings));
        let mut finer = self.lines_of(cpu, map, options, &mut all).then_some(*map);
        for (level, words) in (1..).zip(&mut halvings) {
            let Some(half) = finer.and_then(|finer| halve(&finer, words)) else { break };
            let scale = f64::from(1 << level);
            let options =
                SegmentOptions { max_gap: options.max_gap / scale, edges: options.edges, ..Default::default() };
            finer = self.lines_of(cpu, &half, &options, &mut thick).then_some(half);
            thick.retain_mut(|piece| {
                piece.half_width = thickness::half_thickness(&half, piece).unwrap_or(0.0) + 0.5;
                piece.half_width >= MIN_HALVED_HALF_WIDTH && piece.length() >= MIN_ELONGATION * 2.0 * piece.half_width
            });
            thick.iter_mut().for_each(|piece| piece.enlarge(scale));
            self.merger.add_thick([map.width, map.height], &thick, &mut all);
        }
        let segments = self.selector.select(Frame::of(map), &all, options);
        (self.pieces[0], self.pieces[1], self.halvings) = (all, thick, halvings);
        segments
    }

    /// Sets `pieces` to the significant lines of a map that can be thinned, and gives whether any needed it.
    fn lines_of(&mut self, cpu: Cpu, map: &EdgeField, options: &SegmentOptions, pieces: &mut Vec<Piece>) -> bool {
        let (frame, skeleton) = (Frame::of(map), self.skeletoniser.skeleton(map));
        self.bands.grow(cpu, skeleton.as_ref().unwrap_or(map), options.max_gap, pieces);
        if let Some(skeleton) = &skeleton {
            // Only whole lines get their ends back: a scrap would grow along its own poor direction.
            self.joiner.join_end_to_end(cpu, frame, options.max_gap, 0.0, pieces);
            self.joiner.join_side_by_side(cpu, frame, pieces);
            pieces.retain_mut(|piece| thickness::restore(map, skeleton, piece));
        }
        self.joiner.join_end_to_end(cpu, frame, options.max_gap, shortest(options, frame), pieces);
        self.joiner.join_side_by_side(cpu, frame, pieces);
        let background = BackgroundModel::new(map, options.edges.sensitivity);
        pieces.retain(|piece| background.is_significant(piece));
        skeleton.is_some()
    }
}
