//! Fitting a pose of a mesh to a scene, and measuring how well it fits.
//!
//! The work is written once, over [`lanes`]: a warp takes a pose on a GPU, and a thread's vectors on a CPU.

// A lane is the inner index of several arrays, which no iterator walks.
#![allow(clippy::needless_range_loop)]

mod colours;
mod edges;
pub mod features;
pub mod field;
pub mod geometry;
pub mod icp;
pub mod lanes;
pub mod launch;
mod params;
mod surface;
pub mod view;

crate::entries! {
    fit_poses: launch::FitPoses<'a>,
}
