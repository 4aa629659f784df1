//! Finding a template's edges: in its image and that image's halvings, or in a bare edge map.

use houghly_kernels::{
    bits::set_bits,
    edges::{
        gradient::{column_at, float_gradient},
        points::{EdgeField, EdgePoint},
    },
    math::{dot, nearest},
    plane::{Level, Plane},
};

use super::{footprint::Footprint, params::*};
use crate::{
    SampleType,
    allocate::{Collect, Grow},
    cpu::Cpu,
    stages::{
        edges::{
            cpu::{AnyPlane, Finder},
            plan::{Plan, with_plane},
        },
        pyramid,
    },
};

/// An edge point of the template, and the length of its gradient.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub point: EdgePoint,
    pub strength: f32,
}

/// The points of a field that its border has not disturbed, with their strengths.
pub(super) fn edges_of(plane: AnyPlane, points: &[EdgePoint]) -> Vec<Edge> {
    with_plane!(plane, plane => {
        let fits = |at: f32, side: u32| at >= 0.4 && at <= side as f32 - 1.4;
        let points = points.iter().filter(|point| fits(point.x, plane.width()) && fits(point.y, plane.height()));
        let edges = points.map(|&point| Edge { point, strength: strength(&plane, point) });
        edges.filter(|edge| edge.strength > 0.0).collect_or_unwind()
    })
}

fn strength<T: Level>(plane: &Plane<T>, point: EdgePoint) -> f32 {
    let (x, y) = (nearest(point.x), nearest(point.y));
    let gradient =
        float_gradient::<T>([column_at(plane, x - 1, y), column_at(plane, x, y), column_at(plane, x + 1, y)]);
    dot([gradient.dx, gradient.dy], point.normal)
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

/// A template's image, from which its coarser edges come.
pub(super) struct Source<'a> {
    pub plane: AnyPlane<'a>,
    pub sample: SampleType,
    pub plan: Plan,
    /// Whether the caller chose the edges, so that coarser ones must lie along them.
    pub is_chosen: bool,
}

impl Source<'_> {
    /// The edges of each halving, in the template's own pixels.
    pub fn coarser(
        &self,
        cpu: Cpu,
        halvings: usize,
        finest: &[EdgePoint],
        pyramid: &mut pyramid::Scratch,
        finder: &mut Finder,
    ) -> Vec<Vec<Edge>> {
        let size = with_plane!(self.plane, plane => [plane.width(), plane.height()]);
        // Templates are often cropped close, and an edge on the border of a plane is misplaced.
        let border = 1 << halvings;
        let planes = pyramid.build(cpu, self.plane, halvings, border);
        let coarser = planes.into_iter().enumerate().skip(1).map(|(level, plane)| {
            let (zoom, field) =
                ((1 << level) as f32, finder.field(cpu, plane, self.sample, &pyramid::plan_at(level, &self.plan)).0);
            let mut edges = edges_of(plane, field.points);
            let backing = self
                .is_chosen
                .then(|| Footprint::new([0.0; 2], size.map(|side| side as f32), zoom, finest.iter().copied()));
            edges.retain_mut(|Edge { point, .. }| {
                [point.x, point.y] = [point.x, point.y].map(|at| (at + 0.5) * zoom - 0.5 - border as f32);
                let fits = |at: f32, side: u32| at >= 0.0 && at <= (side - 1) as f32;
                fits(point.x, size[0])
                    && fits(point.y, size[1])
                    && backing.as_ref().is_none_or(|backing| backing.holds(*point))
            });
            edges
        });
        coarser.collect()
    }
}
