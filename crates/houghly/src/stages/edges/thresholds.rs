//! Where Canny's two thresholds come from, and the form that magnitudes need them in.

pub(crate) use houghly_kernels::edges::thresholds::Policy;
use houghly_kernels::{
    edges::{
        gradient::Limits,
        params::CELL,
        statistics::cell_counts,
        thresholds::{Kept, Rule},
    },
    plane::Level,
};

use super::{
    Norm,
    plan::{ByLevel, Plan},
};
use crate::SampleType;

/// The edges that a person would draw. Noise passes six deviations at one pixel in 10^8.
pub(crate) const CLEAR_EDGES: Policy = Policy {
    above_noise: [3.0, 6.0],
    above_texture: [3.0, 6.0],
    above_clutter: 1.2,
    above_rounding: 10.0,
    at_most: f32::INFINITY,
    kept: Kept::Linked,
};

/// How many pixels away an image still bears on a threshold: two cells for a neighbourhood, and two for its slope.
pub(crate) const REACH: usize = 4 * CELL as usize;

/// |dx| + |dy| averages 4 / pi of the length.
const L1_PER_LENGTH: f32 = 1.27;

/// The median of the absolute value of a standard normal variable.
const HALF_NORMAL_MEDIAN: f64 = 0.674;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Thresholds {
    /// Low and high, in the image's units.
    Given([f64; 2]),
    /// From each neighbourhood. Its cap is in the image's units.
    Local(Policy),
}

impl Plan {
    /// The same without hysteresis: every ridge above one of the two thresholds.
    pub fn unlinked(self, kept: Kept) -> Self {
        let thresholds = match self.thresholds {
            Thresholds::Given([low, high]) => Thresholds::Given([if kept == Kept::AboveLow { low } else { high }; 2]),
            Thresholds::Local(policy) => Thresholds::Local(Policy { kept, ..policy }),
        };
        Self { thresholds, ..self }
    }

    /// How to choose the thresholds of a blurred plane of `T`, unless they are given.
    pub(super) fn rule<T: Level>(&self, sample: SampleType, size: [u32; 2]) -> Option<Rule> {
        let Thresholds::Local(policy) = self.thresholds else { return None };
        let stretch = if self.norm == Norm::L1 { L1_PER_LENGTH } else { 1.0 };
        let policy = Policy {
            above_noise: policy.above_noise.map(|deviations| stretch * deviations),
            above_texture: policy.above_texture.map(|deviations| stretch * deviations),
            above_clutter: stretch * policy.above_clutter,
            above_rounding: stretch * policy.above_rounding / self.sigma.max(1.0) as f32,
            at_most: T::UNIT * policy.at_most,
            ..policy
        };
        let is_rounded = !matches!(sample, SampleType::Bool | SampleType::F16 | SampleType::F32 | SampleType::F64);
        Some(Rule { policy, known_quantum: if is_rounded { T::UNIT } else { 0.0 }, size: cell_counts(size) })
    }

    /// The thresholds that were given, in the units of a plane of `T`.
    pub(super) fn given<T: Level>(&self) -> [f32; 2] {
        let Thresholds::Given(thresholds) = self.thresholds else { return [0.0; 2] };
        thresholds.map(|threshold| threshold as f32 * T::UNIT)
    }

    /// The same for a search that [is plain](Self::is_plain), in the form that magnitudes have.
    pub(super) fn limits<U8, I16, F32>(&self, plane: &ByLevel<U8, I16, F32>) -> Limits {
        let Thresholds::Given(thresholds) = self.thresholds else { unreachable!("a plain search has one pair") };
        match plane {
            ByLevel::U8(_) => limits::<u8>(thresholds, self.norm),
            ByLevel::I16(_) => limits::<i16>(thresholds, self.norm),
            ByLevel::F32(_) => limits::<f32>(thresholds, self.norm),
        }
    }

    /// The deviation that white noise gives one component of the blurred gradient, for each unit of median roughness
    /// that it gives the plane before the blur.
    pub(super) fn noise_per_roughness<R: Level, T: Level>(&self) -> f32 {
        // The roughness filter, 1 -2 1 each way, has a gain of 6.
        (self.gradient_gain() / (6.0 * HALF_NORMAL_MEDIAN)) as f32 * T::UNIT / R::UNIT
    }

    /// The same, for each unit of median roughness after the blur.
    pub(super) fn noise_per_blurred_roughness(&self) -> f32 {
        (self.gradient_gain() / (self.gain([1.0, -2.0, 1.0]).powi(2) * HALF_NORMAL_MEDIAN)) as f32
    }

    fn gradient_gain(&self) -> f64 {
        self.gain([1.0, 2.0, 1.0]) * self.gain([-1.0, 0.0, 1.0])
    }

    /// How much white noise passes the blur and a filter of three taps, along one axis.
    fn gain(&self, [a, b, c]: [f64; 3]) -> f64 {
        let half: Vec<_> = self.taps().map(|tap| f64::from(tap.float)).collect();
        let weight = |at: i32| half.get(at.unsigned_abs() as usize).map_or(0.0, |w| if at == 0 { 2.0 * w } else { *w });
        let response = |at| a * weight(at - 1) + b * weight(at) + c * weight(at + 1);
        (-(half.len() as i32)..=half.len() as i32).map(|at| response(at).powi(2)).sum::<f64>().sqrt()
    }
}

/// Thresholds in the image's units, ready for a plane of `T`. The integer rule is OpenCV's.
pub(super) fn limits<T: Level>(thresholds: [f64; 2], norm: Norm) -> Limits {
    let [low, high] = thresholds.map(|threshold| threshold * f64::from(T::UNIT));
    let is_extreme = high > 0.0 && !(1e-10..1e10).contains(&high);
    let scale = if is_extreme { libm::ldexp(1.0, -libm::ilogb(high).clamp(-120, 120)) } else { 1.0 };
    let (integer, float) = match norm {
        Norm::L1 => ([low, high], [low, high]),
        Norm::L2 => (
            [low, high].map(|threshold| if threshold > 0.0 { threshold.min(32767.0).powi(2) } else { threshold }),
            [low, high].map(|threshold| (threshold * scale).powi(2)),
        ),
    };
    Limits {
        integer: integer.map(|limit| limit.floor() as i32),
        float: float.map(|limit| limit as f32),
        scale: scale as f32,
    }
}
