//! The rounds in which candidates are fitted. A clear, level eye needs only the first.

use std::f32::consts::FRAC_1_SQRT_2;

use houghly_kernels::iris::{
    eye::{Candidate, EyeFit, LEVEL},
    params::PUPIL_PASSES,
    pyramid::PyramidLayout,
    stretched_circle::StretchedCircle,
};

use super::{
    IrisTask,
    candidates::{Rings, TileKeys, is_same_edge, searched_layers, tiles_per_image},
    params::*,
    score::Eye,
};
use crate::{Result, SampleType, allocate::Grow};

/// With the side arcs' width, these and the level cover every roll.
const ROLLS: [[f32; 2]; 7] = {
    let half = FRAC_1_SQRT_2;
    [[half, half], [0.0, 1.0], [-half, half], [-1.0, 0.0], [-half, -half], [0.0, -1.0], [half, -half]]
};

#[derive(Clone, Copy, PartialEq)]
enum Round {
    /// The best few dark rings.
    Likeliest,
    /// The next few.
    Likely,
    /// Many more, and bright ones.
    Others,
    /// Pupils within the best fits so far.
    Within,
    /// The best fits, with the eye rolled.
    Rolled,
}

#[derive(Default)]
pub(super) struct Rounds {
    /// The keys of all tiles of all images.
    pub keys: Vec<TileKeys>,
    rings: Rings,
    candidates: Vec<Candidate>,
    fits: Vec<EyeFit>,
}

impl Rounds {
    /// The best eye of each image, given a way to fit candidates.
    pub fn best_eyes(
        &mut self,
        tasks: &[IrisTask],
        layout: PyramidLayout,
        mut fit: impl FnMut(&[Candidate], &mut [EyeFit]) -> Result<()>,
    ) -> Result<Vec<Option<Eye>>> {
        // Those of each image, best first.
        let mut eyes = vec![Vec::<Eye>::new(); tasks.len()];
        for round in [Round::Likeliest, Round::Likely, Round::Others, Round::Within, Round::Rolled] {
            self.candidates.clear();
            for ((image, task), eyes) in (0..).zip(tasks).zip(&eyes) {
                let is_done = match round {
                    Round::Within => Eye::is_sure,
                    Round::Rolled => Eye::is_settled,
                    _ => Eye::is_clear,
                };
                if !eyes.first().is_some_and(is_done) {
                    self.propose(round, image, task, layout, eyes);
                }
            }
            if self.candidates.is_empty() {
                continue;
            }
            self.fits.clear();
            self.fits.extend_or_unwind(self.candidates.iter().map(|_| EyeFit::default()));
            fit(&self.candidates, &mut self.fits)?;
            for (candidate, fit) in self.candidates.iter().zip(&self.fits) {
                if let Some(eye) = Eye::judge(candidate, fit, layout) {
                    let eyes = &mut eyes[candidate.image as usize];
                    eyes.insert(eyes.partition_point(|better| better.score >= eye.score), eye);
                }
            }
        }
        Ok(tasks.iter().zip(&eyes).map(|(task, eyes)| choose(eyes, task.least_score())).collect())
    }

