//! What callers may choose about lines in a point cloud.

use crate::{
    Result,
    error::{check_min_score, require},
    options::options,
};

options! {
    /// How lines are found in a point cloud.
    #[derive(Clone, Copy, Debug, PartialEq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct Line3dOptions {
        /// How far a point may be from its line, in the cloud's units, or in metres if a file has longitude and
        /// latitude. By default it comes from the scatter of the lines nearby.
        pub tolerance: Option<f64>,
        /// The fewest points that a segment may have, from 3 up.
        pub min_points: usize,
        /// The lowest score to keep, from 0 to 1.
        pub min_score: f64,
        /// The most segments to keep.
        pub limit: Option<usize>,
    }
}

impl Default for Line3dOptions {
    fn default() -> Self {
        Self { tolerance: None, min_points: 8, min_score: 0.0, limit: None }
    }
}

impl Line3dOptions {
    /// Fails if any option makes no sense, whatever the cloud.
    pub fn check(&self) -> Result<()> {
        let Self { tolerance, min_points, min_score, .. } = *self;
        if let Some(tolerance) = tolerance {
            require!(
                tolerance > 0.0 && tolerance.is_finite(),
                "tolerance",
                "{tolerance} is not a finite number above 0"
            );
        }
        require!(min_points >= 3, "min_points", "{min_points} is less than 3, and any two points are on a line");
        check_min_score(min_score)
    }
}
