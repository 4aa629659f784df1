//! The steps that the host takes, from the runs of each level, or from a binary map, to segments.

use std::{mem, slice};

use houghly_kernels::{edges::points::EdgeField, segments::profile::Profile};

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
use crate::cpu::{Cpu, team::Team};

/// About what it takes to weigh a piece's profile, and to join a piece.
const EVIDENCE_NANOSECONDS: f64 = 25.0;
const JOINING_NANOSECONDS: f64 = 100.0;

/// The threads among which levels are shared. Each level has serial steps, which then overlap, and shares out the rest in turn.
fn team_for(cpu: Cpu, levels: &[Level]) -> Team {
    cpu.team.for_work(JOINING_NANOSECONDS * levels.iter().skip(1).map(|level| level.pieces.len()).sum::<usize>() as f64)
}

#[derive(Default)]
pub(super) struct Finder {
    bands: bands::Scratch,
    skeletoniser: Skeletoniser,
    halvings: [Vec<u32>; MAP_HALVINGS],
    joiner: Joiner,
    /// For each thread that takes a level.
    joiners: Vec<Joiner>,
    /// The lines of a map, and of one of its halvings.
    pieces: [Vec<Piece>; 2],
    merger: Merger,
    selector: Selector,
}

/// Dropping scraps early saves time. Longer pieces stay, so that `min_length` only chooses among segments.
fn shortest(options: &SegmentOptions, frame: Frame) -> f64 {
    options.min_length.min(SegmentOptions::default().min_length) - 2.0 * frame.margin()
}

/// One level of an image's pyramid.
#[derive(Default)]
pub(super) struct Level {
    pub pieces: Vec<Piece>,
    frame: Frame,
    /// The longest gap within a run, and between two that are joined.
    pub max_gap: f64,
    max_joined_gap: f64,
    shortest: f64,
}

impl Level {
    /// Makes it the empty level of so many halvings of an image.
    pub fn reset(&mut self, size: [u32; 2], halvings: usize, options: &SegmentOptions) {
        self.pieces.clear();
        self.frame = Frame { size: size.map(|side| side.div_ceil(1 << halvings)), is_map: false };
        let rounding;
        (self.max_gap, rounding, self.shortest) = match halvings {
            0 => (options.max_gap, options.max_gap.min(GAP_ROUNDING), shortest(options, self.frame)),
            _ => ((options.max_gap / f64::from(1 << halvings)).max(COARSE_GAP), 0.0, MIN_COARSE_LENGTH),
        };
        self.max_joined_gap = self.max_gap + self.frame.margin() + rounding;
    }
}

impl Finder {
    /// Joins the runs of each level end to end.
    pub fn join_runs(&mut self, cpu: Cpu, levels: &mut [Level]) {
        team_for(cpu, levels).for_each_with(&mut self.joiners, levels.iter_mut(), |joiner, level| {
            joiner.join_end_to_end(cpu, level.frame, level.max_joined_gap, level.shortest, &mut level.pieces);
        });
    }

    /// The segments among the joined pieces of one image, whose profiles it takes from the front of `profiles`.
    pub fn significant(
        &mut self,
        cpu: Cpu,
        levels: &mut [Level],
        profiles: &mut &[Profile],
        options: &SegmentOptions,
    ) -> Vec<Segment> {
        let [of_finest, of_coarser] = LOG_TESTS.map(|log_tests| log_tests / options.edges.sensitivity as f32);
        let team = team_for(cpu, levels);
        let profiled = levels.iter_mut().enumerate().map(|(halvings, level)| {
            let own = profiles.split_off(..level.pieces.len()).expect("a profile for each piece");
            (level, own, if halvings == 0 { of_finest } else { of_coarser })
        });
        team.for_each_with(&mut self.joiners, profiled, |joiner, (Level { pieces, frame, .. }, profiles, least)| {
            let share = cpu.team.share(pieces.len(), EVIDENCE_NANOSECONDS);
            cpu.team.for_each(pieces.chunks_mut(share).zip(profiles.chunks(share)), |(pieces, profiles)| {
                pieces
                    .iter_mut()
                    .zip(profiles)
                    .for_each(|(piece, &profile)| piece.evidence = Evidence::new(piece, profile));
            });
            pieces.retain(|piece| piece.evidence.significance >= MIN_SIDE_SHARE * least);
            joiner.join_side_by_side(cpu, *frame, pieces);
            pieces.retain(|piece| piece.evidence.significance >= least);
        });
        let (finest, coarser) = levels.split_first_mut().expect("at least one level");
        for (level, Level { pieces, .. }) in (1..).zip(coarser) {
            pieces.iter_mut().for_each(|piece| piece.enlarge(f64::from(1 << level)));
            self.merger.add(cpu, finest.frame.size, pieces, of_coarser, &mut finest.pieces);
        }
        self.selector.select(finest.frame, &finest.pieces, options)
    }

    /// The segments among the runs along edges that the caller has chosen in an image.
    pub fn along_chosen_edges(&mut self, cpu: Cpu, level: &mut Level, options: &SegmentOptions) -> Vec<Segment> {
        self.join_runs(cpu, slice::from_mut(level));
        self.joiner.join_side_by_side(cpu, level.frame, &mut level.pieces);
        self.selector.select(level.frame, &level.pieces, options)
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
            self.merger.add_thick(cpu, [map.width, map.height], &thick, &mut all);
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
