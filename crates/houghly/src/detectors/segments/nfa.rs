//! The number of false alarms (NFA) of a piece in a binary map, under a binomial model of the clutter beside it.

use houghly_kernels::{edges::points::EdgeField, math::nearest};

use super::{binary, params::*, piece::Piece, thickness};
use crate::stages::significance;

/// A map offers noise about as many tries as its pixels to this power: a start, a direction and a length.
const TESTS_EXPONENT: f64 = 1.7;

/// The width of the strip in which a run finds edges.
const RUN_WIDTH: f64 = 2.0 * MAX_RESIDUAL_IN_MAP as f64;

/// The pixels at these distances from the sides of a piece's line show how cluttered a binary map is there.
const BACKGROUND_OFFSETS: [f64; 4] = [-4.0, -3.0, 3.0, 4.0];

/// The whole map's density counts for as much as this many of those pixels.
const DENSITY_WEIGHT: f64 = 60.0;

/// What the clutter of a binary map could make by chance.
pub(super) struct BackgroundModel<'a> {
    field: &'a EdgeField<'a>,
    density: f64,
    /// The logarithm of the number of segments that the map has room for.
    log_tests: f64,
}

impl<'a> BackgroundModel<'a> {
    pub fn new(field: &'a EdgeField, sensitivity: f64) -> Self {
        let pixels = f64::from(field.width) * f64::from(field.height);
        let edges: u64 = field.words.iter().map(|word| u64::from(word.count_ones())).sum();
        Self { field, density: edges as f64 / pixels, log_tests: TESTS_EXPONENT * libm::log(pixels) / sensitivity }
    }

    fn density_beside(&self, piece: &Piece, half_thickness: f64) -> f64 {
        let (mut edges, mut pixels) = (DENSITY_WEIGHT * self.density, DENSITY_WEIGHT);
        for on_line in piece.samples() {
            for offset in BACKGROUND_OFFSETS {
                let point = on_line + (offset + half_thickness.copysign(offset)) * piece.normal();
                let (x, y) = (nearest(point.x as f32), nearest(point.y as f32));
                edges += f64::from(u8::from(binary::is_edge(self.field, x, y)));
                pixels += f64::from(u8::from((x as u32) < self.field.width && (y as u32) < self.field.height));
            }
        }
        edges / pixels
    }

    /// Whether the NFA is under 1. No piece in a filled area is significant.
    pub fn is_significant(&self, piece: &Piece) -> bool {
        let Some(half_thickness) = thickness::half_thickness(self.field, piece) else { return false };
        let steps = piece.length() / piece.step() + 1.0;
        let seen = (piece.support / piece.step() / steps).min(1.0);
        let expected = 1.0 - libm::pow(1.0 - self.density_beside(piece, half_thickness), RUN_WIDTH);
        significance::binomial(steps, seen, expected) >= self.log_tests
    }
}
