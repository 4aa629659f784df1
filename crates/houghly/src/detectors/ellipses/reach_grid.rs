//! A sparse grid at every scale, for finding the shapes that reach a place in about constant time.

use std::{collections::HashMap, iter};

use crate::allocate::{Grow, Reserve};

/// Shapes are known by the order in which they were pushed.
#[derive(Default)]
pub(super) struct ReachGrid {
    /// The last entry of each cell, by its octave, column and row.
    cells: HashMap<[i32; 3], usize>,
    /// A shape, and the entry before it in its cell.
    entries: Vec<(usize, Option<usize>)>,
    /// Each shape's centre and reach.
    shapes: Vec<([f32; 2], f32)>,
    /// A bit for each octave that has a shape.
    octaves: u64,
}

fn cell(place: f32, octave: u32) -> i32 {
    place as i32 >> octave
}

impl ReachGrid {
    pub fn clear(&mut self) {
        self.cells.clear();
        self.entries.clear();
        self.shapes.clear();
        self.octaves = 0;
    }

    /// Adds a shape that reaches twice its radius from its centre.
    pub fn push(&mut self, [x, y]: [f32; 2], radius: f32) {
        // Cells are so wide that it is in at most four.
        let (reach, octave) = (2.0 * radius, ((4.0 * radius) as u32 + 1).ilog2() + 1);
        self.cells.reserve_or_unwind(4);
        for row in cell(y - reach, octave)..=cell(y + reach, octave) {
            for column in cell(x - reach, octave)..=cell(x + reach, octave) {
                let before = self.cells.insert([octave as i32, column, row], self.entries.len());
                self.entries.push_or_unwind((self.shapes.len(), before));
            }
        }
        self.shapes.push_or_unwind(([x, y], reach));
        self.octaves |= 1 << octave;
    }

    /// The shapes that reach a place.
    pub fn near(&self, [x, y]: [f32; 2]) -> impl Iterator<Item = usize> {
        let in_octave = move |octave: u32| {
            let last = self.cells.get(&[octave as i32, cell(x, octave), cell(y, octave)]).copied();
            iter::successors(last, |&entry| self.entries[entry].1).map(|entry| self.entries[entry].0)
        };
        houghly_kernels::bits::set_bits(self.octaves).flat_map(in_octave).filter(move |&shape| {
            let ([own_x, own_y], reach) = self.shapes[shape];
            (x - own_x) * (x - own_x) + (y - own_y) * (y - own_y) < reach * reach
        })
    }
}

#[test]
fn it_finds_what_a_plain_search_does() {
    let (mut random, mut grid) = (fastrand::Rng::with_seed(1), ReachGrid::default());
    let mut disc =
        |_| ([900.0 * random.f32() - 200.0, 700.0 * random.f32() - 200.0], (1.0 + 6.0 * random.f32()).exp2());
    let discs = Vec::from_iter((0..400).map(&mut disc));
    discs.iter().for_each(|&(centre, radius)| grid.push(centre, radius));
    for (place @ [x, y], _) in (0..200).map(disc) {
        let reaches = |&index: &usize| (discs[index].0[0] - x).hypot(discs[index].0[1] - y) < 2.0 * discs[index].1;
        let mut found = Vec::from_iter(grid.near(place));
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter((0..400).filter(reaches)));
    }
}
