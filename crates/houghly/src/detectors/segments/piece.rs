//! Edge points summed up as the straight line that fits them best.

use glam::DVec2;
use houghly_kernels::{
    edges::points::EdgeField,
    fit::line::{LineFit, principal_axis},
    segments::{fit::Run, profile::Stretch},
};

use super::{evidence::Evidence, params::CORNER_MARGIN};

/// What pieces were grown in.
#[derive(Clone, Copy, Default)]
pub(super) struct Frame {
    pub size: [u32; 2],
    /// Whether it is a binary map, and not an image.
    pub is_map: bool,
}

impl Frame {
    pub fn of(field: &EdgeField) -> Self {
        Self { size: [field.width, field.height], is_map: !field.has_points() }
    }

    /// How far a piece stops short of its segment's end, in the pixels of its level.
    pub fn margin(self) -> f64 {
        if self.is_map { 0.0 } else { CORNER_MARGIN }
    }
}

/// `max`, in one instruction because it need not care for NaN.
#[inline(always)]
pub(super) fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// A segment in the making. Two can be joined without going back to their points.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    fit: LineFit<f64>,
    pub direction: DVec2,
    /// How far along the direction the first and the last end lie from the centroid.
    extent: [f64; 2],
    /// The length that edges cover, at one pixel to a point on a level line.
    pub support: f64,
    /// The width of a pixel of the level that it was found in.
    pub scale: f32,
    /// Half the width of a stroke, or of a thick line in a halving of a map, and otherwise 0.
    pub half_width: f64,
    /// Zeros until it is measured, and in a map.
    pub evidence: Evidence,
}

impl Piece {
    /// The line of total least squares, as far as the outermost of `ends`.
    #[inline(always)]
    pub fn new(fit: LineFit<f64>, ends: &[DVec2], support: f64) -> Self {
        let direction = DVec2::from(principal_axis(fit.xx, fit.xy, fit.yy));
        let projections = ends.iter().map(|&end| (end - DVec2::from(fit.centroid)).dot(direction));
        let extent =
            projections.fold([f64::MAX, f64::MIN], |[first, last], at| [-larger(-first, -at), larger(last, at)]);
        Self { fit, direction, extent, support, scale: 1.0, half_width: 0.0, evidence: Evidence::default() }
    }

    #[inline(always)]
    pub fn of(&Run { weight, centroid, scatter, ends, support }: &Run) -> Self {
        let [xx, xy, yy] = scatter.map(f64::from);
        let fit = LineFit { weight: weight.into(), centroid: centroid.map(f64::from), xx, xy, yy };
        Self::new(fit, &ends.map(|end| DVec2::from(end.map(f64::from))), support.into())
    }

    pub fn stretch(&self) -> Stretch {
        self.ends().map(|end| end.as_vec2().into())
    }

    /// The piece through the points of both, with the support of both.
    pub fn joined(&self, other: &Self) -> Self {
        let ends = [self.ends(), other.ends()];
        let joined = Self::new(self.fit.merged(&other.fit), ends.as_flattened(), self.support + other.support);
        Self { evidence: self.evidence.joined(other.evidence), ..joined }
    }

    /// Moves it from a level whose pixels are `scale` wide into the image. It cannot be joined after that.
    pub fn enlarge(&mut self, scale: f64) {
        self.fit.centroid = ((self.centroid() + 0.5) * scale - 0.5).into();
        (self.extent, self.support) = (self.extent.map(|end| end * scale), self.support * scale);
        (self.scale, self.half_width) = (scale as f32, self.half_width * scale);
        self.evidence = self.evidence.enlarged(scale as f32);
    }

    /// Keeps one stretch, counted from the first end, with its share of the support.
    pub fn keep(&mut self, [from, to]: [f64; 2]) {
        let share = (to - from) / self.length();
        (self.extent, self.support) = ([self.extent[0] + from, self.extent[0] + to], self.support * share);
        self.evidence.significance *= share as f32;
    }

    /// How far the middle of the shorter of two pieces lies from the line of the longer.
    pub fn separation(&self, other: &Self) -> f64 {
        let (short, long) = if self.length() < other.length() { (self, other) } else { (other, self) };
        long.signed_distance(short.centroid()).abs()
    }

    /// How far along the line a point lies from the first end.
    pub fn along(&self, point: DVec2) -> f64 {
        (point - self.centroid()).dot(self.direction) - self.extent[0]
    }

    #[inline(always)]
    fn centroid(&self) -> DVec2 {
        self.fit.centroid.into()
    }

    #[inline(always)]
    pub fn ends(&self) -> [DVec2; 2] {
        [self.centroid() + self.extent[0] * self.direction, self.centroid() + self.extent[1] * self.direction]
    }

    /// Each end, with the direction that leads away from the piece there.
    #[inline(always)]
    pub fn end_rays(&self) -> [(DVec2, DVec2); 2] {
        let [first, last] = self.ends();
        [(first, -self.direction), (last, self.direction)]
    }

    #[inline(always)]
    pub fn length(&self) -> f64 {
        self.extent[1] - self.extent[0]
    }

    /// The signed distance of a point from the line.
    #[inline(always)]
    pub fn signed_distance(&self, point: DVec2) -> f64 {
        self.direction.perp_dot(point - self.centroid())
    }

    /// How far along the line a point lies past the nearer end. It is negative between the ends.
    #[inline(always)]
    pub fn overshoot(&self, point: DVec2) -> f64 {
        let along = (point - self.centroid()).dot(self.direction);
        larger(self.extent[0] - along, along - self.extent[1])
    }

    /// The unit vector across the line, towards positive offsets.
    pub fn normal(&self) -> DVec2 {
        self.direction.perp()
    }

    /// A point of the line in each column, or in each row if it is steep.
    pub fn samples(&self) -> impl Iterator<Item = DVec2> {
        let (first, step) = (self.ends()[0], self.step());
        (0..(self.length() / step + 1.0) as u32).map(move |index| first + f64::from(index) * step * self.direction)
    }

    /// Moves the line along its normal.
    pub fn shift(&mut self, offset: f64) {
        self.fit.centroid = (self.centroid() + offset * self.normal()).into();
    }

    /// Moves each end outwards, over edges that support it.
    pub fn lengthen(&mut self, [first, last]: [f64; 2]) {
        self.extent = [self.extent[0] - first, self.extent[1] + last];
        self.support += first + last;
    }

    /// The length of line to each column, or to each row if it is steep.
    #[inline(always)]
    pub fn step(&self) -> f64 {
        1.0 / larger(self.direction.x, self.direction.y)
    }
}
