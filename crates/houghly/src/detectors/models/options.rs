//! What callers may choose about a mesh and its poses.

use super::Camera;
use crate::{
    Result,
    error::{check_min_score, check_sensitivity, require},
    options::options,
    ranges::Span,
};

options! {
    /// How a mesh may appear.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct ModelOptions {
        /// The camera that takes the scenes. By default it is [assumed](Camera::assumed) from each scene's size.
        pub camera: Option<Camera>,
        /// The least and greatest distance from the camera to the middle of the object, in the mesh's
        /// units. By default it is 3 to 20 of the object's radii.
        #[range(Span::distances)]
        pub distance: Option<(f64, f64)>,
        /// The direction in the mesh's frame that the camera is in, if that is known. 0, 0, 1 is above a part
        /// that stands with its z axis up.
        pub view: Option<[f64; 3]>,
        /// The least and greatest angle between `view` and the direction of the camera. By default it is 0 to 90.
        #[range(Span::view_angles)]
        pub view_angle_deg: Option<(f64, f64)>,
    }
}

impl ModelOptions {
    /// Fails if any option makes no sense, whatever the mesh.
    pub fn check(&self) -> Result<()> {
        if let Some((near, far)) = self.distance {
            require!(near > 0.0 && far.is_finite(), "distance", "({near}, {far}) must be finite and above 0");
            require!(near <= far, "distance", "({near}, {far}) is reversed; give the least first");
        }
        if let Some(view) = self.view {
            let is_direction = view.iter().all(|part| part.abs() < 1e9) && view.iter().any(|part| part.abs() > 1e-9);
            require!(is_direction, "view", "{view:?} is not a direction");
        }
        if let Some((least, most)) = self.view_angle_deg {
            require!(self.view.is_some(), "view_angle_deg", "give the view that it is measured from");
            require!(
                0.0 <= least && least <= most && most <= 180.0,
                "view_angle_deg",
                "({least}, {most}) must rise, from 0 to 180"
            );
        }
        self.camera.as_ref().map_or(Ok(()), Camera::check)
    }
}

options! {
    /// How a scene is searched for a mesh.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct PoseOptions {
        /// Refine far more candidates. It takes dozens of times as long.
        pub exhaustive: bool,
        /// Above 1, objects that are less clear or partly hidden are admitted, and below 1 only clearer ones. From 0.1 to 10.
        pub sensitivity: f64,
        /// The lowest score to keep, from 0 to 1. By default it is 0.5.
        pub min_score: Option<f64>,
        /// The most poses to keep.
        pub limit: Option<usize>,
    }
}

impl Default for PoseOptions {
    fn default() -> Self {
        Self { exhaustive: false, sensitivity: 1.0, min_score: None, limit: None }
    }
}

impl PoseOptions {
    /// Fails if any option makes no sense, whatever the scene.
    pub fn check(&self) -> Result<()> {
        check_sensitivity(self.sensitivity)?;
        self.min_score.map_or(Ok(()), check_min_score)
    }
}
