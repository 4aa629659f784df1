//! `cv::HoughLines`.

use std::f64::consts::PI;

use bytemuck::{Pod, Zeroable};
use houghly_kernels::lines::peaks::PeakRule;

use crate::detectors::lines;
use crate::{
    EdgeOptions, Engine, Image, Layout, Result, SampleType, Scene, allocate,
    detectors::lines::transform::{Angles, Transform, Voted},
    engine::{Cost, Task, Worker},
    error::require,
    scene::Extent,
};

/// The parameters of `cv::HoughLines`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct HoughLines {
    /// The distance step in pixels.
    pub rho: f64,
    /// The angle step in radians.
    pub theta: f64,
    /// A line has more votes than this.
    pub threshold: i64,
    /// The first angle, in radians.
    pub min_theta: f64,
    /// The last.
    pub max_theta: f64,
}

/// One local maximum of the accumulator. A real line often makes several.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Line {
    /// The distance from the top left pixel.
    pub rho: f32,
    /// The direction of the normal, in radians.
    pub theta: f32,
    /// The cell's votes.
    pub votes: f32,
}

impl HoughLines {
    /// OpenCV's defaults for the rest.
    pub fn new(rho: f64, theta: f64, threshold: i64) -> Self {
        Self { rho, theta, threshold, min_theta: 0.0, max_theta: PI }
    }

    fn task<'a>(&self, map: Image<'a>) -> Result<PeaksTask<'a>> {
        let (Self { threshold, min_theta, max_theta, .. }, Layout { sample, channels, .. }) = (*self, map.layout());
        let (rho_step, step) = (self.rho as f32, self.theta as f32);
        require!(
            sample == SampleType::U8 && channels == 1,
            "image",
            "HoughLines takes one 8-bit channel, not {channels} of {sample:?}"
        );
        require!(rho_step > 0.0 && rho_step.is_finite(), "rho", "{} is not finite and positive", self.rho);
        require!(step > 0.0 && step.is_finite(), "theta", "{} is not finite and positive", self.theta);
        require!(threshold >= 0, "threshold", "{threshold} is negative");
        require!((min_theta as f32).is_finite(), "min_theta", "{min_theta} is not finite");
        require!(
            max_theta >= min_theta && (max_theta as f32).is_finite(),
            "max_theta",
            "{max_theta} is not finite and at least min_theta"
        );

        let steps = ((max_theta - min_theta) / f64::from(step)).floor();
        let repeats_first = steps > 0.0 && (PI - steps * f64::from(step)).abs() < f64::from(step) / 2.0;
        let count = (steps + if repeats_first { 0.0 } else { 1.0 }) as u64;
        let angles = Angles::OpenCv { first: min_theta as f32, step, count, rho_step };
        let rule = PeakRule::above(threshold.try_into().unwrap_or(u32::MAX));
        Transform::new(Scene::from_edges(map), EdgeOptions::default().plan()?, angles, rule).map(PeaksTask)
    }
}

impl Engine {
    /// `cv::HoughLines` of an 8-bit edge map, with each line's votes.
    pub fn opencv_hough_lines(&self, map: Image, parameters: &HoughLines) -> Result<Vec<Line>> {
        self.run_one(parameters.task(map))
    }

    /// Many [`opencv_hough_lines`](Self::opencv_hough_lines) calls at once. One that fails does not
    /// affect the rest.
    pub fn opencv_hough_lines_batch(&self, jobs: &[(Image, HoughLines)]) -> Vec<Result<Vec<Line>>> {
        self.run_batch(jobs, |(map, parameters)| parameters.task(*map))
    }
}

struct PeaksTask<'a>(Transform<'a>);

impl Task for PeaksTask<'_> {
    type Output = Vec<Line>;

    fn extent(&self) -> Extent {
        self.0.extent
    }

    fn cost(&self) -> Cost {
        self.0.cost()
    }

    fn footprint(&self) -> usize {
        self.0.footprint()
    }

    fn joins(&self, other: &Self) -> bool {
        self.0.joins(&other.0)
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<Vec<Line>>> {
        let transforms: Vec<_> = tasks.iter().map(|task| &task.0).collect();
        let (edges, scratch) = host.pair::<_, lines::Scratch>();
        let mut voted = Voted::new(&transforms, cpu, edges, &mut scratch.transform, gpu)?;
        let lines = |(job, transform): (usize, &&Transform)| {
            let Angles::OpenCv { first, step, rho_step, .. } = transform.angles else { unreachable!("made by `task`") };
            // With a very coarse step, OpenCV's accumulator stops short of the farthest bin.
            let distances =
                ((2 * (transform.grid.width + transform.grid.height) + 1) as f32 / rho_step).round_ties_even() as i32;
            let lowest = -((distances - 1) / 2);
            let peaks = voted.peaks(job, transform);
            let mut lines = allocate::with_capacity(peaks.len());
            lines.extend(peaks.filter(|peak| (lowest..lowest + distances).contains(&peak.bin)).map(|peak| Line {
                rho: peak.bin as f32 * rho_step,
                theta: first + peak.row as f32 * step,
                votes: peak.votes as f32,
            }));
            lines
        };
        Ok(transforms.iter().enumerate().map(lines).collect())
    }
}
