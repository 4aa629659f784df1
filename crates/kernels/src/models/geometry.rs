//! From the mesh's frame to the camera's, and on to the image.

use bytemuck::{Pod, Zeroable};

use crate::math::sqrt;

/// Radii along the outline to a second point, whose projection gives the direction in the image.
pub const TANGENT_STEP: f32 = 0.02;

pub type Vector = [f32; 3];

#[inline(always)]
pub fn scaled(a: Vector, times: f32) -> Vector {
    [a[0] * times, a[1] * times, a[2] * times]
}

/// `a` plus so many times `b`.
#[inline(always)]
pub fn plus(a: Vector, times: f32, b: Vector) -> Vector {
    [a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]]
}

#[inline(always)]
pub fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[inline(always)]
pub fn cross(a: Vector, b: Vector) -> Vector {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

#[inline(always)]
pub fn length(a: Vector) -> f32 {
    sqrt(dot(a, a))
}

#[inline(always)]
pub fn normalized(a: Vector) -> Vector {
    scaled(a, 1.0 / length(a))
}

/// A pose of the mesh of radius 1.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct RigidMotion {
    /// The mesh's axes in the camera's frame.
    pub axes: [Vector; 3],
    pub centre: Vector,
}

impl RigidMotion {
    #[inline(always)]
    pub fn rotate(&self, [x, y, z]: Vector) -> Vector {
        plus(plus(scaled(self.axes[0], x), y, self.axes[1]), z, self.axes[2])
    }

    #[inline(always)]
    pub fn place(&self, point: Vector) -> Vector {
        plus(self.rotate(point), 1.0, self.centre)
    }

    /// The same, turned about its centre by about as many radians as a vector is long.
    #[inline(always)]
    pub fn turned(&self, turn: Vector) -> Self {
        #[inline(always)]
        fn turned(axis: Vector, turn: Vector) -> Vector {
            plus(axis, 1.0, cross(turn, plus(axis, 0.5, cross(turn, axis))))
        }
        let (x, y) = (turned(self.axes[0], turn), turned(self.axes[1], turn));
        let (x, z) = (normalized(x), normalized(cross(x, y)));
        Self { axes: [x, cross(z, x), z], centre: self.centre }
    }
}

/// A pinhole camera with OpenCV's lens model, in pixels.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Projection {
    pub focal: [f32; 2],
    pub centre: [f32; 2],
    pub distortion: [f32; 8],
}

impl Projection {
    #[inline(always)]
    pub fn mean_focal(&self) -> f32 {
        sqrt(self.focal[0] * self.focal[1])
    }

    #[inline(always)]
    pub fn distort(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        let ([k1, k2, p1, p2, k3, k4, k5, k6], square) = (self.distortion, x * x + y * y);
        let radial =
            (1.0 + square * (k1 + square * (k2 + square * k3))) / (1.0 + square * (k4 + square * (k5 + square * k6)));
        [
            x * radial + 2.0 * p1 * x * y + p2 * (square + 2.0 * x * x),
            y * radial + 2.0 * p2 * x * y + p1 * (square + 2.0 * y * y),
        ]
    }

    #[inline(always)]
    pub fn project(&self, [x, y, z]: Vector) -> [f32; 2] {
        let inverse_depth = 1.0 / z;
        let [x, y] = self.distort([x * inverse_depth, y * inverse_depth]);
        [x * self.focal[0] + self.centre[0], y * self.focal[1] + self.centre[1]]
    }

    /// The x and y of a point of the mesh, and of the unit normal to the left of a line through it.
    #[inline(always)]
    pub fn project_line(&self, pose: &RigidMotion, at: Vector, along: Vector) -> [f32; 4] {
        let point = pose.place(at);
        let ([x, y], [next_x, next_y]) =
            (self.project(point), self.project(plus(point, TANGENT_STEP, pose.rotate(along))));
        let (across, down) = (next_x - x, next_y - y);
        let per_length = 1.0 / (sqrt(across * across + down * down) + 1e-9);
        [x, y, down * per_length, -across * per_length]
    }
}
