//! Refining a rim: walk round it, fit the edges met, and walk again with a shorter reach.

use bytemuck::{Pod, Zeroable};

use super::{
    fit::{Sums, TERMS, weigh},
    rim::{Rim, Step, side_of},
};
use crate::{
    edges::points::{DeviceField, EdgeField},
    math::{dot, nearest},
    simt::{Kernel, LANES, Shape, Span, Thread, strided, unrolled},
};

/// How far from a rim that has nearly settled edges are sought, in pixels.
const SEARCH_REACH: f32 = 2.2;

/// How far from the final rim an edge still supports it.
const SUPPORT_REACH: f32 = 1.4;

/// No walk looks further than this.
const MAX_REACH: f32 = 15.0;

/// The [`Walk::sharpness`] of the last walk but one, which measures the scatter for the last.
const FIRST_SHARPNESS: f32 = 1.0;

/// Before the last walks, a side takes fewer steps than this.
const SAMPLED_STEPS: u32 = 36;

/// A rim to refine. One with a radius of zero stands for none.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Seed {
    pub rim: Rim,
    /// How far off it may be.
    pub reach: f32,
}

/// A refined rim. One that was given up has met nothing.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Traced {
    pub rim: Rim,
    /// Steps in the last walk.
    pub steps: u32,
    /// Those inside the image.
    pub inside: u32,
    /// Those that met an edge.
    pub met: u32,
    /// Those with other edges close by, inside the rim and outside it.
    pub flanked: [u32; 2],
    /// The edges met, each counted by how squarely it faces.
    pub facing: f32,
    pub mean_square_offset: f32,
}

/// One way round a rim.
#[derive(Clone, Copy)]
pub struct Walk {
    pub rim: Rim,
    pub reach: f32,
    /// Above zero in the last walks: an offset's weight is halved at the inverse of this squared.
    pub sharpness: f32,
}

impl Walk {
    #[inline(always)]
    pub fn steps(&self) -> u32 {
        4 * self.side_steps()
    }

    /// Until its last two walks, a large rim is sampled at every so many rows and columns.
    #[inline(always)]
    fn stride(&self) -> u32 {
        if self.sharpness > 0.0 { 1 } else { 1 + self.rim.side_steps() / SAMPLED_STEPS }
    }

    #[inline(always)]
    pub fn side_steps(&self) -> u32 {
        self.rim.side_steps() / self.stride()
    }

    /// A step, and the side that it is on.
    #[inline(always)]
    pub fn step(&self, number: u32) -> (Step, u32) {
        let side = side_of(number, self.side_steps());
        (self.rim.step(side, (number - side * self.side_steps()) * self.stride() + self.stride() / 2), side)
    }

    /// How many pixels on each side of its own a step looks at.
    #[inline(always)]
    pub fn aside(&self) -> i32 {
        nearest(self.reach + self.rim.stroke.abs() - 0.35).clamp(1, 15)
    }

    /// A bit for each pixel of a step that is an edge. Also counts the step in `sums`.
    #[inline(always)]
    pub fn edges(&self, field: &EdgeField, step: Step, side: u32, sums: &mut Sums) -> u32 {
        sums.inside += u32::from(field.contains(step.x, step.y));
        if self.sharpness <= FIRST_SHARPNESS {
            return field.edges_across(step.x, step.y, step.is_upright, -self.aside(), 2 * self.aside() as u32 + 1);
        }
        let len = 2 * self.aside() as u32 + 1;
        let edges = field.edges_across(step.x, step.y, step.is_upright, -self.aside() - 4, len + 8);
        // The outlines of a bare map may be thick, and are not their own flanks.
        let own = if field.has_points() { 0 } else { (edges & 16) >> 1 | (edges & 8 << len) << 1 };
        let (before, after) = (u32::from(edges & !own & 15 != 0), u32::from((edges & !own) >> (len + 4) != 0));
        sums.flanked[0] += if side < 2 { before } else { after };
        sums.flanked[1] += if side < 2 { after } else { before };
        edges >> 4 & ((1 << len) - 1)
    }

    /// Adds the edges of one step to `sums`, and says whether any counted.
    #[inline(always)]
    pub fn take_step(&self, field: &EdgeField, number: u32, sums: &mut Sums) -> bool {
        let (step, side) = self.step(number);
        let (mut edges, mut is_met) = (self.edges(field, step, side, sums), false);
        while edges != 0 {
            let (x, y) = step.moved(edges.trailing_zeros() as i32 - self.aside());
            let (counts, terms) = weigh(self, field.point_of(x as u32, y as u32));
            unrolled::<TERMS>(|term| sums.terms[term] += i64::from(terms[term]));
            (edges, is_met) = (edges & (edges - 1), is_met | counts);
        }
        is_met
    }
}

