//! Images too large for memory, searched a window at a time.
//!
//! a grid -> each window, in any order or process -> shapes merged across seams
//!
//! The cores of the windows tile the image. A window also sees a margin round its core, which is
//! wide enough to show the whole of any shape that the core owns.

pub(crate) mod centred;
mod edges;
pub(crate) mod grid;
mod overview;
pub(crate) mod round;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub use edges::EdgeWindows;
pub(crate) use grid::{Grid, Window};
pub use grid::{LEAST_WINDOW, Region};
pub(crate) use overview::Overview;

use crate::{
    Engine, Error, Image, Memory, Result, Scene, allocate::fallible, checkpoint, error::require,
    stages::edges::plan::Plan,
};

/// An image that shows a part of itself at a time.
pub trait LargeImage {
    /// Why a part cannot be shown, or searched.
    type Error: From<Error>;

    /// The width and the height.
    fn size(&self) -> [usize; 2];

    /// Shows `region`, which lies inside the image, to `viewer`. The scene must be of that size, and in host
    /// memory.
    fn show<R>(&self, region: Region, viewer: impl FnOnce(Scene) -> Result<R>) -> Result<R, Self::Error>;
}

impl LargeImage for Scene<'_> {
    type Error = Error;

    fn size(&self) -> [usize; 2] {
        self.image.or(self.edges).map_or([0; 2], |image| [image.width(), image.height()])
    }

    fn show<R>(&self, region: Region, viewer: impl FnOnce(Scene) -> Result<R>) -> Result<R> {
        self.check()?;
        viewer(cropped(self, region)?)
    }
}

fn cropped<'a>(scene: &Scene<'a>, region: Region) -> Result<Scene<'a>> {
    let [image, edges, mask] = [scene.image, scene.edges, scene.mask]
        .map(|part| part.map(|part: Image| part.crop(region.left, region.top, region.width, region.height)));
    Ok(Scene { image: image.transpose()?, edges: edges.transpose()?, mask: mask.transpose()? })
}

/// [`LargeImage::show`], for a viewer that relies on the scene. Any type may implement that, so nothing else calls it.
fn show_checked<I: LargeImage, R>(
    image: &I,
    region: Region,
    viewer: impl FnOnce(Scene) -> Result<R>,
) -> Result<R, I::Error> {
    image.show(region, |scene| {
        let extent = scene.check()?;
        require!(extent.memory == Memory::Host, "image", "windows are read from host memory");
        let ([width, height], asked) = (extent.size.map(|side| side as usize), [region.width, region.height]);
        require!(
            [width, height] == asked,
            "image",
            "it shows {width} x {height} pixels for {} x {}",
            asked[0],
            asked[1]
        );
        viewer(scene)
    })
}

/// What windows can be searched for: the options of circles, segments or lines, or a template and its options.
pub trait TiledDetector {
    /// One result.
    type Shape: Copy;

    /// Checks the options, and tells what they ask of the windows of an image of this size.
    #[doc(hidden)]
    fn requirements(&self, size: [usize; 2]) -> Result<TileRequirements>;

    /// The shapes that may belong to each window, in the whole image's coordinates. They are one batch of the library.
    #[doc(hidden)]
    fn search(&self, engine: &Engine, tiles: &[Tile]) -> Result<Vec<Vec<Self::Shape>>>;

    /// How much the image is shrunk for shapes that are too large for the windows, if there can be any.
    #[doc(hidden)]
    fn overview_scale(&self, _grid: &Grid) -> Option<usize> {
        None
    }

    /// Those shapes, roughly, in the whole image's coordinates.
    #[doc(hidden)]
    fn search_overview(&self, _engine: &Engine, _overview: &Overview) -> Result<Vec<Self::Shape>> {
        Ok(Vec::new())
    }

    /// The first and the last corner of what a close-up of one of them must show.
    #[doc(hidden)]
    fn surroundings(&self, _rough: &Self::Shape) -> [[f64; 2]; 2] {
        [[0.0; 2]; 2]
    }

    /// What the rough shape of this index turns out to be, given a close-up if a finer one fits in memory. These shapes
    /// join the first window's.
    #[doc(hidden)]
    fn search_close_up(
        &self,
        _engine: &Engine,
        _close_up: Option<&Overview>,
        rough: &[Self::Shape],
        index: usize,
    ) -> Result<Vec<Self::Shape>> {
        Ok(vec![rough[index]])
    }

    /// The results, from those of each window.
    #[doc(hidden)]
    fn merge(&self, grid: &Grid, parts: Vec<Vec<Self::Shape>>) -> Vec<Self::Shape>;
}

impl<R: Copy> TiledDetector for Box<dyn TiledDetector<Shape = R> + Send + Sync> {
    type Shape = R;

    fn requirements(&self, size: [usize; 2]) -> Result<TileRequirements> {
        (**self).requirements(size)
    }

    fn search(&self, engine: &Engine, tiles: &[Tile]) -> Result<Vec<Vec<R>>> {
        (**self).search(engine, tiles)
    }

