//! The library's results as NumPy arrays, which take over their memory.

use bytemuck::Pod;
use numpy::ndarray::{Array, IntoDimension};
use numpy::{Element, IntoPyArray, PyArrayDescr, PyArrayDescrMethods, dtype};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::error::{describe, invalid};

/// A result struct that is a row of a structured array. Implement it with [`record`].
///
/// # Safety
/// The dtype must have the size and field offsets of the struct.
pub unsafe trait Record: Pod + Send + Sync {
    fn dtype(py: Python<'_>) -> Bound<'_, PyArrayDescr>;
}

/// Implements [`Record`] for a struct, given the names of all its fields.
macro_rules! record {
    ($type:ident { $($field:ident),* }) => {
        // SAFETY: the size, offsets and field types are read off the struct itself.
        unsafe impl $crate::records::Record for $type {
            fn dtype(py: Python<'_>) -> Bound<'_, numpy::PyArrayDescr> {
                static DTYPE: pyo3::sync::PyOnceLock<Py<numpy::PyArrayDescr>> = pyo3::sync::PyOnceLock::new();
                let build = || {
                    // The pattern stops compiling when the struct gains a field.
                    let $type { $($field),* } = bytemuck::Zeroable::zeroed();
                    let spec = pyo3::types::PyDict::new(py);
                    spec.set_item("names", [$(stringify!($field)),*])?;
                    spec.set_item("formats", [$($crate::records::format_of(py, &$field)?),*])?;
                    spec.set_item("offsets", [$(std::mem::offset_of!($type, $field)),*])?;
                    spec.set_item("itemsize", size_of::<$type>())?;
                    numpy::PyArrayDescr::new(py, spec).map(Bound::unbind)
                };
                DTYPE.get_or_try_init(py, build).expect("NumPy accepts a struct of numbers").bind(py).clone()
            }
        }
    };
}
pub(crate) use record;

/// The type of a record's field: a scalar, or an array of them.
///
/// # Safety
/// It must have the layout of its scalars, packed in its shape.
pub unsafe trait Column {
    type Scalar: Element;

    fn shape() -> Vec<usize> {
        Vec::new()
    }
}

macro_rules! scalar_columns {
    ($($type:ty),*) => {$(
        // SAFETY: it is its own scalar.
        unsafe impl Column for $type {
            type Scalar = Self;
        }
    )*};
}

scalar_columns!(f64, i32, i64, u64);

// SAFETY: the items of an array are packed.
unsafe impl<T: Column, const LEN: usize> Column for [T; LEN] {
    type Scalar = T::Scalar;

    fn shape() -> Vec<usize> {
        [vec![LEN], T::shape()].concat()
    }
}

/// A field's entry in the `formats` of a dtype.
pub fn format_of<'py, T: Column>(py: Python<'py>, _example: &T) -> PyResult<Bound<'py, PyArrayDescr>> {
    PyArrayDescr::new(py, (dtype::<T::Scalar>(py), PyTuple::new(py, T::shape())?))
}

/// Lets NumPy's trait be implemented for the library's structs.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Row<R>(R);

// SAFETY: a record is plain data that its dtype describes.
unsafe impl<R: Record> Element for Row<R> {
    const IS_COPY: bool = true;

    fn get_dtype(py: Python<'_>) -> Bound<'_, PyArrayDescr> {
        R::dtype(py)
    }

    fn clone_ref(&self, _py: Python<'_>) -> Self {
        *self
    }
}

/// A structured array with a row for each record.
pub fn structured<R: Record>(py: Python<'_>, records: Vec<R>) -> PyResult<Bound<'_, PyAny>> {
    Ok(records.into_iter().map(Row).collect::<Vec<_>>().into_pyarray(py).into_any())
}

/// The records in `object`, if it is a structured array of them or one row of such an array.
pub fn records_in<R: Record>(object: &Bound<'_, PyAny>) -> PyResult<Option<Vec<R>>> {
    let dtype = object.getattr_opt("dtype")?.and_then(|dtype| dtype.cast_into::<PyArrayDescr>().ok());
    if !dtype.is_some_and(|dtype| dtype.is_equiv_to(&R::dtype(object.py()))) {
        return Ok(None);
    }
    // Bytes, because the rows may be strided or unaligned.
    let bytes = object.call_method0("tobytes")?;
    Ok(Some(bytemuck::pod_collect_to_vec(bytes.extract::<&[u8]>()?)))
}

/// The argument `row`: one record, or an array of just that one, from a `function` that looks for a `thing`.
pub fn one_record<R: Record>(row: &Bound<'_, PyAny>, function: &str, thing: &str) -> PyResult<R> {
    match records_in(row)?.as_deref() {
        Some(&[record]) => Ok(record),
        Some([]) => Err(invalid("row", format_args!("it is empty, as no {thing} was found"))),
        Some(records) => Err(invalid("row", format_args!("must be one row, not {}", records.len()))),
        None => Err(invalid("row", format_args!("must be a row from `{function}`, not {}", describe(row)))),
    }
}

/// An array of `shape` over packed `samples`.
pub fn shaped<T: Element>(py: Python<'_>, shape: impl IntoDimension, samples: Vec<T>) -> Bound<'_, PyAny> {
    let array = Array::from_shape_vec(shape.into_dimension(), samples).expect("the samples fill the shape");
    array.into_pyarray(py).into_any()
}
