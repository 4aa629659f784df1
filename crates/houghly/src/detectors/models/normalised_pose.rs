//! A pose as the search holds it.

use glam::{Mat3, Vec3};
use houghly_kernels::models::geometry::RigidMotion;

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
        self.motion().turned(turn.into()).into()
    }

    /// The same, as fits take it.
    pub fn motion(&self) -> RigidMotion {
        RigidMotion { axes: self.rotation.to_cols_array_2d(), centre: self.centre.into() }
    }
}

impl From<RigidMotion> for NormalisedPose {
    fn from(RigidMotion { axes, centre }: RigidMotion) -> Self {
        Self { rotation: Mat3::from_cols_array_2d(&axes), centre: centre.into() }
    }
}
