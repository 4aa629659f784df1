//! Bit maps on the host, and their conversion from and to bytes.

use std::mem::MaybeUninit;

use fearless_simd::{mask8x64, prelude::*, u8x64};
use fearless_simd_macros::simd;
use houghly_kernels::edges::points::EdgeField;

use super::{
    Cpu, Store,
    grey::flag_bytes,
    memory::{Streamer, prefetch_beyond},
    vectorized,
};
use crate::{Image, MapMut};

/// A map this large outgrows the caches, so it is written around them.
const STREAMED_PIXELS: usize = 1 << 23;

/// A bit to a pixel, inside a border of zero words that spares neighbourhoods their bounds tests.
pub(crate) struct BitMap<'a> {
    pub words: &'a mut [u64],
    pub size: [u32; 2],
}

impl<'a> BitMap<'a> {
    /// A map whose rows are yet to be written, each with the zero word at its ends.
    pub fn new(store: &'a mut Store, size: [u32; 2]) -> Self {
        let stride = Self::stride_for(size[0]);
        let words = store.get(stride * (size[1] as usize + 2));
        words[..stride].fill(0);
        words[stride * (size[1] as usize + 1)..].fill(0);
        Self { words, size }
    }

    fn stride_for(width: u32) -> usize {
        width.div_ceil(64) as usize + 2
    }

    pub fn stride(&self) -> usize {
        Self::stride_for(self.size[0])
    }

    /// The image's rows, with the zero words at their ends.
    pub fn rows_mut(&mut self) -> &mut [u64] {
        let (stride, len) = (self.stride(), self.words.len());
        &mut self.words[stride..len - stride]
    }

    /// The pixels of a row and no more.
    pub fn inner(row: &mut [u64]) -> &mut [u64] {
        let [first, inner @ .., last] = row else { unreachable!("a row has two border words") };
        (*first, *last) = (0, 0);
        inner
    }

    pub fn view(self) -> Bits<'a> {
        let stride = self.stride();
        Bits { words: &self.words[stride + 1..], stride, size: self.size }
    }
}

/// Rows of bits, `stride` words apart.
#[derive(Clone, Copy)]
pub(crate) struct Bits<'a> {
    pub words: &'a [u64],
    pub stride: usize,
    pub size: [u32; 2],
}

impl<'a> Bits<'a> {
    #[inline(always)]
    pub fn row(&self, y: usize) -> &'a [u64] {
        &self.words[y * self.stride..][..self.size[0].div_ceil(64) as usize]
    }

    /// The bits as a field with no points.
    pub fn field(&self) -> EdgeField<'a> {
        let (words, [width, height]) = (bytemuck::cast_slice(self.words), self.size);
        EdgeField { words, stride: 2 * self.stride as u32, width, height, firsts: &[], points: &[] }
    }

    /// Writes the rows to a map as 0 and 255.
    pub fn expand(&self, cpu: Cpu, map: &mut MapMut) {
        let rows = cpu.team.share(map.height, 0.06 * map.width as f64);
        let is_large = map.width * map.height >= STREAMED_PIXELS;
        cpu.team.for_each(map.bands(rows).enumerate(), |(index, mut band)| {
            let (streamer, mut bytes) = (Streamer, [MaybeUninit::uninit(); 4096]);
            for y in 0..band.height {
                let (words, row) = (self.row(index * rows + y), band.row(y));
                if !is_large {
                    prefetch_beyond(row);
                    vectorized!(cpu, expand_row(words, row));
                    continue;
                }
                for (words, part) in words.chunks(bytes.len() / 64).zip(row.chunks_mut(bytes.len())) {
                    let bytes = &mut bytes[..part.len()];
                    vectorized!(cpu, expand_row(words, bytes));
                    // SAFETY: `expand_row` wrote all of them.
                    streamer.copy(unsafe { bytes.assume_init_ref() }, part);
                }
            }
        });
    }
}

