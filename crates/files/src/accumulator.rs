//! The Hough accumulator as a picture.

use houghly::Accumulator;

/// Colours the votes from black through red and yellow to white at the highest peak.
///
/// The result is RGB, with a row for each angle and a column for each distance.
pub fn draw_accumulator(accumulator: &Accumulator) -> Vec<u8> {
    let most = accumulator.votes.iter().copied().max().unwrap_or(0).max(1) as f32;
    let heat = |&votes: &u32| {
        // Without the root, everything but the few peaks would be nearly black.
        let level = 3.0 * (votes as f32 / most).sqrt();
        // Each channel rises over its own third of the range; the cast clamps it elsewhere.
        [0.0, 1.0, 2.0].map(|start| (255.0 * (level - start)).round() as u8)
    };
    accumulator.votes.iter().flat_map(heat).collect()
}
