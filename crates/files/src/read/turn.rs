//! EXIF orientation: how stored pixels are turned upright.

use houghly::Region;

use super::allocate::{self, NoRoom};
use crate::Picture;
use crate::samples::map_samples;

/// Mirror the stored columns and rows as told, then perhaps swap the axes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Turn {
    mirrors_x: bool,
    mirrors_y: bool,
    swaps: bool,
}

impl Turn {
    /// Viewers take a value outside 1 to 8 as upright, and so does this.
    pub fn from_exif(value: u16) -> Self {
        Self {
            mirrors_x: matches!(value, 2 | 3 | 7 | 8),
            mirrors_y: matches!(value, 3 | 4 | 6 | 7),
            swaps: matches!(value, 5..=8),
        }
    }

    /// The upright size for a stored one, and the reverse.
    pub fn size(self, (width, height): (usize, usize)) -> (usize, usize) {
        if self.swaps { (height, width) } else { (width, height) }
    }

    /// Where an upright area lies in the stored image, whose size is `stored`.
    pub fn stored_area(self, upright: Region, stored: (usize, usize)) -> Region {
        let (left, top) = self.size((upright.left, upright.top));
        let (width, height) = self.size((upright.width, upright.height));
        let left = if self.mirrors_x { stored.0 - left - width } else { left };
        let top = if self.mirrors_y { stored.1 - top - height } else { top };
        Region { left, top, width, height }
    }

    pub fn apply(self, stored: Picture) -> Result<Picture, NoRoom> {
        if self == Self::default() {
            return Ok(stored);
        }
        let (size, channels) = ((stored.width(), stored.height()), stored.channels());
        let samples = map_samples!(stored.samples(), samples => self.upright(samples, size, channels)?);
        let visible = stored.visible().map(|visible| self.upright(visible, size, 1)).transpose()?;
        Ok(Picture::new(samples, self.size(size), channels, visible))
    }

    fn upright<T: Copy>(self, stored: &[T], size: (usize, usize), channels: usize) -> Result<Vec<T>, NoRoom> {
        let (width, height) = self.size(size);
        let mut upright = allocate::with_capacity(stored.len())?;
        for top in 0..height {
            for left in 0..width {
                let pixel = self.stored_area(Region { left, top, width: 1, height: 1 }, size);
                let first = (pixel.top * size.0 + pixel.left) * channels;
                (first..first + channels).for_each(|index| upright.push(stored[index]));
            }
        }
        Ok(upright)
    }
}
