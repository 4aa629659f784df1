//! The compressed points of a LAZ file. The decoder trusts the sizes that it reads, so it gets one
//! checked chunk at a time.

use std::io::{Cursor, Read, Seek, SeekFrom};

use laz::laszip::ChunkTable;
use laz::record::{LayeredPointRecordDecompressor, RecordDecompressor, SequentialPointRecordDecompressor};
use laz::{DecompressionSelection, LazItem, LazItemRecordBuilder, LazItemType, LazVlr};

use super::las::Header;
use super::{bytes_at, number_at};
use crate::Cause;

/// The compressors of the first files, which have no chunks, and of point formats 6 and up.
const UNCHUNKED: u64 = 1;
const LAYERED: u64 = 3;

/// Gives `take` each point's record.
pub(super) fn read(
    file: &mut (impl Read + Seek),
    header: &Header,
    mut take: impl FnMut(&[u8]) -> Result<(), Cause>,
) -> Result<(), Cause> {
    let (compressor, layout) = read_layout(file, header)?;
    let end = file.seek(SeekFrom::End(0))?;
    let (mut start, chunks) = if compressor == UNCHUNKED {
        (header.points_start, vec![[header.count, end.saturating_sub(header.points_start)]])
    } else {
        (header.points_start + 8, read_chunks(file, header, &layout, end)?)
    };
    let (mut left, mut record) = (header.count, vec![0; header.record_bytes]);
    if chunks.iter().fold(0, |sum: u64, &[points, _]| sum.saturating_add(points)) < left {
        return Err(Cause::corrupt(format_args!("its chunks hold fewer than its {left} points")));
    }
    for [points, bytes] in chunks {
        let (chunk, points) = (bytes_at(file, start, bytes, "a chunk")?, points.min(left));
        (start, left) = (start + bytes, left - points);
        if points == 0 {
            continue;
        }
        let mut decoder: Box<dyn RecordDecompressor<_>> = if compressor == LAYERED {
            check_layers(&chunk, header.record_bytes, layout.items())?;
            Box::new(LayeredPointRecordDecompressor::new(Cursor::new(chunk)))
        } else {
            Box::new(SequentialPointRecordDecompressor::new(Cursor::new(chunk)))
        };
        decoder.set_fields_from(layout.items()).map_err(Cause::corrupt)?;
        decoder.set_selection(
            DecompressionSelection::base().decompress_z().decompress_classification().decompress_flags(),
        );
        // The decoder indexes its tables by what it decodes.
        Cause::guarding(|| {
            (0..points).try_for_each(|_| {
                decoder.decompress_next(&mut record).map_err(Cause::corrupt).and_then(|()| take(&record))
            })
        })?;
    }
    Ok(())
}

/// The compressor, and the record that says how points are compressed.
fn read_layout(file: &mut (impl Read + Seek), header: &Header) -> Result<(u64, LazVlr), Cause> {
    let bytes = header.record(file, LazVlr::USER_ID, LazVlr::RECORD_ID)?;
    let bytes = bytes.ok_or_else(|| Cause::corrupt("it does not say how it is compressed"))?;
    let layout = LazVlr::from_buffer(&bytes).map_err(Cause::corrupt)?;
    let is_sized = |item: &LazItem| {
        item.size() > 0 && item.size() == LazItemRecordBuilder::new().add_item(item.item_type()).build()[0].size()
    };
    let bytes_in_all: usize = layout.items().iter().map(|item| usize::from(item.size())).sum();
    let compressor = number_at(&bytes, 0, 2);
    if bytes_in_all != header.record_bytes
        || !layout.items().iter().all(is_sized)
        || (compressor == LAYERED) != (header.format >= 6)
    {
        return Err(Cause::corrupt("its compression does not fit its point format"));
    }
    Ok((compressor, layout))
}

/// The points and the bytes of each chunk.
fn read_chunks(
    file: &mut (impl Read + Seek),
    header: &Header,
    layout: &LazVlr,
    end: u64,
) -> Result<Vec<[u64; 2]>, Cause> {
    let mut offset_at = |start| bytes_at(file, start, 8, "its points").map(|bytes| number_at(&bytes, 0, 8));
    let start = match offset_at(header.points_start)? {
        // A writer that could not seek has put the offset last.
        u64::MAX => offset_at(end - 8)?,
        start => start,
    };
    let count = number_at(&bytes_at(file, start, 8, "its table of chunks")?, 4, 4);
    // A chunk starts with a whole record, and a last one may be empty.
    if count > start / header.record_bytes as u64 + 1 {
        return Err(Cause::corrupt(format_args!("it has no room for {count} chunks")));
    }
    file.seek(SeekFrom::Start(start))?;
    let vary = layout.uses_variable_size_chunks();
    let table = Cause::guarding(|| ChunkTable::read(file, vary).map_err(Cause::corrupt))?;
    let points = |own| if vary { own } else { layout.chunk_size().into() };
    Ok(table.as_ref().iter().map(|chunk| [points(chunk.point_count), chunk.byte_count]).collect())
}

/// A layered chunk is a record, a count, the size of each layer, and the layers.
fn check_layers(chunk: &[u8], record_bytes: usize, items: &[LazItem]) -> Result<(), Cause> {
    let layers = |item: &LazItem| match item.item_type() {
        LazItemType::Point14 => 9,
        LazItemType::RGBNIR14 => 2,
        LazItemType::Byte14(count) => usize::from(count),
        _ => 1,
    };
    let sizes = chunk
        .get(record_bytes + 4..)
        .and_then(|rest| rest.split_at_checked(4 * items.iter().map(layers).sum::<usize>()));
    match sizes {
        Some((sizes, rest)) if sizes.chunks(4).map(|size| number_at(size, 0, 4)).sum::<u64>() <= rest.len() as u64 => {
            Ok(())
        }
        _ => Err(Cause::corrupt("a chunk is shorter than its layers")),
    }
}
