//! Whether two frames show the same scene, however the camera moved between them.

use super::super::{
    blocks::{SearchRange, similarity},
    frame::Frame,
    signature::Signature,
    thumbnail::Thumbnail,
    view::View,
};
use crate::{Engine, Result, TemplateOptions};

/// Frames this alike are of one shot. Unrelated pictures come to about 0.45.
pub(super) const SAME_SHOT: f64 = 0.7;

/// No wider search is made for frames this alike.
const CERTAINLY_SAME: f64 = 0.8;

/// How far the parts of a picture may move by themselves.
const OWN_MOTION: SearchRange = [8, 6];

/// The least share of the picture that must stay in view.
const LEAST_OVERLAP: f64 = 0.3;

/// A thumbnail with a shorter side has no shapes to follow.
const LEAST_SIDE: usize = 16;

pub(in super::super) struct FrameComparator<'a> {
    pub engine: &'a Engine,
    pub poses: TemplateOptions,
}

impl FrameComparator<'_> {
    /// From 0 to 1. It tries ever dearer explanations, and stops at one that is good enough.
    pub(super) fn similarity(
        &self,
        view: &View,
        frames: [&Frame; 2],
        [earlier, later]: &[Signature; 2],
    ) -> Result<f64> {
        let mut best = 0.0;
        for range in [[0, 0], [2, 2], OWN_MOTION] {
            best = similarity(earlier, later, range);
            if best >= CERTAINLY_SAME {
                break;
            }
        }
        let Thumbnail { width, height, .. } = frames[0].thumbnail;
        if best >= SAME_SHOT || width.min(height) < LEAST_SIDE {
            return Ok(best);
        }
        let thumbnails = Thumbnail::without_bars(frames.map(|frame| view.thumbnail(frame)).each_ref());
        let scenes = [thumbnails[0].view()?.into(), thumbnails[1].view()?.into()];
        let Some(motion) = self.engine.motions(&scenes, &self.poses).remove(0)? else { return Ok(best) };
        // Overlays would bear out a camera at rest, so they stay hidden.
        let stabilised = Signature::new(thumbnails[1].warp_back(&motion).sketch().within(&earlier.sketch));
        if stabilised.seen() < LEAST_OVERLAP * later.seen() {
            return Ok(best);
        }
        let earlier = Signature::new(earlier.sketch.within(&stabilised.sketch));
        Ok(best.max(similarity(&earlier, &stabilised, [2, 2])))
    }
}
