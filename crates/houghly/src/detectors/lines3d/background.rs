//! What lies around a segment, and so how many points its tube would hold with no line in it.

use glam::{DVec2, DVec3};

use super::{axis::Axis, params::*};

const SECTORS: usize = 8;

/// Counts of points by their bearing from the line, in a near ring and a far one. A surface or noise
/// fills both, and a neighbouring line only one.
pub(super) struct Background {
    basis: (DVec3, DVec3),
    tolerance: f64,
    rings: [[u32; SECTORS]; 3],
}

impl Background {
    pub fn new(axis: Axis, tolerance: f64) -> Self {
        Self { basis: axis.direction.any_orthonormal_pair(), tolerance, rings: [[0; SECTORS]; 3] }
    }

    pub fn add(&mut self, across: DVec3) {
        let DVec2 { x, y } = DVec2::new(across.dot(self.basis.0), across.dot(self.basis.1)) / self.tolerance;
        let square = x * x + y * y;
        if square > 1.0 && square <= BACKGROUND_RADIUS * BACKGROUND_RADIUS {
            let quadrant = 2 * usize::from(y < 0.0) + usize::from((x < 0.0) != (y < 0.0));
            let sector = 2 * quadrant + usize::from((y.abs() > x.abs()) == (quadrant % 2 == 0));
            self.rings[usize::from(square > 4.0) + usize::from(square > 9.0)][sector] += 1;
        }
    }

    /// The points that noise on all sides would put in the tube.
    pub fn noise(&self) -> f64 {
        let mut sectors: [u32; SECTORS] = std::array::from_fn(|at| self.rings.iter().map(|ring| ring[at]).sum());
        sectors.sort_unstable();
        f64::from(sectors[2..6].iter().sum::<u32>()) * 2.0 / (BACKGROUND_RADIUS * BACKGROUND_RADIUS - 1.0)
    }

    /// The points that noise, or a surface on the fullest side, would put in the tube.
    pub fn expected(&self) -> f64 {
        let quarter = |ring: &[u32; SECTORS], at: usize| ring[at] + ring[(at + 1) % SECTORS];
        let fullest = (0..SECTORS).filter_map(|at| self.rings.iter().map(|ring| quarter(ring, at)).min()).max();
        // A surface has twice as many points in the tube as in one side of a ring.
        self.noise().max(2.0 * f64::from(fullest.unwrap_or(0)))
    }
}
