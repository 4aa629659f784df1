//! The radii that edges vote for, and which of their peaks are worth a closer look.

use houghly_kernels::circles::vote::{FindCentres, MIN_PROMINENCE, Peak, Rung, SURROUND, cell_width};

use super::Search;
use crate::{allocate::Grow, stages::neighbours::Neighbours};

/// A circle gets at least as many votes as one of this radius does from all its edges.
const DENSE_RADIUS: f32 = 14.0;

/// A peak on the ring round a better one counts if it has this share of its prominence.
const MAX_ECHO: f32 = 0.35;

/// The echo of a clear circle drowns the peak of a fainter one round it, as of a washer round its hole. So a peak
/// of this prominence and radius also stands for one so many times as large.
const DROWNING_PROMINENCE: f32 = 10.0;
const DROWNING_RADIUS: f32 = 10.0;
const OUTER_RIM: f32 = 1.35;

/// So many peaks are taken in strips of so many rows, which keeps the edges round them in the cache.
const MANY_PEAKS: usize = 768;
const STRIP_ROWS: u32 = 128;

#[derive(Default)]
pub(super) struct Ladder {
    pub rungs: Vec<Rung>,
    /// All the rungs' cells.
    pub cells: usize,
    pub peaks: Vec<Peak>,
    neighbours: Neighbours,
}

impl Ladder {
    pub fn prepare(&mut self, search: &Search) -> &mut Self {
        let [least, most] = search.radii;
        self.rungs.clear();
        self.cells = 0;
        let mut radius = least + 0.5 * cell_width(least).min(most - least);
        while least <= most && radius - 0.6 * cell_width(radius) < most {
            // Centres are sought outside the image by half the radius, where a third of a rim is in view.
            let (width, sparseness) = (cell_width(radius), ((radius / DENSE_RADIUS) as u32).max(1).ilog2());
            let margin = (0.5 * radius / width).ceil() as u32 + SURROUND;
            let size = search.extent.size.map(|side| (side as f32 / width) as u32 + 2 + 2 * margin);
            let whole_rim = 5.66 * radius / (1 << sparseness) as f32;
            // Votes come in clumps, so even an empty surround does not make a few of them a peak.
            let least_variance = 2.0 + 0.04 * whole_rim;
            let rung = Rung {
                radius,
                cells_per_pixel: 1.0 / width,
                margin: margin as f32,
                size,
                first: self.cells as u32,
                sparseness,
                least_variance,
                least_votes: (MIN_PROMINENCE * least_variance.sqrt()) as u32,
            };
            self.cells += rung.cells().next_multiple_of(FindCentres::THREADS) as usize;
            self.rungs.push(rung);
            radius += width;
        }
        self
    }

    /// Puts the peaks in order, and keeps those that no better one is beside. A circle's votes also
    /// fall in the rungs next to its own.
    pub fn thin_peaks(&mut self) {
        let bits = |peak: &Peak| {
            [!peak.prominence.to_bits(), peak.radius.to_bits(), peak.centre[0].to_bits(), peak.centre[1].to_bits()]
        };
        self.peaks
            .sort_unstable_by_key(|peak| bits(peak).into_iter().fold(0, |key, word| key << 32 | u128::from(word)));
        self.neighbours.clear(self.peaks.len());
        let (mut kept, mut index, most) = (0, 0, self.rungs.last().map_or(0.0, |rung| rung.radius));
        while let Some(&peak) = self.peaks.get(index) {
            index += 1;
            let is_beside = |other: &Peak| {
                let (width, gap) =
                    (cell_width(other.radius), |axis: usize| (peak.centre[axis] - other.centre[axis]).abs());
                let (apart, deeper) = ((gap(0) * gap(0) + gap(1) * gap(1)).sqrt(), (peak.radius - other.radius).abs());
                // The votes of other radii form a ring round a circle's centre, with faint peaks on it.
                let is_echo = peak.prominence < MAX_ECHO * other.prominence
                    && (apart - deeper).abs() < 1.5 * width
                    && apart > width;
                is_echo || (apart < 2.0 * width && deeper < 1.3 * width)
            };
            if !self.neighbours.near(peak.centre, peak.radius).any(|other| is_beside(&self.peaks[other])) {
                self.neighbours.push(peak.centre, peak.radius);
                self.peaks[kept] = peak;
                kept += 1;
                if peak.prominence >= DROWNING_PROMINENCE && (DROWNING_RADIUS..most).contains(&peak.radius) {
                    // It comes after all the real peaks, and gives way to any of them.
                    self.peaks.push_or_unwind(Peak {
                        prominence: 0.0,
                        radius: (OUTER_RIM * peak.radius).min(most),
                        ..peak
                    });
                }
            }
        }
        self.peaks.truncate(kept);
        if kept >= MANY_PEAKS {
            self.peaks.sort_unstable_by_key(|peak| (peak.centre[1] as u32 / STRIP_ROWS) << 20 | peak.centre[0] as u32);
        }
    }
}
