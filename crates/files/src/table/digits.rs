//! How many decimals of each field mean something.

use houghly::registry::significant;

use crate::{Polyline, Shape, Value};

/// The best fits repeat to a few thousandths of a pixel.
pub const PIXELS: i32 = 3;
/// A tenth of a millimetre on the ground.
pub const LONGITUDES: i32 = 9;
/// Microseconds, in which videos count.
pub const SECONDS: i32 = 6;
/// These move a point that is 500 pixels away by about a thousandth of one.
const DEGREES: i32 = 4;
const RATIOS: i32 = 6;
const SCORES: i32 = 4;

/// For a level, whose unit is the image's own.
const LEVEL_DIGITS: i32 = 5;
/// A limit was typed in, and only the noise of adding a tolerance is dropped.
const LIMIT_DIGITS: usize = 12;

/// What a terminal leaves off.
const FINE: i32 = 2;
const LEAST_SHOWN: i32 = 2;
const SHOWN_SECONDS: usize = 3;

/// The decimals of a field with a standard name.
pub fn usual<S: Shape + ?Sized>(shape: &S, field: &str, value: f64) -> Option<i32> {
    let of_measurement = || shape.decimals() as i32 + FINE;
    match field {
        _ if S::LENGTHS.contains(&field) => Some(PIXELS),
        _ if field.ends_with("_deg") => Some(DEGREES),
        _ if field.ends_with("_s") => Some(SECONDS),
        "score" => Some(SCORES),
        "scale" => Some(RATIOS),
        "strength" => significant(value, LEVEL_DIGITS),
        // The rest are those of a check.
        "x" | "y" if S::FIELDS.contains(&"verdict") => Some(PIXELS),
        "value" | "error" if S::FIELDS.contains(&"verdict") => Some(of_measurement()),
        "lower" | "upper" if S::FIELDS.contains(&"verdict") => {
            let typed = format!("{value:.*e}", LIMIT_DIGITS - 1).parse().unwrap_or(value).to_string();
            let decimals = typed.split_once('.').map_or(0, |(_, decimals)| decimals.len());
            Some(of_measurement().max(decimals as i32 + FINE))
        }
        _ => None,
    }
}

/// How many decimals a terminal shows of a field.
pub fn shown<S: Shape>(shape: &S, field: &str, value: f64) -> usize {
    match shape.decimals_of(field, value) {
        Some(_) if field.ends_with("_s") => SHOWN_SECONDS,
        Some(decimals) => (decimals - FINE).max(LEAST_SHOWN) as usize,
        None => shape.decimals(),
    }
}

/// The nearest number that is written with at most so many decimals. Whole digits are all kept.
pub fn round(number: f64, decimals: i32) -> f64 {
    /// Up to here, powers of ten and whole numbers are exact, so their quotient is the nearest number to the decimal.
    const EXACT: f64 = 1e15;
    let power = 10_f64.powi(decimals.max(0));
    // Adding zero drops its sign.
    0.0 + if power <= EXACT && (number * power).abs() <= EXACT {
        (number * power).round_ties_even() / power
    } else {
        format!("{number:.*}", decimals.max(0) as usize).parse().unwrap_or(number)
    }
}

/// The same, but an angle stays below the half turn or the whole turn that ends its range.
pub fn round_field(field: &str, number: f64, decimals: i32) -> f64 {
    let near = round(number, decimals);
    let wraps = field.ends_with("_deg") && number < near && (near == 180.0 || near == 360.0);
    if wraps { round(near - 10_f64.powi(-decimals), decimals) } else { near }
}

/// A field as a file has it.
pub fn rounded<S: Shape>(shape: &S, field: &str, value: Value) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(|item| rounded(shape, field, item)).collect(),
        _ => (value.as_f64().filter(|_| value.is_f64()))
            .and_then(|number| Some(round_field(field, number, shape.decimals_of(field, number)?).into()))
            .unwrap_or(value),
    }
}

pub fn round_outline(outline: &mut [Polyline], decimals: i32) {
    outline.iter_mut().flatten().flatten().for_each(|at| *at = round(*at, decimals));
}
