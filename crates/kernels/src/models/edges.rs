//! How the edges of a scene support an outline.

use super::{
    features::{Features, log2},
    field::{Field, Strips},
    geometry::RigidMotion,
    lanes::{Lanes, WIDTH, Wide, of, put, tally},
    params::*,
    view::PointBlock,
};
use crate::{
    math::ramp,
    sample::normal_search::{MIN_SEARCH_RADIUS, STRIP},
    simt::unrolled,
};

// A field holds the roots of gradients, so their squares are gradients again.

/// How much of an edge a gradient is, from 0 to 1.
#[inline(always)]
pub(super) fn texture(gradient: f32) -> f32 {
    gradient * gradient / (gradient * gradient + TEXTURE_MIDPOINT * TEXTURE_MIDPOINT)
}

#[inline(always)]
pub(super) fn log_gradient(gradient: f32) -> f32 {
    log2(DIRECTION_FLOOR + if gradient < SURE_GRADIENT { gradient } else { SURE_GRADIENT })
}

/// The cosine of twice the angle between a gradient and a normal, and less for a faint one.
#[inline(always)]
pub(super) fn alignment(square: f32, projection: f32) -> f32 {
    (2.0 * projection * projection - square) / (square + DIRECTION_FLOOR)
}

pub(super) struct EdgeSums<const W: usize> {
    sums: Wide<W, 16>,
    /// The inliers and the offsets of the last block.
    last: Wide<W, 2>,
}

impl<const W: usize> EdgeSums<W> {
    pub const ZERO: Self = Self { sums: [[0.0; W]; 16], last: [[0.0; W]; 2] };

    /// Adds a block of points, and gives how much of an inlier each is.
    #[inline(always)]
    pub fn add(
        &mut self,
        lanes: &impl Lanes<W>,
        field: &Field,
        block: &PointBlock,
        strips: &Strips<W>,
        has_neighbour: f32,
    ) -> [f32; W] {
        const MIDDLE: usize = STRIP / 2;
        for lane in 0..W {
            let (strip, own) = (strips.of(lane), lanes.first() + lane);
            let (edge, outer, line_weight) = (strip.edge(MIN_SEARCH_RADIUS), block.outer[own], block.line_weight[own]);
            let support =
                edge.support(if strip.line.is_inside(field.level.size) { 1.0 } else { 0.0 }, MIN_SEARCH_RADIUS);
            let (inlier, [last_inlier, last_offset]) = (support.inlier, of(&self.last, lane));
            put(&mut self.last, lane, [inlier, edge.offset]);

            let mut strongest = 1.0;
            unrolled::<{ STRIP - 2 }>(
                #[inline(always)]
                |step| {
                    strongest = if strip.squares[step + 1] > strongest { strip.squares[step + 1] } else { strongest }
                },
            );
            let (before, after) = (texture(strip.squares[1]), texture(strip.squares[STRIP - 2]));
            let is_outward = strip.line.normal[0] + strip.line.normal[1] > 0.0;
            let aligned = alignment(strip.squares[MIDDLE], strip.projections[MIDDLE]);
            let tallies = [
                outer,
                inlier,
                outer * inlier,
                support.tight_inlier,
                line_weight,
                line_weight * inlier,
                inlier * ramp((edge.gradient_squared - STRONG_EDGE_START) * (1.0 / STRONG_EDGE_RAMP)),
                inlier * edge.gradient_squared / strongest,
                inlier * last_inlier * ramp(1.0 - (edge.offset - last_offset).abs()),
                has_neighbour * (inlier - last_inlier).abs(),
                outer * aligned,
                (1.0 - outer) * aligned,
                outer * log_gradient(strip.squares[MIDDLE]),
                edge.edge_count - inlier,
                outer * if is_outward { before } else { after },
                outer * if is_outward { after } else { before },
            ];
            tally(&mut self.sums, lane, tallies);
        }
        self.last[0]
    }

    #[inline(always)]
    pub fn finish(&self, lanes: &impl Lanes<W>, blocks: usize, features: &mut Features) {
        let [
            outer,
            inliers,
            outer_inliers,
            tight_inliers,
            line_weight,
            line_inliers,
            strong_inliers,
            dominant_inliers,
            continued,
            broken,
            outer_alignment,
            inner_alignment,
            log_strength,
            clutter,
            rim_texture,
            halo_texture,
        ] = lanes.totals(&self.sums);
        let count = (WIDTH * blocks) as f32;
        let (per_point, per_pair, per_outer) = (1.0 / count, 1.0 / (count - WIDTH as f32 + 1e-3), 1.0 / (outer + 1e-3));
        features.outer = outer * per_point;
        features.inliers = inliers * per_point;
        features.outer_inliers = outer_inliers * per_outer;
        features.inner_excess = (inliers - outer_inliers - CHANCE_SUPPORT * (count - outer)) * per_point;
        features.tight_inliers = tight_inliers * per_point;
        features.line_inliers = line_inliers / line_weight;
        features.strong_inliers = strong_inliers * per_point;
        features.dominant_inliers = dominant_inliers * per_point;
        features.continued = continued * per_pair;
        features.broken = broken * per_pair;
        features.outer_alignment = outer_alignment * per_outer;
        features.inner_alignment = inner_alignment * per_point;
        features.log_strength = log_strength * per_outer;
        features.clutter = clutter * per_point;
        features.rim_texture = rim_texture * per_outer;
        features.halo_texture = halo_texture * per_outer;
    }
}

/// The share of the extensions of an outline's lines that lie on clear edges.
#[inline(always)]
pub(super) fn overrun<const W: usize>(
    lanes: &impl Lanes<W>,
    field: &Field,
    extensions: &PointBlock,
    pose: &RigidMotion,
) -> f32 {
    let (strips, mut sums) = (field.strips(field.lines(lanes, extensions, pose)), [[0.0; W]; 1]);
    for lane in 0..W {
        let edge = strips.of(lane).edge(MIN_SEARCH_RADIUS);
        let weight = extensions.outer[lanes.first() + lane] * texture(2.0 * edge.gradient_squared);
        put(&mut sums, lane, [edge.support(weight, MIN_SEARCH_RADIUS).inlier]);
    }
    lanes.total(sums[0]) * (1.0 / WIDTH as f32)
}
