//! Joins pairs of pieces, on several threads.
//!
//! A group is a connected component of partners, which no other affects. Its pairs are joined nearest first, each
//! only if it still suits what its two pieces have become, so that a chain of good pairs cannot bend.

use std::{
    iter::successors,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use super::piece::Piece;
use crate::{allocate::Grow, cpu::Cpu};

/// About what joining takes for each piece.
const PIECE_NANOSECONDS: f64 = 50.0;

/// In place of the index of a piece.
pub(super) const NONE: u32 = u32::MAX;

/// The partners of a piece's two ends, on one side of it and then on the other.
pub(super) type Partners = [AtomicU32; 4];

fn indices(partners: &Partners) -> impl Iterator<Item = u32> {
    partners.iter().map(|partner| partner.load(Relaxed)).filter(|&partner| partner != NONE)
}

/// Disjoint sets of indices, each named for its lowest.
#[derive(Default)]
struct UnionFind(Vec<u32>);

impl UnionFind {
    fn reset(&mut self, len: usize) {
        self.0.clear();
        self.0.extend_or_unwind(0..len as u32);
    }

    fn is_root(&self, index: usize) -> bool {
        self.0[index] as usize == index
    }

    /// It halves the way to the root for the next time.
    fn root(&mut self, mut index: usize) -> usize {
        while !self.is_root(index) {
            self.0[index] = self.0[self.0[index] as usize];
            index = self.0[index] as usize;
        }
        index
    }

    /// Unites the sets of two indices if `agree`, given the lower root and the higher, says so.
    fn union_if(&mut self, a: usize, b: usize, agree: impl FnOnce(usize, usize) -> bool) {
        let (a, b) = (self.root(a), self.root(b));
        if a != b && agree(a.min(b), a.max(b)) {
            self.0[a.max(b)] = a.min(b) as u32;
        }
    }
}

/// One group at a time, and what some have become. Its alignment keeps threads off each other's lines.
#[derive(Default)]
#[repr(align(128))]
struct Chunk {
    members: Vec<u32>,
    pieces: Vec<Piece>,
    /// The bits of a distance, and two indices into `pieces`.
    pairs: Vec<(u64, [u32; 2])>,
    sets: UnionFind,
    done: Vec<Piece>,
}

impl Chunk {
    /// Adds what the members become to `done`.
    fn join(
        &mut self,
        pieces: &[Piece],
        partners: &[Partners],
        distance: impl Fn(&Piece, &Piece) -> f64,
        joined: impl Fn(&Piece, &Piece) -> Option<Piece>,
        min_length: f64,
    ) {
        let Self { members, pieces: own, pairs, sets, done } = self;
        own.clear();
        own.extend_or_unwind(members.iter().map(|&member| pieces[member as usize]));
        sets.reset(members.len());
        pairs.clear();
        for (local, &member) in members.iter().enumerate() {
            for partner in indices(&partners[member as usize]) {
                let other = members.binary_search(&partner).expect("partners are in one group");
                pairs.push_or_unwind((distance(&own[local], &own[other]).to_bits(), [local as u32, other as u32]));
            }
        }
        pairs.sort_unstable();
        for [one, other] in pairs.iter().map(|pair| pair.1.map(|index| index as usize)) {
            sets.union_if(one, other, |a, b| joined(&own[a], &own[b]).map(|piece| own[a] = piece).is_some());
        }
        let is_kept = |&(local, piece): &(usize, &Piece)| sets.is_root(local) && piece.length() >= min_length;
        done.extend_or_unwind(own.iter().enumerate().filter(is_kept).map(|(_, &piece)| piece));
    }
}

#[derive(Default)]
pub(super) struct Groups {
    sets: UnionFind,
    /// For each piece, the next of its group.
    next: Vec<u32>,
    chunks: Vec<Chunk>,
}

impl Groups {
    /// Replaces partners with what `joined` makes of them, and drops what stays under `min_length`.
    pub fn join(
        &mut self,
        cpu: Cpu,
        pieces: &mut Vec<Piece>,
        partners: &[Partners],
        min_length: f64,
        distance: impl Fn(&Piece, &Piece) -> f64 + Sync,
        joined: impl Fn(&Piece, &Piece) -> Option<Piece> + Sync,
    ) {
        let (Self { sets, next, chunks }, len) = (self, pieces.len());
        sets.reset(len);
        for (index, partners) in partners.iter().enumerate() {
            indices(partners).for_each(|partner| sets.union_if(index, partner as usize, |_, _| true));
        }
        next.clear();
        next.resize_or_unwind(len, NONE);
        for index in (0..len).rev() {
            let root = sets.root(index);
            if root != index {
                (next[index], next[root]) = (next[root], index as u32);
            }
        }

        let chunk_len = cpu.team.share(len, PIECE_NANOSECONDS);
        let count = len.div_ceil(chunk_len);
        chunks.resize_with(count.max(chunks.len()), Chunk::default);
        cpu.team.for_each(chunks[..count].iter_mut().enumerate(), |(index, chunk)| {
            chunk.done.clear();
            for root in (index * chunk_len..len.min((index + 1) * chunk_len)).filter(|&index| sets.is_root(index)) {
                if next[root] == NONE {
                    chunk.done.extend_or_unwind(Some(pieces[root]).filter(|piece| piece.length() >= min_length));
                    continue;
                }
                let after = |&member: &u32| Some(next[member as usize]).filter(|&member| member != NONE);
                chunk.members.clear();
                chunk.members.extend_or_unwind(successors(Some(root as u32), after));
                chunk.join(pieces, partners, &distance, &joined, min_length);
            }
        });
        pieces.clear();
        chunks[..count].iter().for_each(|chunk| pieces.extend_from_slice_or_unwind(&chunk.done));
    }
}
