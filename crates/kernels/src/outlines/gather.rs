//! The outline search on a GPU.

use super::{Area, BORDER, CELL, Group, Hit, KeyFormat, Point, RUN, each_place};
use crate::{
    list::JobList,
    simt::{Kernel, LANES, Shape, Span, Thread, unrolled},
};

/// Lists the hits. A thread takes a cell and a group, with four places to a word.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Gather<'a> {
    pub area: Area,
    /// Four copies of the evidence, each starting a byte later, so that any four pixels are a word.
    pub copies: Span<'a, u32>,
    pub points: Span<'a, Point>,
    pub groups: Span<'a, Group>,
    /// The first group of this launch.
    pub first: u32,
    pub hits: JobList<'a, Hit>,
}

const THREADS: u32 = 2 * LANES;

impl Gather<'_> {
    pub const MAX_GROUPS: u32 = 65_535;

    #[inline(always)]
    fn cells(&self) -> [u32; 2] {
        let [across, down] = self.area.places();
        [across.div_ceil(CELL[0]), down.div_ceil(CELL[1])]
    }
}

/// The sums of one outline in a cell. Each word holds two: the first and third of a row, or
/// the second and fourth.
#[inline(always)]
fn sums(area: Area, copies: &[u32], [left, top]: [i32; 2], points: &[Point], format: KeyFormat) -> [[u32; 8]; 2] {
    let (mut even, mut odd, mut points_left) = ([0u32; 8], [0u32; 8], points.len());
    let (row_words, copy_words) = (area.stride() as usize / 4, copies.len() / 4);
    for run in points.chunks(RUN) {
        let mut sums = [0; 8];
        let mut add = |point: Point| {
            // A point that is far out reads the blank corner, so that no branch holds up the loads.
            let byte = area.locate([left, top], point).unwrap_or(0);
            let word = byte % 4 * copy_words + byte / 4;
            // SAFETY: `locate` leaves a border's width and height before the end of the copy.
            unrolled::<8>(|row| sums[row] += unsafe { *copies.get_unchecked(word + row * row_words) });
        };
        let (fours, rest) = run.as_chunks::<4>();
        for four in fours {
            unrolled::<4>(
                #[inline(always)]
                |index| add(four[index]),
            );
        }
        for &point in rest {
            add(point);
        }
        unrolled::<8>(|row| {
            even[row] += sums[row] & 0x00ff_00ff;
            odd[row] += sums[row] >> 8 & 0x00ff_00ff;
        });
        points_left -= run.len();
        let greater_half = |pair: u32| (pair & 0xffff).max(pair >> 16);
        if format.gives_up(
            points_left,
            #[inline(always)]
            || {
                let mut most = 0;
                unrolled::<8>(
                    #[inline(always)]
                    |row| most = most.max(greater_half(even[row])).max(greater_half(odd[row])),
                );
                most
            },
        ) {
            break;
        }
    }
    [even, odd]
}

/// The greatest key of a group at each place of a cell.
#[inline(always)]
pub(super) fn keys(
    area: Area,
    copies: &[u32],
    points: &[Point],
    corner: [i32; 2],
    group: &Group,
    format: KeyFormat,
) -> [[u32; 4]; 8] {
    assert!(copies.len() == area.plane_len());
    let mut keys = [[0; 4]; 8];
    for member in 0..group.members {
        let sums = sums(area, copies, corner, group.points(points, member), format);
        each_place(
            #[inline(always)]
            |x, y| {
                let sum = sums[x % 2][y] >> (x / 2 * 16) & 0xffff;
                keys[y][x] = keys[y][x].max(sum << format.member_bits | format.tag(member));
            },
        );
    }
    keys
}

impl Kernel for Gather<'_> {
    const MAX_REGISTERS: u32 = 128;

    fn shape(&self) -> Shape {
        let [across, down] = self.cells();
        let groups = (self.groups.len() as u32 - self.first).min(Self::MAX_GROUPS);
        Shape { blocks: [(across * down).div_ceil(THREADS), groups], threads: THREADS, shared_words: 0 }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        const { assert!(BORDER[0] >= CELL[0] && BORDER[1] >= CELL[1]) };
        let (area, cell, [across, down]) = (self.area, thread.global_index(), self.cells());
        if cell >= across * down {
            return;
        }
        let corner = [cell % across * CELL[0], cell / across * CELL[1]].map(|at| at as i32 - area.margin as i32);
        let group = self.groups.read(thread)[(self.first + thread.block()[1]) as usize];
        let keys = keys(area, self.copies.read(thread), self.points.read(thread), corner, &group, KeyFormat::WHOLE);
        area.hits(
            corner,
            &group,
            #[inline(always)]
            |x, y| keys[y][x],
            #[inline(always)]
            |hit| self.hits.push(thread, hit),
        );
    }
}

/// Makes the other three of [`Gather`]'s copies from the first.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ShiftCopies<'a> {
    pub copies: Span<'a, u32>,
}

impl Kernel for ShiftCopies<'_> {
    fn shape(&self) -> Shape {
        Shape::covering((self.copies.len() / 4) as u32, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (words, len, index) = (self.copies.cells(thread), self.copies.len() / 4, thread.global_index() as usize);
        if index < len {
            let both = u64::from(words[index].get()) | u64::from(words[(index + 1) % len].get()) << 32;
            unrolled::<3>(|copy| words[(copy + 1) * len + index].set((both >> (8 * (copy + 1))) as u32));
        }
    }
}
