//! Refining peaks, a seed to a thread.

use std::{cell::Cell, mem};

use fearless_simd::{i32x16, prelude::*};
use fearless_simd_macros::simd;
use houghly_kernels::{
    bits::set_bits,
    edges::points::EdgeField,
    lines::{
        arcs::JoinedRuns,
        params::PROBE_PERIOD,
        refine::{
            FitSums, Inliers, LineModel, Pass, REPORT_WORDS, Report, Seed, StepInliers, has_streak, pixels_aside,
        },
        surroundings::{Prober, SUMS, Surroundings},
    },
    plane::Level,
};

use super::Searched;
use crate::{
    allocate::Grow,
    cpu::{Cpu, memory::prefetch_one, points::Points, vectorized},
    stages::edges::cpu::AnyGradients,
};

/// Edges are measured this many at a time.
const RUN: usize = 32;

/// The edges near a line, with each part in an array of its own.
#[derive(Default)]
pub(super) struct Nearby {
    steps: Vec<u32>,
    /// The index of each one's point or, in a binary map, its pixel across the line.
    indices: Vec<u32>,
    residuals: Vec<i32>,
    polarities: Vec<i32>,
    /// How many there are up to the end of each 32 steps.
    ends: Vec<u32>,
}

/// Writes each seed's report.
pub(super) fn refine(
    cpu: Cpu,
    levels: &[Searched],
    seeds: &[Seed],
    scratch: &mut Vec<Nearby>,
    mut reports: &mut [u32],
) {
    let team = cpu.team.for_work(5.0 * f64::from(levels[0].field.width) * seeds.len() as f64);
    let work = seeds.iter().map(|seed| {
        let level = &levels[seed.job as usize];
        let steps = seed.line.steps(level.field.width, level.field.height);
        let words = REPORT_WORDS + 2 * steps.div_ceil(32) as usize;
        (seed, level, reports.split_off_mut(..words).expect("room for each report"))
    });
    team.for_each_with(scratch, work, |nearby, (seed, &Searched { field, gradients }, words)| {
        let (report, inliers) = words.split_at_mut(REPORT_WORDS);
        let inliers = inliers.as_chunks_mut().0;
        let line = seed.refine(|line, pass| vectorized!(cpu, fit_pass(&field, line, pass, nearby, inliers)));
        let surroundings = match gradients {
            _ if line.support == 0 => Surroundings::default(),
            Some(AnyGradients::I16(gradients)) => {
                vectorized!(cpu, probe(&Prober { field, gradients: Some(gradients) }, &line, inliers))
            }
            Some(AnyGradients::F32(gradients)) => {
                vectorized!(cpu, probe(&Prober { field, gradients: Some(gradients) }, &line, inliers))
            }
            None => vectorized!(cpu, probe(&Prober::<i16> { field, gradients: None }, &line, inliers)),
        };
        if seed.drops_arcs == 1 && line.support > 0 {
            vectorized!(cpu, without_arcs(&field, &Report { line, surroundings }, inliers));
        }
        report.copy_from_slice(bytemuck::cast_slice(&[Report { line, surroundings }]));
    });
}

#[simd]
fn without_arcs<S: Simd>(_: S, field: &EdgeField, report: &Report, inliers: &mut [Inliers]) {
    let cells = Cell::from_mut(inliers).as_slice_of_cells();
    let keep = |index: u32, bits: u32| cells[index as usize].update(|sides| sides.map(|side| side & bits));
    let runs = JoinedRuns { words: cells.len() as u32, inliers: |index: u32| cells[index as usize].get() };
    for word in 0..runs.words {
        runs.drop_arcs(word, runs.arcs_in(field, report, word), keep);
    }
}

