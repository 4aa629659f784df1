//! Edge maps as tiled, compressed TIFF, written a window at a time.

use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

use houghly::Region;
use tiff::encoder::compression::{CompressionAlgorithm, Deflate, DeflateLevel};
use tiff::encoder::{DirectoryEncoder, TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard};
use tiff::tags::{CompressionMethod, PhotometricInterpretation, Tag};
use tiff::{TiffError, TiffResult};

use crate::signature::SIGNATURE;
use crate::{AtomicFile, Error, GeoTags};

/// A map with more pixels might not fit a plain TIFF, if it would not compress.
const MAX_PLAIN_PIXELS: u64 = 3 << 30;

/// A one-band TIFF of bytes, yet to be written.
#[derive(Clone, Copy, Debug)]
pub struct TiledTiff<'a> {
    /// The width and the height.
    pub size: [usize; 2],
    /// Where it lies on the Earth.
    pub geo_tags: Option<&'a GeoTags>,
}

impl TiledTiff<'_> {
    /// The side of a tile.
    pub const TILE: usize = 256;

    /// Whether the extension of `path` asks for a TIFF.
    pub fn is_named_by(path: &Path) -> bool {
        path.extension().is_some_and(|extension| ["tif", "tiff"].iter().any(|own| extension.eq_ignore_ascii_case(own)))
    }

    /// Writes the file atomically. `parts` are packed rows that cover the image, and meet only at the sides of tiles.
    pub fn save<P: AsRef<[u8]>>(
        &self,
        path: &Path,
        parts: impl Iterator<Item = Result<(Region, P), Error>>,
    ) -> Result<(), Error> {
        let mut file = AtomicFile::create(path)?;
        let written = match self.size[0] as u64 * self.size[1] as u64 {
            ..=MAX_PLAIN_PIXELS => self.write::<TiffKindStandard, _>(&mut file, parts),
            _ => self.write::<TiffKindBig, _>(&mut file, parts),
        };
        let cause = |error| match error {
            TiffError::IoError(error) => error,
            error => io::Error::other(error),
        };
        written.map_err(|error| Error::write(path, cause(error)))??;
        let signed = file.seek(SeekFrom::End(0)).and_then(|_| file.write_all(SIGNATURE));
        signed.map_err(|error| Error::write(path, error))?;
        file.commit()
    }

    /// The outer error is the encoder's, and the inner that of a part.
    fn write<K: TiffKind, P: AsRef<[u8]>>(
        &self,
        out: impl Write + Seek,
        parts: impl Iterator<Item = Result<(Region, P), Error>>,
    ) -> TiffResult<Result<(), Error>> {
        let mut encoder = TiffEncoder::<_, K>::new_generic(out)?;
        let mut directory = encoder.image_directory()?;
        let [columns, rows] = self.size.map(|side| side.div_ceil(Self::TILE));
        let (mut offsets, mut lengths) = (vec![0; columns * rows], vec![0; columns * rows]);
        for part in parts {
            let (region, pixels) = match part {
                Ok(part) => part,
                Err(error) => return Ok(Err(error)),
            };
            for (row, band) in (region.top / Self::TILE..).zip(pixels.as_ref().chunks(Self::TILE * region.width)) {
                for left in (0..region.width).step_by(Self::TILE) {
                    let (index, tile) =
                        (row * columns + (region.left + left) / Self::TILE, compressed(band, region.width, left)?);
                    (offsets[index], lengths[index]) = (directory.write_data(&tile[..])?, tile.len() as u64);
                }
            }
        }
        for (tag, values) in [(Tag::TileOffsets, offsets), (Tag::TileByteCounts, lengths)] {
            let values: Vec<_> = values.into_iter().map(K::convert_offset).collect::<TiffResult<_>>()?;
            directory.write_tag(tag, K::convert_slice(&values))?;
        }
        self.describe(&mut directory)?;
        directory.finish().map(Ok)
    }

    fn describe<K: TiffKind>(&self, directory: &mut DirectoryEncoder<impl Write + Seek, K>) -> TiffResult<()> {
        let [width, height] = self.size;
        let tile = Self::TILE;
        for (tag, pixels) in
            [(Tag::ImageWidth, width), (Tag::ImageLength, height), (Tag::TileWidth, tile), (Tag::TileLength, tile)]
        {
            directory.write_tag(tag, u32::try_from(pixels)?)?;
        }
        directory.write_tag(Tag::BitsPerSample, 8u16)?;
        directory.write_tag(Tag::SamplesPerPixel, 1u16)?;
        directory.write_tag(Tag::Compression, CompressionMethod::Deflate.to_u16())?;
        directory.write_tag(Tag::PhotometricInterpretation, PhotometricInterpretation::BlackIsZero.to_u16())?;
        let Some(geo) = self.geo_tags else { return Ok(()) };
        let numbers = [
            (Tag::ModelPixelScaleTag, &geo.pixel_scale),
            (Tag::ModelTiepointTag, &geo.tie_points),
            (Tag::ModelTransformationTag, &geo.transformation),
            (Tag::GeoDoubleParamsTag, &geo.doubles),
        ];
        for (tag, values) in numbers.into_iter().filter(|(_, values)| !values.is_empty()) {
            directory.write_tag(tag, &values[..])?;
        }
        if !geo.key_directory.is_empty() {
            directory.write_tag(Tag::GeoKeyDirectoryTag, &geo.key_directory[..])?;
        }
        if !geo.ascii.is_empty() {
            // Keys point at bytes of this text, so each byte that TIFF forbids gets a stand-in.
            let text = geo.ascii.bytes().map(|byte| if (1..128).contains(&byte) { char::from(byte) } else { '?' });
            directory.write_tag(Tag::GeoAsciiParamsTag, text.collect::<String>().as_str())?;
        }
        Ok(())
    }
}

/// The tile from column `left` on of a band of rows, padded with zeros.
fn compressed(band: &[u8], width: usize, left: usize) -> TiffResult<Vec<u8>> {
    let (mut tile, used) = (vec![0; TiledTiff::TILE * TiledTiff::TILE], TiledTiff::TILE.min(width - left));
    for (to, from) in tile.chunks_mut(TiledTiff::TILE).zip(band.chunks(width)) {
        to[..used].copy_from_slice(&from[left..][..used]);
    }
    let mut bytes = Vec::new();
    Deflate::with_level(DeflateLevel::Fast).write_to(&mut bytes, &tile)?;
    Ok(bytes)
}
