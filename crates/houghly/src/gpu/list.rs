//! Lists that kernels append to. One that overflows grows, and the kernel runs again.

use bytemuck::Pod;
use houghly_kernels::{list::List, simt::Span};

use super::{buffer::Buffer, queue::GpuQueue};
use crate::{Result, allocate::Grow};

/// The list's counter lies before the items, so that one copy fetches both. This many words keep them aligned.
const HEADER_WORDS: usize = 4;

/// The fewest items that are fetched before their number is known.
const LEAST_GUESS: usize = 512;

#[derive(Default)]
pub(crate) struct ListBuffer {
    buffer: Buffer,
    capacity: usize,
    /// The last length, as a guess at how much to fetch.
    last_len: usize,
}

impl ListBuffer {
    /// Makes room for so many items, which saves a first call its second run.
    pub fn expecting(&mut self, len: usize) -> &mut Self {
        self.capacity = self.capacity.max(len);
        self
    }

    /// An empty list with room for so many items, which stays on the device.
    pub fn open<T: Pod>(&mut self, queue: &mut GpuQueue, capacity: usize) -> Result<List<'_, T>> {
        Ok(Self::words_and_list(&mut self.buffer, queue, capacity)?.1)
    }

    /// Runs `fill` until everything fits, and fetches the items into `items`.
    pub fn collect<T: Pod>(
        &mut self,
        queue: &mut GpuQueue,
        items: &mut Vec<T>,
        mut fill: impl FnMut(&mut GpuQueue, List<T>) -> Result<()>,
    ) -> Result<()> {
        self.expecting(16 * LEAST_GUESS);
        loop {
            let (words, list) = Self::words_and_list::<T>(&mut self.buffer, queue, self.capacity)?;
            fill(queue, list)?;
            let guess = (self.last_len + self.last_len / 4).clamp(LEAST_GUESS, self.capacity);
            let fetched = queue.download(words.part(0, HEADER_WORDS + guess * size_of::<T>() / 4))?;
            self.last_len = fetched[0] as usize;
            if self.last_len <= self.capacity {
                items.clear();
                let first_items: &[T] = bytemuck::cast_slice(&fetched[HEADER_WORDS..]);
                items.extend_from_slice_or_unwind(&first_items[..guess.min(self.last_len)]);
                if self.last_len > guess {
                    items.extend_from_slice_or_unwind(queue.download(list.items.part(guess, self.last_len - guess))?);
                }
                return Ok(());
            }
            self.capacity = self.last_len + self.last_len / 4;
        }
    }

    fn words_and_list<'a, T: Pod>(
        buffer: &'a mut Buffer,
        queue: &mut GpuQueue,
        capacity: usize,
    ) -> Result<(Span<'a, u32>, List<'a, T>)> {
        const { assert!(size_of::<T>().is_multiple_of(4) && align_of::<T>() <= 4 * HEADER_WORDS) };
        let words = buffer.get::<u32>(queue, HEADER_WORDS + capacity * size_of::<T>() / 4)?;
        // SAFETY: the items lie in the buffer, after a header that keeps them aligned.
        let items = unsafe { Span::new(words.address() + 4 * HEADER_WORDS, capacity) };
        queue.zero(words.part(0, 1))?;
        Ok((words, List { count: words.part(0, 1), items }))
    }
}
