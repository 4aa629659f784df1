//! A compressed chunk as a stream of plain rows, so that a large one is never held whole.

use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};

use fax::Color;
use fax::decoder::{DecodeStatus, Group4Decoder};
use flate2::bufread::ZlibDecoder;
use image::codecs::webp::WebPDecoder;
use image::{DynamicImage, ImageDecoder};
use lzma_rust2::XzReader;
use ruzstd::decoding::StreamingDecoder;
use tiff::tags::Tag;
use weezl::{BitOrder, LzwStatus, decode::Decoder as LzwDecoder};

use super::directory::Tags;
use super::grid::Grid;
use super::unsupported;
use crate::Cause;
use crate::read::jpeg;

/// How much is expanded at a time. Decoders are slow on the short rows of a tile.
const PIECE_BYTES: usize = 32 << 10;

/// Some writers give the last JPEG strip its full height, which may be more than the image's.
const SPARE_ROWS: usize = 1024;

/// Twice the dictionary of the highest preset.
const LZMA_KILOBYTES: u32 = 128 << 10;

type Rows<'a> = Box<dyn BufRead + 'a>;

#[derive(Debug)]
pub(super) enum Codec {
    Plain,
    Group4,
    Lzw,
    Deflate,
    PackBits,
    Zstd,
    Lzma,
    Jpeg { tables: Vec<u8>, is_ycbcr: bool },
    WebP,
}

impl Codec {
    pub fn new(tags: &mut Tags, is_ycbcr: bool) -> Result<Self, Cause> {
        let refused = |name| Err(unsupported(format_args!("{name} compression")));
        match tags.number::<u16>(Tag::Compression)?.unwrap_or(1) {
            1 => Ok(Self::Plain),
            4 => Ok(Self::Group4),
            5 => Ok(Self::Lzw),
            7 => Ok(Self::Jpeg { tables: tags.bytes(Tag::JPEGTables)?, is_ycbcr }),
            8 | 32946 => Ok(Self::Deflate),
            32773 => Ok(Self::PackBits),
            34925 => Ok(Self::Lzma),
            34926 | 50000 => Ok(Self::Zstd),
            50001 => Ok(Self::WebP),
            2 | 3 | 32771 => refused("Group 3 fax"),
            6 => refused("old-style JPEG"),
            33003..=33005 | 34712 => refused("JPEG 2000"),
            34887 => refused("LERC"),
            50002 | 52546 => refused("JPEG XL"),
            other => Err(unsupported(format_args!("compression {other}"))),
        }
    }

    /// With other codecs, libtiff ignores the tag.
    pub fn has_predictor(&self) -> bool {
        matches!(self, Self::Lzw | Self::Deflate | Self::Zstd | Self::Lzma)
    }

    /// Whether it turns YCbCr into RGB itself.
    pub fn gives_rgb(&self) -> bool {
        matches!(self, Self::Jpeg { is_ycbcr: true, .. })
    }

    pub fn check(&self, grid: &Grid) -> Result<(), Cause> {
        let (bits, bands) = (grid.bits, grid.interleaved());
        let (name, suits, widest) = match self {
            Self::Group4 => ("Group 4 fax", (bits, bands) == (1, 1), u16::MAX.into()),
            Self::Jpeg { .. } => ("JPEG", bits == 8 && bands <= 4, u16::MAX.into()),
            Self::WebP => ("WebP", bits == 8 && matches!(bands, 3 | 4), 1 << 14),
            _ => return Ok(()),
        };
        match grid.chunk_size.0 {
            _ if !suits => Err(unsupported(format_args!("{name} compression of {bands} x {bits} bits a pixel"))),
            width if width > widest => Err(unsupported(format_args!("{name} compression of {width} columns"))),
            _ => Ok(()),
        }
    }

