//! What is measured of a fitted pupil and iris, for the host to score. Round blots in texture have edges too, but
//! theirs are ragged, and what lies on each side varies as much as it differs.

use bytemuck::{Pod, Zeroable};

use super::{
    boundary::{Boundary, FREE_SLOTS},
    eye::Candidate,
    params::*,
    pyramid::Pyramid,
    rays::{direction, lerp, mean, median},
    stretched_circle::StretchedCircle,
    workgroup::{RAYS, Workgroup},
};
use crate::{
    fit::robust::tukey,
    math::{dot, ramp, sqrt},
    simt::unrolled,
};

/// The rings of [`PUPIL_PROBES`] just inside the rim, and just outside.
const INNER: u32 = 2;
const OUTER: u32 = 3;
/// Points that stand for the whole image, in arrays of one for each ray.
const SURVEYS: u32 = 4;

// Arrays of slots with an element for each ray: for each ring of probes; for four points round the rim;
// for the survey; and for whatever is worked out from those.
const RINGS: u32 = FREE_SLOTS;
const RIM: u32 = RINGS + PUPIL_PROBES.len() as u32 * RAYS;
const SURVEY: u32 = RIM + 4 * RAYS;
const VALUES: u32 = SURVEY + SURVEYS * RAYS;

/// "Dark" means the reverse for a bright pupil. Levels are in the image's units, and shares run from 0 to 1.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct PupilParts {
    /// The share of the rim that is a clear edge,
    pub support: f32,
    /// that has an edge exactly on it,
    pub exact: f32,
    /// and whose gradient points straight out.
    pub aligned: f32,
    /// The share of what borders it that is not dark,
    pub enclosed: f32,
    /// and of the whole image that is.
    pub rivals: f32,
    /// The median step in level at the rim,
    pub step: f32,
    /// how much darker again the middle is,
    pub hollow: f32,
    /// and the median difference between places just outside.
    pub variation: f32,
}

impl PupilParts {
    /// Straight after the pupil's fit. It gives nothing if there is no step to speak of, or only one of noise.
    #[inline(always)]
    pub(super) fn measure(
        group: &impl Workgroup,
        pyramid: &Pyramid,
        fitted: &Boundary,
        candidate: &Candidate,
    ) -> Option<Self> {
        let (pupil, polarity) = (fitted.rim, candidate.polarity);
        sample_pupil(group, pyramid, pupil);
        let ring = |ring: u32, ray: u32| polarity * group.get(RINGS + ring * RAYS + ray);
        let [floor, step, hollow, variation] = over_rays(
            group,
            #[inline(always)]
            |ray| {
                let (inner, outer) = (ring(INNER, ray), ring(OUTER, ray));
                let variation = (outer - ring(OUTER, ray ^ 2)).abs() + (outer - ring(OUTER + 1, ray)).abs();
                [ring(1, ray), outer - inner, inner - ring(0, ray), variation]
            },
            #[inline(always)]
            |first| median(group, first),
        );
        let is_step = step > MIN_STEP_QUANTA * candidate.quantum;
        if !is_step {
            return None;
        }
        let [exact, aligned, enclosed] = over_rays(
            group,
            #[inline(always)]
            |ray| {
                let rim = |point: u32| polarity * group.get(RIM + point * RAYS + ray);
                let gradient = [(rim(0) - rim(1)) / step, (rim(2) - rim(3)) / step];
                let normal = pupil.normal(direction(group, ray));
                let cosine = dot(gradient, normal) / sqrt(dot(gradient, gradient) * dot(normal, normal));
                let miss = fitted.miss(group, ray, EXACT_TOLERANCE);
                let outside = ring(OUTER, ray).min(ring(OUTER + 1, ray));
                [
                    tukey(1.0, miss * miss),
                    ramp((cosine - MIN_ALIGNMENT) / (1.0 - MIN_ALIGNMENT)),
                    ramp(2.0 * (outside - floor) / step - 0.5),
                ]
            },
            #[inline(always)]
            |first| mean(group, first),
        );
        if aligned * step < MIN_SALIENCE * variation {
            return None;
        }
        let rivals = rivals(group, pyramid, floor, step, polarity);
        Some(Self { support: fitted.support, exact, aligned, enclosed, rivals, step, hollow, variation })
    }
}

