//! Chains on the CPU, in bands of rows.
//!
//! Plainly: every point calls `choose`. That weighs each pair of neighbours twice, and is full of branches that nothing
//! predicts. So the pairs are listed first.

use std::{mem, ops::Range};

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    bits::set_bits,
    chains::{
        link::{Links, NONE, mutual, offer},
        trace::{follow, head},
    },
    edges::points::{EdgeField, EdgePoint},
};

use crate::{
    allocate::Grow,
    checkpoint_at,
    cpu::{
        Cpu, Store,
        bits::words_of,
        memory::{prefetch, prefetch_all},
        vectorized,
    },
};

/// About what choosing, or tracing, takes for a point.
const POINT_NANOSECONDS: f64 = 10.0;

const CACHE_LINE: usize = 64;
/// Chains lead into rows that the search for heads has yet to reach. So many points fit the second cache with room to spare.
const POINTS_AHEAD: usize = 12_000;

/// From a pixel to those that touch it and are later in raster order.
const STEPS: [[f32; 2]; 4] = [[1.0, 0.0], [-1.0, 1.0], [0.0, 1.0], [1.0, 1.0]];

#[derive(Default)]
pub(crate) struct Scratch {
    choices: Store,
    links: Store,
    threads: Vec<Rows>,
}

/// One thread's memory.
#[derive(Default)]
struct Rows {
    pairs: Store,
    /// For each point of two rows, the best offer on each side: a cost above an index.
    offers: Store,
    /// The points of a band that may be heads.
    starts: Store,
    chain: Vec<EdgePoint>,
}

/// The indices of the points of some rows, which are in raster order.
fn indices(field: &EdgeField, rows: Range<usize>) -> Range<usize> {
    let before = |y: usize| {
        if y < field.height as usize { field.firsts[y * field.stride as usize] as usize } else { field.points.len() }
    };
    before(rows.start)..before(rows.end)
}

/// Bands of rows, each with its own part of something that has an element for each point.
fn bands<'a, T>(
    field: &'a EdgeField,
    rows: usize,
    mut rest: &'a mut [T],
) -> impl ExactSizeIterator<Item = (Range<usize>, &'a mut [T])> {
    (0..field.height as usize).step_by(rows).map(move |top| {
        let own = top..(top + rows).min(field.height as usize);
        (own.clone(), rest.split_off_mut(..indices(field, own).len()).expect("an element for each point"))
    })
}

impl Scratch {
    /// Calls `visit` with the points of each chain that has `min_len` of them, and whether it is closed. It also gets one
    /// of `outputs`, which are emptied first, and are in the raster order of the chains' heads afterwards.
    pub fn trace<T: Send>(
        &mut self,
        cpu: Cpu,
        field: &EdgeField,
        min_len: usize,
        outputs: &mut Vec<Vec<T>>,
        visit: impl Fn(&[EdgePoint], bool, &mut Vec<T>) + Sync,
    ) {
        let (len, height) = (field.points.len(), field.height as usize);
        let rows = cpu.team.share(height, POINT_NANOSECONDS * (len + 1) as f64 / height as f64);
        let (choices, links) = (self.choices.get(len), self.links.get(len));
        cpu.team.for_each_with(&mut self.threads, bands(field, rows, choices), |scratch, (rows, choices)| {
            vectorized!(cpu, choose_in_band(scratch, field, rows, choices));
        });
        cpu.team.for_each(bands(field, rows, links), |(rows, links)| {
            links.iter_mut().zip(indices(field, rows)).for_each(|(own, index)| *own = mutual(choices, index as u32));
        });

        outputs.iter_mut().for_each(Vec::clear);
        outputs.resize_with(outputs.len().max(height.div_ceil(rows)), Vec::new);
        let work = (0..height).step_by(rows).zip(outputs.iter_mut());
        cpu.team.for_each_with(&mut self.threads, work, |Rows { starts, chain, .. }, (top, output)| {
            // The lists' lengths share cache lines, so each grows on its thread's stack.
            let (mut own, mut points) = (mem::take(output), mem::take(chain));
            let may_be_head = |index: u32| {
                let [ahead, behind] = links[index as usize];
                (ahead != NONE) & ((behind == NONE) | (index < ahead.min(behind)))
            };
            let mut fetched = indices(field, top..top).start;
            for (count, &index) in those(starts, indices(field, top..top + rows), may_be_head).iter().enumerate() {
                checkpoint_at(count);
                let coming = fetched..(index as usize + POINTS_AHEAD).min(len);
                prefetch_all(&field.points[coming.clone()]);
                prefetch_all(&links[coming.clone()]);
                fetched = coming.end;
                let Some(is_closed) = head(links, index, |index| index) else { continue };
                points.clear();
                for index in follow(links, index).map(|index| index as usize) {
                    // A steep chain takes a cache line from each row, and the next chains take the lines beside those.
                    prefetch(field.points.as_ptr().wrapping_add(index) as usize + CACHE_LINE, 1);
                    prefetch(links.as_ptr().wrapping_add(index) as usize + CACHE_LINE, 1);
                    points.push_or_unwind(field.points[index]);
                }
                if points.len() >= min_len {
                    visit(&points, is_closed, &mut own);
                }
            }
            (*output, *chain) = (own, points);
        });
    }
}

