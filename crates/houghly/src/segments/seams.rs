//! Where an image is cut into bands, so that each has about as many edges and the threads finish together.

use houghly_kernels::edges::points::EdgeField;

/// The fewest rows of an average band. Thinner ones would cut too many runs.
const MIN_BAND_ROWS: usize = 48;

/// Cuts are made between groups of so many rows, which is as far as a seed looks around it.
const GROUP_ROWS: usize = 4;

/// Looking at so many pixels takes as long as following one edge.
const PIXELS_PER_EDGE: u32 = 64;

/// A group counts as having from and to so many fifths of the usual number of edges, which keeps any band from
/// being much thinner than the average.
const FIFTHS: [u64; 2] = [2, 7];

#[derive(Default)]
pub(super) struct Seams {
    weights: Vec<u64>,
    quarters: Vec<usize>,
}

impl Seams {
    /// The first row of each quarter of each band, and the row after the last. `blank` rows are counted above the
    /// field and below it.
    #[inline(always)]
    pub fn place(&mut self, field: &EdgeField, blank: usize) -> &[usize] {
        let (Self { weights, quarters }, height) = (self, field.height as usize + 2 * blank);
        // A number of bands that the usual numbers of cores divide leaves no thread a last one to do alone.
        let most = (height / MIN_BAND_ROWS).max(1);
        quarters.clear();
        if most < 16 {
            // Too little time is at stake to count edges.
            quarters.extend((0..height).step_by(height.div_ceil(1 << most.ilog2()).div_ceil(4)).chain([height]));
            return quarters;
        }

        let count = 4 * (most / 16 * 16);
        let start = |row: usize| row.saturating_sub(blank).min(field.height as usize) * field.stride as usize;
        let edges = |top: usize| field.words[start(top)..start(top + GROUP_ROWS)].iter().map(|word| word.count_ones());
        weights.clear();
        for top in (0..height).step_by(GROUP_ROWS) {
            weights.push(u64::from(edges(top).sum::<u32>() + field.width * GROUP_ROWS as u32 / PIXELS_PER_EDGE));
        }
        let usual = weights.iter().sum::<u64>() / weights.len() as u64 + 1;
        weights.iter_mut().for_each(|weight| *weight = (5 * *weight).clamp(FIFTHS[0] * usual, FIFTHS[1] * usual));

        let (total, mut above) = (weights.iter().sum::<u64>(), 0);
        for (top, weight) in (0..).step_by(GROUP_ROWS).zip(&*weights) {
            if above * count as u64 >= total * quarters.len() as u64 {
                quarters.push(top);
            }
            above += weight;
        }
        quarters.resize(count + 1, height);
        quarters
    }
}