#[inline(always)]
fn sample_pupil(group: &impl Workgroup, pyramid: &Pyramid, pupil: StretchedCircle) {
    let layer = pyramid.layer_for(PUPIL_PIXEL * pupil.r);
    group.each(
        1,
        #[inline(always)]
        |_| unrolled::<{ PUPIL_PROBES.len() }>(|ring| group.set(VALUES + ring as u32, PUPIL_PROBES[ring] * pupil.r)),
    );
    group.sample_rays(
        RINGS,
        PUPIL_PROBES.len() as u32,
        |_| layer,
        #[inline(always)]
        |ring, ray| pupil.towards(direction(group, ray), group.get(VALUES + ring)),
    );
    group.sample_rays(
        RIM,
        4,
        |_| layer,
        #[inline(always)]
        |point, ray| {
            let [x, y] = pupil.towards(direction(group, ray), pupil.r);
            let reach = (GRADIENT_REACH * pupil.r).max(1.0) * if point % 2 == 0 { 1.0 } else { -1.0 };
            if point < 2 { [x + reach, y] } else { [x, y + reach] }
        },
    );
}

/// The share of the image that is about as dark as a pupil at the level `floor`.
#[inline(always)]
fn rivals(group: &impl Workgroup, pyramid: &Pyramid, floor: f32, step: f32, polarity: f32) -> f32 {
    const POINTS: u32 = SURVEYS * RAYS;
    /// It makes an even lattice of that many points.
    const LATTICE_STRIDE: u32 = 47;
    let layer = pyramid.layer_for(SURVEY_PIXEL * sqrt(pyramid.layout.area(0) as f32));
    group.sample_rays(
        SURVEY,
        SURVEYS,
        |_| layer,
        #[inline(always)]
        |row, ray| {
            let point = SURVEYS * ray + row;
            let along = |point: u32, side: u32| (point as f32 + 0.5) * (side as f32 / POINTS as f32);
            [along(point, pyramid.layout.width), along(point * LATTICE_STRIDE % POINTS, pyramid.layout.height)]
        },
    );
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let mut sum = 0.0;
            unrolled::<{ SURVEYS as usize }>(
                #[inline(always)]
                |row| sum += ramp(1.0 - 2.0 * (polarity * group.get(SURVEY + row as u32 * RAYS + ray) - floor) / step),
            );
            group.set(VALUES + ray, sum / SURVEYS as f32);
        },
    );
    mean(group, VALUES)
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct IrisParts {
    /// The share of the side arcs that is a clear edge,
    pub support: f32,
    /// and that has an edge exactly on it, as a lid has not.
    pub exact: f32,
    /// The median step in level to the white, less what even shading would give,
    pub step: f32,
    /// and the median difference between places in the iris.
    pub variation: f32,
}

impl IrisParts {
    /// Along the rays as they are aimed.
    #[inline(always)]
    pub(super) fn measure(
        group: &impl Workgroup,
        pyramid: &Pyramid,
        pupil: StretchedCircle,
        iris: StretchedCircle,
        fitted: &Boundary,
    ) -> Self {
        let layer = pyramid.layer_for(IRIS_PIXEL * iris.r);
        group.sample_rays(
            RINGS,
            3,
            |_| layer,
            #[inline(always)]
            |ring, ray| {
                let outwards = direction(group, ray);
                let (from, to) = (pupil.towards(outwards, pupil.r), iris.towards(outwards, iris.r));
                let within = lerp(from, to, if ring == 0 { IRIS_PROBES[0] } else { IRIS_PROBES[1] });
                if ring < 2 { within } else { iris.towards(outwards, SCLERA_PROBE * iris.r) }
            },
        );
        let [step, variation] = over_rays(
            group,
            #[inline(always)]
            |ray| {
                let ring = |ring: u32, ray: u32| group.get(RINGS + ring * RAYS + ray);
                let (near, far) = (ring(0, ray), ring(1, ray));
                let around = (near - ring(0, ray ^ 4)).abs() + (far - ring(1, ray ^ 4)).abs();
                [
                    ring(2, ray) - far - SHADING_REACH * (far - near).max(0.0),
                    around + RADIAL_VARIATION * (far - near).abs(),
                ]
            },
            #[inline(always)]
            |first| median(group, first),
        );
        let [exact] = over_rays(
            group,
            #[inline(always)]
            |ray| {
                let miss = fitted.miss(group, ray, EXACT_TOLERANCE);
                [tukey(1.0, miss * miss)]
            },
            #[inline(always)]
            |first| mean(group, first),
        );
        Self { support: fitted.support, exact, step, variation }
    }
}

/// Works out `N` values for each ray, and sums up each with `summary`, which is given the first of its slots.
#[inline(always)]
fn over_rays<const N: usize>(
    group: &impl Workgroup,
    values: impl Fn(u32) -> [f32; N],
    summary: impl Fn(u32) -> f32,
) -> [f32; N] {
    group.each(
        RAYS,
        #[inline(always)]
        |ray| {
            let values = values(ray);
            unrolled::<N>(
                #[inline(always)]
                |index| group.set(VALUES + index as u32 * RAYS + ray, values[index]),
            );
        },
    );
    let mut summaries = [0.0; N];
    unrolled::<N>(
        #[inline(always)]
        |index| summaries[index] = summary(VALUES + index as u32 * RAYS),
    );
    summaries
}
