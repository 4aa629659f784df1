//! One page of an image file, read a window at a time.

use std::path::Path;

use houghly::{Layout, Region, SampleType};

use super::{Selection, Source};
use crate::{Error, GeoTags, Picture};

/// A page that may be too large for memory. Several threads can read from it at once.
///
/// ```no_run
/// use houghly_files::{Selection, Sheet};
///
/// let sheet = Sheet::open("survey.tif".as_ref(), &Selection { band: Some(3), ..Selection::default() })?;
/// let (width, height) = sheet.size();
/// let corner = sheet.read_window(width - 512, height - 512, 512, 512)?;
/// # Ok::<(), houghly_files::Error>(())
/// ```
#[derive(Debug)]
pub struct Sheet(Pixels);

#[derive(Debug)]
enum Pixels {
    InFile { source: Source, colour: bool },
    Decoded(Picture),
}

impl From<Picture> for Sheet {
    fn from(whole: Picture) -> Self {
        Self(Pixels::Decoded(whole))
    }
}

impl Sheet {
    /// Reads the headers of a TIFF, or the whole of an image in another format.
    pub fn open(path: &Path, selection: &Selection) -> Result<Self, Error> {
        Source::open(path)?.sheet(selection)
    }

    pub(super) fn new(source: Source, colour: bool) -> Result<Self, Error> {
        Ok(if source.is_windowed() { Self(Pixels::InFile { source, colour }) } else { source.read(colour)?.into() })
    }

    /// The width and the height, upright.
    pub fn size(&self) -> (usize, usize) {
        match &self.0 {
            Pixels::InFile { source, .. } => source.size(),
            Pixels::Decoded(whole) => (whole.width(), whole.height()),
        }
    }

    /// Whether the pixels stay in the file until a window asks for them.
    pub fn is_windowed(&self) -> bool {
        matches!(self.0, Pixels::InFile { .. })
    }

    /// Where the page lies on the Earth, if the file says.
    pub fn geo_tags(&self) -> Option<&GeoTags> {
        match &self.0 {
            Pixels::InFile { source, .. } => source.geo_tags(),
            Pixels::Decoded(_) => None,
        }
    }

    /// Part of the upright page, at the file's own depth and with its mask. It must lie inside the page.
    ///
    /// Compressed strips are decoded from their start and at their full width, so there wide windows cost least.
    pub fn read_window(&self, left: usize, top: usize, width: usize, height: usize) -> Result<Picture, Error> {
        let (columns, rows) = self.size();
        if left.saturating_add(width) > columns || top.saturating_add(height) > rows {
            let reason = format!("{width}x{height} at ({left}, {top}) does not lie inside {columns}x{rows}");
            return Err(houghly::Error::Invalid { argument: "window", reason }.into());
        }
        Layout::packed(width, height, 1, SampleType::U8).check()?;
        let area = Region { left, top, width, height };
        match &self.0 {
            Pixels::InFile { source, colour } => source.read_area(area, *colour),
            Pixels::Decoded(whole) => Ok(whole.crop(area).map_err(houghly::Error::from)?),
        }
    }
}
