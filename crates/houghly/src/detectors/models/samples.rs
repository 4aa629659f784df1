//! An outline's points and patches, in the blocks that fits read.

use std::array::from_fn;

use glam::Vec3;
use houghly_kernels::models::{
    lanes::{WIDTH, Wide},
    view::{PatchBlock, PointBlock, View},
};

use super::{
    outline::{ModelPoint, Outline},
    params::*,
    surface::Patch,
};
use crate::allocate::Collect;

/// Stands in for the points of an outline that has none, such as that of a sheet seen edge-on. It has no direction, so
/// no edge supports it.
const NO_POINT: ModelPoint = ModelPoint { at: Vec3::ZERO, along: Vec3::ZERO, is_outer: false, collinear_share: 1.0 };

/// One of `count` blocks that share some samples evenly, with neighbours in the same lane.
fn dealt<T: Copy>(samples: &[T], block: usize, count: usize, absent: T) -> [T; WIDTH] {
    from_fn(|lane| {
        samples.get((2 * (lane * count + block) + 1) * samples.len() / (2 * WIDTH * count)).copied().unwrap_or(absent)
    })
}

fn wide(vectors: [Vec3; WIDTH]) -> Wide<WIDTH, 3> {
    from_fn(|axis| vectors.map(|vector| vector[axis]))
}

fn point_block(points: &[ModelPoint], block: usize, count: usize) -> PointBlock {
    let points = dealt(points, block, count, NO_POINT);
    PointBlock {
        at: wide(points.map(|point| point.at)),
        along: wide(points.map(|point| point.along)),
        outer: points.map(|point| u8::from(point.is_outer).into()),
        line_weight: points.map(|point| 1.0 / (point.collinear_share + COLLINEAR_SHARE_FLOOR)),
    }
}

/// Blocks that hold every one of some points.
pub(super) fn point_blocks(points: &[ModelPoint]) -> Vec<PointBlock> {
    let count = points.len().div_ceil(WIDTH).max(1);
    (0..count).map(|block| point_block(points, block, count)).collect_or_unwind()
}

fn spread_blocks<const N: usize>(outline: &Outline) -> [PointBlock; N] {
    let points = outline.spread(N * WIDTH);
    from_fn(|block| point_block(&points, block, N))
}

fn patch_blocks<const N: usize>(patches: &[Patch]) -> [PatchBlock; N] {
    from_fn(|block| {
        let patches = dealt(patches, block, N, Patch::default());
        PatchBlock {
            at: wide(patches.map(|patch| patch.at)),
            normal: wide(patches.map(|patch| patch.normal)),
            fold: wide(patches.map(|patch| patch.fold)),
            shelter: patches.map(|patch| patch.shelter),
        }
    })
}

pub(super) fn view_of(outline: &Outline, roundness: f32) -> View {
    View {
        screening: spread_blocks(outline),
        scoring: spread_blocks(outline),
        extensions: point_block(&outline.extensions, 0, 1),
        patches: patch_blocks(&outline.patches),
        lengths: outline.lengths,
        line_entropy: outline.line_entropy,
        area: outline.area,
        roundness,
        padding: Default::default(),
    }
}
