//! The points of an edge map, in raster order.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    bits::set_bits,
    edges::points::{DeviceField, EdgeField, EdgePoint, locate},
    plane::{Level, Plane},
};

use crate::{
    Result,
    cpu::{Cpu, Store, bits::Bits, vectorized},
    gpu::lane::Lane,
};

#[derive(Default)]
pub(super) struct Scratch {
    firsts: Store,
    points: Store,
    fetched_words: Store,
}

#[simd]
fn number_words<S: Simd>(_: S, words: &[u32], firsts: &mut [u32]) -> usize {
    let mut count = 0;
    for (first, word) in firsts.iter_mut().zip(words) {
        *first = count;
        count += word.count_ones();
    }
    count as usize
}

#[simd]
fn locate_rows<S: Simd, T: Level>(
    _: S,
    plane: &Plane<T>,
    bits: Bits,
    rows: std::ops::Range<usize>,
    points: &mut [EdgePoint],
) {
    let mut slots = points.iter_mut();
    for y in rows {
        for (left, &word) in (0..).step_by(64).zip(bits.row(y)) {
            for (bit, slot) in set_bits(word).zip(&mut slots) {
                *slot = locate(plane, left + bit as i32, y as i32);
            }
        }
    }
}

impl Scratch {
    pub fn list<'a, T: Level>(&'a mut self, cpu: Cpu, plane: &Plane<T>, bits: Bits<'a>) -> EdgeField<'a> {
        let (field, height) = (bits.field(), bits.size[1] as usize);
        let firsts = self.firsts.get(field.words.len());
        let count = vectorized!(cpu, number_words(field.words, firsts));
        let points = self.points.get(count);

        let (rows, mut rest) = (cpu.team.share(height, 15.0 * count as f64 / height as f64), &mut *points);
        let before_row = |y: usize| firsts.get(y * field.stride as usize).map_or(count, |&first| first as usize);
        let bands = (0..height).step_by(rows).map(|top| {
            let bottom = height.min(top + rows);
            (top..bottom, rest.split_off_mut(..before_row(bottom) - before_row(top)).expect("room for each point"))
        });
        cpu.team.for_each(bands, |(rows, points)| vectorized!(cpu, locate_rows(plane, bits, rows, points)));
        EdgeField { firsts, points, ..field }
    }

    /// Brings a field back from the GPU, where its points lie in no particular order.
    pub fn fetch(&mut self, lane: &mut Lane, field: DeviceField) -> Result<EdgeField<'_>> {
        let (words, firsts) = (self.fetched_words.get(field.firsts.len()), self.firsts.get(field.firsts.len()));
        words.copy_from_slice(lane.download(field.bits.words)?);
        firsts.copy_from_slice(lane.download(field.firsts)?);
        let (unordered, points) = (lane.download(field.points)?, self.points.get(field.points.len()));
        let mut count = 0;
        for (first, word) in firsts.iter_mut().zip(&*words) {
            let len = word.count_ones() as usize;
            points[count..count + len].copy_from_slice(&unordered[*first as usize..][..len]);
            (*first, count) = (count as u32, count + len);
        }
        Ok(EdgeField {
            words,
            stride: field.bits.stride(),
            width: field.bits.width,
            height: field.bits.height,
            firsts,
            points,
        })
    }
}
