//! Bringing callers' images to the GPU as planes or bits, and edge maps back.

use std::iter;

use houghly_kernels::{
    bits::{DeviceBits, PackBytes, PackPixels},
    pixels::{Grey, Pixels},
    plane::{DevicePlane, Level, Plane},
    simt::{Span, TableEntry},
};

use super::{
    buffer::{Buffer, adjoining},
    queue::GpuQueue,
};
use crate::{
    Image, MapMut, Memory, Result, Sample, SampleType,
    cpu::{
        Cpu, Store,
        bits::{Bits, pack_row, row_packing_nanoseconds},
        grey::{HostLevel, fill_rows, flag_bytes},
    },
};

/// The image itself, if it is a plane of `T` in GPU memory.
pub(crate) fn in_place<'a, T: Sample>(image: &Image<'a>) -> Option<DevicePlane<'a, T>> {
    let (stride, [width, height]) =
        (image.plane_stride::<T>().filter(|_| image.memory() != Memory::Host)?, image.size());
    // SAFETY: the image vouches for these rows for `'a`. A call returns with kernels running only if its map vouches for more.
    let levels = unsafe { Span::new(image.address(), stride * (image.height() - 1) + image.width()) };
    Some(DevicePlane { levels, width, height, stride })
}

/// An image or an edge map, and its mask. Those that are loaded together are in one kind of memory, and so are their masks.
pub(crate) type Source<'a> = (Image<'a>, Option<Image<'a>>);

/// The mask of each source as kernels read it. Those on the host are uploaded to `buffer`.
fn mask_pixels<'a>(
    cpu: Cpu,
    queue: &mut GpuQueue,
    sources: &[Source<'a>],
    buffer: &'a mut Buffer,
) -> Result<Vec<Pixels<'a>>> {
    let place = |(_, mask): &Source| mask.map(|mask| (mask.address(), mask.layout()));
    // A stack often has one mask for all, and the components of an image always do.
    let runs = sources.chunk_by(|one, other| place(one) == place(other));
    let on_host = |run: &[Source<'a>]| run[0].1.filter(|mask| mask.memory() == Memory::Host);
    let masks = Vec::from_iter(runs.clone().filter_map(on_host));
    let copies = buffer.spans::<u8>(queue, masks.iter().map(|mask| mask.width() * mask.height()))?;
    let targets =
        Vec::from_iter(copies.iter().zip(&masks).map(|(&copy, mask)| (copy, mask.width(), mask.width() as f64)));
    queue.upload_each(cpu.team, &targets, |index, top, rows| {
        let (mask, flags) = (&masks[index], masks[index].pixels());
        for (y, row) in (top..).zip(rows.chunks_mut(mask.width())) {
            match flag_bytes(mask, y) {
                Some(bytes) => row.copy_from_slice(bytes),
                None => (0..).zip(row).for_each(|(x, byte)| *byte = flags.is_set(x, y as u32).into()),
            }
        }
    })?;
    let mut copies = copies.into_iter();
    let mut pixels = |run: &[Source<'a>]| match on_host(run).and_then(|mask| Some((mask, copies.next()?))) {
        // SAFETY: the buffer holds these rows, and is borrowed for `'a`.
        Some((mask, copy)) => unsafe {
            Pixels::new(copy.address(), [mask.width() as isize, 1, 1], mask.size(), false, SampleType::U8)
        },
        None => run[0].1.map_or(Pixels::NONE, |mask| mask.pixels()),
    };
    Ok(runs.flat_map(|run| iter::repeat_n(pixels(run), run.len())).collect())
}

