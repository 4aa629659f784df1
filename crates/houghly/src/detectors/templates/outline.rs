//! A template's edges at each level of detail: Lucena's reference table.

use houghly_kernels::{
    math::{bearing_deg, cross, dot, nearest},
    templates::fit::ModelPoint,
};

use super::{
    params::*,
    region::Region,
    shading::Shading,
    source::{Edge, Taught},
};
use crate::{
    Error, Result,
    allocate::{self, Collect},
    cpu::team::Team,
};

/// About how long each stage of preparing takes for one edge point.
pub(super) const EDGE_NANOSECONDS: f64 = 25.0;

/// The template's edges as an image that has been halved some times shows them.
pub(super) struct OutlineLevel {
    /// In the order of their directions.
    pub points: Vec<ModelPoint>,
    /// The gradient of its stronger edges.
    pub strength: f32,
}

pub(super) struct Outline {
    /// The middle of the edges, in the template's pixels.
    pub anchor: [f32; 2],
    /// How far from there the furthest edge is.
    pub radius: f32,
    /// How far the outer edges typically are, in radii.
    pub typical_radius: f32,
    /// From full resolution on.
    pub details: Vec<OutlineLevel>,
    /// One for each of those, unless it has no picture or is not verified.
    pub shadings: Vec<Shading>,
    pub region: Region,
    /// Where the strongest edges are, in radii: as many as would not crowd a drawing.
    pub strong_edges: Vec<[f32; 2]>,
    /// The furthest that a turn of one radian moves an edge across itself, in radii.
    pub lever: f32,
    /// Whether its edges know which side is brighter.
    pub is_signed: bool,
}

/// The indices of values under 16, in the order of the values.
fn by_sector(sectors: &[u8]) -> Vec<u32> {
    let (mut starts, mut order) = ([0; 17], allocate::zeroed(sectors.len()));
    sectors.iter().for_each(|&sector| starts[usize::from(sector) + 1] += 1);
    (1..17).for_each(|sector| starts[sector] += starts[sector - 1]);
    for (index, &sector) in (0..).zip(sectors) {
        order[starts[usize::from(sector)]] = index;
        starts[usize::from(sector)] += 1;
    }
    order
}

fn percentile(mut values: Vec<f32>, share: f32) -> f32 {
    let index = (share * values.len() as f32) as usize;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(index, f32::total_cmp).1 }
}

/// The edges of the finest level that has enough to fix a pose.
pub(super) fn finest_usable(levels: &[Vec<Edge>]) -> Option<&Vec<Edge>> {
    levels.iter().find(|edges| edges.len() >= MIN_POINTS)
}

impl Outline {
    pub fn new(team: Team, Taught { levels, shadings }: Taught, is_signed: bool) -> Result<Self> {
        let levels = &levels[..];
        let Some(finest) = finest_usable(levels) else {
            let reason = "it has no edges; it must show the shape with a little background around it, or cut out";
            return Err(Error::invalid("template", reason));
        };
        let total =
            |of: fn(&Edge) -> f32| finest.iter().map(|edge| f64::from(of(edge))).sum::<f64>() / finest.len() as f64;
        let anchor = [total(|edge| edge.point.x) as f32, total(|edge| edge.point.y) as f32];
        let offset = |edge: &Edge| [edge.point.x - anchor[0], edge.point.y - anchor[1]];
        let squares = |edges: &[Edge]| edges.iter().map(|edge| dot(offset(edge), offset(edge))).collect_or_unwind();
        let radius = levels.iter().flat_map(|edges| squares(edges)).fold(1.0, f32::max).sqrt();
        let typical_radius = (percentile(squares(finest), OUTER_QUANTILE).sqrt() / radius).max(MIN_TYPICAL_RADIUS);

        let detail = |edges: &Vec<Edge>| {
            let strength = percentile(edges.iter().map(|edge| edge.strength).collect_or_unwind(), STRONG_QUANTILE);
            let sectors: Vec<_> =
                edges.iter().map(|edge| nearest(bearing_deg(edge.point.normal) / 22.5) as u8 % 16).collect_or_unwind();
            let points = by_sector(&sectors).into_iter().map(|index| &edges[index as usize]).map(|edge| ModelPoint {
                at: offset(edge).map(|at| at / radius),
                normal: edge.point.normal,
                // Faint edges are often texture or shading, which the next part will not share.
                weight: (edge.strength / strength).min(1.0),
            });
            OutlineLevel { points: points.collect_or_unwind(), strength }
        };
        let team = team.for_work(EDGE_NANOSECONDS * levels[0].len() as f64);
        let (mut details, coarser): (Vec<_>, Vec<_>) =
            team.join(|| vec![detail(&levels[0])], || levels[1..].iter().map(detail).collect());
        details.extend(coarser);
        let usable = details.iter().find(|detail| detail.points.len() >= MIN_POINTS).expect("checked above");
        let points = usable.sample(REGION_EDGES);
        let lever =
            percentile(points.iter().map(|point| cross(point.at, point.normal).abs()).collect(), LEVER_QUANTILE);
        let left_out = (1.0 - MAX_DRAWN_RADII * radius / finest.len() as f32).max(0.0);
        let least = percentile(finest.iter().map(|edge| edge.strength).collect_or_unwind(), left_out);
        let strong_edges = finest.iter().filter(|edge| edge.strength >= least);
        let strong_edges = strong_edges.map(|edge| offset(edge).map(|at| at / radius)).collect_or_unwind();
        let region = Region::new(&points);
        Ok(Self { anchor, radius, typical_radius, details, shadings, region, strong_edges, lever, is_signed })
    }