/// The indices that pass a test, listed with no branch.
#[inline(always)]
fn those(store: &mut Store, indices: Range<usize>, test: impl Fn(u32) -> bool) -> &[u32] {
    let (list, mut count) = (store.get(indices.len()), 0);
    for index in indices.start as u32..indices.end as u32 {
        list[count] = index;
        count += usize::from(test(index));
    }
    &list[..count]
}

/// Sets the links of a band's points to their choices among touching pixels.
#[simd]
fn choose_in_band<S: Simd>(_: S, scratch: &mut Rows, field: &EdgeField, rows: Range<usize>, links: &mut [Links]) {
    let (width, first) = (field.width as usize, indices(field, rows.clone()).start);
    let (pairs, offers) = (scratch.pairs.get::<[u32; 2]>(4 * width + 4), scratch.offers.get::<[u64; 2]>(2 * width));
    // The row above the band makes offers to its first.
    let top = rows.start.saturating_sub(1);
    offers[..indices(field, top..top + 1).len()].fill([u64::MAX; 2]);
    for y in top..rows.end {
        let (own, below) = (indices(field, y..y + 1), indices(field, y + 1..y + 2));
        offers[own.len()..own.len() + below.len()].fill([u64::MAX; 2]);
        let points = &field.points[own.start..below.end];
        let count = list_pairs(field, y, own.len() as u32, pairs);
        for &[earlier, tagged] in &pairs[..count] {
            let (later, step) = (tagged / 4, STEPS[tagged as usize % 4]);
            let (side, cost) = offer(points[earlier as usize], points[later as usize], step);
            let bid = |index: u32| {
                u64::from(cost) << 32 | u64::from((own.start as u32 + index) | 0u32.wrapping_sub((cost == NONE).into()))
            };
            offers[earlier as usize][side % 2] = offers[earlier as usize][side % 2].min(bid(later));
            offers[later as usize][1 - side % 2] = offers[later as usize][1 - side % 2].min(bid(earlier));
        }
        if y >= rows.start {
            let slots = own.start - first..own.end - first;
            links[slots].iter_mut().zip(&*offers).for_each(|(links, offers)| *links = offers.map(|offer| offer as u32));
        }
        offers.copy_within(own.len()..own.len() + below.len(), 0);
    }
}

/// Lists the `len` points of a row with their neighbours to the right and below, and counts the pairs. Indices count
/// from the row's first point, and a neighbour's is followed by two bits for its place in `STEPS`.
#[inline(always)]
fn list_pairs(field: &EdgeField, y: usize, len: u32, pairs: &mut [[u32; 2]]) -> usize {
    let has_below = y + 1 < field.height as usize;
    let words = |y: usize| words_of(*field, y).chain([0]);
    let mut both =
        words(y).zip(words(y + usize::from(has_below)).map(|word| if has_below { word } else { 0 })).peekable();
    let (mut index, mut count, mut first_below, mut carry) = (0, 0, len, 0);
    while let (Some((word, below)), Some(&(next, next_below))) = (both.next(), both.peek()) {
        let right = word >> 1 | next << 63;
        let (below_left, below_right) = (below << 1 | carry, below >> 1 | next_below << 63);
        for bit in set_bits(word) {
            let mut under = first_below - carry as u32 + (below_left & ((1 << bit) - 1)).count_ones();
            pairs[count] = [index, 4 * (index + 1)];
            count += (right >> bit & 1) as usize;
            for (step, neighbours) in [(1, below_left), (2, below), (3, below_right)] {
                pairs[count] = [index, 4 * under + step];
                (count, under) = (count + (neighbours >> bit & 1) as usize, under + (neighbours >> bit & 1) as u32);
            }
            index += 1;
        }
        (first_below, carry) = (first_below + below.count_ones(), below >> 63);
    }
    count
}
