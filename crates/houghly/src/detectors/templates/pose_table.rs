//! The poses that the outline search tries, and their outlines: Lucena's pose table.

use std::ops::RangeInclusive;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    math::{bearing_deg, nearest},
    outlines::{MAX_MEMBERS, Point, directions::channel},
    templates::fit::ModelPoint,
};

use super::{TemplateOptions, params::*};
use crate::{
    Error, Result,
    allocate::Grow,
    cpu::{Cpu, vectorized},
    stages::outline_search::Bank,
};

/// The most points in a table: 256 MB.
const MAX_POINTS: u64 = 1 << 25;

/// The most places from a template's anchor to its rim. Only one that is too thin to shrink comes near it.
const MAX_PLACES: u64 = 1 << 13;

/// The unit vector along the rows of a template that is turned counter-clockwise on screen.
pub(super) fn heading(angle_deg: f64) -> [f32; 2] {
    let (sin, cos) = libm::sincos(angle_deg.to_radians());
    [cos as f32, -sin as f32]
}

#[derive(Clone, Copy)]
pub(super) struct TableEntry {
    pub heading: [f32; 2],
    pub scale: f32,
}

/// Evenly spaced values.
#[derive(Clone, Copy)]
struct Steps {
    first: f64,
    step: f64,
    count: u64,
}

impl Steps {
    /// The middles of equal parts of a range, none longer than `step`.
    fn covering(first: f64, span: f64, step: f64) -> Self {
        let count = (span / step).ceil().max(1.0);
        Self { first: first + 0.5 * span / count, step: span / count, count: count as u64 }
    }

    fn at(&self, index: u64) -> f64 {
        self.first + index as f64 * self.step
    }
}

pub(super) struct PoseTable {
    /// One for each outline of the bank.
    pub poses: Vec<TableEntry>,
    pub bank: Bank,
    /// Points in each outline.
    pub len: usize,
}

/// How a table is laid out.
pub(super) struct PoseGrid {
    angles: Steps,
    scales: Steps,
    /// How many angles make a group.
    grouped: u64,
}

impl PoseGrid {
    /// For some of a template's scales. Steps that are not given move its outer edges by `fineness`
    /// of their distance from its anchor.
    pub fn new(options: &TemplateOptions, scales: &RangeInclusive<f64>, fineness: f64) -> Self {
        let (first, span, (least, most)) = (options.angle_deg.0, options.span_deg(), (*scales.start(), *scales.end()));
        let angles = match options.angle_step_deg {
            Some(step) if span >= 360.0 => Steps { first, step, count: (span / step - 1e-9).ceil().max(1.0) as u64 },
            Some(step) => Steps { first, step, count: ((span / step + 0.5) as u64).saturating_add(1) },
            None => Steps::covering(first, span, fineness.to_degrees().min(MAX_ANGLE_STEP_DEG)),
        };
        let scales = match options.scale_step {
            Some(step) => {
                let [from, to] = [least, most].map(|scale| ((scale - options.scale.0) / step).round());
                Steps { first: options.scale.0 + from * step, step, count: ((to - from) as u64).saturating_add(1) }
            }
            None => Steps::covering(least, most - least, fineness * (least * most).sqrt()),
        };
        let grouped = ((2.0 * fineness.to_degrees() / angles.step).round() as u64)
            .clamp(1, (u64::from(MAX_MEMBERS) / scales.count).max(1));
        Self { angles, scales, grouped }
    }

    /// The points in a table with so many to an outline.
    pub fn point_count(&self, len: usize) -> u64 {
        self.angles.count.saturating_mul(self.scales.count).saturating_mul(len as u64)
    }

    /// The table of some points whose radius spans `places` at a scale of 1.
    pub fn table(&self, cpu: Cpu, points: &[ModelPoint], places: f32, channels: u32) -> Result<PoseTable> {
        let radius_places = f64::from(places) * self.scales.at(self.scales.count - 1);
        Error::check_size("the shape's radius (shrink it, or thicken it)", radius_places as u64, MAX_PLACES, "places")?;
        let what = "the pose table (narrow the ranges, or widen the steps)";
        Error::check_size(what, self.point_count(points.len()), MAX_POINTS, "points")?;
        let (mut table, mut turned) =
            (PoseTable { poses: Vec::new(), bank: Bank::default(), len: points.len() }, Turned::default());
        table.bank.reserve(self.point_count(points.len()) as usize);
        let bearings: Vec<_> = points.iter().map(|point| bearing_deg(point.normal)).collect();
        for first_angle in (0..self.angles.count).step_by(self.grouped as usize) {
            let angles = first_angle..self.angles.count.min(first_angle + self.grouped);
            for first_scale in (0..self.scales.count).step_by(MAX_MEMBERS as usize) {
                let scales = first_scale..self.scales.count.min(first_scale + u64::from(MAX_MEMBERS));
                let members = (angles.end - angles.start) * (scales.end - scales.start);
                let mut outlines = table.bank.blank_group(members as u32, points.len(), 0).chunks_mut(points.len());
                for angle_deg in angles.clone().map(|index| self.angles.at(index)) {
                    turned.set(points, &bearings, angle_deg, channels);
                    for (scale, points) in scales.clone().map(|index| self.scales.at(index) as f32).zip(&mut outlines) {
                        vectorized!(cpu, place(&turned, scale * places, points));
                        table.poses.push_or_unwind(TableEntry { heading: turned.heading, scale });
                    }
                }
            }
        }
        Ok(table)
    }
}

/// The points at one angle.
#[derive(Default)]
struct Turned {
    heading: [f32; 2],
    x: Vec<f32>,
    y: Vec<f32>,
    channels: Vec<u16>,
}

impl Turned {
    fn set(&mut self, points: &[ModelPoint], bearings: &[f32], angle_deg: f64, channels: u32) {
        let [cos, sin] = heading(angle_deg);
        self.heading = [cos, sin];
        self.x.clear();
        self.x.extend(points.iter().map(|point| cos * point.at[0] - sin * point.at[1]));
        self.y.clear();
        self.y.extend(points.iter().map(|point| sin * point.at[0] + cos * point.at[1]));
        self.channels.clear();
        self.channels.extend(bearings.iter().map(|bearing| channel(bearing - angle_deg as f32, channels)));
    }
}

#[simd]
fn place<S: Simd>(_: S, turned: &Turned, radius: f32, points: &mut [Point]) {
    for (((point, x), y), &channel) in points.iter_mut().zip(&turned.x).zip(&turned.y).zip(&turned.channels) {
        *point = Point { x: nearest(radius * x), y: nearest(radius * y) as i16, channel };
    }
}
