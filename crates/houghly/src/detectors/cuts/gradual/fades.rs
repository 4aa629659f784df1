//! Fades: the coarse contrast of the whole picture runs down to nothing, or up from it.

use std::{array, ops::Range};

use super::super::{
    CutKind,
    frame::Frame,
    params::*,
    signature::{BLOCKS, Signature},
};
use super::{Transition, ViewedFrame, extent::extent};

/// A frame is blank beside one with this many times its coarse contrast.
const DEPTH: f64 = 6.0;
/// The fitted ends are seldom the very highest and lowest frames, so they need only this.
const FITTED_DEPTH: f64 = 3.6;

/// A fade is over when this share of the coarse contrast is left to lose.
const SPENT: f64 = 0.02;
/// It may take so many frames more to lose that.
const TAIL: usize = 3;

/// The least coarse contrast of a picture that can fade, in grey levels.
const LEAST_CONTRAST: f64 = 1.5;

/// The most coarse contrast of a blank picture, likewise.
const BLANK: f64 = 1.5;

/// A bare wall may have as little, so a fade to one of these levels must be deeper.
const GREYS: Range<f64> = 50.0..205.0;
const GREY_DEPTH: f64 = 15.0;

/// The most by which blocks may stray from fading together, as a share of how far they have gone.
const MAX_UNEVENNESS: f64 = 0.3;

/// A third of the way from blank, a fade has touched nearly all that it will, unlike something that moves into view.
const LEAST_EARLY_SHARE: f64 = 0.65;

/// How a fade runs: its levels to the power `gamma` keep up this share of their mean slope.
struct Ramp {
    gamma: f64,
    kept_slope: f64,
}

const IN_LEVELS: Ramp = Ramp { gamma: 1.0, kept_slope: 0.4 };
/// The power magnifies a shot's own drift, so more is asked.
const IN_LIGHT: Ramp = Ramp { gamma: 2.2, kept_slope: 0.6 };
/// A fade was made in linear light if it is this many times as long when taken so.
const LIGHT_LEAD: f64 = 1.5;

/// The fades of a run of frames, in order.
pub(super) fn fades(frames: &[ViewedFrame]) -> Vec<Transition> {
    // Deep frames that start black do not yet tell what white is.
    let Some(ViewedFrame { frame: last, .. }) = frames.last() else { return Vec::new() };
    let grey_level = last.grey_level;
    let mut found: Vec<Transition> = [CutKind::FadeOut, CutKind::FadeIn]
        .into_iter()
        .flat_map(|kind| FadeScan { frames, kind, grey_level }.fades())
        .collect();
    found.sort_by_key(|fade| fade.start);
    found.dedup_by(|later, earlier| {
        later.start = later.start.max(earlier.end);
        later.start + 1 >= later.end
    });
    // A transition to a picture that is only dim is a dissolve, unless it is a dip that turns straight back.
    let turns = |pair: &[Transition]| pair[0].kind == CutKind::FadeOut && pair[1].start <= pair[0].end + 2 * TAIL;
    let dips: Vec<_> = [false].into_iter().chain(found.windows(2).map(turns)).chain([false]).collect();
    let is_fade = |(fade, dips): &(Transition, &[bool])| {
        let [end, full] = if fade.kind == CutKind::FadeIn { [fade.start, fade.end] } else { [fade.end, fade.start] };
        let tail = &frames[end.saturating_sub(TAIL)..frames.len().min(end + TAIL + 1)];
        let blank = tail.iter().min_by(|a, b| a.coarse_contrast.total_cmp(&b.coarse_contrast));
        blank.is_some_and(|blank| is_blank([&blank.signature, &frames[full].signature], last, dips.contains(&true)))
    };
    found.into_iter().zip(dips.windows(2)).filter(is_fade).map(|(fade, _)| fade).collect()
}

/// Whether the first picture is blank beside the second, on the scale of levels of `frame`.
pub(super) fn is_blank([blank, full]: [&Signature; 2], frame: &Frame, is_dip: bool) -> bool {
    let is_extreme = !GREYS.contains(&((blank.median - frame.black) / frame.grey_level));
    let [blank, full] = [blank, full].map(Signature::coarse_contrast);
    let is_faint = blank < BLANK * frame.grey_level;
    if is_extreme { (is_faint || is_dip) && full > FITTED_DEPTH * blank } else { is_faint && full > GREY_DEPTH * blank }
}

/// The frames in the order in which one kind of fade loses its coarse contrast.
struct FadeScan<'a> {
    frames: &'a [ViewedFrame<'a>],
    kind: CutKind,
    grey_level: f64,
}

