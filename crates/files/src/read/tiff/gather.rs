//! The stored samples of an area, from the chunks that touch it.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;

use houghly::Region;
use image::ImageError;
use rayon::prelude::*;

use super::codec::{Codec, expand};
use super::grid::{Chunk, Grid, Predictor};
use super::row::{Word, unpack};
use crate::Cause;
use crate::read::allocate;
use crate::read::content::{Content, Stream};

/// A thread is started for each of this many compressed samples, which take it a millisecond or more.
const SAMPLES_PER_THREAD: usize = 1 << 18;

/// Reads `bands` of an area, interleaved in that order. Absent chunks hold `absent`.
pub(super) fn gather<T: Word>(
    content: &Content,
    grid: &Grid,
    area: Region,
    bands: &[usize],
    absent: T,
) -> Result<Vec<T>, Cause> {
    let stride = area.width * bands.len();
    let mut words = allocate::zeroed(stride * area.height)?;
    let mut rest = &mut words[..];
    let mut stripe = |(chunk_row, rows): (usize, Range<usize>)| {
        let words = rest.split_off_mut(..rows.len() * stride).expect("the stripes fill the area");
        Stripe { grid, area, bands, absent, chunk_row, rows, words }
    };
    let mut stripes: Vec<_> = spans(area.top, area.height, grid.chunk_size.1).map(&mut stripe).collect();

    let read = |stripes: &mut [Stripe<T>]| {
        let mut stream = content.open()?;
        stripes.iter_mut().try_for_each(|stripe| stripe.read(&mut stream))
    };
    let work = if matches!(grid.codec, Codec::Plain) { 0 } else { area.width.max(grid.chunk_size.0) * area.height };
    let threads = (work * bands.len() / SAMPLES_PER_THREAD).min(stripes.len()).min(houghly::threads());
    let outcome = if threads < 2 {
        read(&mut stripes)
    } else {
        // Shares that are several to a thread even the load. The first error in the file is the one reported.
        let share = stripes.len().div_ceil(4 * threads);
        in_a_pool(threads, || stripes.par_chunks_mut(share).map(read).find_first(Result::is_err).unwrap_or(Ok(())))
    };
    outcome.map_err(|error| match error.kind() {
        io::ErrorKind::OutOfMemory => Cause::OutOfMemory,
        io::ErrorKind::UnexpectedEof => Cause::corrupt("a strip or tile ends early"),
        _ => Cause::decoding(ImageError::IoError(error)),
    })?;
    Ok(words)
}

/// Uses the caller's pool, or else one that ends with the work: rayon's global pool would hang after a `fork`.
fn in_a_pool(threads: usize, work: impl FnOnce() -> io::Result<()> + Send) -> io::Result<()> {
    match rayon::current_thread_index() {
        Some(_) => work(),
        None => rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(io::Error::other)?.install(work),
    }
}

/// The chunks of `side` pixels that a stretch touches, each with the part of it that is covered.
fn spans(start: usize, length: usize, side: usize) -> impl Iterator<Item = (usize, Range<usize>)> {
    let end = start + length;
    (start / side..end.div_ceil(side))
        .map(move |index| (index, start.saturating_sub(index * side)..side.min(end - index * side)))
}

/// The part of an area that lies in one row of chunks.
struct Stripe<'a, T> {
    grid: &'a Grid,
    area: Region,
    bands: &'a [usize],
    absent: T,
    chunk_row: usize,
    /// Counted within the chunks.
    rows: Range<usize>,
    words: &'a mut [T],
}

