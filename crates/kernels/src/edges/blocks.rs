//! JPEG's blocks. Heavy compression leaves smooth shading as small steps on a lattice, which are no edges.
//!
//! A crop moves the lattice, so the flat cells of the whole image vote for its phase. It then counts only where the steps
//! round about keep to it.

use bytemuck::{Pod, Zeroable};

use super::{
    order::Lanes,
    params::*,
    statistics::{Statistics, place},
};
use crate::{
    math::nearest,
    plane::{Level, Plane, Value},
    simt::unrolled,
};

/// The pixels that hold the steps into those of a block, and one more on each side.
const PROBED: usize = BLOCK as usize + 3;

/// The small steps at one phase of one axis.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Tally {
    pub steps: u32,
    /// Their sum, in half levels.
    pub heights: u32,
    /// A bit for each line of the lattice that has one, modulo 32.
    pub lines: u32,
}

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        self.steps += other.steps;
        self.heights = self.heights.wrapping_add(other.heights);
        self.lines |= other.lines;
    }
}

/// For each phase across, and then each down.
pub type Tallies = [Tally; 2 * BLOCK as usize];

/// The phase at which most of a cell's steps across lie, and the same down: four bits each, from 1, or 0 if there are none.
pub type Phases = u8;

/// Gives `add` the steps of a cell at its commonest phase on each axis, with their index in [`Tallies`]. `level` is one
/// of an 8-bit image, in the plane's units.
#[inline(always)]
pub fn measure<R: Level>(
    lanes: &impl Lanes,
    plane: &Plane<R>,
    cell: [u32; 2],
    level: f32,
    mut add: impl FnMut(usize, Tally),
) -> Phases {
    // Each lane takes a block's length and the pixels round it. Even lanes go across, and odd ones down.
    let size = [plane.width(), plane.height()];
    let pixels: [_; PROBED] = lanes.gather(
        #[inline(always)]
        |lane| {
            let ([x, y], mut pixels) = (place(cell, lane, size), [R::default(); PROBED]);
            let (left, top) = (x / BLOCK * BLOCK - 2, y / BLOCK * BLOCK - 2);
            if lane % 2 == 1 {
                unrolled::<PROBED>(
                    #[inline(always)]
                    |index| pixels[index] = plane.at(x, top + index as i32),
                );
            } else if let Some(inside) = plane.row(y).get(left as usize..).and_then(<[R]>::first_chunk) {
                pixels = *inside;
            } else {
                unrolled::<PROBED>(
                    #[inline(always)]
                    |index| pixels[index] = plane.at(left + index as i32, y),
                );
            }
            pixels
        },
    );
    // By how much its greatest step exceeds those on each side, with that step's phase in the float's last bits.
    let greatest = lanes.each(
        #[inline(always)]
        |lane| {
            let (mut steps, mut greatest) = ([0.0; PROBED - 1], 0);
            unrolled::<{ PROBED - 1 }>(
                #[inline(always)]
                |index| steps[index] = (pixels[index + 1][lane].value() - pixels[index][lane].value()).to_f32(),
            );
            unrolled::<{ BLOCK as usize }>(
                #[inline(always)]
                |phase| {
                    let (before, own, after) = (steps[phase], steps[phase + 1], steps[phase + 2]);
                    let is_peak = (own.abs() > before.abs()) & (own.abs() > after.abs());
                    let excess = (2.0 * own - (before + after)).abs().to_bits() as i32 & -BLOCK | phase as i32;
                    greatest = greatest.max(if is_peak { excess } else { 0 });
                },
            );
            greatest
        },
    );
    let halves = lanes.each(|lane| f32::from_bits((greatest[lane] & -BLOCK) as u32) / level);
    let indices = lanes.each(|lane| {
        let is_small = (halves[lane] >= BLOCK_HEIGHTS[0]) & (halves[lane] <= BLOCK_HEIGHTS[1]);
        if is_small { lane as i32 % 2 * BLOCK + (greatest[lane] & (BLOCK - 1)) } else { -1 }
    });
    if lanes.count(|lane| indices[lane] >= 0) == 0 {
        return 0;
    }
    let mut phases = 0;
    for axis in 0..2 {
        let (mut steps, mut index) = (0, 0);
        for other in axis * BLOCK..(axis + 1) * BLOCK {
            let count = lanes.count(|lane| indices[lane] == other);
            (steps, index) = if count > steps { (count, other) } else { (steps, index) };
        }
        if steps > 0 {
            let height = |lane: usize| nearest(if indices[lane] == index { halves[lane] } else { 0.0 });
            let line = |lane: usize| {
                let [x, y] = place(cell, lane, size);
                i32::from(indices[lane] == index) << (if axis == 0 { x } else { y } / BLOCK % 32)
            };
            let (heights, lines) = (lanes.fold(height, |a, b| a + b), lanes.fold(line, |a, b| a | b));
            add(index as usize, Tally { steps, heights: heights as u32, lines: lines as u32 });
            phases |= (index % BLOCK + 1) << (4 * axis);
        }
    }
    phases as Phases
}

