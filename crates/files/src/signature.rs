//! The signature in each image that houghly saves, which tells a result from somebody's original.
//!
//! It stands where each format has room for an application's own bytes, and where an editor drops it on saving.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use image::ImageFormat;

/// Its length is even, so that it needs no padding in RIFF.
pub(crate) const SIGNATURE: &[u8] = b"written by houghly";

/// The signature lies within this many bytes of the file's start or end.
const SEARCHED_BYTES: u64 = 64;

/// Ancillary and private, and by its last capital not to be copied into an edited image.
const PNG_CHUNK: &[u8] = b"hoLY";
const PNG_END_CHUNK_BYTES: usize = 12;
const JPEG_APP15: [u8; 2] = [0xff, 0xef];
const WEBP_CHUNK: &[u8] = b"holy";

/// Adds the signature to an encoded image.
pub(crate) fn sign(encoded: &mut Vec<u8>, format: ImageFormat) {
    let length = SIGNATURE.len() as u32;
    let (at, record) = match format {
        ImageFormat::Png => {
            let body = [PNG_CHUNK, SIGNATURE].concat();
            let chunk = [&length.to_be_bytes()[..], &body, &crc32fast::hash(&body).to_be_bytes()].concat();
            (encoded.len() - PNG_END_CHUNK_BYTES, chunk)
        }
        ImageFormat::Jpeg => {
            // JFIF's segment must stay the first. A segment's length counts itself, and not its marker.
            let after_jfif = 4 + usize::from(u16::from_be_bytes([encoded[4], encoded[5]]));
            (after_jfif, [&JPEG_APP15, &(2 + length as u16).to_be_bytes(), SIGNATURE].concat())
        }
        ImageFormat::Pnm => ("P5\n".len(), [b"# ", SIGNATURE, b"\n"].concat()),
        ImageFormat::WebP => (encoded.len(), [WEBP_CHUNK, &length.to_le_bytes(), SIGNATURE].concat()),
        // TIFF and BMP find their pixels by offsets, so nothing reads what follows them.
        _ => (encoded.len(), SIGNATURE.into()),
    };
    encoded.splice(at..at, record);
    let whole = encoded.len() as u32;
    match format {
        ImageFormat::WebP => encoded[4..8].copy_from_slice(&(whole - 8).to_le_bytes()),
        ImageFormat::Bmp => encoded[2..6].copy_from_slice(&whole.to_le_bytes()),
        _ => {}
    }
}

/// Whether `file` is an image as [`Raster`](crate::Raster) or [`TiledTiff`](crate::TiledTiff) saved it.
pub fn is_signed(mut file: &File) -> io::Result<bool> {
    let mut ends = Vec::new();
    for start in [0, file.metadata()?.len().saturating_sub(SEARCHED_BYTES)] {
        file.seek(SeekFrom::Start(start))?;
        file.take(SEARCHED_BYTES).read_to_end(&mut ends)?;
    }
    Ok(ends.windows(SIGNATURE.len()).any(|bytes| bytes == SIGNATURE))
}
