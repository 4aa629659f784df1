//! Uncompressed BMP of grey or 24 bits, as industrial cameras write it.
//!
//! `image` reads every kind, but a pixel at a time, and makes three channels of a grey palette.

use std::io::{self, BufRead, Seek, SeekFrom};

use image::{ColorType, ImageDecoder, ImageResult};

/// The file's header, and the first version of the bitmap's. Later versions add only what these kinds do not need.
const HEADER_BYTES: usize = 54;
const INFO_HEADER_START: u64 = 14;
const INFO_HEADER_LENGTHS: [u32; 3] = [40, 108, 124];

pub(super) struct PlainBmp<R> {
    stream: R,
    size: (u32, u32),
    colour: ColorType,
    is_top_down: bool,
}

impl<R: BufRead + Seek> PlainBmp<R> {
    /// None for any other kind, and for a broken header, of which the general decoder names the fault.
    pub(super) fn new(mut stream: R) -> Option<Self> {
        let mut header = [0; HEADER_BYTES];
        stream.read_exact(&mut header).ok()?;
        let field = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|byte| header[at + byte]));
        let [start, info_length, width, height, planes_and_bits, compression, colours] =
            [10, 14, 18, 22, 26, 30, 46].map(field);
        let (width, height) = (width.cast_signed(), height.cast_signed());
        if !INFO_HEADER_LENGTHS.contains(&info_length) || compression != 0 || width <= 0 || height == 0 {
            return None;
        }
        let colour = match (planes_and_bits & 0xffff, planes_and_bits >> 16, colours) {
            (1, 24, _) => ColorType::Rgb8,
            (1, 8, 0 | 256) => {
                let mut palette = [[0; 4]; 256];
                stream.seek(SeekFrom::Start(INFO_HEADER_START + u64::from(info_length))).ok()?;
                stream.read_exact(palette.as_flattened_mut()).ok()?;
                palette
                    .iter()
                    .zip(0..=u8::MAX)
                    .all(|(entry, level)| entry[..3] == [level; 3])
                    .then_some(ColorType::L8)?
            }
            _ => return None,
        };
        stream.seek(SeekFrom::Start(start.into())).ok()?;
        Some(Self { stream, size: (width.unsigned_abs(), height.unsigned_abs()), colour, is_top_down: height < 0 })
    }

    fn read_row(&mut self, row: &mut [u8]) -> io::Result<()> {
        self.stream.read_exact(row)?;
        if self.colour == ColorType::Rgb8 {
            row.as_chunks_mut::<3>().0.iter_mut().for_each(|pixel| pixel.swap(0, 2));
        }
        self.stream.read_exact(&mut [0; 3][..row.len().next_multiple_of(4) - row.len()])
    }
}

impl<R: BufRead + Seek> ImageDecoder for PlainBmp<R> {
    fn dimensions(&self) -> (u32, u32) {
        self.size
    }

    fn color_type(&self) -> ColorType {
        self.colour
    }

    fn read_image(mut self, pixels: &mut [u8]) -> ImageResult<()> {
        let mut rows = pixels.chunks_mut(self.size.0 as usize * usize::from(self.colour.channel_count()));
        while let Some(row) = if self.is_top_down { rows.next() } else { rows.next_back() } {
            self.read_row(row)?;
        }
        Ok(())
    }

    fn read_image_boxed(self: Box<Self>, pixels: &mut [u8]) -> ImageResult<()> {
        (*self).read_image(pixels)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use image::{DynamicImage, ImageFormat, Rgb, RgbImage};

    use super::*;

    #[test]
    fn it_gives_the_pixels_of_the_general_decoder() {
        let mut random = fastrand::Rng::with_seed(0);
        for (width, is_grey, height) in
            (1..6).flat_map(|width| [(width, true, 3), (width, false, 3), (width, false, -3i32)])
        {
            let colour = DynamicImage::from(RgbImage::from_fn(width, 3, |_, _| Rgb([(); 3].map(|()| random.u8(..)))));
            let mut bytes = Vec::new();
            if is_grey { colour.to_luma8().into() } else { colour }
                .write_to(Cursor::new(&mut bytes), ImageFormat::Bmp)
                .unwrap();
            bytes[22..26].copy_from_slice(&height.to_le_bytes());
            let own = DynamicImage::from_decoder(PlainBmp::new(Cursor::new(&bytes)).unwrap()).unwrap();
            assert_eq!(
                (own.color().has_color(), own.to_rgb8()),
                (!is_grey, image::load_from_memory(&bytes).unwrap().to_rgb8())
            );
        }
    }
}
