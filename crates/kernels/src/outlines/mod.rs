//! The outline search: for every outline of a bank and every place, the sum of the evidence under
//! the outline's points.
//!
//! This is Strzodka, Ihrke and Magnor's form of the generalized Hough transform, and Askari's gather
//! (FPHT) when the outlines are circles. With a channel of evidence for each direction, it counts
//! Lucena's gated votes. No accumulator is kept: places are grouped into cells and outlines into
//! groups, and each group reports the peaks in a cell that reach its threshold.

pub mod bounds;
pub mod directions;
pub mod fade;
pub mod gather;
pub mod map;

use bytemuck::{Pod, Zeroable};

use crate::simt::{LANES, unrolled};

/// The width and height of a cell of places.
pub const CELL: [u32; 2] = [4, 8];

/// Evidence has a blank border this wide and high, as large as the places that are summed together.
pub const BORDER: [u32; 2] = [CELL[0] * LANES, CELL[1]];

/// Evidence is at most this, so that a run of points sums within a byte.
pub const MAX_EVIDENCE: u8 = 7;
pub const RUN: usize = (u8::MAX / MAX_EVIDENCE) as usize;

/// A key is 16 bits: a sum, and below it this many that tell the outlines of a group apart.
pub const MEMBER_BITS: u32 = 5;
pub const MAX_MEMBERS: u32 = 1 << MEMBER_BITS;

/// The most points that an outline may have, so that its sum fits a key.
pub const MAX_POINTS: usize = (u16::MAX >> MEMBER_BITS) as usize / MAX_EVIDENCE as usize;

/// One point of an outline, relative to the outline's place.
#[repr(C, align(8))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Point {
    pub x: i32,
    pub y: i16,
    /// Which channel of the evidence it reads.
    pub channel: u16,
}

/// Outlines of equal length that follow each other in the bank. At a place, only the best counts.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct Group {
    /// Where its points start in the bank.
    pub first_point: u32,
    /// The number in the bank of its first outline.
    pub first_outline: u32,
    pub members: u32,
    /// Points in each outline.
    pub len: u32,
    /// The least sum that is reported.
    pub threshold: u32,
}

impl Group {
    #[inline(always)]
    pub fn points<'a>(&self, bank: &'a [Point], member: u32) -> &'a [Point] {
        &bank[(self.first_point + member * self.len) as usize..][..self.len as usize]
    }

    /// What a member adds to its shifted sum to make a key, so that the first of equals is greatest.
    #[inline(always)]
    pub fn tag(member: u32) -> u32 {
        KeyFormat::WHOLE.tag(member)
    }
}

/// How a group's keys are made.
#[derive(Clone, Copy)]
pub struct KeyFormat {
    /// The bits below the sum. A lone outline needs none.
    pub member_bits: u32,
    /// A sum that cannot reach this may be left unfinished.
    pub least_sum: u32,
}

impl KeyFormat {
    pub const WHOLE: Self = Self { member_bits: MEMBER_BITS, least_sum: 0 };

    #[inline(always)]
    pub fn tag(&self, member: u32) -> u32 {
        (1 << self.member_bits) - 1 - member
    }

    /// Whether to leave some sums unfinished, with so many points to go. `most` gives the greatest.
    #[inline(always)]
    pub fn gives_up(&self, points_left: usize, most: impl FnOnce() -> u32) -> bool {
        let needed = self.least_sum.saturating_sub(points_left as u32 * u32::from(MAX_EVIDENCE));
        needed > 0 && most() < needed
    }
}

/// A place that none beside it in its cell beats. Of equal ones, the first row by row wins.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
pub struct Hit {
    pub sum: u16,
    /// The mean sum over the cell, which shows what chance gives there.
    pub ground: u16,
    pub outline: u32,
    pub x: i32,
    pub y: i32,
}

/// The layout of the evidence, and the places to search.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Area {
    /// The image's size. Each channel adds [`BORDER`] on every side.
    pub size: [u32; 2],
    pub channels: u32,
    /// Places reach this far outside the image.
    pub margin: u32,
    /// The evidence outside the image.
    pub blank: u32,
    /// The least sum that any group reports.
    pub threshold: u32,
    /// The most hits that a group reports in a cell.
    pub hits_per_cell: u32,
}

impl Area {
    #[inline(always)]
    pub fn stride(&self) -> u32 {
        // An odd number of cache lines spreads the rows over the whole cache.
        ((self.size[0] + 2 * BORDER[0]).div_ceil(64) | 1) * 64
    }

    /// Rows in a channel. The border below one channel is the border above the next.
    #[inline(always)]
    pub fn channel_rows(&self) -> u32 {
        self.size[1] + BORDER[1]
    }

