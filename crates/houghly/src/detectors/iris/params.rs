//! The tuned numbers of the search for an eye on the host.

use crate::engine::Cost;

/// An image up to this large is searched at full size too, where the smallest pupils show best.
pub(super) const SMALL_PIXELS: usize = 160 * 160;
/// How many rings are fitted first, and how many next.
pub(super) const FIRST_CANDIDATES: [usize; 2] = [2, 4];
/// Unless one is a clear eye, so many more are,
pub(super) const MORE_CANDIDATES: usize = 4;
/// one for so many pixels of the image's side, as clutter may outrank a pupil,
pub(super) const PIXELS_PER_CANDIDATE: usize = 64;
/// so many on each layer,
pub(super) const LAYER_CANDIDATES: usize = 2;
/// and so many bright ones.
pub(super) const BRIGHT_CANDIDATES: usize = 6;
/// Votes added for each step up in size, as small rings arise by chance more often.
pub(super) const SIZE_BONUS: u32 = 10;
/// In radii: candidates this near all round converge on the same edge.
pub(super) const SAME_EDGE: f32 = 0.4;
/// Of the best fits, so many are tried again rolled, and as irises.
pub(super) const VARIED_EYES: usize = 2;
/// One of this radius in pixels may be an iris round a faint pupil,
pub(super) const MIN_IRIS_RADIUS: f32 = 12.0;
/// which is tried at these shares of it.
pub(super) const PUPIL_SHARES: [f32; 3] = [0.22, 0.34, 0.5];
/// The score that pictures with no eye seldom reach. `bench.fit.iris` shifts the weights to make it so.
pub(super) const MIN_SCORE: f32 = 0.33;
/// An iris is reported from these log odds up. They are cautious, as they are fitted to many false eyes.
pub(super) const MIN_IRIS_ODDS: f32 = -1.5;
/// What those of a rolled iris lose after that, as most eyes are level.
pub(super) const ROLL_COST: f32 = 1.0;
/// More discs than this with no sure iris are dots or coins, not pupils,
pub(super) const MAX_LONE_PUPILS: usize = 2;
/// if they have this share of the best one's score.
pub(super) const LIKE_SCORE_SHARE: f32 = 0.8;
/// Between these log odds, a likelier iris makes a likelier pupil.
pub(super) const IRIS_ODDS_RANGE: [f32; 2] = [-3.0, 5.0];
/// A pupil under this share of the image's side needs more to speak for it, as small blots are common.
pub(super) const USUAL_PUPIL_SHARE: f32 = 0.05;
/// An eye of this score,
pub(super) const SURE_SCORE: f32 = 0.7;
/// whose iris has these log odds, is seldom bettered.
pub(super) const SURE_IRIS_ODDS: f32 = 0.5;
/// From these log odds up, an iris is seldom bettered by trying the eye rolled,
pub(super) const SETTLED_IRIS_ODDS: f32 = 3.0;
/// if its pupil is within this share of its radius of its centre. A lid on one side pushes it off.
pub(super) const MAX_SETTLED_OFFSET: f32 = 0.12;
/// A pupil whose middle is darker again by this share of its step may be an iris, however well it scores.
pub(super) const MAX_HOLLOW: f32 = 0.4;
/// Nanoseconds, for choosing a device: for each call,
pub(super) const CALL_COST: Cost = Cost { cpu: 45_000.0, gpu: 150_000.0 };
/// and for each pixel.
pub(super) const PIXEL_COST: Cost = Cost { cpu: 2.5, gpu: 0.25 };
