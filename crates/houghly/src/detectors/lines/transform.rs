//! The transform proper, from a scene to accumulator peaks, on either device.

use std::mem;

use houghly_kernels::lines::{
    grid::{Angle, Gate, Grid},
    peaks::PeakRule,
    refine::{REPORT_WORDS, Seed},
};

use super::{
    cpu, gpu,
    params::*,
    peaks::{Peak, Peaks},
};
use crate::{
    Error, Result, Scene,
    allocate::{Collect, Grow},
    cpu::Cpu,
    engine::{self, Cost},
    gpu::queue::GpuQueue,
    scene::Extent,
    stages::edges::{self, plan::Plan},
};

/// The largest accumulator: a gigabyte.
pub(super) const MAX_CELLS: u64 = 1 << 28;
/// Single precision tells bins apart up to twice this.
const MAX_BINS: u64 = 1 << 21;
const MAX_ANGLES: u64 = 1 << 20;

/// The accumulator's angles, and its distance step.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Angles {
    Degrees {
        first: f64,
        step: f64,
        count: u64,
        rho_step: f64,
    },
    /// OpenCV adds up its steps in single precision, and so drifts.
    OpenCv {
        first: f32,
        step: f32,
        count: u64,
        rho_step: f32,
    },
}

impl Angles {
    pub fn count(&self) -> u64 {
        let (Self::Degrees { count, .. } | Self::OpenCv { count, .. }) = *self;
        count
    }

    pub fn rho_step(&self) -> f64 {
        match *self {
            Self::Degrees { rho_step, .. } => rho_step,
            Self::OpenCv { rho_step, .. } => rho_step.into(),
        }
    }

    fn table(&self) -> impl Iterator<Item = Angle> {
        let (angles, mut summed) = (*self, 0.0);
        (0..self.count()).map(move |row| {
            let (radians, scale) = match angles {
                Self::Degrees { first, step, rho_step, .. } => {
                    ((first + row as f64 * step).to_radians(), 1.0 / rho_step)
                }
                Self::OpenCv { first, step, rho_step, .. } => {
                    summed = if row == 0 { first } else { summed + step };
                    (summed.into(), (1.0 / rho_step).into())
                }
            };
            let (sin, cos) = libm::sincos(radians);
            Angle { cos: (cos * scale) as f32, sin: (sin * scale) as f32 }
        })
    }
}

fn bin_count([width, height]: [u32; 2], angles: Angles) -> u64 {
    // The margin covers rounding at both ends of a row.
    (libm::hypot(width.into(), height.into()) / angles.rho_step() + 4.0) as u64
}

/// How many steps come before the angles repeat.
pub(super) fn rows_in_half_turn(step_deg: f64) -> f64 {
    (180.0 / step_deg - 1e-9).ceil()
}

/// Which of a scene's edges vote.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edges {
    /// Its map, or else those of its image.
    Plain,
    /// Its map, with thick lines thinned to their middles.
    Thinned,
    /// Those of a level of its image's pyramid.
    Pyramid { halvings: usize },
}

/// A checked transform of one scene, or of one of its halvings.
#[derive(Clone, Copy)]
pub(crate) struct Transform<'a> {
    pub scene: Scene<'a>,
    pub extent: Extent,
    pub plan: Plan,
    pub angles: Angles,
    pub grid: Grid,
    pub rule: PeakRule,
    pub(super) edges: Edges,
    pub(super) level: usize,
}

impl<'a> Transform<'a> {
    pub fn new(scene: Scene<'a>, plan: Plan, angles: Angles, rule: PeakRule) -> Result<Self> {
        let extent = scene.check()?;
        let ([width, height], bins) = (extent.size, bin_count(extent.size, angles));
        Error::check_size("the accumulator", bins, MAX_BINS, "distances")?;
        Error::check_size("the accumulator", angles.count(), MAX_ANGLES, "angles")?;
        Error::check_size("the accumulator", bins * angles.count(), MAX_CELLS, "cells")?;
        Ok(Self {
            scene,
            extent,
            plan,
            angles,
            grid: Grid { width, height, bins: bins as u32 },
            rule,
            edges: Edges::Plain,
            level: 0,
        })
    }

    pub(super) fn halvings(&self) -> usize {
        if let Edges::Pyramid { halvings } = self.edges { halvings } else { 0 }
    }

    /// The transforms of this and each coarser level, which run together.
    pub(super) fn levels(self) -> impl Iterator<Item = Self> {
        (0..=self.halvings()).map(move |level| {
            let size @ [width, height] = self.extent.size.map(|side| side.div_ceil(1 << level));
            Self { grid: Grid { width, height, bins: bin_count(size, self.angles) as u32 }, level, ..self }
        })
    }

