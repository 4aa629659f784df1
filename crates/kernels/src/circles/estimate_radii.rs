//! The [`RadiusEstimator`] as a kernel.

use core::ops::Range;

use super::{
    radius_histogram::{COUNTERS, EDGES_PER_RAY, Edges, RADII_PER_PEAK, RAYS, RadiusEstimator, sum},
    refine::Candidate,
    vote::Peak,
};
use crate::{
    bits::set_bits,
    edges::points::{DeviceField, EdgePoint},
    simt::{Kernel, LANES, Shape, Shared, Span, Thread, strided, unrolled},
};

/// Shared memory holds the block's sums, then the counters, then where each edge is, then the edges.
const COUNTERS_START: u32 = 64;
const SLOTS_START: u32 = COUNTERS_START + COUNTERS as u32;
const EDGES_START: u32 = SLOTS_START + EDGES_PER_RAY * RAYS;

/// Fills in [`RADII_PER_PEAK`] candidates for each peak. A block takes a peak, and a thread a ray.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct EstimateRadii<'a> {
    pub field: DeviceField<'a>,
    pub peaks: Span<'a, Peak>,
    pub candidates: Span<'a, Candidate>,
}

/// The edges of a block's rays. Some rays find many, so a warp shares its edges out evenly.
struct Gathered<'a, Th> {
    thread: &'a Th,
    /// The edges of this thread's ray, and once they are shared out, of its warp.
    len: u32,
}

impl<Th: Thread> Gathered<'_, Th> {
    #[inline(always)]
    fn own_slot(&self, edge: u32) -> u32 {
        4 * edge * RAYS + self.thread.index()
    }

    #[inline(always)]
    fn parts(&self, slot: u32) -> Shared<'_, f32, Th> {
        Shared::at(self.thread, EDGES_START + slot)
    }

    #[inline(always)]
    fn warp_slots(&self) -> Shared<'_, u32, Th> {
        Shared::at(self.thread, SLOTS_START + self.thread.warp() * LANES * EDGES_PER_RAY)
    }

    #[inline(always)]
    fn push(&mut self, point: EdgePoint) {
        let parts = [point.x, point.y, point.normal[0], point.normal[1]];
        unrolled::<4>(|part| self.parts(self.own_slot(self.len)).set(part as u32 * RAYS, parts[part]));
        self.len += 1;
    }

    #[inline(always)]
    fn share_out(&mut self) {
        let (before, total) = self.thread.prefix_sum(self.len);
        for edge in 0..self.len {
            self.warp_slots().set(before + edge, self.own_slot(edge));
        }
        self.len = total;
        self.thread.sync_warp();
    }

    #[inline(always)]
    fn points(&self) -> impl Iterator<Item = EdgePoint> {
        strided(self.thread.lane(), self.len, LANES).map(move |edge| {
            let parts = self.parts(self.warp_slots().get(edge));
            EdgePoint { x: parts.get(0), y: parts.get(RAYS), normal: [parts.get(2 * RAYS), parts.get(3 * RAYS)] }
        })
    }

    #[inline(always)]
    fn counters(&self) -> Shared<'_, u32, Th> {
        Shared::at(self.thread, COUNTERS_START)
    }
}

impl<Th: Thread> Edges for Gathered<'_, Th> {
    #[inline(always)]
    fn sum<const N: usize>(&self, terms: impl Fn(EdgePoint) -> [i32; N]) -> [i64; N] {
        self.thread.block_sums(sum(self.points().map(terms)))
    }

    #[inline(always)]
    fn count(&mut self, counter_of: impl Fn(EdgePoint) -> u32) {
        const { assert!(COUNTERS == RAYS as usize) };
        self.thread.sync();
        self.counters().set(self.thread.index(), 0);
        self.thread.sync();
        for counter in self.points().map(counter_of).filter(|&counter| counter < COUNTERS as u32) {
            self.counters().add(counter, 1);
        }
        self.thread.sync();
    }

    #[inline(always)]
    fn counter(&self, index: u32) -> u32 {
        self.counters().get(index)
    }

    #[inline(always)]
    fn most(&self, bins: Range<u32>, key: impl Fn(u32) -> u32) -> u32 {
        let mut most = 0;
        for bin in strided(bins.start + self.thread.lane(), bins.end, LANES) {
            most = most.max(key(bin));
        }
        for distance in [1, 2, 4, 8, 16] {
            most = most.max(self.thread.shuffle(most, self.thread.lane() ^ distance));
        }
        most
    }
}

impl Kernel for EstimateRadii<'_> {
    fn shape(&self) -> Shape {
        Shape {
            blocks: [self.peaks.len() as u32, 1],
            threads: RAYS,
            shared_words: EDGES_START + 4 * EDGES_PER_RAY * RAYS,
        }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (peak, mut edges) = (thread.block()[0] as usize, Gathered { thread, len: 0 });
        let estimator = RadiusEstimator::new(self.peaks.read(thread)[peak]);
        if thread.index() < estimator.rays() {
            let (field, scan) = (self.field.read(thread), estimator.ray(thread.index()));
            for (first, len) in estimator.pieces() {
                for bit in set_bits(field.edges_across(scan.x, scan.y, scan.is_along_row, first, len).into()) {
                    let (x, y) = scan.moved(first + bit as i32);
                    let point = field.point_of(x as u32, y as u32);
                    if edges.len < EDGES_PER_RAY && estimator.is_facing(point) {
                        edges.push(point);
                    }
                }
            }
        }
        edges.share_out();
        // Every thread finds the same candidates, and the first few keep one each.
        let mut own = Candidate::default();
        estimator.run(
            &mut edges,
            #[inline(always)]
            |index, candidate| own = if index == thread.index() as usize { candidate } else { own },
        );
        if let Some(slot) =
            self.candidates.cells(thread)[peak * RADII_PER_PEAK..][..RADII_PER_PEAK].get(thread.index() as usize)
        {
            slot.set(own);
        }
    }
}
