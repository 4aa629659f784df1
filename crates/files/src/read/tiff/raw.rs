//! Camera raw files. Many are TIFFs, in which all that can be decoded is a preview.

use std::path::Path;

use tiff::tags::Tag;

use super::directory::Tags;
use crate::Cause;

const DNG_VERSION: Tag = Tag::Unknown(50706);

/// Values of `PhotometricInterpretation`.
const COLOUR_FILTER_ARRAY: u16 = 32803;
const LINEAR_RAW: u16 = 34892;

/// Some makers keep the sensor's data where no standard tag leads, so that only the name tells.
const EXTENSIONS: [&str; 17] = [
    "3fr", "arw", "cr2", "dcr", "dng", "erf", "fff", "iiq", "k25", "kdc", "mef", "mos", "nef", "nrw", "pef", "sr2",
    "srw",
];

pub(super) fn check_name(name: &Path) -> Result<(), Cause> {
    refuse_if(name.extension().is_some_and(|own| EXTENSIONS.iter().any(|raw| own.eq_ignore_ascii_case(raw))))
}

pub(super) fn check_directory(tags: &mut Tags) -> Result<(), Cause> {
    let photometric = tags.number(Tag::PhotometricInterpretation)?;
    refuse_if(tags.has(DNG_VERSION)? || matches!(photometric, Some(COLOUR_FILTER_ARRAY | LINEAR_RAW)))
}

fn refuse_if(is_raw: bool) -> Result<(), Cause> {
    let refusal = "it is a camera raw file: develop it to TIFF or PNG first, as `dcraw_emu -T` or darktable does";
    if is_raw { Err(Cause::Unsupported(refusal.into())) } else { Ok(()) }
}
