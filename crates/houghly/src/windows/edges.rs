//! The edge map of a large image, exactly as if it were found whole.
//!
//! Non-maximum suppression needs only a narrow margin, but a weak edge may owe its place to a strong pixel any
//! distance away. So a first pass notes where edges and weak chains reach each core's rim, these
//! are linked across the seams, and a second pass starts from the chains that proved to be edges.

use std::{
    collections::{HashMap, HashSet},
    mem,
};

use houghly_kernels::edges::thresholds::Kept;

use super::{Grid, LargeImage, Region, TileRequirements, grid::Window, show_checked};
use crate::{
    EdgeOptions, Engine, Result,
    allocate::{self, Grow, Reserve, fallible},
};

const WEAK: u8 = 1;
const EDGE: u8 = 255;

type Place = [usize; 2];

fn around([x, y]: Place) -> impl Iterator<Item = Place> {
    (y.saturating_sub(1)..=y + 1).flat_map(move |y| (x.saturating_sub(1)..=x + 1).map(move |x| [x, y]))
}

/// The edges of a large image, to be taken a window at a time.
///
/// ```
/// use houghly::{Device, EdgeOptions, EdgeWindows, Engine, Image, Scene};
///
/// let pixels: Vec<u8> = (0..100 * 100).map(|i| if i / 100 < 30 { 20 } else { 200 }).collect();
/// let (engine, scene) = (Engine::new(Device::Auto)?, Scene::from(Image::new(&pixels, 100, 100, 1)?));
/// let windows = EdgeWindows::new(&engine, &scene, &EdgeOptions::default(), Some(64))?;
/// let (region, map) = windows.map(&engine, &scene, 1)?;
/// assert_eq!((region.left, map.iter().filter(|&&pixel| pixel == 255).count()), (64, 36));
/// # Ok::<(), houghly::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct EdgeWindows {
    grid: Grid,
    options: EdgeOptions,
    /// The weak pixels on the rims of cores that are edges thanks to another window.
    linked: HashSet<Place>,
}

impl EdgeWindows {
    /// Cuts `image` into windows of `side` pixels, 4096 by default, and reads it once to follow edges across the seams.
    pub fn new<I: LargeImage>(
        engine: &Engine,
        image: &I,
        options: &EdgeOptions,
        side: Option<usize>,
    ) -> Result<Self, I::Error> {
        let plan = options.plan()?;
        let requirements = TileRequirements { margin: (plan.taps().count() + 3) as f64, plan, halvings: 0 };
        let grid = Grid::new(image.size(), side, &requirements)?;
        let mut windows = Self { grid, options: *options, linked: HashSet::new() };
        windows.linked = fallible(|| windows.link(engine, image))?;
        Ok(windows)
    }

    fn link<I: LargeImage>(&self, engine: &Engine, image: &I) -> Result<HashSet<Place>, I::Error> {
        let (mut edges, mut chains, mut chain_at) = (Vec::new(), Vec::new(), HashMap::new());
        for index in (0..self.count()).filter(|_| self.count() > 1) {
            let mut marks = self.marks(engine, image, self.grid.window(index))?;
            edges.extend_or_unwind(rim(marks.core).filter(|&place| marks.at(place) == EDGE));
            for start in rim(marks.core) {
                let (core, mut chain) = (marks.core, Vec::new());
                marks.follow(start, |place| chain.extend_or_unwind(is_on_rim(core, place).then_some(place)));
                if !chain.is_empty() {
                    chain_at.reserve_or_unwind(chain.len());
                    chain_at.extend(chain.iter().map(|&place| (place, chains.len())));
                    chains.push_or_unwind(chain);
                }
            }
        }
        let mut linked = HashSet::new();
        while let Some(edge) = edges.pop() {
            for &chain in around(edge).filter_map(|place| chain_at.get(&place)) {
                linked.reserve_or_unwind(chains[chain].len());
                linked.extend(&chains[chain]);
                edges.extend_or_unwind(mem::take(&mut chains[chain]));
            }
        }
        Ok(linked)
    }

