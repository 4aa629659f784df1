//! LAS 1.0 to 1.4, of which only the coordinates, the classes and the withheld flag are wanted.
//!
//! Every count and offset is checked against the file's length before memory is set aside for it.

use std::io::{Read, Seek, SeekFrom};

use houghly::MAX_POINTS;

use super::{Cloud, bytes_at, if_wanted, las_system, laz, number_at};
use crate::Cause;
use crate::read::allocate;

pub(super) const SIGNATURE: &[u8] = b"LASF";

/// The bytes in a record of each point format, before any extra ones.
const RECORD_BYTES: [usize; 11] = [20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67];

/// The bit of the global encoding that puts the coordinate system in well-known text.
const SYSTEM_IS_TEXT: u8 = 0x10;

/// Far more than any record that we read holds.
const MAX_RECORD_BYTES: u64 = 1 << 20;

const BATCH_BYTES: u64 = 1 << 20;

pub(super) struct Header {
    /// Where the variable-length records start, and how many there are.
    records: [u64; 2],
    /// The same of the extended ones, which follow the points.
    extended_records: [u64; 2],
    pub prefers_text: bool,
    minor_version: u8,
    pub points_start: u64,
    pub count: u64,
    pub record_bytes: usize,
    pub format: u8,
    is_compressed: bool,
    scale: [f64; 3],
    offset: [f64; 3],
    /// The least and the greatest coordinate on each axis.
    ranges: [[f64; 2]; 3],
}

impl Header {
    fn read(file: &mut (impl Read + Seek)) -> Result<Self, Cause> {
        let bytes = bytes_at(file, 0, 227, "its header")?;
        let number = |start, len| number_at(&bytes, start, len);
        let real = |start| f64::from_bits(number(start, 8));
        let since_1_4 = if bytes[25] >= 4 { bytes_at(file, 235, 20, "its header")? } else { vec![0; 20] };
        let long_count = number_at(&since_1_4, 12, 8);
        let header = Self {
            records: [number(94, 2), number(100, 4)],
            extended_records: [number_at(&since_1_4, 0, 8), number_at(&since_1_4, 8, 4)],
            prefers_text: bytes[6] & SYSTEM_IS_TEXT != 0,
            minor_version: bytes[25],
            points_start: number(96, 4),
            count: if long_count > 0 { long_count } else { number(107, 4) },
            record_bytes: number(105, 2) as usize,
            format: bytes[104] & 0x3f,
            is_compressed: bytes[104] & 0xc0 != 0,
            scale: [131, 139, 147].map(real),
            offset: [155, 163, 171].map(real),
            ranges: [179, 195, 211].map(|start| [real(start + 8), real(start)]),
        };
        let Self { format, record_bytes, scale, offset, .. } = header;
        Cause::check_size("the cloud", header.count, MAX_POINTS as u64, "points")?;
        if bytes[24] != 1 {
            Err(Cause::Unsupported(format!("it is LAS {}.{}, and only LAS 1 is read", bytes[24], bytes[25])))
        } else if RECORD_BYTES.get(usize::from(format)).is_none_or(|&least| record_bytes < least) {
            Err(Cause::corrupt(format_args!("point format {format} has no records of {record_bytes} bytes")))
        } else if !(scale.iter().all(|scale| scale.is_normal()) && offset.iter().all(|offset| offset.is_finite())) {
            Err(Cause::corrupt(format_args!("its scale is {scale:?} and its offset {offset:?}")))
        } else if header.points_start < header.records[0].max(227) {
            Err(Cause::corrupt("its points start inside its header"))
        } else {
            Ok(header)
        }
    }

    /// The content of a variable-length record, before the points or after them.
    pub fn record(&self, file: &mut (impl Read + Seek), user: &str, id: u16) -> Result<Option<Vec<u8>>, Cause> {
        // The two kinds differ in the size of the field that gives their length.
        let kinds = [(self.records, 2, 0..self.points_start), (self.extended_records, 8, self.points_start..u64::MAX)];
        for ([mut start, count], length_bytes, place) in kinds {
            for _ in 0..count {
                if !place.contains(&start) {
                    break;
                }
                let head = bytes_at(file, start, 52 + length_bytes as u64, "its records")?;
                let (content, len) = (start + head.len() as u64, number_at(&head, 20, length_bytes));
                if head[2..].starts_with(user.as_bytes()) && number_at(&head, 18, 2) == u64::from(id) {
                    Cause::check_size("a record", len, MAX_RECORD_BYTES, "bytes")?;
                    return bytes_at(file, content, len, "its records").map(Some);
                }
                start = content.saturating_add(len);
            }
        }
        Ok(None)
    }

    fn point(&self, record: &[u8]) -> [f64; 3] {
        [0, 1, 2].map(|axis| f64::from(number_at(record, 4 * axis, 4) as i32) * self.scale[axis] + self.offset[axis])
    }

    fn class(&self, record: &[u8]) -> u8 {
        if self.format < 6 { record[15] & 0x1f } else { record[16] }
    }

    /// Whether a point is marked as deleted. In LAS 1.0 the bit is part of the class.
    fn is_withheld(&self, record: &[u8]) -> bool {
        self.minor_version > 0 && record[15] & if self.format < 6 { 0x80 } else { 0x04 } != 0
    }

    /// Whether a point is outside the header's box by more than the box's size. Some writers leave the box empty.
    fn is_far_outside(&self, point: [f64; 3]) -> bool {
        let size = self.ranges.iter().map(|[low, high]| high - low).fold(0.0, f64::max);
        size > 0.0 && point.iter().zip(self.ranges).any(|(&at, [low, high])| at < low - size || at > high + size)
    }
}

pub(super) fn read(mut file: impl Read + Seek, classes: Option<&[u8]>) -> Result<Cloud, Cause> {
    let (header, mut points) = (Header::read(&mut file)?, Vec::new());
    let mut take = |record: &[u8]| {
        houghly::checkpoint_at(points.len());
        let point = if header.is_withheld(record) { [f64::NAN; 3] } else { header.point(record) };
        // LAZ has no checksum, but one wrong bit throws all that follows far off.
        if header.is_compressed && header.is_far_outside(point) {
            return Err(Cause::corrupt(format_args!("point {} is far outside the header's bounds", points.len())));
        }
        Ok(allocate::push(&mut points, if_wanted(point, header.class(record).into(), classes))?)
    };
    let Header { points_start, count, record_bytes, .. } = header;
    if header.is_compressed && count > 0 {
        laz::read(&mut file, &header, take)?;
    } else {
        let end = points_start + count * record_bytes as u64;
        if end > file.seek(SeekFrom::End(0))? {
            return Err(Cause::corrupt(format_args!("it ends before the last of {count} points")));
        }
        let batch = BATCH_BYTES.next_multiple_of(record_bytes as u64);
        for start in (points_start..end).step_by(batch as usize) {
            let bytes = bytes_at(&mut file, start, batch.min(end - start), "its points")?;
            bytes.chunks(record_bytes).try_for_each(&mut take)?;
        }
    }
    Cloud::new(points, las_system::height_unit(&mut file, &header)?)
}