#[simd]
fn probe<S: Simd, T: Level>(_: S, prober: &Prober<T>, line: &LineModel, inliers: &[Inliers]) -> Surroundings {
    let sums = prober.survey(
        #[inline(always)]
        |least| {
            let (mut sums, per_run) = ([0; SUMS], 32 / PROBE_PERIOD);
            for (run, [not_before, not_after]) in (0..).zip(inliers).filter(|(_, sides)| **sides != [0; 2]) {
                for index in run * per_run..(run + 1) * per_run {
                    prober.add(&mut sums, line, index, not_before | not_after, least);
                }
            }
            sums
        },
    );
    bytemuck::cast(sums.map(|sum| sum as f32))
}

/// `LineModel::inliers_at` at every step. Most pixels are no edges, so those that are get picked out first,
/// 32 steps at a time and without branches. Their points are then fetched all at once.
#[simd]
fn fit_pass<S: Simd>(
    simd: S,
    field: &EdgeField,
    line: &LineModel,
    pass @ Pass { tolerance, .. }: Pass,
    nearby: &mut Nearby,
    runs: &mut [Inliers],
) -> FitSums {
    let (field, line) = (*field, *line);
    let is_wide = pixels_aside(tolerance) > 1;
    let mut sums = FitSums::default();
    if !is_wide {
        let count = nearby.list(simd, &field, &line, runs, pass);
        nearby.measure(&field, &line, tolerance, count);
    }
    let (mut step_inliers, mut start) = ([StepInliers::default(); 32], 0);
    for (block, run) in runs.iter_mut().enumerate() {
        let (first, mut word) = (32 * block as u32, 0);
        if is_wide {
            for (bit, inliers) in (0..).zip(&mut step_inliers) {
                *inliers = line.inliers_at(&field, first + bit, tolerance);
                word |= u32::from(inliers.count > 0) << bit;
            }
        } else {
            let own = start..nearby.ends[block] as usize;
            start = own.end;
            let measures = nearby.residuals[own.clone()].iter().zip(&nearby.polarities[own.clone()]);
            for (step, (&residual, &polarity)) in nearby.steps[own].iter().zip(measures) {
                step_inliers[*step as usize % 32].add((residual, polarity));
                word |= (polarity as u32 & 1) << (step % 32);
            }
        }
        *run = [0; 2];
        for bit in set_bits(word.into()) {
            let inliers = mem::take(&mut step_inliers[bit as usize % 32]);
            sums.add(&field, &line, first + bit, inliers, word);
            let [not_before, not_after] = inliers.sides();
            *run = [run[0] | u32::from(not_before) << bit, run[1] | u32::from(not_after) << bit];
        }
    }
    sums
}

impl Nearby {
    /// Lists the edges within a pixel of the runs of 32 steps that count in a pass, and counts them.
    #[inline(always)]
    fn list<S: Simd>(&mut self, simd: S, field: &EdgeField, line: &LineModel, runs: &[Inliers], pass: Pass) -> usize {
        let room = self.steps.len().max(3 * 32 * runs.len() + RUN);
        [&mut self.steps, &mut self.indices].into_iter().for_each(|part| part.resize_or_unwind(room, 0));
        [&mut self.residuals, &mut self.polarities].into_iter().for_each(|part| part.resize_or_unwind(room, 0));
        self.ends.clear();
        let (steps, indices, mut count) = (&mut self.steps[..room], &mut self.indices[..room], 0);
        for (first, before) in (0..).step_by(32).zip(runs) {
            if pass.is_sparse && *before == [0; 2] {
                self.ends.push_or_unwind(count as u32);
                continue;
            }
            let mut middles = [0; 32];
            for (step, middle) in (first..).zip(&mut middles) {
                *middle = line.pixel_at(field, step);
            }
            let [before, at, after] = if line.steep == 1 {
                edges_in_rows(simd, field, first, &middles)
            } else {
                edges_in_columns(simd, field, first, &middles)
            };
            let mut edges = u128::from(before) | u128::from(at) << 32 | u128::from(after) << 64;
            if pass.needs_streaks && !has_streak(before | at | after) {
                edges = 0;
            }
            while edges != 0 {
                let (bit, side) = (edges.trailing_zeros() % 32, edges.trailing_zeros() / 32);
                edges &= edges - 1;
                (steps[count], indices[count]) = (first + bit, (middles[bit as usize] + side as i32 - 1) as u32);
                count += 1;
            }
            self.ends.push_or_unwind(count as u32);
        }
        if field.has_points() {
            for (&step, point_index) in steps.iter().zip(&mut indices[..count]) {
                let (x, y) = if line.steep == 1 { (*point_index, step) } else { (step, *point_index) };
                *point_index = field.index_of(x, y);
                prefetch_one(&field.points[*point_index as usize]);
            }
        }
        count
    }

