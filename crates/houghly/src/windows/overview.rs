//! A large image shrunk to fit in memory, for shapes that are larger than a window's margin.

use super::{Grid, LargeImage, Region, show_checked};
use crate::{
    Error, Image, Result, Scene,
    allocate::{self, fallible},
    cpu::grey::Grey,
};

/// An overview has about as many pixels as a window, but at least those of this side.
const LEAST_SIDE: usize = 1024;

/// The means of square blocks of an image. A block that is wholly masked is NaN.
pub struct Overview {
    levels: Vec<f32>,
    size: [usize; 2],
    channels: usize,
    /// The side of a block.
    pub(crate) scale: usize,
}

impl Overview {
    /// The side of the blocks for a grid, which is at most `greatest`.
    pub(crate) fn scale_of(grid: &Grid, greatest: usize) -> usize {
        let side = (grid.size[0] as f64 * grid.size[1] as f64).sqrt();
        ((side / grid.side.max(LEAST_SIDE) as f64).ceil() as usize).min(greatest)
    }

    /// Reads the whole image, a window's worth at a time. An edge map has no overview.
    pub(super) fn read<I: LargeImage>(image: &I, grid: &Grid, scale: usize) -> Result<Option<Self>, I::Error> {
        let size = grid.size.map(|side| side / scale);
        let (mut overview, step) = (Self { levels: Vec::new(), size, channels: 0, scale }, grid.side.div_ceil(scale));
        for top in (0..size[1]).step_by(step) {
            for left in (0..size[0]).step_by(step) {
                let end = [(left + step).min(size[0]), (top + step).min(size[1])];
                let region = Region::between([left, top].map(|at| at * scale), end.map(|at| at * scale));
                if !show_checked(image, region, |scene| overview.add(scene, [left, top]))? {
                    return Ok(None);
                }
            }
        }
        Ok((overview.channels > 0).then_some(overview))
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
