//! Point-to-line ICP in six degrees of freedom, with IRLS weights (Harris, "Tracking with rigid models": RAPiD).
//!
//! Project each model point, and search along its normal for an edge. Take a damped Gauss-Newton step on the distances
//! to those edges, narrow the search, and repeat until the step is small.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use glam::Vec3;
use houghly_kernels::{
    fit::normal_equations::{NormalEquations, for_each_term, term_count, term_index},
    math::ramp,
    sample::normal_search::{MIN_SEARCH_RADIUS, STRIP, SearchLine},
    simt::unrolled,
};

use super::{
    camera::Lens,
    field::{GradientField, UNIT},
    normalised_pose::NormalisedPose,
    outline::ModelPoint,
    params::*,
};
use crate::{
    allocate::Collect,
    cpu::{Cpu, vectorized},
};

/// Points are weighed this many at a time. Each lane has its own sums, so every SIMD level adds alike.
pub(super) const BLOCK_POINTS: usize = 16;

/// Points, field by field.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct PointBlock {
    at: [[f32; BLOCK_POINTS]; 3],
    along: [[f32; BLOCK_POINTS]; 3],
    /// 1 on the silhouette, and else 0.
    outer: [f32; BLOCK_POINTS],
    /// Makes each line of the outline count about the same.
    line_weight: [f32; BLOCK_POINTS],
}

impl PointBlock {
    pub fn points(&self) -> impl Iterator<Item = ModelPoint> {
        (0..BLOCK_POINTS).map(|lane| ModelPoint {
            at: self.at.map(|axis| axis[lane]).into(),
            along: self.along.map(|axis| axis[lane]).into(),
            is_outer: self.outer[lane] > 0.0,
            collinear_share: 1.0 / self.line_weight[lane] - COLLINEAR_SHARE_FLOOR,
        })
    }
}

pub(super) fn blocks(points: &[ModelPoint]) -> Vec<PointBlock> {
    let block = |points: &[ModelPoint; BLOCK_POINTS]| PointBlock {
        at: [0, 1, 2].map(|axis| points.map(|point| point.at[axis])),
        along: [0, 1, 2].map(|axis| points.map(|point| point.along[axis])),
        outer: points.map(|point| u8::from(point.is_outer).into()),
        line_weight: points.map(|point| 1.0 / (point.collinear_share + COLLINEAR_SHARE_FLOOR)),
    };
    points.as_chunks().0.iter().map(block).collect_or_unwind()
}

/// How edges support the points, as means over all of them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Support {
    /// The share with an edge within about a pixel and 20 degrees.
    pub inliers: f32,
    /// The share with one within about half a pixel and 12 degrees.
    pub tight_inliers: f32,
    /// The share that is on the silhouette, and the share that is both there and an inlier.
    pub outer: f32,
    pub outer_inliers: f32,
    /// How much of an edge there is a few pixels within the silhouette, from 0 to 1.
    pub inner_texture: f32,
    /// Like `inliers`, but each line of the outline counts about the same, however long it is.
    pub line_inliers: f32,
    /// Like `inliers`, but the faint ripples of a shaded surface count for little.
    pub strong_inliers: f32,
}

/// The upper triangle of the normal equations with their right-hand side, and then the support.
const TERMS: usize = term_count(6);
const SUMS: usize = TERMS + 8;