    /// The number of windows. They count from 0, row by row.
    pub fn count(&self) -> usize {
        self.grid.count()
    }

    /// Where a window lies, and its edges as packed rows of 0 and 255. The windows tile the image.
    pub fn map<I: LargeImage>(&self, engine: &Engine, image: &I, index: usize) -> Result<(Region, Vec<u8>), I::Error> {
        fallible(|| {
            let mut marks = self.marks(engine, image, self.grid.checked_window(image.size(), index)?)?;
            rim(marks.core).filter(|place| self.linked.contains(place)).for_each(|place| marks.follow(place, drop));
            marks.pixels.iter_mut().for_each(|mark| *mark = if *mark == EDGE { EDGE } else { 0 });
            Ok((marks.core, marks.pixels))
        })
    }

    /// A core's candidates, linked as far as the core alone allows. The margin is left out, as its rim has false edges.
    fn marks<I: LargeImage>(
        &self,
        engine: &Engine,
        image: &I,
        Window { core, view, .. }: Window,
    ) -> Result<Marks, I::Error> {
        let [candidates, strong] = show_checked(image, view, |scene| {
            let plan = self.options.plan()?;
            Ok([
                engine.edges_by(scene, plan.unlinked(Kept::AboveLow))?,
                engine.edges_by(scene, plan.unlinked(Kept::AboveHigh))?,
            ])
        })?;
        let rows = (core.top..core.top + core.height)
            .map(|y| (y, (y - view.top) * view.width + core.left - view.left))
            .map(|(y, start)| (y, start..start + core.width));
        let mut marks = Marks { core, pixels: allocate::with_capacity(core.width * core.height), stack: Vec::new() };
        for (_, row) in rows.clone() {
            marks.pixels.extend(candidates[row].iter().map(|mark| mark & WEAK));
        }
        for (y, row) in rows {
            // Most of a map is empty, and eight pixels are passed over at once.
            for (x, eight) in (core.left..).step_by(8).zip(strong[row].chunks(8)).filter(|(_, eight)| **eight != [0; 8])
            {
                (x..).zip(eight).filter(|(_, mark)| **mark != 0).for_each(|(x, _)| marks.follow([x, y], drop));
            }
        }
        Ok(marks)
    }
}

/// The outermost pixels of a region. Some come twice.
fn rim(region: Region) -> impl Iterator<Item = Place> {
    let ([left, top], [right, bottom]) = (region.start(), region.end());
    let level = (left..right).flat_map(move |x| [[x, top], [x, bottom - 1]]);
    level.chain((top..bottom).flat_map(move |y| [[left, y], [right - 1, y]]))
}

fn is_on_rim(region: Region, place: Place) -> bool {
    (0..2).any(|axis| place[axis] == region.start()[axis] || place[axis] + 1 == region.end()[axis])
}

/// Nothing, `WEAK` or `EDGE` for each pixel of a core.
struct Marks {
    core: Region,
    pixels: Vec<u8>,
    stack: Vec<Place>,
}

impl Marks {
    fn index(&self, [x, y]: Place) -> Option<usize> {
        let (x, y) = (x.wrapping_sub(self.core.left), y.wrapping_sub(self.core.top));
        (x < self.core.width && y < self.core.height).then(|| y * self.core.width + x)
    }

    fn at(&self, place: Place) -> u8 {
        self.index(place).map_or(0, |index| self.pixels[index])
    }

    /// Makes an edge of the weak chain at `start`, if there is one, and tells each of its places.
    fn follow(&mut self, start: Place, mut visit: impl FnMut(Place)) {
        self.take_if_weak(start);
        while let Some(place) = self.stack.pop() {
            visit(place);
            around(place).for_each(|place| self.take_if_weak(place));
        }
    }

    fn take_if_weak(&mut self, place: Place) {
        if let Some(index) = self.index(place).filter(|&index| self.pixels[index] == WEAK) {
            self.pixels[index] = EDGE;
            self.stack.push_or_unwind(place);
        }
    }
}
