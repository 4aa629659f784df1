//! Following links from the head of each chain: its first point or, if it is closed, its earliest in raster order.

use core::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};

use super::link::{AHEAD, BEHIND, Links, NONE};
use crate::{
    edges::points::EdgePoint,
    list::List,
    simt::{Kernel, Shape, Span, Thread},
};

#[inline(always)]
fn linked(links: &[Links], index: u32, side: usize) -> Option<u32> {
    Some(links[index as usize][side]).filter(|&other| other != NONE)
}

/// Whether a point is the head of a chain of two or more, and if so whether that is closed. `rank` rises in raster order.
#[inline(always)]
pub fn head(links: &[Links], index: u32, rank: impl Fn(u32) -> u32) -> Option<bool> {
    let mut ahead = linked(links, index, AHEAD)?;
    let Some(mut behind) = linked(links, index, BEHIND) else { return Some(false) };
    // Going both ways at once, a point that is not the earliest gives up at the nearer one that beats it.
    let own = rank(index);
    while rank(ahead) > own && rank(behind) > own {
        let next = linked(links, ahead, AHEAD)?;
        if ahead == behind || next == behind {
            return Some(true);
        }
        (ahead, behind) = (next, linked(links, behind, BEHIND)?);
    }
    None
}

/// The indices of a chain's points, each once.
#[inline(always)]
pub fn follow(links: &[Links], head: u32) -> impl Iterator<Item = u32> {
    core::iter::successors(Some(head), move |&index| linked(links, index, AHEAD).filter(|&next| next != head))
}

/// A chain that a GPU has traced.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Chain {
    /// Its head's pixel, counted in raster order.
    pub head: u32,
    /// Where its points start.
    pub first: u32,
    pub len: u32,
    pub is_closed: u32,
}

/// The chains of one field, in no particular order.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DeviceChains<'a> {
    /// It has room for as many as there can be.
    pub chains: List<'a, Chain>,
    pub points: Span<'a, EdgePoint>,
    /// One counter of those, which starts at zero.
    pub point_count: Span<'a, u32>,
}

/// Lists the chains that have `min_len` points. A thread takes a point, and its chain if it is the head.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TraceChains<'a> {
    pub points: Span<'a, EdgePoint>,
    pub links: Span<'a, Links>,
    pub pixels: Span<'a, u32>,
    pub traced: DeviceChains<'a>,
    pub min_len: u32,
}

impl Kernel for TraceChains<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.points.len() as u32, 64)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (links, pixels, index) = (self.links.read(thread), self.pixels.read(thread), thread.global_index());
        let Some(&pixel) = pixels.get(index as usize) else { return };
        let Some(is_closed) = head(links, index, |index| pixels[index as usize]) else { return };
        let len = follow(links, index).fold(0, |len, _| len + 1);
        if len >= self.min_len {
            let first = self.traced.point_count.atomics(thread)[0].fetch_add(len, Relaxed);
            self.traced.chains.push(thread, Chain { head: pixel, first, len, is_closed: is_closed.into() });
            let (points, mut next) = (self.points.read(thread), index as usize);
            for slot in self.traced.points.part(first as usize, len as usize).cells(thread) {
                let (point, ahead) = (points[next], links[next][AHEAD]);
                slot.set(point);
                next = ahead as usize;
            }
        }
    }
}
