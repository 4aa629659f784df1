//! A template's edges at each level of detail: Lucena's reference table.

use houghly_kernels::{
    math::{bearing_deg, dot, nearest},
    templates::fit::Mark,
};

use super::source::Edge;
use crate::{Error, Result, cpu::team::Team};

/// Fewer points than this fix no pose.
const LEAST_MARKS: usize = 8;

/// About how long each stage of preparing takes for one edge point.
pub(super) const EDGE_NANOSECONDS: f64 = 25.0;

/// The template's edges as an image that has been halved some times shows them.
pub(super) struct Detail {
    /// In the order of their directions.
    pub marks: Vec<Mark>,
    /// The gradient of its stronger edges.
    pub strength: f32,
}

pub(super) struct Outline {
    /// The middle of the edges, in the template's pixels.
    pub anchor: [f32; 2],
    /// How far from there the furthest edge is.
    pub radius: f32,
    /// How far the outer edges typically are, in radii.
    pub lever: f32,
    /// From full resolution on.
    pub details: Vec<Detail>,
    /// Whether its edges know which side is brighter.
    pub is_signed: bool,
}

/// The indices of values under 16, in the order of the values.
fn by_sector(sectors: &[u8]) -> Vec<u32> {
    let (mut starts, mut order) = ([0; 17], vec![0; sectors.len()]);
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
    levels.iter().find(|edges| edges.len() >= LEAST_MARKS)
}

impl Outline {
    /// From the edges at each level.
    pub fn new(team: Team, levels: &[Vec<Edge>], is_signed: bool) -> Result<Self> {
        let Some(finest) = finest_usable(levels) else {
            let reason = "it has no edges; it must show the shape with a little background around it, or cut out";
            return Err(Error::invalid("template", reason));
        };
        let total =
            |of: fn(&Edge) -> f32| finest.iter().map(|edge| f64::from(of(edge))).sum::<f64>() / finest.len() as f64;
        let anchor = [total(|edge| edge.point.x) as f32, total(|edge| edge.point.y) as f32];
        let offset = |edge: &Edge| [edge.point.x - anchor[0], edge.point.y - anchor[1]];
        let squares = |edges: &[Edge]| edges.iter().map(|edge| dot(offset(edge), offset(edge))).collect::<Vec<_>>();
        let radius = levels.iter().flat_map(|edges| squares(edges)).fold(1.0, f32::max).sqrt();
        let lever = (percentile(squares(finest), 0.85).sqrt() / radius).max(0.3);

        let detail = |edges: &Vec<Edge>| {
            let strength = percentile(edges.iter().map(|edge| edge.strength).collect(), 0.85);
            let sectors: Vec<_> =
                edges.iter().map(|edge| nearest(bearing_deg(edge.point.normal) / 22.5) as u8 % 16).collect();
            let marks = by_sector(&sectors).into_iter().map(|index| &edges[index as usize]).map(|edge| Mark {
                at: offset(edge).map(|at| at / radius),
                normal: edge.point.normal,
                // Faint edges are often texture or shading, which the next part will not share.
                weight: (edge.strength / strength).min(1.0),
            });
            Detail { marks: marks.collect(), strength }
        };
        let team = team.for_work(EDGE_NANOSECONDS * levels[0].len() as f64);
        let (mut details, coarser): (Vec<_>, Vec<_>) =
            team.join(|| vec![detail(&levels[0])], || levels[1..].iter().map(detail).collect());
        details.extend(coarser);
        Ok(Self { anchor, radius, lever, details, is_signed })
    }

    /// The level nearest one that has enough marks, finer ones first.
    pub fn detail_near(&self, level: usize) -> &Detail {
        let (finer, coarser) = self.details.split_at((level + 1).min(self.details.len()));
        finer.iter().rev().chain(coarser).find(|detail| detail.marks.len() >= LEAST_MARKS).expect("checked by `new`")
    }
}

impl Detail {
    /// The entropy of the lines that the marks lie on, for a radius of so many pixels. A long straight
    /// edge is one coincidence, however many marks it has.
    pub fn intricacy(&self, radius: f32) -> f32 {
        let line = |mark: &Mark| {
            (nearest(bearing_deg(mark.normal) / 15.0) % 24, nearest(dot(mark.at, mark.normal) * radius / 3.0))
        };
        let mut lines: Vec<_> = self.spread(512).iter().map(line).collect();
        lines.sort_unstable();
        let shares = lines.chunk_by(|one, other| one == other).map(|line| line.len() as f32 / 512.0);
        shares.map(|share| -share * libm::logf(share)).sum()
    }

    /// The share of the marks that the two fullest straight lines hold, for a radius of so many pixels.
    pub fn corner(&self, radius: f32) -> f32 {
        const COUNT: usize = 128;
        let is_along = |line: &Mark, mark: &Mark| {
            let offset = dot(line.normal, [mark.at[0] - line.at[0], mark.at[1] - line.at[1]]);
            (dot(line.normal, mark.normal) > 0.9) & (offset.abs() * radius < 1.5)
        };
        let mut rest = self.spread(COUNT);
        for _ in 0..2 {
            let held = |line: &&Mark| rest.iter().filter(|mark| is_along(line, mark)).count();
            if let Some(&fullest) = rest.iter().step_by(3).max_by_key(held) {
                rest.retain(|mark| !is_along(&fullest, mark));
            }
        }
        1.0 - rest.len() as f32 / COUNT as f32
    }

    /// The direction of a long, plain shape, along which only the few marks at its ends hold it in place.
    pub fn loose_axis(&self) -> Option<[f32; 2]> {
        const COUNT: usize = 128;
        // Doubling the angles makes opposite normals agree.
        let doubled = self.spread(COUNT).into_iter().map(|Mark { normal: [x, y], .. }| [x * x - y * y, 2.0 * x * y]);
        let [x, y] = doubled.fold([0.0; 2], |sum, own| [sum[0] + own[0], sum[1] + own[1]]);
        let (sin, cos) = libm::sincosf(0.5 * libm::atan2f(y, x));
        (libm::hypotf(x, y) > 0.75 * COUNT as f32).then_some([-sin, cos])
    }

    /// About `count` marks of equal weight that stand for all, or all if there are no more.
    pub fn sample(&self, count: usize) -> Vec<Mark> {
        if self.marks.len() <= count { self.marks.clone() } else { self.spread(count) }
    }

    /// Exactly `count` marks of equal weight that stand for all. Some may repeat.
    pub fn spread(&self, count: usize) -> Vec<Mark> {
        let step = self.marks.iter().map(|mark| f64::from(mark.weight)).sum::<f64>() / count as f64;
        let (mut index, mut passed) = (0, f64::from(self.marks[0].weight));
        let pick = |number: usize| {
            // An uneven stride keeps the picks from falling in step with the edges of a row.
            let target = step * (number as f64 + 0.3 + 0.4 * (number as f64 * 0.618).fract());
            while passed < target && index + 1 < self.marks.len() {
                index += 1;
                passed += f64::from(self.marks[index].weight);
            }
            Mark { weight: 1.0, ..self.marks[index] }
        };
        (0..count).map(pick).collect()
    }
}
