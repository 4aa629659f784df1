//! Where an image is cut into bands, so that each has about as many edges and the threads finish together.

use houghly_kernels::edges::points::EdgeField;

use super::params::*;
use crate::allocate::Grow;

/// Cuts are made between groups of so many rows.
const GROUP_ROWS: usize = 4;

/// Looking at so many pixels takes as long as following one edge.
const PIXELS_PER_EDGE: u32 = 64;

/// Under this many edges, or 16 bands, so little time is at stake that the bands are all alike.
const LEAST_UNEVEN_WEIGHT: u64 = 150_000;

#[derive(Default)]
pub(super) struct Seams {
    weights: Vec<u64>,
    quarters: Vec<usize>,
}

impl Seams {
    /// The first row of each quarter of each band, and the row after the last. `blank` rows are counted above the
    /// field and below it.
    #[inline(always)]
    pub fn cut(&mut self, field: &EdgeField, blank: usize) -> &[usize] {
        let (Self { weights, quarters }, height) = (self, field.height as usize + 2 * blank);
        // A number of bands that the usual numbers of cores divide leaves no thread a last one to do alone.
        let most = (height / MIN_BAND_ROWS).max(1);
        let count = 4 * if most < 16 { 1 << most.ilog2() } else { most / 16 * 16 };

        weights.clear();
        let start = |row: usize| row.saturating_sub(blank).min(field.height as usize) * field.stride as usize;
        for top in (0..height).step_by(GROUP_ROWS).take_while(|_| most >= 16) {
            let edges = field.words[start(top)..start(top + GROUP_ROWS)].iter().map(|word| word.count_ones());
            weights.push_or_unwind(u64::from(edges.sum::<u32>() + field.width * GROUP_ROWS as u32 / PIXELS_PER_EDGE));
        }
        quarters.clear();
        if weights.iter().sum::<u64>() < LEAST_UNEVEN_WEIGHT {
            quarters.extend((0..height).step_by(height.div_ceil(count)).chain([height]));
            return quarters;
        }

        // Each quarter takes an even share of what is left.
        let (mut left, mut own, mut first) = (weights.iter().sum::<u64>(), 0, 0);
        quarters.push(0);
        for (end, weight) in (GROUP_ROWS..height).step_by(GROUP_ROWS).zip(&*weights) {
            own += weight;
            if 4 * (end - first) >= MIN_BAND_ROWS && own * (count + 1 - quarters.len()) as u64 >= left {
                quarters.push(end);
                (left, own, first) = (left - own, 0, end);
            }
        }
        quarters.push(height);
        quarters
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bands_are_thinnest_where_the_edges_are_and_never_too_thin() {
        for (height, dense) in [(760, 0..50), (1080, 500..700), (1535, 1400..1535), (2160, 0..0)] {
            let words =
                Vec::from_iter((0..128 * height).map(|word| if dense.contains(&(word / 128)) { !0 } else { 0 }));
            let field = EdgeField { words: &words, stride: 128, width: 4096, height, firsts: &[], points: &[] };
            let mut seams = Seams::default();
            let quarters = seams.cut(&field, 4);
            assert_eq!([quarters[0], quarters[quarters.len() - 1]], [0, height as usize + 8]);
            for pair in quarters[..quarters.len() - 1].windows(2) {
                let is_dense = pair.iter().all(|&row| dense.contains(&(row as u32)));
                assert!(pair[1] - pair[0] >= 12 && (!is_dense || pair[1] - pair[0] == 12), "{quarters:?}");
            }
        }
    }
}
