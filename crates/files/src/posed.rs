//! The pose of a mesh as a row of a table, and its lines in the image.

use houghly::{Camera, Model, Pose, registry::significant};

use crate::{Polyline, Shape, Value};

/// An axis is drawn in pieces, so that it bends with the lens.
const AXIS_PIECES: u32 = 16;

/// In radii. Anything nearer to the camera's plane is not drawn.
const LEAST_DEPTH: f64 = 0.01;

/// Of the radius, in a table.
const PLACE_DIGITS: i32 = 6;

/// A pose, with what it takes to show it.
#[derive(Clone, Debug)]
pub struct Posed {
    /// The object.
    pub model: Model,
    /// The camera of the image.
    pub camera: Camera,
    /// Where the object is.
    pub pose: Pose,
}

impl Posed {
    /// Points on the object's visible lines.
    pub(crate) fn points(&self) -> Vec<[f64; 2]> {
        self.model.outline(&self.pose, &self.camera)
    }

    /// The mesh's x, y and z axes, a radius long, from its origin or else its centre.
    pub(crate) fn axes(&self) -> [Polyline; 3] {
        let (radius, centre) = (self.model.radius(), self.model.centre());
        // The origin of a part from an assembly may be far out of the picture.
        let is_far = centre.iter().map(|at| at * at).sum::<f64>().sqrt() > 2.0 * radius;
        [0, 1, 2].map(|axis| {
            let along = (0..=AXIS_PIECES).map(|step| {
                let mut point = if is_far { centre } else { [0.0; 3] };
                point[axis] += radius * f64::from(step) / f64::from(AXIS_PIECES);
                self.pose.place(point)
            });
            along.filter(|point| point[2] > LEAST_DEPTH * radius).map(|point| self.camera.project(point)).collect()
        })
    }
}

impl Shape for Posed {
    const FIELDS: &'static [&'static str] = Pose::FIELDS;

    fn values(&self) -> Vec<Value> {
        self.pose.values()
    }

    fn members(&self) -> Vec<(&'static str, Value)> {
        self.pose.members()
    }

    /// Enough to place each point of the mesh to about a hundred-thousandth of its radius, even far from its origin.
    fn decimals_of(&self, field: &str, value: f64) -> Option<i32> {
        let radius = self.model.radius();
        let reach = self.model.centre().iter().fold(radius, |most, at| most.max(at.abs()));
        match field {
            "score" => Shape::decimals_of(&self.pose, field, value),
            "translation" | "tx" | "ty" | "tz" => significant(radius, PLACE_DIGITS),
            _ => significant(radius / reach, PLACE_DIGITS + 1),
        }
    }

    /// A ring round the object.
    fn outline(&self) -> Vec<Polyline> {
        Vec::from_iter(Some(convex_hull(self.points())).filter(|ring| ring.len() > 1))
    }
}

/// Andrew's monotone chain. The ring is closed.
fn convex_hull(mut points: Vec<[f64; 2]>) -> Polyline {
    points.sort_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
    let chain = |mut chain: Polyline, &[x, y]: &[f64; 2]| {
        while matches!(chain[..], [.., [ax, ay], [bx, by]] if (bx - ax) * (y - ay) <= (by - ay) * (x - ax)) {
            chain.pop();
        }
        chain.push([x, y]);
        chain
    };
    let mut ring = points.iter().fold(Vec::new(), chain);
    ring.pop();
    ring.extend(points.iter().rev().fold(Vec::new(), chain));
    ring
}
