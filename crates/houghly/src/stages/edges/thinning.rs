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
    gpu::{
        buffer::{Buffer, parts},
        queue::GpuQueue,
    },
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
    let lens = maps.iter().map(|map| map.word_count() as usize);
    let words = parts(buffer.get(queue, lens.clone().sum())?, lens);
    let thinned =
        Vec::from_iter(words.zip(maps).map(|(words, map)| DeviceBits { words, width: map.width, height: map.height }));
    queue.launch_all(&Vec::from_iter(maps.iter().zip(&thinned).map(|(&map, &thinned)| Thin { map, thinned })))?;
    Ok(thinned)
}
