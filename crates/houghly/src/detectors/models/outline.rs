//! The outline of a mesh from one viewpoint: its silhouette and creases, with hidden lines removed.
//!
//! Points are taken along the mesh's own edges, so they are exact. A rendering only says which show.

use glam::{Vec2, Vec3};

use super::{
    params::*,
    render::DepthBuffer,
    solid::{Edge, Solid},
    surface::Patch,
};
use crate::allocate::{Collect, Grow};

/// A point of an outline, in the mesh's frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct ModelPoint {
    pub at: Vec3,
    /// The outline's direction, with the outside on its left as seen.
    pub along: Vec3,
    /// Whether it borders the background. Other lines part surfaces of one colour, and are often faint.
    pub is_outer: bool,
    /// The share of the outline that lies on its line, in the image. A long straight edge is one coincidence.
    pub collinear_share: f32,
}

pub(super) struct Outline {
    /// Points that are near each other are mostly near in this list.
    pub points: Vec<ModelPoint>,
    pub patches: Vec<Patch>,
    /// Points outside the silhouette, where its straight lines would run on.
    pub extensions: Vec<ModelPoint>,
    /// The length of the silhouette and of the other lines, in radii.
    pub lengths: [f32; 2],
    /// The share of the rendering that the silhouette covers.
    pub area: f32,
    /// The entropy of the lines that it lies on.
    pub line_entropy: f32,
}

#[derive(Clone, Copy)]
struct Sample {
    place: Vec2,
    depth: f32,
    normal: Vec2,
    along: Vec3,
    is_outer: bool,
}

#[derive(Default)]
pub(super) struct OutlineRenderer {
    buffer: DepthBuffer,
    cells: Vec<Option<Sample>>,
}

impl OutlineRenderer {
    /// The points that show in a rendering of `side` pixels, without their collinear shares.
    pub fn points(&mut self, solid: &Solid, viewpoint: Vec3, side: usize) -> Vec<ModelPoint> {
        self.buffer.render(solid, viewpoint, side);
        let across = side / OUTLINE_CELL;
        self.cells.clear();
        self.cells.resize_or_unwind(across * across, None);
        solid.edges.iter().for_each(|edge| self.sample(solid, edge));

        let mut cells: Vec<_> = (0..self.cells.len()).filter(|&cell| self.cells[cell].is_some()).collect_or_unwind();
        cells.sort_by_cached_key(|cell| interleave(cell % across) | interleave(cell / across) << 1);
        cells.into_iter().filter_map(|cell| self.point(cell)).collect_or_unwind()
    }

    /// Those points, and all else that a score needs.
    pub fn trace(&mut self, solid: &Solid, viewpoint: Vec3, side: usize) -> Outline {
        let mut points = self.points(solid, viewpoint, side);
        // A curve crosses 4 / pi cells for each cell's width that it runs.
        let per_mark = 0.785 * OUTLINE_CELL as f32 * self.buffer.distance / self.buffer.focal;
        let lengths = [true, false]
            .map(|is_outer| per_mark * points.iter().filter(|point| point.is_outer == is_outer).count() as f32);
        self.set_collinear_shares(&mut points);
        let line_entropy =
            points.iter().map(|point| -libm::logf(point.collinear_share)).sum::<f32>() / points.len().max(1) as f32;
        let (patches, extensions) = (self.patches(solid, &points), self.extensions(&points));
        Outline { line_entropy, area: self.buffer.coverage(), points, patches, extensions, lengths }
    }

    #[inline]
    fn sample(&mut self, solid: &Solid, edge: &Edge) {
        let seen = |index: u32| self.buffer.vertices[index as usize];
        let [from, to] = edge.ends.map(seen);
        let run = (to - from).truncate();
        let [one, other] = edge.wings.map(|wing| run.perp_dot((seen(wing) - from).truncate()));
        let is_contour = one * other >= 0.0;
        if !(is_contour || edge.is_sharp) || run.length_squared() < 1e-6 {
            return;
        }
        let (sign, length) = ((one + other).signum(), run.length());
        let normal = -sign / length * run.perp();
        let along = sign * (solid.vertices[edge.ends[1] as usize] - solid.vertices[edge.ends[0] as usize]).normalize();
        let count = (SAMPLES_PER_PIXEL * length).ceil();
        for step in 0..count as u32 {
            let seen = from.lerp(to, (step as f32 + 0.5) / count);
            let (place, depth) = (seen.truncate(), 1.0 / seen.z);
            let beyond = self.buffer.at(place + BEYOND_CONTOUR * normal);
            let is_step = is_contour && beyond.is_none_or(|(behind, _)| behind > depth + MIN_DEPTH_STEP);
            if is_step || (edge.is_sharp && self.shows_crease(solid, place, depth, normal)) {
                let is_outer = is_step && beyond.is_none();
                let cell = &mut self.cells[place.y as usize / OUTLINE_CELL * (self.buffer.side / OUTLINE_CELL)
                    + place.x as usize / OUTLINE_CELL];
                // A rough surface has several contours close together, of which the outermost shows.
                let beats = |old: Sample| (is_outer, (place - old.place).dot(old.normal)) > (old.is_outer, 0.01);
                if cell.is_none_or(beats) {
                    *cell = Some(Sample { place, depth, normal, along, is_outer });
                }
            }
        }
    }

