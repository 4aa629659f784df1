//! A refined peak of any level, in the pixels of the image.

use std::ops::Range;

use glam::DVec2;
use houghly_kernels::{
    lines::refine::{Inliers, REPORT_WORDS, Report, Seed},
    math::{cross, dot},
};

use super::{
    Line, LineOptions,
    params::*,
    runs::Runs,
    search::Search,
    transform::{Edges, Transform},
    validation::{self, Clutter},
};
use crate::allocate::Grow;

/// A line as the point at its first step and the move to the next. A step is a pixel of its level.
#[derive(Clone, Copy)]
pub(super) struct Candidate<'a> {
    origin: DVec2,
    stride: DVec2,
    /// The unit normal.
    normal: DVec2,
    steep: bool,
    steps: f64,
    /// The steps where its edges begin and end.
    ends: [f64; 2],
    /// A line nearer than this is the same one.
    same_line: f64,
    /// How far its sides are from it, if it is the middle of a stroke.
    half_width: f64,
    level: usize,
    /// In columns or rows of the image.
    pub votes: u32,
    /// The steps with an inlier.
    pub support: u32,
    pub inliers: &'a [Inliers],
    pub clutter: Clutter,
    /// What it is ranked by: its significance and level, or its votes if those decide.
    pub merit: f64,
}

/// What refinement made of a seed, in the pixels of its level.
#[derive(Clone, Copy)]
pub(super) struct Refined<'a> {
    pub job: usize,
    report: &'a Report,
    inliers: &'a [Inliers],
    /// Zero unless it is of a pyramid.
    pub blur: f64,
    /// A pixel of its best supported part.
    pub place: [u32; 2],
}

impl<'a> Refined<'a> {
    /// None if it has too few votes.
    #[inline(always)]
    pub fn new(search: &Search, transform: &Transform, seed: &Seed, reports: &'a [u32]) -> Option<Self> {
        let (report, rest) = reports[seed.report as usize..].split_at(REPORT_WORDS);
        let report @ Report { line, surroundings } = bytemuck::from_bytes(bytemuck::cast_slice(report));
        if line.support < search.min_votes {
            return None;
        }
        let steps = line.steps(transform.grid.width, transform.grid.height);
        let inliers: &[Inliers] = &rest.as_chunks().0[..steps.div_ceil(32) as usize];
        let (densest, _) = (0..).zip(inliers).max_by_key(|(_, [a, b])| (a | b).count_ones())?;
        let along = 32 * densest + 16;
        let across = (line.offset + line.slope * (along as f32 - (steps / 2) as f32)) as u32;
        let blur = match transform.edges {
            Edges::Pyramid { .. } => validation::blur(line, surroundings, transform.level, transform.plan.sigma),
            _ => 0.0,
        };
        let place = if line.steep == 1 { [across, along] } else { [along, across] };
        Some(Self { job: seed.job as usize, report, inliers, blur, place })
    }
}

