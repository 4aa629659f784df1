//! Grows a seed into a pupil and an iris, and judges whether they are an eye.

use core::f32::consts::FRAC_PI_2;

use bytemuck::{Pod, Zeroable};

pub use super::rim::Circle;
use super::{
    crew::{Block, Crew, NOTES},
    limbus,
    pyramid::{Pyramid, Stack},
    rim::{self, Look, Rim},
    shading,
};
use crate::{
    math::sqrt,
    simt::{Kernel, Shape, Span, Thread},
};

const ROUGH_PUPIL: Look = Look { spacing: 0.07, tolerance: 0.15 };
const PUPIL: Look = Look { spacing: 0.032, tolerance: 0.12 };
const IRIS: Look = Look { spacing: 0.025, tolerance: 0.06 };
/// Where lids seldom hide the iris, in radians below the horizontal. The upper lid hides more.
const SIDE_ARC: [f32; 2] = [-0.5, 0.8];
/// The white of the eye fades in over the rim of the iris. Where that edge is softer than the pupil's,
/// the iris is taken to end on its dark side, by this share of the extra blur.
const VEIL_SHARE: f32 = 0.9;

const MIN_PUPIL_SUPPORT: f32 = 0.22;
/// The most blur of the pupil and of the iris, as shares of their radii. More is a blot, not a disc.
const MAX_BLURS: [f32; 2] = [0.25, 0.12];
/// How far the pupil may reach from the centre of the iris, as a share of its radius.
const MAX_PUPIL_REACH: f32 = 0.82;
const MIN_SCORE: f32 = 0.33;
/// A small eye must score more, as rays that share pixels agree by chance, and all the more often in a large
/// image: by this much times the fourth root of the image's area, over the radius of the iris.
const CHANCE: f32 = 0.12;

/// A rough pupil in one image of a stack.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Seed {
    pub circle: Circle,
    pub image: u32,
    /// The least step between that image's levels: 1 for integers and 0 for floats.
    pub quantum: f32,
}

/// What grew from a seed. The score is zero unless it is an eye.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Eye {
    pub pupil: Circle,
    pub iris: Circle,
    pub score: f32,
}

/// The eye whose pupil is near `seed`, if there is one.
#[inline(always)]
pub fn grow(crew: &impl Crew, pyramid: &Pyramid, seed: &Seed) -> Option<Eye> {
    let is_round = |rim: &Rim| mean(rim.support) >= MIN_PUPIL_SUPPORT && rim.circle.r > 0.5 * seed.circle.r;
    rim::aim(crew, [-FRAC_PI_2, FRAC_PI_2]);
    let rough = Some(rim::fit(crew, pyramid, seed.circle, ROUGH_PUPIL)).filter(is_round)?;
    let pupil = Some(rim::fit(crew, pyramid, rough.circle, PUPIL)).filter(is_round)?;
    let inner = Some(pupil.circle).filter(|circle| pupil.blur < MAX_BLURS[0] * circle.r)?;

    rim::aim(crew, SIDE_ARC);
    let iris = rim::fit(crew, pyramid, limbus::search(crew, pyramid, inner), IRIS);
    let veil = (iris.blur - iris.least_blur.max(pupil.blur)).max(0.0);
    let outer = Circle { r: iris.circle.r - VEIL_SHARE * veil, ..iris.circle };
    let is_ring = inner.distance(&outer) + inner.r < MAX_PUPIL_REACH * outer.r && iris.blur < MAX_BLURS[1] * outer.r;
    if !is_ring {
        return None;
    }
    let score =
        sqrt(mean(pupil.support) * mean(iris.support)) * shading::likeness(crew, pyramid, inner, outer, seed.quantum);
    let chance = CHANCE * sqrt(sqrt(pyramid.stack.area(0) as f32)) / outer.r;
    (score >= MIN_SCORE + chance).then_some(Eye { pupil: inner, iris: outer, score })
}

#[inline(always)]
fn mean([right, left]: [f32; 2]) -> f32 {
    0.5 * (right + left)
}

/// Sets each of `eyes` to what grows from its seed, a block to a seed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Grow<'a> {
    pub levels: Span<'a, f32>,
    pub seeds: Span<'a, Seed>,
    pub eyes: Span<'a, Eye>,
    pub stack: Stack,
}

impl Kernel for Grow<'_> {
    fn shape(&self) -> Shape {
        Shape { blocks: [self.seeds.len() as u32, 1], threads: 64, shared_words: NOTES }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let index = thread.block()[0] as usize;
        let seed = self.seeds.read(thread)[index];
        let pyramid = Pyramid { stack: self.stack, levels: self.levels.read(thread), image: seed.image };
        let eye = grow(&Block(thread), &pyramid, &seed);
        if thread.index() == 0 {
            self.eyes.cells(thread)[index].set(eye.unwrap_or_default());
        }
    }
}
