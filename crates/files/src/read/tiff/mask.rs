//! A directory that tells which pixels of an image are there, in the image's own file or in another.

use houghly::Region;
use tiff::tags::IfdPointer;

use super::directory::{Tags, places};
use super::gather::gather;
use super::grid::Grid;
use super::unsupported;
use crate::read::content::Content;
use crate::{Cause, Picture};

#[derive(Debug)]
pub(in crate::read) struct Mask(Grid);

impl Mask {
    /// Of an image that is stored at `size`.
    pub(super) fn at(content: &Content, directory: IfdPointer, size: (usize, usize)) -> Result<Self, Cause> {
        let grid = Grid::new(&mut Tags::at(content, directory)?, content.length)?;
        if grid.size != size || grid.bits > 8 {
            return Err(unsupported("a mask of another size than the image, or of more than 8 bits"));
        }
        Ok(Self(grid))
    }

    /// A file's first page, taken as a mask.
    pub fn first_of(content: &Content, size: (usize, usize)) -> Result<Self, Cause> {
        Self::at(content, places(content)?[0].image, size)
    }

    /// Hides pixels of an area as it is stored. If each band has a mask, those of all that were read count.
    pub fn hide(
        &self,
        content: &Content,
        picture: &mut Picture,
        area: Region,
        band: Option<usize>,
    ) -> Result<(), Cause> {
        const COLOURS: usize = 3;
        let bands = match band {
            Some(band) if band < self.0.bands => band..band + 1,
            _ if self.0.bands >= COLOURS => 0..COLOURS,
            _ => 0..1,
        };
        for band in bands {
            picture.hide_where(gather::<u8>(content, &self.0, area, &[band], 0)?.iter().map(|&level| level == 0))?;
        }
        Ok(())
    }
}