/// Fills planes that follow each other with the grey levels of images, marking what their masks hide.
pub(crate) fn fill_planes<T: HostLevel>(
    cpu: Cpu,
    queue: &mut GpuQueue,
    sources: &[Source],
    planes: &[DevicePlane<T>],
    mask_buffer: &mut Buffer,
) -> Result<()>
where
    for<'a> Grey<'a, T>: TableEntry,
{
    if sources.first().is_some_and(|(image, _)| image.memory() != Memory::Host) {
        let jobs = sources.iter().zip(mask_pixels(cpu, queue, sources, mask_buffer)?).zip(planes);
        return queue.launch_all(jobs.map(|(((image, _), mask), &plane)| Grey { image: image.pixels(), mask, plane }));
    }
    // Converting on the way into pinned memory costs little more than copying, and sends less.
    let targets = Vec::from_iter(
        planes.iter().map(|plane| (plane.levels, plane.stride, 0.15 * (plane.stride * size_of::<T>()) as f64)),
    );
    queue.upload_each(cpu.team, &targets, |index, top, rows| {
        fill_rows(cpu, &sources[index].0, sources[index].1.as_ref(), top, rows, planes[index].stride)
    })
}

/// Packs edge maps into `buffer`, one after the other.
pub(crate) fn load_bits<'a>(
    cpu: Cpu,
    queue: &mut GpuQueue,
    maps: &[Source],
    mask_buffer: &mut Buffer,
    buffer: &'a mut Buffer,
) -> Result<Vec<DeviceBits<'a>>> {
    let stride = |map: &Image| map.width().div_ceil(64);
    let words = buffer.spans::<u64>(queue, maps.iter().map(|(map, _)| stride(map) * map.height()))?;
    let place = |(words, (map, _)): (&Span<'a, u64>, &Source)| DeviceBits {
        words: words.cast(),
        width: map.size()[0],
        height: map.size()[1],
    };
    let placed = Vec::from_iter(words.iter().zip(maps).map(place));
    if maps[0].0.memory() == Memory::Host {
        let targets = Vec::from_iter(
            words.into_iter().zip(maps).map(|(words, (map, _))| (words, stride(map), row_packing_nanoseconds(map))),
        );
        queue.upload_each(cpu.team, &targets, |index, top, rows| {
            let (map, mask) = &maps[index];
            (top..).zip(rows.chunks_mut(stride(map))).for_each(|(y, row)| pack_row(cpu, map, mask.as_ref(), y, row));
        })?;
        return Ok(placed);
    }
    let masks = mask_pixels(cpu, queue, maps, mask_buffer)?;
    let jobs = maps.iter().zip(masks).zip(&placed).map(|(((map, _), mask), &bits)| (map, mask, bits));
    let as_bytes =
        |(map, mask, bits)| in_place::<u8>(map).filter(|_| Pixels::is_none(&mask)).map(|map| PackBytes { map, bits });
    queue.launch_all(jobs.clone().filter_map(as_bytes))?;
    let others = jobs.filter(|&job| as_bytes(job).is_none());
    queue.launch_all(others.map(|(map, mask, bits)| PackPixels { map: map.pixels(), mask, bits }))?;
    Ok(placed)
}

/// A map in GPU memory as kernels write it. One in host memory has no rows.
pub(crate) fn map_in_place<'a>(map: &MapMut<'a>) -> DevicePlane<'a, u8> {
    match Some(map).filter(|map| map.memory != Memory::Host) {
        Some(map) => DevicePlane {
            // SAFETY: the map vouches for these rows until the call's kernels have run.
            levels: unsafe { Span::new(map.first, map.row_stride * (map.height - 1) + map.width) },
            width: map.width as u32,
            height: map.height as u32,
            stride: map.row_stride,
        },
        None => DevicePlane::default(),
    }
}

/// Fetches bit maps that follow each other, an eighth of their bytes. They last until the queue is used again.
pub(crate) fn fetch_bits<'a>(queue: &'a mut GpuQueue, maps: &[DeviceBits]) -> Result<Vec<Bits<'a>>> {
    let mut rest: &[u64] = bytemuck::cast_slice(queue.download(adjoining(maps.iter().map(|map| map.words)))?);
    let fetched = |map: &DeviceBits| Bits {
        words: rest.split_off(..map.words.len() / 2).expect("all were fetched"),
        stride: map.stride() as usize / 2,
        size: [map.width, map.height],
    };
    Ok(maps.iter().map(fetched).collect())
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
