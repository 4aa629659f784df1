//! The 3x3 Sobel gradient, its magnitude, and the test of non-maximum suppression.
//!
//! On integers these are exactly OpenCV's rules. A gradient that touches a masked pixel has a
//! magnitude that is itself no edge and that no neighbour can beat.

use crate::{
    math::{nearest, sqrt},
    plane::{Int, Level, Plane, Value},
};

/// Three pixels of one column, smoothed and differenced.
#[derive(Clone, Copy, Default)]
pub struct Column<V> {
    pub smoothed: V,
    pub difference: V,
}

#[derive(Clone, Copy, Default)]
pub struct Gradient<V> {
    /// Positive where brightness rises to the right.
    pub dx: V,
    /// Positive where brightness rises downwards.
    pub dy: V,
}

/// The parts of the rules that differ between integers and floats.
pub trait Sobel: Value {
    /// `sum`, marked if any of the three values is masked.
    fn carry_mask(sum: Self, values: [Self; 3]) -> Self;
    /// Whether any of three sums is marked. Floats need no mark, as NaN spreads by itself.
    fn any_marked(sums: [Self; 3]) -> bool;
    /// Whether the gradient is within 22.5 degrees of the horizontal, and of the vertical.
    fn near_axes(gradient: Gradient<Self>) -> (bool, bool);
    fn like_signs(gradient: Gradient<Self>) -> bool;
    /// The absolute value.
    fn size(self) -> Self;
    fn halved(self) -> Self;
    /// The nearest value that a component of a gradient can have.
    fn from_f32(value: f32) -> Self;
}

impl Sobel for Int {
    #[inline(always)]
    fn carry_mask(sum: Int, [a, b, c]: [Int; 3]) -> Int {
        if a | b | c < 0 { -1 } else { sum }
    }

    #[inline(always)]
    fn any_marked([a, b, c]: [Int; 3]) -> bool {
        a | b | c < 0
    }

    /// 27146 / 65536 is tan 22.5 degrees, and tan 67.5 degrees is two more.
    #[inline(always)]
    fn near_axes(Gradient { dx, dy }: Gradient<Int>) -> (bool, bool) {
        let (across, down) = (dx.abs(), dy.abs());
        let excess = down - ((i32::from(across) * 27146) >> 16) as Int;
        (excess <= 0, excess > across + across)
    }

    #[inline(always)]
    fn like_signs(Gradient { dx, dy }: Gradient<Int>) -> bool {
        dx ^ dy >= 0
    }

    #[inline(always)]
    fn size(self) -> Int {
        self.abs()
    }

    #[inline(always)]
    fn halved(self) -> Int {
        self >> 1
    }

    #[inline(always)]
    fn from_f32(value: f32) -> Int {
        const MOST: i32 = 4 * 16 * 255;
        nearest(value).clamp(-MOST, MOST) as Int
    }
}

impl Sobel for f32 {
    #[inline(always)]
    fn carry_mask(sum: f32, _: [f32; 3]) -> f32 {
        sum
    }

    #[inline(always)]
    fn any_marked(_: [f32; 3]) -> bool {
        false
    }

    #[inline(always)]
    fn near_axes(Gradient { dx, dy }: Gradient<f32>) -> (bool, bool) {
        const TAN_22_5: f32 = 13573.0 / 32768.0;
        (dy.abs() < dx.abs() * TAN_22_5, dy.abs() > dx.abs() * (TAN_22_5 + 2.0))
    }

    #[inline(always)]
    fn like_signs(Gradient { dx, dy }: Gradient<f32>) -> bool {
        (dx < 0.0) == (dy < 0.0)
    }

    #[inline(always)]
    fn size(self) -> f32 {
        self.abs()
    }

    #[inline(always)]
    fn halved(self) -> f32 {
        0.5 * self
    }

    #[inline(always)]
    fn from_f32(value: f32) -> f32 {
        value
    }
}

#[inline(always)]
pub fn column<T: Level>(above: T::Value, middle: T::Value, below: T::Value) -> Column<T::Value> {
    let sum = (above + below) + (middle + middle);
    let smoothed = if T::MASKED.is_some() { Sobel::carry_mask(sum, [above, middle, below]) } else { sum };
    Column { smoothed, difference: below - above }
}

