//! The path of the functions that write an edge map: into the caller's array, or a new one beside the image.

use std::ptr;

use houghly::{Engine, GpuImage, Image, Layout, MapMut, Memory, SampleType};
use numpy::npyffi::{NpyTypes, PY_ARRAY_API, get_type_object};
use numpy::{PyArray2, PyArrayDescrMethods, PyArrayMethods, dtype};
use pyo3::prelude::*;

use crate::array::View;
use crate::call::{Arrays, Call};
use crate::dlpack::export_like;
use crate::error::{error, invalid};
use crate::options::{ItemOptions, Options};
use crate::overlap::{Region, conflicts};

/// One image to find the edges of.
pub struct MapJob<'call, O> {
    pub image: Image<'call>,
    pub mask: Option<Image<'call>>,
    pub options: O,
    pub map: MapMut<'call>,
}

/// What owns the memory of a map.
enum Destination<'py> {
    Ready(Bound<'py, PyAny>),
    /// Exported once it is written, as the kind of tensor that `image` is.
    Gpu {
        map: GpuImage,
        image: Bound<'py, PyAny>,
    },
}

/// Runs `work` on `image=` and `mask=`, writing to the argument `out_name`. All other keywords are options.
pub fn write_maps<'py, O: Options>(
    call: &Call<'py>,
    out_name: &'static str,
    defaults: O,
    work: impl FnOnce(&Engine, Vec<MapJob<'_, O>>) -> Vec<houghly::Result<()>> + Send,
) -> PyResult<Bound<'py, PyAny>> {
    let images = call.take_arrays("image")?;
    let (masks, outs) = (call.take_masks(&images)?, call.take_arrays(out_name)?);
    let options = ItemOptions::take(call, defaults)?;
    let may_conflict = call.len() > 1 && (0..call.len()).any(|index| !outs.object(index).is_none());
    let mut regions = Vec::new();

    let prepare = |index| {
        let (image, mask, out) = (images.required_view(index)?, masks.view(index)?, outs.view(index)?);
        if may_conflict {
            regions.extend([Some(image), mask].iter().flatten().map(|view| Region::new(index, view, false)));
            regions.extend(out.map(|view| Region::new(index, &view, true)));
        }
        let options = options.get(index)?;
        let (map, destination) = match out {
            Some(out) => (given_map(&outs, index, out, &image.layout)?, Destination::Ready(outs.object(index).clone())),
            None => new_map(call, &image, images.object(index))?,
        };
        let mask = mask.map(|mask| masks.image_of(mask)).transpose()?;
        Ok((MapJob { image: images.image_of(image)?, mask, options, map }, destination))
    };
    let mut items: Vec<PyResult<_>> = (0..call.len()).map(prepare).collect();
    for (index, other) in conflicts(regions) {
        if items[index].is_ok() {
            items[index] = Err(invalid(out_name, format_args!("overlaps the input or output of item {other}")));
        }
    }

    call.run(items, work, |destination, ()| match destination {
        Destination::Ready(array) => Ok(array),
        Destination::Gpu { map, image } => export_like(map, &image),
    })
}

fn given_map<'call>(outs: &Arrays<'call, '_>, index: usize, out: View, image: &Layout) -> PyResult<MapMut<'call>> {
    let Layout { width, height, channels, sample, strides: [row_stride, column_stride, _] } = out.layout;
    if (height, width, channels) != (image.height, image.width, 1) {
        let reason = format_args!("must have the image's shape ({}, {}), in one channel", image.height, image.width);
        return Err(invalid(outs.name, reason));
    }
    if sample != SampleType::U8 {
        return Err(invalid(outs.name, "must be of dtype uint8"));
    }
    if !out.access.allows_writing(outs.object(index))? {
        return Err(invalid(outs.name, "must be a writable array or tensor, not a read-only or immutable one"));
    }
    // The stride of an axis of length 1 is arbitrary.
    let row_stride = if height == 1 { width } else { usize::try_from(row_stride).unwrap_or(0) };
    if row_stride < width || (width > 1 && column_stride != 1) {
        return Err(invalid(outs.name, "must have contiguous rows, in ascending order and apart from each other"));
    }
    // SAFETY: these are writable rows of `width` bytes that the call keeps alive. `write_maps` drops the job
    // if another item uses them, and the library allows them to be the job's own input.
    unsafe { MapMut::from_raw(out.first, width, height, row_stride, out.memory) }.map_err(error)
}

fn new_map<'call, 'py>(
    call: &'call Call<'py>,
    image: &View,
    object: &Bound<'py, PyAny>,
) -> PyResult<(MapMut<'call>, Destination<'py>)> {
    let Layout { width, height, .. } = image.layout;
    let (first, destination) = match image.memory {
        Memory::Host => {
            let array = uninitialised(call.py, height, width)?;
            (array.data(), Destination::Ready(array.into_any()))
        }
        Memory::Cuda { ordinal, .. } => {
            let map = call.engine.gpu_map(ordinal, width, height).map_err(error)?;
            (ptr::without_provenance_mut(map.address() as usize), Destination::Gpu { map, image: object.clone() })
        }
    };
    // SAFETY: the memory is new, packed and of this size, and `Call::run` keeps its owner until the job is done.
    let map = unsafe { MapMut::from_raw(first, width, height, width, image.memory) }.map_err(error)?;
    Ok((map, destination))
}

/// `numpy.empty`. Unlike `PyArray2::new`, it raises `MemoryError` instead of panicking.
fn uninitialised(py: Python<'_>, height: usize, width: usize) -> PyResult<Bound<'_, PyArray2<u8>>> {
    let mut shape = [height, width].map(usize::cast_signed);
    // SAFETY: the call takes over the dtype's reference, reads two lengths, and returns a new array of that
    // type or null. Bytes need no initialising.
    unsafe {
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            get_type_object(py, NpyTypes::PyArray_Type),
            dtype::<u8>(py).into_dtype_ptr(),
            2,
            shape.as_mut_ptr(),
            ptr::null_mut(),
            ptr::null_mut(),
            0,
            ptr::null_mut(),
        );
        Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
    }
}