impl<'a> Candidate<'a> {
    /// None unless it would be a line on its own, where the picture has this softness.
    #[inline(always)]
    pub fn new(
        search: &Search,
        transform: &Transform,
        refined: &Refined<'a>,
        softness: f64,
        runs: &mut Runs,
    ) -> Option<Self> {
        let &Refined { report: &Report { line, surroundings }, inliers, blur, .. } = refined;
        let (level, has_directions) = (transform.level, transform.gate().is_some());
        let has_coarser = matches!(transform.edges, Edges::Pyramid { halvings } if level < halvings);
        let is_too_soft = blur > LEVEL_BLUR[1]
            || (softness > MAX_SOFTNESS
                && blur > CRISP_BLUR
                && !validation::is_side_of_bar(&line, &surroundings, blur));
        // A sharp edge of a halving is a finer one again, or the outline of a pattern that the halving blurred away.
        if (level > 0 && blur < LEVEL_BLUR[0]) || (has_coarser && is_too_soft) {
            return None;
        }
        let spread = (blur.min(LEVEL_BLUR[1]) / WIDENING_BLUR).max(1.0);
        let steps = line.steps(transform.grid.width, transform.grid.height);
        let clutter = Clutter::beside(&line, &surroundings, has_directions, softness.max(spread));
        if search.log_tests.is_some_and(|log_tests| clutter.greatest_significance(line.support) < log_tests) {
            return None;
        }
        runs.set(inliers);
        // What is left beside an arc is often more of the same curve.
        let is_too_short = runs.count() < search.min_votes.max(line.support / 2);
        if search.log_tests.is_some() && is_too_short {
            return None;
        }
        if search.log_tests.is_some() && has_directions {
            runs.keep_coherent(search.min_votes);
        }
        let merit = match search.log_tests {
            Some(log_tests) => Some(clutter.significance(runs)).filter(|&merit| merit >= log_tests)?,
            None => line.support.into(),
        };

        let slope = if line.slope.abs() * steps as f32 > ROUNDING_RISE { f64::from(line.slope) } else { 0.0 };
        let (scale, steep) = (f64::from(1 << level), line.steep == 1);
        let to_image =
            |along: f64, across: f64| if steep { DVec2::new(across, along) } else { DVec2::new(along, across) };
        let to_middle = validation::stroke_offset(&line, &surroundings, spread);
        let offset = f64::from(line.offset) + to_middle;
        let [width, height] = transform.extent.size;
        Some(Self {
            origin: scale * to_image(0.0, offset - slope * f64::from(steps / 2)) + 0.5 * (scale - 1.0),
            stride: scale * to_image(1.0, slope),
            normal: to_image(-slope, 1.0) / (1.0 + slope * slope).sqrt(),
            steep,
            steps: steps.into(),
            ends: runs.ends(),
            same_line: SAME_LINE[usize::from(has_directions)] * scale * spread,
            half_width: scale * to_middle.abs() / (1.0 + slope * slope).sqrt(),
            level,
            votes: (line.support << level).min(line.steps(width, height)),
            support: line.support,
            inliers,
            clutter,
            merit: (0..level).fold(merit, |merit, _| merit * MERIT_PER_HALVING),
        })
    }

    fn at(&self, step: f64) -> DVec2 {
        self.origin + step * self.stride
    }

    fn step_of(&self, point: DVec2) -> f64 {
        let axis = usize::from(self.steep);
        (point[axis] - self.origin[axis]) / self.stride[axis]
    }

    /// What [`Kept`] screens by.
    fn outline(&self) -> ([f32; 2], [[f32; 2]; 2]) {
        (self.normal.as_vec2().into(), self.ends.map(|end| self.at(end).as_vec2().into()))
    }

    /// The steps whose edges belong to a better line.
    #[inline]
    pub fn shared_with(&self, better: &Self) -> Range<u32> {
        let (rate, distance) = (better.normal.dot(self.stride), self.same_line.max(better.same_line));
        let start = better.normal.dot(self.origin - better.origin);
        let (first, last) = (start + rate * self.ends[0], start + rate * self.ends[1]);
        if first.min(last) > distance
            || first.max(last) < -distance
            || better.normal.perp_dot(self.normal).abs() > MAX_SHARING_SINE
        {
            return 0..0;
        } else if start.abs().max((start + rate * self.steps).abs()) <= distance {
            return 0..self.steps as u32;
        }
        let [near, far] = [-distance, distance].map(|bound| (bound - start) / rate);
        let [a, b] = better.ends.map(|end| self.step_of(better.at(end)));
        near.min(far).max(a.min(b)) as u32..near.max(far).min(a.max(b) + 1.0) as u32
    }

    /// Whether it is the middle of a stroke whose two sides are among the lines of finer levels.
    pub fn is_between(&self, others: &[&Self]) -> bool {
        if self.level == 0 || self.half_width == 0.0 {
            return false;
        }
        let band = (0.5 * MAX_STROKE_WIDTH).max(MIN_SIDE_DISTANCE * self.half_width)
            ..self.half_width + f64::from(1 << self.level);
        [-1.0, 1.0].into_iter().all(|side| {
            let is_beside = |point: DVec2| band.contains(&(side * self.normal.dot(point - self.origin)));
            others.iter().filter(|other| other.level < self.level).any(|other| {
                let ends = other.ends.map(|end| other.at(end));
                ends.into_iter().all(is_beside) && {
                    let [from, to] = ends.map(|end| self.step_of(end));
                    let overlap = from.max(to).min(self.ends[1]) - from.min(to).max(self.ends[0]);
                    overlap >= MIN_SIDE_OVERLAP * (self.ends[1] - self.ends[0])
                }
            })
        })
    }

