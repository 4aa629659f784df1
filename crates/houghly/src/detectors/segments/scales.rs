//! Makes one piece of an edge that several levels of the pyramid show.
//!
//! Levels are added from the finest up. A coarse piece gives way to finer ones that are sharper, or to one that is as
//! long. Otherwise they are scraps of a soft or faint edge, and it takes their place.

use std::{
    ptr,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use super::{
    endpoints::{EndpointGrid, Heading, SearchBox},
    params::*,
    piece::Piece,
};
use crate::{allocate::Grow, cpu::Cpu};

/// About what it takes to settle a coarse piece.
const PIECE_NANOSECONDS: f64 = 400.0;

#[derive(Default)]
pub(super) struct Merger {
    grid: EndpointGrid,
    is_replaced: Vec<AtomicBool>,
    /// For each thread.
    members: Vec<Vec<usize>>,
    /// What is kept of each coarse piece.
    kept: Vec<Option<Piece>>,
}

/// One thread's view of the finer pieces.
struct Survey<'a> {
    grid: &'a EndpointGrid,
    is_replaced: &'a [AtomicBool],
    /// Those that lie on one coarse piece.
    members: &'a mut Vec<usize>,
}

/// The stretch of `coarse`, counted from its first end, that another piece lies beside.
fn shadow(coarse: &Piece, other: &Piece) -> [f64; 2] {
    let [a, b] = other.ends().map(|end| coarse.along(end).clamp(0.0, coarse.length()));
    [a.min(b), a.max(b)]
}

fn length([first, last]: [f64; 2]) -> f64 {
    last - first
}

/// How far to each side of a coarse piece its edge may lie at a finer level.
fn reach(coarse: &Piece) -> f64 {
    let of_level = coarse.half_width + SAME_EDGE_PIXELS * f64::from(coarse.scale);
    of_level.max(SAME_EDGE_BLURS * f64::from(coarse.evidence.blur))
}

/// Whether `member` shows all of the edge of `coarse`.
fn is_whole(coarse: &Piece, member: &Piece) -> bool {
    length(shadow(coarse, member)) >= WHOLE_SHARE * coarse.length()
}

/// Whether most of `member` lies beside `piece`.
fn lies_beside(piece: &Piece, member: &Piece) -> bool {
    length(shadow(piece, member)) >= MIN_REPLACED_SHARE * member.length()
}

impl Merger {
    /// Adds the pieces of a halving of an image to the finer `pieces`. Both are in the pixels of `size`. What is left of
    /// a piece that gives way in part must have `least` significance.
    pub fn add(&mut self, cpu: Cpu, size: [u32; 2], coarser: &[Piece], least: f32, pieces: &mut Vec<Piece>) {
        self.add_with(cpu, size, coarser, pieces, |survey, coarse, finer| survey.settle(coarse, least, finer));
    }

    /// The same for the thick lines of a map, which take the place of all but a whole finer one.
    pub fn add_thick(&mut self, cpu: Cpu, size: [u32; 2], coarser: &[Piece], pieces: &mut Vec<Piece>) {
        self.add_with(cpu, size, coarser, pieces, |survey, coarse, finer| {
            let within = |member: &&Piece| {
                member.ends().iter().all(|&end| coarse.signed_distance(end).abs() <= coarse.half_width)
            };
            let whole = survey.members(finer).filter(within).find(|member| is_whole(coarse, member));
            let kept = whole.unwrap_or(coarse);
            survey.replace(finer, |member| !ptr::eq(member, kept) && within(&member) && lies_beside(kept, member));
            whole.is_none().then_some(*coarse)
        });
    }

