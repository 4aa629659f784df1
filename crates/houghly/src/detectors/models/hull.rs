//! The part of an image that a pose covers, to tell a second object from a second account of the first.

use glam::Vec2;

use super::{camera::Lens, stance::Stance, views::View};

/// Half the directions that a hull is measured in.
const WAYS: [Vec2; 8] = {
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

pub(super) struct Hull {
    points: Vec<Vec2>,
    /// The least and the greatest reach in each direction, with a little to spare.
    spans: [[f32; 2]; WAYS.len()],
}

impl Hull {
    pub fn new(lens: &Lens, view: &View, stance: &Stance) -> Self {
        let marks = view.sifting.iter().flat_map(|block| block.marks());
        let points: Vec<_> = marks.map(|mark| lens.project(stance.place(mark.at))).collect();
        let spare = 0.06 * lens.mean_focal() / stance.centre.z;
        let span = |way: Vec2| {
            let reaches = points.iter().map(|point| point.dot(way));
            reaches
                .fold([f32::MAX, f32::MIN], |[least, most], reach| [least.min(reach - spare), most.max(reach + spare)])
        };
        Self { spans: WAYS.map(span), points }
    }

    /// The share of another's outline that lies inside.
    fn holds(&self, other: &Self) -> f32 {
        let is_inside = |point: &&Vec2| {
            WAYS.iter().zip(self.spans).all(|(way, [least, most])| (least..=most).contains(&way.dot(**point)))
        };
        other.points.iter().filter(is_inside).count() as f32 / other.points.len() as f32
    }

    /// Whether a worse pose is mostly this one's object again.
    pub fn explains(&self, worse: &Self) -> bool {
        let [[left, right], [other_left, other_right]] = [self.spans[0], worse.spans[0]];
        left < other_right && other_left < right && self.holds(worse).max(worse.holds(self) - 0.1) > 0.6
    }
}