    /// Whether the faces a little way to each side meet at this point, at an angle. The bumps of a scan do not.
    fn shows_crease(&self, solid: &Solid, place: Vec2, depth: f32, normal: Vec2) -> bool {
        let (point, pixel) = (self.buffer.point(place, depth), depth / self.buffer.focal);
        let face = |side: f32| {
            let (_, triangle) = self.buffer.at(place + CREASE_OFFSET * self.buffer.side as f32 * side * normal)?;
            let (face, corner) = (solid.normals[triangle], solid.corners(triangle)[0]);
            (face.dot(point - corner).abs() < CREASE_TOLERANCE * pixel).then(|| self.buffer.facing(face, point))
        };
        face(1.0).zip(face(-1.0)).is_some_and(|(one, other)| one.dot(other) < CREASE_COSINE)
    }

    /// A cell's sample, facing as its neighbours do on average, unless it is a speck.
    fn point(&self, cell: usize) -> Option<ModelPoint> {
        let (own, across) = (self.cells[cell]?, self.buffer.side / OUTLINE_CELL);
        let near = (0..25).filter_map(|index| self.cells[cell + index / 5 * across + index % 5 - 2 * across - 2]);
        let alike = near
            .map(|other| other.normal * other.normal.dot(own.normal).signum())
            .filter(|normal| normal.dot(own.normal) > NEIGHBOUR_COSINE);
        let sum: Vec2 = alike.sum();
        let normal = sum.normalize();
        let along = match normal.dot(own.normal) > STRAIGHT_COSINE {
            true => own.along,
            false => self.buffer.rotation.transpose() * normal.perp().extend(0.0),
        };
        (sum.length() > MIN_NEIGHBOURS).then(|| ModelPoint {
            at: self.buffer.point(own.place, own.depth),
            along,
            is_outer: own.is_outer,
            collinear_share: 1.0,
        })
    }

    fn set_collinear_shares(&self, points: &mut [ModelPoint]) {
        const PROBES: usize = 96;
        let seen = |vector: Vec3| (self.buffer.rotation * vector).truncate();
        let flat = |point: &ModelPoint| [seen(point.at), seen(point.along).perp().normalize_or_zero()];
        if points.is_empty() {
            return;
        }
        let probes: [_; PROBES] = std::array::from_fn(|index| flat(&points[index * points.len() / PROBES]));
        for point in points {
            let [at, normal] = flat(point);
            let is_along = |&[place, other]: &[Vec2; 2]| {
                (normal.dot(other).abs() > COLLINEAR_COSINE) & (normal.dot(place - at).abs() < COLLINEAR_RADII)
            };
            point.collinear_share =
                probes.iter().map(|probe| u32::from(is_along(probe))).sum::<u32>().max(1) as f32 / PROBES as f32;
        }
    }

    /// Patches on a grid, clear of the outline if there is room.
    fn patches(&self, solid: &Solid, points: &[ModelPoint]) -> Vec<Patch> {
        let (across, pitch) = (self.buffer.side / OUTLINE_CELL, (self.buffer.side - 1) as f32 / PATCH_GRID as f32);
        let place = |index: usize| (Vec2::new((index % PATCH_GRID) as f32, (index / PATCH_GRID) as f32) + 0.5) * pitch;
        let covered =
            Vec::from_iter((0..PATCH_GRID * PATCH_GRID).map(place).filter(|&at| self.buffer.at(at).is_some()));
        let is_clear = |place: &Vec2| {
            let cell = place.y as usize / OUTLINE_CELL * across + place.x as usize / OUTLINE_CELL;
            (0..49).all(|index| self.cells[cell + index / 7 * across + index % 7 - 3 * across - 3].is_none())
        };
        let clear = Vec::from_iter(covered.iter().copied().filter(is_clear));
        let places = if clear.len() < LEAST_PATCHES { covered } else { clear };
        if places.is_empty() {
            // A wire has nothing but its outline.
            return points.iter().map(|point| Patch { at: point.at, ..Patch::default() }).collect_or_unwind();
        }
        let count = places.len().min(PATCHES);
        (0..count).filter_map(|index| Patch::new(solid, &self.buffer, places[index * places.len() / count])).collect()
    }

    fn extensions(&self, points: &[ModelPoint]) -> Vec<ModelPoint> {
        let straight = points.iter().filter(|point| point.is_outer && point.collinear_share > STRAIGHT_SHARE);
        let extended = straight.step_by(2).flat_map(|point| {
            let along = point.along.reject_from_normalized(self.buffer.rotation.row(2)).normalize_or_zero();
            [EXTENSION, -EXTENSION].map(|radii| ModelPoint { at: point.at + radii * along, ..*point })
        });
        let is_clear = |point: &ModelPoint| {
            let (place, reach) = (self.buffer.place(point.at), EXTENSION_CLEARANCE * self.buffer.radius());
            let ways = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
            ways.iter().all(|&way| self.buffer.anywhere(place + reach * way).is_none())
        };
        extended.filter(is_clear).collect_or_unwind()
    }
}

/// Puts a zero before each bit.
fn interleave(value: usize) -> usize {
    (0..10).map(|bit| (value >> bit & 1) << (2 * bit)).sum()
}

impl Outline {
    /// `count` points that stand for all, or none if there are none. An inner line counts half as much as the silhouette.
    pub fn spread(&self, count: usize) -> Vec<ModelPoint> {
        let shares: Vec<_> = self
            .points
            .iter()
            .flat_map(|point| std::iter::repeat_n(point, if point.is_outer { 2 } else { 1 }))
            .collect_or_unwind();
        (0..count)
            .filter_map(|index| shares.get((2 * index + 1) * shares.len() / (2 * count)))
            .map(|&&point| point)
            .collect()
    }
}
