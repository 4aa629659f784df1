//! Borders of the usual shapes that sweep the picture at an even pace: a Hough transform in space and time.
//!
//! A hard wipe makes each pixel jump once, however the shots move. A shape of border orders the pixels into strips, and
//! each jump votes for its strip and its frame. A wipe is then a straight line through those votes.

use std::{array, ops::Range};

use super::{
    super::{
        params::*,
        sketch::{AREA, HEIGHT, WIDTH},
    },
    ViewedFrame,
};

const SHAPES: usize = 9;
const STRIPS: usize = 32;
/// A wipe shows in every quarter of its way, unlike something that moves about in the picture.
const QUARTER: usize = STRIPS / 4;
/// Pixels vote in tiles of two by two.
const TILES_ACROSS: usize = WIDTH / 2;
const TILES: usize = AREA / 4;

/// By shape and strip: how much more it has jumped than the whole picture, as a share of its quarter's area.
pub(super) type Votes = [[f32; STRIPS]; SHAPES];
pub(super) const NO_VOTES: Votes = [[0.0; STRIPS]; SHAPES];

/// The share of the picture that jumps just as a border passes, beyond chance.
#[derive(Clone, Copy, Default)]
pub(super) struct Sweep {
    pub mean: f32,
    /// In the quarter of the way where it is least.
    pub least: f32,
}

/// By shape and tile, its strip. The shapes are an edge that is upright, level or on either diagonal, doors that open
/// across or down, an iris, a box and the hand of a clock.
fn strips(aspect: f32) -> [[u8; TILES]; SHAPES] {
    let places: [[f32; SHAPES]; TILES] = array::from_fn(|tile| {
        let x = (4 * (tile % TILES_ACROSS) + 2) as f32 / WIDTH as f32 - 1.0;
        let y = (4 * (tile / TILES_ACROSS) + 2) as f32 / HEIGHT as f32 - 1.0;
        let [upright, level, rising, falling] = [x, y, 0.5 * (x + y), 0.5 * (x - y)].map(|own| 0.5 * (own + 1.0));
        let iris = libm::hypotf(aspect * x, y) / libm::hypotf(aspect, 1.0);
        let clock = 0.5 + libm::atan2f(aspect * x, y) / std::f32::consts::TAU;
        [upright, level, rising, falling, x.abs(), y.abs(), iris, x.abs().max(y.abs()), clock]
    });
    array::from_fn(|shape| array::from_fn(|tile| ((places[tile][shape] * STRIPS as f32) as u8).min(STRIPS as u8 - 1)))
}

/// The sums of a figure of the pixels, over each tile.
fn by_tile(pixels: &[f32]) -> [f32; TILES] {
    array::from_fn(|tile| {
        let at = 2 * (tile / TILES_ACROSS * WIDTH + tile % TILES_ACROSS);
        pixels[at] + pixels[at + 1] + pixels[at + WIDTH] + pixels[at + WIDTH + 1]
    })
}

/// From 0 to 1, how far each pixel's step into a frame exceeds those shortly before and after. Zero where it is hidden.
fn jumps(frames: &[ViewedFrame], at: usize) -> Vec<f32> {
    let levels = |at: usize| &frames[at.min(frames.len() - 1)].signature.sketch.0;
    let steps = |at: usize| levels(at).iter().zip(levels(at.saturating_sub(1))).map(|(to, from)| (to - from).abs());
    let noise = (JUMP_NOISE * frames[frames.len() - 1].frame.grey_level) as f32;
    let beside = steps(at.saturating_sub(JUMP_GAP)).zip(steps(at + JUMP_GAP));
    steps(at).zip(beside).map(|(own, (before, after))| ((own - before.max(after)) / (own + noise)).max(0.0)).collect()
}

/// Gives each of one frame or more the sum of the votes up to it.
pub(super) fn vote(frames: &mut [ViewedFrame]) {
    let ViewedFrame { frame, signature, .. } = &frames[0];
    let strips = strips(frame.thumbnail.width as f32 / frame.thumbnail.height as f32);
    let by_strip = |tiles: &[f32; TILES]| {
        let mut sums = NO_VOTES;
        for (tile, value) in tiles.iter().enumerate() {
            (0..SHAPES).for_each(|shape| sums[shape][usize::from(strips[shape][tile]) % STRIPS] += value);
        }
        sums
    };
    let seen = by_tile(&Vec::from_iter(signature.sketch.0.iter().map(|level| f32::from(!level.is_nan()))));
    let (areas, area) = (by_strip(&seen), seen.iter().sum::<f32>().max(1.0));
    let quarters: [[f32; 4]; SHAPES] = areas.map(|own| {
        array::from_fn(|quarter| own[QUARTER * quarter..][..QUARTER].iter().sum::<f32>().max(LEAST_QUARTER * area))
    });
    for at in 1..frames.len() {
        let jumps = by_tile(&jumps(frames, at));
        let (own, usual, earlier) = (by_strip(&jumps), jumps.iter().sum::<f32>() / area, frames[at - 1].votes);
        frames[at].votes = array::from_fn(|shape| {
            array::from_fn(|strip| {
                let excess = own[shape][strip] - usual * areas[shape][strip];
                earlier[shape][strip] + excess / quarters[shape][strip / QUARTER]
            })
        });
    }
}

/// The clearest sweep from the first of some frames to the last, of those that exceed `least` in every quarter.
pub(super) fn sweep(frames: &[ViewedFrame], least: f32) -> Option<Sweep> {
    let (length, mut best) = (frames.len() - 1, None::<Sweep>);
    for is_reversed in [false, true] {
        let quarter = |shape: usize, quarter: usize| {
            let votes = (QUARTER * quarter..QUARTER * (quarter + 1)).map(|strip| {
                let order = if is_reversed { STRIPS - 1 - strip } else { strip };
                let [from, to] = [order * length / STRIPS, ((order + 1) * length).div_ceil(STRIPS)];
                frames[to].votes[shape][strip] - frames[from].votes[shape][strip]
            });
            Some(votes.sum::<f32>()).filter(|&share| share > least)
        };
        let of_shape = |shape| {
            let shares = [quarter(shape, 1)?, quarter(shape, 2)?, quarter(shape, 0)?, quarter(shape, 3)?];
            Some(Sweep { mean: 0.25 * shares.iter().sum::<f32>(), least: shares.into_iter().fold(f32::MAX, f32::min) })
        };
        best = (0..SHAPES).filter_map(of_shape).chain(best).max_by(|a, b| a.mean.total_cmp(&b.mean));
    }
    best
}

/// The starts and ends of the spans that a border may sweep, the clearest first.
pub(super) fn swept_spans(frames: &[ViewedFrame], within: Range<usize>) -> Vec<[usize; 2]> {
    let mut found = Vec::new();
    for start in within.clone() {
        for end in SWEEP_LENGTHS.map(|length| start + length).take_while(|&end| end < within.end) {
            let own = sweep(&frames[start..=end], LEAST_QUARTER_SWEEP).filter(|own| own.mean > LEAST_SWEEP);
            found.extend(own.map(|own| (own.mean, [start, end])));
        }
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0));
    found.into_iter().map(|(_, span)| span).collect()
}