impl IcpParams {
    /// The support is that of the last pass, from before its step. A pose that finds no edges has none.
    pub fn run(
        &self,
        cpu: Cpu,
        field: &GradientField,
        lens: &Lens,
        points: &[PointBlock],
        pose: &mut NormalisedPose,
    ) -> Option<Support> {
        let (mut search_radius, mut support) = (self.search_radius, None);
        for iterations in 1..=self.iterations {
            let is_narrowest = search_radius <= MIN_SEARCH_RADIUS;
            let sums = vectorized!(
                cpu,
                pass(field, lens, points, pose, search_radius, if is_narrowest { self.robustness } else { 0.0 })
            );
            let [
                inliers,
                tight_inliers,
                outer,
                outer_inliers,
                inner_texture,
                line_weight,
                weighted_inliers,
                strong_inliers,
            ] = std::array::from_fn(|index| sums[TERMS + index] / (BLOCK_POINTS * points.len()) as f32);
            let step_length = self.step(&sums, lens, pose)?;
            support = Some(Support {
                inliers,
                tight_inliers,
                outer,
                outer_inliers,
                inner_texture,
                line_inliers: weighted_inliers / line_weight,
                strong_inliers,
            });
            if is_narrowest && step_length < self.tolerance {
                break;
            }
            let next = (RADIUS_DECAY * search_radius).max(RADIUS_PER_STEP * step_length).min(search_radius);
            search_radius =
                if iterations + 1 >= self.iterations { MIN_SEARCH_RADIUS } else { next.max(MIN_SEARCH_RADIUS) };
        }
        support
    }

    /// Moves to the best fit, and says about how many pixels that was, unless there is no such thing.
    fn step(&self, sums: &[f32; SUMS], lens: &Lens, pose: &mut NormalisedPose) -> Option<f32> {
        // Normals are about unit vectors, so the two shifts' diagonal sums to about the total weight.
        let weight = sums[term_index(6, 0, 0)] + sums[term_index(6, 1, 1)];
        let equations = NormalEquations::<6, 7>::from_terms(|index| sums[index] / weight);
        let step = equations.solve_damped([self.damping; 6]);
        let step_length = equations.cost_decrease(step).abs().sqrt();
        let radius = lens.mean_focal() / pose.centre.z;
        let [x, y, depth_growth, turn @ ..] = step.map(|pixels| pixels / radius);
        let centre = pose.centre * (1.0 + depth_growth) + Vec3::new(x, y, 0.0);
        (step_length < MAX_STEP && centre.z > MIN_DEPTH).then(|| {
            *pose = NormalisedPose { centre, ..pose.turned(turn.into()) };
            step_length
        })
    }
}

