//! Samples of any of the types that a file may have.

use std::ops::Sub;

use houghly::Sample;

/// Samples at a file's own depth, row by row.
#[derive(Clone, Debug, PartialEq)]
pub enum Samples {
    /// Eight bits. Shallower files are scaled up to this range.
    U8(Vec<u8>),
    /// Nine to sixteen bits.
    U16(Vec<u16>),
    /// Up to 32 bits.
    U32(Vec<u32>),
    /// 64 bits.
    U64(Vec<u64>),
    /// Up to eight bits, signed.
    I8(Vec<i8>),
    /// Up to sixteen bits, signed.
    I16(Vec<i16>),
    /// Up to 32 bits, signed.
    I32(Vec<i32>),
    /// 64 bits, signed.
    I64(Vec<i64>),
    /// Floating point of half or single precision.
    F32(Vec<f32>),
    /// Floating point of double precision.
    F64(Vec<f64>),
}

/// Evaluates an expression with a name bound to the vector inside [`Samples`], whatever its type.
///
/// ```
/// use houghly_files::{Samples, with_samples};
///
/// assert_eq!(with_samples!(&Samples::I16(vec![-1, 1]), levels => levels.len()), 2);
/// ```
#[macro_export]
macro_rules! with_samples {
    ($samples:expr, $name:ident => $body:expr) => {
        match $samples {
            $crate::Samples::U8($name) => $body,
            $crate::Samples::U16($name) => $body,
            $crate::Samples::U32($name) => $body,
            $crate::Samples::U64($name) => $body,
            $crate::Samples::I8($name) => $body,
            $crate::Samples::I16($name) => $body,
            $crate::Samples::I32($name) => $body,
            $crate::Samples::I64($name) => $body,
            $crate::Samples::F32($name) => $body,
            $crate::Samples::F64($name) => $body,
        }
    };
}

/// As [`with_samples`], for an expression that gives a new vector of samples.
macro_rules! map_samples {
    ($samples:expr, $name:ident => $body:expr) => {
        $crate::with_samples!($samples, $name => $crate::samples::Level::wrap($body))
    };
}
pub(crate) use map_samples;

/// A type that [`Samples`] can hold.
pub(crate) trait Level: Sample + Default + PartialOrd + Sub<Output = Self> {
    fn wrap(samples: Vec<Self>) -> Samples;
    fn real(self) -> f64;
    /// Rounds, and saturates.
    fn nearest(real: f64) -> Self;
}

macro_rules! levels {
    ($rounding:literal: $($type:ty => $variant:ident),*) => {$(
        impl Level for $type {
            fn wrap(samples: Vec<Self>) -> Samples {
                Samples::$variant(samples)
            }

            fn real(self) -> f64 {
                self as f64
            }

            fn nearest(real: f64) -> Self {
                (real + f64::copysign($rounding, real)) as Self
            }
        }
    )*};
}

levels!(0.5: u8 => U8, u16 => U16, u32 => U32, u64 => U64, i8 => I8, i16 => I16, i32 => I32, i64 => I64);
levels!(0.0: f32 => F32, f64 => F64);

/// Whether a pixel is no data, given which levels are. In 8-bit colour, one such band is just a saturated colour.
pub(crate) fn is_no_data<T>(colours: &[T], bits: usize, is_marked: impl Fn(&T) -> bool) -> bool {
    if bits <= 8 { colours.iter().all(is_marked) } else { colours.iter().any(is_marked) }
}
