//! Canny's two thresholds: chosen from the image, and put in the form that magnitudes have.

use std::ops::RangeInclusive;

use houghly_kernels::{edges::probe::Probe, plane::Level};

use super::{Norm, options::LOW_TO_HIGH, plan::Plan};
use crate::{Layout, SampleType, allocate::Grow};

/// Enough to place a percentile within about one; a small image gets fewer, to save time.
const PROBES: RangeInclusive<usize> = 256..=1024;

/// Rounding to whole grey levels makes steps of one, which have a magnitude of up to four.
const ROUNDING_FLOOR: f64 = 12.0;

/// In a flat image with no more levels than this, such as a label map, steps of one are edges.
const MAX_LABEL: f64 = 10.0;

/// How demanding chosen thresholds are. Each is the larger of what noise and contrast ask for.
#[derive(Clone, Copy)]
pub(crate) struct Policy {
    /// Low and high, in standard deviations of the noise in one component of the gradient.
    pub above_noise: [f64; 2],
    /// The share of the image whose gradient is under the high threshold.
    pub percentile: f64,
    /// The range for the high threshold, as shares of the image's strongest gradients.
    pub of_strongest: [f64; 2],
    /// A cap on both, in the image's units.
    pub at_most: f64,
}

impl Policy {
    /// The edges that a person would draw. Noise passes six deviations at one pixel in 10^8.
    pub const CLEAR_EDGES: Self =
        Self { above_noise: [3.0, 6.0], percentile: 0.85, of_strongest: [0.05, 0.3], at_most: f64::INFINITY };
}

/// Memory for choosing thresholds.
#[derive(Default)]
pub(crate) struct Chooser {
    magnitudes: Vec<u64>,
    roughnesses: Vec<u64>,
}

pub(crate) fn probe_count(layout: &Layout) -> usize {
    (layout.width * layout.height / 64).clamp(*PROBES.start(), *PROBES.end())
}

/// The bits of a positive float sort as it does, and faster.
fn percentile(values: &mut [u64], share: f64) -> f64 {
    let Some(last) = values.len().checked_sub(1) else { return 0.0 };
    f64::from_bits(*values.select_nth_unstable((share * last as f64).ceil() as usize).1)
}

/// How much of the image's white noise reaches a roughness, for each unit that reaches dx.
fn roughness_per_gradient(plan: &Plan) -> f64 {
    let half: Vec<_> = plan.taps().map(|tap| f64::from(tap.float)).collect();
    let weight = |at: i32| half.get(at.unsigned_abs() as usize).map_or(0.0, |w| if at == 0 { 2.0 * w } else { *w });
    let gain = |[a, b, c]: [f64; 3]| {
        let reach = half.len() as i32;
        (-reach..=reach)
            .map(|at| (a * weight(at - 1) + b * weight(at) + c * weight(at + 1)).powi(2))
            .sum::<f64>()
            .sqrt()
    };
    gain([1.0, -2.0, 1.0]).powi(2) / (gain([1.0, 2.0, 1.0]) * gain([-1.0, 0.0, 1.0]))
}

/// The range of the levels, less the three most extreme at each end, which may be dead or hot pixels.
fn robust_range(levels: impl Iterator<Item = f32>) -> f64 {
    let mut extremes = [[f32::NEG_INFINITY; 4]; 2];
    for level in levels {
        for (highest, value) in extremes.iter_mut().zip([level, -level]).filter(|(highest, value)| *value > highest[0])
        {
            highest[0] = value;
            highest.sort_unstable_by(f32::total_cmp);
        }
    }
    (f64::from(extremes[0][0]) + f64::from(extremes[1][0])).max(0.0)
}

fn is_flat(probe: &Probe) -> bool {
    probe.dx == 0.0 && probe.dy == 0.0 && probe.roughness == 0.0
}

