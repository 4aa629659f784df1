//! Turning host images into grey planes.

use std::slice;

use bytemuck::Pod;
use fearless_simd::{Level, Simd};
use fearless_simd_macros::simd;
use houghly_kernels::{pixels::FromPixel, plane::Plane};

use super::{Cpu, Store, memory::prefetch_beyond_raw, team::Team, vectorized};
use crate::{
    Image, Layout, Memory, Result, Sample, SampleType,
    allocate::{self, fallible},
    error::require,
};

/// Packed grey pixels.
#[derive(Clone, Debug, PartialEq)]
#[doc(alias = "Gray")]
pub enum Grey {
    /// From an 8-bit image.
    U8(Vec<u8>),
    /// From any other.
    F32(Vec<f32>),
}

impl Image<'_> {
    /// The grey levels, by Rec. 601, of an image in host memory.
    #[doc(alias = "to_gray")]
    pub fn to_grey(&self) -> Result<Grey> {
        fn convert<T: HostLevel>(image: &Image) -> Vec<T> {
            let mut levels = allocate::zeroed(image.width() * image.height());
            fill_rows(Cpu { level: Level::new(), team: Team::SOLO }, image, None, 0, &mut levels, image.width());
            levels
        }
        require!(self.memory() == Memory::Host, "image", "it is in GPU memory");
        let is_bytes = self.layout().sample == SampleType::U8;
        fallible(|| Ok(if is_bytes { Grey::U8(convert(self)) } else { Grey::F32(convert(self)) }))
    }
}

/// A level that host images can be read as.
pub(crate) trait HostLevel: FromPixel + Sample {
    /// Converts a row of a common layout that is not 8-bit, and says whether it was one.
    fn convert_deep_row(_: Cpu, _: &Image, _y: usize, _row: &mut [Self]) -> bool {
        false
    }
}

impl HostLevel for u8 {}

impl HostLevel for i16 {}

impl HostLevel for f32 {
    fn convert_deep_row(cpu: Cpu, image: &Image, y: usize, row: &mut [f32]) -> bool {
        fn deep<P: Pod>(cpu: Cpu, image: &Image, y: usize, row: &mut [f32], widen: impl Fn(P) -> f32) -> bool {
            let mix = image.component.of_floats();
            convert_row(cpu, image, y, row, &widen, |r, g, b| mix(widen(r), widen(g), widen(b)))
        }
        match image.layout().sample {
            SampleType::Bool => deep(cpu, image, y, row, |flag: u8| f32::from(flag.min(1))),
            SampleType::U16 => deep::<u16>(cpu, image, y, row, f32::from),
            SampleType::I16 => deep::<i16>(cpu, image, y, row, f32::from),
            SampleType::F32 => deep::<f32>(cpu, image, y, row, f32::from),
            SampleType::F64 => deep(cpu, image, y, row, |level: f64| level as f32),
            _ => false,
        }
    }
}

/// Converts a row whose pixels are one, three or four samples apart, and says whether it was one.
fn convert_row<P: Pod, T>(
    cpu: Cpu,
    image: &Image,
    y: usize,
    row: &mut [T],
    grey: impl Fn(P) -> T,
    luma: impl Fn(P, P, P) -> T,
) -> bool {
    let Layout { channels, strides: [_, column, channel], .. } = image.layout();
    let (size, used) = (size_of::<P>() as isize, if channels >= 3 { 3 } else { 1 });
    let step = (column / size) as usize;
    if column % size != 0 || !matches!((used, step), (1, 1) | (_, 3 | 4)) || (used == 3 && channel != size) {
        return false;
    }
    let Some(first) = image.row_start::<P>(y) else { return false };
    assert!(row.len() == image.width() && size_of::<P>() == image.layout().sample.size());
    prefetch_beyond_raw(first, row.len() * step);
    // A slice of the row would take in what lies between the samples, which may be someone else's.
    // SAFETY: each index below is that of a used channel of a pixel of the row, which the image vouches for.
    let sample = move |index: usize| unsafe { first.add(index).read() };
    let (grey, luma) = (move |at| grey(sample(at)), move |at| luma(sample(at), sample(at + 1), sample(at + 2)));
    match (used, step) {
        (1, 1) => vectorized!(cpu, map_pixels(row, grey)),
        (1, 3) => vectorized!(cpu, map_pixels(row, move |x| grey(3 * x))),
        (1, _) => vectorized!(cpu, map_pixels(row, move |x| grey(4 * x))),
        (_, 3) => vectorized!(cpu, map_pixels(row, move |x| luma(3 * x))),
        _ => vectorized!(cpu, map_pixels(row, move |x| luma(4 * x))),
    }
    true
}

