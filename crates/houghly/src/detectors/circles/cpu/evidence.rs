//! `evidence` at every place of a plane, a row at a time and a byte to a lane.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    circles::evidence::{BLANK, weigh},
    edges::points::EdgeField,
    outlines::BORDER,
};

use crate::cpu::{
    Cpu, Store,
    bits::{expand_word, words_of},
    vectorized,
};

/// The blank bytes on each side of an unpacked row.
const PAD: usize = 64;

/// Fills a plane whose rows are `stride` apart.
pub(in crate::detectors::circles) fn fill(
    cpu: Cpu,
    field: &EdgeField,
    plane: &mut [u8],
    stride: usize,
    rows: &mut Vec<Store>,
) {
    let share = cpu.team.share(plane.len() / stride, 0.5 * stride as f64);
    cpu.team.for_each_with(rows, plane.chunks_mut(share * stride).enumerate(), |store, (index, band)| {
        band.fill(BLANK as u8);
        for (y, bytes) in ((index * share) as i32 - BORDER[1] as i32..).zip(band.chunks_mut(stride)) {
            if field.contains(0, y) {
                vectorized!(cpu, fill_row(field, y, store, &mut bytes[BORDER[0] as usize..][..field.width as usize]));
            }
        }
    });
}

/// Sets each byte to how many of some rows have an edge there.
#[inline(always)]
fn count_down<S: Simd>(simd: S, field: &EdgeField, rows: &[i32], counts: &mut [u8]) {
    counts.fill(0);
    for &y in rows.iter().filter(|&&y| field.contains(0, y)) {
        for (counts, word) in counts[PAD..].as_chunks_mut::<64>().0.iter_mut().zip(words_of(*field, y as usize)) {
            counts.iter_mut().zip(expand_word(simd, word)).for_each(|(count, byte)| *count += byte & 1);
        }
    }
}

#[simd]
fn fill_row<S: Simd>(simd: S, field: &EdgeField, y: i32, store: &mut Store, row: &mut [u8]) {
    let (len, padded) = (row.len(), row.len().next_multiple_of(64) + 2 * PAD);
    let (here, rest) = store.get(3 * padded).split_at_mut(padded);
    let (next, around) = rest.split_at_mut(padded);
    count_down(simd, field, &[y], here);
    count_down(simd, field, &[y - 1, y + 1], next);
    count_down(simd, field, &[y - 6, y - 3, y + 3, y + 6], around);
    row.fill(0);
    for start in PAD - 7..=PAD + 7 {
        row.iter_mut().zip(&around[start..]).for_each(|(count, more)| *count += more);
    }
    let (left, middle, right) = (&here[PAD - 1..][..len], &here[PAD..][..len], &here[PAD + 1..][..len]);
    let next = &next[PAD..][..len];
    for x in 0..len {
        row[x] = weigh(middle[x] != 0, left[x] | right[x] | next[x] != 0, row[x]);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;
    use houghly_kernels::circles::evidence::evidence;

    use super::*;
    use crate::{Image, cpu::bits::pack, cpu::team::Team, testing::levels};

    #[test]
    fn rows_equal_the_rule_for_each_place() {
        let mut rng = fastrand::Rng::with_seed(0);
        for (width, height, one_in) in [(1, 1, 1), (63, 9, 2), (64, 20, 9), (130, 17, 1), (200, 30, 4)] {
            let (pixels, mut store) =
                (Vec::from_iter((0..width * height).map(|_| rng.u8(..one_in) == 0)), Store::default());
            let map = Image::new(&pixels, width, height, 1).unwrap();
            let (stride, rows) = (width + 2 * BORDER[0] as usize, height + 2 * BORDER[1] as usize);
            for level in levels().into_iter().map(|(_, level)| level).chain([Level::new()]) {
                let cpu = Cpu { level, team: Team::eager(2) };
                let (field, mut plane) = (pack(cpu, &map, None, &mut store).field(), vec![99; stride * rows]);
                fill(cpu, &field, &mut plane, stride, &mut Vec::new());
                let plain = |index| evidence(&field, (index % stride) as u32, (index / stride) as u32);
                assert_eq!(plane, Vec::from_iter((0..stride * rows).map(plain)));
            }
        }
    }
}
