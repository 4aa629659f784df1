//! Between pixels and the units of the part.

use glam::{DMat2, DMat3, DVec2, DVec3, dvec2};

use crate::{Camera, Result, error::require};

/// How lengths on the part follow from pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Calibration {
    /// Results are in pixels.
    #[default]
    Pixels,
    /// A pixel is so long everywhere, as it is through a telecentric lens.
    PixelSize(f64),
    /// The part lies in the plane z = 0 of a frame, and results are in that frame's x and y.
    Plane {
        /// The camera that sees it.
        camera: Camera,
        /// The rotation vector from that frame to the camera's, as `solvePnP` gives it.
        rvec: [f64; 3],
        /// The frame's origin in the camera's. Results have its unit.
        tvec: [f64; 3],
    },
}

impl Calibration {
    /// Fails if a number makes no sense.
    pub fn check(&self) -> Result<()> {
        match *self {
            Self::Pixels => {}
            Self::PixelSize(size) => {
                require!((1e-12..=1e12).contains(&size), "pixel_size", "{size} is not a positive length");
            }
            Self::Plane { camera, rvec, tvec } => {
                camera.check()?;
                let is_finite = DVec3::from(rvec).is_finite() && DVec3::from(tvec).is_finite();
                require!(is_finite, "plane", "rvec and tvec must be finite");
                let height = rotation(rvec).z_axis.dot(tvec.into()).abs();
                require!(
                    height > 1e-6 * DVec3::from(tvec).length(),
                    "plane",
                    "the camera lies in it, and sees it edge on"
                );
            }
        }
        Ok(())
    }

    /// The column and row that show a point of the part.
    pub fn to_pixels(&self, point: [f64; 2]) -> [f64; 2] {
        View::new(self).map_or(DVec2::from(point) / self.pixel_size(), |view| view.project(point.into())).into()
    }

    /// The point of the part that a column and row show. It is NaN where they look past the plane.
    pub fn from_pixels(&self, pixel: [f64; 2]) -> [f64; 2] {
        View::new(self).map_or(DVec2::from(pixel) * self.pixel_size(), |view| view.unproject(pixel.into())).into()
    }

    /// What is left to scale once a shape has been fitted, in pixels or in its plane.
    pub(super) fn pixel_size(&self) -> f64 {
        if let Self::PixelSize(size) = *self { size } else { 1.0 }
    }
}

/// Rodrigues' formula.
fn rotation(rvec: [f64; 3]) -> DMat3 {
    let (axis, angle) = DVec3::from(rvec).normalize_and_length();
    let (sin, cos) = libm::sincos(angle);
    let turn = |unit: DVec3| cos * unit + sin * axis.cross(unit) + (1.0 - cos) * axis.dot(unit) * axis;
    DMat3::from_cols(turn(DVec3::X), turn(DVec3::Y), turn(DVec3::Z))
}

/// A plane as a camera sees it. A pose's projection has single precision, which is too little for a gauge.
#[derive(Clone, Copy)]
pub(super) struct View {
    camera: Camera,
    /// From `[x, y, 1]` to the camera's frame.
    homography: DMat3,
}

impl View {
    pub fn new(calibration: &Calibration) -> Option<Self> {
        let Calibration::Plane { camera, rvec, tvec } = *calibration else { return None };
        Some(Self { camera, homography: DMat3 { z_axis: tvec.into(), ..rotation(rvec) } })
    }

    fn through_lens(&self, ideal: DVec2) -> DVec2 {
        let Camera { fx, fy, cx, cy, distortion: [k1, k2, p1, p2, k3, k4, k5, k6] } = self.camera;
        let square = ideal.length_squared();
        let series = |[first, second, third]: [f64; 3]| 1.0 + square * (first + square * (second + square * third));
        let radial = series([k1, k2, k3]) / series([k4, k5, k6]);
        let decentring = dvec2(p2, p1);
        let distorted = ideal * (radial + 2.0 * ideal.dot(decentring)) + square * decentring;
        distorted * dvec2(fx, fy) + dvec2(cx, cy)
    }

    pub fn project(&self, point: DVec2) -> DVec2 {
        let seen = self.homography * point.extend(1.0);
        if seen.z > 0.0 { self.through_lens(seen.truncate() / seen.z) } else { DVec2::NAN }
    }

    /// How the pixel changes with the point.
    pub fn jacobian(&self, point: DVec2) -> DMat2 {
        derivative(|point| self.project(point), point, 1e-6 * self.homography.z_axis.length())
    }

    /// By Newton's method. NaN where the lens model folds over before it gets there, or the ray misses the plane.
    pub fn unproject(&self, pixel: DVec2) -> DVec2 {
        let mut ideal = DVec2::ZERO;
        for _ in 0..30 {
            let (miss, slope) = (pixel - self.through_lens(ideal), derivative(|at| self.through_lens(at), ideal, 1e-6));
            if miss.length_squared() < 1e-16 {
                let point = self.homography.inverse() * ideal.extend(1.0);
                return if point.z > 0.0 && slope.determinant() > 0.0 {
                    point.truncate() / point.z
                } else {
                    DVec2::NAN
                };
            }
            ideal += slope.inverse() * miss;
        }
        DVec2::NAN
    }
}

fn derivative(function: impl Fn(DVec2) -> DVec2, at: DVec2, step: f64) -> DMat2 {
    let along = |axis: DVec2| (function(at + step * axis) - function(at - step * axis)) / (2.0 * step);
    DMat2::from_cols(along(DVec2::X), along(DVec2::Y))
}
