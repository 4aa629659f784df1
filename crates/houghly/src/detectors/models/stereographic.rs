//! The grids that a scene is searched in, one for each step of distance.
//!
//! A pinhole image stretches what lies off its axis. Grids are in the stereographic projection, which
//! keeps shapes, so an object looks the same everywhere but for a turn and a little growth.

use glam::{Mat3, Vec2, Vec3};
use houghly_kernels::{
    edges::points::EdgePoint,
    outlines::{Area, directions::SearchGrid},
};

use super::{
    camera::{Camera, Lens},
    normalised_pose::NormalisedPose,
    params::*,
    views::CHANNELS,
};

#[derive(Clone, Copy)]
pub(super) struct StereographicView {
    pub lens: Lens,
    /// The corner and the size of the image in the projection, in pixels.
    corner: Vec2,
    size: Vec2,
}

/// One grid, and what it is for.
#[derive(Clone, Copy)]
pub(super) struct DistanceSlice {
    pub search_grid: SearchGrid,
    /// The level whose edges it is made of.
    pub level: usize,
    /// The grade of its banks.
    pub grade: usize,
    /// The distance, in radii, of an object on the axis that fits its outlines.
    pub distance: f32,
}

impl DistanceSlice {
    pub fn places(&self) -> usize {
        self.search_grid.area.size[0] as usize * self.search_grid.area.size[1] as usize
    }

    /// The place nearest a point of the grids.
    pub fn place(&self, projected: Vec2) -> [u32; 2] {
        [0, 1].map(|axis| ((projected[axis] / self.search_grid.pitch) as u32).min(self.search_grid.area.size[axis] - 1))
    }
}

impl StereographicView {
    pub fn new(camera: &Camera, [width, height]: [u32; 2]) -> Self {
        const STEPS: u32 = 16;
        let whole = Self { lens: Lens::new(camera), corner: Vec2::ZERO, size: Vec2::ZERO };
        let pixel = |index: u32| {
            Vec2::new((index % (STEPS + 1) * width) as f32, (index / (STEPS + 1) * height) as f32) / STEPS as f32 - 0.5
        };
        let places = (0..(STEPS + 1).pow(2)).filter_map(|index| whole.projected(pixel(index)));
        let (low, high) = places.fold((Vec2::MAX, Vec2::MIN), |(low, high), place| (low.min(place), high.max(place)));
        Self { corner: low, size: (high - low).max(Vec2::ZERO), ..whole }
    }

    /// From the furthest distance to the nearest, but for those at which the object is a speck or is far larger than the image.
    pub fn slices(&self, [near, far]: [f32; 2]) -> Vec<DistanceSlice> {
        let focal = self.lens.mean_focal();
        // Off the axis, an object at a given depth is further away, and one at a given distance is drawn larger.
        let stretch = OFF_AXIS_STRETCH
            * (self.corner.abs().max((self.corner + self.size).abs()) / focal).length_squared().min(2.0);
        let least = (focal / far * (1.0 - stretch)).max(LEAST_RADIUS);
        let most = (focal / near * (1.0 + stretch)).min(self.size.max_element());
        let count =
            if most >= least { (libm::logf(most / least) / libm::logf(DISTANCE_STEP)).ceil().max(1.0) } else { 0.0 };
        let slice = |index: u32| {
            let radius = least * libm::powf(most / least, (index as f32 + 0.5) / count);
            let grade = GRADES.iter().rposition(|places| radius / places >= LEAST_PITCH).unwrap_or(0);
            let pitch = radius / GRADES[grade];
            let size = (self.size / pitch).ceil().to_array().map(|side| (side as u32).max(1));
            let area =
                Area { size, channels: CHANNELS, margin: 0, blank: 0, threshold: 0, hits_per_cell: HITS_PER_CELL };
            DistanceSlice {
                search_grid: SearchGrid { area, pitch },
                grade,
                level: libm::log2f(radius / SCREENING_RADIUS) as usize,
                distance: focal / radius,
            }
        };
        (0..count as u32).map(slice).collect()
    }

    /// Where a pixel lies in the grids, in pixels from their corner.
    pub fn projected(&self, pixel: Vec2) -> Option<Vec2> {
        let ray = self.lens.ray(pixel)?;
        Some(ray.truncate() * (2.0 * self.lens.mean_focal() / (1.0 + ray.z)) - self.corner)
    }

    /// An edge point of a level, as a grid wants it.
    pub fn projected_edge(&self, EdgePoint { x, y, normal }: EdgePoint, level: usize) -> Option<EdgePoint> {
        let search_grid = |pixel: Vec2| self.projected((pixel + 0.5) * (1 << level) as f32 - 0.5);
        let (at, next) = (search_grid(Vec2::new(x, y))?, search_grid(Vec2::new(x, y) + Vec2::from(normal).perp())?);
        (at.min_element() >= 0.0).then(|| EdgePoint { x: at.x - 0.5, y: at.y - 0.5, normal: (next - at).perp().into() })
    }

    /// The pose that an outline at a place stands for, given its rotation when straight ahead.
    pub fn pose(&self, slice: &DistanceSlice, [x, y]: [i32; 2], rotation: Mat3) -> NormalisedPose {
        let flat =
            ((Vec2::new(x as f32, y as f32) + 0.5) * slice.search_grid.pitch + self.corner) / self.lens.mean_focal();
        let growth = 1.0 + 0.25 * flat.length_squared();
        let ray = flat.extend(2.0 - growth) / growth;
        // The least turn that takes the axis to the ray.
        let carried = |axis: Vec3| axis - (ray + Vec3::Z) * (ray.dot(axis) / (1.0 + ray.z));
        NormalisedPose {
            rotation: Mat3::from_cols(carried(Vec3::X), carried(Vec3::Y), ray) * rotation,
            centre: ray * (slice.distance * growth),
        }
    }
}
