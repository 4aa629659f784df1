//! Fills the library's option structs from keywords. Only types are checked here: ranges are the library's job.

use houghly::registry::{self, Kind, Span};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyList};

use crate::advice::unexpected;
use crate::arguments::Argument;
use crate::call::Call;
use crate::error::{describe, error, invalid};
use crate::help::one_of;

/// An option struct whose fields Python sets by name.
pub trait Options: Copy + Send {
    fn has(&mut self, keyword: &str) -> bool {
        Self::names().contains(&keyword)
    }

    fn names() -> Vec<&'static str>;

    fn is_range(_keyword: &str) -> bool {
        false
    }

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

    fn names() -> Vec<&'static str> {
        O::defaults().iter().map(|setting| setting.name).collect()
    }

    fn is_range(keyword: &str) -> bool {
        O::defaults().iter().any(|setting| setting.name == keyword && setting.kind == Kind::Range)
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
    use registry::Value::{Choice, Count, Flag, Number, Span, Vector};
    match kind {
        Kind::Flag => parse(keyword, value).map(Flag),
        Kind::Count { max } if max == u64::from(u32::MAX) => {
            parse::<u32>(keyword, value).map(|count| Count(count.into()))
        }
        Kind::Count { .. } => parse::<usize>(keyword, value).map(|count| Count(count as u64)),
        Kind::Number => parse(keyword, value).map(Number),
        Kind::Range => parse(keyword, value).map(Span),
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

impl Value for Span {
    const EXPECTED: &'static str = "a number, or a tuple of two in which None is an open end";

    fn from_python(value: &Bound<'_, PyAny>) -> Option<Self> {
        let ends = value.extract().map(|[first, last]: [Option<f64>; 2]| Self::Ends(first, last));
        ends.or_else(|_| value.extract().map(Self::One)).ok().filter(|_| !value.is_instance_of::<PyBool>())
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
            expect(call.py, &mut options.shared, call.function, &keyword)?;
            // A tuple is one value: a range.
            let is_per_item = value.is_instance_of::<PyList>();
            let may_be_range = |ends: [Option<f64>; 2]| ends != [None; 2] && O::is_range(&keyword);
            if is_per_item && call.is_batch() && value.extract().is_ok_and(may_be_range) {
                let advice = "write a range as a tuple, as in (10, 40), or give a tuple for each image";
                return Err(invalid(&keyword, format_args!("a list has a value for each image; {advice}")));
            }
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
        expect(keywords.py(), &mut options, function, keyword)?;
        options.set(keyword, &value)?;
    }
    Ok(options)
}

fn expect<O: Options>(py: Python<'_>, options: &mut O, function: &str, keyword: &str) -> PyResult<()> {
    options.has(keyword).then_some(()).ok_or_else(|| unexpected(py, function, keyword, &O::names()))
}
