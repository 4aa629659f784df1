//! A page of a file, as the library searches it in windows.

use houghly::{LargeImage, Region, Scene};

use crate::picture::check_size;
use crate::{Error, Sheet};

/// A page, and how to look at it.
#[derive(Clone, Copy, Debug)]
pub struct SheetScene<'a> {
    /// The pixels.
    pub sheet: &'a Sheet,
    /// Of the same size, and neither zero nor transparent where to look.
    pub mask: Option<&'a Sheet>,
    /// Whether the pixels are edges already.
    pub is_edge_map: bool,
}

impl<'a> From<&'a Sheet> for SheetScene<'a> {
    fn from(sheet: &'a Sheet) -> Self {
        Self { sheet, mask: None, is_edge_map: false }
    }
}

impl LargeImage for SheetScene<'_> {
    type Error = Error;

    fn size(&self) -> [usize; 2] {
        self.sheet.size().into()
    }

    fn show<R>(&self, region: Region, viewer: impl FnOnce(Scene) -> houghly::Result<R>) -> Result<R, Error> {
        let read = |sheet: &Sheet| sheet.read_window(region.left, region.top, region.width, region.height);
        let mut picture = read(self.sheet)?;
        if let Some(mask) = self.mask {
            check_size("mask", mask.size(), self.sheet.size())?;
            picture.apply_mask(&read(mask)?)?;
        }
        let scene = picture.scene();
        Ok(viewer(if self.is_edge_map { scene.into_edges() } else { scene })?)
    }
}
