//! Fits a pupil and an iris from a candidate, and tests whether they are an eye.

use core::f32::consts::FRAC_PI_2;

use bytemuck::{Pod, Zeroable};

pub use super::boundary::Circle;
use super::{
    boundary::{self, Boundary},
    limbus,
    params::*,
    pyramid::{Pyramid, PyramidLayout},
    shading,
    workgroup::{Block, SCRATCH_SLOTS, Workgroup},
};
use crate::{
    math::sqrt,
    simt::{Kernel, Shape, Span, Thread},
};

/// A rough pupil in one image of a batch.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Candidate {
    pub circle: Circle,
    pub image: u32,
    /// The least step between that image's levels: 1 for integers and 0 for floats.
    pub quantum: f32,
    /// What the least score is divided by.
    pub leniency: f32,
}

/// The fit from one candidate. The score is zero unless it is an eye.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct EyeFit {
    pub pupil: Circle,
    pub iris: Circle,
    pub score: f32,
}

/// The eye whose pupil is near `candidate`, if there is one.
#[inline(always)]
pub fn fit_eye(group: &impl Workgroup, pyramid: &Pyramid, candidate: &Candidate) -> Option<EyeFit> {
    let is_round = |boundary: &Boundary| {
        mean(boundary.support) >= MIN_PUPIL_SUPPORT && boundary.circle.r > MIN_PUPIL_SHRINK * candidate.circle.r
    };
    boundary::spread_rays(group, [-FRAC_PI_2, FRAC_PI_2]);
    let rough = Some(boundary::fit(group, pyramid, candidate.circle, ROUGH_PUPIL)).filter(is_round)?;
    let pupil = Some(boundary::fit(group, pyramid, rough.circle, PUPIL)).filter(is_round)?;
    let inner = Some(pupil.circle).filter(|circle| pupil.blur < MAX_BLURS[0] * circle.r)?;

    boundary::spread_rays(group, SIDE_ARC);
    // The frame of a picture on a page is a longer and a clearer edge than a faint limbus.
    let mut reach = f32::INFINITY;
    let iris = loop {
        let rough = limbus::search(group, pyramid, &pupil, reach);
        let iris = boundary::fit(group, pyramid, rough, IRIS);
        if !boundary::has_straight_side(group, rough, iris.circle) {
            break iris;
        }
        if reach < f32::INFINITY {
            return None;
        }
        reach = WITHIN_FRAME * rough.r;
    };
    let extra_blur = (iris.blur - iris.least_blur.max(pupil.blur)).max(0.0);
    let outer = Circle { r: iris.circle.r - EXTRA_BLUR_SHARE * extra_blur, ..iris.circle };
    let is_ring = inner.distance(&outer) + inner.r < MAX_PUPIL_EXTENT * outer.r && iris.blur < MAX_BLURS[1] * outer.r;
    if !is_ring {
        return None;
    }
    let score = sqrt(mean(pupil.support) * mean(iris.support))
        * shading::uniformity(group, pyramid, inner, outer, candidate.quantum);
    let chance = CHANCE * sqrt(sqrt(pyramid.layout.area(0) as f32)) / outer.r;
    (score * candidate.leniency >= MIN_SCORE + chance).then_some(EyeFit { pupil: inner, iris: outer, score })
}

#[inline(always)]
fn mean([right, left]: [f32; 2]) -> f32 {
    0.5 * (right + left)
}

/// Sets each of `eyes` to the fit from its candidate, a block to each.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct FitEyes<'a> {
    pub levels: Span<'a, f32>,
    pub candidates: Span<'a, Candidate>,
    pub eyes: Span<'a, EyeFit>,
    pub layout: PyramidLayout,
}

impl Kernel for FitEyes<'_> {
    fn shape(&self) -> Shape {
        Shape { blocks: [self.candidates.len() as u32, 1], threads: 64, shared_words: SCRATCH_SLOTS }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let index = thread.block()[0] as usize;
        let candidate = self.candidates.read(thread)[index];
        let pyramid = Pyramid { layout: self.layout, levels: self.levels.read(thread), image: candidate.image };
        let eye = fit_eye(&Block(thread), &pyramid, &candidate);
        if thread.index() == 0 {
            self.eyes.cells(thread)[index].set(eye.unwrap_or_default());
        }
    }
}
