//! One page of an image file, read a window at a time.

use std::path::Path;

use super::{Selection, Source};
use crate::{Error, Picture};

/// The tags that place a GeoTIFF on the Earth, as they are in the file. An absent one is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GeoTags {
    /// `ModelPixelScale`.
    pub pixel_scale: Vec<f64>,
    /// `ModelTiepoint`: six numbers for each point.
    pub tie_points: Vec<f64>,
    /// `ModelTransformation`: a 4x4 matrix, row by row.
    pub transformation: Vec<f64>,
    /// `GeoKeyDirectory`.
    pub key_directory: Vec<u16>,
    /// `GeoDoubleParams`.
    pub doubles: Vec<f64>,
    /// `GeoAsciiParams`.
    pub ascii: String,
}

/// A page that may be too large for memory. Several threads can read from it at once.
#[derive(Debug)]
pub struct Sheet {
    whole: Picture,
}

impl Sheet {
    /// Reads the headers of a TIFF, or the whole of an image in another format.
    pub fn open(path: &Path, selection: &Selection) -> Result<Self, Error> {
        Source::open(path)?.sheet(selection)
    }

    pub(super) fn whole(whole: Picture) -> Self {
        Self { whole }
    }

    /// The width and the height, upright.
    pub fn size(&self) -> (usize, usize) {
        (self.whole.width(), self.whole.height())
    }

    /// Whether the pixels stay in the file until a window asks for them.
    pub fn is_windowed(&self) -> bool {
        false
    }

    /// Where the page lies on the Earth, if the file says.
    pub fn geo_tags(&self) -> Option<&GeoTags> {
        None
    }

    /// Part of the upright page, at the file's own depth and with its mask.
    pub fn read_window(&self, left: usize, top: usize, width: usize, height: usize) -> Result<Picture, Error> {
        Ok(self.whole.crop(left, top, width, height))
    }
}
