//! TIFF and BigTIFF, a window at a time.
//!
//! The `tiff` crate parses the directories, and a crate for each codec expands the data. Rows are put together
//! here, because `tiff` decodes only whole strips and has no palettes, masks, odd depths or reversed bits.

mod codec;
mod colour;
mod directory;
mod gather;
mod grid;
mod meaning;
mod row;

use houghly::Region;
use tiff::tags::Tag;

use self::directory::Tags;
pub(super) use self::directory::{Place, places};
use self::gather::gather;
use self::grid::Grid;
use self::meaning::Meaning;
use super::content::Content;
use super::turn::Turn;
use super::{Header, Selection};
use crate::{Cause, GeoTags, Picture};

/// A page whose directories have been read and checked.
#[derive(Debug)]
pub(super) struct Page {
    grid: Grid,
    meaning: Meaning,
    mask: Option<Grid>,
    turn: Turn,
    geo_tags: Option<GeoTags>,
}

impl Page {
    pub fn new(content: &Content, place: Place) -> Result<Self, Cause> {
        let mut tags = Tags::at(content, place.image)?;
        let grid = Grid::new(&mut tags, content.length)?;
        let meaning = Meaning::new(&mut tags, &grid)?;
        let geo_tags = tags.geo_tags()?;
        // A GIS ignores the orientation, and the geographic tags refer to the pixels as they are stored.
        let orientation = if geo_tags.is_some() { None } else { tags.number(Tag::Orientation)? };
        let turn = Turn::from_exif(orientation.unwrap_or(1));
        let mask = place.mask.map(|mask| Grid::new(&mut Tags::at(content, mask)?, content.length)).transpose()?;
        if mask.as_ref().is_some_and(|mask| mask.size != grid.size || mask.bits > 8) {
            return Err(unsupported("a mask of another size than the image, or of more than 8 bits"));
        }
        Ok(Self { grid, meaning, mask, turn, geo_tags })
    }

    pub fn header(&self) -> Header {
        let (width, height) = self.grid.size;
        let pixel_bytes = self.meaning.channels() * self.grid.bits.div_ceil(8).next_power_of_two();
        Header {
            size: self.turn.size(self.grid.size),
            bands: self.meaning.bands(&self.grid),
            decoded_bytes: width as u64 * height as u64 * pixel_bytes as u64,
        }
    }

    pub fn geo_tags(&self) -> Option<&GeoTags> {
        self.geo_tags.as_ref()
    }

    /// Decodes an upright area that lies inside the page.
    pub fn read(&self, content: &Content, area: Region, selection: &Selection) -> Result<Picture, Cause> {
        let area = self.turn.stored_area(area, self.grid.size);
        let mut picture = colour::read(&self.meaning, content, &self.grid, area, selection)?;
        if let Some(mask) = &self.mask {
            picture.hide_where(gather::<u8>(content, mask, area, &[0], 0)?.iter().map(|&level| level == 0));
        }
        Ok(self.turn.apply(picture))
    }
}

fn unsupported(form: impl std::fmt::Display) -> Cause {
    Cause::Unsupported(format!("this form of TIFF is not supported: {form}"))
}
