//! The peaks of the outline search, handed out best first as poses to refine.

use houghly_kernels::{
    outlines::Hit,
    templates::{fit::Similarity2, icp::IcpResult},
};

use super::{band::CoarseSearch, nms::is_near, params::*};
use crate::{allocate::Grow, stages::neighbours::Neighbours};

#[derive(Default)]
pub(super) struct Peaks {
    pub hits: Vec<Hit>,
    /// The hits before `sorted` are in order, and those before `next` have been seen.
    sorted: usize,
    next: usize,
    /// Those that were handed out.
    tried: Vec<(u16, Similarity2)>,
    neighbours: Neighbours,
}

/// Texture gives a high sum everywhere, so a peak is ranked by how far it stands above its cell.
fn rank(hit: &Hit) -> (i32, u32, i32, i32) {
    (BACKGROUND_WEIGHT * i32::from(hit.ground) - PEAK_WEIGHT * i32::from(hit.sum), hit.outline, hit.y, hit.x)
}

impl Peaks {
    /// Starts on new hits.
    pub fn rewind(&mut self) {
        (self.sorted, self.next) = (0, 0);
        self.tried.clear();
        self.neighbours.clear(self.hits.len());
    }

    pub fn tried(&self) -> usize {
        self.tried.len()
    }

    pub fn is_exhausted(&self) -> bool {
        self.next == self.hits.len()
    }

    /// Clutter gives thousands of hits and few are ever seen, so they are sorted as they are needed.
    fn next_hit(&mut self) -> Option<Hit> {
        if self.next == self.sorted {
            let rest = &mut self.hits[self.sorted..];
            let count = rest.len().min(256 + self.sorted);
            rest.get(count).is_some().then(|| rest.select_nth_unstable_by_key(count, rank));
            rest[..count].sort_unstable_by_key(rank);
            self.sorted += count;
        }
        self.hits.get(self.next).copied().inspect(|_| self.next += 1)
    }

    /// Sets `refined` to the next `count` peaks, for a template of a radius in the coarse search's level.
    /// Those beside a better one are passed over.
    pub fn take(&mut self, count: usize, coarse_search: &CoarseSearch, radius: f32, refined: &mut Vec<IcpResult>) {
        refined.clear();
        while refined.len() < count
            && let Some(hit) = self.next_hit()
        {
            let (entry, place) = (coarse_search.table.poses[hit.outline as usize], [hit.x as f32, hit.y as f32]);
            let pose = Similarity2 {
                at: place.map(|at| (at + 0.5) * coarse_search.pitch - 0.5),
                heading: entry.heading,
                radius: radius * entry.scale,
            };
            let is_beside = |&(sum, other): &(u16, Similarity2)| {
                // A shape that is nearly round scores alike at every angle, and each must be tried.
                let places = if TIE_DENOMINATOR * u32::from(hit.sum) < TIE_NUMERATOR * u32::from(sum) {
                    PEAK_NMS_PLACES
                } else {
                    TIED_PEAK_NMS_PLACES
                };
                is_near(&pose, &other, places * coarse_search.pitch)
            };
            if !self.neighbours.near(place, NEIGHBOUR_SPAN).any(|index| is_beside(&self.tried[index])) {
                refined.push_or_unwind(IcpResult { pose, peak_rank: self.tried.len() as u32, ..IcpResult::default() });
                self.neighbours.push(place, NEIGHBOUR_SPAN);
                self.tried.push_or_unwind((hit.sum, pose));
            }
        }
    }
}
