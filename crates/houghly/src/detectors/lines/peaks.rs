//! Putting peaks in order: by image, then votes, then angle, then distance.

use houghly_kernels::lines::{
    grid::{Angle, Grid},
    peaks::ListedPeak,
};

use crate::allocate::Grow;

#[derive(Clone, Copy)]
pub(crate) struct Peak {
    pub row: u32,
    /// The distance in steps.
    pub bin: i32,
    pub votes: u32,
}

/// The peaks of a group of images.
#[derive(Default)]
pub(super) struct Peaks {
    pub listed: Vec<ListedPeak>,
    /// Inverted votes above the cell, image by image. One integer sorts several times as fast as a struct.
    keys: Vec<u64>,
    /// Where each image's keys end.
    ends: Vec<usize>,
}

impl Peaks {
    /// Deals the listed peaks out to their images.
    pub fn group(&mut self, jobs: usize) {
        self.ends.clear();
        self.ends.resize(jobs + 1, 0);
        self.keys.clear();
        let key = |peak: &ListedPeak| u64::from(!peak.votes) << 32 | u64::from(peak.cell);
        self.keys.extend_or_unwind(self.listed.iter().map(key));
        if jobs == 1 {
            self.ends[0] = self.keys.len();
            return;
        }
        self.listed.iter().for_each(|peak| self.ends[peak.job as usize + 1] += 1);
        (1..jobs).for_each(|job| self.ends[job] += self.ends[job - 1]);
        for peak in &self.listed {
            self.keys[self.ends[peak.job as usize]] = key(peak);
            self.ends[peak.job as usize] += 1;
        }
    }

    /// An image's peaks, in order.
    pub fn sorted(&mut self, job: usize, grid: Grid, table: &[Angle]) -> impl ExactSizeIterator<Item = Peak> {
        let start = job.checked_sub(1).map_or(0, |before| self.ends[before]);
        let keys = &mut self.keys[start..self.ends[job]];
        keys.sort_unstable();
        keys.iter().map(move |&key| {
            let (row, column) = (key as u32 / grid.bins, key as u32 % grid.bins);
            Peak { row, bin: grid.bin_range(table[row as usize])[0] + column as i32, votes: !(key >> 32) as u32 }
        })
    }
}
