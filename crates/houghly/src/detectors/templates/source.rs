//! Finding a template's edges: in its image and that image's halvings, or in a bare edge map.

use houghly_kernels::{
    bits::set_bits,
    edges::points::{EdgeField, EdgePoint},
    math::{dot, nearest},
};

use super::{
    footprint::Footprint,
    outline::{EDGE_NANOSECONDS, finest_usable},
    params::*,
    shading::{Shading, sampled_bounds},
};
use crate::{
    Norm,
    allocate::{Collect, Grow},
    cpu::{Cpu, bits::Bits, team::Team},
    stages::edges::{
        cpu::{AnyGradients, Finder},
        plan::with_gradients,
    },
};

/// An edge point of the template, and the length of its gradient.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub point: EdgePoint,
    pub strength: f32,
}

/// What a template's image gives at each level, in its own pixels.
pub(super) struct Taught {
    pub levels: Vec<Vec<Edge>>,
    /// Empty if there is no picture to verify matches with.
    pub shadings: Vec<Shading>,
}

/// The points of a field that its border has not disturbed, with their strengths.
fn edges_of(gradients: AnyGradients, points: &[EdgePoint]) -> Vec<Edge> {
    with_gradients!(AnyGradients, gradients, field => {
        let (fits, [width, height]) = (|at: f32, side: u32| at >= 0.4 && at <= side as f32 - 1.4, field.cells.size);
        let edges = points.iter().filter(|point| fits(point.x, width) && fits(point.y, height)).map(|&point| {
            let gradient = field.at(nearest(point.x), nearest(point.y));
            Edge { point, strength: dot([gradient.dx, gradient.dy], point.normal) }
        });
        edges.filter(|edge| edge.strength > 0.0).collect_or_unwind()
    })
}

/// Drops the edges that are faint beside the shape's outline, such as the grain of its ground.
///
/// An outline is at least as long as the template is wide, and the rim of a glint or a hot pixel is shorter.
fn drop_faint(edges: &mut Vec<Edge>, [width, height]: [f32; 2]) {
    let mut strengths = edges.iter().map(|edge| edge.strength).collect_or_unwind();
    let rank = (edges.len() / 2).min((0.5 * (width + height)) as usize);
    if rank < edges.len() {
        let outline = *strengths.select_nth_unstable_by(rank, |one, other| other.total_cmp(one)).1;
        edges.retain(|edge| edge.strength >= MIN_EDGE_SHARE * outline);
    }
}

/// The pixels of a bare edge map, each moved onto the principal axis (PCA) of its neighbours, and facing
/// across it. Those at corners, at crossings and in blobs are left out.
pub(super) fn edges_of_map(field: &EdgeField) -> Vec<Edge> {
    let mut edges = Vec::new();
    for (index, &word) in (0..).zip(field.words) {
        for bit in set_bits(word.into()) {
            let (x, y) = ((index % field.stride * 32 + bit) as i32, (index / field.stride) as i32);
            // The weighted moments up to the second.
            let mut sums = [0.0; 6];
            for down in -PCA_RADIUS..=PCA_RADIUS {
                let row = field.edges_across(x, y + down, true, -PCA_RADIUS, 2 * PCA_RADIUS as u32 + 1);
                for across in set_bits(row.into()).map(|bit| bit as i32 - PCA_RADIUS) {
                    let (u, v) = (across as f32, down as f32);
                    let weight = (1.0 - (u * u + v * v) / PCA_CUTOFF).max(0.0);
                    sums.iter_mut().zip([1.0, u, v, u * u, u * v, v * v]).for_each(|(sum, term)| *sum += weight * term);
                }
            }
            let [_, u, v, uu, uv, vv] = sums.map(|sum| sum / sums[0]);
            let (uu, uv, vv) = (uu - u * u, uv - u * v, vv - v * v);
            if libm::hypotf(uu - vv, 2.0 * uv) > MIN_ANISOTROPY * (uu + vv) {
                let (sin, cos) = libm::sincosf(0.5 * libm::atan2f(2.0 * uv, uu - vv));
                let (normal, shift) = ([-sin, cos], dot([-sin, cos], [u, v]));
                let point = EdgePoint { x: x as f32 + shift * normal[0], y: y as f32 + shift * normal[1], normal };
                edges.push_or_unwind(Edge { point, strength: 1.0 });
            }
        }
    }
    edges
}

/// A template's image.
pub(super) struct Source<'a> {
    /// From full size on. The halvings have a border of so many of the first's pixels.
    pub levels: Vec<AnyGradients<'a>>,
    pub border: u32,
    pub norm: Norm,
    /// Whether the caller gave the finest edges or their thresholds, so that none is too faint.
    pub is_given: bool,
    /// Whether the caller chose where the edges are, so that coarser ones must lie along them.
    pub is_chosen: bool,
}

impl Source<'_> {
    fn size(&self) -> [f32; 2] {
        with_gradients!(AnyGradients, self.levels[0], field => field.cells.size.map(|side| side as f32))
    }

    /// The edges of each level, in the template's own pixels. A map stands for those of the first.
    pub fn edges(&self, cpu: Cpu, map: Option<Bits>, [first, rest]: &mut [Finder; 2]) -> Vec<Vec<Edge>> {
        let points = match map {
            Some(bits) => first.points_of(cpu, self.levels[0], bits).points,
            None => first.edges_in(cpu, self.levels[0], self.norm).points,
        };
        let (mut levels, mut finest) = cpu
            .team
            .for_work(EDGE_NANOSECONDS * points.len() as f64)
            .join(|| self.coarser(Cpu { team: Team::SOLO, ..cpu }, points, rest), || edges_of(self.levels[0], points));
        if !self.is_given {
            drop_faint(&mut finest, self.size());
        }
        levels.insert(0, finest);
        levels
    }

    /// The shading of each level, given its edges.
    pub fn shadings(&self, levels: &[Vec<Edge>]) -> Vec<Shading> {
        let Some(finest) = finest_usable(levels) else { return Vec::new() };
        let bounds = sampled_bounds(finest, self.size());
        let shadings = self.levels.iter().zip(levels).enumerate().map(|(level, (&gradients, edges))| {
            let (border, zoom) = (if level == 0 { 0.0 } else { self.border as f32 }, (1 << level) as f32);
            let in_level = |at: f32| (at + border + 0.5) / zoom - 0.5;
            with_gradients!(AnyGradients, gradients, field => Shading::new(&field, edges, bounds, in_level))
        });
        shadings.collect()
    }

    fn coarser(&self, cpu: Cpu, finest: &[EdgePoint], finder: &mut Finder) -> Vec<Vec<Edge>> {
        let size = self.size();
        let coarser = self.levels.iter().enumerate().skip(1).map(|(level, &gradients)| {
            let (zoom, field) = ((1 << level) as f32, finder.edges_in(cpu, gradients, self.norm));
            let mut edges = edges_of(gradients, field.points);
            let backing = self.is_chosen.then(|| Footprint::new([0.0; 2], size, zoom, finest.iter().copied()));
            edges.retain_mut(|Edge { point, .. }| {
                [point.x, point.y] = [point.x, point.y].map(|at| (at + 0.5) * zoom - 0.5 - self.border as f32);
                let fits = |at: f32, side: f32| at >= 0.0 && at <= side - 1.0;
                fits(point.x, size[0])
                    && fits(point.y, size[1])
                    && backing.as_ref().is_none_or(|backing| backing.holds(*point))
            });
            drop_faint(&mut edges, size.map(|side| side / zoom));
            edges
        });
        coarser.collect()
    }
}
