//! Edge points summed up as the straight line that fits them best.

use std::hint::select_unpredictable;

/// `[x, y]`.
pub(crate) type Vector = [f64; 2];

#[inline(always)]
pub(crate) fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1]
}

#[inline(always)]
pub(super) fn cross(a: Vector, b: Vector) -> f64 {
    a[0] * b[1] - a[1] * b[0]
}

#[inline(always)]
pub(crate) fn minus(a: Vector, b: Vector) -> Vector {
    [a[0] - b[0], a[1] - b[1]]
}

/// `from`, moved by `times` a step.
#[inline(always)]
pub(crate) fn moved(from: Vector, step: Vector, times: f64) -> Vector {
    [from[0] + times * step[0], from[1] + times * step[1]]
}

#[inline(always)]
pub(crate) fn distance(a: Vector, b: Vector) -> f64 {
    dot(minus(a, b), minus(a, b)).sqrt()
}

/// `max`, in one instruction because it need not care for NaN.
#[inline(always)]
pub(super) fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

/// The unit vector along which points spread most, given their sums of xx, xy and yy about the
/// mean. Its larger component is positive.
#[inline(always)]
pub(super) fn main_axis([xx, xy, yy]: [f64; 3]) -> Vector {
    let half = 0.5 * (xx - yy).abs();
    let major = half + (half * half + xy * xy).sqrt();
    if major == 0.0 {
        return [1.0, 0.0];
    }
    let length = (major * major + xy * xy).sqrt();
    let (along, across) = (major / length, xy / length);
    select_unpredictable(xx >= yy, [along, across], [across, along])
}

/// A segment in the making. Two can be joined without going back to their points.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    count: f64,
    centre: Vector,
    /// The sums of xx, xy and yy about the centre.
    scatter: [f64; 3],
    pub direction: Vector,
    /// How far along the direction the first and the last end lie from the centre.
    reach: [f64; 2],
    /// The length that edges cover, at one pixel to a point on a level line.
    pub support: f64,
}

impl Piece {
    /// The line of least squares, as far as the outermost of `ends`.
    #[inline(always)]
    pub fn new(count: f64, centre: Vector, scatter: [f64; 3], ends: &[Vector], support: f64) -> Self {
        let direction = main_axis(scatter);
        let places = ends.iter().map(|&end| dot(minus(end, centre), direction));
        let reach = places.fold([f64::MAX, f64::MIN], |[first, last], at| [-larger(-first, -at), larger(last, at)]);
        Self { count, centre, scatter, direction, reach, support }
    }

    /// The piece through the points of both, with the support of both.
    pub fn joined(&self, other: &Self) -> Self {
        let (count, apart) = (self.count + other.count, minus(other.centre, self.centre));
        let share = other.count / count;
        let between = [apart[0] * apart[0], apart[0] * apart[1], apart[1] * apart[1]];
        let scatter = std::array::from_fn(|i| self.scatter[i] + other.scatter[i] + self.count * share * between[i]);
        let ends = [self.ends(), other.ends()];
        Self::new(count, moved(self.centre, apart, share), scatter, ends.as_flattened(), self.support + other.support)
    }

    #[inline(always)]
    pub fn ends(&self) -> [Vector; 2] {
        [moved(self.centre, self.direction, self.reach[0]), moved(self.centre, self.direction, self.reach[1])]
    }

    /// Each end, with the direction that leads away from the piece there.
    #[inline(always)]
    pub fn tips(&self) -> [(Vector, Vector); 2] {
        let [first, last] = self.ends();
        [(first, minus([0.0; 2], self.direction)), (last, self.direction)]
    }

    #[inline(always)]
    pub fn length(&self) -> f64 {
        self.reach[1] - self.reach[0]
    }

    /// The signed distance of a point from the line.
    #[inline(always)]
    pub fn offset(&self, point: Vector) -> f64 {
        cross(self.direction, minus(point, self.centre))
    }

    /// How far along the line a point lies past the nearer end. It is negative between the ends.
    #[inline(always)]
    pub fn overshoot(&self, point: Vector) -> f64 {
        let along = dot(minus(point, self.centre), self.direction);
        larger(self.reach[0] - along, along - self.reach[1])
    }

    /// The unit vector across the line, towards positive offsets.
    pub fn normal(&self) -> Vector {
        [-self.direction[1], self.direction[0]]
    }

    /// A point of the line in each column, or in each row if it is steep.
    pub fn places(&self) -> impl Iterator<Item = Vector> {
        let (first, step) = (self.ends()[0], self.step());
        (0..(self.length() / step + 1.0) as u32).map(move |index| moved(first, self.direction, f64::from(index) * step))
    }

    /// Moves the line along its normal.
    pub fn shift(&mut self, offset: f64) {
        self.centre = moved(self.centre, self.normal(), offset);
    }

    /// Moves each end outwards, over edges that support it.
    pub fn lengthen(&mut self, [first, last]: [f64; 2]) {
        self.reach = [self.reach[0] - first, self.reach[1] + last];
        self.support += first + last;
    }

    /// The length of line to each column, or to each row if it is steep.
    #[inline(always)]
    pub fn step(&self) -> f64 {
        1.0 / larger(self.direction[0], self.direction[1])
    }
}
