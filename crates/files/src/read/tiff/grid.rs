//! How a directory's samples are laid out in chunks, which are strips or tiles.

use std::ops::Range;

use tiff::tags::Tag;

use super::codec::Codec;
use super::directory::{Tags, bad};
use super::unsupported;
use crate::Cause;
use crate::read::too_short;

/// The most pixels along a side of a raster that is read in windows.
const MAX_SIDE: usize = 1 << 22;

/// A row of a chunk is held while it is decoded.
const MAX_ROW_BYTES: u64 = 256 << 20;

const YCBCR: u16 = 6;
const PLANAR: u16 = 2;
const LOW_BIT_FIRST: u16 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Predictor {
    None,
    /// Each sample is the difference from the one to its left.
    Horizontal,
    /// A row's bytes are grouped by significance, and then differenced.
    Float,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Chunk {
    pub offset: u64,
    pub length: u64,
}

impl Chunk {
    /// GDAL leaves out chunks that hold no data.
    pub fn is_absent(self) -> bool {
        self.offset == 0 && self.length == 0
    }
}

#[derive(Debug)]
pub(super) struct Grid {
    pub size: (usize, usize),
    pub chunk_size: (usize, usize),
    pub bands: usize,
    /// Whether each band has chunks of its own.
    pub is_planar: bool,
    pub bits: usize,
    pub is_big_endian: bool,
    pub has_reversed_bits: bool,
    pub predictor: Predictor,
    pub codec: Codec,
    /// The columns and rows that share their colour, unless the codec deals with that.
    pub subsampling: (usize, usize),
    /// By plane, then row, then column.
    chunks: Vec<Chunk>,
}

impl Grid {
    pub fn new(tags: &mut Tags, file_length: u64) -> Result<Self, Cause> {
        let size = (tags.count(Tag::ImageWidth, None)?, tags.count(Tag::ImageLength, None)?);
        let (chunk_size, offsets, lengths) = if tags.has(Tag::TileOffsets)? {
            let tile = (tags.count(Tag::TileWidth, None)?, tags.count(Tag::TileLength, None)?);
            (tile, Tag::TileOffsets, Tag::TileByteCounts)
        } else {
            let rows = tags.count(Tag::RowsPerStrip, Some(size.1))?.min(size.1);
            ((size.0, rows), Tag::StripOffsets, Tag::StripByteCounts)
        };
        let chunks = tags.numbers(offsets)?.into_iter().zip(tags.numbers(lengths)?);
        let chunks = chunks.map(|(offset, length)| Chunk { offset, length }).collect();

        let bands = tags.number::<u16>(Tag::SamplesPerPixel)?.map_or(1, usize::from);
        let is_planar = tags.number(Tag::PlanarConfiguration)? == Some(PLANAR) && bands > 1;
        let bits = tags.count(Tag::BitsPerSample, Some(1))?;
        if tags.numbers::<usize>(Tag::BitsPerSample)?.iter().any(|&other| other != bits) {
            return Err(unsupported("bands of different depths"));
        }
        let is_ycbcr = tags.number(Tag::PhotometricInterpretation)? == Some(YCBCR) && bands >= 3;
        let codec = Codec::new(tags, is_ycbcr && !is_planar)?;
        let predictor = match tags.number::<u16>(Tag::Predictor)?.filter(|_| codec.has_predictor()) {
            None | Some(1) => Predictor::None,
            Some(2) => Predictor::Horizontal,
            Some(3) => Predictor::Float,
            Some(other) => return Err(unsupported(format_args!("predictor {other}"))),
        };
        let subsampling = match tags.numbers(Tag::ChromaSubsampling)?[..] {
            _ if !is_ycbcr || codec.gives_rgb() => (1, 1),
            [] => (2, 2),
            [columns @ (1 | 2 | 4), rows @ (1 | 2 | 4)] => (columns, rows),
            _ => return Err(bad(Tag::ChromaSubsampling)),
        };
        let has_reversed_bits = tags.number(Tag::FillOrder)? == Some(LOW_BIT_FIRST);
        let is_big_endian = tags.is_big_endian();
        let grid = Self {
            size,
            chunk_size,
            bands,
            is_planar,
            bits,
            is_big_endian,
            has_reversed_bits,
            predictor,
            codec,
            subsampling,
            chunks,
        };
        grid.check_form()?;
        grid.check_chunks(file_length)?;
        Ok(grid)
    }

    fn check_form(&self) -> Result<(), Cause> {
        let Self { size, chunk_size, bands, bits, predictor, .. } = *self;
        let side = size.0.max(size.1).max(chunk_size.0).max(chunk_size.1);
        if bands == 0 {
            Err(bad(Tag::SamplesPerPixel))
        } else if side > MAX_SIDE {
            Err(Cause::Unsupported(format!("it has {side} pixels on a side, and the limit is {MAX_SIDE}")))
        } else if bits == 24 || (bits > 32 && bits != 64) {
            // GDAL orders the bytes of a 24-bit sample against the file's byte order, so either reading could be noise.
            Err(unsupported(format_args!("{bits}-bit samples")))
        } else if chunk_size.0 as u64 * (self.interleaved() * bits) as u64 > 8 * MAX_ROW_BYTES {
            Err(unsupported(format_args!("rows of more than {} MiB", MAX_ROW_BYTES >> 20)))
        } else if predictor != Predictor::None && !matches!(bits, 8 | 16 | 32 | 64) {
            Err(unsupported(format_args!("a predictor on {bits}-bit samples")))
        } else if self.is_subsampled() && (self.is_planar || (bands, bits, predictor) != (3, 8, Predictor::None)) {
            Err(unsupported("subsampled YCbCr that is planar, deep, predicted or has extra bands"))
        } else {
            self.codec.check(self)
        }
    }

    /// Finds a truncated file, or a header that claims more than the file holds, before anything is allocated.
    fn check_chunks(&self, file_length: u64) -> Result<(), Cause> {
        let (across, down) = self.chunk_counts();
        let planes = self.bands / self.interleaved();
        if (self.chunks.len() as u64) < across as u64 * down as u64 * planes as u64 {
            return Err(too_short(self.size));
        }
        for (index, chunk) in self.chunks.iter().enumerate().filter(|(_, chunk)| !chunk.is_absent()) {
            let least = self.codec.least_bytes(self, self.rows_in(index / across % down));
            if chunk.length < least || chunk.offset.saturating_add(chunk.length) > file_length {
                return Err(too_short(self.size));
            }
        }
        Ok(())
    }

    /// Where the samples are, if they are uncompressed rows that follow each other.
    pub fn contiguous_bytes(&self) -> Option<Range<u64>> {
        let start = self.chunks[0].offset;
        let length = self.row_bytes() as u64 * self.size.1 as u64 * (self.bands / self.interleaved()) as u64;
        let is_unbroken = self.chunks.is_sorted_by(|one, next| one.offset + one.length == next.offset);
        let is_plain = matches!(self.codec, Codec::Plain) && !self.is_subsampled() && self.chunk_size.0 == self.size.0;
        (is_plain && is_unbroken && start > 0).then_some(start..start + length)
    }

    /// The layout of a plane in a stack, of which this is the first.
    pub fn of_plane(mut self, plane: u64) -> Self {
        let shift = self.contiguous_bytes().map_or(0, |first| plane * (first.end - first.start));
        self.chunks.iter_mut().for_each(|chunk| chunk.offset += shift);
        self
    }

    fn chunk_counts(&self) -> (usize, usize) {
        (self.size.0.div_ceil(self.chunk_size.0), self.size.1.div_ceil(self.chunk_size.1))
    }

    pub fn chunk(&self, plane: usize, column: usize, row: usize) -> Chunk {
        let (across, down) = self.chunk_counts();
        self.chunks[(plane * down + row) * across + column]
    }

    /// How many rows of the image a row of chunks covers.
    pub fn rows_in(&self, chunk_row: usize) -> usize {
        self.chunk_size.1.min(self.size.1 - chunk_row * self.chunk_size.1)
    }

    /// The samples that a chunk has for each pixel.
    pub fn interleaved(&self) -> usize {
        if self.is_planar { 1 } else { self.bands }
    }

    pub fn is_subsampled(&self) -> bool {
        self.subsampling != (1, 1)
    }

    /// The length of a chunk's row once it is expanded.
    pub fn row_bytes(&self) -> usize {
        (self.chunk_size.0 * self.interleaved() * self.bits).div_ceil(8)
    }
}