/// The lattice of a blocky image.
#[derive(Clone, Copy)]
pub struct Lattice {
    phases: Phases,
    /// What its steps count as having been rounded to, in levels.
    pub quantum: f32,
}

impl Lattice {
    #[inline(always)]
    pub fn find(tallies: &Tallies) -> Option<Self> {
        let (mut phases, mut steps, mut heights, mut lines, mut rivals) = (0, 0, 0, 0, 0);
        unrolled::<2>(
            #[inline(always)]
            |axis| {
                let (of_axis, mut best, mut most, mut rival) = (&tallies[axis * BLOCK as usize..], 0, 0, 0);
                for (phase, tally) in of_axis[..BLOCK as usize].iter().enumerate() {
                    rival = rival.max(tally.steps.min(most));
                    (best, most) = if tally.steps > most { (phase, tally.steps) } else { (best, most) };
                }
                phases |= (best as Phases + 1) << (4 * axis);
                (steps, rivals) = (steps + most, rivals + rival);
                heights += u64::from(of_axis[best].heights);
                lines += of_axis[best].lines.count_ones();
            },
        );
        (steps >= LEAST_BLOCK_STEPS + BLOCKY_RATIO * rivals && lines >= LEAST_BLOCK_LINES)
            .then(|| Self { phases, quantum: BLOCK_QUANTUM * heights as f32 / steps as f32 })
    }

    /// Whether the steps round a cell keep to it. The cell is one of `counts` of any level of a pyramid, and `finest` are
    /// the cells of the image itself, of which 5x5 are sampled.
    #[inline(always)]
    pub fn is_near(
        &self,
        lanes: &impl Lanes,
        (finest, finest_counts): (&[Statistics], [u32; 2]),
        (cell, counts): ([u32; 2], [u32; 2]),
    ) -> bool {
        let span = |axis: usize| {
            let scale = finest_counts[axis].div_ceil(counts[axis]).next_power_of_two();
            let margin = 2 + scale / 2;
            let last = (scale * (cell[axis] + 1) + margin).min(finest_counts[axis]) - 1;
            let first = (scale * cell[axis]).saturating_sub(margin).min(last);
            [first, last - first]
        };
        let ([left, width], [top, height]) = (span(0), span(1));
        let [votes] = lanes.gather(
            #[inline(always)]
            |lane| {
                if lane >= 25 {
                    return [0];
                }
                let (x, y) = (left + (lane as u32 % 5 * width + 2) / 4, top + (lane as u32 / 5 * height + 2) / 4);
                let own = finest[(y * finest_counts[0] + x) as usize].step_phases;
                let vote = |bits: u8| 2 * i32::from((own ^ self.phases) & bits == 0) - i32::from(own & bits != 0);
                [vote(0x0f) + vote(0xf0)]
            },
        );
        lanes.fold(|lane| votes[lane], |a, b| a + b) > 0
    }
}
