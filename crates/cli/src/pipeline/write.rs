//! The last stage: overlays and the detector's own images are saved.

use houghly_files::Overlay;

use super::detect::{Backdrop, Detected};
use super::read::Pixels;
use super::{Batch, Done, Pipeline};
use crate::detector::Detector;
use crate::windows::whole_of;

impl<D: Detector> Pipeline<'_, D> {
    pub(super) fn write<'t>(&self, batch: Batch<'t, Detected<D::Shape>>) -> Batch<'t, Done<D::Shape>> {
        self.advance(batch, |item, Detected { backdrop, width, height, found, place }| {
            if let (Some(path), Some(raster)) = (&item.task.raster, &found.raster) {
                match &backdrop {
                    Backdrop::Image(source) if D::MAKES_MAPS => raster.save_map(&item.output(path), source.geo_tags()),
                    _ => raster.save(&item.output(path)),
                }?;
            }
            if let Some(path) = &item.task.overlay {
                let picture = match backdrop {
                    Backdrop::Image(source) => source.read_colour()?,
                    Backdrop::Searched(Pixels::Whole(picture)) => picture,
                    Backdrop::Searched(Pixels::InWindows(sheet)) => whole_of(&sheet)?,
                };
                let mut overlay = Overlay::new(&picture.image())?;
                self.detector.draw(&found, &mut overlay)?;
                overlay.into_raster().save(&item.output(path))?;
            }
            Ok(Done { width, height, shapes: found.shapes, place })
        })
    }
}
