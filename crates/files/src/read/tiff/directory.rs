//! The chain of directories, and the tags in one.

use std::collections::HashSet;

use image::ImageError;
use tiff::decoder::Decoder;
use tiff::decoder::ifd::Value;
use tiff::tags::{IfdPointer, Tag};
use tiff::{Directory, TiffError};

use super::{raw, stack, unsupported};
use crate::read::content::{Content, Stream};
use crate::{Cause, GeoTags};

/// Flags of `NewSubfileType`.
const OVERVIEW: u32 = 1;
const MASK: u32 = 4;

/// The value of the older `SubfileType` for an overview.
const OLD_OVERVIEW: u16 = 2;

/// Where the directories of a page are.
#[derive(Clone, Copy, Debug)]
pub(in crate::read) struct Place {
    pub(super) image: IfdPointer,
    pub(super) mask: Option<IfdPointer>,
    /// Its number among the planes that share the directory.
    pub(super) plane: u64,
}

impl Place {
    fn of(image: IfdPointer) -> Self {
        Self { image, mask: None, plane: 0 }
    }
}

/// What a directory holds.
#[derive(PartialEq)]
enum Role {
    Image,
    Mask,
    /// An overview or a thumbnail.
    Reduced,
}

/// The pages of a file, of which there is at least one.
pub(in crate::read) fn places(content: &Content) -> Result<Vec<Place>, Cause> {
    raw::check_name(content.name())?;
    let mut tags = Tags::new(content)?;
    let first = tags.decoder.ifd_pointer().ok_or_else(|| Cause::corrupt("it has no pages"))?;
    let (mut places, mut seen, mut next) = (Vec::<Place>::new(), HashSet::new(), Some(first));
    while let Some(pointer) = next {
        if !seen.insert(pointer.0) {
            return Err(Cause::corrupt("its pages form a loop"));
        }
        let role = tags.visit(pointer)?;
        next = tags.directory.next();
        match (role, places.last_mut()) {
            // TIFF/EP puts the thumbnail first, and the image below it.
            (Role::Reduced, _) => {
                for child in tags.children()? {
                    if seen.insert(child.0) && tags.visit(child)? == Role::Image {
                        places.push(Place::of(child));
                    }
                }
            }
            (Role::Mask, Some(page)) => page.mask = page.mask.or(Some(pointer)),
            _ => places.push(Place::of(pointer)),
        }
    }
    match places[..] {
        // GDAL's `.ovr` files hold nothing but overviews.
        [] => Ok(vec![Place::of(first)]),
        [only] => {
            tags.go_to(only.image)?;
            let planes = stack::planes(&mut tags, only.image.0, content.length)?;
            Ok((0..planes).map(|plane| Place { plane, ..only }).collect())
        }
        _ => Ok(places),
    }
}

/// Reads the tags of one directory.
pub(super) struct Tags<'a> {
    decoder: Decoder<Box<dyn Stream + 'a>>,
    directory: Directory,
    file_length: u64,
}

impl<'a> Tags<'a> {
    fn new(content: &'a Content) -> Result<Self, Cause> {
        let decoder = Decoder::new(content.open()?).map_err(failed)?;
        Ok(Self { decoder, directory: Directory::empty(), file_length: content.length })
    }

    pub fn at(content: &'a Content, pointer: IfdPointer) -> Result<Self, Cause> {
        let mut tags = Self::new(content)?;
        tags.go_to(pointer)?;
        Ok(tags)
    }

    fn go_to(&mut self, pointer: IfdPointer) -> Result<(), Cause> {
        self.directory = self.decoder.read_directory(pointer).map_err(failed)?;
        Ok(())
    }

    fn visit(&mut self, pointer: IfdPointer) -> Result<Role, Cause> {
        self.go_to(pointer)?;
        raw::check_directory(self)?;
        let flags: u32 = self.number(Tag::NewSubfileType)?.unwrap_or(0);
        Ok(if flags & OVERVIEW != 0 || self.number(Tag::SubfileType)? == Some(OLD_OVERVIEW) {
            Role::Reduced
        } else if flags & MASK != 0 {
            Role::Mask
        } else {
            Role::Image
        })
    }

    fn children(&mut self) -> Result<Vec<IfdPointer>, Cause> {
        Ok(self.numbers(Tag::SubIfd)?.into_iter().filter(|&offset| offset != 0).map(IfdPointer).collect())
    }