/// The gradient amid three columns, and whether it touches a masked pixel of an integer plane.
#[inline(always)]
pub fn gradient<T: Level>([left, middle, right]: [Column<T::Value>; 3]) -> (Gradient<T::Value>, bool) {
    let dy = (left.difference + right.difference) + (middle.difference + middle.difference);
    let masked = T::MASKED.is_some() && Sobel::any_marked([left.smoothed, middle.smoothed, right.smoothed]);
    (Gradient { dx: right.smoothed - left.smoothed, dy }, masked)
}

#[inline(always)]
pub fn column_at<T: Level>(plane: &Plane<T>, x: i32, y: i32) -> Column<T::Value> {
    column::<T>(plane.at(x, y - 1).value(), plane.at(x, y).value(), plane.at(x, y + 1).value())
}

/// The gradient amid three columns as floats: NaN where it touches a masked pixel.
#[inline(always)]
pub fn float_gradient<T: Level>(columns: [Column<T::Value>; 3]) -> Gradient<f32> {
    let (Gradient { dx, dy }, masked) = gradient::<T>(columns);
    Gradient { dx: if masked { f32::NAN } else { dx.to_f32() }, dy: dy.to_f32() }
}

/// The low and high thresholds, ready to compare with either kind of magnitude.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub integer: [i32; 2],
    pub float: [f32; 2],
    /// A power of two that keeps the squares of very large or small float gradients in range.
    pub scale: f32,
}

/// The length of a gradient of any size. A power of two keeps its square in range.
#[inline(always)]
pub fn length(Gradient { dx, dy }: Gradient<f32>) -> f32 {
    const LARGE: f32 = (1u64 << 40) as f32;
    let size = dx.abs() + dy.abs();
    let choose = |if_large, if_small| {
        if size > LARGE {
            if_large
        } else if size < 1.0 / LARGE {
            if_small
        } else {
            1.0
        }
    };
    let (scale, back) = (choose(1.0 / (LARGE * LARGE), LARGE * LARGE), choose(LARGE * LARGE, 1.0 / (LARGE * LARGE)));
    back * sqrt((dx * scale) * (dx * scale) + (dy * scale) * (dy * scale))
}

impl Limits {
    /// For norms that need no scale, and thresholds that come from elsewhere.
    pub const UNSCALED: Self = Self { integer: [0; 2], float: [0.0; 2], scale: 1.0 };
}

/// A way to measure gradients.
pub trait Norm<V>: Copy + Send + Sync {
    type Magnitude: bytemuck::Pod + Default + PartialOrd;
    /// The magnitude of a gradient that touches a masked pixel.
    const MASKED: Self::Magnitude;

    fn magnitude(gradient: Gradient<V>, limits: &Limits) -> Self::Magnitude;
    fn low_and_high(limits: &Limits) -> [Self::Magnitude; 2];
}

/// A norm whose magnitudes do not depend on [`Limits`], so that its thresholds can change from place to place.
pub trait LocalNorm<V>: Norm<V> {
    /// The magnitude that stands for a threshold.
    fn of_threshold(threshold: f32) -> Self::Magnitude;
}

impl LocalNorm<Int> for L1 {
    #[inline(always)]
    fn of_threshold(threshold: f32) -> Int {
        (threshold as i32).min(0x7ffe) as Int
    }
}

impl LocalNorm<Int> for RoundedL2 {
    #[inline(always)]
    fn of_threshold(threshold: f32) -> Int {
        Self::shorten(((threshold * threshold) as i32).min(1 << 30))
    }
}

impl LocalNorm<f32> for L1 {
    #[inline(always)]
    fn of_threshold(threshold: f32) -> f32 {
        threshold
    }
}

/// [`L2`] with its root taken, for floats of any range.
#[derive(Clone, Copy)]
pub struct Length;

impl Norm<f32> for Length {
    type Magnitude = f32;
    const MASKED: f32 = f32::INFINITY;

    #[inline(always)]
    fn magnitude(gradient: Gradient<f32>, _: &Limits) -> f32 {
        length(gradient)
    }

    #[inline(always)]
    fn low_and_high(limits: &Limits) -> [f32; 2] {
        limits.float
    }
}

impl LocalNorm<f32> for Length {
    #[inline(always)]
    fn of_threshold(threshold: f32) -> f32 {
        threshold
    }
}

