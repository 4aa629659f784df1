//! Bringing callers' images to the GPU as planes or bits, and edge maps back.

use houghly_kernels::{
    bits::{DeviceBits, PackBytes, PackPixels},
    pixels::{Grey, Pixels},
    plane::{DevicePlane, Level, Plane},
    simt::{Entry, Span},
};

use super::{buffer::Buffer, queue::GpuQueue};
use crate::{
    Image, MapMut, Memory, Result, Sample, SampleType,
    cpu::{
        Cpu, Store,
        bits::{Bits, pack_row, rows_to_pack},
        grey::{HostLevel, fill_rows, flag_bytes},
    },
};

/// The image itself, if it is a plane of `T` in GPU memory.
pub(crate) fn in_place<'a, T: Sample>(image: &Image<'a>) -> Option<DevicePlane<'a, T>> {
    let (stride, [width, height]) =
        (image.plane_stride::<T>().filter(|_| image.memory() != Memory::Host)?, image.size());
    // SAFETY: the image vouches for these rows for `'a`, and no call returns with kernels running.
    let levels = unsafe { Span::new(image.address(), stride * (image.height() - 1) + image.width()) };
    Some(DevicePlane { levels, width, height, stride })
}

/// A mask as kernels read it. One on the host is uploaded to `buffer`.
fn mask_pixels<'a>(
    cpu: Cpu,
    queue: &mut GpuQueue,
    mask: Option<&Image<'a>>,
    buffer: &'a mut Buffer,
) -> Result<Pixels<'a>> {
    let Some(mask) = mask else { return Ok(Pixels::NONE) };
    if mask.memory() != Memory::Host {
        return Ok(mask.pixels());
    }
    let (flags, width) = (mask.pixels(), mask.width());
    let bytes = buffer.get::<u8>(queue, width * mask.height())?;
    queue.upload_rows(
        cpu.team,
        bytes,
        [width, cpu.team.share(mask.height(), width as f64)],
        |y, row| match flag_bytes(mask, y) {
            Some(bytes) => row.copy_from_slice(bytes),
            None => (0..).zip(row).for_each(|(x, byte)| *byte = flags.is_set(x, y as u32).into()),
        },
    )?;
    // SAFETY: the buffer holds these rows, and is borrowed for `'a`.
    Ok(unsafe { Pixels::new(bytes.address(), [width as isize, 1, 1], mask.size(), false, SampleType::U8) })
}

/// Fills `plane` with an image's grey levels, marking what `mask` hides.
pub(crate) fn load_plane<T: HostLevel>(
    cpu: Cpu,
    queue: &mut GpuQueue,
    image: &Image,
    mask: Option<&Image>,
    mask_buffer: &mut Buffer,
    plane: DevicePlane<T>,
) -> Result<()>
where
    for<'a> Grey<'a, T>: Entry,
{
    if image.memory() != Memory::Host {
        let mask = mask_pixels(cpu, queue, mask, mask_buffer)?;
        return queue.launch(Grey { image: image.pixels(), mask, plane });
    }
    // Converting on the way into pinned memory costs little more than copying, and sends less.
    let share = cpu.team.share(image.height(), 0.15 * (plane.stride * size_of::<T>()) as f64);
    queue.upload_rows(cpu.team, plane.levels, [plane.stride, share], |y, row| {
        fill_rows(cpu, image, mask, y, row, plane.stride)
    })
}

/// Packs edge maps, each with an optional mask, into `words`, one after the other.
/// They must all be in the same kind of memory.
pub(crate) fn load_bits<'a>(
    cpu: Cpu,
    queue: &mut GpuQueue,
    maps: &[(Image, Option<Image>)],
    mask_buffer: &mut Buffer,
    buffer: &'a mut Buffer,
) -> Result<Vec<DeviceBits<'a>>> {
    let stride = |map: &Image| map.width().div_ceil(64);
    let words = buffer.get::<u64>(queue, maps.iter().map(|(map, _)| stride(map) * map.height()).sum())?;
    let mut start = 0;
    let place = |(map, _): &(Image, _)| {
        let ([width, height], len) = (map.size(), stride(map) * map.height());
        start += len;
        DeviceBits { words: words.part(start - len, len).cast(), width, height }
    };
    let placed: Vec<_> = maps.iter().map(place).collect();

    match maps {
        [(first, _), ..] if first.memory() != Memory::Host => {
            for ((map, mask), &bits) in maps.iter().zip(&placed) {
                if let (Some(map), None) = (in_place::<u8>(map), mask) {
                    queue.launch(PackBytes { map, bits })?;
                } else {
                    let mask = mask_pixels(cpu, queue, mask.as_ref(), mask_buffer)?;
                    queue.launch(PackPixels { map: map.pixels(), mask, bits })?;
                }
            }
        }
        [(map, mask)] => {
            let shape = [stride(map), rows_to_pack(cpu, map)];
            queue.upload_rows(cpu.team, words, shape, |y, row| pack_row(cpu, map, mask.as_ref(), y, row))?;
        }
        _ => queue.upload(words, |mut staged| {
            for (map, mask) in maps {
                let rows = staged.split_off_mut(..stride(map) * map.height()).expect("room for each map");
                rows.chunks_mut(stride(map)).enumerate().for_each(|(y, row)| pack_row(cpu, map, mask.as_ref(), y, row));
            }
        })?,
    }
    Ok(placed)
}

/// A map in GPU memory as kernels write it. One in host memory, or none, has no rows.
pub(crate) fn map_in_place<'a>(map: Option<&'a MapMut>) -> DevicePlane<'a, u8> {
    match map.filter(|map| map.memory != Memory::Host) {
        Some(map) => DevicePlane {
            // SAFETY: the map vouches for these rows, and no call returns with kernels running.
            levels: unsafe { Span::new(map.first, map.row_stride * (map.height - 1) + map.width) },
            width: map.width as u32,
            height: map.height as u32,
            stride: map.row_stride,
        },
        None => DevicePlane { levels: Span::default(), width: 0, height: 0, stride: 0 },
    }
}

/// Fetches bits, an eighth of the bytes of a map. They last until the queue is used again.
pub(crate) fn fetch_bits<'a>(queue: &'a mut GpuQueue, bits: DeviceBits) -> Result<Bits<'a>> {
    let words = bytemuck::cast_slice(queue.download(bits.words)?);
    Ok(Bits { words, stride: bits.stride() as usize / 2, size: [bits.width, bits.height] })
}

/// Copies a plane to the host.
pub(crate) fn fetch_plane<'a, T: Level>(
    queue: &mut GpuQueue,
    plane: DevicePlane<T>,
    store: &'a mut Store,
) -> Result<Plane<'a, T>> {
    let levels = store.get(plane.levels.len());
    levels.copy_from_slice(queue.download(plane.levels)?);
    Ok(Plane::new(levels, plane.width, plane.height, plane.stride))
}
