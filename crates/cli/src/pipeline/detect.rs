//! The second stage: a batch of whole images is one call of the library, and a large image is searched in windows.

use houghly_files::{GeoTags, Georeference, Sheet, SheetScene, Source};

use super::read::{Decoded, Pixels};
use super::{Batch, Item, Pipeline};
use crate::detector::{Detector, Found};
use crate::failure::Failure;
use crate::windows::{Large, check_drawable};

/// What an overlay is drawn on.
pub(super) enum Backdrop {
    /// Decoded anew, so that a search in grey neither waits for colour nor holds it.
    Image(Source),
    /// A frame, or an image that was searched in colour.
    Searched(Pixels),
}

pub(super) struct Detected<S> {
    pub backdrop: Backdrop,
    /// Where the detector's own map lies on the Earth.
    pub geo_tags: Option<GeoTags>,
    pub width: usize,
    pub height: usize,
    pub found: Found<S>,
    pub place: Option<Box<Georeference>>,
}

impl<D: Detector> Pipeline<'_, D> {
    pub(super) fn detect<'t>(&self, batch: Batch<'t, Decoded>) -> Batch<'t, Detected<D::Shape>> {
        let scenes = batch.iter().filter_map(|(_, decoded)| match decoded {
            Ok(Decoded { pixels: Pixels::Whole(picture), .. }) => Some(picture.scene()),
            _ => None,
        });
        let mut results = self.detector.detect(self.engine, &Vec::from_iter(scenes)).into_iter();
        let mut with_result = |item: Item<'t>, Decoded { source, pixels, place }| {
            let (found, (width, height)) = match &pixels {
                Pixels::Whole(picture) => (
                    results.next().expect("a detector gives a result for each scene")?,
                    (picture.width(), picture.height()),
                ),
                Pixels::InWindows(sheet) => (self.detect_in_windows(item, sheet)?, sheet.size()),
            };
            let is_too_large = matches!(&pixels, Pixels::InWindows(sheet) if check_drawable(sheet).is_err());
            let geo_tags = source.as_ref().filter(|_| D::MAKES_MAPS).and_then(Source::geo_tags).cloned();
            let source = source.filter(|_| !self.reads_colour(item.task) && !is_too_large);
            let backdrop = source.map_or(Backdrop::Searched(pixels), Backdrop::Image);
            Ok(Detected { backdrop, geo_tags, width, height, found, place })
        };
        batch
            .into_iter()
            .map(|(item, decoded)| (item, decoded.and_then(|decoded| with_result(item, decoded))))
            .collect()
    }

    fn detect_in_windows(&self, item: Item, sheet: &Sheet) -> Result<Found<D::Shape>, Failure> {
        let windowed = self.detector.windowed().expect("only such a detector is given windows");
        let raster = item.task.raster.as_ref().map(|path| item.output(path)).transpose()?;
        let is_drawn = item.task.overlay.is_some() && check_drawable(sheet).is_ok();
        let scene = SheetScene { mask: self.mask.map(|mask| &mask.sheet), ..sheet.into() };
        windowed
            .detect_in_windows(self.engine, Large { scene, side: windowed.side(), raster: raster.as_deref(), is_drawn })
    }
}