    /// How many values the tag has.
    pub fn length(&self, tag: Tag) -> u64 {
        self.directory.get(tag).map_or(0, |entry| entry.count())
    }

    pub fn is_big_endian(&self) -> bool {
        self.decoder.byte_order() == tiff::tags::ByteOrder::BigEndian
    }

    /// Whether the tag is there. One that counts more values than the file has bytes is an error.
    pub fn has(&self, tag: Tag) -> Result<bool, Cause> {
        if self.length(tag) > self.file_length { Err(bad(tag)) } else { Ok(self.length(tag) > 0) }
    }

    fn values(&mut self, tag: Tag) -> Result<Vec<Value>, Cause> {
        if !self.has(tag)? {
            return Ok(Vec::new());
        }
        Ok(match self.decoder.read_directory_tags(&self.directory).get_tag(tag).map_err(failed)? {
            Value::List(values) => values,
            value => vec![value],
        })
    }

    /// Whole numbers, or none if the tag is absent.
    pub fn numbers<T: TryFrom<u64>>(&mut self, tag: Tag) -> Result<Vec<T>, Cause> {
        let whole = |value| match value {
            Value::Byte(byte) => Some(byte.into()),
            value => value.into_u64().ok(),
        };
        self.values(tag)?.into_iter().map(|value| whole(value)?.try_into().ok()).collect::<Option<_>>().ok_or(bad(tag))
    }

    /// The first of [`numbers`](Self::numbers).
    pub fn number<T: TryFrom<u64>>(&mut self, tag: Tag) -> Result<Option<T>, Cause> {
        Ok(self.numbers(tag)?.into_iter().next())
    }

    /// A number above zero, which must be there unless it has a default.
    pub fn count(&mut self, tag: Tag, default: Option<usize>) -> Result<usize, Cause> {
        let count = self.number::<u32>(tag)?.map(|count| count as usize);
        count.or(default).filter(|&count| count > 0).ok_or_else(|| bad(tag))
    }

    pub fn reals(&mut self, tag: Tag) -> Result<Vec<f64>, Cause> {
        let real = |value| match value {
            Value::Double(real) => Ok(real),
            Value::Float(real) => Ok(real.into()),
            Value::Rational(above, below) => Ok(f64::from(above) / f64::from(below)),
            value => value.into_u64().map(|whole| whole as f64).map_err(|_| bad(tag)),
        };
        self.values(tag)?.into_iter().map(real).collect()
    }

    pub fn bytes(&mut self, tag: Tag) -> Result<Vec<u8>, Cause> {
        let count = if self.has(tag)? { self.length(tag) } else { 0 };
        let mut bytes = vec![0; count as usize];
        if count > 0 {
            self.decoder.read_directory_tags(&self.directory).find_tag_bytes(tag, &mut bytes, 0).map_err(failed)?;
        }
        Ok(bytes)
    }

    /// Each byte that is not ASCII becomes `?`, because GeoTIFF's keys point into the text by position.
    pub fn text(&mut self, tag: Tag) -> Result<String, Cause> {
        let letter = |byte: u8| if byte.is_ascii() { char::from(byte) } else { '?' };
        Ok(self.bytes(tag)?.into_iter().map(letter).collect::<String>().trim_end_matches('\0').into())
    }

    pub fn geo_tags(&mut self) -> Result<Option<GeoTags>, Cause> {
        let tags = GeoTags {
            pixel_scale: self.reals(Tag::ModelPixelScaleTag)?,
            tie_points: self.reals(Tag::ModelTiepointTag)?,
            transformation: self.reals(Tag::ModelTransformationTag)?,
            key_directory: self.numbers(Tag::GeoKeyDirectoryTag)?,
            doubles: self.reals(Tag::GeoDoubleParamsTag)?,
            ascii: self.text(Tag::GeoAsciiParamsTag)?,
        };
        Ok((tags != GeoTags::default()).then_some(tags))
    }
}

pub(super) fn bad(tag: Tag) -> Cause {
    Cause::corrupt(format_args!("its {tag:?} tag is missing or wrong"))
}

fn failed(error: TiffError) -> Cause {
    match error {
        TiffError::UnsupportedError(form) => unsupported(form),
        TiffError::IoError(error) => Cause::decoding(ImageError::IoError(error)),
        error => Cause::corrupt(error),
    }
}
