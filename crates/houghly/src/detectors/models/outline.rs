//! The outline of a mesh from one eye: its silhouette and creases, with hidden lines removed.
//!
//! Points are taken along the mesh's own edges, so they are exact. A rendering only says which show.

use glam::{Vec2, Vec3};

use super::{
    render::Canvas,
    solid::{CREASE, Edge, Solid},
};
use crate::allocate::{Collect, Grow};

/// The outline keeps one point in each cell of this many pixels.
const CELL: usize = 2;

/// A contour shows if what lies behind it is this many radii further off.
const LEAST_STEP: f32 = 0.08;

/// A point of an outline, in the mesh's frame.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub at: Vec3,
    /// The outline's direction, with the outside on its left as seen.
    pub along: Vec3,
    /// Whether it borders the background. Other lines part surfaces of one colour, and are often faint.
    pub is_outer: bool,
    /// The share of the outline that lies on its line, in the image. A long straight edge is one coincidence.
    pub company: f32,
}

/// A point of the surface that shows, away from the outline.
#[derive(Clone, Copy, Debug)]
pub(super) struct Patch {
    pub at: Vec3,
    /// Towards the eye.
    pub normal: Vec3,
}

pub(super) struct Outline {
    /// Marks that are near each other are mostly near in this list.
    pub marks: Vec<Mark>,
    pub patches: Vec<Patch>,
    /// The length of the silhouette and of the other lines, in radii.
    pub lengths: [f32; 2],
    /// The share of the rendering that the silhouette covers.
    pub area: f32,
    /// The entropy of the lines that it lies on.
    pub intricacy: f32,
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
pub(super) struct Tracer {
    canvas: Canvas,
    cells: Vec<Option<Sample>>,
}

impl Tracer {
    /// The outline as a rendering of `side` pixels shows it.
    pub fn trace(&mut self, solid: &Solid, eye: Vec3, side: usize) -> Outline {
        self.canvas.render(solid, eye, side);
        let across = side / CELL;
        self.cells.clear();
        self.cells.resize_or_unwind(across * across, None);
        solid.edges.iter().for_each(|edge| self.sample(solid, edge));

        let mut cells: Vec<_> = (0..self.cells.len()).filter(|&cell| self.cells[cell].is_some()).collect_or_unwind();
        cells.sort_by_cached_key(|cell| interleave(cell % across) | interleave(cell / across) << 1);
        let mut marks: Vec<_> = cells.into_iter().filter_map(|cell| self.mark(cell)).collect_or_unwind();
        // A curve crosses 4 / pi cells for each cell's width that it runs.
        let per_mark = 0.785 * CELL as f32 * self.canvas.distance / self.canvas.focal;
        let lengths = [true, false]
            .map(|is_outer| per_mark * marks.iter().filter(|mark| mark.is_outer == is_outer).count() as f32);
        self.find_company(&mut marks);
        let intricacy = marks.iter().map(|mark| -libm::logf(mark.company)).sum::<f32>() / marks.len().max(1) as f32;
        Outline { intricacy, area: self.canvas.coverage(), marks, patches: self.patches(solid), lengths }
    }

