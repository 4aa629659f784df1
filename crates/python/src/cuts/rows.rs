//! Edits and motions as structured arrays.

use bytemuck::{Pod, Zeroable};
use houghly::{Cut, CutKind, Footage, Motion};
use numpy::PyFixedUnicode;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::records::{Column, record, structured};

/// The length of the longest name of a kind.
const KIND_LEN: usize = 8;

/// The name of a [`CutKind`], as NumPy holds a string.
#[repr(transparent)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Kind([u32; KIND_LEN]);

// SAFETY: it has the layout of that string.
unsafe impl Column for Kind {
    type Scalar = PyFixedUnicode<KIND_LEN>;
}

impl From<CutKind> for Kind {
    fn from(kind: CutKind) -> Self {
        let mut letters = kind.name().chars();
        Self(std::array::from_fn(|_| letters.next().map_or(0, u32::from)))
    }
}

/// Frames are signed here, so that a difference of two does not wrap.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct CutRow {
    first: i64,
    last: i64,
    start_s: f64,
    end_s: f64,
    kind: Kind,
    score: f64,
}

record!(CutRow { first, last, start_s, end_s, kind, score });
record!(Motion { frame, time_s, dx, dy, angle_deg, scale, score });

impl From<Cut> for CutRow {
    fn from(Cut { first, last, start_s, end_s, kind, score }: Cut) -> Self {
        Self { first: first.cast_signed(), last: last.cast_signed(), start_s, end_s, kind: kind.into(), score }
    }
}

/// The edits, or a pair of them and the motions.
pub fn to_python(py: Python<'_>, footage: Footage, with_motion: bool) -> PyResult<Bound<'_, PyAny>> {
    let edits = structured(py, footage.cuts.into_iter().map(CutRow::from).collect())?;
    if with_motion { (edits, structured(py, footage.motions)?).into_bound_py_any(py) } else { Ok(edits) }
}
