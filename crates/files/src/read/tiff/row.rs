//! From the bytes of a row to its samples.

use bytemuck::Pod;
use num_traits::{AsPrimitive, PrimInt, WrappingAdd};

use super::grid::{Grid, Predictor};

/// An unsigned integer that holds the bits of a sample, whatever they mean.
pub(super) trait Word: Pod + PrimInt + WrappingAdd + Send + Sync {
    /// The low bits of `bits`.
    fn cut(bits: u64) -> Self;
}

impl<T: Pod + PrimInt + WrappingAdd + Send + Sync> Word for T
where
    u64: AsPrimitive<T>,
{
    fn cut(bits: u64) -> Self {
        bits.as_()
    }
}

/// Fills `words` from the start of a row. [`Predictor::Float`] needs all of both, and overwrites `bytes`.
pub(super) fn unpack<T: Word>(grid: &Grid, bytes: &mut [u8], words: &mut [T]) {
    if grid.predictor == Predictor::Float {
        accumulate(bytes, grid.interleaved());
        words.fill(T::zero());
        for (significance, plane) in bytes.chunks_exact(words.len()).rev().enumerate() {
            words
                .iter_mut()
                .zip(plane)
                .for_each(|(word, &byte)| *word = *word | T::cut(byte.into()) << (8 * significance));
        }
    } else if grid.bits == 8 * size_of::<T>() {
        let length = size_of_val(words);
        bytemuck::cast_slice_mut(words).copy_from_slice(&bytes[..length]);
        if grid.is_big_endian != cfg!(target_endian = "big") {
            words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
        if grid.predictor == Predictor::Horizontal {
            accumulate(words, grid.interleaved());
        }
    } else {
        unpack_bits(bytes, grid.bits, words);
    }
}

/// Undoes differences between samples that are `step` apart.
fn accumulate<T: Word>(words: &mut [T], step: usize) {
    for band in 0..step {
        let mut sum = T::zero();
        for pixel in words.chunks_exact_mut(step) {
            sum = sum.wrapping_add(&pixel[band]);
            pixel[band] = sum;
        }
    }
}

/// Splits bytes into samples of at most 32 bits, high bit first.
fn unpack_bits<T: Word>(bytes: &[u8], bits: usize, words: &mut [T]) {
    let (mut pending, mut count, mut next) = (0u64, 0, 0);
    for word in words {
        while count < bits {
            pending = pending << 8 | u64::from(bytes[next]);
            (count, next) = (count + 8, next + 1);
        }
        count -= bits;
        *word = T::cut(pending >> count & ((1 << bits) - 1));
    }
}
