//! TIFF and BigTIFF, a window at a time.
//!
//! The `tiff` crate parses the directories, and a crate for each codec expands the data. Rows are put together
//! here, because `tiff` decodes only whole strips and has no palettes, masks, odd depths or reversed bits.

mod codec;
mod colour;
mod directory;
mod gather;
mod grid;
mod mask;
mod meaning;
mod raw;
mod row;
mod stack;

use houghly::Region;
use tiff::tags::Tag;

use self::directory::Tags;
pub(super) use self::directory::{Place, places};
use self::grid::Grid;
pub(super) use self::mask::Mask;
use self::meaning::Meaning;
use super::content::Content;
use super::sidecars::Sidecars;
use super::turn::Turn;
use super::{Header, Selection};
use crate::{Cause, GeoTags, Picture};

/// A page whose directories have been read and checked.
#[derive(Debug)]
pub(super) struct Page {
    grid: Grid,
    meaning: Meaning,
    mask: Option<Mask>,
    sidecars: Sidecars,
    turn: Turn,
    geo_tags: Option<GeoTags>,
}

impl Page {
    pub fn new(content: &Content, place: Place, is_first: bool) -> Result<Self, Cause> {
        let mut tags = Tags::at(content, place.image)?;
        let grid = Grid::new(&mut tags, content.length)?.of_plane(place.plane);
        let sidecars = if is_first { Sidecars::beside(content, grid.size)? } else { Sidecars::default() };
        let mut meaning = Meaning::new(&mut tags, &grid)?;
        meaning.no_data = sidecars.no_data.or(meaning.no_data);
        let geo_tags = sidecars.place.overrule(tags.geo_tags()?);
        // A GIS ignores the orientation, and the geographic tags refer to the pixels as they are stored.
        let orientation = if geo_tags.is_some() { None } else { tags.number(Tag::Orientation)? };
        let turn = Turn::from_exif(orientation.unwrap_or(1));
        let mask = place.mask.map(|mask| Mask::at(content, mask, grid.size)).transpose()?;
        Ok(Self { grid, meaning, mask, sidecars, turn, geo_tags })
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
            mask.hide(content, &mut picture, area, selection.band)?;
        }
        self.sidecars.hide(&mut picture, area, selection.band)?;
        Ok(self.turn.apply(picture)?)
    }
}

fn unsupported(form: impl std::fmt::Display) -> Cause {
    Cause::Unsupported(format!("this form of TIFF is not supported: {form}"))
}
