//! The peaks of the outline search, handed out best first as placements to refine.

use houghly_kernels::{
    outlines::Hit,
    templates::{fit::Placement, track::Tracked},
};

use super::{band::Sweep, select::is_near};
use crate::stages::neighbours::Neighbours;

#[derive(Default)]
pub(super) struct Peaks {
    pub hits: Vec<Hit>,
    /// The hits before `sorted` are in order, and those before `next` have been seen.
    sorted: usize,
    next: usize,
    /// Those that were handed out.
    tried: Vec<(u16, Placement)>,
    neighbours: Neighbours,
}

/// Texture gives a high sum everywhere, so a peak is ranked by how far it stands above its cell.
fn rank(hit: &Hit) -> (i32, u32, i32, i32) {
    (4 * i32::from(hit.ground) - 5 * i32::from(hit.sum), hit.outline, hit.y, hit.x)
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

    pub fn is_spent(&self) -> bool {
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

    /// Sets `tracked` to the next `count` peaks, for a template of a radius in the sweep's level.
    /// Those beside a better one are passed over.
    pub fn take(&mut self, count: usize, sweep: &Sweep, radius: f32, tracked: &mut Vec<Tracked>) {
        tracked.clear();
        while tracked.len() < count
            && let Some(hit) = self.next_hit()
        {
            let (pose, place) = (sweep.table.poses[hit.outline as usize], [hit.x as f32, hit.y as f32]);
            let placement = Placement {
                at: place.map(|at| (at + 0.5) * sweep.pitch - 0.5),
                heading: pose.heading,
                radius: radius * pose.scale,
            };
            let is_beside = |&(sum, other): &(u16, Placement)| {
                // A shape that is nearly round scores alike at every angle, and each must be tried.
                let places = if 20 * u32::from(hit.sum) < 19 * u32::from(sum) { 2.2 } else { 1.1 };
                is_near(&placement, &other, places * sweep.pitch)
            };
            if !self.neighbours.near(place, 8.0).any(|index| is_beside(&self.tried[index])) {
                tracked.push(Tracked { placement, origin: self.tried.len() as u32, ..Tracked::default() });
                self.neighbours.push(place, 8.0);
                self.tried.push((hit.sum, placement));
            }
        }
    }
}
