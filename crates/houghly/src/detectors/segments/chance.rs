//! Tells the pieces of a bare map from what its clutter lines up by chance.

use houghly_kernels::{edges::points::EdgeField, math::nearest};

use super::{
    bare,
    piece::{Piece, moved},
    thick,
};

/// A map offers noise about as many tries as its pixels to this power: a start, a direction and a length.
const CANDIDATES_POWER: f64 = 1.7;

/// The width of the strip in which a run finds edges.
const RUN_WIDTH: f64 = 2.0 * bare::MAX_MISS as f64;

/// The pixels at these distances from the sides of a piece's line show how cluttered a bare map is there.
const FLANKS: [f64; 4] = [-4.0, -3.0, 3.0, 4.0];

/// The whole map's density counts for as much as this many of those pixels.
const DENSITY_WEIGHT: f64 = 60.0;

/// What the clutter of a bare map could make by chance.
pub(super) struct Chance<'a> {
    field: &'a EdgeField<'a>,
    density: f64,
    /// The logarithm of the number of segments that the map has room for.
    log_candidates: f64,
}

impl<'a> Chance<'a> {
    pub fn new(field: &'a EdgeField) -> Self {
        let pixels = f64::from(field.width) * f64::from(field.height);
        let edges: u64 = field.words.iter().map(|word| u64::from(word.count_ones())).sum();
        Self { field, density: edges as f64 / pixels, log_candidates: CANDIDATES_POWER * libm::log(pixels) }
    }

    fn density_beside(&self, piece: &Piece, half_thickness: f64) -> f64 {
        let (mut edges, mut pixels) = (DENSITY_WEIGHT * self.density, DENSITY_WEIGHT);
        for on_line in piece.places() {
            for offset in FLANKS {
                let [x, y] = moved(on_line, piece.normal(), offset + half_thickness.copysign(offset));
                let (x, y) = (nearest(x as f32), nearest(y as f32));
                edges += f64::from(u8::from(bare::is_edge(self.field, x, y)));
                pixels += f64::from(u8::from((x as u32) < self.field.width && (y as u32) < self.field.height));
            }
        }
        edges / pixels
    }

    /// Whether noise is expected to give a piece as good, by Chernoff's bound on the binomial law.
    /// A filled area explains any piece in it.
    pub fn explains(&self, piece: &Piece) -> bool {
        let Some(half_thickness) = thick::half_thickness(self.field, piece) else { return true };
        let steps = piece.length() / piece.step() + 1.0;
        let seen = (piece.support / piece.step() / steps).min(1.0);
        let expected = 1.0 - libm::pow(1.0 - self.density_beside(piece, half_thickness), RUN_WIDTH);
        let term = |seen: f64, expected: f64| if seen > 0.0 { seen * libm::log(seen / expected) } else { 0.0 };
        seen <= expected || steps * (term(seen, expected) + term(1.0 - seen, 1.0 - expected)) < self.log_candidates
    }
}
