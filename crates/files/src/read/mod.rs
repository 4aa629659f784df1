//! Images from files and streams: recognise the format, check the header, then decode.

pub(crate) mod allocate;
mod animation;
mod appended_mask;
mod bmp;
mod content;
mod format;
mod jpeg;
mod pages;
mod sheet;
mod sidecars;
mod tiff;
mod turn;
mod whole;

use std::io::{BufRead, Read};
use std::path::Path;
use std::sync::Arc;

use houghly::{Layout, Region, SampleType};
use image::ImageFormat;

use self::animation::{Animation, Run};
use self::content::Content;
pub use self::format::looks_like_image;
pub(crate) use self::format::starts_an_image;
pub use self::pages::{Pages, read_pages};
pub use self::sheet::Sheet;
use self::sidecars::Sidecars;
pub(crate) use self::sidecars::check_is_no_sidecar;
use crate::{Cause, Error, GeoTags, Picture};

/// Reads an image file as grey, upright and at its own depth.
#[doc(alias = "read_gray")]
pub fn read_grey(path: &Path) -> Result<Picture, Error> {
    read(path, &Selection::default())
}

/// Reads an image file as RGB, upright and at its own depth. Grey is repeated in each channel.
pub fn read_rgb(path: &Path) -> Result<Picture, Error> {
    read(path, &Selection { colour: true, ..Selection::default() })
}

/// Reads a page or a band of an image file, as [`read_grey`] or [`read_rgb`] does.
pub fn read(path: &Path, selection: &Selection) -> Result<Picture, Error> {
    let picture = Source::open(path)?.select(selection.page, selection.band)?.read(selection.colour)?;
    if selection.colour { picture.into_rgb().map_err(|cause| Error::read(path, cause)) } else { Ok(picture) }
}

/// Which part of a file to read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// The page, from 0. Overviews and masks are not counted.
    pub page: usize,
    /// One band alone, from 0.
    pub band: Option<usize>,
    /// Whether colour is kept. Otherwise it becomes grey, by Rec. 601.
    #[doc(alias = "color")]
    pub colour: bool,
}

/// A page of an encoded image, whose header has been checked. It holds no open file, and can be read often.
#[derive(Clone, Debug)]
pub struct Source {
    content: Arc<Content>,
    form: Form,
    header: Header,
    page: usize,
    band: Option<usize>,
}

#[derive(Clone, Debug)]
enum Form {
    Whole { format: ImageFormat, sidecars: Arc<Sidecars>, animation: Arc<Animation>, run: Option<Arc<Run>> },
    Tiff { places: Arc<[tiff::Place]>, page: Arc<tiff::Page> },
}

/// What every format tells of a page before it is decoded.
#[derive(Clone, Copy, Debug)]
struct Header {
    /// Upright.
    size: (usize, usize),
    bands: usize,
    decoded_bytes: u64,
}

impl Source {
    /// Checks the header of a file or a named pipe, and selects its first page.
    pub fn open(path: &Path) -> Result<Self, Error> {
        Self::new(Content::at(path).map_err(|cause| Error::read(path, cause))?)
    }

    /// Takes one image file from a stream, which errors will call `name`.
    pub fn from_stream(name: &Path, stream: impl Read) -> Result<Self, Error> {
        Self::new(Content::hold(name, stream).map_err(|cause| Error::read(name, cause))?)
    }

    fn new(content: Content) -> Result<Self, Error> {
        let (form, header) =
            content.guarded(|| match format::recognise(content.open()?.fill_buf()?).ok_or(Cause::NotAnImage)? {
                ImageFormat::Tiff => tiff_page(&content, tiff::places(&content)?.into(), 0),
                format => whole_page(&content, format),
            })?;
        Ok(Self { content: Arc::new(content), form, header, page: 0, band: None })
    }

    /// Another page of the same file, or one band of it. Both count from 0.
    pub fn select(&self, page: usize, band: Option<usize>) -> Result<Self, Error> {
        self.content.guarded(|| {
            check_index("page", page, self.pages())?;
            let (form, header) = match &self.form {
                Form::Tiff { places, .. } if page != self.page => tiff_page(&self.content, places.clone(), page)?,
                Form::Whole { format, sidecars, animation, .. } => {
                    let (sidecars, animation, run) = (sidecars.clone(), animation.clone(), animation.run_of(page));
                    (Form::Whole { format: *format, sidecars, animation, run }, self.header)
                }
                form => (form.clone(), self.header),
            };
            band.map_or(Ok(()), |band| check_index("band", band, header.bands))?;
            Ok(Self { content: self.content.clone(), form, header, page, band })
        })
    }

