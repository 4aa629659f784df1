//! The tuned numbers of the search for an eye on the host.

use crate::engine::Cost;

/// An image up to this large is searched at full size too, where the smallest pupils show best.
pub(super) const SMALL_PIXELS: usize = 160 * 160;
/// How many rings are fitted in the smallest image,
pub(super) const MIN_CANDIDATES: usize = 4;
/// and one more for so many pixels of side, as clutter may outrank a pupil.
pub(super) const PIXELS_PER_CANDIDATE: usize = 128;
/// About a quarter of what a perfect ring gets.
pub(super) const MIN_VOTES: u32 = 120;
/// Votes added for each step up in size, as small rings arise by chance more often.
pub(super) const SIZE_BONUS: u32 = 10;
/// In radii: candidates this near all round converge on the same edge.
pub(super) const SAME_EDGE: f32 = 0.4;
/// A ring of this radius in pixels may be an iris round a faint pupil,
pub(super) const MIN_IRIS_RADIUS: f32 = 16.0;
/// which is tried at these shares of it.
pub(super) const PUPIL_SHARES: [f32; 2] = [0.33, 0.6];
/// An eye that scores less may have only a part of its pupil, as where a shadow crosses it,
pub(super) const SURE_SCORE: f32 = 0.6;
/// so pupils of these shares of its iris are tried in the middle.
pub(super) const SECOND_PUPIL_SHARES: [f32; 3] = [0.25, 0.38, 0.55];
/// One of those must score this many times as much to replace it.
pub(super) const SECOND_MARGIN: f32 = 1.2;
/// Nanoseconds, for choosing a device: for each call,
pub(super) const CALL_COST: Cost = Cost { cpu: 45_000.0, gpu: 150_000.0 };
/// and for each pixel.
pub(super) const PIXEL_COST: Cost = Cost { cpu: 2.5, gpu: 0.25 };
