//! A large image shrunk to fit in memory, for shapes that are larger than a window's margin.

use super::{Grid, LargeImage, Region, TiledDetector, show_checked};
use crate::{
    Engine, Error, Image, Result, Scene,
    allocate::{self, fallible},
    cpu::grey::Grey,
};

/// An overview has about as many pixels as a window, but at least those of this side.
const LEAST_SIDE: usize = 2048;

/// The means of square blocks of an image, or of a part of it. A block that is wholly masked is NaN.
pub struct Overview {
    levels: Vec<f32>,
    size: [usize; 2],
    channels: usize,
    /// The first block's first pixel.
    origin: [usize; 2],
    /// The side of a block.
    pub(crate) scale: usize,
}

impl Overview {
    /// The side of the blocks for a part of this size.
    pub(crate) fn scale_of(grid: &Grid, [width, height]: [usize; 2]) -> usize {
        ((width as f64 * height as f64).sqrt() / grid.side.max(LEAST_SIDE) as f64).ceil() as usize
    }

    /// Reads a part of the image, a window's worth at a time. An edge map has no overview.
    fn read<I: LargeImage>(image: &I, grid: &Grid, part: Region, scale: usize) -> Result<Option<Self>, I::Error> {
        let (size, origin) = ([part.width, part.height].map(|side| side / scale), part.start());
        let mut overview = Self { levels: Vec::new(), size, channels: 0, origin, scale };
        let place = |block: [usize; 2]| [0, 1].map(|axis| origin[axis] + block[axis] * scale);
        let step = grid.side.div_ceil(scale);
        for top in (0..size[1]).step_by(step) {
            for left in (0..size[0]).step_by(step) {
                let end = [(left + step).min(size[0]), (top + step).min(size[1])];
                let region = Region::between(place([left, top]), place(end));
                if !show_checked(image, region, |scene| overview.add(scene, [left, top]))? {
                    return Ok(None);
                }
            }
        }
        Ok((overview.channels > 0).then_some(overview))
    }

    /// The whole image's coordinates of a place of the overview.
    pub(crate) fn in_image(&self, place: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.origin[axis] as f64 + (place[axis] + 0.5) * self.scale as f64 - 0.5)
    }

    /// Adds whole blocks that start at a place of the overview, and tells whether the scene is an image alone.
    fn add(&mut self, scene: Scene, [left, top]: [usize; 2]) -> Result<bool> {
        let (Some(image), None) = (scene.image, scene.edges) else { return Ok(false) };
        if self.channels == 0 {
            self.channels = image.components().len();
            self.levels = fallible(|| Ok::<_, Error>(allocate::zeroed(self.size[0] * self.size[1] * self.channels)))?;
        }
        let (width, scale, channels) = (image.width(), self.scale, self.channels);
        let mask = scene.mask.map(|mask| mask.to_grey()).transpose()?;
        let level = |plane: &Grey, index: usize| match plane {
            Grey::U8(levels) => f32::from(levels[index]),
            Grey::F32(levels) => levels[index],
        };
        for (channel, plane) in (0..channels).map_while(|channel| image.channel(channel)).enumerate() {
            let plane = plane.to_grey()?;
            let is_shown = |index: &usize| mask.as_ref().is_none_or(|mask| level(mask, *index) != 0.0);
            for row in 0..image.height() / scale {
                let means = self.levels[((top + row) * self.size[0] + left) * channels + channel..].iter_mut();
                for (column, mean) in (0..width / scale).zip(means.step_by(channels)) {
                    let firsts = (row * scale..(row + 1) * scale).map(|y| y * width + column * scale);
                    let levels =
                        firsts.flat_map(|first| first..first + scale).filter(is_shown).map(|at| level(&plane, at));
                    let add = |(sum, count), level: f32| (sum + f64::from(level), count + 1.0);
                    let (sum, count) = levels.filter(|level| level.is_finite()).fold((0.0, 0.0), add);
                    *mean = (sum / count) as f32;
                }
            }
        }
        Ok(true)
    }

    pub(crate) fn image(&self) -> Result<Image<'_>> {
        Image::new(&self.levels, self.size[0], self.size[1], self.channels)
    }
}

/// The shapes that are too large for the windows. Each is found in an overview of the whole image, and then sought again
/// in a close-up, which is an overview of its surroundings alone.
pub(super) fn search_large<S: TiledDetector, I: LargeImage>(
    detector: &S,
    engine: &Engine,
    image: &I,
    grid: &Grid,
) -> Result<Vec<S::Shape>, I::Error> {
    let Some(scale) = detector.overview_scale(grid) else { return Ok(Vec::new()) };
    let rough = match Overview::read(image, grid, Region::between([0; 2], grid.size), scale)? {
        Some(overview) => detector.search_overview(engine, &overview)?,
        None => Vec::new(),
    };
    let mut shapes = Vec::new();
    for (index, shape) in rough.iter().enumerate() {
        let [start, end] =
            detector.surroundings(shape).map(|corner| [0, 1].map(|axis| (corner[axis] as usize).min(grid.size[axis])));
        let part = Region::between(start, end);
        let finer = Overview::scale_of(grid, [part.width, part.height]);
        let close_up = if (1..scale).contains(&finer) { Overview::read(image, grid, part, finer)? } else { None };
        shapes.extend(detector.search_close_up(engine, close_up.as_ref(), &rough, index)?);
    }
    Ok(shapes)
}
