//! The mask that GDAL appends to a JPEG: a deflated bit for each pixel, and then the length of the JPEG itself.

use std::io::{Read, Seek, SeekFrom};

use flate2::bufread::ZlibDecoder;

use super::allocate;
use super::content::Content;
use crate::{Cause, Picture};

const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

/// Hides what the mask does, if there is one, in a picture that has not been turned upright.
pub(super) fn hide(content: &Content, picture: &mut Picture) -> Result<(), Cause> {
    let (mut stream, mut length, mut marker) = (content.open()?, [0; 4], [0; 2]);
    let mask_end = stream.seek(SeekFrom::End(-4))?;
    stream.read_exact(&mut length)?;
    let Some(marker_start) = u64::from(u32::from_le_bytes(length)).checked_sub(2).filter(|at| at + 2 < mask_end) else {
        return Ok(());
    };
    stream.seek(SeekFrom::Start(marker_start))?;
    stream.read_exact(&mut marker)?;
    if marker == END_OF_IMAGE {
        let mut bits = allocate::zeroed((picture.width() * picture.height()).div_ceil(8))?;
        // Cameras append other things.
        if ZlibDecoder::new(stream).read_exact(&mut bits).is_ok() {
            let pixels = 0..picture.width() * picture.height();
            picture.hide_where(pixels.map(|pixel| bits[pixel / 8] >> (pixel % 8) & 1 == 0))?;
        }
    }
    Ok(())
}
