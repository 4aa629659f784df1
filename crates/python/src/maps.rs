//! The path of the functions that write an edge map: into the caller's array, or a new one beside the image.

use std::ptr;

use houghly::{Engine, GpuImage, Image, Layout, MapMut, Memory, SampleType};
use numpy::npyffi::{NpyTypes, PY_ARRAY_API, get_type_object};
use numpy::{PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, dtype};
use pyo3::prelude::*;

use crate::arguments::{Argument, Arrays};
use crate::axes::text;
use crate::call::Call;
use crate::dlpack::export_like;
use crate::error::{error, invalid};
use crate::options::{ItemOptions, Options};
use crate::overlap::{Region, are_plainly_apart, conflicts};
use crate::view::{Access, Dimensions, Stack, View};

/// One image to find the edges of.
pub struct MapJob<'call, O> {
    pub image: Image<'call>,
    pub mask: Option<Image<'call>>,
    pub options: O,
    pub map: MapMut<'call>,
}

/// What owns the memory of a map, or of a stack of them.
enum Destination<'py> {
    Ready(Bound<'py, PyAny>),
    /// Exported once its work is queued, as the kind of tensor that `image` is.
    Gpu {
        map: GpuImage,
        shape: Dimensions<usize>,
        image: Bound<'py, PyAny>,
    },
}

impl<'py> Destination<'py> {
    fn into_python(self) -> PyResult<Bound<'py, PyAny>> {
        match self {
            Self::Ready(array) => Ok(array),
            Self::Gpu { map, shape, image } => export_like(map, shape, &image),
        }
    }
}

/// The arguments of a function that writes maps.
struct Writer<'call, 'py, O> {
    call: &'call Call<'py>,
    images: Arrays<'call, 'py>,
    masks: Arrays<'call, 'py>,
    outs: Arrays<'call, 'py>,
    options: ItemOptions<'py, O>,
}

/// Runs `work` on `image=` and `mask=`, writing to the argument `out_name`. All other keywords are options.
pub fn write_maps<'call, 'py, O: Options, Job: Send>(
    call: &'call Call<'py>,
    out_name: &'static str,
    defaults: O,
    to_library: impl Fn(MapJob<'call, O>) -> Job,
    work: impl Fn(&Engine, Vec<Job>) -> Vec<houghly::Result<()>> + Sync,
) -> PyResult<Bound<'py, PyAny>> {
    let images = call.take_arrays("image")?;
    let (masks, outs) = (call.take_masks(&images)?, call.take_arrays(out_name)?);
    let writer = Writer { call, images, masks, outs, options: ItemOptions::take(call, defaults)? };
    let Some(stack) = writer.images.whole.get().filter(|whole| whole.stack.is_some()) else {
        let items = writer.items().into_iter().map(|item| item.map(|(job, kept)| (to_library(job), kept)));
        return call.run(items, &work, |destination, ()| destination.into_python());
    };
    let (maps, destination) = writer.maps_of_stack(&stack)?;
    let job = |index| {
        let image = stack.item(index);
        writer.job(index, image, writer.masks.beside(index, &image)?, maps.item(index)).map(&to_library)
    };
    // Maps that are only partly written are not handed out.
    let is_whole = |done: Vec<()>| done.len() == call.len();
    let gather = |done| if is_whole(done) { destination.into_python() } else { Ok(call.py.None().into_bound(call.py)) };
    call.run_stack(call.len(), job, work, gather)
}

impl<'call, 'py, O: Options> Writer<'call, 'py, O> {
    /// One image, or those of a list.
    fn items(&self) -> Vec<PyResult<(MapJob<'call, O>, Destination<'py>)>> {
        let Self { call, images, masks, outs, .. } = self;
        let may_conflict = call.len() > 1 && (0..call.len()).any(|index| !outs.object(index).is_none());
        let mut regions = Vec::new();
        let prepare = |index| {
            let image = images.required_view(index)?;
            let (mask, out) = (masks.beside(index, &image)?, outs.beside(index, &image)?);
            if may_conflict {
                regions.extend(regions_of(index, image, mask, out));
            }
            let (map, destination) = match out {
                Some(out) => {
                    let (object, is_cut) =
                        (outs.object(index), outs.whole.get().is_some_and(|all| all.stack.is_some()));
                    self.check_out(&out, object, &image)?;
                    (out, Destination::Ready(if is_cut { object.get_item(index)? } else { object.clone() }))
                }
                None => new_maps(call, &image, images.object(index))?,
            };
            Ok((self.job(index, image, mask, map)?, destination))
        };
        let mut items: Vec<PyResult<_>> = (0..call.len()).map(prepare).collect();
        for (index, other) in conflicts(regions) {
            if items[index].is_ok() {
                items[index] = Err(invalid(outs.name, format_args!("overlaps the input or output of item {other}")));
            }
        }
        items
    }

