//! What the CPU and the GPU must agree on before they look for edges.

use houghly_kernels::{
    edges::{
        blur::Tap,
        blur_bytes::RADIUS,
        gradient::{L1, Length, LocalNorm, RoundedL2},
        wide::Aperture,
    },
    plane::Level,
};

use super::{Norm, thresholds::Thresholds};
use crate::{Image, SampleType, Scene, engine::Cost, scene::Extent};

/// A wider blur leaves gradients too faint for sixteenths of a grey level.
const MAX_FIXED_POINT_SIGMA: f64 = 3.0;

/// Checked options.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Plan {
    pub thresholds: Thresholds,
    pub sigma: f64,
    pub norm: Norm,
    /// Asks for OpenCV's gradient: this filter on each channel, with no blur and no mask.
    pub aperture: Option<Aperture>,
}

/// One of three things, as a plane has one of three types of level.
#[derive(Clone, Copy)]
pub(crate) enum ByLevel<U8, I16, F32> {
    U8(U8),
    I16(I16),
    F32(F32),
}

/// A level of a blurred plane, and how its gradients are measured when thresholds are local.
pub(crate) trait Blurred: Level {
    type L1: LocalNorm<Self::Value>;
    type L2: LocalNorm<Self::Value>;
}

impl Blurred for i16 {
    type L1 = L1;
    type L2 = RoundedL2;
}

impl Blurred for f32 {
    type L1 = L1;
    type L2 = Length;
}

/// Evaluates an expression for whichever plane a [`ByLevel`] holds.
macro_rules! with_plane {
    ($planes:expr, $plane:ident => $body:expr) => {
        match $planes {
            $crate::stages::edges::plan::ByLevel::U8($plane) => $body,
            $crate::stages::edges::plan::ByLevel::I16($plane) => $body,
            $crate::stages::edges::plan::ByLevel::F32($plane) => $body,
        }
    };
}

/// Evaluates an expression with a type that stands for a [`Norm`].
macro_rules! with_norm {
    ($norm:expr, $type:ident => $body:expr) => {
        match $norm {
            $crate::Norm::L1 => {
                type $type = houghly_kernels::edges::gradient::L1;
                $body
            }
            $crate::Norm::L2 => {
                type $type = houghly_kernels::edges::gradient::L2;
                $body
            }
        }
    };
}

/// Evaluates an expression for whichever field the CPU's or the GPU's `AnyGradients` holds.
macro_rules! with_gradients {
    ($any:ident, $gradients:expr, $field:ident => $body:expr) => {
        match $gradients {
            $any::I16($field) => $body,
            $any::F32($field) => $body,
        }
    };
}

pub(crate) use {with_gradients, with_norm, with_plane};

/// The image of a scene that is known to have one.
pub(super) fn image_of<'a, 'b>(scene: &'b Scene<'a>) -> &'b Image<'a> {
    scene.image.as_ref().expect("checked by the task")
}

impl Plan {
    /// The type of level that a scene's image is read as.
    pub fn level(&self, scene: &Scene) -> ByLevel<(), (), ()> {
        match (image_of(scene).layout().sample, scene.mask) {
            (SampleType::U8, None) if self.sigma <= MAX_FIXED_POINT_SIGMA => ByLevel::U8(()),
            (SampleType::U8, Some(_)) if self.sigma <= MAX_FIXED_POINT_SIGMA => ByLevel::I16(()),
            _ => ByLevel::F32(()),
        }
    }

    /// Whether the edges are those of one grey plane under one pair of thresholds, which takes fewer steps.
    pub fn is_plain(&self, scene: &Scene) -> bool {
        match self.thresholds {
            Thresholds::Given(_) => image_of(scene).components().len() == 1,
            Thresholds::Local(_) => false,
        }
    }

    pub fn blurs(&self) -> bool {
        // Under this, the neighbours' weights vanish.
        self.sigma > 0.2
    }

    /// How far the blur reaches: three standard deviations.
    pub fn radius(&self) -> u32 {
        if self.blurs() { (3.0 * self.sigma).ceil() as u32 } else { 0 }
    }

    /// The Gaussian, from the middle outwards.
    pub fn taps(&self) -> impl Iterator<Item = Tap> {
        let radius = self.radius();
        let height = |distance: u32| match distance {
            0 => 0.5,
            _ => libm::exp(-0.5 * (f64::from(distance) / self.sigma).powi(2)),
        };
        let total = 2.0 * (0..=radius).map(height).sum::<f64>();
        // Rounding the running sum makes the fixed weights add up exactly.
        (0..=radius).scan(0.0, move |sum: &mut f64, distance| {
            let (weight, before) = (height(distance) / total, (*sum * 256.0).round());
            *sum += weight;
            Some(Tap { float: weight as f32, fixed: ((*sum * 256.0).round() - before) as u32 })
        })
    }

    /// The fixed taps, if the blur is narrow enough for the kernels that are special to 8-bit images.
    pub fn byte_taps(&self) -> Option<[u32; RADIUS + 1]> {
        let mut taps = self.taps().map(|tap| tap.fixed);
        Some([(); RADIUS + 1].map(|()| taps.next().unwrap_or(0))).filter(|_| taps.all(|tap| tap == 0))
    }

    /// Whether a plane of `i16` is measured by `RoundedL2`.
    pub fn rounds_magnitudes(&self) -> bool {
        self.blurs() && self.norm == Norm::L2
    }

    pub fn cost(&self, extent: Extent) -> Cost {
        let pixels = extent.pixels() as f64;
        let for_thresholds = if let Thresholds::Local(_) = self.thresholds { 10_000.0 + pixels } else { 0.0 };
        Cost { cpu: 5_000.0 + pixels * (1.0 + self.sigma) + for_thresholds, gpu: 60_000.0 + 0.08 * pixels }
    }
}
