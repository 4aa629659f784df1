//! Block matching by normalised cross-correlation (NCC), so that things may move each their own way.

use std::array;

use super::{
    signature::{BLOCKS, MAX_DETAIL, SIDE, Signature, corner},
    sketch::{HEIGHT, WIDTH},
};

/// How far a block is looked for, across and down: even numbers, under the margin.
pub(super) type SearchRange = [usize; 2];

const MARGIN: usize = 16;
const STRIDE: usize = WIDTH + 2 * MARGIN;

type Patch = [[i16; SIDE]; SIDE];

/// A signature's detail at a gain of its own, with zeros all round.
struct Padded(Vec<i16>);

impl Padded {
    fn new(signature: &Signature) -> Self {
        let mut padded = vec![0; STRIDE * (HEIGHT + 2 * MARGIN)];
        let peak = signature.detail.iter().map(|detail| detail.abs().to_bits()).max().map_or(0.0, f32::from_bits);
        let gain = MAX_DETAIL / peak.max(f32::MIN_POSITIVE * MAX_DETAIL);
        for (row, detail) in padded.chunks_mut(STRIDE).skip(MARGIN).zip(signature.detail.chunks(WIDTH)) {
            row[MARGIN..].iter_mut().zip(detail).for_each(|(whole, detail)| *whole = (detail * gain) as i16);
        }
        Self(padded)
    }

    fn patch(&self, [left, top]: [usize; 2]) -> Patch {
        array::from_fn(|y| *self.0[(top + y) * STRIDE + left..].first_chunk().expect("within the margin"))
    }

    fn block(&self, block: usize) -> Patch {
        self.patch(corner(block).map(|place| place + MARGIN))
    }

    /// The patch near a block that is most like `wanted`, and their correlation.
    fn search(&self, wanted: &Patch, block: usize, [across, down]: SearchRange) -> (Patch, f64) {
        let ([left, top], energy) = (corner(block).map(|place| place + MARGIN), dot(wanted, wanted));
        let mut best = ([left, top], 0.0);
        // Detail is smooth enough for every other place to be tried first, and then those round the best.
        for (stride, [across, down]) in [(2, [across, down]), (1, [across.min(1), down.min(1)])] {
            let [left, top] = best.0;
            for y in (top - down..=top + down).step_by(stride) {
                for x in (left - across..=left + across).step_by(stride) {
                    let patch = self.patch([x, y]);
                    let shared = dot(wanted, &patch);
                    if shared > 0.0 {
                        let correlation = shared / (energy * dot(&patch, &patch)).sqrt();
                        if correlation > best.1 {
                            best = ([x, y], correlation);
                        }
                    }
                }
            }
        }
        (self.patch(best.0), best.1)
    }
}

fn dot(first: &Patch, second: &Patch) -> f64 {
    let pairs = first.as_flattened().iter().zip(second.as_flattened());
    pairs.fold(0i32, |sum, (&a, &b)| sum.wrapping_add(i32::from(a) * i32::from(b))).into()
}

/// The mean of a figure over the blocks. Flat ones count for little, but no bright one outweighs the rest.
fn weighted_mean(signatures: [&Signature; 2], figure: impl Fn(usize) -> f64) -> f64 {
    let (mut sum, mut total) = (0.0, 0.0);
    for block in 0..BLOCKS {
        let weight: f64 =
            signatures.iter().map(|signature| signature.blocks[block]).map(|own| own.seen * own.contrast.sqrt()).sum();
        (sum, total) = (sum + weight * figure(block), total + weight);
    }
    if total > 0.0 { sum / total } else { 0.0 }
}

/// How well the blocks of one signature are found in another, from 0 to 1.
pub(super) fn similarity(first: &Signature, second: &Signature, range: SearchRange) -> f64 {
    let (wanted, searched) = (Padded::new(first), Padded::new(second));
    weighted_mean([first, second], |block| searched.search(&wanted.block(block), block, range).1)
}

/// How much more of `middle` both `ends` explain than the better one alone: a half for an even blend.
pub(super) fn blend(middle: &Signature, ends: [&Signature; 2], range: SearchRange) -> f64 {
    let (wanted, searched) = (Padded::new(middle), ends.map(Padded::new));
    weighted_mean([middle; 2], |block| {
        let wanted = wanted.block(block);
        let mut found = searched.each_ref().map(|end| end.search(&wanted, block, range));
        let weaker = usize::from(found[1].1 < found[0].1);
        let (stronger, explained) = found[1 - weaker];
        if explained == 0.0 {
            return 0.0;
        }
        // The fainter picture is found more surely once the other is out of the way.
        let gain = (dot(&wanted, &stronger) / dot(&stronger, &stronger)) as f32;
        let rest: Patch = array::from_fn(|y| {
            array::from_fn(|x| (0.5 * (f32::from(wanted[y][x]) - gain * f32::from(stronger[y][x]))) as i16)
        });
        found[weaker] = searched[weaker].search(&rest, block, range);
        found[weaker].1 * found[weaker].1 * (1.0 - explained * explained)
    })
}
