//! The directions that a mesh is seen from, and which of them are searched.

use std::f32::consts::PI;

use glam::{Mat3, Vec2, Vec3};

use super::params::*;

pub(super) struct ViewSphere {
    /// From the mesh to the viewpoint, all round, since a fit may wander from those that are searched.
    pub directions: Vec<Vec3>,
    /// The indices of those that are wanted, less any that a symmetry makes equal to an earlier one.
    pub searched: Vec<usize>,
}

impl ViewSphere {
    /// `is_wanted` is given a direction, and the radians by which it may miss those that are wanted.
    pub fn new(symmetries: &[Mat3], is_wanted: impl Fn(Vec3, f32) -> bool) -> Self {
        let on_spiral = |index: usize| {
            let (z, (sin, cos)) =
                (1.0 - (2 * index + 1) as f32 / VIEW_COUNT as f32, libm::sincosf(2.399_963 * index as f32));
            (Vec2::new(cos, sin) * (1.0 - z * z).sqrt()).extend(z)
        };
        let (directions, step) =
            (Vec::from_iter((0..VIEW_COUNT).map(on_spiral)), (4.0 * PI / VIEW_COUNT as f32).sqrt());
        let (mut searched, same) = (Vec::<usize>::new(), libm::cosf(SAME_VIEW_STEPS * step));
        for (index, &direction) in
            directions.iter().enumerate().filter(|(_, direction)| is_wanted(**direction, WANTED_VIEW_STEPS * step))
        {
            let is_known =
                |symmetry: &Mat3| searched.iter().any(|&known| directions[known].dot(*symmetry * direction) > same);
            if !symmetries.iter().any(is_known) {
                searched.push(index);
            }
        }
        Self { directions, searched }
    }

    /// The index of the direction nearest a unit vector.
    pub fn nearest(&self, direction: Vec3) -> usize {
        // The directions fall evenly in z, so the nearest is within a narrow band.
        let (middle, band) = ((0.5 * (1.0 - direction.z) * VIEW_COUNT as f32) as usize, 3 * VIEW_COUNT.isqrt() / 2);
        let closeness = |&index: &usize| (2.0 + self.directions[index].dot(direction)).to_bits();
        (middle.saturating_sub(band)..VIEW_COUNT.min(middle + band))
            .max_by_key(closeness)
            .expect("the band has directions")
    }
}
