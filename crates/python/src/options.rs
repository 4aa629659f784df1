//! Fills the library's option structs from keywords. Only types are checked here: ranges are the library's job.

use houghly::registry::{self, Kind};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyList};

use crate::arguments::Argument;
use crate::call::Call;
use crate::error::{describe, error, invalid};
use crate::help::one_of;

/// An option struct whose fields Python sets by name.
pub trait Options: Copy + Send {
    fn has(&mut self, keyword: &str) -> bool;

    /// Sets an option that it has.
    fn set(&mut self, keyword: &str, value: &Bound<'_, PyAny>) -> PyResult<()>;

    /// The library's verdict on their ranges, if it gives one without an image.
    fn verdict(&self) -> houghly::Result<()> {
        Ok(())
    }
}

impl<O: registry::Options> Options for O {
    fn has(&mut self, keyword: &str) -> bool {
        let mut is_known = false;
        self.edit(&mut |setting| {
            is_known |= setting.name == keyword;
            None
        });
        is_known
    }

    /// None leaves it at its default.
    fn set(&mut self, keyword: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
        let mut outcome = Ok(());
        self.edit(&mut |setting| {
            let parsed =
                (setting.name == keyword && !value.is_none()).then(|| parse_as(setting.kind, keyword, value))?;
            parsed.map_err(|failure| outcome = Err(failure)).ok()
        });
        outcome
    }

    fn verdict(&self) -> houghly::Result<()> {
        self.check()
    }
}

fn parse_as(kind: Kind, keyword: &str, value: &Bound<'_, PyAny>) -> PyResult<registry::Value> {
    use registry::Value::{Choice, Count, Flag, Number, Range, Vector};
    match kind {
        Kind::Flag => parse(keyword, value).map(Flag),
        Kind::Count { max } if max == u64::from(u32::MAX) => {
            parse::<u32>(keyword, value).map(|count| Count(count.into()))
        }
        Kind::Count { .. } => parse::<usize>(keyword, value).map(|count| Count(count as u64)),
        Kind::Number => parse(keyword, value).map(Number),
        Kind::Range => parse(keyword, value).map(Range),
        Kind::Vector => parse(keyword, value).map(Vector),
        Kind::Choice(names) => {
            let named = |text: &str| names.iter().copied().find(|name| name.eq_ignore_ascii_case(text));
            value.extract().ok().and_then(named).map(Choice).ok_or_else(|| mistyped(keyword, &one_of(names), value))
        }
    }
}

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

/// Converts the argument `keyword`.
pub fn parse<T: Value>(keyword: &str, value: &Bound<'_, PyAny>) -> PyResult<T> {
    T::from_python(value).ok_or_else(|| mistyped(keyword, T::EXPECTED, value))
}

fn mistyped(keyword: &str, expected: &str, value: &Bound<'_, PyAny>) -> PyErr {
    invalid(keyword, format_args!("must be {expected}, not {}", describe(value)))
}

/// The options of every item of a call. Those that all items share are converted once.
pub struct ItemOptions<'py, O> {
    pub shared: O,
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
                Argument::Shared(value) => options.shared.set(&keyword, &value)?,
                Argument::PerItem(values) => options.per_item.push((keyword.into(), values)),
            }
        }
        // Otherwise each item meets a bad option, and `errors=` decides.
        if call.len() == 0 {
            options.shared.verdict().map_err(error)?;
        }
        Ok(options)
    }

    pub fn get(&self, index: usize) -> PyResult<O> {
        let mut options = self.shared;
        for (keyword, values) in &self.per_item {
            options.set(keyword, &values[index])?;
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
        options.set(keyword, &value)?;
    }
    Ok(options)
}

fn expect(options: &mut impl Options, function: &str, keyword: &str) -> PyResult<()> {
    let unexpected = || PyTypeError::new_err(format!("{function}() got an unexpected keyword argument '{keyword}'"));
    options.has(keyword).then_some(()).ok_or_else(unexpected)
}