    fn overview_scale(&self, grid: &Grid) -> Option<usize> {
        (**self).overview_scale(grid)
    }

    fn search_overview(&self, engine: &Engine, overview: &Overview) -> Result<Vec<R>> {
        (**self).search_overview(engine, overview)
    }

    fn surroundings(&self, rough: &R) -> [[f64; 2]; 2] {
        (**self).surroundings(rough)
    }

    fn search_close_up(
        &self,
        engine: &Engine,
        close_up: Option<&Overview>,
        rough: &[R],
        index: usize,
    ) -> Result<Vec<R>> {
        (**self).search_close_up(engine, close_up, rough, index)
    }

    fn merge(&self, grid: &Grid, parts: Vec<Vec<R>>) -> Vec<R> {
        (**self).merge(grid, parts)
    }
}

/// What a search asks of its windows.
pub struct TileRequirements {
    /// In pixels.
    pub(crate) margin: f64,
    pub(crate) plan: Plan,
    /// How often the image is halved for its coarsest edges.
    pub(crate) halvings: usize,
}

/// One window, read and ready to search.
pub struct Tile<'a> {
    pub(crate) scene: Scene<'a>,
    pub(crate) window: Window,
}

/// The plan for searching a large image. Its windows can be searched in any order, by any engine.
///
/// ```
/// use houghly::{CircleOptions, Device, Engine, Image, Scene, Windows};
///
/// // A disc where four windows meet.
/// let depth = |i: i32| 20.0 - f64::from(i % 256 - 128).hypot(f64::from(i / 256 - 128));
/// let pixels: Vec<f64> = (0..256 * 256).map(|i| depth(i).clamp(-0.5, 0.5)).collect();
/// let (engine, scene) = (Engine::new(Device::Auto)?, Scene::from(Image::new(&pixels, 256, 256, 1)?));
/// let windows = Windows::new(&engine, &scene, CircleOptions::default(), Some(128))?;
/// assert_eq!((windows.count(), windows.run(&engine, &scene)?.len()), (4, 1));
/// # Ok::<(), houghly::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Windows<S> {
    detector: S,
    grid: Grid,
}

impl<S: TiledDetector> Windows<S> {
    /// Cuts `image` into windows of `side` pixels, 4096 by default. It reads no pixels.
    pub fn new<I: LargeImage>(_engine: &Engine, image: &I, detector: S, side: Option<usize>) -> Result<Self, I::Error> {
        Ok(Self::of_size(image.size(), detector, side)?)
    }

    /// The same for any image of this width and height.
    pub fn of_size(size: [usize; 2], detector: S, side: Option<usize>) -> Result<Self> {
        let grid = Grid::new(size, side, &detector.requirements(size)?)?;
        Ok(Self { detector, grid })
    }

    /// The number of windows. They count from 0, row by row.
    pub fn count(&self) -> usize {
        self.grid.count()
    }

    /// One window's part, for [`merge`](Self::merge). It may repeat or cut shapes that lie on a seam.
    pub fn search<I: LargeImage>(&self, engine: &Engine, image: &I, index: usize) -> Result<Vec<S::Shape>, I::Error> {
        let window = self.grid.checked_window(image.size(), index)?;
        Ok(self.search_within(engine, image, index..index + 1, window.view)?.remove(0))
    }

    /// The parts of some windows, whose views lie in `region`.
    fn search_within<I: LargeImage>(
        &self,
        engine: &Engine,
        image: &I,
        indices: Range<usize>,
        region: Region,
    ) -> Result<Vec<Vec<S::Shape>>, I::Error> {
        let mut parts = show_checked(image, region, |scene| {
            let tile = |window @ Window { view, .. }| {
                let within = Region { left: view.left - region.left, top: view.top - region.top, ..view };
                Ok(Tile { scene: cropped(&scene, within)?, window })
            };
            let tiles = indices.clone().map(|index| tile(self.grid.window(index))).collect::<Result<Vec<_>>>()?;
            self.detector.search(engine, &tiles)
        })?;
        if indices.start == 0 {
            parts[0].extend(overview::search_large(&self.detector, engine, image, &self.grid)?);
        }
        Ok(parts)
    }

    /// The shapes of the whole image, each once and best first, from the parts of all the windows in order.
    pub fn merge(&self, parts: Vec<Vec<S::Shape>>) -> Result<Vec<S::Shape>> {
        let (given, count) = (parts.len(), self.count());
        require!(given == count, "parts", "there are {given}, for {count} windows");
        fallible(|| Ok(self.detector.merge(&self.grid, parts)))
    }

    /// Searches every window, small ones in batches, and merges.
    pub fn run<I: LargeImage>(&self, engine: &Engine, image: &I) -> Result<Vec<S::Shape>, I::Error> {
        self.grid.checked_window(image.size(), 0)?;
        let mut parts = Vec::new();
        for (indices, region) in self.grid.batches() {
            checkpoint();
            parts.extend(self.search_within(engine, image, indices, region)?);
        }
        Ok(self.merge(parts)?)
    }
}
