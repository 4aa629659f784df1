//! The least-squares line through weighted points in a plane. It passes through their centroid.
//!
//! Total least squares minimises perpendicular distances: the line follows the principal axis of the scatter matrix
//! (Pearson 1901). For points that lie one to a column, ordinary least squares has the slope `xy / xx`, with no root.

use core::ops::{Add, Div, Mul, Sub};

/// Weighted sums over points. An origin near the points keeps them accurate.
#[derive(Clone, Copy, Default)]
pub struct Sums<T> {
    pub weight: T,
    pub x: T,
    pub y: T,
    pub xx: T,
    pub xy: T,
    pub yy: T,
}

/// The total weight, the centroid, and the scatter matrix: the sums of products about the centroid.
#[derive(Clone, Copy)]
pub struct LineFit<T> {
    pub weight: T,
    pub centroid: [T; 2],
    pub xx: T,
    pub xy: T,
    pub yy: T,
}

impl<T: Copy + From<u8> + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>> Sums<T> {
    /// Adds a point of weight 1.
    #[inline(always)]
    pub fn push(&mut self, [x, y]: [T; 2]) {
        (self.weight, self.x, self.y) = (self.weight + T::from(1), self.x + x, self.y + y);
        (self.xx, self.xy, self.yy) = (self.xx + x * x, self.xy + x * y, self.yy + y * y);
    }

    #[inline(always)]
    pub fn fit(&self) -> LineFit<T> {
        let Self { weight, x, y, xx, xy, yy } = *self;
        let inverse = T::from(1) / weight;
        let centroid @ [mean_x, mean_y] = [x * inverse, y * inverse];
        LineFit { weight, centroid, xx: xx - x * mean_x, xy: xy - x * mean_y, yy: yy - y * mean_y }
    }
}

impl<T: Copy + Sub<Output = T> + Mul<Output = T>> LineFit<T> {
    /// The y at x = 0 of the best line that has this slope.
    #[inline(always)]
    pub fn intercept(&self, slope: T) -> T {
        self.centroid[1] - slope * self.centroid[0]
    }
}

impl LineFit<f64> {
    /// The fit to the points of both (Chan, Golub and LeVeque 1979).
    #[inline(always)]
    pub fn merged(&self, other: &Self) -> Self {
        let weight = self.weight + other.weight;
        let share = other.weight / weight;
        let [dx, dy] = [other.centroid[0] - self.centroid[0], other.centroid[1] - self.centroid[1]];
        Self {
            weight,
            centroid: [self.centroid[0] + share * dx, self.centroid[1] + share * dy],
            xx: self.xx + other.xx + self.weight * share * (dx * dx),
            xy: self.xy + other.xy + self.weight * share * (dx * dy),
            yy: self.yy + other.yy + self.weight * share * (dy * dy),
        }
    }
}

/// The direction of total least squares, given a scatter matrix: a unit vector whose larger component is positive.
#[cfg(not(target_arch = "nvptx64"))]
#[inline(always)]
pub fn principal_axis(xx: f64, xy: f64, yy: f64) -> [f64; 2] {
    let half = 0.5 * (xx - yy).abs();
    let major = half + (half * half + xy * xy).sqrt();
    if major == 0.0 {
        return [1.0, 0.0];
    }
    let length = (major * major + xy * xy).sqrt();
    let (along, across) = (major / length, xy / length);
    core::hint::select_unpredictable(xx >= yy, [along, across], [across, along])
}

#[test]
fn whole_and_merged_fits_equal_a_plain_search() {
    let fit_of = |points: &[[f64; 2]]| {
        let mut sums = Sums::default();
        points.iter().for_each(|&point| sums.push(point));
        sums.fit()
    };
    for degrees in (0..180).step_by(5) {
        let (sin, cos) = f64::from(degrees).to_radians().sin_cos();
        let point = |t: f64| [9.0 + t * cos + (7.0 * t).sin(), t * sin + (3.0 * t).cos()];
        let points: [_; 30] = core::array::from_fn(|index| point(index as f64));
        let mean = [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f64>() / 30.0);
        let cost = |[cos, sin]: [f64; 2]| -> f64 {
            points.iter().map(|[x, y]| ((y - mean[1]) * cos - (x - mean[0]) * sin).powi(2)).sum()
        };
        let angles = (0..3142).map(|step| f64::from(step) / 1000.0);
        let least = angles.map(|angle| cost([angle.cos(), angle.sin()])).fold(f64::MAX, f64::min);
        for fit in [fit_of(&points), fit_of(&points[..7]).merged(&fit_of(&points[7..]))] {
            let [x, y] = principal_axis(fit.xx, fit.xy, fit.yy);
            assert!((-1e-3..1e-9).contains(&(cost([x, y]) - least)) && x + y >= 0.0);
            assert!((fit.intercept(2.0) - mean[1] + 2.0 * mean[0]).abs() < 1e-9);
        }
    }
}