    pub fn cells(&self) -> usize {
        self.grid.bins as usize * self.angles.count() as usize
    }

    /// Present if the scene's edges have directions.
    pub(super) fn gate(&self) -> Option<Gate> {
        let (Angles::Degrees { first, step, .. }, Some(_)) = (self.angles, self.scene.image) else { return None };
        let period = rows_in_half_turn(step) as u32;
        let rows = ((GATE_DEG / step).round() as u32).max(2).min(period);
        Some(Gate { first_deg: first as f32, rows_per_deg: (1.0 / step) as f32, period, rows })
    }

    pub fn footprint(&self) -> usize {
        (self.extent.pixels() * self.scene.depth()).max(self.cells() / 2)
    }

    pub fn joins(&self, other: &Self) -> bool {
        (self.angles, self.plan) == (other.angles, other.plan)
            && mem::discriminant(&self.edges) == mem::discriminant(&other.edges)
            && self.scene.is_like(&other.scene)
    }

    pub fn cost(&self) -> Cost {
        let pixels = self.extent.pixels() as f64;
        match self.scene.image {
            Some(_) => Cost { cpu: 50_000.0 + 25.0 * pixels, gpu: 250_000.0 + 0.7 * pixels },
            None => Cost { cpu: 0.07 * pixels * self.angles.count() as f64, gpu: 40_000.0 + 0.05 * pixels },
        }
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    /// The angles that `table` holds.
    angles: Option<Angles>,
    table: Vec<Angle>,
    peaks: Peaks,
    cpu: cpu::Scratch,
}

enum Backend<'a> {
    Cpu(cpu::Voted<'a>),
    Gpu(gpu::Voted<'a>),
}

/// The accumulators of transforms that join, and their peaks.
pub(crate) struct Voted<'a> {
    backend: Backend<'a>,
    pub table: &'a [Angle],
    peaks: &'a mut Peaks,
    /// The jobs whose accumulators have a plateau, some more than once.
    pub(super) plateaus: Vec<u32>,
}

impl<'a> Voted<'a> {
    pub fn new(
        transforms: &[&Transform],
        cpu: Cpu,
        host_edges: &'a mut edges::cpu::Scratch,
        scratch: &'a mut Scratch,
        gpu: Option<(&'a mut GpuQueue, &'a mut engine::Scratch)>,
    ) -> Result<Self> {
        let Scratch { angles, table, peaks, cpu: cpu_scratch } = scratch;
        if angles.replace(transforms[0].angles) != *angles {
            table.clear();
            table.extend_or_unwind(transforms[0].angles.table());
        }
        let backend = match gpu {
            None => Backend::Cpu(cpu_scratch.vote(cpu, host_edges, transforms, table, &mut peaks.listed)),
            Some((queue, scratch)) => {
                Backend::Gpu(gpu::vote(cpu, queue, scratch, transforms, table, &mut peaks.listed)?)
            }
        };
        let plateaus = peaks.listed.extract_if(.., |peak| peak.is_plateau()).map(|peak| peak.job).collect_or_unwind();
        peaks.group(transforms.len());
        Ok(Self { backend, table, peaks, plateaus })
    }

    /// One transform's peaks, by votes, then angle, then distance.
    pub fn peaks(&mut self, job: usize, transform: &Transform) -> impl ExactSizeIterator<Item = Peak> {
        self.peaks.sorted(job, transform.grid, self.table)
    }

    /// The first transform's accumulator.
    pub(super) fn votes(&mut self) -> Result<&[u32]> {
        match &mut self.backend {
            Backend::Cpu(voted) => Ok(voted.votes),
            Backend::Gpu(voted) => voted.votes(),
        }
    }

    /// Refines the seeds, and tells each where in the result its report starts.
    pub(super) fn refine(&mut self, transforms: &[&Transform], seeds: &mut [Seed]) -> Result<&[u32]> {
        let mut words = 0;
        for seed in &mut *seeds {
            let Grid { width, height, .. } = transforms[seed.job as usize].grid;
            seed.report = words as u32;
            words += REPORT_WORDS + 2 * seed.line.steps(width, height).div_ceil(32) as usize;
        }
        Error::check_size("the search for lines of so few votes", words as u64, MAX_CELLS, "words of inlier masks")?;
        match &mut self.backend {
            _ if seeds.is_empty() => Ok(&[]),
            Backend::Cpu(voted) => Ok(voted.refine(seeds, words)),
            Backend::Gpu(voted) => voted.refine(seeds, words),
        }
    }
}