    /// The level nearest one that has enough points, finer ones first.
    pub fn level_near(&self, level: usize) -> usize {
        let split = (level + 1).min(self.details.len());
        let mut levels = (0..split).rev().chain(split..self.details.len());
        levels.find(|&level| self.details[level].points.len() >= MIN_POINTS).expect("checked by `new`")
    }

    pub fn detail_near(&self, level: usize) -> &OutlineLevel {
        &self.details[self.level_near(level)]
    }
}

/// Whether a point lies on the straight edge through another, for a radius of so many pixels.
pub(super) fn is_collinear(line: &ModelPoint, point: &ModelPoint, radius: f32) -> bool {
    let offset = dot(line.normal, [point.at[0] - line.at[0], point.at[1] - line.at[1]]);
    (dot(line.normal, point.normal) > COLLINEAR_COSINE) & (offset.abs() * radius < COLLINEAR_PIXELS)
}

impl OutlineLevel {
    /// The entropy of the lines that the points lie on, for a radius of so many pixels. A long straight
    /// edge is one coincidence, however many points it has.
    pub fn line_entropy(&self, radius: f32) -> f32 {
        let line = |point: &ModelPoint| {
            (
                nearest(bearing_deg(point.normal) / LINE_BIN_DEG) % LINE_BINS,
                nearest(dot(point.at, point.normal) * radius / LINE_BIN_PIXELS),
            )
        };
        let mut lines: Vec<_> = self.resample(ENTROPY_POINTS).iter().map(line).collect();
        lines.sort_unstable();
        let shares = lines.chunk_by(|one, other| one == other).map(|line| line.len() as f32 / ENTROPY_POINTS as f32);
        shares.map(|share| -share * libm::logf(share)).sum()
    }

    /// The share of the points that the two fullest straight lines hold, for a radius of so many pixels.
    pub fn corner(&self, radius: f32) -> f32 {
        const COUNT: usize = 128;
        let is_along = |line: &ModelPoint, point: &ModelPoint| is_collinear(line, point, radius);
        let mut rest = self.resample(COUNT);
        for _ in 0..2 {
            let held = |line: &&ModelPoint| rest.iter().filter(|point| is_along(line, point)).count();
            if let Some(&fullest) = rest.iter().step_by(3).max_by_key(held) {
                rest.retain(|point| !is_along(&fullest, point));
            }
        }
        1.0 - rest.len() as f32 / COUNT as f32
    }

    /// The direction of a long, plain shape, along which only the few points at its ends hold it in place.
    pub fn loose_axis(&self) -> Option<[f32; 2]> {
        const COUNT: usize = 128;
        // Doubling the angles makes opposite normals agree.
        let doubled =
            self.resample(COUNT).into_iter().map(|ModelPoint { normal: [x, y], .. }| [x * x - y * y, 2.0 * x * y]);
        let [x, y] = doubled.fold([0.0; 2], |sum, own| [sum[0] + own[0], sum[1] + own[1]]);
        let (sin, cos) = libm::sincosf(0.5 * libm::atan2f(y, x));
        (libm::hypotf(x, y) > LOOSE_AXIS_COHERENCE * COUNT as f32).then_some([-sin, cos])
    }

    /// About `count` points of equal weight that stand for all, or all if there are no more.
    pub fn sample(&self, count: usize) -> Vec<ModelPoint> {
        if self.points.len() <= count { self.points.clone() } else { self.resample(count) }
    }

    /// Exactly `count` points of equal weight that stand for all. Some may repeat.
    pub fn resample(&self, count: usize) -> Vec<ModelPoint> {
        self.picks(count).map(|point| ModelPoint { weight: 1.0, ..point }).collect()
    }

    /// Exactly `count` points, each as likely to be picked as its weight says.
    pub fn picks(&self, count: usize) -> impl Iterator<Item = ModelPoint> {
        let step = self.points.iter().map(|point| f64::from(point.weight)).sum::<f64>() / count as f64;
        let (mut index, mut passed) = (0, f64::from(self.points[0].weight));
        let pick = move |number: usize| {
            // An uneven stride keeps the picks from falling in step with the edges of a row.
            let target = step * (number as f64 + 0.3 + 0.4 * (number as f64 * 0.618).fract());
            while passed < target && index + 1 < self.points.len() {
                index += 1;
                passed += f64::from(self.points[index].weight);
            }
            self.points[index]
        };
        (0..count).map(pick)
    }
}
