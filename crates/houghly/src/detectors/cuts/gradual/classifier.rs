//! The features by which a span of frames is taken for a dissolve or a wipe.

use super::{
    super::{
        CutKind,
        blocks::{SearchRange, blend, similarity},
        signature::{Block, Signature},
        sketch::{distance, histogram_distance},
        view::View,
    },
    ViewedFrame,
    candidates::{Candidate, NOISE, residuals},
    dip::ContrastDip,
    fades::is_blank,
    sweeps::sweep,
    wipes::Switches,
};
use crate::stages::network::features;

/// How far things may move in half an edit.
const SEARCH_RANGE: SearchRange = [12, 8];
/// Ends this alike are of one shot. Unrelated pictures come to about 0.45.
const SAME_SHOT: f64 = 0.8;

features! {
    /// 1 for a wipe, and 0 for a dissolve.
    is_wipe,
    /// The logarithm of its length in frames.
    log_length,
    /// How alike the ends are without what stays still, once motion is allowed for.
    similarity,
    /// The same with it, and with little motion.
    whole_similarity,
    /// How like the middle frame the less alike end is,
    least_middle_similarity,
    /// and the other.
    most_middle_similarity,
    /// How much more of the middle frame both ends explain than one.
    blend,
    /// The share of the picture that stays still.
    still_share,
    /// The share of the frame that the picture fills.
    area,
    /// How deep the blocks' contrast dips, where a blend's dips by 1.
    dip_depth,
    /// The logarithm of how far that is from a blend's,
    log_dip_residual,
    /// and the same for the contrast of the whole picture,
    log_contrast_residual,
    /// and for its coarse contrast.
    log_coarse_residual,
    /// The logarithm of how far the cells stray from a mix of the ends, as a share of the change,
    log_mix_residual,
    /// and from a patchwork of them.
    log_patchwork_residual,
    /// The same two for the detail: from a mix,
    log_fine_mix_residual,
    /// and from a patchwork.
    log_fine_patchwork_residual,
    /// The logarithm of the change in grey levels,
    log_change,
    /// and of the same over the ends' coarse contrast.
    log_relative_change,
    /// The logarithm of its pace over that on the calmer side,
    log_most_prominence,
    /// and on the other.
    log_least_prominence,
    /// The logarithm of the largest step over the mean one.
    log_unevenness,
    /// The share of the picture that changes.
    changed_share,
    /// The share of the change that no rearrangement of the picture would give.
    histogram_share,
    /// The logarithm of the ratio of the ends' contrasts,
    log_contrast_ratio,
    /// and of their coarse contrasts.
    log_coarse_ratio,
    /// The share of a cell's travel that it makes at once.
    sharpness,
    /// The time between the switches of neighbouring cells, as a share of the length.
    roughness,
    /// The share of the picture that jumps just as a border of a usual shape passes,
    sweep,
    /// and the same in the quarter of its way where that is least.
    least_sweep,
}

/// A candidate, without what stays still throughout it.
pub(super) struct Span<'a> {
    frames: &'a [ViewedFrame<'a>],
    candidate: Candidate,
    view: View,
    ends: [Signature; 2],
    similarity: f64,
}