    #[inline]
    fn sample(&mut self, solid: &Solid, edge: &Edge) {
        let seen = |index: u32| self.canvas.vertices[index as usize];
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
        let count = (1.3 * length).ceil();
        for step in 0..count as u32 {
            let seen = from.lerp(to, (step as f32 + 0.5) / count);
            let (place, depth) = (seen.truncate(), 1.0 / seen.z);
            let beyond = self.canvas.at(place + 0.8 * normal);
            let is_step = is_contour && beyond.is_none_or(|(behind, _)| behind > depth + LEAST_STEP);
            if is_step || (edge.is_sharp && self.shows_crease(solid, place, depth, normal)) {
                let is_outer = is_step && beyond.is_none();
                let cell =
                    &mut self.cells[place.y as usize / CELL * (self.canvas.side / CELL) + place.x as usize / CELL];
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
        let (point, pixel) = (self.canvas.point(place, depth), depth / self.canvas.focal);
        let face = |side: f32| {
            let (_, triangle) = self.canvas.at(place + 0.008 * self.canvas.side as f32 * side * normal)?;
            let (face, corner) = (solid.normals[triangle], solid.corners(triangle)[0]);
            (face.dot(point - corner).abs() < 0.6 * pixel).then(|| self.facing(face, point))
        };
        face(1.0).zip(face(-1.0)).is_some_and(|(one, other)| one.dot(other) < CREASE)
    }

    /// The one of a face's normals that points to the eye's side.
    fn facing(&self, normal: Vec3, point: Vec3) -> Vec3 {
        normal * -normal.dot(point + self.canvas.rotation.row(2) * self.canvas.distance).signum()
    }

    /// A cell's sample, facing as its neighbours do on average, unless it is a speck.
    fn mark(&self, cell: usize) -> Option<Mark> {
        let (own, across) = (self.cells[cell]?, self.canvas.side / CELL);
        let near = (0..25).filter_map(|index| self.cells[cell + index / 5 * across + index % 5 - 2 * across - 2]);
        let alike = near
            .map(|other| other.normal * other.normal.dot(own.normal).signum())
            .filter(|normal| normal.dot(own.normal) > 0.8);
        let sum: Vec2 = alike.sum();
        let normal = sum.normalize();
        let along = match normal.dot(own.normal) > 0.9995 {
            true => own.along,
            false => self.canvas.rotation.transpose() * normal.perp().extend(0.0),
        };
        (sum.length() > 2.5).then(|| Mark {
            at: self.canvas.point(own.place, own.depth),
            along,
            is_outer: own.is_outer,
            company: 1.0,
        })
    }

    fn find_company(&self, marks: &mut [Mark]) {
        const PROBES: usize = 96;
        let seen = |vector: Vec3| (self.canvas.rotation * vector).truncate();
        let flat = |mark: &Mark| [seen(mark.at), seen(mark.along).perp().normalize_or_zero()];
        if marks.is_empty() {
            return;
        }
        let probes: [_; PROBES] = std::array::from_fn(|index| flat(&marks[index * marks.len() / PROBES]));
        for mark in marks {
            let [at, normal] = flat(mark);
            let is_along =
                |&[place, other]: &[Vec2; 2]| (normal.dot(other).abs() > 0.97) & (normal.dot(place - at).abs() < 0.03);
            mark.company =
                probes.iter().map(|probe| u32::from(is_along(probe))).sum::<u32>().max(1) as f32 / PROBES as f32;
        }
    }

    fn patches(&self, solid: &Solid) -> Vec<Patch> {
        const ACROSS: usize = 24;
        let (across, pitch) = (self.canvas.side / CELL, (self.canvas.side - 1) as f32 / ACROSS as f32);
        let patch = |index: usize| {
            let place = (Vec2::new((index % ACROSS) as f32, (index / ACROSS) as f32) + 0.5) * pitch;
            let (depth, triangle) = self.canvas.at(place)?;
            let (cell, at) =
                (place.y as usize / CELL * across + place.x as usize / CELL, self.canvas.point(place, depth));
            let is_clear =
                (0..49).all(|index| self.cells[cell + index / 7 * across + index % 7 - 3 * across - 3].is_none());
            is_clear.then(|| Patch { at, normal: self.facing(solid.normals[triangle], at) })
        };
        (0..ACROSS * ACROSS).filter_map(patch).collect()
    }
}

/// Puts a zero before each bit.
fn interleave(value: usize) -> usize {
    (0..10).map(|bit| (value >> bit & 1) << (2 * bit)).sum()
}

impl Outline {
    /// `count` marks that stand for all, or none if there are none. An inner line counts half as much as the silhouette.
    pub fn spread(&self, count: usize) -> Vec<Mark> {
        let shares: Vec<_> = self
            .marks
            .iter()
            .flat_map(|mark| std::iter::repeat_n(mark, if mark.is_outer { 2 } else { 1 }))
            .collect_or_unwind();
        (0..count)
            .filter_map(|index| shares.get((2 * index + 1) * shares.len() / (2 * count)))
            .map(|&&mark| mark)
            .collect()
    }
}
