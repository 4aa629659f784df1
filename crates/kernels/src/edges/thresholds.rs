//! Canny's two thresholds for each cell, from the statistics of the cells round it.
//!
//! The high threshold is the greatest of what white noise, texture, clutter and rounding ask for. Texture and clutter
//! are medians over 5x5 cells, so they count only where they fill most of the neighbourhood.

use bytemuck::{Pod, Zeroable};

use super::{
    blocks::{Lattice, Tallies},
    gradient::{Gradient, length},
    order::{ABSENT, Key, Lanes, Ordered, Warp, value},
    params::*,
    statistics::{Encoding, Statistics},
};
use crate::{
    math::ramp,
    simt::{Kernel, LANES, Shape, Span, Thread},
};

/// How demanding the thresholds are.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Policy {
    /// Low and high, in standard deviations of the white noise in one component of the gradient.
    pub above_noise: [f32; 2],
    /// The same, of any noise or texture.
    pub above_texture: [f32; 2],
    /// High, as a multiple of the gradient that 15% of the neighbourhood exceeds.
    pub above_clutter: f32,
    /// High, as a multiple of the step that the image was rounded to. That step has a gradient of 2.6 at a sigma of 1.
    pub above_rounding: f32,
    /// A cap on both.
    pub at_most: f32,
    pub kept: Kept,
}

/// Which ridges are edges.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kept {
    /// Those that hysteresis keeps.
    Linked,
    AboveLow,
    AboveHigh,
}

/// In the units of the blurred plane.
#[repr(C, align(16))]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Cell {
    /// Low and high.
    pub thresholds: [f32; 2],
    /// The gradient of the shading at its centre, which is taken off the luma's.
    pub slope: [f32; 2],
}

/// A policy in the units of one image's blurred plane.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Rule {
    pub policy: Policy,
    /// The step of the samples' type, or 0.
    pub known_quantum: f32,
    /// Cells across and down.
    pub size: [u32; 2],
}

/// What an image shows of how it was stored, which holds for its halvings too.
#[derive(Clone, Copy)]
pub struct Storage<'a> {
    pub encoding: Encoding,
    pub lattice: Option<Lattice>,
    /// Its cells and how many there are across and down, which only a lattice needs.
    pub cells: (&'a [Statistics], [u32; 2]),
}

/// Comparisons, unlike `max`, mean the same on every device.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
fn smaller(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

impl Rule {
    #[inline(always)]
    pub fn apply(&self, lanes: &impl Lanes, cells: &[Statistics], storage: &Storage, [x, y]: [u32; 2]) -> Cell {
        let (policy, [columns, rows]) = (self.policy, self.size);
        let offset = |lane: usize| [lane as i32 % 5 - 2, lane as i32 / 5 - 2];
        let [slopes_x, slopes_y, white_noises, textures, typicals, strongests] = lanes.gather(
            #[inline(always)]
            |lane| {
                let [column, row] = [x.wrapping_add_signed(offset(lane)[0]), y.wrapping_add_signed(offset(lane)[1])];
                let exists = (lane < 25) & (column < columns) & (row < rows);
                if !exists {
                    return [ABSENT; 6];
                }
                let cell = &cells[(row * columns + column) as usize];
                [cell.slope[0], cell.slope[1], cell.white_noise, cell.texture, cell.typical, cell.strongest]
            },
        );
        // A bit for each of the middle 3x3 lanes.
        let adjacent = |lane: usize, key: Key| key.max(if 0x739c0 >> lane & 1 == 1u32 { Key::MIN } else { ABSENT });
        let own = cells[(y * columns + x) as usize];

        let white_noise = NOISIEST_OF_NINE * lanes.greatest(|lane| adjacent(lane, white_noises[lane]));
        let textures = Ordered::new(lanes, |lane| textures[lane]);
        let texture = if textures.len >= LEAST_CELLS { textures.median() } else { 0.0 };
        let clutter = smaller(
            policy.above_clutter * Ordered::new(lanes, |lane| typicals[lane]).median(),
            PATTERN_CEILING * Ordered::new(lanes, |lane| strongests[lane]).median(),
        );
        let mut quantum = storage.encoding.quantum(self.known_quantum);
        if let Some(lattice) = storage.lattice
            && lattice.is_near(lanes, storage.cells, ([x, y], self.size))
        {
            // Only the encoding of an image that is not of 8 bits has a fineness.
            let level =
                if storage.encoding.fineness > 0 { storage.encoding.level::<f32>() } else { self.known_quantum };
            quantum = larger(quantum, level * lattice.quantum);
        }
        let mut floor = policy.above_rounding * quantum;
        floor = larger(floor, if own.precision == ABSENT { 0.0 } else { value(own.precision) });
        if own.is_noiseless != 0 {
            floor = larger(floor, RINGING * lanes.greatest(|lane| adjacent(lane, strongests[lane])));
        }
        let for_noise = |end: usize| larger(policy.above_noise[end] * white_noise, policy.above_texture[end] * texture);
        let mut high = larger(for_noise(1), larger(clutter, floor));
        let mut low = larger(for_noise(0), LOW_TO_HIGH * high);

        let mut slope = [0.0; 2];
        let is_sloping = |dx: Key, dy: Key| (dx != ABSENT) & (dx | dy != 0);
        if lanes.count(|lane| is_sloping(slopes_x[lane], slopes_y[lane]) & (adjacent(lane, 0) == 0)) > 0 {
            let dx = Ordered::new(lanes, |lane| adjacent(lane, slopes_x[lane])).median();
            let dy = Ordered::new(lanes, |lane| adjacent(lane, slopes_y[lane])).median();
            let steepness = length(Gradient { dx, dy });
            let taken = ramp((steepness / high - SLOPE_ONSET[0]) * (1.0 / (SLOPE_ONSET[1] - SLOPE_ONSET[0])));
            // An even slope is no edge, so what is left of it must not pass. Adding zero clears the sign of a zero.
            let left = (1.0 + SLOPE_PRECISION - taken) * steepness;
            (low, high, slope) = (low + left, high + left, [taken * dx + 0.0, taken * dy + 0.0]);
        }
        let (low, high) = match policy.kept {
            Kept::Linked => (low, high),
            Kept::AboveLow => (low, low),
            Kept::AboveHigh => (high, high),
        };
        Cell { thresholds: [smaller(low, policy.at_most), smaller(high, policy.at_most)], slope }
    }
}

/// Fills `cells`. A warp takes a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ChooseThresholds<'a> {
    pub rule: Rule,
    pub statistics: Span<'a, Statistics>,
    /// One of each.
    pub encoding: Span<'a, Encoding>,
    pub tallies: Span<'a, Tallies>,
    /// Those of the pyramid's first level, and how many they are across and down.
    pub finest: Span<'a, Statistics>,
    pub finest_counts: [u32; 2],
    pub cells: Span<'a, Cell>,
}

impl Kernel for ChooseThresholds<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.cells.len() as u32 * LANES, 4 * LANES)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (index, columns) = (thread.global_index() / LANES, self.rule.size[0]);
        let Some(slot) = self.cells.cells(thread).get(index as usize) else { return };
        let (statistics, encoding) = (self.statistics.read(thread), self.encoding.read(thread)[0]);
        let lattice = encoding.lattice(&self.tallies.read(thread)[0]);
        let storage = Storage { encoding, lattice, cells: (self.finest.read(thread), self.finest_counts) };
        let cell = self.rule.apply(&Warp(thread), statistics, &storage, [index % columns, index / columns]);
        if thread.lane() == 0 {
            slot.set(cell);
        }
    }
}
