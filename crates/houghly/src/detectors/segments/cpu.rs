//! The straight runs of a level, and the profiles of its pieces, on the CPU.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::points::{EdgeField, EdgePoint},
    segments::{
        params::MIN_POINTS,
        profile::{Profile, profile},
        split::split,
    },
};

use super::{finder::Level, piece::Piece};
use crate::{
    allocate::Grow,
    cpu::{Cpu, vectorized},
    stages::{
        chains,
        edges::cpu::{AnyGradients, LevelEdges},
    },
};

/// About what it takes to measure the profile of a piece.
const PROFILE_NANOSECONDS: f64 = 120.0;

#[derive(Default)]
pub(super) struct Scratch {
    chains: chains::cpu::Scratch,
    bands: Vec<Vec<Piece>>,
    profiles: Vec<Profile>,
}

#[simd]
fn add_runs<S: Simd>(
    _: S,
    field: &EdgeField,
    chain: &[EdgePoint],
    is_closed: bool,
    max_gap: f32,
    pieces: &mut Vec<Piece>,
) {
    split(field, chain, is_closed, max_gap, |run| pieces.push_or_unwind(Piece::of(&run)));
}

impl Scratch {
    /// Sets the pieces of a level to the runs of its field.
    pub fn grow(&mut self, cpu: Cpu, field: &EdgeField, level: &mut Level) {
        let max_gap = level.max_gap as f32;
        self.chains.trace(cpu, field, MIN_POINTS, &mut self.bands, |chain, is_closed, pieces| {
            vectorized!(cpu, add_runs(field, chain, is_closed, max_gap, pieces));
        });
        self.bands.iter().for_each(|band| level.pieces.extend_from_slice_or_unwind(band));
    }

    /// The profiles of the stretches of each level's pieces in turn.
    pub fn profiles(&mut self, cpu: Cpu, edges: &[LevelEdges], levels: &[Level]) -> &[Profile] {
        self.profiles.resize_or_unwind(levels.iter().map(|level| level.pieces.len()).sum(), Profile::default());
        let (share, mut rest) = (cpu.team.share(self.profiles.len(), PROFILE_NANOSECONDS), &mut self.profiles[..]);
        let shares = edges.iter().zip(levels).flat_map(|(edges, level)| {
            let own = rest.split_off_mut(..level.pieces.len()).expect("they were counted");
            level.pieces.chunks(share).zip(own.chunks_mut(share)).map(move |share| (edges, share))
        });
        cpu.team.for_each(Vec::from_iter(shares).into_iter(), |(edges, (pieces, profiles))| {
            for (piece, measured) in pieces.iter().zip(profiles) {
                *measured = match &edges.gradients {
                    AnyGradients::I16(field) => profile(field, piece.stretch()),
                    AnyGradients::F32(field) => profile(field, piece.stretch()),
                };
            }
        });
        &self.profiles
    }
}
