//! NumPy masked arrays, which `houghly.read` gives for integer images with missing pixels.

use houghly::Memory;
use numpy::PyUntypedArray;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;

use crate::arguments::{Argument, Arrays};
use crate::array::borrowed_by_numpy;
use crate::view::View;

/// Whether `image` is a masked array. A plain array is told without loading `numpy.ma`.
fn is_masked(image: &Bound<'_, PyAny>) -> PyResult<bool> {
    static MASKED_ARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    let is_subclass = image.is_instance_of::<PyUntypedArray>() && !image.is_exact_instance_of::<PyUntypedArray>();
    Ok(is_subclass && image.is_instance(MASKED_ARRAY.import(image.py(), "numpy.ma", "MaskedArray")?)?)
}

/// Takes from `masks` what those of `images` that are masked arrays hide.
///
/// A bad image or mask is left as it is, to be refused with its item.
pub fn narrow<'py>(masks: &mut Arrays<'_, 'py>, images: &Arrays<'_, 'py>) -> PyResult<()> {
    let objects = match &images.objects {
        Argument::Shared(object) => std::slice::from_ref(object),
        Argument::PerItem(objects) => objects,
    };
    if !objects.iter().any(|object| is_masked(object).unwrap_or(true)) {
        return Ok(());
    }
    let stack = images.whole.get().filter(|whole| whole.stack.is_some());
    let stack = stack.map(|stack| shown(&objects[0], &stack).map(|shown| (stack, shown))).transpose()?;
    if let (Some((stack, shown)), Argument::Shared(_)) = (&stack, &masks.objects) {
        if let Some(narrowed) = narrowed(masks.whole_beside(stack)?, stack, shown.clone())? {
            masks.objects = Argument::Shared(narrowed);
            masks.whole.set(None);
        }
        return Ok(());
    }
    let replacement = |index| {
        let object = images.object(index);
        let (true, Ok(Some(image))) = (is_masked(object)?, images.view(index)) else { return Ok(None) };
        let Ok(mask) = masks.beside(index, &image) else { return Ok(None) };
        let shown = stack.as_ref().map_or_else(|| shown(object, &image), |(_, shown)| shown.get_item(index))?;
        narrowed(mask, &image, shown)
    };
    masks.replacements = (0..masks.count.unwrap_or(1)).map(replacement).collect::<PyResult<_>>()?;
    Ok(())
}

/// True at the pixels of a masked array that are masked in no channel.
fn shown<'py>(array: &Bound<'py, PyAny>, view: &View) -> PyResult<Bound<'py, PyAny>> {
    let hidden = array.py().import("numpy.ma")?.call_method1("getmaskarray", (array,))?;
    match view.axes.channel_axis() {
        Some(axis) => hidden.call_method1("any", (axis,))?.bitnot(),
        None => hidden.bitnot(),
    }
}

/// What both `mask` and `shown` show, unless the library is going to refuse the mask.
fn narrowed<'py>(mask: Option<View>, image: &View, shown: Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
    let Some(mask @ View { layout, memory, .. }) = mask else { return Ok(Some(shown)) };
    if memory != Memory::Host || (layout.height, layout.width) != (image.layout.height, image.layout.width) {
        return Ok(None);
    }
    let numpy = shown.py().import("numpy")?;
    let levels = numpy.call_method1("asarray", (borrowed_by_numpy(shown.py(), &mask.colours())?,))?;
    // As in the library, NaN is not set.
    let is_set = numpy.call_method1("greater", (&levels, 0))?.bitor(numpy.call_method1("less", (&levels, 0))?)?;
    is_set.call_method1("any", (-1,))?.bitand(shown).map(Some)
}
