//! The radii that edges vote for, and which of their peaks are worth a closer look.

use houghly_kernels::circles::vote::{Accumulator, FindCentres, Peak, SURROUND, cell_width};

use super::{Polarity, Search, levels::Band, params::*};
use crate::{
    allocate::Grow,
    stages::{neighbours::Neighbours, nms::suppress_nearby},
};

#[derive(Default)]
pub(super) struct RadiusBins {
    pub accumulators: Vec<Accumulator>,
    /// All the accumulators' cells.
    pub cells: usize,
    pub peaks: Vec<Peak>,
    neighbours: Neighbours,
}

impl RadiusBins {
    /// For the whole of a search at one level.
    pub fn prepare(&mut self, search: &Search) -> &mut Self {
        self.prepare_band(
            Band { level: 0, size: search.extent.size, radii: search.radii, is_last: true },
            search.options.polarity,
        )
    }

    pub fn prepare_band(&mut self, band: Band, polarity: Option<Polarity>) -> &mut Self {
        let [least, most] = band.radii;
        let side = polarity.map_or(0.0, |polarity| if polarity == Polarity::Bright { 1.0 } else { -1.0 });
        self.accumulators.clear();
        self.cells = 0;
        let mut radius = least + 0.5 * cell_width(least).min(most - least);
        while least <= most && radius - BIN_OVERLAP * cell_width(radius) < most {
            let width = cell_width(radius);
            let is_shared = radius > SHARED_RADIUS && !band.is_last;
            let decimation =
                ((radius / if is_shared { SHARED_DENSE_RADIUS } else { DENSE_RADIUS }) as u32).max(1).ilog2();
            let margin = (VOTE_MARGIN * radius / width).ceil() as u32 + SURROUND;
            let size = band.size.map(|side| (side as f32 / width) as u32 + 2 + 2 * margin);
            let circumference = PIXELS_PER_RADIUS * radius / (1 << decimation) as f32;
            let least_variance = VOTE_VARIANCE + VOTE_VARIANCE_SHARE * circumference;
            let least_prominence = MIN_PROMINENCE * (radius / PROMINENT_RADIUS).min(1.0).sqrt();
            let accumulator = Accumulator {
                radius,
                cells_per_pixel: 1.0 / width,
                margin: margin as f32,
                size,
                first: self.cells as u32,
                decimation,
                least_variance,
                least_votes: (least_prominence * least_variance.sqrt()) as u32,
                least_prominence,
                side,
                level: band.level,
            };
            self.cells += accumulator.cells().next_multiple_of(FindCentres::ALIGNMENT) as usize;
            self.accumulators.push(accumulator);
            radius += width;
        }
        self
    }

    /// Puts the peaks in order, and keeps those that no better one is beside. A circle's votes also
    /// fall in the accumulators next to its own.
    pub fn suppress_peaks(&mut self) {
        let bits = |peak: &Peak| {
            [!peak.prominence.to_bits(), peak.radius.to_bits(), peak.centre[0].to_bits(), peak.centre[1].to_bits()]
        };
        self.peaks
            .sort_unstable_by_key(|peak| bits(peak).into_iter().fold(0, |key, word| key << 32 | u128::from(word)));
        let Self { peaks, neighbours, .. } = self;
        let place = |peak: &Peak| (peak.centre, peak.radius);
        suppress_nearby(peaks, neighbours, place, |peak, better| !better.iter().any(|other| explains(other, peak)));
    }

    /// The same for the peaks of a vote, to which it adds those that they may hide.
    pub fn choose_peaks(&mut self) {
        self.suppress_peaks();
        let Self { peaks, neighbours, .. } = self;
        // Implied peaks come after all the real ones, and give way to any of them.
        let most = self.accumulators.last().map_or(0.0, |accumulator| accumulator.radius);
        for index in 0..peaks.len() {
            let Peak { prominence, centre, radius, level } = peaks[index];
            let outer = Peak { prominence: 0.0, centre, radius: (HIDDEN_RADIUS_RATIO * radius).min(most), level };
            let may_hide = prominence >= HIDING_PROMINENCE && (HIDING_RADIUS..most).contains(&radius);
            if may_hide && !neighbours.near(centre, outer.radius).any(|other| explains(&peaks[other], &outer)) {
                neighbours.push(centre, outer.radius);
                peaks.push_or_unwind(outer);
            }
        }
        if peaks.len() >= MANY_PEAKS {
            self.peaks.sort_unstable_by_key(|peak| (peak.centre[1] as u32 / STRIP_ROWS) << 20 | peak.centre[0] as u32);
        }
    }
}

/// Whether `peak` is of the same circle as `better`, or a sidelobe: votes for other radii form a ring round a centre.
fn explains(better: &Peak, peak: &Peak) -> bool {
    let width = cell_width(better.radius);
    let [dx, dy] = [0, 1].map(|axis| peak.centre[axis] - better.centre[axis]);
    let (centre_gap, radius_gap) = ((dx * dx + dy * dy).sqrt(), (peak.radius - better.radius).abs());
    let is_on_ring = (centre_gap - radius_gap).abs() < SIDELOBE_CELLS * width && centre_gap > width;
    let is_same = centre_gap < SAME_CENTRE_CELLS * width && radius_gap < SAME_RADIUS_CELLS * width;
    is_same || (is_on_ring && peak.prominence < MAX_SIDELOBE * better.prominence)
}
