//! A cloud's distinct points, in a k-d tree.

use bytemuck::Zeroable;
use glam::DVec3;
use houghly_kernels::lines3d::tree::{Bounds, Point, Tree, part_start};

use super::{axis::Axis, params::*};
use crate::{
    allocate::{Grow, Reserve},
    checkpoint_at,
    cpu::team::Team,
};

/// In a list of indices, no index.
pub(super) const NONE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Cloud {
    pub points: Vec<Point>,
    pub bounds: Vec<Bounds>,
}

/// The same on every system and in every release, as results depend on it.
fn hash(at: [f64; 3]) -> u64 {
    let mix = |word: u64| (word ^ word >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    // Adding zero makes the two zeros one.
    let hash = at.iter().fold(1, |hash, value| mix(mix(hash ^ (value + 0.0).to_bits())));
    hash ^ hash >> 32
}

impl Cloud {
    /// Takes the finite points, each once, and sets `originals` to the index of the first like each point given.
    pub fn fill(&mut self, team: Team, given: &[[f64; 3]], table: &mut Vec<u32>, originals: &mut Vec<u32>) {
        let mask = (2 * given.len()).next_power_of_two() - 1;
        table.clear();
        table.resize_or_unwind(mask + 1, NONE);
        self.points.clear();
        self.points.reserve_or_unwind(given.len());
        originals.clear();
        originals.extend_or_unwind((0..).zip(given).map(|(index, &at)| {
            checkpoint_at(index as usize);
            if !DVec3::from(at).is_finite() {
                return NONE;
            }
            let hash = hash(at);
            let mut slot = hash as usize & mask;
            while table[slot] != NONE && given[table[slot] as usize] != at {
                slot = (slot + 1) & mask;
            }
            if table[slot] == NONE {
                table[slot] = index;
                self.points.push(Point { at, index, random_key: (hash >> 32) as u32 });
            }
            table[slot]
        }));
        self.arrange(team);
    }

    /// Makes a tree of the points.
    pub fn arrange(&mut self, team: Team) {
        let (len, Self { points, bounds }) = (self.points.len(), self);
        let (leaves, team) = (len.div_ceil(MAX_LEAF_POINTS).next_power_of_two(), team.for_work(5.0 * len as f64));
        bounds.resize_or_unwind(2 * leaves, Bounds::zeroed());
        for depth in 0..=leaves.ilog2() {
            let mut rest = &mut points[..];
            let nodes = bounds[1 << depth..2 << depth].iter_mut().enumerate().map(|(index, bounds)| {
                let [start, middle, end] = [0, 1, 2].map(|half| part_start(len, depth + 1, 2 * index + half));
                (bounds, rest.split_off_mut(..end - start).expect("the parts add up"), middle - start)
            });
            team.for_each(nodes, |(bounds, points, middle)| {
                let widen = |(low, high): (DVec3, DVec3), at| (low.min(at), high.max(at));
                let (low, high) = points.iter().map(|point| point.at.into()).fold((DVec3::MAX, DVec3::MIN), widen);
                *bounds = Bounds { low: low.into(), high: high.into() };
                if 1 << depth < leaves {
                    let axis = (high - low).max_position();
                    points.select_nth_unstable_by(middle, |a, b| a.at[axis].total_cmp(&b.at[axis]));
                }
            });
        }
    }

    pub fn tree(&self) -> Tree<'_> {
        Tree { points: &self.points, bounds: &self.bounds }
    }

    pub fn at(&self, id: u32) -> DVec3 {
        self.points[id as usize].at.into()
    }

    /// Calls `visit` with the id of each point within `radius` of `centre`.
    pub fn in_ball(&self, centre: DVec3, radius: f64, mut visit: impl FnMut(u32)) {
        self.in_tube(
            Axis { centre, direction: DVec3::ONE.normalize() },
            [-radius, radius],
            radius,
            |id, along, across| {
                if along * along + across.length_squared() <= radius * radius {
                    visit(id);
                }
            },
        );
    }

    /// Calls `visit` with the id of each point within `radius` of a segment of an axis, how far
    /// along the axis it is, and its offset from there.
    pub fn in_tube(&self, axis: Axis, [from, to]: [f64; 2], radius: f64, mut visit: impl FnMut(u32, f64, DVec3)) {
        let (start, inverse) = (axis.centre, axis.direction.recip());
        let mut node = 1usize;
        while node > 0 {
            // The segment must cross the node's box, widened by the radius.
            let Bounds { low, high } = self.bounds[node];
            let (low, high) = (DVec3::from(low) - start - radius, DVec3::from(high) - start + radius);
            let (low, high) = (low * inverse, high * inverse);
            if low.min(high).max_element().max(from) <= low.max(high).min_element().min(to) {
                let Some(ids) = self.tree().leaf(node) else {
                    node *= 2;
                    continue;
                };
                for id in ids {
                    let (along, across) = axis.project(self.points[id].at.into());
                    if along >= from && along <= to && across.length_squared() <= radius * radius {
                        visit(id as u32, along, across);
                    }
                }
            }
            node >>= node.trailing_ones();
            node += usize::from(node > 0);
        }
    }
}