    /// `settle` marks the members that a coarse piece replaces, and gives what is kept of it.
    fn add_with(
        &mut self,
        cpu: Cpu,
        size: [u32; 2],
        coarser: &[Piece],
        pieces: &mut Vec<Piece>,
        settle: impl Fn(&mut Survey, &Piece, &[Piece]) -> Option<Piece> + Sync,
    ) {
        if coarser.is_empty() {
            return;
        }
        let Self { grid, is_replaced, members, kept } = self;
        grid.index_along(size, pieces);
        is_replaced.clear();
        is_replaced.resize_with_or_unwind(pieces.len(), AtomicBool::default);
        kept.resize_or_unwind(coarser.len(), None);
        let share = cpu.team.share(coarser.len(), PIECE_NANOSECONDS);
        cpu.team.for_each_with(
            members,
            coarser.chunks(share).zip(kept.chunks_mut(share)),
            |members, (coarser, kept)| {
                let mut survey = Survey { grid, is_replaced, members };
                for (coarse, kept) in coarser.iter().zip(kept) {
                    survey.find_members(coarse, reach(coarse), Heading::Parallel);
                    *kept = settle(&mut survey, coarse, pieces);
                }
            },
        );
        let mut is_replaced = is_replaced.iter();
        pieces.retain(|_| !is_replaced.next().expect("a flag for each").load(Relaxed));
        pieces.extend_or_unwind(kept.iter().flatten().copied());
    }
}

impl Survey<'_> {
    fn find_members(&mut self, coarse: &Piece, reach: f64, heading: Heading) {
        self.members.clear();
        for search in SearchBox::along(coarse, 0.0, reach) {
            self.grid.for_each_in(search, heading, |member| self.members.push_or_unwind(member));
        }
        self.members.sort_unstable();
        self.members.dedup();
    }

    fn members<'a>(&self, finer: &'a [Piece]) -> impl Iterator<Item = &'a Piece> {
        self.members.iter().map(|&member| &finer[member])
    }

    fn replace(&self, finer: &[Piece], is_replaced: impl Fn(&Piece) -> bool) {
        let replaced = self.members.iter().filter(|&&member| is_replaced(&finer[member]));
        replaced.for_each(|&member| self.is_replaced[member].store(true, Relaxed));
    }

    fn settle(&mut self, coarse: &Piece, least: f32, finer: &[Piece]) -> Option<Piece> {
        if self.members.is_empty() {
            return (!self.bounds_a_pattern(coarse, finer)).then_some(*coarse);
        }
        let is_sharper = |member: &Piece| member.evidence.is_sharper_than(&coarse.evidence);
        // The sides of a soft stroke are not yet its middle.
        let is_alike = |member: &Piece| member.evidence.is_stroke || !coarse.evidence.is_stroke;
        let whole = self.members(finer).find(|member| is_whole(coarse, member) && is_alike(member));
        if let Some(whole) = whole {
            let is_ripple = |member: &Piece| member.evidence.significance < SCRAP_SHARE * whole.evidence.significance;
            if !is_sharper(whole) {
                self.replace(finer, |member| is_ripple(member) && !is_sharper(member) && lies_beside(whole, member));
            }
            return None;
        }

        let (mut kept, mut covered, mut hull) = (*coarse, 0.0, [f64::MAX, f64::MIN]);
        for beside in self.members(finer).filter(|member| is_sharper(member)).map(|member| shadow(coarse, member)) {
            (covered, hull) = (covered + length(beside), [hull[0].min(beside[0]), hull[1].max(beside[1])]);
        }
        if covered >= MIN_SHARP_SHARE * coarse.length() {
            // An edge that runs out of focus keeps its soft end.
            let (before, after) = ([0.0, hull[0]], [hull[1], coarse.length()]);
            kept.keep(if length(before) > length(after) { before } else { after });
            if kept.length() < MIN_COARSE_LENGTH * f64::from(kept.scale) || kept.evidence.significance < least {
                return None;
            }
        }
        self.replace(finer, |member| lies_beside(&kept, member));
        Some(kept)
    }

    /// Whether sharper pieces end all along a coarse one, which is then only the rim of a grating that a halving blurred.
    fn bounds_a_pattern(&mut self, coarse: &Piece, finer: &[Piece]) -> bool {
        let reach = reach(coarse);
        self.find_members(coarse, reach + 0.5 * ENDPOINT_CELL, Heading::Across);
        let ends_here = |member: &&Piece| {
            member.evidence.is_sharper_than(&coarse.evidence)
                && member.ends().iter().any(|&end| coarse.signed_distance(end).abs() <= reach)
        };
        let count = self.members(finer).filter(ends_here).count() as f64;
        count >= MIN_PATTERN_LINES && count * MAX_PATTERN_PITCH * f64::from(coarse.scale) >= coarse.length()
    }
}
