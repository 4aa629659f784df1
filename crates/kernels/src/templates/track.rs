//! Refining a placement: look for an edge from each mark, fit, and look again with a shorter reach.

use bytemuck::{Pod, Zeroable};

use super::fit::{Bounds, Mark, Placement, Sums, TALLIES, TERMS, weigh};
use crate::{
    plane::DevicePlane,
    sample::{normal_search::Eye, pyramid::Mixable},
    simt::{Kernel, LANES, Shape, Span, Thread, strided, unrolled},
};

/// The reach of the last passes, in pixels.
const LAST_REACH: f32 = 1.75;

/// How placements are refined in one image.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Course {
    pub eye: Eye,
    pub bounds: Bounds,
    /// The whole weight of the marks.
    pub weight: f32,
    /// How far off a placement may start.
    pub reach: f32,
    /// A placement is given up if less than this share of its marks sees an edge in reach.
    pub least_share: f32,
    /// It has settled when it moves less than this.
    pub settled: f32,
    /// How strongly the last passes discount the edges that fit badly.
    pub sharpness: f32,
    pub max_passes: u32,
}

/// A placement, and the shares of its marks that the image bears out. One that was given up has none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Tracked {
    pub placement: Placement,
    /// Which peak it came from.
    pub origin: u32,
    /// The share with an edge in place: within about a pixel and 20 degrees.
    pub met: f32,
    /// The part of `met` whose contrast is reversed.
    pub reversed: f32,
    /// The share with an edge within about half a pixel and 12 degrees.
    pub exact: f32,
    /// How many other edges a mark sees close by.
    pub crowd: f32,
}

impl Course {
    /// Refines a placement, given a way to make a pass with a reach and a sharpness.
    #[inline(always)]
    pub fn follow(&self, start: Tracked, mut pass: impl FnMut(&Placement, [f32; 2]) -> Sums) -> Tracked {
        let (mut placement, mut reach, mut passes) = (start.placement, self.reach, 0);
        loop {
            let is_last_reach = reach <= LAST_REACH;
            let sums = pass(&placement, [reach, if is_last_reach { self.sharpness } else { 0.0 }]);
            let ([in_reach, met, reversed, exact, crowd], (fitted, movement)) =
                (sums.shares(self.weight), sums.fit(&placement, &self.bounds));
            if !(in_reach >= self.least_share && movement < 16.0) {
                return Tracked::default();
            }
            (placement, passes) = (fitted, passes + 1);
            if (is_last_reach && movement < self.settled) || passes == self.max_passes {
                return Tracked { placement, met, reversed, exact, crowd, ..start };
            }
            let next = if 0.5 * reach > 2.0 * movement { 0.5 * reach } else { 2.0 * movement };
            reach = if next <= LAST_REACH || passes + 2 >= self.max_passes {
                LAST_REACH
            } else if next < reach {
                next
            } else {
                reach
            };
        }
    }
}

/// Refines each placement in a block of its own.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Track<'a, T> {
    pub plane: DevicePlane<'a, T>,
    pub course: Course,
    pub marks: Span<'a, Mark>,
    pub tracked: Span<'a, Tracked>,
}

impl<T: Mixable> Kernel for Track<'_, T> {
    const MAX_REGISTERS: u32 = 168;

    fn shape(&self) -> Shape {
        let threads = (self.marks.len() as u32).next_multiple_of(LANES).min(256);
        Shape { blocks: [self.tracked.len() as u32, 1], threads, shared_words: 2 * TERMS as u32 * threads / LANES }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (plane, marks) = (self.plane.read(thread), self.marks.read(thread));
        let slot = &self.tracked.cells(thread)[thread.block()[0] as usize];
        let tracked = self.course.follow(
            slot.get(),
            #[inline(always)]
            |placement, focus| {
                let mut sums = Sums::default();
                for index in strided(thread.index(), marks.len() as u32, thread.count()) {
                    let mark = &marks[index as usize];
                    let aim = placement.aim(mark);
                    let (is_inside, sighting) =
                        (aim.is_inside([plane.width(), plane.height()]), aim.sight(&plane, self.course.eye, focus[0]));
                    let (terms, tallies) = weigh(mark, is_inside, sighting, focus);
                    unrolled::<TERMS>(|term| sums.terms[term] += i64::from(terms[term]));
                    unrolled::<TALLIES>(|tally| sums.tallies[tally] += i64::from(tallies[tally]));
                }
                Sums { terms: thread.block_sums(sums.terms), tallies: thread.block_sums(sums.tallies) }
            },
        );
        // Every thread read the slot before the barriers of the first pass.
        if thread.index() == 0 {
            slot.set(tracked);
        }
    }
}
