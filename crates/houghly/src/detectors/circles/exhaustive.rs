//! Seeds from an edge map alone: the outline search over every centre and every whole radius.

use std::{f64::consts::TAU, ops::RangeInclusive};

use houghly_kernels::{
    circles::{
        evidence::{BLANK, WeighEdges},
        rim::Rim,
        trace::Seed,
    },
    edges::points::{DeviceField, EdgeField},
    outlines::{Area, Hit, Point},
};

use super::{Search, cpu::evidence};
use crate::{
    Error, Result,
    allocate::Grow,
    cpu::{Cpu, Store},
    engine::Cost,
    gpu::queue::GpuQueue,
    stages::{
        neighbours::Neighbours,
        outline_search::{self, Bank},
    },
};

/// A larger circle is sampled at this many points, which tell its share to within a few percent.
const MAX_POINTS: u32 = 256;

/// A fine grid has a likely circle everywhere. Once the best seeds' rims would cover the image so many times
/// over, and are this many pixels long, the rest can only borrow their edges.
const MAX_COVER: f64 = 2.0;
const FREE_LENGTH: f64 = 250_000.0;

pub(super) type GpuScratch = outline_search::gpu::Scratch;

#[derive(Default)]
pub(super) struct Scratch {
    /// The radii that `bank` holds.
    radii: Option<RangeInclusive<u32>>,
    bank: Bank,
    plane: Store,
    rows: Vec<Store>,
    search: outline_search::cpu::Scratch,
    hits: Vec<Hit>,
    seeds: Vec<Seed>,
    neighbours: Neighbours,
}

fn radii(search: &Search) -> RangeInclusive<u32> {
    search.radii[0].round() as u32..=search.radii[1].round() as u32
}

fn point_count(radius: u32) -> u32 {
    (6 * radius).min(MAX_POINTS)
}

/// Centres are sought outside the image by an eighth of the greatest radius.
fn area(search: &Search) -> Area {
    Area {
        size: search.extent.size,
        channels: 1,
        margin: radii(search).end() / 8,
        blank: BLANK,
        threshold: 0,
        hits_per_cell: 1,
    }
}

fn bank_points(search: &Search) -> u64 {
    radii(search).map(|radius| u64::from(point_count(radius))).sum()
}

pub(super) fn check(search: &Search) -> Result<()> {
    Error::check_size(
        "the radius, in an edge map alone,",
        u64::from(*radii(search).end()),
        outline_search::MAX_REACH,
        "pixels",
    )?;
    outline_search::check(
        "the search of an edge map alone (narrow `radius`, or give the image)",
        &area(search),
        bank_points(search),
    )
}

pub(super) fn cost(search: &Search) -> Cost {
    outline_search::cost(&area(search), bank_points(search))
}

impl Scratch {
    pub fn on_cpu(&mut self, cpu: Cpu, field: &EdgeField, search: &Search) -> &[Seed] {
        self.prepare(search);
        let (area, stride) = (area(search), area(search).stride() as usize);
        let plane = self.plane.get(area.plane_len());
        evidence::fill(cpu, field, plane, stride, &mut self.rows);
        self.search.search(cpu, &area, plane, &self.bank, &mut self.hits);
        self.sow(search)
    }

    pub fn on_gpu(
        &mut self,
        queue: &mut GpuQueue,
        scratch: &mut GpuScratch,
        field: DeviceField,
        search: &Search,
    ) -> Result<&[Seed]> {
        self.prepare(search);
        let area = area(search);
        scratch.search(
            queue,
            area,
            |queue, plane| queue.launch(WeighEdges { field, area, plane: plane.cast() }),
            &self.bank,
            &mut self.hits,
        )?;
        Ok(self.sow(search))
    }

    fn prepare(&mut self, search: &Search) {
        if self.radii.replace(radii(search)) == self.radii {
            return;
        }
        self.bank.clear();
        for radius in radii(search) {
            let count = point_count(radius);
            let points = (0..count).map(|index| {
                let (sin, cos) = libm::sincos(TAU * f64::from(index) / f64::from(count));
                Point {
                    x: (f64::from(radius) * cos).round() as i32,
                    y: (f64::from(radius) * sin).round() as i16,
                    channel: 0,
                }
            });
            // A third of a rim, or for a small circle what chance seldom gives.
            let excess = (0.9 * f64::from(count)).max(10.0 * f64::from(count).sqrt());
            self.bank.push_group(1, points, BLANK * count + excess as u32);
        }
    }

    /// Makes a seed of each hit that no better one lies beside.
    fn sow(&mut self, search: &Search) -> &[Seed] {
        let seeds = &mut self.seeds;
        let mean = |hit: &Hit| (u32::from(hit.sum) << 16) / point_count(radii(search).start() + hit.outline);
        self.hits.sort_unstable_by_key(|hit| (!mean(hit), hit.sum, hit.outline, hit.x, hit.y));
        self.neighbours.clear(self.hits.len());
        seeds.clear();
        let mut length_left = (MAX_COVER * search.extent.pixels() as f64).max(FREE_LENGTH);
        for hit in &self.hits {
            let rim = Rim::round([hit.x as f32, hit.y as f32], (radii(search).start() + hit.outline) as f32);
            let is_beside = |other: &Rim| {
                let gap = (rim.centre[0] - other.centre[0]).abs().max((rim.centre[1] - other.centre[1]).abs());
                // A circle that touches a better one from inside or outside borrows its edges.
                gap + (rim.radius - other.radius).abs() <= 3.0
                    || (gap >= 2.0
                        && (rim.radius - other.radius).abs() <= 1.5 * gap
                        && gap <= 0.05 * other.radius + 1.0)
            };
            if !self.neighbours.near(rim.centre, rim.radius).any(|index| is_beside(&seeds[index].rim)) {
                self.neighbours.push(rim.centre, rim.radius);
                seeds.push_or_unwind(Seed { rim, reach: 0.0 });
                length_left -= TAU * f64::from(rim.radius);
                if length_left < 0.0 {
                    break;
                }
            }
        }
        seeds
    }
}
