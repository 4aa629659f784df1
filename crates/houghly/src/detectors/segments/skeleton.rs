//! Skeletonises the thick lines of a binary map, which runs can follow.
//!
//! This is Guo and Hall's thinning, 32 pixels at a time. It keeps to the surroundings of solid
//! blocks of three by three, so thin lines stay as they are.

use houghly_kernels::edges::points::EdgeField;

use crate::allocate::Grow;

/// Each round takes about a pixel from each side. These are enough for the thickest line at any angle.
const ROUNDS: usize = 12;

/// The words of a map.
#[derive(Clone, Copy)]
struct Words<'a> {
    words: &'a [u32],
    stride: usize,
}

impl Words<'_> {
    /// For each pixel of a word, its neighbours clockwise from the one above.
    fn neighbours(self, index: usize) -> [u32; 8] {
        let column = index % self.stride;
        let row = |index: usize| {
            let Some(&word) = self.words.get(index) else { return [0; 3] };
            let before = if column > 0 { self.words[index - 1] } else { 0 };
            let after = if column + 1 < self.stride { self.words[index + 1] } else { 0 };
            [word << 1 | before >> 31, word, word >> 1 | after << 31]
        };
        let [above, level, below] = [index.wrapping_sub(self.stride), index, index + self.stride].map(row);
        [above[1], above[2], level[2], below[2], below[1], below[0], level[0], above[0]]
    }

    /// The pixels of a word whose neighbours are all set too.
    fn eroded(self, index: usize) -> u32 {
        let at = |index: usize| self.words.get(index).copied().unwrap_or(0);
        // Nearly every word of a thin map fails on these few pixels, which are quick to reach.
        let column = at(index) & at(index.wrapping_sub(self.stride)) & at(index + self.stride);
        if column & (column << 1 | 1) & (column >> 1 | 1 << 31) == 0 {
            return 0;
        }
        self.neighbours(index).iter().fold(column, |all, neighbour| all & neighbour)
    }

    /// The pixels of a word that are set or have a neighbour set.
    fn dilated(self, index: usize) -> u32 {
        self.neighbours(index).iter().fold(self.words[index], |any, neighbour| any | neighbour)
    }
}

/// In which places at least one, at least two, and all of four words are set.
fn tally([a, b, c, d]: [u32; 4]) -> [u32; 3] {
    [a | b | c | d, a & b | c & d | (a | b) & (c | d), a & b & c & d]
}

/// The pixels that face one way, and whose loss neither cuts a line nor shortens it.
fn removable([n, ne, e, se, s, sw, w, nw]: [u32; 8]) -> u32 {
    let [has_branch, has_branches, _] = tally([!n & (ne | e), !e & (se | s), !s & (sw | w), !w & (nw | n)]);
    let [_, two, all] = tally([nw | n, ne | e, se | s, sw | w]);
    let [_, other_two, other_all] = tally([n | ne, e | se, s | sw, w | nw]);
    has_branch & !has_branches & two & other_two & !(all & other_all) & !((s | sw | !nw) & w)
}

#[derive(Default)]
pub(super) struct Skeletoniser {
    words: Vec<u32>,
    /// The index of each word with pixels that may go, and those pixels.
    thick: Vec<(usize, u32)>,
    /// The words that a pass makes, before they replace those it reads.
    next: Vec<u32>,
}

impl Skeletoniser {
    /// The map with its thick lines thinned, if it has any.
    pub fn skeleton<'a>(&'a mut self, map: &EdgeField<'a>) -> Option<EdgeField<'a>> {
        let (Self { words, thick, next }, stride) = (self, map.stride as usize);
        let whole = Words { words: &map.words[..stride * map.height as usize], stride };
        let indices = 0..whole.words.len();
        indices.clone().find(|&index| whole.eroded(index) != 0)?;
        words.clear();
        words.extend_or_unwind(indices.clone().map(|index| whole.eroded(index)));
        next.clear();
        next.extend_or_unwind(indices.clone().map(|index| Words { words, stride }.dilated(index)));
        // Dilating once more takes in the steps of a slanted line's sides.
        let near_solid = |index| (index, whole.words[index] & Words { words: next, stride }.dilated(index));
        thick.clear();
        thick.extend_or_unwind(indices.map(near_solid).filter(|&(_, pixels)| pixels != 0));

        words.clear();
        words.extend_from_slice_or_unwind(map.words);
        for half_turn in [0, 4].into_iter().cycle().take(2 * ROUNDS) {
            crate::checkpoint();
            next.clear();
            next.extend_or_unwind(thick.iter().map(|&(index, pixels)| {
                let mut neighbours = Words { words: &words[..whole.words.len()], stride }.neighbours(index);
                neighbours.rotate_left(half_turn);
                words[index] & !(pixels & removable(neighbours))
            }));
            thick.iter().zip(&*next).for_each(|(&(index, _), &word)| words[index] = word);
        }
        Some(EdgeField { words, ..*map })
    }
}
