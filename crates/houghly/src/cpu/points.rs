//! Edge points laid out for loops that vectorize.

use houghly_kernels::edges::points::EdgePoint;

/// Points with each part in an array of its own.
pub(crate) struct Points<const N: usize>([[f32; N]; 4]);

impl<const N: usize> Points<N> {
    pub fn new() -> Self {
        Self([[0.0; N]; 4])
    }

    #[inline(always)]
    pub fn set(&mut self, index: usize, point: EdgePoint) {
        [self.0[0][index], self.0[1][index], self.0[2][index], self.0[3][index]] =
            [point.x, point.y, point.normal[0], point.normal[1]];
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> EdgePoint {
        EdgePoint { x: self.0[0][index], y: self.0[1][index], normal: [self.0[2][index], self.0[3][index]] }
    }
}
