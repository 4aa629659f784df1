//! Candidates from an edge map alone: the outline search over every centre and every whole radius.

use std::{f64::consts::TAU, ops::RangeInclusive};

use houghly_kernels::{
    circles::{
        evidence::{BLANK, WeighEdges},
        model::CircleModel,
        refine::Candidate,
    },
    edges::points::{DeviceField, EdgeField},
    outlines::{Area, Hit, Point},
};

use super::{Search, cpu::evidence, params::*};
use crate::{
    Error, Result,
    allocate::Grow,
    cpu::{Cpu, Store},
    engine::Cost,
    gpu::queue::GpuQueue,
    stages::{
        neighbours::Neighbours,
        nms::suppress_nearby,
        outline_search::{self, Bank},
    },
};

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
    candidates: Vec<Candidate>,
    neighbours: Neighbours,
}

fn radii(search: &Search) -> RangeInclusive<u32> {
    search.radii[0].round() as u32..=search.radii[1].round() as u32
}

fn point_count(radius: u32) -> u32 {
    (POINTS_PER_RADIUS * radius).min(MAX_POINTS)
}

fn area(search: &Search) -> Area {
    Area {
        size: search.extent.size,
        channels: 1,
        margin: radii(search).end() / RADII_PER_MARGIN,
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
        "the radius, in an exhaustive search,",
        u64::from(*radii(search).end()),
        outline_search::MAX_REACH,
        "pixels",
    )?;
    outline_search::check("the exhaustive search (narrow `radius`)", &area(search), bank_points(search))
}

pub(super) fn cost(search: &Search) -> Cost {
    outline_search::cost(&area(search), bank_points(search))
}

impl Scratch {
    pub fn on_cpu(&mut self, cpu: Cpu, field: &EdgeField, search: &Search) -> &[Candidate] {
        self.prepare(search);
        let (area, stride) = (area(search), area(search).stride() as usize);
        let plane = self.plane.get(area.plane_len());
        evidence::fill(cpu, field, plane, stride, &mut self.rows);
        self.search.search(cpu, &area, plane, &self.bank, &mut self.hits);
        self.make_candidates(search)
    }

    pub fn on_gpu(
        &mut self,
        queue: &mut GpuQueue,
        scratch: &mut GpuScratch,
        field: DeviceField,
        search: &Search,
    ) -> Result<&[Candidate]> {
        self.prepare(search);
        let area = area(search);
        scratch.search(
            queue,
            &[area],
            |queue, planes| queue.launch(WeighEdges { field, area, plane: planes[0].cast() }),
            &self.bank,
            &mut [&mut self.hits],
        )?;
        Ok(self.make_candidates(search))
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
            let excess = (MIN_EVIDENCE * f64::from(count)).max(MIN_EVIDENCE_PER_ROOT * f64::from(count).sqrt());
            self.bank.push_group(1, points, BLANK * count + excess as u32);
        }
    }

    /// Makes a candidate of each hit that no better one lies beside.
    fn make_candidates(&mut self, search: &Search) -> &[Candidate] {
        let mean = |hit: &Hit| (u32::from(hit.sum) << 16) / point_count(radii(search).start() + hit.outline);
        self.hits.sort_unstable_by_key(|hit| (!mean(hit), hit.sum, hit.outline, hit.x, hit.y));

        let mut length_left = (MAX_COVER * search.extent.pixels() as f64).max(FREE_LENGTH);
        let least = *radii(search).start();
        let place = |hit: &Hit| ([hit.x as f32, hit.y as f32], (least + hit.outline) as f32);
        suppress_nearby(&mut self.hits, &mut self.neighbours, place, |hit, better| {
            let is_kept = length_left >= 0.0 && !better.iter().any(|other| explains(place(other), place(hit)));
            length_left -= if is_kept { TAU * f64::from(place(hit).1) } else { 0.0 };
            is_kept
        });
        let candidate = |(centre, radius)| Candidate { circle: CircleModel::new(centre, radius), search_range: 0.0 };
        self.candidates.clear();
        self.candidates.extend_or_unwind(self.hits.iter().map(place).map(candidate));
        &self.candidates
    }
}

/// Whether a circle repeats a better one, or touches it and so shares its edges.
fn explains((better_centre, better_radius): ([f32; 2], f32), (centre, radius): ([f32; 2], f32)) -> bool {
    let centre_gap = (centre[0] - better_centre[0]).abs().max((centre[1] - better_centre[1]).abs());
    let radius_gap = (radius - better_radius).abs();
    let is_near = (MIN_TANGENT_GAP..=MAX_TANGENT_GAP * better_radius + 1.0).contains(&centre_gap);
    centre_gap + radius_gap <= SAME_HIT || (is_near && radius_gap <= TANGENT_SLOPE * centre_gap)
}
