//! Rows with named fields, in any of the forms that Python programs keep them in.

use pyo3::prelude::*;

use crate::error::invalid;
use crate::model::arguments::Numbers;

/// A structured array or one of its rows, a dict, or a table of pandas, Arrow or Polars.
pub struct Columns<'a, 'py> {
    argument: &'a str,
    pub object: &'a Bound<'py, PyAny>,
    pub names: Vec<String>,
}

impl<'a, 'py> Columns<'a, 'py> {
    pub fn new(argument: &'a str, object: &'a Bound<'py, PyAny>) -> Option<Self> {
        let of_keys =
            || object.call_method0("keys")?.try_iter()?.map(|key| Ok(key?.to_string())).collect::<PyResult<_>>();
        let names = (of_keys().or_else(|_| object.getattr("dtype")?.getattr("names")?.extract()))
            .or_else(|_| object.getattr("schema")?.getattr("names")?.extract())
            .or_else(|_| object.getattr("columns")?.extract());
        Some(Self { argument, object, names: names.ok()? })
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }

    /// A column's values, if there is one.
    pub fn get(&self, name: &str) -> PyResult<Option<Vec<f64>>> {
        let argument = format!("{}: {name}", self.argument);
        let column = self.has(name).then(|| Numbers::new(&argument, &self.object.get_item(name)?)).transpose()?;
        match column {
            Some(Numbers { shape, .. }) if shape.len() > 1 => Err(invalid(
                &argument,
                format_args!("must be a number or a list of numbers, but its shape is {shape:?}"),
            )),
            column => Ok(column.map(|column| column.values)),
        }
    }

    /// A column as Python's own values: a list, or one value for one row.
    pub fn values(&self, name: &str) -> PyResult<Bound<'py, PyAny>> {
        let numpy = self.object.py().import("numpy")?;
        numpy.call_method1("asarray", (self.object.get_item(name)?,))?.call_method0("tolist")
    }

    /// Refuses the table of a stack, of the command or of Ray unless its rows are of one picture.
    pub fn check_is_of_one_image(&self) -> PyResult<()> {
        let numpy = self.object.py().import("numpy")?;
        for name in ["image", "source", "frame"].into_iter().filter(|name| self.has(name)) {
            let column = numpy.call_method1("ravel", (self.values(name)?,))?;
            if numpy.call_method1("unique", (&column,))?.len()? > 1 {
                let first = column.call_method1("item", (0,))?.repr()?;
                let advice = format_args!("pick those of one, as in table[table['{name}'] == {first}]");
                return Err(invalid(self.argument, format_args!("it has rows of several images: {advice}")));
            }
        }
        Ok(())
    }
}
