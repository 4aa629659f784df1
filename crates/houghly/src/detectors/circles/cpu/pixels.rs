//! Lists of scan lines and of the edge pixels that they find, laid out for loops with few branches.

use houghly_kernels::circles::model::ScanLine;

use crate::allocate::Grow;

/// Edge pixels, each with the number of the scan line that found it.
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

    /// Adds a scan line's `edges`, whose lowest bit is `first` pixels across from it. The first `USUAL`
    /// are written whether they exist or not, which is cheaper than guessing.
    #[inline(always)]
    pub fn add<const USUAL: usize>(&mut self, number: u32, scan: ScanLine, first: i32, mut edges: u32) {
        loop {
            for _ in 0..USUAL {
                let (x, y) = scan.moved(first + edges.trailing_zeros() as i32);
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

/// Scan lines with each part in an array of its own.
pub(super) struct ScanLines<const N: usize>([[i32; N]; 3]);

impl<const N: usize> ScanLines<N> {
    /// At least the first `len` scan lines, made a whole vector at a time.
    #[inline(always)]
    pub fn new(len: usize, scan: impl Fn(u32) -> ScanLine) -> Self {
        let [mut xs, mut ys, mut along_rows] = [[0; N]; 3];
        for index in 0..len.next_multiple_of(16).min(N) {
            let ScanLine { x, y, is_along_row } = scan(index as u32);
            (xs[index], ys[index], along_rows[index]) = (x, y, is_along_row.into());
        }
        Self([xs, ys, along_rows])
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> ScanLine {
        ScanLine { x: self.0[0][index], y: self.0[1][index], is_along_row: self.0[2][index] != 0 }
    }
}
