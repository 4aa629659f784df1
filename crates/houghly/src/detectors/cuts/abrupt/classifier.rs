//! The features by which a step from one frame to the next is taken for a cut.

use super::{
    super::{
        blocks::similarity,
        frame::Frame,
        signature::Signature,
        sketch::{distance, histogram_distance},
        thumbnail::Thumbnail,
        view::View,
    },
    comparator::FrameComparator,
};
use crate::{Result, stages::network::features};

/// Added to amounts in grey levels before they are compared, as less is noise.
const NOISE: f64 = 0.2;

features! {
    /// How alike the frames are without what stays still, once motion is allowed for.
    similarity,
    /// The same with it, and with little motion.
    whole_similarity,
    /// The similarity of the steps nearby.
    usual_similarity,
    /// The logarithm of the change over that of the steps nearby, but for the largest,
    log_spike,
    /// and over that of the largest.
    log_lead,
    /// The logarithm of the change in grey levels.
    log_change,
    /// The share of the picture that changes.
    changed_share,
    /// The share of the fine edges that are replaced.
    replaced_share,
    /// The share of the picture that stays still.
    still_share,
    /// The share of the frame that the picture fills.
    area,
    /// The share of the change that no rearrangement of the picture would give.
    histogram_share,
    /// The logarithm of the plainer frame's contrast in grey levels,
    log_least_contrast,
    /// and of the other's.
    log_most_contrast,
    /// How many frames of a flash lay between them.
    missing,
}

/// What surrounds a step.
pub(super) struct Context {
    pub usual_change: f64,
    pub largest_change: f64,
    pub usual_similarity: f64,
    pub missing: usize,
}

/// Two frames, without what is the same in both.
pub(super) struct Step<'a> {
    frames: [&'a Frame; 2],
    view: View,
    signatures: [Signature; 2],
}

impl<'a> Step<'a> {
    pub fn new(frames: [&'a Frame; 2]) -> Self {
        let view = View::of(frames.into_iter());
        Self { frames, signatures: frames.map(|frame| view.signature(frame)), view }
    }

    pub fn similarity(&self, comparator: &FrameComparator) -> Result<f64> {
        comparator.similarity(&self.view, self.frames, &self.signatures)
    }

    pub fn features(&self, own_similarity: f64, context: &Context) -> Features {
        let Self { frames, view, signatures: [earlier, later] } = self;
        let Frame { change, grey_level, .. } = *frames[1];
        let log = |amount: f64| libm::log(NOISE + amount / grey_level.max(f64::MIN_POSITIVE)).min(6.0) as f32;
        let whole = frames.map(|frame| Signature::new(view.sketch(frame)));
        let contrasts = [earlier, later].map(|signature| log(signature.overall(|block| block.contrast)));
        let cell_change = distance(&earlier.cells, &later.cells).max(f64::MIN_POSITIVE);
        Features {
            similarity: own_similarity as f32,
            whole_similarity: similarity(&whole[0], &whole[1], [2, 2]) as f32,
            usual_similarity: context.usual_similarity as f32,
            log_spike: (log(change) - log(context.usual_change)).min(3.0),
            log_lead: (log(change) - log(context.largest_change)).min(3.0),
            log_change: log(earlier.sketch.change_to(&later.sketch)),
            changed_share: whole[0].sketch.changed_share(&whole[1].sketch) as f32,
            replaced_share: Thumbnail::replaced_share(frames.map(|frame| view.thumbnail(frame)).each_ref()) as f32,
            still_share: view.still_share as f32,
            area: view.area() as f32,
            histogram_share: (histogram_distance(earlier.cells, later.cells) / cell_change) as f32,
            log_least_contrast: contrasts[0].min(contrasts[1]),
            log_most_contrast: contrasts[0].max(contrasts[1]),
            missing: context.missing as f32,
        }
    }
}