impl<'a> Span<'a> {
    /// None if its ends are plainly of one shot.
    pub fn new(frames: &'a [ViewedFrame<'a>], candidate: Candidate) -> Option<Self> {
        let Candidate { start, end, .. } = candidate;
        let view = View::of([start, (start + end) / 2, end].into_iter().map(|at| frames[at].frame));
        let ends = [start, end].map(|at| view.signature(frames[at].frame));
        let span = Self { frames, candidate, view, similarity: similarity(&ends[0], &ends[1], SEARCH_RANGE), ends };
        (span.similarity < SAME_SHOT).then_some(span)
    }

    /// A dissolve with a blank end is a fade, under a caption that was not there throughout the run.
    pub fn kind(&self) -> CutKind {
        let ([first, last], frame) = (&self.ends, self.frames[self.frames.len() - 1].frame);
        match self.candidate.kind {
            CutKind::Dissolve if is_blank([first, last], frame, false) => CutKind::FadeIn,
            CutKind::Dissolve if is_blank([last, first], frame, false) => CutKind::FadeOut,
            kind => kind,
        }
    }

    pub fn features(&self) -> Features {
        let Self { frames, candidate: Candidate { start, end, kind, .. }, ref view, .. } = *self;
        let (ends @ [first, last], length) = (self.ends.each_ref(), end - start);
        let noise = (NOISE * frames[end].frame.grey_level).max(f64::MIN_POSITIVE);
        let log_ratio = |above: f64, below: f64| libm::log((above + noise) / (below + noise)).clamp(-6.0, 6.0) as f32;
        let log_residual = |residual: f64| libm::log(0.05 + residual.min(10.0)) as f32;

        let quarters = self.candidate.quarters().map(|(at, share)| (view.signature(frames[at].frame), share));
        let between = quarters.each_ref().map(|(own, share)| (own, *share));
        let residuals_of = |plane: fn(&Signature) -> &[f32]| {
            let change = distance(plane(first), plane(last)) + noise;
            residuals(ends.map(plane), between.map(|(own, share)| (plane(own), share)))
                .map(|own| log_residual(own / change))
        };
        let [log_mix_residual, log_patchwork_residual] = residuals_of(|own| &own.cells);
        let [log_fine_mix_residual, log_fine_patchwork_residual] = residuals_of(|own| &own.detail);
        let dip = ContrastDip::of_blocks(ends, &between, noise);
        let overall_residual = |contrast: fn(&Block) -> f64| {
            let mut dip = ContrastDip::default();
            between
                .iter()
                .for_each(|&(own, share)| dip.add([first, own, last].map(|own| own.overall(contrast)), share));
            log_residual(dip.residual())
        };

        // Both pictures of a blend show best where they have the same contrast.
        let contrasts = ends.map(|end| end.overall(|block| block.contrast));
        let even = if kind == CutKind::Wipe { 0.5 } else { contrasts[0] / (contrasts[0] + contrasts[1] + noise) };
        let middle = between[((4.0 * even).round() as usize).clamp(1, 3) - 1].0;
        let likeness = ends.map(|end| similarity(between[1].0, end, [4, 4]) as f32);

        let change_over = |from: usize, to: usize| distance(&frames[from].signature.cells, &frames[to].signature.cells);
        let pace = |from: usize, to: usize| (to > from).then(|| change_over(from, to) / (to - from) as f64);
        let (own_pace, reach) = (change_over(start, end) / length as f64, length.div_ceil(2));
        let sides = [pace(start.saturating_sub(reach), start), pace(end, (end + reach).min(frames.len() - 1))];
        // Nothing speaks for a side that a cut or the end of the video hides.
        let prominences =
            sides.map(|side| side.map_or(0.0, |side| log_ratio(own_pace * reach as f64, side * reach as f64).min(3.0)));
        let steps = (start..end).map(|at| change_over(at, at + 1));

        let change = first.sketch.change_to(&last.sketch);
        let coarse = ends.map(Signature::coarse_contrast);
        let whole = [start, end].map(|at| Signature::new(view.sketch(frames[at].frame)));
        let switches = Switches::new(&frames[start..=end]);
        let swept = sweep(&frames[start..=end], 0.0).unwrap_or_default();
        Features {
            is_wipe: f32::from(kind == CutKind::Wipe),
            log_length: libm::logf(length as f32),
            similarity: self.similarity as f32,
            whole_similarity: similarity(&whole[0], &whole[1], [2, 2]) as f32,
            least_middle_similarity: likeness[0].min(likeness[1]),
            most_middle_similarity: likeness[0].max(likeness[1]),
            blend: blend(middle, ends, SEARCH_RANGE) as f32,
            still_share: view.still_share as f32,
            area: view.area() as f32,
            dip_depth: dip.depth().clamp(-1.0, 2.0) as f32,
            log_dip_residual: log_residual(dip.residual()),
            log_contrast_residual: overall_residual(|block| block.contrast),
            log_coarse_residual: overall_residual(|block| block.coarse_contrast),
            log_mix_residual,
            log_patchwork_residual,
            log_fine_mix_residual,
            log_fine_patchwork_residual,
            log_change: log_ratio(change, noise / NOISE),
            log_relative_change: log_ratio(change, 0.5 * (coarse[0] + coarse[1])).min(1.5),
            log_most_prominence: prominences[0].max(prominences[1]),
            log_least_prominence: prominences[0].min(prominences[1]),
            log_unevenness: log_ratio(steps.clone().fold(0.0, f64::max), steps.sum::<f64>() / length as f64),
            changed_share: whole[0].sketch.changed_share(&whole[1].sketch) as f32,
            histogram_share: (histogram_distance(first.cells, last.cells)
                / (distance(&first.cells, &last.cells) + noise)) as f32,
            log_contrast_ratio: log_ratio(contrasts[0], contrasts[1]).abs(),
            log_coarse_ratio: log_ratio(coarse[0], coarse[1]).abs(),
            sharpness: switches.sharpness() as f32,
            roughness: (switches.roughness() / length as f64) as f32,
            sweep: swept.mean,
            least_sweep: swept.least,
        }
    }
}