    /// Bytes of evidence.
    #[inline(always)]
    pub fn plane_len(&self) -> usize {
        self.stride() as usize * (self.channels * self.channel_rows() + BORDER[1]) as usize
    }

    /// Places across and down.
    #[inline(always)]
    pub fn places(&self) -> [u32; 2] {
        [self.size[0] + 2 * self.margin, self.size[1] + 2 * self.margin]
    }

    pub fn place_count(&self) -> usize {
        self.places()[0] as usize * self.places()[1] as usize
    }

    /// Where in the evidence a point lies for the place `corner`, unless it is so far out that it is
    /// blank for all the places within [`BORDER`] from there.
    #[inline(always)]
    pub fn locate(&self, corner: [i32; 2], point: Point) -> Option<usize> {
        let x = (corner[0] + point.x + BORDER[0] as i32) as u32;
        let y = (corner[1] + i32::from(point.y) + BORDER[1] as i32) as u32;
        let row = y.wrapping_add(u32::from(point.channel) * self.channel_rows());
        ((x < self.size[0] + BORDER[0]) & (y < self.channel_rows()))
            .then(|| row as usize * self.stride() as usize + x as usize)
    }

    #[inline(always)]
    pub fn least_sum(&self, group: &Group) -> u32 {
        group.threshold.max(self.threshold).max(1)
    }

    /// Reports the hits of a cell, best first, given the group's greatest key at each of its places.
    #[inline(always)]
    pub fn hits(
        &self,
        [left, top]: [i32; 2],
        group: &Group,
        key_at: impl Fn(usize, usize) -> u32,
        mut report: impl FnMut(Hit),
    ) {
        let [right, bottom] = [self.size[0] + self.margin, self.size[1] + self.margin].map(|end| end as i32);
        // A rank is a sum, a place counted backwards, and a tag.
        let (mut ranks, mut total, mut most) = ([[0; 4]; 8], 0, 0);
        each_place(
            #[inline(always)]
            |x, y| {
                let (key, is_place) = (key_at(x, y), (left + (x as i32) < right) & (top + (y as i32) < bottom));
                let (sum, backwards) = (key >> MEMBER_BITS, (31 - (4 * y + x)) as u32);
                ranks[y][x] = if is_place { ((sum << 5 | backwards) << MEMBER_BITS) + key % MAX_MEMBERS } else { 0 };
                (total, most) = (total + sum, most.max(ranks[y][x]));
            },
        );
        let least = self.least_sum(group) << (5 + MEMBER_BITS);
        if most < least {
            return;
        }
        let (mut across, mut peaks) = (ranks, ranks);
        each_place(
            #[inline(always)]
            |x, y| across[y][x] = ranks[y][x].max(ranks[y][x.saturating_sub(1)]).max(ranks[y][(x + 1).min(3)]),
        );
        each_place(
            #[inline(always)]
            |x, y| {
                let around = across[y][x].max(across[y.saturating_sub(1)][x]).max(across[(y + 1).min(7)][x]);
                peaks[y][x] = if ranks[y][x] == around { around } else { 0 };
            },
        );
        let mut count = 0;
        while most >= least && count < self.hits_per_cell {
            let place = 31 - (most >> MEMBER_BITS & 31) as i32;
            report(Hit {
                sum: (most >> (5 + MEMBER_BITS)) as u16,
                ground: (total / 32) as u16,
                outline: group.first_outline + Group::tag(most % MAX_MEMBERS),
                x: left + place % 4,
                y: top + place / 4,
            });
            let reported = most;
            (most, count) = (0, count + 1);
            each_place(
                #[inline(always)]
                |x, y| most = most.max(if peaks[y][x] < reported { peaks[y][x] } else { 0 }),
            );
        }
    }
}

#[inline(always)]
fn each_place(mut body: impl FnMut(usize, usize)) {
    unrolled::<8>(
        #[inline(always)]
        |y| {
            unrolled::<4>(
                #[inline(always)]
                |x| body(x, y),
            )
        },
    );
}

crate::entries! {
    outlines_shift & outlines_shift_jobs: gather::ShiftCopies<'a>,
    outlines_gather & outlines_gather_jobs: gather::Gather<'a>,
    outlines_mark & outlines_mark_jobs: directions::MarkDirections<'a>,
    outlines_weigh & outlines_weigh_jobs: directions::WeighDirections<'a>,
    outlines_fade: fade::FadeEdges<'a>,
    outlines_raise: map::RaiseMap<'a>,
    outlines_peaks: map::ListPeaks<'a>,
    outlines_pool: bounds::PoolEvidence<'a>,
    outlines_bound: bounds::BoundJobs<'a>,
    outlines_choose: bounds::ChooseJobs<'a>,
}
