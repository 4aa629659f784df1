//! Fills the library's option structs from keywords. Only types are checked here: ranges are the library's job.

use houghly::Norm;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::call::{Argument, Call};
use crate::error::{describe, invalid};

/// An option struct whose fields Python sets by name.
pub trait Options: Copy + Send {
    /// Whether passing None leaves a field at its default.
    const NONE_IS_DEFAULT: bool = true;

    /// The field that `keyword` sets.
    fn field(&mut self, keyword: &str) -> Option<&mut dyn Field>;
}

/// For a call that has no options.
impl Options for () {
    fn field(&mut self, _keyword: &str) -> Option<&mut dyn Field> {
        None
    }
}

/// Implements [`Options`] for a struct whose keywords are these fields, then those of the field after `..`.
macro_rules! options {
    ($type:ident { $($field:ident),+ $(, ..$nested:ident)? }) => {
        impl $crate::options::Options for $type {
            fn field(&mut self, keyword: &str) -> Option<&mut dyn $crate::options::Field> {
                match keyword {
                    $(stringify!($field) => Some(&mut self.$field),)+
                    _ => None$(.or(self.$nested.field(keyword)))?,
                }
            }
        }
    };
}
pub(crate) use options;

/// A type of option value.
pub trait Value: Sized {
    /// Completes "must be ...".
    const EXPECTED: &'static str;

    fn from_python(value: &Bound<'_, PyAny>) -> Option<Self>;
}

macro_rules! extracted_values {
    ($($type:ty => $expected:literal,)*) => {$(
        impl Value for $type {
            const EXPECTED: &'static str = $expected;

            fn from_python(value: &Bound<'_, PyAny>) -> Option<Self> {
                value.extract().ok()
            }
        }
    )*};
}

extracted_values! {
    f64 => "a number",
    [f64; 3] => "three numbers",
    i32 => "a 32-bit integer",
    i64 => "an integer",
    u32 => "an integer from 0 to 2**32 - 1",
    usize => "an integer that is not negative",
}

impl Value for bool {
    const EXPECTED: &'static str = "True or False";

    fn from_python(value: &Bound<'_, PyAny>) -> Option<Self> {
        value.extract().ok().or_else(|| i64::from_python(value).map(|number| number != 0))
    }
}

impl Value for (f64, f64) {
    const EXPECTED: &'static str = "a tuple of two numbers";

    fn from_python(value: &Bound<'_, PyAny>) -> Option<Self> {
        value.extract::<[f64; 2]>().ok().map(Into::into)
    }
}

impl Value for Norm {
    const EXPECTED: &'static str = "'l1' or 'l2'";

    fn from_python(value: &Bound<'_, PyAny>) -> Option<Self> {
        value.extract::<&str>().ok()?.parse().ok()
    }
}

impl<T: Value> Value for Option<T> {
    const EXPECTED: &'static str = T::EXPECTED;

    fn from_python(value: &Bound<'_, PyAny>) -> Option<Self> {
        T::from_python(value).map(Some)
    }
}

/// Converts the argument `keyword`.
pub fn parse<T: Value>(keyword: &str, value: &Bound<'_, PyAny>) -> PyResult<T> {
    T::from_python(value)
        .ok_or_else(|| invalid(keyword, format_args!("must be {}, not {}", T::EXPECTED, describe(value))))
}

/// A [`Value`] with its type erased, so that one `match` can list all the fields of a struct.
pub trait Field {
    fn assign(&mut self, keyword: &str, value: &Bound<'_, PyAny>) -> PyResult<()>;
}

impl<T: Value> Field for T {
    fn assign(&mut self, keyword: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        *self = parse(keyword, value)?;
        Ok(())
    }
}

/// The options of every item of a call. Those that all items share are converted once.
pub struct ItemOptions<'py, O> {
    shared: O,
    per_item: Vec<(String, Vec<Bound<'py, PyAny>>)>,
}

impl<'py, O: Options> ItemOptions<'py, O> {
    /// Takes all the arguments that `call` has left.
    pub fn take(call: &Call<'py>, defaults: O) -> PyResult<Self> {
        let mut options = Self { shared: defaults, per_item: Vec::new() };
        for (keyword, value) in call.take_rest() {
            expect(&mut options.shared, call.function, &keyword)?;
            // A tuple is one value: a range.
            let is_per_item = value.is_instance_of::<PyList>();
            match call.spread(&keyword, value, is_per_item)? {
                Argument::Shared(value) => set(&mut options.shared, &keyword, &value)?,
                Argument::PerItem(values) => options.per_item.push((keyword, values)),
            }
        }
        Ok(options)
    }

    pub fn get(&self, index: usize) -> PyResult<O> {
        let mut options = self.shared;
        for (keyword, values) in &self.per_item {
            set(&mut options, keyword, &values[index])?;
        }
        Ok(options)
    }
}

/// The options of a `function` that takes no batch.
pub fn from_keywords<O: Options + Default>(function: &str, keywords: &Bound<'_, PyDict>) -> PyResult<O> {
    let mut options = O::default();
    for (keyword, value) in keywords {
        let keyword = keyword.extract::<&str>()?;
        expect(&mut options, function, keyword)?;
        set(&mut options, keyword, &value)?;
    }
    Ok(options)
}

fn expect(options: &mut impl Options, function: &str, keyword: &str) -> PyResult<()> {
    let unexpected = || PyTypeError::new_err(format!("{function}() got an unexpected keyword argument '{keyword}'"));
    options.field(keyword).map(drop).ok_or_else(unexpected)
}

fn set<O: Options>(options: &mut O, keyword: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
    match options.field(keyword) {
        Some(field) if !(O::NONE_IS_DEFAULT && value.is_none()) => field.assign(keyword, value),
        _ => Ok(()),
    }
}
