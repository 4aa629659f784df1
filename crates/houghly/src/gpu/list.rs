//! Lists that kernels append to. One that overflows grows, and the kernel runs again.

use bytemuck::Pod;
use houghly_kernels::{list::List, simt::Span};

use super::{
    buffer::{Buffer, parts},
    queue::GpuQueue,
};
use crate::{Result, allocate::Grow};

/// Counters that start at zero and come back with a list, for its kernel to use as it likes.
pub(crate) const TALLIES: usize = 127;

/// The list's own counter and the tallies lie before the items, so that one copy fetches all.
const HEADER_WORDS: usize = 1 + TALLIES;

#[derive(Default)]
pub(crate) struct ListBuffer {
    buffer: Buffer,
    capacity: usize,
    /// The last length, as a guess at how much to fetch.
    last_len: usize,
}

/// Several lists that one launch fills, and whose lengths one copy fetches.
#[derive(Default)]
pub(crate) struct ListsBuffer {
    counts: Buffer,
    items: Buffer,
    capacities: Vec<usize>,
}

impl ListsBuffer {
    /// Runs `fill` until everything fits, and leaves the items on the device. `expected` has a length for each list.
    pub fn fill<T: Pod>(
        &mut self,
        queue: &mut GpuQueue,
        expected: &[usize],
        fill: impl Fn(&mut GpuQueue, &[List<T>]) -> Result<()>,
    ) -> Result<Vec<Span<'_, T>>> {
        self.capacities.resize(expected.len().max(self.capacities.len()), 0);
        let (counts, capacities) = (self.counts.get(queue, expected.len())?, &mut self.capacities[..expected.len()]);
        let mut lens = expected.to_vec();
        loop {
            capacities
                .iter_mut()
                .zip(&lens)
                .for_each(|(capacity, &len)| *capacity = if len > *capacity { len + len / 4 } else { *capacity });
            let lists = parts(self.items.get(queue, capacities.iter().sum())?, capacities.iter().copied());
            queue.zero(counts)?;
            fill(
                queue,
                &Vec::from_iter(lists.enumerate().map(|(index, items)| List { count: counts.part(index, 1), items })),
            )?;
            lens = queue.download(counts)?.iter().map(|&len| len as usize).collect();
            if lens.iter().zip(&*capacities).all(|(len, capacity)| len <= capacity) {
                let lists = parts(self.items.get(queue, capacities.iter().sum())?, capacities.iter().copied());
                return Ok(lists.zip(lens).map(|(items, len)| items.part(0, len)).collect());
            }
        }
    }
}

impl ListBuffer {
    /// Runs `fill` until everything fits, and leaves the items on the device.
    pub fn fill<T: Pod>(
        &mut self,
        queue: &mut GpuQueue,
        expected: usize,
        fill: impl Fn(&mut GpuQueue, List<T>) -> Result<()>,
    ) -> Result<Span<'_, T>> {
        self.capacity = self.capacity.max(expected);
        while {
            let (words, list) = Self::open(&mut self.buffer, queue, self.capacity)?;
            queue.zero(list.count)?;
            fill(queue, list)?;
            self.last_len = queue.download(words.part(0, 1))?[0] as usize;
            self.overflowed()
        } {}
        self.last(queue)
    }

    /// The items that `fill` left.
    pub fn last<T: Pod>(&mut self, queue: &GpuQueue) -> Result<Span<'_, T>> {
        Ok(Self::open(&mut self.buffer, queue, self.capacity)?.1.items.part(0, self.last_len))
    }

    /// Runs `fill` until everything fits, and fetches the items into `items`. Gives the tallies.
    pub fn collect<T: Pod>(
        &mut self,
        queue: &mut GpuQueue,
        items: &mut Vec<T>,
        fill: impl Fn(&mut GpuQueue, List<T>, Span<u32>) -> Result<()>,
    ) -> Result<[u32; TALLIES]> {
        const LEAST: usize = 512;
        self.capacity = self.capacity.max(16 * LEAST);
        loop {
            let (words, list) = Self::open::<T>(&mut self.buffer, queue, self.capacity)?;
            queue.zero(words.part(0, HEADER_WORDS))?;
            fill(queue, list, words.part(1, TALLIES))?;
            let guess = (self.last_len + self.last_len / 4).clamp(LEAST, self.capacity);
            let fetched = queue.download(words.part(0, HEADER_WORDS + guess * size_of::<T>() / 4))?;
            let (&[len, tallies @ ..], first_items) = fetched.split_first_chunk::<HEADER_WORDS>().expect("a header");
            self.last_len = len as usize;
            items.clear();
            items.extend_from_slice_or_unwind(&bytemuck::cast_slice(first_items)[..guess.min(self.last_len)]);
            if self.last_len <= self.capacity {
                if self.last_len > guess {
                    items.extend_from_slice_or_unwind(queue.download(list.items.part(guess, self.last_len - guess))?);
                }
                return Ok(tallies);
            }
            self.overflowed();
        }
    }

    /// Whether the last run lost items, in which case the next has room.
    fn overflowed(&mut self) -> bool {
        let overflowed = self.last_len > self.capacity;
        if overflowed {
            self.capacity = self.last_len + self.last_len / 4;
        }
        overflowed
    }

    fn open<'a, T: Pod>(
        buffer: &'a mut Buffer,
        queue: &GpuQueue,
        capacity: usize,
    ) -> Result<(Span<'a, u32>, List<'a, T>)> {
        const { assert!(size_of::<T>().is_multiple_of(4)) };
        let words = buffer.get::<u32>(queue, HEADER_WORDS + capacity * size_of::<T>() / 4)?;
        // SAFETY: the items lie in the buffer, after a header of 512 bytes that keeps them aligned.
        let items = unsafe { Span::new(words.address() + 4 * HEADER_WORDS, capacity) };
        Ok((words, List { count: words.part(0, 1), items }))
    }
}