#[simd]
fn map_pixels<S: Simd, T>(_: S, row: &mut [T], level_at: impl Fn(usize) -> T) {
    for (x, level) in row.iter_mut().enumerate() {
        *level = level_at(x);
    }
}

/// Row `y` of a mask or an edge map, if it is contiguous bytes.
pub(crate) fn flag_bytes<'a>(map: &Image<'a>, y: usize) -> Option<&'a [u8]> {
    let Layout { width, channels, sample, strides: [_, column, _], .. } = map.layout();
    let is_bytes = channels == 1 && column == 1 && sample.size() == 1;
    // SAFETY: a row of contiguous bytes has `width` of them, which the map vouches for.
    map.row_start(y).filter(|_| is_bytes).map(|first| unsafe { slice::from_raw_parts(first, width) })
}

#[simd]
fn hide<S: Simd, T: Copy>(_: S, flags: &[u8], row: &mut [T], masked: T) {
    for (level, &flag) in row.iter_mut().zip(flags) {
        *level = if flag == 0 { masked } else { *level };
    }
}

/// Writes the grey levels of the rows from `top` on to `levels`, marking what `mask` hides.
pub(crate) fn fill_rows<T: HostLevel>(
    cpu: Cpu,
    image: &Image,
    mask: Option<&Image>,
    top: usize,
    levels: &mut [T],
    stride: usize,
) {
    let mix = image.component.of_bytes();
    for (y, row) in (top..).zip(levels.chunks_mut(stride)) {
        let row = &mut row[..image.width()];
        let converted = match image.layout().sample {
            SampleType::U8 => convert_row(cpu, image, y, row, T::from_byte, move |r, g, b| T::from_byte(mix(r, g, b))),
            _ => T::convert_deep_row(cpu, image, y, row),
        };
        if !converted {
            let pixels = image.pixels();
            (0..).zip(&mut *row).for_each(|(x, level)| *level = T::from_pixel(&pixels, x, y as u32));
        }
        let (Some(mask), Some(masked)) = (mask, T::MASKED) else { continue };
        if let Some(flags) = flag_bytes(mask, y) {
            vectorized!(cpu, hide(flags, row, masked));
        } else {
            let flags = mask.pixels();
            (0..).zip(row).filter(|(x, _)| !flags.is_set(*x, y as u32)).for_each(|(_, level)| *level = masked);
        }
    }
}

/// The image itself if it is a plane of `T` and there is no mask, else a conversion in `store`.
pub(crate) fn plane<'a, T: HostLevel>(
    cpu: Cpu,
    image: &Image<'a>,
    mask: Option<&Image>,
    store: &'a mut Store,
) -> Plane<'a, T> {
    let ([width, height], columns) = (image.size(), image.width());
    if let (Some(stride), None) = (image.plane_stride::<T>(), mask) {
        assert_eq!(image.memory(), Memory::Host);
        // SAFETY: the image's rows are aligned runs of `T`, `stride` apart, borrowed for `'a`.
        return unsafe { Plane::from_raw(image.address() as *const T, width, height, stride) };
    }
    let levels = store.get::<T>(columns * image.height());
    let rows = cpu.team.share(image.height(), 0.5 * columns as f64);
    let bands = levels.chunks_mut(rows * columns).enumerate();
    cpu.team.for_each(bands, |(index, band)| fill_rows(cpu, image, mask, index * rows, band, columns));
    Plane::new(levels, width, height, columns)
}
