//! A pose as the search holds it.

use glam::{Mat3, Vec3};

/// A pose of the mesh of radius 1.
#[derive(Clone, Copy, Debug)]
pub(super) struct NormalisedPose {
    pub rotation: Mat3,
    pub centre: Vec3,
}

impl NormalisedPose {
    /// Where the camera is in the mesh's frame.
    pub fn viewpoint(&self) -> Vec3 {
        -(self.rotation.transpose() * self.centre)
    }

    #[inline(always)]
    pub fn place(&self, point: Vec3) -> Vec3 {
        self.rotation * point + self.centre
    }

    /// The same, turned about its centre by about as many radians as a vector is long.
    pub fn turned(&self, turn: Vec3) -> Self {
        let [x, y] =
            [self.rotation.x_axis, self.rotation.y_axis].map(|axis| axis + turn.cross(axis + 0.5 * turn.cross(axis)));
        let (x, z) = (x.normalize(), x.cross(y).normalize());
        Self { rotation: Mat3::from_cols(x, z.cross(x), z), ..*self }
    }
}
