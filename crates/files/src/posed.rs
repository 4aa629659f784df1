//! The pose of a mesh as a row of a table, and its lines in the image.

use houghly::{Camera, Model, Pose};

use crate::{Polyline, Shape, Value};

/// An axis is drawn in pieces, so that it bends with the lens.
const AXIS_PIECES: u32 = 16;

/// In radii. Anything nearer to the camera's plane is not drawn.
const LEAST_DEPTH: f64 = 0.01;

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
    const DECIMALS: usize = Pose::DECIMALS;

    fn values(&self) -> Vec<Value> {
        self.pose.values()
    }

    fn members(&self) -> Vec<(&'static str, Value)> {
        self.pose.members()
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
