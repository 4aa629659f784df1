//! The outline search with a channel for each direction: see `houghly_kernels::outlines::directions`.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::points::EdgePoint,
    outlines::{
        BORDER, Hit,
        directions::{MarkDirections, SearchGrid, WeighDirections, around, evidence},
    },
    simt::Span,
};

use super::{Bank, cpu, gpu, map};
use crate::{
    Result,
    cpu::{Cpu, Store, vectorized},
    gpu::{
        buffer::{Buffer, adjoining},
        queue::GpuQueue,
    },
};

#[derive(Default)]
pub(crate) struct Scratch {
    evidence: Evidence,
    search: cpu::Scratch,
    map: map::cpu::Scratch,
}

impl Scratch {
    /// Sets `hits` to those of a bank among edge points, in no particular order.
    pub fn search(&mut self, cpu: Cpu, grid: &SearchGrid, points: &[EdgePoint], bank: &Bank, hits: &mut Vec<Hit>) {
        self.search.search(cpu, &grid.area, self.evidence.plane(cpu, grid, points), bank, hits);
    }

    /// The [`map`] of a bank's best outlines among edge points.
    pub fn map(&mut self, cpu: Cpu, grid: &SearchGrid, points: &[EdgePoint], bank: &Bank) -> &[u32] {
        self.map
            .map(cpu, map::cpu::SearchInputs { area: grid.area, plane: self.evidence.plane(cpu, grid, points), bank })
    }
}

#[derive(Default)]
struct Evidence {
    words: Store,
    directions: Store,
    plane: Store,
}

impl Evidence {
    fn plane(&mut self, cpu: Cpu, grid: &SearchGrid, points: &[EdgePoint]) -> &[u8] {
        let (area, words) = (grid.area, self.words.get(grid.word_count()));
        words.fill(0);
        vectorized!(cpu, mark(grid, points, words));
        let ([width, height], stride) = (area.size.map(|side| side as usize), area.stride() as usize);
        let (near, far) = self.directions.get(2 * width * height).split_at_mut(width * height);
        vectorized!(cpu, spread(words, width, near, far));

        let (plane, channel_len) = (self.plane.get(area.plane_len()), area.channel_rows() as usize * stride);
        let team = cpu.team.for_work(0.5 * plane.len() as f64);
        team.for_each(plane.chunks_mut(channel_len).enumerate(), |(channel, rows)| {
            rows.fill(0);
            let rows = rows.chunks_mut(stride).skip(BORDER[1] as usize);
            for (row, (near, far)) in rows.zip(near.chunks(width).zip(far.chunks(width))) {
                vectorized!(cpu, weigh(near, far, channel as u32, &mut row[BORDER[0] as usize..]));
            }
        });
        plane
    }
}

#[simd]
fn mark<S: Simd>(_: S, grid: &SearchGrid, points: &[EdgePoint], words: &mut [u32]) {
    const RUN: usize = 64;
    for run in points.chunks(RUN) {
        let (mut places, mut bits) = ([0; RUN], [0; RUN]);
        for (index, &point) in (0..RUN).zip(run) {
            (places[index], bits[index]) = grid.mark(point);
        }
        places.iter().zip(bits).for_each(|(&place, bits)| words[place] |= bits);
    }
}

#[simd]
fn spread<S: Simd>(_: S, words: &[u32], width: usize, near: &mut [u32], far: &mut [u32]) {
    let pairs = words.as_chunks::<2>().0;
    for (y, (near, far)) in near.chunks_exact_mut(width).zip(far.chunks_exact_mut(width)).enumerate() {
        let row = |down: usize| [0, 1].map(|next| &pairs[(2 * y + down) * (width + 1) + next..][..width]);
        let rows = [row(0), row(1), row(2), row(3)];
        for x in 0..width {
            [near[x], far[x]] = around(
                #[inline(always)]
                |across, down| rows[down][across / 2][x][across % 2],
            );
        }
    }
}

#[simd]
fn weigh<S: Simd>(_: S, near: &[u32], far: &[u32], channel: u32, row: &mut [u8]) {
    for ((byte, &near), &far) in row.iter_mut().zip(near).zip(far) {
        *byte = evidence([near, far], channel);
    }
}

#[derive(Default)]
pub(crate) struct GpuScratch {
    words: Buffer,
    search: gpu::Scratch,
    map: map::gpu::Scratch,
}

impl GpuScratch {
    /// Sets each of `hits` to those of a bank among one grid's edge points, in no particular order.
    pub fn search(
        &mut self,
        queue: &mut GpuQueue,
        grids: &[SearchGrid],
        points: &[Span<EdgePoint>],
        bank: &Bank,
        hits: &mut [&mut Vec<Hit>],
    ) -> Result<()> {
        let fill =
            |queue: &mut GpuQueue, planes: &[Span<u32>]| fill_planes(queue, grids, points, &mut self.words, planes);
        self.search.search(queue, &Vec::from_iter(grids.iter().map(|grid| grid.area)), fill, bank, hits)
    }

    /// Queues the [`map`] of a bank's best outlines among edge points.
    pub fn map(
        &mut self,
        queue: &mut GpuQueue,
        grid: SearchGrid,
        points: Span<EdgePoint>,
        bank: &Bank,
    ) -> Result<Span<'_, u32>> {
        let fill = |queue: &mut GpuQueue, planes: &[Span<u32>]| {
            fill_planes(queue, &[grid], &[points], &mut self.words, planes)
        };
        let inputs = self.search.loader.load(queue, &[grid.area], fill, bank)?[0];
        self.map.map(queue, inputs)
    }
}

fn fill_planes(
    queue: &mut GpuQueue,
    grids: &[SearchGrid],
    points: &[Span<EdgePoint>],
    words: &mut Buffer,
    planes: &[Span<u32>],
) -> Result<()> {
    let words = words.spans(queue, grids.iter().map(SearchGrid::word_count))?;
    queue.zero(adjoining(words.iter().copied()))?;
    let jobs = grids.iter().copied().zip(words);
    queue.launch_all(jobs.clone().zip(points).map(|((grid, words), &points)| MarkDirections {
        grid,
        points,
        words,
    }))?;
    queue.launch_all(jobs.zip(planes).map(|((grid, words), plane)| WeighDirections {
        grid,
        words,
        plane: plane.cast(),
    }))
}