    fn maps_of_stack(&self, stack: &View) -> PyResult<(View, Destination<'py>)> {
        let Self { call, images, masks, outs, .. } = self;
        let Argument::Shared(object) = &outs.objects else {
            return Err(invalid(outs.name, "for a stack it must be one array or tensor, not a list"));
        };
        let Some(out) = outs.whole_beside(stack)? else { return new_maps(call, stack, images.object(0)) };
        self.check_out(&out, object, stack)?;
        let inputs = Vec::from_iter([Some(*stack), masks.whole_beside(stack)?].into_iter().flatten());
        if matches!(masks.objects, Argument::PerItem(_)) || !are_plainly_apart(&out, &inputs) {
            // A bad mask is refused with its item.
            let mask = |index| masks.beside(index, stack).ok().flatten();
            let regions = |index| regions_of(index, stack.item(index), mask(index), Some(out.item(index)));
            if let Some((index, other)) = conflicts((0..call.len()).flat_map(regions).collect()).first() {
                let reason = format_args!("the map of item {index} overlaps the input or output of item {other}");
                return Err(invalid(outs.name, reason));
            }
        }
        Ok((outs.loans.on_stream_of(out, stack), Destination::Ready(object.clone())))
    }

    /// Fails unless `out`, which `owner` holds, can take the maps of `image`.
    fn check_out(&self, out: &View, owner: &Bound<'_, PyAny>, image: &View) -> PyResult<()> {
        let (name, shape) = (self.outs.name, image.map_shape());
        let Layout { width, height, channels, sample, strides: [row_stride, column_stride, _] } = out.layout;
        if *out.map_shape() != *shape || channels != 1 {
            return Err(invalid(name, format_args!("must have the image's shape {}, in one channel", text(&shape))));
        }
        if sample != SampleType::U8 {
            return Err(invalid(name, "must be of dtype uint8"));
        }
        if !out.access.allows_writing(owner)? {
            return Err(invalid(name, "must be a writable array or tensor, not a read-only or immutable one"));
        }
        // The stride of an axis of length 1 is arbitrary, and so are all those of an empty array.
        let has_bad_rows = (height > 1 && row_stride < width.cast_signed()) || (width > 1 && column_stride != 1);
        if has_bad_rows && !shape.contains(&0) {
            return Err(invalid(name, "must have contiguous rows, in ascending order and apart from each other"));
        }
        Ok(())
    }

    /// `map` is new, or has passed `check_out`.
    #[inline]
    fn job(&self, index: usize, image: View, mask: Option<View>, map: View) -> PyResult<MapJob<'call, O>> {
        let Layout { width, height, strides: [row_stride, ..], .. } = map.layout;
        let row_stride = if height == 1 { width } else { row_stride.cast_unsigned() };
        Ok(MapJob {
            image: self.images.image_of(image)?,
            mask: mask.map(|mask| self.masks.image_of(mask)).transpose()?,
            options: self.options.get(index)?,
            // SAFETY: these are writable rows of `width` bytes, whose owner is kept until the job is done. No job is
            // run if another item uses them, and the library allows them to be the job's own input. The loans
            // wait for any owner that does not free its memory in the order of the stream.
            map: unsafe {
                MapMut::from_raw(map.first, width, height, row_stride, map.memory).map_err(error)?.without_waiting()
            },
        })
    }
}

fn regions_of(index: usize, image: View, mask: Option<View>, out: Option<View>) -> impl Iterator<Item = Region> {
    let uses = [(Some(image), false), (mask, false), (out, true)];
    uses.into_iter().filter_map(move |(view, is_output)| Some(Region::new(index, &view?, is_output)))
}

/// One allocation for the maps of an image or a stack, in the same memory. `object` holds the image.
fn new_maps<'py>(call: &Call<'py>, image: &View, object: &Bound<'py, PyAny>) -> PyResult<(View, Destination<'py>)> {
    let (Layout { width, height, .. }, shape) = (image.layout, image.map_shape());
    let (first, destination) = match image.memory {
        Memory::Host => {
            let array = uninitialised(call.py, &shape)?;
            (array.data(), Destination::Ready(array.into_any()))
        }
        memory => {
            let count = image.stack.map_or(1, |stack| stack.len);
            let map = call.engine.gpu_maps(memory, width, height, count).map_err(error)?;
            let first = ptr::without_provenance_mut(map.address() as usize);
            (first, Destination::Gpu { map, shape, image: object.clone() })
        }
    };
    let layout = Layout::packed(width, height, 1, SampleType::U8);
    let stack = image.stack.map(|stack| Stack { stride: (width * height).cast_signed(), ..stack });
    Ok((View { first, layout, access: Access::Writable, stack, ..*image }, destination))
}

/// `numpy.empty`. Unlike `PyArray::new`, it raises `MemoryError` instead of panicking.
fn uninitialised<'py>(py: Python<'py>, shape: &[usize]) -> PyResult<Bound<'py, PyArrayDyn<u8>>> {
    let shape: Dimensions<isize> = shape.iter().map(|length| length.cast_signed()).collect();
    // SAFETY: the call takes over the dtype's reference, only reads the lengths, and returns a new array of that
    // type or null. Bytes need no initialising.
    unsafe {
        let array = PY_ARRAY_API.PyArray_NewFromDescr(
            py,
            get_type_object(py, NpyTypes::PyArray_Type),
            dtype::<u8>(py).into_dtype_ptr(),
            shape.len() as i32,
            shape.as_ptr().cast_mut(),
            ptr::null_mut(),
            ptr::null_mut(),
            0,
            ptr::null_mut(),
        );
        Ok(Bound::from_owned_ptr_or_err(py, array)?.cast_into_unchecked())
    }
}
