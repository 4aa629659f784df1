//! The points of an edge map, in raster order.

use std::{hint::select_unpredictable, ops::Range};

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    bits::set_bits,
    edges::{
        field::GradientField,
        gradient::Gradient,
        orientation::orient,
        points::{DeviceField, EdgeField, EdgePoint, is_crossed_by_row, locate},
    },
    plane::{Level, Value},
    simt::unrolled,
};

use super::gradients;
use crate::{
    Result,
    cpu::{Cpu, Store, bits::Bits, vectorized},
    gpu::queue::GpuQueue,
};

#[derive(Default)]
pub(super) struct Scratch {
    rows: Vec<Rows>,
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

/// Points are gathered this many at a time, and then located in vectors.
const RUN: usize = 64;

/// The gradients of three rows, which cost less to compute everywhere than to pick out.
#[derive(Default)]
struct Rows {
    source: gradients::Scratch,
    gradients: Store,
}

/// What `locate` needs of each point of a run: x, y, and dx and dy before, at and after it.
type Gathered = [[f32; RUN]; 8];

impl Rows {
    fn locate<T: Level>(
        &mut self,
        cpu: Cpu,
        field: &GradientField<T>,
        bits: Bits,
        rows: Range<usize>,
        mut points: &mut [EdgePoint],
    ) {
        let (len, last) = (64 * bits.row(0).len(), bits.size.map(|side| side - 1));
        let gradients = self.gradients.get::<f32>(6 * len);
        let (mut gathered, mut count, mut computed) = ([[0.0; RUN]; 8], 0, 0);
        for y in rows.filter(|&y| bits.row(y).iter().any(|&word| word != 0)) {
            let (above, below) = (y.saturating_sub(1), (y + 1).min(last[1] as usize));
            for row in above.max(computed)..=below {
                let (dx, dy) = gradients[row % 3 * 2 * len..][..2 * len].split_at_mut(len);
                let as_floats = |found: Gradient<T::Value>, is_masked: bool| {
                    (if is_masked { f32::NAN } else { found.dx.to_f32() }, found.dy.to_f32(), ())
                };
                self.source.fill(cpu, field, row as i32, as_floats, (dx, dy, &mut vec![(); len]));
            }
            computed = below + 1;
            let starts = [above, y, below].map(|row| row % 3 * 2 * len);
            vectorized!(
                cpu,
                gather_row(bits.row(y), y, gradients, starts, last, &mut gathered, &mut count, &mut points)
            );
        }
        vectorized!(cpu, locate_run(&gathered, last, points));
    }
}

/// Adds a row's points to the run, and moves each full run to the front of `points`.
#[simd]
#[allow(clippy::too_many_arguments)]
fn gather_row<S: Simd>(
    simd: S,
    words: &[u64],
    y: usize,
    gradients: &[f32],
    [above, level, below]: [usize; 3],
    last: [u32; 2],
    gathered: &mut Gathered,
    count: &mut usize,
    points: &mut &mut [EdgePoint],
) {
    let (len, mut slot) = (64 * words.len(), *count);
    for (left, &word) in (0..).step_by(64).zip(words) {
        for x in set_bits(word).map(|bit| left + bit as usize) {
            let at = Gradient { dx: gradients[level + x], dy: gradients[level + len + x] };
            let along_row = (level + x.saturating_sub(1), level + (x + 1).min(last[0] as usize));
            let (before, after) = select_unpredictable(is_crossed_by_row(at), along_row, (above + x, below + x));
            let (before, after) =
                ([gradients[before], gradients[before + len]], [gradients[after], gradients[after + len]]);
            let values = [x as i32 as f32, y as i32 as f32, before[0], before[1], at.dx, at.dy, after[0], after[1]];
            unrolled::<8>(|index| gathered[index][slot % RUN] = values[index]);
            slot += 1;
            if slot == RUN {
                locate_run(simd, gathered, last, points.split_off_mut(..RUN).expect("room for each point"));
                slot = 0;
            }
        }
    }
    *count = slot;
}

#[simd]
fn locate_run<S: Simd>(_: S, gathered: &Gathered, [right, bottom]: [u32; 2], points: &mut [EdgePoint]) {
    let mut located = [[0.0; RUN]; 4];
    for i in 0..RUN {
        let gradient = |first: usize| Gradient { dx: gathered[first][i], dy: gathered[first + 1][i] };
        let point = locate(
            [gathered[0][i], gathered[1][i]],
            [gradient(2), gradient(4), gradient(6)],
            [right as f32, bottom as f32],
        );
        [located[0][i], located[1][i], located[2][i], located[3][i]] =
            [point.x, point.y, point.normal[0], point.normal[1]];
    }
    for (i, point) in (0..RUN).zip(points) {
        *point = EdgePoint { x: located[0][i], y: located[1][i], normal: [located[2][i], located[3][i]] };
    }
}

impl Scratch {
    pub fn list<'a, T: Level>(&'a mut self, cpu: Cpu, gradients: &GradientField<T>, bits: Bits<'a>) -> EdgeField<'a> {
        self.fill(cpu, bits, |scratch, rows, points| scratch.locate(cpu, gradients, bits, rows, points))
    }

    /// The points of a bare edge map.
    pub fn orient<'a>(&'a mut self, cpu: Cpu, bits: Bits<'a>) -> EdgeField<'a> {
        self.fill(cpu, bits, |_, rows, points| {
            let words = rows.flat_map(|y| (0..).step_by(64).zip(bits.row(y)).map(move |(left, &word)| (left, y, word)));
            let pixels = words.flat_map(|(left, y, word)| set_bits(word).map(move |bit| (left + bit as i32, y as i32)));
            let map = bits.field();
            pixels.zip(points).for_each(|((x, y), point)| *point = orient(&map, x, y));
        })
    }

    /// `of_band` gives the points of some rows.
    fn fill<'a>(
        &'a mut self,
        cpu: Cpu,
        bits: Bits<'a>,
        of_band: impl Fn(&mut Rows, Range<usize>, &mut [EdgePoint]) + Sync,
    ) -> EdgeField<'a> {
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
        cpu.team.for_each_with(&mut self.rows, bands, |scratch, (rows, points)| of_band(scratch, rows, points));
        EdgeField { firsts, points, ..field }
    }

    /// Brings a field back from the GPU, where its points lie in no particular order.
    pub fn fetch(&mut self, queue: &mut GpuQueue, field: DeviceField) -> Result<EdgeField<'_>> {
        let (words, firsts) = (self.fetched_words.get(field.firsts.len()), self.firsts.get(field.firsts.len()));
        words.copy_from_slice(queue.download(field.bits.words)?);
        firsts.copy_from_slice(queue.download(field.firsts)?);
        let (unordered, points) = (queue.download(field.points)?, self.points.get(field.points.len()));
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
