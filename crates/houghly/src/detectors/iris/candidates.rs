//! Which layers are searched for rings, and which rings are worth fitting.

use std::{cmp::Reverse, ops::Range};

use houghly_kernels::iris::{
    eye::{Candidate, Circle, EyeFit},
    pyramid::PyramidLayout,
    rings::{RADII, TILE, decode_key, tiles},
};

use super::{IrisTask, params::*};
use crate::{Result, SampleType, allocate::Grow, stages::nms::suppress};

/// The layers to search, each with the places of its tiles among an image's keys.
pub(super) fn searched_layers(layout: PyramidLayout) -> impl Iterator<Item = (u32, Range<usize>)> {
    let first = u32::from(layout.area(0) > SMALL_PIXELS && layout.layers > 1);
    (first..layout.layers).scan(0, move |end, layer| {
        let ([across, down], start) = (tiles(layout.size(layer)), *end);
        *end += across as usize * down as usize;
        Some((layer, start..*end))
    })
}

pub(super) fn keys_per_image(layout: PyramidLayout) -> usize {
    searched_layers(layout).last().map_or(0, |(_, keys)| keys.end)
}

struct Ring {
    circle: Circle,
    layer: u32,
    score: u32,
}

#[derive(Default)]
pub(super) struct CandidatePicker {
    rings: Vec<Ring>,
    circles: Vec<Circle>,
    candidates: Vec<Candidate>,
    eyes: Vec<EyeFit>,
}

impl CandidatePicker {
    /// Picks the best few distinct rings of each image, given the keys of all their tiles.
    pub fn pick(&mut self, tasks: &[IrisTask], layout: PyramidLayout, keys: &[u32]) {
        self.candidates.clear();

        let usual = MIN_CANDIDATES + layout.area(0).isqrt() / PIXELS_PER_CANDIDATE;
        for ((image, task), keys) in (0..).zip(tasks).zip(keys.chunks(keys_per_image(layout))) {
            let is_float = matches!(task.image.layout().sample, SampleType::F16 | SampleType::F32 | SampleType::F64);
            let quantum = if is_float { 0.0 } else { 1.0 };
            let leniency = (task.options.sensitivity as f32).sqrt();
            let most = (usual as f32 * leniency.max(1.0)) as usize;
            self.list_rings(layout, keys);
            let Self { rings, circles, candidates, .. } = self;
            circles.clear();
            circles.extend_or_unwind(rings.iter().map(|ring| ring.circle));
            suppress(circles, |circle, better| better.len() < most && is_distinct(circle, better));
            // The grain of a large, soft picture makes better rings than its pupil, but on other layers.
            for (layer, _) in searched_layers(layout) {
                let on_layer = rings.iter().filter(|ring| ring.layer == layer);
                circles.extend_or_unwind(on_layer.take(most / MIN_CANDIDATES).map(|ring| ring.circle));
            }
            // In a dark eye a good ring may be the iris, round a pupil too faint to rank.
            let mut best = rings.iter().take(most).map(|ring| ring.circle);
            if let Some(iris) = best.find(|circle| circle.r >= MIN_IRIS_RADIUS) {
                circles.extend_or_unwind(PUPIL_SHARES.map(|share| Circle { r: share * iris.r, ..iris }));
            }
            suppress(circles, |circle, better| is_distinct(circle, better));
            candidates.extend_or_unwind(circles.iter().map(|&circle| Candidate { circle, image, quantum, leniency }));
        }
    }

    /// The best eye of each of so many images, given a way to fit candidates.
    pub fn best_eyes(
        &mut self,
        images: usize,
        mut fit: impl FnMut(&[Candidate], &mut [EyeFit]) -> Result<()>,
    ) -> Result<Vec<Option<EyeFit>>> {
        let (Self { candidates, eyes, .. }, mut best) = (self, vec![None::<(Candidate, EyeFit)>; images]);
        for margin in [1.0, SECOND_MARGIN] {
            if candidates.is_empty() {
                break;
            }
            eyes.clear();
            eyes.extend_or_unwind(candidates.iter().map(|_| EyeFit::default()));
            fit(candidates, eyes)?;
            for (candidate, &eye) in candidates.drain(..).zip(&*eyes) {
                let best = &mut best[candidate.image as usize];
                if eye.score > margin * best.map_or(0.0, |(_, best)| best.score) {
                    *best = Some((candidate, eye));
                }
            }
            for &(candidate, EyeFit { pupil, iris, .. }) in
                best.iter().flatten().filter(|(_, eye)| eye.score < SURE_SCORE)
            {
                let circles = SECOND_PUPIL_SHARES.map(|share| Circle { r: share * iris.r, ..iris });
                let distinct = circles.into_iter().filter(|circle| is_distinct(circle, &[pupil]));
                candidates.extend_or_unwind(distinct.map(|circle| Candidate { circle, ..candidate }));
            }
        }
        Ok(best.into_iter().map(|best| best.map(|(_, eye)| eye)).collect())
    }

    /// Lists the rings of one image, best first.
    fn list_rings(&mut self, layout: PyramidLayout, keys: &[u32]) {
        self.rings.clear();
        for (layer, range) in searched_layers(layout) {
            let (across, pixel) = (tiles(layout.size(layer))[0], (1 << layer) as f32);
            for (tile, &key) in (0..).zip(&keys[range]) {
                let (votes, ring, [x, y]) = decode_key(key);
                if votes >= MIN_VOTES {
                    let [x, y] = [tile % across * TILE[0] + x, tile / across * TILE[1] + y];
                    let [x, y] = [x, y].map(|place| (place as f32 + 0.5) * pixel - 0.5);
                    let circle = Circle { x, y, r: RADII[ring] * pixel };
                    let score = votes + SIZE_BONUS * (layer + ring as u32);
                    self.rings.push_or_unwind(Ring { circle, layer, score });
                }
            }
        }
        self.rings.sort_unstable_by_key(|&Ring { circle: Circle { x, y, r }, score, .. }| {
            (Reverse(score), [r, y, x].map(f32::to_bits))
        });
    }
}

/// Whether a circle is too far from each better one to converge on the same edge.
fn is_distinct(circle: &Circle, better: &[Circle]) -> bool {
    !better.iter().any(|other| other.distance(circle) + (other.r - circle.r).abs() < SAME_EDGE * other.r)
}
