//! The last stage: overlays and the detector's own images are saved.

use houghly_files::{GeoTags, Overlay};

use super::detect::{Backdrop, Detected};
use super::read::Pixels;
use super::{Batch, Done, Item, Pipeline};
use crate::detector::{Detector, Found};
use crate::failure::Failure;
use crate::windows::{check_drawable, whole_of};

impl<D: Detector> Pipeline<'_, D> {
    pub(super) fn write<'t>(&self, batch: Batch<'t, Detected<D::Shape>>) -> Batch<'t, Done<D::Shape>> {
        self.advance(batch, |item, Detected { backdrop, geo_tags, width, height, found, place }| {
            let saved =
                Self::save_raster(item, geo_tags.as_ref(), &found).and(self.save_overlay(item, backdrop, &found));
            Ok(Done { width, height, shapes: found.shapes, place, saved })
        })
    }

    fn save_raster(item: Item, geo_tags: Option<&GeoTags>, found: &Found<D::Shape>) -> Result<(), Failure> {
        let (Some(path), Some(raster)) = (&item.task.raster, &found.raster) else { return Ok(()) };
        let path = item.output(path)?;
        Ok(if D::MAKES_MAPS { raster.save_map(&path, geo_tags) } else { raster.save(&path) }?)
    }

    fn save_overlay(&self, item: Item, backdrop: Backdrop, found: &Found<D::Shape>) -> Result<(), Failure> {
        let Some(path) = &item.task.overlay else { return Ok(()) };
        let path = item.output(path)?;
        let picture = match backdrop {
            Backdrop::Image(source) => source.read_colour()?,
            Backdrop::Searched(Pixels::Whole(picture)) => picture,
            Backdrop::Searched(Pixels::InWindows(sheet)) => check_drawable(&sheet).and_then(|()| whole_of(&sheet))?,
        };
        let mut overlay = Overlay::new(&picture.image())?;
        self.common.drawing.set_pen(&mut overlay);
        self.detector.draw(found, &mut overlay)?;
        self.common.drawing.label(&mut overlay, &found.shapes, self.common.pixel_size.unwrap_or(1.0));
        Ok(overlay.into_raster().save(&path)?)
    }
}
