//! The [`Survey`] as a kernel.

use core::ops::Range;

use super::{
    survey::{COUNTERS, EDGES_PER_SPOKE, Edges, RIMS, SPOKES, Survey, sum},
    trace::Seed,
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
const EDGES_START: u32 = SLOTS_START + EDGES_PER_SPOKE * SPOKES;

/// Fills in [`RIMS`] seeds for each peak. A block takes a peak, and a thread a spoke.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SurveyPeaks<'a> {
    pub field: DeviceField<'a>,
    pub peaks: Span<'a, Peak>,
    pub seeds: Span<'a, Seed>,
}

/// The edges of a block's spokes. Some spokes find many, so a warp shares its edges out evenly.
struct Gathered<'a, Th> {
    thread: &'a Th,
    /// The edges of this thread's spoke, and once they are shared out, of its warp.
    len: u32,
}

impl<Th: Thread> Gathered<'_, Th> {
    #[inline(always)]
    fn own_slot(&self, edge: u32) -> u32 {
        4 * edge * SPOKES + self.thread.index()
    }

    #[inline(always)]
    fn parts(&self, slot: u32) -> Shared<'_, f32, Th> {
        Shared::at(self.thread, EDGES_START + slot)
    }

    #[inline(always)]
    fn warp_slots(&self) -> Shared<'_, u32, Th> {
        Shared::at(self.thread, SLOTS_START + self.thread.warp() * LANES * EDGES_PER_SPOKE)
    }

    #[inline(always)]
    fn push(&mut self, point: EdgePoint) {
        let parts = [point.x, point.y, point.normal[0], point.normal[1]];
        unrolled::<4>(|part| self.parts(self.own_slot(self.len)).set(part as u32 * SPOKES, parts[part]));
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
            EdgePoint { x: parts.get(0), y: parts.get(SPOKES), normal: [parts.get(2 * SPOKES), parts.get(3 * SPOKES)] }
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
        const { assert!(COUNTERS == SPOKES as usize) };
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

impl Kernel for SurveyPeaks<'_> {
    fn shape(&self) -> Shape {
        Shape {
            blocks: [self.peaks.len() as u32, 1],
            threads: SPOKES,
            shared_words: EDGES_START + 4 * EDGES_PER_SPOKE * SPOKES,
        }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (peak, mut edges) = (thread.block()[0] as usize, Gathered { thread, len: 0 });
        let survey = Survey::new(self.peaks.read(thread)[peak]);
        if thread.index() < survey.spokes() {
            let (field, step) = (self.field.read(thread), survey.spoke(thread.index()));
            for (first, len) in survey.pieces() {
                for bit in set_bits(field.edges_across(step.x, step.y, step.is_upright, first, len).into()) {
                    let (x, y) = step.moved(first + bit as i32);
                    let point = field.point_of(x as u32, y as u32);
                    if edges.len < EDGES_PER_SPOKE && survey.is_facing(point) {
                        edges.push(point);
                    }
                }
            }
        }
        edges.share_out();
        // Every thread finds the same seeds, and the first few keep one each.
        let mut own = Seed::default();
        survey.run(
            &mut edges,
            #[inline(always)]
            |index, seed| own = if index == thread.index() as usize { seed } else { own },
        );
        if let Some(slot) = self.seeds.cells(thread)[peak * RIMS..][..RIMS].get(thread.index() as usize) {
            slot.set(own);
        }
    }
}
