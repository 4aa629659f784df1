//! Between the camera's frame and the image.

use glam::{Vec2, Vec3};
use houghly_kernels::models::geometry::Projection;

use crate::{Result, error::require};

/// A pinhole camera with OpenCV's lens model. Lengths are in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Camera {
    /// The focal length across.
    pub fx: f64,
    /// The focal length down.
    pub fy: f64,
    /// The column of the optical axis.
    pub cx: f64,
    /// Its row.
    pub cy: f64,
    /// OpenCV's k1, k2, p1, p2, k3, k4, k5 and k6.
    #[cfg_attr(feature = "serde", serde(default))]
    pub distortion: [f64; 8],
}

impl Camera {
    /// The angle across the longer side of an image whose camera is not given.
    pub const ASSUMED_FIELD_DEG: f64 = 60.0;

    /// A camera without distortion.
    pub fn new(fx: f64, fy: f64, cx: f64, cy: f64) -> Self {
        Self { fx, fy, cx, cy, distortion: [0.0; 8] }
    }

    /// The camera that is assumed for an image of this size.
    pub fn assumed(width: usize, height: usize) -> Self {
        let focal = 0.5 * width.max(height) as f64 / libm::tan(0.5 * Self::ASSUMED_FIELD_DEG.to_radians());
        Self::new(focal, focal, 0.5 * (width as f64 - 1.0), 0.5 * (height as f64 - 1.0))
    }

    /// The column and row of a point in the camera's frame.
    pub fn project(&self, point: [f64; 3]) -> [f64; 2] {
        Lens::new(self).project(Vec3::from(point.map(|at| at as f32))).to_array().map(f64::from)
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Self { fx, fy, cx, cy, distortion } = *self;
        let is_focal = |length: f64| (10.0..=1e6).contains(&length);
        require!(
            is_focal(fx) && is_focal(fy),
            "camera",
            "the focal lengths {fx} and {fy} must be in pixels, from 10 to a million"
        );
        require!(fx.max(fy) <= 4.0 * fx.min(fy), "camera", "the focal lengths {fx} and {fy} differ more than fourfold");
        require!(
            cx.abs() <= 1e6 && cy.abs() <= 1e6,
            "camera",
            "the centre ({cx}, {cy}) must be in pixels, within a million"
        );
        require!(distortion.iter().all(|term| term.abs() <= 1e6), "distortion", "{distortion:?} is not finite");
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Lens(Projection);

impl Lens {
    pub fn new(camera: &Camera) -> Self {
        Self(Projection {
            focal: [camera.fx as f32, camera.fy as f32],
            centre: [camera.cx as f32, camera.cy as f32],
            distortion: camera.distortion.map(|term| term as f32),
        })
    }

    /// The projection into an image that has been halved so many times.
    pub fn halved(&self, times: usize) -> Projection {
        let (zoom, Projection { focal, centre, distortion }) = (1.0 / (1 << times) as f32, self.0);
        Projection {
            focal: focal.map(|length| length * zoom),
            centre: centre.map(|at| (at + 0.5) * zoom - 0.5),
            distortion,
        }
    }

    pub fn mean_focal(&self) -> f32 {
        self.0.mean_focal()
    }

    #[inline(always)]
    pub fn project(&self, point: Vec3) -> Vec2 {
        self.0.project(point.into()).into()
    }

    /// The unit vector that a pixel looks along, unless the lens model folds over before it gets there.
    pub fn ray(&self, pixel: Vec2) -> Option<Vec3> {
        let focal = Vec2::from(self.0.focal);
        let seen = (pixel - Vec2::from(self.0.centre)) / focal;
        let mut ideal = seen;
        for _ in 0..60 {
            let residual = seen - Vec2::from(self.0.distort(ideal.into()));
            if (residual * focal).length_squared() < 1e-5 {
                return Some(ideal.extend(1.0).normalize());
            }
            ideal += 0.8 * residual;
        }
        None
    }
}
