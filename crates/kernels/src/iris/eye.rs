//! Fits a pupil from a candidate, then an iris round it, and measures both.

use core::f32::consts::FRAC_PI_2;

use bytemuck::{Pod, Zeroable};

use super::{
    boundary::{self, Boundary, EdgeSearch, Expected},
    limbus,
    params::*,
    parts::{IrisParts, PupilParts},
    pyramid::{Pyramid, PyramidLayout},
    rays,
    stretched_circle::StretchedCircle,
    workgroup::{Block, SCRATCH_SLOTS, Workgroup},
};
use crate::{
    math::dot,
    simt::{Kernel, Shape, Span, Thread},
};

/// The eye's horizontal, if it is not rolled.
pub const LEVEL: [f32; 2] = [1.0, 0.0];

const ALL_ROUND: [f32; 2] = [-FRAC_PI_2, FRAC_PI_2];

/// A rough pupil in one image of a batch.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Candidate {
    pub pupil: StretchedCircle,
    /// 1 for a dark pupil and -1 for a bright one.
    pub polarity: f32,
    /// The unit vector from one corner of the eye to the other.
    pub level: [f32; 2],
    pub image: u32,
    /// The least step between that image's levels: 1 for integers and 0 for floats.
    pub quantum: f32,
    /// How many of the passes that fit a pupil this one has been through.
    pub passes_done: u32,
}

/// The fit from one candidate. What was not found is all zeros.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct EyeFit {
    pub pupil: StretchedCircle,
    pub pupil_parts: PupilParts,
    pub iris: StretchedCircle,
    pub iris_parts: IrisParts,
}

/// The pupil near `candidate`, if there may be one, and its iris.
#[inline(always)]
pub fn fit_eye(group: &impl Workgroup, pyramid: &Pyramid, candidate: &Candidate) -> Option<EyeFit> {
    let pupil = fit_pupil(group, pyramid, candidate)?;
    let pupil_parts = PupilParts::measure(group, pyramid, &pupil, candidate)?;
    let (iris, iris_parts) = fit_iris(group, pyramid, &pupil, &pupil_parts, candidate).unwrap_or_default();
    // Beside a strong edge, a faint and ragged blot is noise or a codec's block, and that edge is the pupil's.
    let is_blot = pupil_parts.step * pupil_parts.aligned * pupil_parts.aligned < MIN_PUPIL_STEP_SHARE * iris_parts.step;
    (!is_blot).then_some(EyeFit { pupil: pupil.rim, pupil_parts, iris, iris_parts })
}

#[inline(always)]
fn fit_pupil(group: &impl Workgroup, pyramid: &Pyramid, candidate: &Candidate) -> Option<Boundary> {
    rays::spread(group, ALL_ROUND, LEVEL);
    let least_radius = (MIN_PUPIL_SHRINK * candidate.pupil.r).max(MIN_PUPIL_RADIUS);
    let expected = Expected { polarity: candidate.polarity, stretch: [0.0; 2] };
    let (mut rough, mut search, mut passes) = (candidate.pupil, PUPIL, 0);
    while passes < candidate.passes_done {
        (search, passes) = (finer(search), passes + 1);
    }
    loop {
        let pupil = boundary::fit(group, pyramid, rough, expected, search);
        (rough, passes) = (pupil.rim, passes + 1);
        if !(pupil.support >= MIN_PUPIL_SUPPORT && rough.r > least_radius && rough.flatness() < MAX_FLATNESS) {
            return None;
        }
        if passes == PUPIL_PASSES {
            return (pupil.blur < MAX_BLURS[0] * rough.r).then_some(pupil);
        }
        search = finer(search);
    }
}

#[inline(always)]
fn finer(search: EdgeSearch) -> EdgeSearch {
    EdgeSearch { spacing: PASS_SHARES[0] * search.spacing, tolerance: PASS_SHARES[1] * search.tolerance, ..search }
}