impl FadeScan<'_> {
    fn place(&self, step: usize) -> usize {
        if self.kind == CutKind::FadeOut { step } else { self.frames.len() - 1 - step }
    }

    fn frame(&self, step: usize) -> &ViewedFrame<'_> {
        &self.frames[self.place(step)]
    }

    fn coarse_contrast(&self, step: usize) -> f64 {
        self.frame(step).coarse_contrast
    }

    fn fades(&self) -> Vec<Transition> {
        let (mut found, mut from, mut step) = (Vec::new(), 0, 1);
        while step < self.frames.len() {
            let earliest = from.max(step.saturating_sub(MAX_LENGTH));
            let most = (earliest..step).map(|step| self.coarse_contrast(step)).fold(0.0, f64::max);
            if most > (DEPTH * self.coarse_contrast(step)).max(LEAST_CONTRAST * self.grey_level) {
                let bottom = self.bottom(step, self.top(earliest, step, IN_LEVELS));
                found.extend(self.fade(earliest, bottom));
                (from, step) = (bottom, bottom);
            }
            step += 1;
        }
        found
    }

    /// About where the coarse contrast stops falling, from a step where little is left.
    fn bottom(&self, mut step: usize, top: usize) -> usize {
        let slope = (self.coarse_contrast(top) - self.coarse_contrast(step)) / (step - top) as f64;
        let falls = |from: usize, to: usize| {
            self.coarse_contrast(from) - self.coarse_contrast(to) > 0.1 * slope.abs() * (to - from) as f64
        };
        while let Some(next) = (step + 1..self.frames.len().min(step + 4)).find(|&next| falls(step, next)) {
            step = next;
        }
        step
    }

    /// About where it starts to fall.
    fn top(&self, earliest: usize, bottom: usize, Ramp { gamma, kept_slope }: Ramp) -> usize {
        // Motion changes the coarse contrast more than the brightness, but a fade to grey changes only the coarse contrast.
        let brightness = |step: usize| self.frame(step).signature.sketch.brightness();
        let height = |step: usize| {
            let contrast = self.coarse_contrast(step) - self.coarse_contrast(bottom);
            let rise = contrast + (brightness(step) - brightness(bottom)).abs();
            libm::pow(rise.abs(), gamma).copysign(rise)
        };
        // The top moves out as long as the curve keeps up much of its slope.
        let mut top = bottom - 1;
        for step in (earliest..top).rev() {
            let slope = (height(top) - height(bottom)) / (bottom - top) as f64;
            if height(step) - height(top) > kept_slope * slope * (top - step) as f64 {
                top = step;
            } else if top - step > 3 + (bottom - top) / 2
                && self.coarse_contrast(top) > 2.0 * self.coarse_contrast(bottom)
            {
                break;
            }
        }
        top
    }

    fn fade(&self, earliest: usize, bottom: usize) -> Option<Transition> {
        let top = self.top(earliest, bottom, IN_LEVELS);
        let slack = 4 + (bottom - top) / 3;
        let (first, middle) = (top.saturating_sub(slack).max(earliest), (top + bottom) / 2);
        let is_blank = |step: &usize| {
            self.coarse_contrast(*step) < self.coarse_contrast(bottom) + SPENT * self.coarse_contrast(top)
        };
        let last = (bottom..self.frames.len()).take(slack).take_while(is_blank).last().unwrap_or(bottom);
        let span = |from: usize, to: usize| self.place(from).min(self.place(to))..=self.place(from).max(self.place(to));
        // The blank end is the surer. Left free, it would let the fit slide towards a neighbouring edit.
        let near_bottom = bottom.saturating_sub(slack / 3 + 2).max(middle + 1);
        let (context, mut sides) = (span(first, last), [span(first, middle), span(near_bottom, last)]);
        sides.sort_by_key(|side| *side.start());
        let [starts, ends] = sides;
        let [mut start, mut end] = extent(self.frames, *context.start()..context.end() + 1, starts, ends);
        // The fit is of a steady fade, and stops short of one that eases into the blank.
        let blank_end = if self.kind == CutKind::FadeOut { &mut end } else { &mut start };
        *blank_end = (self.place(*blank_end)..=bottom).find(is_blank).map_or(*blank_end, |step| self.place(step));

        let third = (end - start).div_ceil(3);
        let places =
            if self.kind == CutKind::FadeOut { [start, end - third, end] } else { [end, start + third, start] };
        let [full, early, blank] = places.map(|at| &self.frames[at]);
        let unevenness = unevenness(blank, [early, full]);
        let spreads = blank.signature.sketch.changed_share(&early.signature.sketch)
            < LEAST_EARLY_SHARE * blank.signature.sketch.changed_share(&full.signature.sketch);
        let is_fade = !spreads
            && full.coarse_contrast > FITTED_DEPTH * blank.coarse_contrast
            && unevenness < MAX_UNEVENNESS
            && end > start + 1;
        // One that is steady in light plunges at the last, and the fit takes that for all of it.
        let (top, length) = (self.top(earliest, bottom, IN_LIGHT), end - start);
        if (bottom - top) as f64 > LIGHT_LEAD * length as f64 {
            *(if self.kind == CutKind::FadeOut { &mut start } else { &mut end }) = self.place(top);
        }
        is_fade.then_some(Transition {
            start,
            end,
            kind: self.kind,
            score: 1.0 - blank.coarse_contrast / full.coarse_contrast - unevenness,
        })
    }
}

/// How unevenly the blocks part from the blank picture, as when the camera turns from a bare wall.
fn unevenness(blank: &ViewedFrame, [early, full]: [&ViewedFrame; 2]) -> f64 {
    let shares = |frame: &ViewedFrame| {
        let distances: [f64; BLOCKS] = array::from_fn(|block| {
            let [own, blank] = [frame, blank].map(|frame| frame.signature.blocks[block]);
            (own.mean - blank.mean).abs() + own.contrast
        });
        let total = distances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        distances.map(|distance| distance / total)
    };
    0.5 * shares(early).iter().zip(shares(full)).map(|(early, full)| (early - full).abs()).sum::<f64>()
}
