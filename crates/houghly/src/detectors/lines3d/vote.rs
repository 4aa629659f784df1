//! The votes at a cloud's anchors, on either device.

use std::cell::Cell;

use bytemuck::Zeroable;
use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::lines3d::{
    tree::{NEIGHBOURS, Neighbour, Tree},
    vote::{OFFSETS, Vote, VoteAtAnchors, vote},
};

use super::cloud::Cloud;
use crate::{
    Result, allocate,
    cpu::{Cpu, vectorized},
    gpu::{buffer::Buffer, queue::GpuQueue},
};

/// About what one core takes for an anchor.
pub(super) const ANCHOR_NANOSECONDS: f64 = 7_000.0;

/// Enough to fill a large GPU, with 117 MB of working memory.
const LAUNCH_ANCHORS: usize = 1 << 16;

/// The most elements sent at once, which bounds the pinned memory.
const UPLOAD_LEN: usize = 1 << 20;

pub(super) fn on_cpu(cpu: Cpu, cloud: &Cloud, anchors: &[u32]) -> Vec<Vote> {
    let (mut votes, share) = (allocate::zeroed(anchors.len()), cpu.team.share(anchors.len(), ANCHOR_NANOSECONDS));
    cpu.team.for_each(anchors.chunks(share).zip(votes.chunks_mut(share)), |(anchors, votes)| {
        vectorized!(cpu, vote_at(cloud.tree(), anchors, votes));
    });
    votes
}

#[simd]
fn vote_at<S: Simd>(_simd: S, tree: Tree, anchors: &[u32], votes: &mut [Vote]) {
    let (list, offsets) = (Cell::new([Neighbour::zeroed(); NEIGHBOURS]), Cell::new([0.0; OFFSETS]));
    for (&anchor, slot) in anchors.iter().zip(votes) {
        *slot = vote(tree, anchor, list.as_array_of_cells(), offsets.as_array_of_cells());
    }
}

#[derive(Default)]
pub(crate) struct GpuScratch {
    points: Buffer,
    bounds: Buffer,
    anchors: Buffer,
    lists: Buffer,
    offsets: Buffer,
    votes: Buffer,
}

pub(super) fn on_gpu(
    queue: &mut GpuQueue,
    scratch: &mut GpuScratch,
    cloud: &Cloud,
    anchors: &[u32],
) -> Result<Vec<Vote>> {
    let points = scratch.points.get(queue, cloud.points.len())?;
    for (index, part) in cloud.points.chunks(UPLOAD_LEN).enumerate() {
        queue.upload(points.part(index * UPLOAD_LEN, part.len()), |staged| staged.copy_from_slice(part))?;
    }
    let bounds = scratch.bounds.copy_of(queue, &cloud.bounds)?;
    let mut all = allocate::with_capacity(anchors.len());
    for anchors in anchors.chunks(LAUNCH_ANCHORS) {
        let lists = scratch.lists.get(queue, anchors.len() * NEIGHBOURS)?;
        let offsets = scratch.offsets.get(queue, anchors.len() * OFFSETS)?;
        let (votes, anchors) = (scratch.votes.get(queue, anchors.len())?, scratch.anchors.copy_of(queue, anchors)?);
        queue.launch(VoteAtAnchors { points, bounds, anchors, lists, offsets, votes })?;
        all.extend_from_slice(queue.download(votes)?);
    }
    Ok(all)
}
