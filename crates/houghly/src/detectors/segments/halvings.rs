//! Halvings of a binary map, in which lines that are too thick to be thinned become thin enough.

use houghly_kernels::edges::points::EdgeField;

use crate::{allocate::Grow, cpu::bits::words_of};

/// The even bits of a word, side by side.
fn even_bits(word: u64) -> u32 {
    let steps = [
        (1, 0x3333_3333_3333_3333),
        (2, 0x0f0f_0f0f_0f0f_0f0f),
        (4, 0x00ff_00ff_00ff_00ff),
        (8, 0x0000_ffff_0000_ffff),
        (16, !0),
    ];
    steps.iter().fold(word & 0x5555_5555_5555_5555, |bits, (shift, mask)| (bits | bits >> shift) & mask) as u32
}

/// A map of half the size, whose pixel is set if all of its four are, unless it is blank. Thin lines and clutter vanish.
pub(super) fn halve<'a>(map: &EdgeField, words: &'a mut Vec<u32>) -> Option<EdgeField<'a>> {
    let (width, height) = (map.width / 2, map.height / 2);
    let stride = 2 * width.div_ceil(64);
    words.clear();
    for y in 0..height as usize {
        let both = words_of(*map, 2 * y).zip(words_of(*map, 2 * y + 1));
        words.extend_or_unwind(both.map(|(above, below)| above & below).map(|both| even_bits(both & both >> 1)));
        words.resize_or_unwind((y + 1) * stride as usize, 0);
    }
    words.iter().any(|&word| word != 0).then_some(EdgeField { words, stride, width, height, firsts: &[], points: &[] })
}
