//! Which layers are searched for rings, and which rings are worth fitting.

use std::{cmp::Reverse, ops::Range};

use houghly_kernels::iris::{
    pyramid::PyramidLayout,
    rings::{MIN_KEY, RADII, TILE, decode_key, tiles},
    stretched_circle::StretchedCircle,
};

use super::params::*;
use crate::allocate::Grow;

/// A tile's best dark ring, and its best bright one.
pub(super) type TileKeys = [u32; 2];

/// The layers to search, each with the places of its tiles among an image's.
pub(super) fn searched_layers(layout: PyramidLayout) -> impl Iterator<Item = (u32, Range<usize>)> {
    let first = u32::from(layout.area(0) > SMALL_PIXELS && layout.layers > 1);
    (first..layout.layers).scan(0, move |end, layer| {
        let ([across, down], start) = (tiles(layout.size(layer)), *end);
        *end += across as usize * down as usize;
        Some((layer, start..*end))
    })
}

pub(super) fn tiles_per_image(layout: PyramidLayout) -> usize {
    searched_layers(layout).last().map_or(0, |(_, tiles)| tiles.end)
}

struct Ring {
    circle: StretchedCircle,
    layer: u32,
    score: u32,
}

/// The dark or the bright rings of one image, best first.
#[derive(Default)]
pub(super) struct Rings {
    rings: Vec<Ring>,
    picked: Vec<StretchedCircle>,
}

impl Rings {
    pub fn list(&mut self, layout: PyramidLayout, keys: &[TileKeys], is_bright: bool) {
        self.rings.clear();
        self.picked.clear();
        for (layer, range) in searched_layers(layout) {
            let (across, pixel) = (tiles(layout.size(layer))[0], (1 << layer) as f32);
            let keys = (0..).zip(keys[range].iter().map(|keys| keys[usize::from(is_bright)]));
            for (tile, key) in keys.filter(|&(_, key)| key >= MIN_KEY) {
                let (votes, ring, [x, y]) = decode_key(key);
                let [x, y] = [tile % across * TILE[0] + x, tile / across * TILE[1] + y];
                let [x, y] = [x, y].map(|place| (place as f32 + 0.5) * pixel - 0.5);
                let circle = StretchedCircle { x, y, r: RADII[ring] * pixel, stretch: [0.0; 2] };
                let score = votes + SIZE_BONUS * (layer + ring as u32);
                self.rings.push_or_unwind(Ring { circle, layer, score });
            }
        }
        self.rings.sort_unstable_by_key(|&Ring { circle: StretchedCircle { x, y, r, .. }, score, .. }| {
            (Reverse(score), [r, y, x].map(f32::to_bits))
        });
    }

    /// The best `count` distinct rings that were not picked before.
    pub fn pick(&mut self, count: usize) -> &[StretchedCircle] {
        self.pick_from(count, 0..u32::MAX)
    }

    /// The same from some layers only.
    pub fn pick_from(&mut self, count: usize, layers: Range<u32>) -> &[StretchedCircle] {
        let first = self.picked.len();
        for ring in self.rings.iter().filter(|ring| layers.contains(&ring.layer)) {
            if self.picked.len() == first + count {
                break;
            }
            if !self.picked.iter().any(|better| is_same_edge(&ring.circle, better)) {
                self.picked.push_or_unwind(ring.circle);
            }
        }
        &self.picked[first..]
    }
}

/// Whether one ellipse is near enough to another to converge on the same edge.
pub(super) fn is_same_edge(one: &StretchedCircle, other: &StretchedCircle) -> bool {
    other.distance(one) + (other.r - one.r).abs() < SAME_EDGE * other.r
}