/// How far a rim moved, at most.
#[inline(always)]
fn movement(from: &Rim, to: &Rim) -> f32 {
    let change = |a: [f32; 2], b: [f32; 2]| (a[0] - b[0]).abs().max((a[1] - b[1]).abs());
    change(from.centre, to.centre) + change(from.oval, to.oval) + (from.radius - to.radius).abs()
}

impl Seed {
    /// Refines the rim, given a way to walk.
    ///
    /// The reach shrinks, and the rim settles. If it is well supported but fits badly, it settles
    /// again as an oval. Two last walks fit it closely.
    #[inline(always)]
    pub fn refine(&self, mut walk: impl FnMut(&Walk) -> Sums) -> Traced {
        let mut next = Walk { rim: self.rim, reach: self.reach.clamp(SEARCH_REACH, MAX_REACH), sharpness: 0.0 };
        let finishing = |rim| Walk { rim, reach: SUPPORT_REACH, sharpness: FIRST_SHARPNESS };
        // The round rim, while an oval one is tried.
        let (mut round, mut walks, mut met_before) = (None, 0, 0);
        loop {
            let Rim { radius, oval, .. } = next.rim;
            if !(radius >= 1.5 && radius <= 2.0 * self.rim.radius && dot(oval, oval) <= 0.06 * radius * radius) {
                let Some(rim) = round.take() else { return Traced::default() };
                next = finishing(rim);
            }
            let (this, sums) = (next, walk(&next));
            let (rim, mean_square_offset) = (sums.fit(&this.rim, round.is_some()), sums.mean_square_offset(&this));
            let (steps, Sums { inside, met, flanked, .. }) = (this.steps(), sums);
            next.rim = rim;
            if this.sharpness > FIRST_SHARPNESS {
                return Traced { rim, steps, inside, met, flanked, facing: sums.facing(), mean_square_offset };
            } else if this.sharpness > 0.0 {
                next.sharpness += 1.0 / (mean_square_offset + 0.005);
                continue;
            }

            // A little more than chance gives, and less before the rim has had a walk to settle in.
            let least_facing = (0.17 * inside as f32 + 6.0) * if walks == 0 { 0.8 } else { 1.0 };
            if round.is_none() && sums.facing() < least_facing {
                return Traced::default();
            } else if this.reach > SEARCH_REACH {
                next.reach = (0.6 * this.reach).max(SEARCH_REACH);
                continue;
            }
            let has_gained = met > met_before + steps / 32;
            (met_before, walks) = (met, walks + 1);
            if movement(&this.rim, &rim) > 0.4 && (walks < 2 || (has_gained && walks < 16)) {
                continue;
            }

            let share = met as f32 / steps as f32;
            next = match round {
                // Only a nearly whole rim shows that it is oval.
                Some(_) if share >= 0.85 && dot(rim.oval, rim.oval) >= 0.3 => finishing(rim),
                Some(_) => finishing(round.take().unwrap_or(rim)),
                None if share >= 0.6 && sums.facing() >= 0.3 * steps as f32 && mean_square_offset > 0.1 => {
                    (round, walks) = (Some(rim), 0);
                    Walk { rim: sums.fit(&this.rim, true), ..this }
                }
                None => finishing(rim),
            };
        }
    }
}

const THREADS: u32 = 128;

/// Refines each seed in a block of its own.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TraceRims<'a> {
    pub field: DeviceField<'a>,
    pub seeds: Span<'a, Seed>,
    pub traced: Span<'a, Traced>,
}

impl Kernel for TraceRims<'_> {
    const MAX_REGISTERS: u32 = 128;
    fn shape(&self) -> Shape {
        Shape {
            blocks: [self.seeds.len() as u32, 1],
            threads: THREADS,
            shared_words: 2 * TERMS as u32 * THREADS / LANES,
        }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (seed, field) = (self.seeds.read(thread)[thread.block()[0] as usize], self.field.read(thread));
        let traced = seed.refine(
            #[inline(always)]
            |walk| {
                let mut sums = Sums::default();
                for number in strided(thread.index(), walk.steps(), THREADS) {
                    if walk.take_step(&field, number, &mut sums) {
                        sums.met += 1;
                    }
                }
                let pair = |low: u32, high: u32| i64::from(low) | i64::from(high) << 32;
                let [steps, flanked] =
                    thread.block_sums([pair(sums.inside, sums.met), pair(sums.flanked[0], sums.flanked[1])]);
                let flanked = [flanked as u32, (flanked >> 32) as u32];
                Sums { terms: thread.block_sums(sums.terms), inside: steps as u32, met: (steps >> 32) as u32, flanked }
            },
        );
        if thread.index() == 0 {
            self.traced.cells(thread)[thread.block()[0] as usize].set(traced);
        }
    }
}
