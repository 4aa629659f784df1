//! All the pages of a file, as one stack.

use std::any::Any;
use std::iter::repeat_n;
use std::path::Path;

use super::{Form, Source, allocate, whole};
use crate::samples::map_samples;
use crate::{Cause, Error, Picture, Samples, with_samples};

/// Pictures of one size and depth, one after the other.
#[derive(Clone, Debug, PartialEq)]
pub struct Pages {
    /// How many there are.
    pub count: usize,
    /// The columns of each.
    pub width: usize,
    /// The rows of each.
    pub height: usize,
    /// One for each pixel, or three in colour.
    pub samples: Samples,
    /// As [`Picture::visible`], if any page has a pixel that is missing.
    pub visible: Option<Vec<u8>>,
}

/// Reads every page of a TIFF, or every frame of an animation, as [`read`](super::read) reads one.
///
/// # Errors
/// Also if the pages differ in size or depth.
pub fn read_pages(path: &Path, band: Option<usize>, colour: bool) -> Result<Pages, Error> {
    let source = Source::open(path)?.select(0, band)?;
    let (count, size) = (source.pages(), source.size());
    let failed = |cause: Cause| Error::read(path, cause);
    // Before any memory is asked for, as a large first page may be followed by many small ones.
    for page in (1..count).filter(|_| source.is_windowed()) {
        houghly::checkpoint();
        let (width, height) = source.select(page, band)?.size();
        if (width, height) != size {
            return Err(failed(unlike(format_args!(
                "page 0 is {}x{} and page {page} is {width}x{height}",
                size.0, size.1
            ))));
        }
    }

    let widened = |picture: Picture| if colour { picture.into_rgb().map_err(Cause::from) } else { Ok(picture) };
    let mut pages =
        widened(source.read(colour)?).and_then(|first| Pages::starting_with(&first, count)).map_err(failed)?;
    let mut push = |picture| {
        houghly::checkpoint();
        widened(picture).and_then(|picture| pages.push(&picture, count)).map_err(failed)
    };
    match &source.form {
        Form::Whole { format, animation, .. } if count > 1 => {
            let content = &*source.content;
            let to_page = content.guarded(|| whole::page_maker(content, *format, band, colour))?;
            let mut frames = content.guarded(|| animation.later_pages(content))?;
            (1..count).try_for_each(|_| push(content.guarded(|| to_page(frames()?))?))?;
        }
        _ => (1..count).try_for_each(|page| push(source.select(page, band)?.read(colour)?))?,
    }
    Ok(pages)
}

impl Pages {
    fn starting_with(first: &Picture, total: usize) -> Result<Self, Cause> {
        fn room_for<T>(page: &[T], total: usize) -> Result<Vec<T>, allocate::NoRoom> {
            allocate::with_capacity(page.len().saturating_mul(total))
        }
        let samples = map_samples!(first.samples(), page => room_for(page, total)?);
        let mut pages = Self { count: 0, width: first.width(), height: first.height(), samples, visible: None };
        pages.push(first, total).map(|()| pages)
    }

    /// Adds one of `total` pages.
    fn push(&mut self, picture: &Picture, total: usize) -> Result<(), Cause> {
        let (page, pixels) = (self.count, self.width * self.height);
        if (picture.width(), picture.height()) != (self.width, self.height) {
            return Err(unlike(format_args!("pages 0 and {page} differ in size")));
        }
        let own = with_samples!(picture.samples(), samples => samples as &dyn Any);
        with_samples!(&mut self.samples, all => append(all, own))
            .ok_or_else(|| unlike(format_args!("pages 0 and {page} differ in depth")))?;
        if self.visible.is_none() && picture.visible().is_some() {
            self.visible.insert(allocate::with_capacity(total * pixels)?).extend(repeat_n(u8::MAX, page * pixels));
        }
        if let Some(visible) = &mut self.visible {
            visible.extend_from_slice(picture.visible().unwrap_or_default());
            visible.resize((page + 1) * pixels, u8::MAX);
        }
        self.count += 1;
        Ok(())
    }
}

/// Nothing, unless `page` is a vector of the same type.
fn append<T: Copy + 'static>(all: &mut Vec<T>, page: &dyn Any) -> Option<()> {
    page.downcast_ref::<Vec<T>>().map(|page| all.extend_from_slice(page))
}

fn unlike(difference: std::fmt::Arguments) -> Cause {
    Cause::Unsupported(format!("its pages make no stack, as {difference}: read them one by one"))
}
