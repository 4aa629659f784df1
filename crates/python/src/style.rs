//! The colours and the labels that `draw` is given.

use std::mem;

use houghly_files::{Overlay, Shape, parse_colour};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyList, PyString};

use crate::columns::Columns;
use crate::error::{describe, invalid};

#[derive(Default)]
pub struct Style {
    /// One for all the rows.
    pub colour: Option<[u8; 3]>,
    /// One for each row.
    colours: Option<Vec<[u8; 3]>>,
    labels: Option<Labels>,
}

enum Labels {
    Numbers,
    Texts(Vec<String>),
}

impl Style {
    pub fn new(
        colour: Option<&Bound<'_, PyAny>>,
        labels: Option<&Bound<'_, PyAny>>,
        rows: &Bound<'_, PyAny>,
    ) -> PyResult<Self> {
        let labels = labels.map(|labels| labels_in(labels, rows)).transpose()?.flatten();
        let Some(given) = colour else { return Ok(Self { labels, ..Self::default() }) };
        if let Some(colour) = colour_in(given) {
            return Ok(Self { colour: Some(colour), colours: None, labels });
        }
        let is_one = given.is_instance_of::<PyString>() || given.extract::<Vec<f64>>().is_ok_and(|all| !all.is_empty());
        let items = given.try_iter().ok().filter(|_| !is_one).ok_or_else(|| no_colour(given))?;
        let colours = items.map(|item| item.and_then(|item| colour_in(&item).ok_or_else(|| no_colour(&item))));
        Ok(Self { colour: None, colours: Some(colours.collect::<PyResult<_>>()?), labels })
    }

    /// Fails if it has anything for rows, which an edge map lacks.
    pub fn check_suits_a_map(&self) -> PyResult<()> {
        match (&self.colours, &self.labels) {
            (Some(_), _) => Err(invalid("color", "an edge map has no rows, so give one colour")),
            (_, Some(_)) => Err(invalid("labels", "an edge map has no rows; label those of `contours` instead")),
            (None, None) => Ok(()),
        }
    }

    /// Has `draw` draw the shapes in their colours, and labels them. Joined rows go by the first.
    pub fn paint<S: Shape + Sync>(
        &self,
        py: Python<'_>,
        overlay: &mut Overlay,
        shapes: &[S],
        draw: impl Fn(&mut Overlay, &[S]) + Sync,
    ) -> PyResult<()> {
        let texts = if let Some(Labels::Texts(texts)) = &self.labels { Some(texts) } else { None };
        for (argument, count) in [("color", self.colours.as_ref().map(Vec::len)), ("labels", texts.map(Vec::len))] {
            if let Some(count) = count.filter(|&count| count != shapes.len()) {
                return Err(invalid(argument, format_args!("give one for each row: {}, not {count}", shapes.len())));
            }
        }
        py.detach(|| {
            let figures = || {
                shapes
                    .chunk_by(S::is_joined_to)
                    .scan(0, |row, figure| Some((mem::replace(row, *row + figure.len()), figure)))
            };
            let set_colour = |overlay: &mut Overlay, row: usize| {
                self.colours.iter().for_each(|colours| overlay.set_colour(colours[row]))
            };
            if self.colours.is_some() {
                for (row, figure) in figures() {
                    set_colour(overlay, row);
                    draw(overlay, figure);
                }
            } else {
                draw(overlay, shapes);
            }
            if self.labels.is_some() {
                overlay.expect_labels(figures().count());
                for (number, (row, figure)) in figures().enumerate() {
                    set_colour(overlay, row);
                    overlay.label_shapes(figure, |_| texts.map_or_else(|| number.to_string(), |all| all[row].clone()));
                }
            }
        });
        Ok(())
    }
}

fn colour_in(value: &Bound<'_, PyAny>) -> Option<[u8; 3]> {
    // Levels up to 1 could be Matplotlib's, so only greater ones may be written as floats.
    let is_whole = |levels: &[f64; 3]| {
        levels.iter().all(|level| f64::from(*level as u8) == *level) && levels.iter().any(|&level| level > 1.0)
    };
    let of_floats = || value.extract().ok().filter(is_whole).map(|levels| levels.map(|level| level as u8));
    value.extract().map_or_else(|_| value.extract().ok().or_else(of_floats), parse_colour)
}

fn no_colour(value: &Bound<'_, PyAny>) -> PyErr {
    const FORMS: &str = "a name such as 'red', '#ff8800', or (red, green, blue) in integers from 0 to 255";
    invalid("color", format_args!("must be {FORMS}, or one of those for each row, not {}", describe(value)))
}

fn labels_in(labels: &Bound<'_, PyAny>, rows: &Bound<'_, PyAny>) -> PyResult<Option<Labels>> {
    let columns = Columns::new("result", rows);
    let values = if let Ok(flag) = labels.cast::<PyBool>() {
        // The rows of a DataFrame are known by its index, which outlasts sorting and filtering.
        let is_frame = rows.hasattr("columns")? && rows.hasattr("index")?;
        let is_joined = columns.is_some_and(|columns| columns.has("contour"));
        if !flag.is_true() || !is_frame || is_joined {
            return Ok(flag.is_true().then_some(Labels::Numbers));
        }
        rows.getattr("index")?
    } else if let (Ok(field), true) = (labels.extract::<&str>(), rows.is_instance_of::<PyList>()) {
        let refusal = |_| invalid("labels", format_args!("{field:?} is not among the rows' fields"));
        let values = rows.try_iter()?.map(|row| row?.get_item(field).map_err(refusal));
        PyList::new(rows.py(), values.collect::<PyResult<Vec<_>>>()?)?.into_any()
    } else if let Ok(field) = labels.extract::<&str>() {
        let names = columns.as_ref().map(|columns| columns.names.join(", ")).unwrap_or_default();
        let refusal = || invalid("labels", format_args!("{field:?} is not among the result's fields ({names})"));
        let values = columns.filter(|columns| columns.has(field)).ok_or_else(refusal)?.values(field)?;
        rows.py().import("numpy")?.call_method1("atleast_1d", (values,))?
    } else {
        labels.clone()
    };
    let refusal =
        |_| invalid("labels", format_args!("must be True, a field's name or a list, not {}", describe(labels)));
    let texts = values.try_iter().map_err(refusal)?.map(|value| text_of(&value?));
    Ok(Some(Labels::Texts(texts.collect::<PyResult<_>>()?)))
}

fn text_of(value: &Bound<'_, PyAny>) -> PyResult<String> {
    /// Enough to tell apart at a glance.
    const DIGITS: i32 = 4;
    let is_real =
        value.is_instance_of::<PyFloat>() || value.is_instance(&value.py().import("numpy")?.getattr("floating")?)?;
    if is_real {
        let number: f64 = value.extract()?;
        let decimals = houghly::registry::significant(number, DIGITS).unwrap_or(0);
        return Ok(format!("{number:.*}", decimals.max(0) as usize));
    }
    Ok(if value.is_none() { String::new() } else { value.str()?.to_string_lossy().into() })
}