#[inline(always)]
fn fit_iris(
    group: &impl Workgroup,
    pyramid: &Pyramid,
    pupil: &Boundary,
    pupil_parts: &PupilParts,
    candidate: &Candidate,
) -> Option<(StretchedCircle, IrisParts)> {
    rays::spread(group, SIDE_ARC, candidate.level);
    // Both lie in about one plane, so a view from the side flattens them alike.
    let inner = pupil.rim;
    let squared = dot(inner.stretch, inner.stretch);
    let half = HALF_FLATNESS[1] + pupil.support * (HALF_FLATNESS[0] - HALF_FLATNESS[1]);
    let share = squared / (squared + half * half);
    let stretch = [share * inner.stretch[0], share * inner.stretch[1]];
    // The frame of a picture on a page is a longer and a clearer edge than a faint limbus.
    let mut reach = f32::INFINITY;
    let iris = loop {
        let rough =
            limbus::search(group, pyramid, StretchedCircle { stretch, ..inner }, pupil.rise, candidate.level, reach);
        let iris = boundary::fit(group, pyramid, rough, Expected { polarity: 1.0, stretch }, IRIS);
        if !boundary::has_straight_side(group, &iris) {
            break iris;
        }
        if reach < f32::INFINITY {
            return None;
        }
        reach = WITHIN_FRAME * rough.r;
    };
    let extra_blur = (iris.blur - iris.least_blur.max(pupil.blur)).max(0.0);
    let outer = StretchedCircle { r: iris.rim.r - EXTRA_BLUR_SHARE * extra_blur, ..iris.rim };
    if !(surrounds(outer, inner) && iris.blur < MAX_BLURS[1] * outer.r) {
        return None;
    }
    let parts = IrisParts::measure(group, pyramid, inner, outer, &iris);
    if !is_real(&iris, &parts, pupil_parts, candidate) || is_cramped(pyramid, outer, &parts, candidate) {
        return None;
    }
    if parts.support < MIN_WHOLE_SUPPORT {
        return Some((outer, parts));
    }
    // Where the lids leave most of the rim, it gives its own shape.
    rays::spread(group, ALL_ROUND, LEVEL);
    let expected = Expected { polarity: 1.0, stretch: iris.rim.stretch };
    let whole = boundary::fit(group, pyramid, iris.rim, expected, WHOLE_IRIS);
    let is_better = whole.support > WHOLE_SUPPORT_SHARE * parts.support && surrounds(whole.rim, inner);
    Some((
        if is_better { StretchedCircle { r: whole.rim.r - (iris.rim.r - outer.r), ..whole.rim } } else { outer },
        parts,
    ))
}

/// Whether the edge that was fitted is a step to the white, and not noise.
#[inline(always)]
fn is_real(iris: &Boundary, parts: &IrisParts, pupil: &PupilParts, candidate: &Candidate) -> bool {
    // A bright pupil's step is the lamp's, and dwarfs that of any iris.
    let trust = if candidate.polarity < 0.0 { 1.0 } else { parts.support * parts.support };
    parts.step > MIN_STEP_QUANTA * candidate.quantum
        && trust * parts.step > MIN_STEP_SHARE * pupil.step
        && iris.rise > MIN_RISE_SHARE * parts.step
}

/// Whether the sides of a level eye are masked or out of the picture, and this is likelier its lids or its texture.
#[inline(always)]
fn is_cramped(pyramid: &Pyramid, iris: StretchedCircle, parts: &IrisParts, candidate: &Candidate) -> bool {
    let is_weak = parts.support < MIN_CRAMPED_SUPPORT;
    let room = if is_weak { BEYOND_TEXTURE } else { BEYOND_LIDS } * iris.r;
    let is_hidden = |side: f32| pyramid.layer(0).sample([iris.x + side * room, iris.y]).is_nan();
    (is_weak || candidate.level[1] != 0.0) && is_hidden(-1.0) && is_hidden(1.0)
}

#[inline(always)]
fn surrounds(iris: StretchedCircle, pupil: StretchedCircle) -> bool {
    iris.offset_of(&pupil) + pupil.r / iris.r < MAX_PUPIL_EXTENT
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
