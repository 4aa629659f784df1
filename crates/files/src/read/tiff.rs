//! The forms of TIFF that we refuse, by name. `image` refuses most of them obscurely, and decodes
//! reversed bits to the wrong pixels.

use std::io::{Read, Seek};

use tiff::decoder::Decoder;
use tiff::tags::Tag;
use tiff::{ColorType, TiffError, TiffResult};

use crate::Cause;

const LOW_BIT_FIRST: u16 = 2;
const PALETTE: u16 = 3;
const SIGNED: u16 = 2;
const FLOAT: u16 = 3;
const FAX_GROUP_3: u16 = 3;
const WEBP: u16 = 50001;

pub(super) fn check_form(stream: impl Read + Seek) -> Result<(), Cause> {
    let refused = |form| Err(Cause::Unsupported(format!("this form of TIFF is not supported: {form}")));
    match unsupported_form(stream) {
        Ok(None) => Ok(()),
        Ok(Some(form)) => refused(form.to_owned()),
        Err(TiffError::UnsupportedError(form)) => refused(form.to_string()),
        Err(error) => Err(Cause::corrupt(error)),
    }
}

fn unsupported_form(stream: impl Read + Seek) -> TiffResult<Option<&'static str>> {
    let mut decoder = Decoder::new(stream)?;
    let mut has = |tag, value| -> TiffResult<bool> {
        Ok(decoder.find_tag_unsigned_vec::<u16>(tag)?.is_some_and(|values| values.contains(&value)))
    };
    for (tag, value, form) in [
        (Tag::Compression, FAX_GROUP_3, "Group 3 fax compression"),
        (Tag::Compression, WEBP, "WebP compression"),
        (Tag::FillOrder, LOW_BIT_FIRST, "reversed bit order"),
        (Tag::PhotometricInterpretation, PALETTE, "a palette"),
        (Tag::SampleFormat, SIGNED, "signed samples"),
    ] {
        if has(tag, value)? {
            return Ok(Some(form));
        }
    }
    let is_float = has(Tag::SampleFormat, FLOAT)?;
    Ok(match decoder.colortype()? {
        ColorType::Gray(_) if is_float => Some("grey floating-point samples"),
        ColorType::YCbCr(_) => Some("YCbCr colour"),
        ColorType::Multiband { .. } => Some("extra bands, or grey with alpha"),
        _ => None,
    })
}
