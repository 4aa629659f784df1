//! The part of an image that a pose covers, as a 16-sided discrete oriented polytope (k-DOP), for NMS.

use glam::Vec2;
use houghly_kernels::models::{
    lanes::{WIDTH, of},
    view::View,
};

use super::{camera::Lens, normalised_pose::NormalisedPose, params::*};

/// Half the directions that a polygon is measured in.
const DIRECTIONS: [Vec2; 8] = {
    let [a, b, c] = [0.9239, std::f32::consts::FRAC_1_SQRT_2, 0.3827];
    [
        Vec2::X,
        Vec2::new(a, c),
        Vec2::new(b, b),
        Vec2::new(c, a),
        Vec2::Y,
        Vec2::new(-c, a),
        Vec2::new(-b, b),
        Vec2::new(-a, c),
    ]
};

pub(super) struct BoundingPolygon {
    points: Vec<Vec2>,
    /// The least and the greatest extent in each direction, with a little to spare.
    spans: [[f32; 2]; DIRECTIONS.len()],
}

impl BoundingPolygon {
    pub fn new(lens: &Lens, view: &View, pose: &NormalisedPose) -> Self {
        let points = view.screening.iter().flat_map(|block| (0..WIDTH).map(|lane| of(&block.at, lane)));
        let points: Vec<_> = points.map(|point| lens.project(pose.place(point.into()))).collect();
        let spare = POLYGON_MARGIN * lens.mean_focal() / pose.centre.z;
        let span = |direction: Vec2| {
            let extents = points.iter().map(|point| point.dot(direction));
            extents.fold([f32::MAX, f32::MIN], |[least, most], extent| {
                [least.min(extent - spare), most.max(extent + spare)]
            })
        };
        Self { spans: DIRECTIONS.map(span), points }
    }

    /// The share of another's outline that lies inside.
    fn holds(&self, other: &Self) -> f32 {
        let is_inside = |point: &&Vec2| {
            DIRECTIONS
                .iter()
                .zip(self.spans)
                .all(|(direction, [least, most])| (least..=most).contains(&direction.dot(**point)))
        };
        other.points.iter().filter(is_inside).count() as f32 / other.points.len() as f32
    }

    /// Whether a worse pose is mostly this one's object again.
    pub fn explains(&self, worse: &Self) -> bool {
        let [[left, right], [other_left, other_right]] = [self.spans[0], worse.spans[0]];
        left < other_right
            && other_left < right
            && self.holds(worse).max(worse.holds(self) - ENCLOSING_DISCOUNT) > MAX_OVERLAP
    }
}
