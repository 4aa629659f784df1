//! Which layers are searched for rings, and which rings are worth growing.

use std::{cmp::Reverse, ops::Range};

use houghly_kernels::iris::{
    eye::{Circle, Seed},
    pyramid::Stack,
    rings::{RADII, TILE, open_key, tiles},
};

use super::IrisTask;
use crate::{SampleType, allocate::Grow};

/// An image up to this large is searched at full size too, where the smallest pupils show best.
const SMALL_PIXELS: usize = 160 * 160;
/// How many rings are grown in the smallest image.
const MIN_SEEDS: usize = 4;
/// About a quarter of what a perfect ring gets.
const MIN_VOTES: u32 = 120;
/// Votes added for each step up in size, as small rings arise by chance more often.
const SIZE_BONUS: u32 = 10;
/// Within the best ring of at least this radius, pupils of these shares of it are tried too.
const MIN_IRIS_RADIUS: f32 = 16.0;
const PUPIL_SHARES: [f32; 2] = [0.33, 0.6];

/// The layers to search, each with the places of its tiles among an image's keys.
pub(super) fn searched_layers(stack: Stack) -> impl Iterator<Item = (u32, Range<usize>)> {
    let first = u32::from(stack.area(0) > SMALL_PIXELS && stack.layers > 1);
    (first..stack.layers).scan(0, move |end, layer| {
        let ([across, down], start) = (tiles(stack.size(layer)), *end);
        *end += across as usize * down as usize;
        Some((layer, start..*end))
    })
}

pub(super) fn keys_per_image(stack: Stack) -> usize {
    searched_layers(stack).last().map_or(0, |(_, keys)| keys.end)
}

struct Ring {
    circle: Circle,
    layer: u32,
    merit: u32,
}

#[derive(Default)]
pub(super) struct Sower {
    rings: Vec<Ring>,
    seeds: Vec<Seed>,
}

impl Sower {
    /// The best few distinct rings of each image, given the keys of all their tiles.
    pub fn sow(&mut self, tasks: &[IrisTask], stack: Stack, keys: &[u32]) -> &[Seed] {
        self.seeds.clear();
        // A larger picture has more clutter to outrank a pupil.
        let most = MIN_SEEDS + stack.area(0).isqrt() / 128;
        for ((image, task), keys) in (0..).zip(tasks).zip(keys.chunks(keys_per_image(stack))) {
            let is_float = matches!(task.image.layout().sample, SampleType::F16 | SampleType::F32 | SampleType::F64);
            let quantum = if is_float { 0.0 } else { 1.0 };
            self.list_rings(stack, keys);
            let first = self.seeds.len();
            let mut offer = |circle: Circle| {
                if !self.seeds[first..].iter().any(|seed| grows_alike(seed.circle, circle)) {
                    self.seeds.push_or_unwind(Seed { circle, image, quantum });
                }
                self.seeds.len() - first
            };
            for ring in &self.rings {
                if offer(ring.circle) == most {
                    break;
                }
            }
            // The grain of a large, soft picture makes better rings than its pupil, but on other layers.
            for (layer, _) in searched_layers(stack) {
                for ring in self.rings.iter().filter(|ring| ring.layer == layer).take(most / MIN_SEEDS) {
                    offer(ring.circle);
                }
            }
            // In a dark eye a good ring may be the iris, round a pupil too faint to rank.
            let mut best = self.rings.iter().take(most).map(|ring| ring.circle);
            if let Some(iris) = best.find(|circle| circle.r >= MIN_IRIS_RADIUS) {
                for share in PUPIL_SHARES {
                    offer(Circle { r: share * iris.r, ..iris });
                }
            }
        }
        &self.seeds
    }

    /// Lists the rings of one image, best first.
    fn list_rings(&mut self, stack: Stack, keys: &[u32]) {
        self.rings.clear();
        for (layer, range) in searched_layers(stack) {
            let (across, pixel) = (tiles(stack.size(layer))[0], (1 << layer) as f32);
            for (tile, &key) in (0..).zip(&keys[range]) {
                let (votes, ring, [x, y]) = open_key(key);
                if votes >= MIN_VOTES {
                    let [x, y] = [tile % across * TILE[0] + x, tile / across * TILE[1] + y];
                    let [x, y] = [x, y].map(|place| (place as f32 + 0.5) * pixel - 0.5);
                    let (circle, merit) =
                        (Circle { x, y, r: RADII[ring] * pixel }, votes + SIZE_BONUS * (layer + ring as u32));
                    self.rings.push_or_unwind(Ring { circle, layer, merit });
                }
            }
        }
        self.rings.sort_unstable_by_key(|&Ring { circle: Circle { x, y, r }, merit, .. }| {
            (Reverse(merit), [r, y, x].map(f32::to_bits))
        });
    }
}

/// Whether two seeds are near enough, all round, to settle on the same edge.
fn grows_alike(a: Circle, b: Circle) -> bool {
    a.distance(&b) + (a.r - b.r).abs() < 0.4 * a.r
}