impl Chooser {
    fn measure<'a, T: Level>(&mut self, probes: impl Iterator<Item = &'a Probe>) {
        self.magnitudes.clear();
        self.roughnesses.clear();
        for probe in probes {
            let [dx, dy, roughness] = [probe.dx, probe.dy, probe.roughness].map(|value| f64::from(value / T::UNIT));
            self.magnitudes.push_or_unwind((dx * dx + dy * dy).to_bits());
            self.roughnesses.push_or_unwind(roughness.abs().to_bits());
        }
    }

    /// The probes that show something. Flat ones are left out if they are padding or clipped sky
    /// beside a noisy picture, and kept if they are the ground of a clean drawing, whose other
    /// probes lie on the skirts of edges and vary far more than noise does.
    fn without_padding<'a>(&mut self, probes: &'a [Probe]) -> impl Iterator<Item = &'a Probe> + Clone + use<'a> {
        let seen = probes.iter().filter(|probe| !probe.dx.is_nan());
        let is_padded = seen.clone().filter(|probe| is_flat(probe)).count() > probes.len() / 32 && {
            self.measure::<f32>(seen.clone().filter(|probe| !is_flat(probe)));
            let [faint, median] = [0.2, 0.5].map(|share| percentile(&mut self.magnitudes, share).sqrt());
            self.magnitudes.len() >= 32 && median < 3.0 * faint && percentile(&mut self.roughnesses, 0.2) > 0.0
        };
        seen.filter(move |probe| !(is_padded && is_flat(probe)))
    }
    /// Low and high in the image's units, from the probes of its plane of `T`.
    pub fn choose<T: Level>(&mut self, probes: &[Probe], policy: Policy, plan: &Plan, layout: &Layout) -> [f64; 2] {
        let probes = self.without_padding(probes);
        self.measure::<T>(probes.clone());
        let [faint, typical, strongest] =
            [0.2, policy.percentile, 0.995].map(|share| percentile(&mut self.magnitudes, share).sqrt());
        let roughness = percentile(&mut self.roughnesses, 0.5);
        let range = robust_range(probes.clone().map(|probe| probe.level)) / f64::from(T::UNIT);

        // Dense texture inflates the first estimate and fine texture the second, so the lower is
        // nearer. The constants are those percentiles of the Rayleigh and half-normal laws.
        let noise = (faint / 0.668).min(roughness / 0.674 / roughness_per_gradient(plan));
        // An even slope is no edge, however steep.
        let [mut low_for_noise, mut high_for_noise] =
            policy.above_noise.map(|deviations| 1.05 * faint + deviations * noise);
        if high_for_noise > 0.75 * strongest
            && let Some(ceiling) = self.ceiling_for_pattern::<T>(probes)
        {
            (low_for_noise, high_for_noise) = (low_for_noise.min(0.5 * ceiling), high_for_noise.min(ceiling));
        }
        let for_contrast = typical.clamp(policy.of_strongest[0] * strongest, policy.of_strongest[1] * strongest);
        // Shading that was once rounded has steps, whatever its type now. They are small beside its range.
        let for_shading = 2.0 * policy.of_strongest[0] * range;
        let for_rounding = match layout.sample {
            SampleType::Bool | SampleType::F16 | SampleType::F32 | SampleType::F64 => 0.0,
            _ if range <= MAX_LABEL && roughness == 0.0 && faint == 0.0 => 0.0,
            _ => ROUNDING_FLOOR,
        };
        let high = high_for_noise.max(for_contrast).max(for_rounding.max(for_shading) / plan.sigma.max(1.0));
        let low = low_for_noise.max(LOW_TO_HIGH * high);
        // |dx| + |dy| averages 4 / pi of the length.
        let stretch = if plan.norm == Norm::L1 { 1.27 } else { 1.0 };
        [low, high].map(|threshold| (threshold * stretch).min(policy.at_most))
    }

    /// The highest useful threshold for an image that is all fine pattern, such as a bar code. It
    /// passes for noise, except that its gradients are much alike: those of noise have a long tail.
    fn ceiling_for_pattern<'a, T: Level>(&mut self, probes: impl Iterator<Item = &'a Probe> + Clone) -> Option<f64> {
        let gradients = probes.map(|probe| [probe.dx, probe.dy].map(|value| f64::from(value / T::UNIT)));
        let count = self.magnitudes.len();
        let [slope_x, slope_y] =
            gradients.clone().fold([0.0; 2], |[x, y], [dx, dy]| [x + dx / count as f64, y + dy / count as f64]);
        self.magnitudes.clear();
        self.magnitudes
            .extend_or_unwind(gradients.map(|[dx, dy]| ((dx - slope_x).powi(2) + (dy - slope_y).powi(2)).to_bits()));
        let [median, strongest] = [0.5, 0.995].map(|share| percentile(&mut self.magnitudes, share).sqrt());
        // For noise the ratio is 2.8.
        (count >= 200 && strongest < 2.2 * median)
            .then(|| 1.05 * (slope_x * slope_x + slope_y * slope_y).sqrt() + 0.6 * strongest)
    }
}
