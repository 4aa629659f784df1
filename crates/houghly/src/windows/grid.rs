//! Where the windows lie.

use std::{iter, ops::Range};

use super::TileRequirements;
use crate::{
    Error, Result,
    error::require,
    stages::edges::thresholds::{REACH, Thresholds},
};

/// Margins add about a third to the work at this size, and a window's scratch memory is some hundreds of megabytes.
const DEFAULT_SIDE: usize = 4096;

/// The least side of a window, in pixels.
pub const LEAST_WINDOW: usize = 16;

const MAX_WINDOWS: u64 = 1 << 24;

/// About the most pixels of small windows that are read and searched together: half of a default window.
const BATCH_PIXELS: usize = DEFAULT_SIDE * DEFAULT_SIDE / 2;

/// Which edges vote for a large circle depends on the low bits of their place, so views start at multiples of this.
const ALIGNMENT: usize = 64;

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Region {
    /// Its first column.
    pub left: usize,
    /// Its first row.
    pub top: usize,
    /// Its number of columns.
    pub width: usize,
    /// Its number of rows.
    pub height: usize,
}

impl Region {
    /// From `start` up to, but without, `end`.
    pub(crate) fn between(start: [usize; 2], end: [usize; 2]) -> Self {
        Self { left: start[0], top: start[1], width: end[0] - start[0], height: end[1] - start[1] }
    }

    pub(crate) fn start(&self) -> [usize; 2] {
        [self.left, self.top]
    }

    pub(crate) fn end(&self) -> [usize; 2] {
        [self.left + self.width, self.top + self.height]
    }

    fn pixels(&self) -> usize {
        self.width.saturating_mul(self.height)
    }

    /// The least region that holds both.
    fn hull(&self, other: &Self) -> Self {
        let start = [0, 1].map(|axis| self.start()[axis].min(other.start()[axis]));
        Self::between(start, [0, 1].map(|axis| self.end()[axis].max(other.end()[axis])))
    }

    /// With at least `margin` on each side that an image of `size` has room for, and an aligned start.
    pub(crate) fn widened(&self, margin: usize, alignment: usize, size: [usize; 2]) -> Self {
        let start = self.start().map(|start| start.saturating_sub(margin) / alignment * alignment);
        Self::between(start, [0, 1].map(|axis| self.end()[axis].saturating_add(margin).min(size[axis])))
    }
}

#[derive(Clone, Copy)]
pub struct Window {
    pub core: Region,
    /// The core and its margin.
    pub view: Region,
    /// The whole image's.
    pub size: [usize; 2],
}

impl Window {
    /// The whole image's coordinates of the view's first pixel.
    pub fn origin(&self) -> [f64; 2] {
        self.view.start().map(|start| start as f64)
    }

    /// Where a region starts and ends along each axis. At the image's border it goes on for ever.
    pub fn bounds(&self, region: Region) -> [[f64; 2]; 2] {
        [0, 1].map(|axis| {
            let (start, end) = (region.start()[axis], region.end()[axis]);
            [
                if start == 0 { f64::NEG_INFINITY } else { start as f64 - 0.5 },
                if end == self.size[axis] { f64::INFINITY } else { end as f64 - 0.5 },
            ]
        })
    }

    /// How far inside the core's nearest seam a place lies. It is negative outside the core.
    pub fn depth(&self, place: [f64; 2]) -> f64 {
        let depths = self.bounds(self.core).into_iter().zip(place).map(|([start, end], at)| (at - start).min(end - at));
        depths.fold(f64::INFINITY, f64::min)
    }
}

#[derive(Clone, Debug)]
pub struct Grid {
    pub(crate) size: [usize; 2],
    pub(super) side: usize,
    margin: usize,
    alignment: usize,
}

impl Grid {
    pub(crate) fn new(size: [usize; 2], side: Option<usize>, requirements: &TileRequirements) -> Result<Self> {
        let ([width, height], side) = (size, side.unwrap_or(DEFAULT_SIDE));
        require!(side >= LEAST_WINDOW, "window", "{side} is less than {LEAST_WINDOW} pixels");
        require!(width > 0 && height > 0, "image", "it is empty ({width} x {height} pixels)");
        Error::check_size("the image", width.max(height) as u64, u32::MAX.into(), "pixels on a side")?;
        let count = width.div_ceil(side) as u64 * height.div_ceil(side) as u64;
        Error::check_size("the image", count, MAX_WINDOWS, "windows")?;
        let alignment = if requirements.margin == 0.0 { 1 } else { ALIGNMENT.max(1 << requirements.halvings) };
        let &TileRequirements { margin, plan, .. } = requirements;
        let is_local = margin > 0.0 && matches!(plan.thresholds, Thresholds::Local(_));
        let margin = (margin.ceil() as usize).max(if is_local { REACH + plan.taps().count() + 3 } else { 0 });
        let side = side.min(width.max(height));
        Ok(Self { size, side, margin, alignment })
    }

    fn columns(&self) -> usize {
        self.size[0].div_ceil(self.side)
    }

    pub(crate) fn count(&self) -> usize {
        self.columns() * self.size[1].div_ceil(self.side)
    }

    pub(crate) fn window(&self, index: usize) -> Window {
        let start = [index % self.columns(), index / self.columns()].map(|steps| steps * self.side);
        let core = Region::between(start, [0, 1].map(|axis| (start[axis] + self.side).min(self.size[axis])));
        Window { core, view: core.widened(self.margin, self.alignment, self.size), size: self.size }
    }

    /// All the windows in order, in runs that are worth searching at once. Each has the region that holds its views.
    pub(crate) fn batches(&self) -> impl Iterator<Item = (Range<usize>, Region)> {
        let mut views = (0..self.count()).map(|index| (index, self.window(index).view)).peekable();
        iter::from_fn(move || {
            let (first, mut region) = views.next()?;
            let (mut last, mut pixels) = (first, region.pixels());
            while let Some((index, view)) = views.next_if(|(_, view)| {
                pixels.saturating_add(view.pixels()).max(region.hull(view).pixels()) <= BATCH_PIXELS
            }) {
                (last, pixels, region) = (index, pixels + view.pixels(), region.hull(&view));
            }
            Some((first..last + 1, region))
        })
    }

    /// Fails unless the window exists, in an image of the size that was planned for.
    pub(crate) fn checked_window(&self, size: [usize; 2], index: usize) -> Result<Window> {
        let ([width, height], count) = (self.size, self.count());
        require!(size == self.size, "image", "it is no longer {width} x {height}");
        require!(index < count, "index", "{index} is not from 0 to {}", count - 1);
        Ok(self.window(index))
    }

    /// The earlier windows whose cores touch this one's.
    pub(crate) fn earlier_neighbours(&self, index: usize) -> impl Iterator<Item = usize> {
        let (columns, column) = (self.columns(), index % self.columns());
        let above = (column.saturating_sub(1)..columns.min(column + 2))
            .filter_map(move |other| (index - column + other).checked_sub(columns));
        above.chain((column > 0).then(|| index - 1))
    }
}
