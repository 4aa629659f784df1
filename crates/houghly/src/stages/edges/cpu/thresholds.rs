//! The local thresholds of an image, a row of cells at a time.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::{
        colour::Components,
        field::{Cells, GradientField},
        statistics::{Encoding, Sampler, Statistics},
        thresholds::{Cell, Rule},
    },
    plane::{Level, Plane},
};

use super::lanes::Vectors;
use crate::{
    SampleType,
    cpu::{Cpu, Store, vectorized},
    stages::edges::plan::Plan,
};

/// About how long one component of a cell takes to measure, and a cell to get its thresholds.
const MEASURE_NANOSECONDS: f64 = 250.0;
const CHOOSE_NANOSECONDS: f64 = 100.0;

#[derive(Default)]
pub(super) struct Scratch {
    statistics: Store,
    encodings: Store,
    cells: Store,
}

impl Scratch {
    /// The sampler's blurred planes with their thresholds.
    ///
    /// `encoding` is that of the image that this one is a halving of. If there is none, it becomes this one's.
    pub fn field<'a, R: Level, T: Level>(
        &'a mut self,
        cpu: Cpu,
        (raw, planes): (Components<Plane<R>>, Components<Plane<'a, T>>),
        noise_per_roughness: f32,
        sample: SampleType,
        plan: &Plan,
        encoding: &mut Option<Encoding>,
    ) -> GradientField<'a, T> {
        let (sampler, size) =
            (Sampler { raw, blurred: planes, noise_per_roughness }, [planes.luma.width(), planes.luma.height()]);
        let cells = plan.rule::<T>(sample, size).map_or(&[][..], |rule| self.choose(cpu, &sampler, &rule, encoding));
        let cells = Cells { cells, given: plan.given::<T>(), size, border: plan.taps().count() as u32 };
        GradientField { planes, cells }
    }

    fn choose<R: Level, T: Level>(
        &mut self,
        cpu: Cpu,
        sampler: &Sampler<R, T>,
        rule: &Rule,
        encoding: &mut Option<Encoding>,
    ) -> &[Cell] {
        let [columns, rows] = rule.size.map(|count| count as usize);
        let (statistics, encodings) = (self.statistics.get(columns * rows), self.encodings.get(rows));
        let team = cpu.team.for_work(MEASURE_NANOSECONDS * (statistics.len() * sampler.raw.count() as usize) as f64);
        team.for_each(statistics.chunks_mut(columns).zip(&mut *encodings).enumerate(), |(y, (row, encoding))| {
            *encoding = vectorized!(cpu, measure_row(sampler, y as u32, row));
        });
        let encoding = *encoding.get_or_insert(encodings.iter().copied().fold(Encoding::default(), Encoding::joined));

        let cells = self.cells.get(columns * rows);
        cpu.team
            .for_work(CHOOSE_NANOSECONDS * cells.len() as f64)
            .for_each(cells.chunks_mut(columns).enumerate(), |(y, row)| {
                vectorized!(cpu, choose_row(rule, statistics, encoding, y as u32, row))
            });
        cells
    }
}

#[simd]
fn measure_row<S: Simd, R: Level, T: Level>(
    simd: S,
    sampler: &Sampler<R, T>,
    y: u32,
    row: &mut [Statistics],
) -> Encoding {
    let mut all = Encoding::default();
    for (x, slot) in (0..).zip(row) {
        let (statistics, encoding) = sampler.measure(&Vectors(simd), [x, y]);
        (*slot, all) = (statistics, all.joined(encoding));
    }
    all
}

#[simd]
fn choose_row<S: Simd>(simd: S, rule: &Rule, statistics: &[Statistics], encoding: Encoding, y: u32, row: &mut [Cell]) {
    for (x, cell) in (0..).zip(row) {
        *cell = rule.apply(&Vectors(simd), statistics, encoding, [x, y]);
    }
}
