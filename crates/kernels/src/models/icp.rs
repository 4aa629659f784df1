//! Point-to-line ICP in six degrees of freedom, with IRLS weights (Harris, "Tracking with rigid models": RAPiD).
//!
//! Project each model point, and search along its normal for an edge. Take a damped Gauss-Newton step on the distances
//! to those edges, narrow the search, and repeat until the step is small.

use super::{
    field::Field,
    geometry::{RigidMotion, cross, dot, plus},
    lanes::{Lanes, of},
    params::*,
    view::PointBlock,
};
use crate::{
    fit::normal_equations::{NormalEquations, for_each_term, term_count, term_index},
    math::sqrt,
    sample::normal_search::MIN_SEARCH_RADIUS,
};

/// How a pose is refined.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct IcpParams {
    /// The first search radius: how many pixels off it may start.
    pub search_radius: f32,
    pub iterations: u32,
    /// It has converged when it moves fewer pixels than this.
    pub tolerance: f32,
    /// How strongly the last passes discount the edges that fit badly.
    pub robustness: f32,
    /// Holds still what the edges fix only weakly, such as the tilt of a silhouette.
    pub damping: f32,
}

/// The upper triangle of the normal equations, with their right-hand side.
const TERMS: usize = term_count(6);

impl IcpParams {
    /// Refines a pose, and says whether it found edges and did not diverge.
    #[inline(always)]
    pub fn run<const W: usize>(
        &self,
        lanes: &impl Lanes<W>,
        field: &Field,
        points: &[PointBlock],
        pose: &mut RigidMotion,
    ) -> bool {
        let mut search_radius = self.search_radius;
        for iteration in 0..self.iterations {
            let is_narrowest = search_radius <= MIN_SEARCH_RADIUS;
            let sums =
                pass(lanes, field, points, *pose, search_radius, if is_narrowest { self.robustness } else { 0.0 });
            let step_length = self.step(&sums, field.level.projection.mean_focal(), pose);
            if !(step_length < MAX_STEP && pose.centre[2] > MIN_DEPTH) {
                return false;
            }
            if is_narrowest && step_length < self.tolerance {
                break;
            }
            let (decayed, wanted) = (RADIUS_DECAY * search_radius, RADIUS_PER_STEP * step_length);
            let next = if decayed > wanted { decayed } else { wanted };
            if next <= MIN_SEARCH_RADIUS || iteration + 2 >= self.iterations {
                search_radius = MIN_SEARCH_RADIUS;
            } else if next < search_radius {
                search_radius = next;
            }
        }
        true
    }

    /// Moves to the best fit, and says about how many pixels that was: NaN if there were no edges.
    #[inline(always)]
    fn step(&self, sums: &[f32; TERMS], focal: f32, pose: &mut RigidMotion) -> f32 {
        // Normals are about unit vectors, so the two shifts' diagonal sums to about the total weight.
        let per_weight = 1.0 / (sums[term_index(6, 0, 0)] + sums[term_index(6, 1, 1)]);
        let equations = NormalEquations::<6, 7>::from_terms(
            #[inline(always)]
            |index| sums[index] * per_weight,
        );
        let step @ [x, y, depth_growth, about_x, about_y, about_z] = equations.solve_damped([self.damping; 6]);
        let radii = pose.centre[2] / focal;
        *pose = pose.turned([about_x * radii, about_y * radii, about_z * radii]);
        pose.centre = plus(pose.centre, radii, plus([x, y, 0.0], depth_growth, pose.centre));
        sqrt(equations.cost_decrease(step).abs())
    }
}

#[inline(always)]
fn pass<const W: usize>(
    lanes: &impl Lanes<W>,
    field: &Field,
    points: &[PointBlock],
    pose: RigidMotion,
    search_radius: f32,
    robustness: f32,
) -> [f32; TERMS] {
    let (projection, mut sums) = (field.level.projection, [[0.0; W]; TERMS]);
    let zoom = pose.centre[2] / projection.mean_focal();
    for block in points {
        let strips = field.strips(field.lines(lanes, block, &pose));
        for lane in 0..W {
            let (strip, arm) = (strips.of(lane), pose.rotate(of(&block.at, lanes.first() + lane)));
            // The Jacobian of the offset. The unknowns are in pixels at one radius.
            let [x, y, z] = plus(arm, 1.0, pose.centre);
            let inverse_depth = 1.0 / z;
            let across = strip.line.normal[0] * (projection.focal[0] * zoom) * inverse_depth;
            let down = strip.line.normal[1] * (projection.focal[1] * zoom) * inverse_depth;
            let by_translation = [across, down, -(across * x + down * y) * inverse_depth];
            let [about_x, about_y, about_z] = cross(arm, by_translation);

            let edge = strip.edge(search_radius);
            let support = edge.support(if strip.line.is_inside(field.level.size) { 1.0 } else { 0.0 }, search_radius);
            let inverse_weight = 1.0
                + robustness * (edge.offset * edge.offset + SKEW_PENALTY * (1.0 - edge.cosine * edge.cosine))
                + FAINTNESS_PENALTY / edge.gradient_squared;
            for_each_term(
                support.irls_weight / inverse_weight,
                [across, down, -dot(by_translation, arm), about_x, about_y, about_z],
                edge.offset,
                #[inline(always)]
                |index, term| sums[index][lane] += term,
            );
        }
    }
    lanes.totals(&sums)
}