impl<T: Word> Stripe<'_, T> {
    fn read(&mut self, stream: &mut Box<dyn Stream + '_>) -> io::Result<()> {
        let Self { grid, area, bands, chunk_row, .. } = *self;
        // For each plane, the bands within its chunks and the channels that they go to.
        let routes = bands.iter().copied().zip(0..);
        let planes: Vec<(usize, Vec<_>)> = if grid.is_planar {
            routes.map(|(band, channel)| (band, vec![(0, channel)])).collect()
        } else {
            vec![(0, routes.collect())]
        };
        let (step, channels) = (grid.interleaved(), bands.len());
        let is_copy = bands.iter().copied().eq(0..step) || (step, channels) == (1, 1);
        for (plane, routes) in &planes {
            for (column, columns) in spans(area.left, area.width, grid.chunk_size.0) {
                let first = (column * grid.chunk_size.0 + columns.start - area.left) * channels;
                let mut targets = self.words.chunks_exact_mut(area.width * channels);
                let place = |row: &[T]| {
                    let target = targets.next().expect("there is a row for each that is read");
                    let target = &mut target[first..][..columns.len() * channels];
                    if is_copy {
                        return target.copy_from_slice(row);
                    }
                    for &(band, channel) in routes {
                        let pixels = target.chunks_exact_mut(channels).zip(row.chunks_exact(step));
                        pixels.for_each(|(target, pixel)| target[channel] = pixel[band]);
                    }
                };
                let chunk = grid.chunk(*plane, column, chunk_row);
                let part = Part { grid, chunk, columns: columns.clone(), rows: self.rows.clone() };
                if chunk.is_absent() {
                    let row = vec![self.absent; columns.len() * step];
                    std::iter::repeat_n(&row[..], self.rows.len()).for_each(place);
                } else if matches!(grid.codec, Codec::Plain) && !grid.is_subsampled() && !grid.has_reversed_bits {
                    part.read_plain(stream, place)?;
                } else {
                    part.read_expanded(stream, self.rows.end == grid.rows_in(chunk_row), place)?;
                }
            }
        }
        Ok(())
    }
}

/// Some rows and columns of a chunk. Each row's samples go to a closure in turn.
struct Part<'a> {
    grid: &'a Grid,
    chunk: Chunk,
    columns: Range<usize>,
    rows: Range<usize>,
}

impl Part<'_> {
    /// Seeks past what is not wanted, so one huge strip is as good as tiles.
    fn read_plain<T: Word>(self, stream: &mut (impl Read + Seek), mut place: impl FnMut(&[T])) -> io::Result<()> {
        let Self { grid, chunk, columns, rows } = self;
        // At any depth, every eighth pixel starts a byte.
        let (start, step) = (columns.start / 8 * 8, grid.interleaved());
        let mut words = vec![T::zero(); (columns.end - start) * step];
        let mut bytes = vec![0; (words.len() * grid.bits).div_ceil(8)];
        let skipped = rows.start as u64 * grid.row_bytes() as u64 + (start * step * grid.bits / 8) as u64;
        stream.seek(SeekFrom::Start(chunk.offset + skipped))?;
        for _ in rows {
            stream.read_exact(&mut bytes)?;
            stream.seek_relative((grid.row_bytes() - bytes.len()) as i64)?;
            unpack(grid, &mut bytes, &mut words);
            place(&words[(columns.start - start) * step..]);
        }
        Ok(())
    }

    fn read_expanded<T: Word>(
        self,
        stream: &mut impl Stream,
        reaches_the_end: bool,
        mut place: impl FnMut(&[T]),
    ) -> io::Result<()> {
        let Self { grid, chunk, columns, rows } = self;
        stream.seek(SeekFrom::Start(chunk.offset))?;
        let mut expanded = expand(grid, stream.take(chunk.length))?;
        let (step, end) = (grid.interleaved(), columns.end);
        let mut words =
            vec![T::zero(); step * if grid.predictor == Predictor::Float { grid.chunk_size.0 } else { end }];
        let mut bytes = vec![0; grid.row_bytes()];
        for row in 0..rows.end {
            expanded.read_exact(&mut bytes)?;
            if row >= rows.start {
                unpack(grid, &mut bytes, &mut words);
                place(&words[columns.start * step..end * step]);
            }
        }
        // Deflate's checksum comes after the rows that pad a tile.
        if reaches_the_end && matches!(grid.codec, Codec::Deflate) {
            let padding = (grid.chunk_size.1 - rows.end) as u64 * bytes.len() as u64;
            io::copy(&mut expanded.take(padding + 1), &mut io::sink())?;
        }
        Ok(())
    }
}
