//! Telling formats apart by their first bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use image::ImageFormat;

use super::sidecars::is_sidecar;

/// Enough to reach the length of a BMP's second header.
const SIGNATURE_BYTES: u64 = 18;

/// Image formats that `image` does not know by name.
const OTHER_IMAGE_EXTENSIONS: [&str; 4] = ["heic", "heif", "jp2", "jxl"];

/// Whether a file is meant to be an image, by its name or else by its content.
///
/// A broken `a.jpg` counts, and so does a format that we cannot read: whoever walks a folder should
/// report those, and pass over only what is no image at all. The `.msk` or `.ovr` of a raster is part of that one.
pub fn looks_like_image(path: &Path) -> bool {
    if is_sidecar(path) {
        return false;
    }
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    ImageFormat::from_extension(&extension).is_some()
        || OTHER_IMAGE_EXTENSIONS.iter().any(|other| extension == *other)
        || File::open(path).and_then(signature).is_ok_and(|start| starts_an_image(&start))
}

/// Whether the content that begins with `start` is in a format that we read.
pub(crate) fn starts_an_image(start: &[u8]) -> bool {
    recognise(start).is_some()
}

/// Takes the bytes that [`recognise`] needs.
pub(super) fn signature(stream: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    stream.take(SIGNATURE_BYTES).read_to_end(&mut start)?;
    Ok(start)
}

/// The format of the content that begins with `start`, if it is one that we read.
pub(super) fn recognise(start: &[u8]) -> Option<ImageFormat> {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Pnm, Tiff, WebP};
    match (image::guess_format(start).ok(), start) {
        (Some(format @ (Gif | Png | Jpeg | Tiff | WebP)), _) => Some(format),
        // `image` does not know BigTIFF's signature.
        (_, [b'I', b'I', b'+', 0, ..] | [b'M', b'M', 0, b'+', ..]) => Some(Tiff),
        // Text can start with "BM" or "P1" too, so these two need more evidence.
        (Some(Bmp), _) if start.get(15..18) == Some(&[0; 3]) => Some(Bmp),
        (Some(Pnm), [_, _, next, ..]) if next.is_ascii_whitespace() || *next == b'#' => Some(Pnm),
        _ => None,
    }
}
