//! Shares the growing of a binary map's runs between threads.
//!
//! The image is cut into bands, whose runs start in the middle half and may reach the rims. It is
//! then cut again, half a band lower, for the other rows. So no two threads want the same pixel,
//! a seam cuts only long runs, and nothing depends on the number of threads.

use std::{mem, ops::Range};

use fearless_simd::{prelude::*, u8x64};
use fearless_simd_macros::simd;
use houghly_kernels::edges::points::EdgeField;

use super::{params::*, piece::Piece, run::Follower, seams::Seams};
use crate::{
    allocate::Grow,
    cpu::{
        Cpu, Store,
        bits::{expand_word, words_of},
        vectorized,
    },
};

/// Rows above and below the image, for a look around its outermost pixels.
const BLANK_ROWS: usize = 4;

/// About what growing takes for each pixel of a photograph.
const PIXEL_NANOSECONDS: f64 = 5.0;

/// The bits of a pixel's mark: no piece has taken it, it is an edge, and no run has reached it.
pub(super) const FREE: u8 = 1;
pub(super) const EDGE: u8 = 2;
pub(super) const UNTRIED: u8 = 4;
const FRESH: u8 = FREE | EDGE | UNTRIED;

/// The rows that one thread has to itself.
pub(super) struct Band<'a> {
    pub field: EdgeField<'a>,
    /// A byte to a pixel. Rows end in 64 blanks or more, so a run stops before it wraps round.
    pub marks: &'a mut [u8],
    pub stride: usize,
    /// Whether runs will start on its rims later.
    pub has_second_pass: bool,
    /// The first row, counting from the blank ones above the image.
    top: usize,
}

impl Band<'_> {
    /// Where a pixel's mark is.
    #[inline(always)]
    pub fn index(&self, [x, y]: [i32; 2]) -> usize {
        (y as usize + BLANK_ROWS - self.top) * self.stride + x as usize
    }

    /// Which of 64 pixels are edges that no run has reached.
    #[inline(always)]
    fn fresh<S: Simd>(&self, simd: S, index: usize) -> u64 {
        self.load(simd, index, 0).simd_eq(FRESH).to_bitmask()
    }

    /// The marks of 64 pixels.
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S, index: usize, offset: isize) -> u8x64<S> {
        u8x64::load_array_ref(
            simd,
            self.marks[index.wrapping_add_signed(offset)..].first_chunk().expect("a blank border"),
        )
    }
}

#[simd]
fn place_seams<'a, S: Simd>(_: S, seams: &'a mut Seams, field: &EdgeField) -> &'a [usize] {
    seams.cut(field, BLANK_ROWS)
}

#[simd]
fn mark_edges<S: Simd>(simd: S, band: &mut Band) {
    for (row, marks) in (band.top..).zip(band.marks.chunks_mut(band.stride)) {
        marks.fill(0);
        if let Some(y) = row.checked_sub(BLANK_ROWS).filter(|&y| y < band.field.height as usize) {
            for (marks, word) in marks.as_chunks_mut::<64>().0.iter_mut().zip(words_of(band.field, y)) {
                *marks = (u8x64::load_array_ref(simd, &expand_word(simd, word)) & FRESH).to_array();
            }
        }
    }
}

/// Which of the 64 pixels from `start` lie midway between two free edges that are `radius` steps away.
#[inline(always)]
fn between_edges<S: Simd>(simd: S, band: &Band, start: usize, radius: isize) -> u64 {
    let (stride, mut found) = (band.stride as isize, u8x64::splat(simd, 0));
    for turn in -radius..radius {
        for (ahead, aside) in [(turn * stride + radius, stride), (radius * stride - turn, -1)] {
            // At some slopes, such as one in four, no pixel has its neighbours exactly opposite.
            found |= band.load(simd, start, -ahead)
                & (band.load(simd, start, ahead) | band.load(simd, start, ahead + aside));
        }
    }
    (found & FREE).simd_eq(FREE).to_bitmask()
}

/// Grows a run from each edge of `rows` that none has reached, if the edge looks straight there.
#[simd]
fn grow_band<S: Simd>(simd: S, band: &mut Band, rows: Range<usize>, max_gap: f64, pieces: &mut Vec<Piece>) {
    let (mut run, field) = (Follower::default(), band.field);
    let in_image = |row: usize| row.saturating_sub(BLANK_ROWS).min(field.height as usize);
    for y in in_image(rows.start)..in_image(rows.end) {
        for left in (0..field.width as i32).step_by(64) {
            let start = band.index([left, y as i32]);
            let mut seeds = band.fresh(simd, start);
            if seeds != 0 {
                seeds &= between_edges(simd, band, start, SEED_RADIUS)
                    | between_edges(simd, band, start, DOTTED_SEED_RADIUS);
            }
            while seeds != 0 {
                if let Some(piece) = run.grow(band, [left + seeds.trailing_zeros() as i32, y as i32], max_gap) {
                    pieces.push_or_unwind(piece);
                }
                seeds &= band.fresh(simd, start);
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Scratch {
    seams: Seams,
    marks: Store,
    found: Vec<Vec<Piece>>,
}

impl Scratch {
    /// Sets `pieces` to the straight runs of a field.
    pub fn grow(&mut self, cpu: Cpu, field: &EdgeField, max_gap: f64, pieces: &mut Vec<Piece>) {
        let (stride, height) =
            ((field.width as usize).next_multiple_of(64) + 64, field.height as usize + 2 * BLANK_ROWS);
        let team = cpu.team.for_work(PIXEL_NANOSECONDS * f64::from(field.width) * height as f64);
        let quarters = vectorized!(cpu, place_seams(&mut self.seams, field));
        let marks = self.marks.get::<u8>(stride * height);
        pieces.clear();
        for shift in [0, 2] {
            let (count, mut rest) = ((quarters.len() - 1 + shift).div_ceil(4), &mut *marks);
            self.found.resize_with(count.max(self.found.len()), Vec::new);
            let bands = self.found[..count].iter_mut().enumerate().map(|(index, found)| {
                let row = |quarter: usize| quarters.get((4 * index + quarter).saturating_sub(shift)).copied();
                let [top, first, last, bottom] = [0, 1, 3, 4].map(|quarter| row(quarter).unwrap_or(height));
                let marks = rest.split_off_mut(..(bottom - top) * stride).expect("marks for each row");
                (Band { field: *field, marks, stride, has_second_pass: shift == 0, top }, first..last, found)
            });
            team.for_each(bands, |(mut band, rows, found)| {
                if shift == 0 {
                    vectorized!(cpu, mark_edges(&mut band));
                }
                // The lists' lengths share cache lines, so each grows on its thread's stack.
                let mut own = mem::take(found);
                own.clear();
                vectorized!(cpu, grow_band(&mut band, rows, max_gap, &mut own));
                *found = own;
            });
            self.found[..count].iter().for_each(|found| pieces.extend_from_slice_or_unwind(found));
        }
    }
}