    fn propose(&mut self, round: Round, image: u32, task: &IrisTask, layout: PyramidLayout, eyes: &[Eye]) {
        let Self { keys, rings, candidates, .. } = self;
        let keys = &keys[image as usize * tiles_per_image(layout)..];
        let is_float = matches!(task.image.layout().sample, SampleType::F16 | SampleType::F32 | SampleType::F64);
        let quantum = if is_float { 0.0 } else { 1.0 };
        let passes_done = if round == Round::Rolled { PUPIL_PASSES - 1 } else { 0 };
        let mut add = |pupils: &[StretchedCircle], polarity: f32, level: [f32; 2]| {
            candidates.extend_or_unwind(pupils.iter().map(|&pupil| Candidate {
                pupil,
                polarity,
                level,
                image,
                quantum,
                passes_done,
            }));
        };
        match round {
            Round::Rolled => {
                return varied(eyes)
                    .for_each(|eye| ROLLS.into_iter().for_each(|roll| add(&[eye.pupil], eye.polarity, roll)));
            }
            Round::Within => return varied(eyes).flat_map(pupils_within).for_each(|pupils| add(&pupils, 1.0, LEVEL)),
            Round::Likeliest | Round::Likely | Round::Others => {}
        }
        rings.list(layout, keys, false);
        for (own, count) in [Round::Likeliest, Round::Likely].into_iter().zip(FIRST_CANDIDATES) {
            let picked = rings.pick(count);
            if round == own {
                return add(picked, 1.0, LEVEL);
            }
        }
        let usual = MORE_CANDIDATES + layout.area(0).isqrt() / PIXELS_PER_CANDIDATE;
        add(rings.pick((usual as f32 * task.leniency().max(1.0)) as usize), 1.0, LEVEL);
        // The grain of a large, soft picture makes better rings than its pupil, but on other layers.
        for (layer, _) in searched_layers(layout) {
            add(rings.pick_from(LAYER_CANDIDATES, layer..layer + 1), 1.0, LEVEL);
        }
        rings.list(layout, keys, true);
        add(rings.pick(BRIGHT_CANDIDATES), -1.0, LEVEL);
    }
}

/// The best few distinct eyes, which are worth fitting in other ways.
fn varied(eyes: &[Eye]) -> impl Iterator<Item = &Eye> {
    let is_first = |&(at, eye): &(usize, &Eye)| !eyes[..at].iter().any(|own| is_same_edge(&eye.pupil, &own.pupil));
    let count = if eyes.first().is_some_and(Eye::is_clear) { 1 } else { VARIED_EYES };
    eyes.iter().enumerate().filter(is_first).take(count).map(|(_, eye)| eye)
}

/// A shadow may have left only part of the pupil, and what passed for a pupil may be a dark iris.
fn pupils_within(eye: &Eye) -> impl Iterator<Item = [StretchedCircle; PUPIL_SHARES.len()]> {
    let irises = eye.iris.into_iter().chain((eye.polarity > 0.0).then_some(eye.pupil));
    let large = irises.filter(|iris| iris.r >= MIN_IRIS_RADIUS);
    large.map(|iris| PUPIL_SHARES.map(|share| StretchedCircle { r: share * iris.r, ..iris }))
}

/// The best of an image's eyes, unless its pupil is the iris of another.
fn choose(eyes: &[Eye], least_score: f32) -> Option<Eye> {
    let passed = &eyes[..eyes.partition_point(|eye| eye.score >= least_score)];
    let best = passed.first()?;
    let eye = passed.iter().find(|eye| eye.is_within(best)).unwrap_or(best);
    // Fits of one pupil may differ in their irises.
    let alike = passed.iter().filter(|other| other.iris.is_some() && is_same_edge(&other.pupil, &eye.pupil));
    let Eye { iris, iris_odds, .. } =
        *alike.max_by(|one, other| one.iris_odds.total_cmp(&other.iris_odds)).unwrap_or(eye);
    (iris_odds >= SURE_IRIS_ODDS || count_likes(eyes, eye) <= MAX_LONE_PUPILS).then_some(Eye {
        iris,
        iris_odds,
        ..*eye
    })
}

/// In how many separate places there is a fit nearly as good as this one.
fn count_likes(eyes: &[Eye], eye: &Eye) -> usize {
    let likes = &eyes[..eyes.partition_point(|other| other.score >= LIKE_SCORE_SHARE * eye.score)];
    let overlap = |one: &Eye, other: &Eye| one.pupil.distance(&other.pupil) < one.pupil.r.max(other.pupil.r);
    (0..likes.len()).filter(|&at| !likes[..at].iter().any(|better| overlap(&likes[at], better))).count()
}