    /// The page and the band that are selected, in grey.
    pub fn selection(&self) -> Selection {
        Selection { page: self.page, band: self.band, colour: false }
    }

    /// How many pages the file has. Only a TIFF, or an animated GIF, PNG or WebP, has more than one.
    pub fn pages(&self) -> usize {
        match &self.form {
            Form::Whole { animation, .. } => animation.pages,
            Form::Tiff { places, .. } => places.len(),
        }
    }

    /// The width and the height, upright.
    pub fn size(&self) -> (usize, usize) {
        self.header.size
    }

    /// How much memory the pixels take, in colour.
    pub fn decoded_bytes(&self) -> u64 {
        self.header.decoded_bytes
    }

    /// Whether a window can be read without the rest. Such a page may be too large to read whole.
    pub fn is_windowed(&self) -> bool {
        matches!(self.form, Form::Tiff { .. })
    }

    /// Where the page lies on the Earth, if the file says.
    pub fn geo_tags(&self) -> Option<&GeoTags> {
        match &self.form {
            Form::Whole { .. } => None,
            Form::Tiff { page, .. } => page.geo_tags(),
        }
    }

    /// Decodes the image to one channel, by Rec. 601.
    #[doc(alias = "read_gray")]
    pub fn read_grey(&self) -> Result<Picture, Error> {
        self.read(false)
    }

    /// Decodes the image with the channels it has: grey or RGB, and perhaps alpha.
    #[doc(alias = "read_color")]
    pub fn read_colour(&self) -> Result<Picture, Error> {
        self.read(true)
    }

    /// Makes a page ready to be read in windows.
    pub fn sheet(&self, selection: &Selection) -> Result<Sheet, Error> {
        Sheet::new(self.select(selection.page, selection.band)?, selection.colour)
    }

    fn read(&self, colour: bool) -> Result<Picture, Error> {
        let (width, height) = self.size();
        self.read_area(Region { left: 0, top: 0, width, height }, colour)
    }

    /// Decodes an area inside the page, which is all of it unless the page is windowed.
    fn read_area(&self, area: Region, colour: bool) -> Result<Picture, Error> {
        let selection = Selection { colour, ..self.selection() };
        self.content.guarded(|| {
            Layout::packed(area.width, area.height, 1, SampleType::U8).check()?;
            match &self.form {
                Form::Whole { format, run: Some(run), .. } => {
                    whole::decode_frame(&self.content, *format, run, &selection)
                }
                Form::Whole { format, sidecars, .. } => whole::decode(&self.content, *format, sidecars, &selection),
                Form::Tiff { page, .. } => page.read(&self.content, area, &selection),
            }
        })
    }
}

fn whole_page(content: &Content, format: ImageFormat) -> Result<(Form, Header), Cause> {
    let (header, stored_size) = whole::header(content, format)?;
    let sidecars = Arc::new(Sidecars::beside(content, stored_size)?);
    let animation = Arc::new(Animation::new(content, format, stored_size)?);
    Ok((Form::Whole { format, sidecars, animation, run: None }, header))
}

fn tiff_page(content: &Content, places: Arc<[tiff::Place]>, index: usize) -> Result<(Form, Header), Cause> {
    let page = tiff::Page::new(content, places[index], index == 0)?;
    let header = page.header();
    Ok((Form::Tiff { places, page: Arc::new(page) }, header))
}

fn check_index(noun: &str, index: usize, count: usize) -> Result<(), Cause> {
    match count {
        _ if index < count => Ok(()),
        1 => Err(Cause::Unsupported(format!("it has no {noun} {index}, only {noun} 0"))),
        _ => Err(Cause::Unsupported(format!("it has no {noun} {index}, only {noun}s 0 to {}", count - 1))),
    }
}

/// The refusal of a header that promises more than the file can hold.
fn too_short((width, height): (usize, usize)) -> Cause {
    Cause::corrupt(format_args!("it is too short for the {width}x{height} pixels that its header claims"))
}
