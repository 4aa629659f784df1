//! The local thresholds of an image, a row of cells at a time.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::{
        blocks::{Lattice, Tallies},
        colour::Components,
        field::{Cells, GradientField},
        statistics::{Encoding, Sampler, Statistics},
        thresholds::{Cell, Rule, Storage},
    },
    plane::{Level, Plane},
};

use super::lanes::Vectors;
use crate::{
    SampleType,
    allocate::Collect,
    cpu::{Cpu, Store, vectorized},
    stages::edges::plan::Plan,
};

/// About how long one component of a cell takes to measure, and a cell to get its thresholds.
const MEASURE_NANOSECONDS: f64 = 250.0;
const CHOOSE_NANOSECONDS: f64 = 100.0;

/// The [`Storage`] of an image, which outlives the borrow of its scratch.
pub(super) struct Stored {
    encoding: Encoding,
    lattice: Option<Lattice>,
    cells: (Vec<Statistics>, [u32; 2]),
}

#[derive(Default)]
pub(super) struct Scratch {
    statistics: Store,
    encodings: Store,
    tallies: Store,
    cells: Store,
}

impl Scratch {
    /// The sampler's blurred planes with their thresholds.
    ///
    /// `stored` is that of the image that this one is a halving of. If there is none, it becomes this one's.
    pub fn field<'a, R: Level, T: Level>(
        &'a mut self,
        cpu: Cpu,
        (raw, planes): (Components<Plane<R>>, Components<Plane<'a, T>>),
        noise_per_roughness: f32,
        sample: SampleType,
        plan: &Plan,
        stored: &mut Option<Stored>,
    ) -> GradientField<'a, T> {
        let (sampler, size) =
            (Sampler { raw, blurred: planes, noise_per_roughness }, [planes.luma.width(), planes.luma.height()]);
        let cells = plan.rule::<T>(sample, size).map_or(&[][..], |rule| self.choose(cpu, &sampler, &rule, stored));
        let cells = Cells { cells, given: plan.given::<T>(), size, border: plan.taps().count() as u32 };
        GradientField { planes, cells }
    }

    fn choose<R: Level, T: Level>(
        &mut self,
        cpu: Cpu,
        sampler: &Sampler<R, T>,
        rule: &Rule,
        stored: &mut Option<Stored>,
    ) -> &[Cell] {
        let [columns, rows] = rule.size.map(|count| count as usize);
        let (statistics, encodings) = (self.statistics.get(columns * rows), self.encodings.get(rows));
        let team = cpu.team.for_work(MEASURE_NANOSECONDS * (statistics.len() * sampler.raw.count() as usize) as f64);
        team.for_each(statistics.chunks_mut(columns).zip(&mut *encodings).enumerate(), |(y, (row, encoding))| {
            *encoding = vectorized!(cpu, measure_row(sampler, y as u32, row));
        });
        let Stored { encoding, lattice, cells: (finest, counts) } = stored.get_or_insert_with(|| {
            let encoding = encodings.iter().copied().fold(Encoding::default(), Encoding::joined);
            let (of_rows, mut tallies) = (self.tallies.get::<Tallies>(rows), Tallies::default());
            team.for_each(statistics.chunks_mut(columns).zip(&mut *of_rows).enumerate(), |(y, (row, tallies))| {
                *tallies = vectorized!(cpu, measure_steps(&sampler.raw.luma, encoding, y as u32, row));
            });
            of_rows.iter().for_each(|row| tallies.iter_mut().zip(row).for_each(|(all, &own)| all.add(own)));
            let lattice = encoding.lattice(&tallies);
            let cells = lattice.map_or_else(Vec::new, |_| statistics.iter().copied().collect_or_unwind());
            Stored { encoding, lattice, cells: (cells, rule.size) }
        });
        let storage = &Storage { encoding: *encoding, lattice: *lattice, cells: (finest, *counts) };

        let cells = self.cells.get(columns * rows);
        cpu.team
            .for_work(CHOOSE_NANOSECONDS * cells.len() as f64)
            .for_each(cells.chunks_mut(columns).enumerate(), |(y, row)| {
                vectorized!(cpu, choose_row(rule, statistics, storage, y as u32, row))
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
fn measure_steps<S: Simd, R: Level>(
    simd: S,
    plane: &Plane<R>,
    encoding: Encoding,
    y: u32,
    row: &mut [Statistics],
) -> Tallies {
    let mut tallies = Tallies::default();
    for (x, cell) in (0..).zip(row) {
        cell.measure_steps(&Vectors(simd), (plane, encoding), [x, y], |index, tally| tallies[index].add(tally));
    }
    tallies
}

#[simd]
fn choose_row<S: Simd>(simd: S, rule: &Rule, statistics: &[Statistics], storage: &Storage, y: u32, row: &mut [Cell]) {
    for (x, cell) in (0..).zip(row) {
        *cell = rule.apply(&Vectors(simd), statistics, storage, [x, y]);
    }
}