#[inline(always)]
pub(crate) fn expand_word<S: Simd>(simd: S, word: u64) -> [u8; 64] {
    mask8x64::from_bitmask(simd, word).to_vector().cast_unsigned().to_array()
}

#[simd]
fn expand_row<S: Simd>(simd: S, words: &[u64], bytes: &mut [MaybeUninit<u8>]) {
    let (chunks, tail) = bytes.as_chunks_mut::<64>();
    for (chunk, &word) in chunks.iter_mut().zip(words) {
        chunk.write_copy_of_slice(&expand_word(simd, word));
    }
    tail.write_copy_of_slice(&expand_word(simd, words[words.len() - 1])[..tail.len()]);
}

/// A bit for each of 64 bytes that is not zero.
#[inline(always)]
fn non_zero<S: Simd>(simd: S, bytes: &[u8; 64]) -> u64 {
    !u8x64::load_array_ref(simd, bytes).simd_eq(0).to_bitmask()
}

#[simd]
fn pack_bytes<S: Simd>(simd: S, bytes: &[u8], words: &mut [u64], combine: impl Fn(u64, u64) -> u64) {
    let (chunks, tail) = bytes.as_chunks::<64>();
    for (word, chunk) in words.iter_mut().zip(chunks) {
        prefetch_beyond(chunk);
        *word = combine(*word, non_zero(simd, chunk));
    }
    if let Some(word) = words.get_mut(chunks.len()) {
        let bits = match bytes.last_chunk() {
            Some(last) => non_zero(simd, last) >> (64 - tail.len()),
            None => tail.iter().rev().fold(0, |bits, &byte| bits << 1 | u64::from(byte != 0)),
        };
        *word = combine(*word, bits);
    }
}

fn pack_flags(cpu: Cpu, map: &Image, y: usize, words: &mut [u64], combine: impl Fn(u64, u64) -> u64) {
    if let Some(bytes) = flag_bytes(map, y) {
        return vectorized!(cpu, pack_bytes(bytes, words, combine));
    }
    let (pixels, width) = (map.pixels(), map.size()[0]);
    for (left, word) in (0..width).step_by(64).zip(words) {
        let bits =
            (left..width.min(left + 64)).rev().fold(0, |bits, x| bits << 1 | u64::from(pixels.is_set(x, y as u32)));
        *word = combine(*word, bits);
    }
}

/// Packs row `y` of a host edge map, leaving out what `mask` hides.
pub(crate) fn pack_row(cpu: Cpu, map: &Image, mask: Option<&Image>, y: usize, words: &mut [u64]) {
    pack_flags(cpu, map, y, words, |_, new| new);
    if let Some(mask) = mask {
        pack_flags(cpu, mask, y, words, |edges, visible| edges & visible);
    }
}

/// About how long a row of an edge map takes to pack.
pub(crate) fn row_packing_nanoseconds(map: &Image) -> f64 {
    0.08 * map.width() as f64
}

/// Packs a host edge map, leaving out what `mask` hides.
pub(crate) fn pack<'a>(cpu: Cpu, map: &Image, mask: Option<&Image>, store: &'a mut Store) -> Bits<'a> {
    let mut bits = BitMap::new(store, map.size());
    let (stride, rows) = (bits.stride(), cpu.team.share(map.height(), row_packing_nanoseconds(map)));
    cpu.team.for_each(bits.rows_mut().chunks_mut(rows * stride).enumerate(), |(index, band)| {
        for (y, row) in (index * rows..).zip(band.chunks_mut(stride)) {
            pack_row(cpu, map, mask, y, BitMap::inner(row));
        }
    });
    bits.view()
}

/// The pixels of a row of a field, 64 to a word.
#[inline(always)]
pub(crate) fn words_of(field: EdgeField<'_>, y: usize) -> impl Iterator<Item = u64> {
    let halves = &field.words[y * field.stride as usize..][..2 * field.width.div_ceil(64) as usize];
    halves.as_chunks().0.iter().map(|&[low, high]| u64::from(low) | u64::from(high) << 32)
}