#[simd]
fn pass<S: Simd>(
    _: S,
    field: &GradientField,
    lens: &Lens,
    points: &[PointBlock],
    pose: &NormalisedPose,
    search_radius: f32,
    robustness: f32,
) -> [f32; SUMS] {
    let (lens, pose, mut sums) = (*lens, *pose, [[0.0; BLOCK_POINTS]; SUMS]);
    let (stride, per_focal) = (field.stride() as u32, lens.focal / lens.mean_focal());
    for block in points {
        let (mut search_lines, mut jacobians, mut firsts, mut steps) =
            ([[0.0; BLOCK_POINTS]; 4], [[0.0; BLOCK_POINTS]; 6], [0; BLOCK_POINTS], [0; BLOCK_POINTS]);
        for lane in 0..BLOCK_POINTS {
            let vector = |[x, y, z]: &[[f32; BLOCK_POINTS]; 3]| Vec3::new(x[lane], y[lane], z[lane]);
            let arm = pose.rotation * vector(&block.at);
            let point = arm + pose.centre;
            let pixel = lens.project(point);
            let along = lens.project(point + TANGENT_STEP * (pose.rotation * vector(&block.along))) - pixel;
            let normal = -along.perp() * (1.0 / (along.length() + 1e-9));
            // The Jacobian of the offset. The unknowns are in pixels at one radius.
            let inverse_depth = 1.0 / point.z;
            let across = normal * per_focal * (pose.centre.z * inverse_depth);
            let by_translation = across.extend(-across.dot(point.truncate()) * inverse_depth);
            let by_rotation = arm.cross(by_translation);
            let (search_line, jacobian) = (
                [pixel.x, pixel.y, normal.x, normal.y],
                [
                    by_translation.x,
                    by_translation.y,
                    -by_translation.dot(arm),
                    by_rotation.x,
                    by_rotation.y,
                    by_rotation.z,
                ],
            );
            unrolled::<4>(
                #[inline(always)]
                |index| search_lines[index][lane] = search_line[index],
            );
            unrolled::<6>(
                #[inline(always)]
                |index| jacobians[index][lane] = jacobian[index],
            );
            let search_line = SearchLine { at: pixel.into(), normal: normal.into() };
            steps[lane] = if search_line.is_along_row() { 1 } else { stride };
            firsts[lane] = field.index(search_line.pixel()) - (STRIP as u32 / 2 - 1) * steps[lane];
        }
        let mut strips = [[0u32; BLOCK_POINTS]; STRIP - 2];
        for lane in 0..BLOCK_POINTS {
            let strip = &field.gradients[firsts[lane] as usize..][..=(STRIP - 3) * steps[lane] as usize];
            unrolled::<{ STRIP - 2 }>(
                #[inline(always)]
                |step| {
                    // SAFETY: the slice reaches to the last step.
                    let [x, y] = unsafe { *strip.get_unchecked(step * steps[lane] as usize) };
                    strips[step][lane] = u32::from(x as u16) | u32::from(y as u16) << 16;
                },
            );
        }
        for lane in 0..BLOCK_POINTS {
            let search_line = SearchLine {
                at: [search_lines[0][lane], search_lines[1][lane]],
                normal: [search_lines[2][lane], search_lines[3][lane]],
            };
            let (mut squares, mut projections) = ([0.0; STRIP], [0.0; STRIP]);
            unrolled::<{ STRIP - 2 }>(
                #[inline(always)]
                |step| {
                    let word = strips[step][lane] as i32;
                    let (x, y) = ((word << 16 >> 16) as f32 * (1.0 / UNIT), (word >> 16) as f32 * (1.0 / UNIT));
                    (squares[step + 1], projections[step + 1]) =
                        (x * x + y * y, x * search_line.normal[0] + y * search_line.normal[1]);
                },
            );
            let edge = search_line.choose(1.0, search_radius, squares, projections);
            let (offset, cosine) = (edge.offset, edge.cosine);
            let support = edge.support(if search_line.is_inside(field.size) { 1.0 } else { 0.0 }, search_radius);
            let inverse_weight = 1.0
                + robustness * (offset * offset + SKEW_PENALTY * (1.0 - cosine * cosine))
                + FAINTNESS_PENALTY / edge.gradient_squared;
            let mut jacobian = [0.0; 6];
            unrolled::<6>(
                #[inline(always)]
                |index| jacobian[index] = jacobians[index][lane],
            );
            for_each_term(
                support.irls_weight / inverse_weight,
                jacobian,
                offset,
                #[inline(always)]
                |index, term| sums[index][lane] += term,
            );
            let (inliers, tight_inliers) = (support.inlier, support.tight_inlier);
            let (outer, line_weight) = (block.outer[lane], block.line_weight[lane]);
            let within =
                if search_line.normal[0] + search_line.normal[1] > 0.0 { squares[1] } else { squares[STRIP - 2] };
            let inner_texture = outer * within * within / (within * within + TEXTURE_MIDPOINT);
            let strong_inliers = inliers * ramp((edge.gradient_squared - STRONG_EDGE_START) * (1.0 / STRONG_EDGE_RAMP));
            let tallies = [
                inliers,
                tight_inliers,
                outer,
                outer * inliers,
                inner_texture,
                line_weight,
                line_weight * inliers,
                strong_inliers,
            ];
            unrolled::<8>(
                #[inline(always)]
                |index| sums[TERMS + index][lane] += tallies[index],
            );
        }
    }
    sums.map(
        #[inline(always)]
        |mut lanes| {
            for half in [8, 4, 2, 1] {
                (0..half).for_each(|lane| lanes[lane] += lanes[lane + half]);
            }
            lanes[0]
        },
    )
}
