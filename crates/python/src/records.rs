//! The library's results as NumPy arrays, which take over their memory.

use std::any::TypeId;
use std::sync::Mutex;

use bytemuck::Pod;
use houghly::registry::{Cell, FieldLayout, Fields, Scalar};
use numpy::ndarray::{Array, IntoDimension};
use numpy::{Element, IntoPyArray, PyArrayDescr, PyArrayDescrMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::error::{describe, error, invalid};

/// A result struct that is plain numbers, and so is a row of a structured array as it lies.
pub trait Record: Fields + Pod {}

impl<R: Fields + Pod> Record for R {}

/// The dtype of an array of such rows.
pub fn dtype_of<R: Fields>(py: Python<'_>) -> Bound<'_, PyArrayDescr> {
    static KNOWN: Mutex<Vec<(TypeId, Py<PyArrayDescr>)>> = Mutex::new(Vec::new());
    // The lock is never held while Python runs.
    let known = || KNOWN.lock().expect("nothing panics with the lock");
    let found = known().iter().find(|(id, _)| *id == TypeId::of::<R>()).map(|(_, dtype)| dtype.bind(py).clone());
    found.unwrap_or_else(|| {
        let dtype = new_dtype::<R>(py).expect("NumPy accepts a struct of numbers and strings");
        known().push((TypeId::of::<R>(), dtype.clone().unbind()));
        dtype
    })
}

fn new_dtype<R: Fields>(py: Python<'_>) -> PyResult<Bound<'_, PyArrayDescr>> {
    let layout = R::layout();
    let is_converted = layout.iter().any(|field| matches!(field.scalar, Scalar::Name { .. }));
    let format = |field: &FieldLayout| {
        let scalar = match field.scalar {
            Scalar::F64 => "f8".into(),
            Scalar::I32 => "i4".into(),
            // A converted row's frames are signed, so that a difference of two does not wrap.
            Scalar::U64 if !is_converted => "u8".into(),
            Scalar::I64 | Scalar::U64 => "i8".into(),
            Scalar::Name { max_len } => format!("U{max_len}"),
        };
        PyArrayDescr::new(py, (scalar, PyTuple::new(py, &field.shape)?))
    };
    let spec = PyDict::new(py);
    spec.set_item("names", R::NAMES)?;
    spec.set_item("formats", layout.iter().map(format).collect::<PyResult<Vec<_>>>()?)?;
    if !is_converted {
        spec.set_item("offsets", Vec::from_iter(layout.iter().map(|field| field.offset)))?;
        spec.set_item("itemsize", size_of::<R>())?;
    }
    PyArrayDescr::new(py, spec)
}

/// A structured array of rows that hold names, which NumPy spells out.
pub fn converted<'py, R: Fields>(py: Python<'py>, rows: &[R]) -> PyResult<Bound<'py, PyAny>> {
    let rows = rows.iter().map(|row| object(py, Cell::List(row.cells()))).collect::<PyResult<Vec<_>>>()?;
    py.import("numpy")?.call_method1("array", (rows, dtype_of::<R>(py)))
}

fn object(py: Python<'_>, cell: Cell) -> PyResult<Bound<'_, PyAny>> {
    match cell {
        Cell::Signed(integer) => integer.into_bound_py_any(py),
        Cell::Unsigned(integer) => integer.into_bound_py_any(py),
        Cell::Number(number) => number.into_bound_py_any(py),
        Cell::Name(name) => name.into_bound_py_any(py),
        Cell::List(cells) => {
            let items = cells.into_iter().map(|cell| object(py, cell)).collect::<PyResult<Vec<_>>>()?;
            PyTuple::new(py, items).map(Bound::into_any)
        }
    }
}

/// An empty vector with room for `len` items. Unlike `Vec::with_capacity`, it does not abort for want of memory.
pub fn with_capacity<T>(len: usize) -> PyResult<Vec<T>> {
    let (mut items, bytes) = (Vec::new(), len.saturating_mul(size_of::<T>()));
    items.try_reserve_exact(len).map_err(|_| error(houghly::Error::OutOfMemory { bytes }))?;
    Ok(items)
}

/// The same for `to_vec`.
pub fn copied<T: Copy>(items: &[T]) -> PyResult<Vec<T>> {
    let mut copy = with_capacity(items.len())?;
    copy.extend_from_slice(items);
    Ok(copy)
}

/// Lets NumPy's trait be implemented for the library's structs.
#[repr(transparent)]
#[derive(Clone, Copy)]
struct Row<R>(R);

// SAFETY: a record is plain data, and its dtype has its size and holds only numbers.
unsafe impl<R: Record> Element for Row<R> {
    const IS_COPY: bool = true;

    fn get_dtype(py: Python<'_>) -> Bound<'_, PyArrayDescr> {
        dtype_of::<R>(py)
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
    if !dtype.is_some_and(|dtype| dtype.is_equiv_to(&dtype_of::<R>(object.py()))) {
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