/// |dx| + |dy|.
#[derive(Clone, Copy)]
pub struct L1;

/// dx^2 + dy^2, against squared thresholds.
#[derive(Clone, Copy)]
pub struct L2;

/// [`L2`] cut to eleven significant bits, which is finer than a blurred 8-bit plane. That keeps
/// magnitudes in 16 bits, and halves a CPU's work.
#[derive(Clone, Copy)]
pub struct RoundedL2;

impl RoundedL2 {
    /// The exponent and leading bits of a float order as it does.
    #[inline(always)]
    fn shorten(square: i32) -> Int {
        (((square as f32).to_bits() >> 13) as i32 - (126 << 10)).max(0) as Int
    }
}

impl Norm<Int> for RoundedL2 {
    type Magnitude = Int;
    const MASKED: Int = Int::MAX;

    #[inline(always)]
    fn magnitude(gradient: Gradient<Int>, limits: &Limits) -> Int {
        Self::shorten(L2::magnitude(gradient, limits))
    }

    #[inline(always)]
    fn low_and_high(&Limits { integer: [low, high], .. }: &Limits) -> [Int; 2] {
        [Self::shorten(low), Self::shorten(high)]
    }
}

impl Norm<Int> for L1 {
    type Magnitude = Int;
    const MASKED: Int = Int::MAX;

    #[inline(always)]
    fn magnitude(Gradient { dx, dy }: Gradient<Int>, _: &Limits) -> Int {
        dx.abs() + dy.abs()
    }

    #[inline(always)]
    fn low_and_high(&Limits { integer: [low, high], .. }: &Limits) -> [Int; 2] {
        [low.clamp(-1, 0x7fff) as Int, high.clamp(-1, 0x7fff) as Int]
    }
}

impl Norm<Int> for L2 {
    type Magnitude = i32;
    const MASKED: i32 = i32::MAX;

    #[inline(always)]
    fn magnitude(Gradient { dx, dy }: Gradient<Int>, _: &Limits) -> i32 {
        i32::from(dx) * i32::from(dx) + i32::from(dy) * i32::from(dy)
    }

    #[inline(always)]
    fn low_and_high(limits: &Limits) -> [i32; 2] {
        limits.integer
    }
}

impl Norm<f32> for L1 {
    type Magnitude = f32;
    const MASKED: f32 = f32::INFINITY;

    #[inline(always)]
    fn magnitude(Gradient { dx, dy }: Gradient<f32>, _: &Limits) -> f32 {
        dx.abs() + dy.abs()
    }

    #[inline(always)]
    fn low_and_high(limits: &Limits) -> [f32; 2] {
        limits.float
    }
}

impl Norm<f32> for L2 {
    type Magnitude = f32;
    const MASKED: f32 = f32::INFINITY;

    #[inline(always)]
    fn magnitude(Gradient { dx, dy }: Gradient<f32>, limits: &Limits) -> f32 {
        let (dx, dy) = (dx * limits.scale, dy * limits.scale);
        dx * dx + dy * dy
    }

    #[inline(always)]
    fn low_and_high(limits: &Limits) -> [f32; 2] {
        limits.float
    }
}

/// Whether the middle of 3x3 magnitudes is a ridge above the low threshold, and above the high.
///
/// Of two equal pixels side by side, the left or upper one is the ridge.
#[inline(always)]
pub fn classify<T: Level, N: Norm<T::Value>>(
    gradient: Gradient<T::Value>,
    [above, [left, middle, right], below]: [[N::Magnitude; 3]; 3],
    [low, high]: [N::Magnitude; 2],
) -> (bool, bool) {
    let (horizontal, vertical) = Sobel::near_axes(gradient);
    let beats = |before, after| (middle > before) & (middle >= after);
    let tops = |before, after| (middle > before) & (middle > after);
    let like_signs = Sobel::like_signs(gradient);
    let diagonal = (like_signs & tops(above[0], below[2])) | (!like_signs & tops(above[2], below[0]));
    let ridge = (horizontal & beats(left, right))
        | (vertical & beats(above[1], below[1]))
        | (!horizontal & !vertical & diagonal);
    let candidate = ridge & (middle > low) & (T::MASKED.is_none() | (middle < N::MASKED));
    (candidate, candidate & (middle > high))
}
