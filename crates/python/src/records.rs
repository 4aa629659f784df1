//! The library's results as NumPy arrays, which take over their memory.

use std::any::TypeId;
use std::sync::Mutex;

use bytemuck::{Pod, TransparentWrapper, allocation::TransparentWrapperAlloc, pod_read_unaligned};
use houghly::registry::{Cell, FieldLayout, Fields, Scalar};
use numpy::ndarray::{Array, IntoDimension};
use numpy::{Element, IntoPyArray, PyArrayDescr, PyArrayDescrMethods};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyDict, PyTuple};
use pyo3::{IntoPyObjectExt, intern};

use crate::columns::Columns;
use crate::error::{describe, error, invalid, unreadable};
use crate::model::arguments::Numbers;

/// A result struct that is plain numbers, and so is a row of a structured array as it lies.
pub trait Record: Fields + Pod {}

impl<R: Fields + Pod> Record for R {}

/// The first field of a stack's table, before those of the records: the index of each row's image.
pub const IMAGE_FIELD: (&str, &str) = ("image", "i8");
const IMAGE_BYTES: usize = size_of::<i64>();

/// The dtype of an array of such rows.
pub fn dtype_of<R: Fields>(py: Python<'_>) -> Bound<'_, PyArrayDescr> {
    known_dtype::<R>(py, false)
}

/// The dtype of a stack's table of such rows.
pub fn table_dtype_of<R: Record>(py: Python<'_>) -> Bound<'_, PyArrayDescr> {
    known_dtype::<R>(py, true)
}

fn known_dtype<R: Fields>(py: Python<'_>, is_table: bool) -> Bound<'_, PyArrayDescr> {
    type Known = ((TypeId, bool), Py<PyArrayDescr>);
    static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());
    // The lock is never held while Python runs.
    let (known, key) = (|| KNOWN.lock().expect("nothing panics with the lock"), (TypeId::of::<R>(), is_table));
    let found = known().iter().find(|(own, _)| *own == key).map(|(_, dtype)| dtype.bind(py).clone());
    found.unwrap_or_else(|| {
        let dtype = new_dtype::<R>(py, is_table).expect("NumPy accepts a struct of numbers and strings");
        known().push((key, dtype.clone().unbind()));
        dtype
    })
}

fn new_dtype<R: Fields>(py: Python<'_>, is_table: bool) -> PyResult<Bound<'_, PyArrayDescr>> {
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
    let (image, start) = if is_table { (Some(IMAGE_FIELD), IMAGE_BYTES) } else { (None, 0) };
    spec.set_item("names", Vec::from_iter(image.iter().map(|(name, _)| name).chain(R::NAMES)))?;
    let formats = image.iter().map(|(_, format)| PyArrayDescr::new(py, format)).chain(layout.iter().map(format));
    spec.set_item("formats", formats.collect::<PyResult<Vec<_>>>()?)?;
    if !is_converted {
        let offsets = image.iter().map(|_| 0).chain(layout.iter().map(|field| start + field.offset));
        spec.set_item("offsets", Vec::from_iter(offsets))?;
        spec.set_item("itemsize", start + size_of::<R>())?;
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
#[derive(Clone, Copy, TransparentWrapper)]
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
    Ok(Row::wrap_vec(records).into_pyarray(py).into_any())
}

/// One structured array for the records of all the images of a stack.
///
/// `dtype` is [`IMAGE_FIELD`] and then a record's fields, or the first of them.
pub fn table<'py, R: Pod + Send>(found: Vec<Vec<R>>, dtype: Bound<'py, PyArrayDescr>) -> PyResult<Bound<'py, PyAny>> {
    let (py, row_bytes) = (dtype.py(), dtype.itemsize());
    let mut bytes = with_capacity(found.iter().map(Vec::len).sum::<usize>() * row_bytes)?;
    py.detach(|| {
        for (image, records) in (0_i64..).zip(found) {
            for record in &records {
                bytes.extend_from_slice(&image.to_ne_bytes());
                bytes.extend_from_slice(&bytemuck::bytes_of(record)[..row_bytes - IMAGE_BYTES]);
            }
        }
    });
    bytes.into_pyarray(py).call_method1(intern!(py, "view"), (dtype,))
}

/// The bytes of `object`, if it is an array or a row of `dtype`. They are a copy, as rows may be strided or unaligned.
fn bytes_in(object: &Bound<'_, PyAny>, dtype: &Bound<'_, PyArrayDescr>) -> PyResult<Option<PyBackedBytes>> {
    let own = object.getattr_opt("dtype")?.and_then(|own| own.cast_into::<PyArrayDescr>().ok());
    let copy = || Ok(object.call_method0("tobytes")?.extract()?);
    own.is_some_and(|own| own.is_equiv_to(dtype)).then(copy).transpose()
}

/// Each row's image and record, if `object` is rows of a stack's table or one such row.
pub fn table_rows_in<R: Record>(object: &Bound<'_, PyAny>) -> PyResult<Option<Vec<(i64, R)>>> {
    let split = |row: &[u8]| (pod_read_unaligned(&row[..IMAGE_BYTES]), pod_read_unaligned(&row[IMAGE_BYTES..]));
    let bytes = bytes_in(object, &table_dtype_of::<R>(object.py()))?;
    Ok(bytes.map(|bytes| bytes.chunks_exact(IMAGE_BYTES + size_of::<R>()).map(split).collect()))
}

/// The records in `argument`, if it is rows of one image that have their fields, or one such row.
pub fn records_in<R: Record>(argument: &str, object: &Bound<'_, PyAny>) -> PyResult<Option<Vec<R>>> {
    if let Some(bytes) = bytes_in(object, &dtype_of::<R>(object.py()))? {
        return Ok(Some(bytemuck::pod_collect_to_vec(&bytes)));
    }
    let Some(rows) = table_rows_in(object)? else { return records_in_columns(argument, object) };
    if rows.iter().any(|(image, _)| *image != rows[0].0) {
        return Err(invalid(
            argument,
            "it has rows of several images: pick those of one, as in table[table['image'] == 0]",
        ));
    }
    Ok(Some(rows.into_iter().map(|(_, record)| record).collect()))
}

/// The same from a DataFrame, one of its rows or a dict. It may have more fields, and may lack those that place nothing.
fn records_in_columns<R: Record>(argument: &str, object: &Bound<'_, PyAny>) -> PyResult<Option<Vec<R>>> {
    const OPTIONAL: [&str; 3] = ["score", "strength", "votes"];
    let py = object.py();
    let is_whole = |columns: &Columns| R::NAMES.iter().all(|name| columns.has(name) || OPTIONAL.contains(name));
    let Some(columns) = Columns::new(argument, object).filter(is_whole) else { return Ok(None) };
    columns.check_is_of_one_image()?;
    let (numpy, dtype) = (py.import("numpy")?, dtype_of::<R>(py));
    let mut fields = Vec::new();
    for (name, layout) in R::NAMES.iter().zip(R::layout()).filter(|(name, _)| columns.has(name)) {
        let argument = format!("{argument}: {name}");
        let Numbers { values, .. } = Numbers::new(&argument, &columns.values(name)?)?;
        let shape = Vec::from_iter([-1].into_iter().chain(layout.shape.iter().map(|len| len.cast_signed())));
        let shaped = values.into_pyarray(py).call_method1("reshape", (shape,));
        fields.push((name, shaped.map_err(|cause| unreadable(py, &argument, cause))?));
    }
    let lengths = fields.iter().map(|(_, values)| values.len()).collect::<PyResult<Vec<_>>>()?;
    let rows = numpy.call_method1("zeros", (lengths.into_iter().find(|&len| len != 1).unwrap_or(1), &dtype))?;
    for (name, values) in fields {
        rows.set_item(name, values).map_err(|cause| unreadable(py, &format!("{argument}: {name}"), cause))?;
    }
    Ok(bytes_in(&rows, &dtype)?.map(|bytes| bytemuck::pod_collect_to_vec(&bytes)))
}

/// The argument `row`: one record, or an array of just that one, from a `function` that looks for a `thing`.
pub fn one_record<R: Record>(row: &Bound<'_, PyAny>, function: &str, thing: &str) -> PyResult<R> {
    one_record_in("row", row, function, thing)
}

/// The same for an argument of another name.
pub fn one_record_in<R: Record>(argument: &str, row: &Bound<'_, PyAny>, function: &str, thing: &str) -> PyResult<R> {
    match records_in(argument, row)?.as_deref() {
        Some(&[record]) => Ok(record),
        Some([]) => Err(invalid(argument, format_args!("it is empty, as no {thing} was found"))),
        Some(records) => Err(invalid(argument, format_args!("must be one row, not {}", records.len()))),
        None => Err(invalid(argument, format_args!("must be a row from `{function}`, not {}", describe(row)))),
    }
}

/// An array of `shape` over packed `samples`.
pub fn shaped<T: Element>(py: Python<'_>, shape: impl IntoDimension, samples: Vec<T>) -> Bound<'_, PyAny> {
    let array = Array::from_shape_vec(shape.into_dimension(), samples).expect("the samples fill the shape");
    array.into_pyarray(py).into_any()
}