    /// The fewest bytes that can hold so many rows of a chunk, at this codec's best.
    pub fn least_bytes(&self, grid: &Grid, rows: usize) -> u64 {
        let best_ratio = match self {
            Self::Plain => 1,
            Self::PackBits => 64,
            Self::Deflate => 1032,
            Self::Lzw | Self::Jpeg { .. } => 4096,
            Self::Zstd | Self::Lzma => 1 << 16,
            Self::Group4 => 8 * grid.row_bytes() as u64,
            Self::WebP => 1 << 26,
        };
        // Subsampling saves at most two of the three bands.
        let bytes = rows as u64 * grid.row_bytes() as u64 / if grid.is_subsampled() { 3 } else { 1 };
        bytes.div_ceil(best_ratio)
    }
}

/// Expands the bytes of one chunk to rows of [`Grid::row_bytes`].
pub(super) fn expand<'a>(grid: &'a Grid, stored: impl BufRead + 'a) -> io::Result<Rows<'a>> {
    let stored: Rows = match grid.codec {
        Codec::Jpeg { .. } | Codec::WebP => Box::new(stored),
        _ if grid.has_reversed_bits => reversed(stored),
        _ => Box::new(stored),
    };
    let rows: Rows = match &grid.codec {
        Codec::Plain => stored,
        Codec::Group4 => group_4(stored, grid.chunk_size.0)?,
        Codec::Lzw => lzw(stored)?,
        Codec::Deflate => Box::new(BufReader::with_capacity(PIECE_BYTES, ZlibDecoder::new(stored))),
        Codec::PackBits => pack_bits(stored),
        Codec::Zstd => Box::new(BufReader::new(StreamingDecoder::new(stored).map_err(io::Error::other)?)),
        Codec::Lzma => Box::new(BufReader::new(XzReader::new_mem_limit(stored, false, LZMA_KILOBYTES))),
        Codec::Jpeg { tables, is_ycbcr } => Box::new(Cursor::new(jpeg(stored, grid, tables, *is_ycbcr)?)),
        Codec::WebP => Box::new(Cursor::new(webp(stored, grid)?)),
    };
    Ok(if grid.is_subsampled() { upsampled(rows, grid) } else { rows })
}

/// A stream whose `refill` appends the next piece to an empty buffer, or nothing at the end.
struct Pieces<F> {
    piece: Vec<u8>,
    taken: usize,
    refill: F,
}

fn pieces<'a>(refill: impl FnMut(&mut Vec<u8>) -> io::Result<()> + 'a) -> Rows<'a> {
    Box::new(Pieces { piece: Vec::new(), taken: 0, refill })
}

impl<F: FnMut(&mut Vec<u8>) -> io::Result<()>> BufRead for Pieces<F> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.taken == self.piece.len() {
            self.piece.clear();
            self.taken = 0;
            (self.refill)(&mut self.piece)?;
        }
        Ok(&self.piece[self.taken..])
    }

    fn consume(&mut self, count: usize) {
        self.taken += count;
    }
}

impl<F: FnMut(&mut Vec<u8>) -> io::Result<()>> Read for Pieces<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

fn reversed<'a>(mut stored: impl BufRead + 'a) -> Rows<'a> {
    pieces(move |piece| {
        piece.extend(stored.fill_buf()?.iter().take(PIECE_BYTES).map(|byte| byte.reverse_bits()));
        stored.consume(piece.len());
        Ok(())
    })
}