    /// The result, if its angle is in the range asked for.
    pub fn line(&self, options: &LineOptions, longer_side: u32) -> Option<Line> {
        let (first, span) = options.theta_span();
        let [[x1, y1], [x2, y2]] = self.ends.map(|end| self.at(end).to_array());
        let own = libm::atan2(self.normal.y, self.normal.x).to_degrees();
        let past_first = (own - first + RANGE_TOLERANCE_DEG).rem_euclid(180.0) - RANGE_TOLERANCE_DEG;
        let theta = match past_first {
            _ if span == 180.0 || (0.0..=span).contains(&past_first) => own,
            _ if past_first <= span + RANGE_TOLERANCE_DEG => first + past_first.clamp(0.0, span),
            _ => return None,
        };
        // A line that is upright but for rounding belongs at 0, not just under 180.
        let theta_deg = Some(theta.rem_euclid(180.0)).filter(|theta| *theta < 180.0 - 1e-4).unwrap_or(0.0) + 0.0;
        let (sin, cos) = if theta_deg == 90.0 { (1.0, 0.0) } else { libm::sincos(theta_deg.to_radians()) };
        let rho = DVec2::new(cos, sin).dot(self.at((self.ends[0] + self.ends[1]) / 2.0));
        let score = f64::from(self.votes) / f64::from(longer_side);
        Some(Line { rho, theta_deg, votes: self.votes.into(), score, x1, y1, x2, y2 })
    }
}

/// The lines that have been kept, with each part in an array of its own. Few lie near any one candidate, and vectors
/// rule out the rest.
#[derive(Default)]
pub(super) struct Kept {
    normals: [Vec<f32>; 2],
    distances: Vec<f32>,
    same_lines: Vec<f32>,
    is_near: Vec<bool>,
}

impl Kept {
    pub fn clear(&mut self) {
        self.normals.iter_mut().chain([&mut self.distances, &mut self.same_lines]).for_each(Vec::clear);
    }

    pub fn push(&mut self, line: &Candidate) {
        let (normal, [first, _]) = line.outline();
        self.normals.iter_mut().zip(normal).for_each(|(part, value)| part.push_or_unwind(value));
        self.distances.push_or_unwind(dot(normal, first));
        self.same_lines.push_or_unwind(line.same_line as f32);
    }

    /// The indices of all that a candidate shares steps with, and of a few more.
    pub fn near(&mut self, candidate: &Candidate) -> impl Iterator<Item = usize> {
        // Single precision is this exact at the limit of an image's size.
        const SLACK: f32 = 0.5;
        let (Self { normals: [xs, ys], distances, same_lines, is_near }, (own, ends)) = (self, candidate.outline());
        is_near.clear();
        is_near.extend_or_unwind(xs.iter().zip(&*ys).zip(distances.iter().zip(&*same_lines)).map(
            |((&x, &y), (&distance, &same_line))| {
                let (first, last) = (dot([x, y], ends[0]) - distance, dot([x, y], ends[1]) - distance);
                let reach = same_line + candidate.same_line as f32 + SLACK;
                ((first < reach) | (last < reach))
                    & ((first > -reach) | (last > -reach))
                    & (cross([x, y], own).abs() < 1.01 * MAX_SHARING_SINE as f32)
            },
        ));
        let groups =
            (0..).step_by(8).zip(is_near.chunks(8)).filter(|(_, flags)| flags.first_chunk() != Some(&[false; 8]));
        groups.flat_map(|(first, flags)| (first..).zip(flags).filter_map(|(index, &is_near)| is_near.then_some(index)))
    }
}