    #[inline(always)]
    fn measure(&mut self, field: &EdgeField, line: &LineModel, tolerance: f32, count: usize) {
        let mut points = Points::<RUN>::new();
        for first in (0..count).step_by(RUN) {
            let indices = self.steps[first..count].iter().zip(&self.indices[first..count]);
            for (index, (&step, &point_index)) in (0..RUN).zip(indices) {
                let point = match line.steep {
                    _ if field.has_points() => field.points[point_index as usize],
                    1 => field.point_of(point_index, step),
                    _ => field.point_of(step, point_index),
                };
                points.set(index, point);
            }
            let (residuals, polarities) = (&mut self.residuals[first..][..RUN], &mut self.polarities[first..][..RUN]);
            for index in 0..RUN {
                (residuals[index], polarities[index]) = line.residual(field, points.get(index), tolerance);
            }
        }
    }
}

#[inline(always)]
fn halves<S: Simd>(simd: S, values: &[i32; 32]) -> [i32x16<S>; 2] {
    [i32x16::from_slice(simd, &values[..16]), i32x16::from_slice(simd, &values[16..])]
}

/// A bit for each value that, in the bits of `mask`, is `wanted`.
#[inline(always)]
fn matching<S: Simd>([low, high]: [i32x16<S>; 2], mask: i32, wanted: i32) -> u32 {
    ((low & mask).simd_eq(wanted).to_bitmask() | (high & mask).simd_eq(wanted).to_bitmask() << 16) as u32
}

/// For 32 columns, a bit where there is an edge above each one's middle row, on it, and below it.
#[inline(always)]
fn edges_in_columns<S: Simd>(simd: S, field: &EdgeField, left: u32, middles: &[i32; 32]) -> [u32; 3] {
    let word = |y: i32| {
        if (y as u32) < field.height { field.words[(y as u32 * field.stride + left / 32) as usize] } else { 0 }
    };
    let (top, bottom) = (middles[0].min(middles[31]).max(-1), middles[0].max(middles[31]).min(field.height as i32));
    let (middles, mut edges) = (halves(simd, middles), [0; 3]);
    for y in top..bottom + 1 {
        let here = matching(middles, !0, y);
        edges = [edges[0] | word(y - 1) & here, edges[1] | word(y) & here, edges[2] | word(y + 1) & here];
    }
    edges
}

/// For 32 rows, a bit where there is an edge left of each one's middle column, on it, and right of it.
#[inline(always)]
fn edges_in_rows<S: Simd>(simd: S, field: &EdgeField, top: u32, middles: &[i32; 32]) -> [u32; 3] {
    if middles[0].max(middles[31]) < -1 || middles[0].min(middles[31]) > field.width as i32 {
        return [0; 3];
    }
    let (bytes, mut triples): (&[u8], _) = (bytemuck::cast_slice(field.words), [0; 32]);
    for ((y, triple), &middle) in (top..field.height).zip(&mut triples).zip(middles) {
        // Each row of a host map ends in spare zeros.
        let x = (middle - 1).clamp(0, field.width as i32);
        let two_bytes =
            bytes[4 * (y * field.stride) as usize + x as usize / 8..].first_chunk().copied().unwrap_or([0; 2]);
        *triple = (i32::from(u16::from_le_bytes(two_bytes)) >> (x % 8)) << (1 - middle).clamp(0, 3);
    }
    let triples = halves(simd, &triples);
    [matching(triples, 1, 1), matching(triples, 2, 2), matching(triples, 4, 4)]
}
