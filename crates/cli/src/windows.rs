//! Images that are searched a window at a time.

use std::path::Path;

use clap::Args;
use houghly::{Engine, TiledDetector, Windows};
use houghly_files::{Picture, Selection, Sheet, SheetScene, Source};

use crate::detector::Found;
use crate::failure::Failure;

/// A TIFF with more pixels is searched in windows unasked. A whole search would take gigabytes.
const MAX_WHOLE_PIXELS: u64 = 1 << 28;

/// Whether to search in windows.
#[derive(Args)]
pub struct WindowArgs {
    /// Search in windows of this many pixels a side, to save memory [default: 4096, for a TIFF larger than
    /// 16384 x 16384]
    #[arg(long, value_name = "PIXELS", value_parser = parse_side, help_heading = "Hardware")]
    pub window: Option<usize>,
}

pub fn parse_side(text: &str) -> Result<usize, String> {
    let side = text.parse().ok().filter(|side| *side >= houghly::LEAST_WINDOW);
    side.ok_or_else(|| format!("expected a whole number from {} up", houghly::LEAST_WINDOW))
}

/// A detector that can work in windows.
pub trait Windowed<S>: Sync {
    /// The side that the user asked for.
    fn side(&self) -> Option<usize>;

    /// Searches one image.
    fn detect_in_windows(&self, engine: &Engine, large: Large) -> Result<Found<S>, Failure>;

    /// Whether an image is searched in windows. A frame of a video has no `source`.
    fn takes(&self, source: Option<&Source>) -> bool {
        self.side().is_some() || source.is_some_and(|source| source.is_windowed() && is_large(source.size()))
    }
}

fn is_large((width, height): (usize, usize)) -> bool {
    width as u64 * height as u64 > MAX_WHOLE_PIXELS
}

/// An image to search in windows, and what is wanted of it.
#[derive(Clone, Copy)]
pub struct Large<'a> {
    pub scene: SheetScene<'a>,
    pub side: Option<usize>,
    /// Where the detector's own image goes. It is saved by the detector, unless that returns it.
    pub raster: Option<&'a Path>,
    pub is_drawn: bool,
}

impl Large<'_> {
    pub fn search<S: TiledDetector>(
        &self,
        engine: &Engine,
        detector: S,
        is_edge_map: bool,
    ) -> Result<Found<S::Shape>, Failure> {
        let scene = SheetScene { is_edge_map, ..self.scene };
        Ok(Windows::new(engine, &scene, detector, self.side)?.run(engine, &scene)?.into())
    }
}

/// The file of `--mask`, for whole images and for windows.
pub struct Mask {
    pub sheet: Sheet,
    /// Decoded once for all the inputs, unless it is large.
    whole: Option<Picture>,
}

impl Mask {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let sheet = Sheet::open(path, &Selection::default())?;
        Ok(Self { whole: (!is_large(sheet.size())).then(|| whole_of(&sheet)).transpose()?, sheet })
    }

    pub fn apply(&self, picture: &mut Picture) -> Result<(), Failure> {
        match &self.whole {
            Some(whole) => Ok(picture.apply_mask(whole)?),
            None => Ok(picture.apply_mask(&whole_of(&self.sheet)?)?),
        }
    }
}

pub fn whole_of(sheet: &Sheet) -> Result<Picture, Failure> {
    let (width, height) = sheet.size();
    Ok(sheet.read_window(0, 0, width, height)?)
}

pub fn check_drawable(sheet: &Sheet) -> Result<(), Failure> {
    check_fits(sheet, "--draw", "write GeoJSON, and lay it over the image in a GIS")
}

/// Fails if an output that needs the whole image in memory cannot have it.
pub fn check_fits(sheet: &Sheet, argument: &'static str, advice: &str) -> Result<(), Failure> {
    let (width, height) = sheet.size();
    let refusal = |cause| houghly::Error::Invalid { argument, reason: format!("{cause}; {advice}") };
    Ok(houghly::Layout::packed(width, height, 1, houghly::SampleType::U8).check().map_err(refusal)?)
}