fn pack_bits(mut stored: Rows<'_>) -> Rows<'_> {
    pieces(move |piece| {
        let mut byte = [0];
        while piece.is_empty() && stored.read(&mut byte)? > 0 {
            match usize::from(byte[0]) {
                128 => {}
                code @ ..128 => _ = stored.by_ref().take(code as u64 + 1).read_to_end(piece)?,
                code => stored.read_exact(&mut byte).map(|()| piece.resize(257 - code, byte[0]))?,
            }
        }
        Ok(())
    })
}

fn lzw(mut stored: Rows<'_>) -> io::Result<Rows<'_>> {
    // The data starts with a clear code, which shows the bit order of writers from before TIFF 6.
    let mut decoder = match stored.fill_buf()? {
        [0, ..] => LzwDecoder::new(BitOrder::Lsb, 8),
        _ => LzwDecoder::with_tiff_size_switch(BitOrder::Msb, 8),
    };
    Ok(pieces(move |piece| {
        piece.resize(PIECE_BYTES, 0);
        loop {
            let step = decoder.decode_bytes(stored.fill_buf()?, piece);
            stored.consume(step.consumed_in);
            // What follows the last row may be junk in place of an end code, so rows come before errors.
            let goes_on = step.consumed_out == 0
                && match step.status.map_err(io::Error::other)? {
                    LzwStatus::Ok => true,
                    LzwStatus::NoProgress => step.consumed_in > 0,
                    LzwStatus::Done => false,
                };
            if !goes_on {
                piece.truncate(step.consumed_out);
                return Ok(());
            }
        }
    }))
}

fn group_4(stored: Rows<'_>, width: usize) -> io::Result<Rows<'_>> {
    // The decoder looks a little past the last code. Zeros are no code, so they cannot make a row.
    let mut decoder = Group4Decoder::new(stored.chain(&[0; 4][..]).bytes(), width as u16)?;
    Ok(pieces(move |row| {
        if decoder.advance().map_err(|_| io::Error::other("a fax code is wrong"))? != DecodeStatus::End {
            row.resize(width.div_ceil(8), 0);
            for (x, colour) in decoder.line().pels().enumerate() {
                row[x / 8] |= u8::from(colour == Color::Black) << (7 - x % 8);
            }
        }
        Ok(())
    }))
}

fn jpeg(mut stored: Rows<'_>, grid: &Grid, tables: &[u8], is_ycbcr: bool) -> io::Result<Vec<u8>> {
    // The tables are a JPEG of their own, so their end marker and the chunk's start marker go.
    let mut bytes = tables[..tables.len().saturating_sub(2)].to_vec();
    if !bytes.is_empty() {
        stored.read_exact(&mut [0; 2])?;
    }
    stored.read_to_end(&mut bytes)?;
    let pixels = jpeg::decode_chunk(&bytes, is_ycbcr, |size, bands| fits(grid, size) && bands == grid.interleaved());
    let cause = |error| match error {
        image::ImageError::Limits(_) => io::ErrorKind::OutOfMemory.into(),
        error => io::Error::other(error),
    };
    pixels.map_err(cause)?.ok_or_else(misfit)
}

fn webp(mut stored: Rows<'_>, grid: &Grid) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stored.read_to_end(&mut bytes)?;
    let decoder = WebPDecoder::new(Cursor::new(bytes)).map_err(io::Error::other)?;
    let (width, height) = decoder.dimensions();
    if !fits(grid, (width as usize, height as usize)) {
        return Err(misfit());
    }
    // An opaque chunk has no alpha, whatever the directory says.
    let pixels = DynamicImage::from_decoder(decoder).map_err(io::Error::other)?;
    Ok(if grid.bands == 4 { pixels.into_rgba8().into_raw() } else { pixels.into_rgb8().into_raw() })
}

fn fits(grid: &Grid, (width, height): (usize, usize)) -> bool {
    width == grid.chunk_size.0 && height <= grid.chunk_size.1 + SPARE_ROWS
}

fn misfit() -> io::Error {
    io::Error::new(ErrorKind::InvalidData, "a strip or tile does not match the header")
}

/// Gives each pixel its own colour. The file has blocks of luma, each followed by one Cb and one Cr.
fn upsampled<'a>(mut blocks: Rows<'a>, grid: &Grid) -> Rows<'a> {
    let (width, (columns, rows)) = (grid.chunk_size.0, grid.subsampling);
    let block_bytes = columns * rows + 2;
    let mut stored = vec![0; width.div_ceil(columns) * block_bytes];
    pieces(move |piece| {
        if !blocks.fill_buf()?.is_empty() {
            blocks.read_exact(&mut stored)?;
            for (y, x) in (0..rows).flat_map(|y| (0..width).map(move |x| (y, x))) {
                let block = &stored[x / columns * block_bytes..][..block_bytes];
                piece.extend([block[y * columns + x % columns], block[block_bytes - 2], block[block_bytes - 1]]);
            }
        }
        Ok(())
    })
}
