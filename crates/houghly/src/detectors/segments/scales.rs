//! Makes one piece of an edge that several levels of the pyramid show.
//!
//! Levels are added from the finest up. A coarse piece gives way to finer ones that are sharper, or to one that is as
//! long. Otherwise they are scraps of a soft or faint edge, and it takes their place.

use glam::dvec2;

use super::{
    endpoints::{EndpointGrid, SearchBox},
    params::*,
    piece::Piece,
};
use crate::{allocate::Grow, checkpoint};

#[derive(Default)]
pub(super) struct Merger {
    grid: EndpointGrid,
    /// The finer pieces that lie on one coarse piece.
    members: Vec<usize>,
    is_replaced: Vec<bool>,
}

/// The stretch of `coarse`, counted from its first end, that another piece lies beside.
fn shadow(coarse: &Piece, other: &Piece) -> [f64; 2] {
    let [a, b] = other.ends().map(|end| coarse.along(end).clamp(0.0, coarse.length()));
    [a.min(b), a.max(b)]
}

fn length([first, last]: [f64; 2]) -> f64 {
    last - first
}

impl Merger {
    /// Adds `coarser`, from a level whose pixels are `scale` wide, to `pieces`. Both are in the pixels of `size`.
    pub fn add(&mut self, size: [u32; 2], scale: f64, coarser: &[Piece], pieces: &mut Vec<Piece>) {
        if coarser.is_empty() {
            return;
        }
        self.grid.index_along(size, pieces);
        self.is_replaced.clear();
        self.is_replaced.resize_or_unwind(pieces.len(), false);
        for coarse in coarser {
            checkpoint();
            self.find_members(coarse, scale, pieces);
            if let Some(piece) = self.settle(*coarse, scale, pieces) {
                pieces.push_or_unwind(piece);
            }
        }
        let mut is_replaced = self.is_replaced.iter();
        pieces.retain(|_| is_replaced.next() != Some(&true));
    }

    fn find_members(&mut self, coarse: &Piece, scale: f64, pieces: &[Piece]) {
        let reach = (f64::from(tune("REACH", SAME_EDGE_BLURS) * coarse.evidence.blur))
            .max(coarse.half_width + f64::from(tune("REACHP", SAME_EDGE_PIXELS)) * scale);
        let count = (coarse.length() / SEARCH_STRIDE) as u32 + 1;
        let half_size = dvec2(0.5 * coarse.length() / f64::from(count), reach);
        self.members.clear();
        for part in 0..count {
            let centre = coarse.ends()[0] + f64::from(2 * part + 1) * half_size.x * coarse.direction;
            let search = SearchBox { centre, axis: coarse.direction, half_size };
            self.grid.for_each_in(search, true, |member| self.members.push_or_unwind(member));
        }
        self.members.sort_unstable();
        self.members.dedup();
    }

    /// What is left of a coarse piece beside its members.
    fn settle(&mut self, mut coarse: Piece, scale: f64, pieces: &[Piece]) -> Option<Piece> {
        let (mut covered, mut hull) = (0.0, [f64::MAX, f64::MIN]);
        let whole = coarse;
        let is_sharper = |member: &Piece| member.evidence.is_sharper_than(&whole.evidence);
        for member in self.members.iter().map(|&member| &pieces[member]) {
            let beside = shadow(&coarse, member);
            // The sides of a soft stroke are not yet its middle.
            let is_alike = member.evidence.is_stroke || !coarse.evidence.is_stroke;
            if length(beside) >= f64::from(tune("WHOLE", WHOLE_SHARE)) * coarse.length() && is_alike {
                self.replace(member, pieces, |other| {
                    other.length() < member.length()
                        && other.evidence.significance < SCRAP_SHARE * member.evidence.significance
                        && !is_sharper(other)
                        && !is_sharper(member)
                });
                return None;
            }
            if is_sharper(member) {
                (covered, hull) = (covered + length(beside), [hull[0].min(beside[0]), hull[1].max(beside[1])]);
            }
        }
        if covered >= f64::from(tune("VETO", MIN_SHARP_SHARE)) * coarse.length() {
            // An edge that runs out of focus keeps its soft end.
            let (before, after) = (hull[0], coarse.length() - hull[1]);
            coarse.keep(if before > after { [0.0, before] } else { [hull[1], coarse.length()] });
            if coarse.length() < MIN_COARSE_LENGTH * scale || coarse.evidence.significance < tune("T", LOG_TESTS) {
                return None;
            }
        }
        let own = coarse;
        for &index in &self.members {
            let member = &pieces[index];
            if length(shadow(&own, member)) >= MIN_REPLACED_SHARE * member.length() {
                self.is_replaced[index] = true;
            }
        }
        Some(coarse)
    }

    /// Drops the members that lie beside `kept` and are scraps of its edge.
    fn replace(&mut self, kept: &Piece, pieces: &[Piece], is_scrap: impl Fn(&Piece) -> bool) {
        for &index in &self.members {
            let member = &pieces[index];
            self.is_replaced[index] |=
                is_scrap(member) && length(shadow(kept, member)) >= MIN_REPLACED_SHARE * member.length();
        }
    }
}
