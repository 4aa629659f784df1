//! An edge map with its thick lines thinned to their middles.

use houghly_kernels::{
    bits::DeviceBits,
    edges::thinning::{Thin, thinned},
};

use crate::{
    Result,
    cpu::{
        Cpu, Store,
        bits::{BitMap, Bits},
    },
    gpu::{buffer::Buffer, queue::GpuQueue},
};

pub(crate) fn on_cpu<'a>(cpu: Cpu, bits: Bits, store: &'a mut Store) -> Bits<'a> {
    let (mut thin, map) = (BitMap::new(store, bits.size), bits.field());
    let (stride, rows) = (thin.stride(), cpu.team.share(map.height as usize, 0.2 * f64::from(map.width)));
    cpu.team.for_each(thin.rows_mut().chunks_mut(rows * stride).enumerate(), |(index, band)| {
        for (y, row) in ((index * rows) as u32..).zip(band.chunks_mut(stride)) {
            for (column, word) in (0..).zip(bytemuck::cast_slice_mut(BitMap::inner(row))) {
                *word = thinned(&map, column, y);
            }
        }
    });
    thin.view()
}

pub(crate) fn on_gpu<'a>(
    queue: &mut GpuQueue,
    maps: &[DeviceBits],
    buffer: &'a mut Buffer,
) -> Result<Vec<DeviceBits<'a>>> {
    let thinned = buffer.bit_maps(queue, maps.iter().map(|map| [map.width, map.height]))?;
    queue.launch_all(maps.iter().zip(&thinned).map(|(&map, &thinned)| Thin { map, thinned }))?;
    Ok(thinned)
}
