//! Lists of steps and of the edge pixels that they find, laid out for loops with few branches.

use houghly_kernels::circles::rim::Step;

use crate::allocate::Grow;

/// Edge pixels, each with the number of the step that found it.
#[derive(Default)]
pub(super) struct Pixels {
    entries: Vec<[u32; 3]>,
    len: usize,
}

impl Pixels {
    /// Empties the list, and makes room for so many.
    #[inline(always)]
    pub fn clear(&mut self, most: usize) {
        self.entries.resize_or_unwind(self.entries.len().max(most + 2), [0; 3]);
        self.len = 0;
    }

    /// Adds a step's `edges`, whose lowest bit is `first` pixels across from it. The first `USUAL`
    /// are written whether they exist or not, which is cheaper than guessing.
    #[inline(always)]
    pub fn add<const USUAL: usize>(&mut self, number: u32, step: Step, first: i32, mut edges: u32) {
        loop {
            for _ in 0..USUAL {
                let (x, y) = step.moved(first + edges.trailing_zeros() as i32);
                self.entries[self.len] = [x as u32, y as u32, number];
                self.len += usize::from(edges != 0);
                edges &= edges.wrapping_sub(1);
            }
            if edges == 0 {
                return;
            }
        }
    }

    #[inline(always)]
    pub fn all(&self) -> &[[u32; 3]] {
        &self.entries[..self.len]
    }
}

/// Steps with each part in an array of its own.
pub(super) struct Steps<const N: usize>([[i32; N]; 3]);

impl<const N: usize> Steps<N> {
    /// At least the first `len` steps, made a whole vector at a time.
    #[inline(always)]
    pub fn new(len: usize, step: impl Fn(u32) -> Step) -> Self {
        let [mut xs, mut ys, mut uprights] = [[0; N]; 3];
        for index in 0..len.next_multiple_of(16).min(N) {
            let Step { x, y, is_upright } = step(index as u32);
            (xs[index], ys[index], uprights[index]) = (x, y, is_upright.into());
        }
        Self([xs, ys, uprights])
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Step {
        Step { x: self.0[0][index], y: self.0[1][index], is_upright: self.0[2][index] != 0 }
    }
}
