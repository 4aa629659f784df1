//! The last stage: overlays and the detector's own images are saved.

use houghly_files::Overlay;

use super::detect::{Backdrop, Detected};
use super::read::Pixels;
use super::{Batch, Done, Item, Pipeline};
use crate::detector::{Detector, Found};
use crate::failure::Failure;
use crate::windows::{check_drawable, whole_of};

impl<D: Detector> Pipeline<'_, D> {
    pub(super) fn write<'t>(&self, batch: Batch<'t, Detected<D::Shape>>) -> Batch<'t, Done<D::Shape>> {
        self.advance(batch, |item, Detected { backdrop, width, height, found, place }| {
            let saved = Self::save_raster(item, &backdrop, &found).and(self.save_overlay(item, backdrop, &found));
            Ok(Done { width, height, shapes: found.shapes, place, saved })
        })
    }

    fn save_raster(item: Item, backdrop: &Backdrop, found: &Found<D::Shape>) -> Result<(), Failure> {
        let (Some(path), Some(raster)) = (&item.task.raster, &found.raster) else { return Ok(()) };
        Ok(match backdrop {
            Backdrop::Image(source) if D::MAKES_MAPS => raster.save_map(&item.output(path)?, source.geo_tags()),
            _ => raster.save(&item.output(path)?),
        }?)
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
        self.detector.draw(found, &mut overlay)?;
        Ok(overlay.into_raster().save(&path)?)
    }
}
