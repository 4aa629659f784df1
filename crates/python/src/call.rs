//! One call of an image function: its arguments lined up by item, and its results in the same order.

use std::cell::{Cell, RefCell};

use houghly::{Engine, Image};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList, PyTuple};

use crate::array::{Loans, View};
use crate::devices;
use crate::error::{Error, at_index, describe, error, invalid};
use crate::interrupt::detach;
use crate::masked::{is_masked, narrowed};

type Keywords<'py> = Vec<(String, Bound<'py, PyAny>)>;

/// An argument's value for the whole call, or one for each item of a batch.
pub enum Argument<'py> {
    Shared(Bound<'py, PyAny>),
    PerItem(Vec<Bound<'py, PyAny>>),
}

/// A call on one image or a batch. Each part of the function takes the arguments that it knows.
pub struct Call<'py> {
    pub py: Python<'py>,
    pub function: &'static str,
    pub engine: &'static Engine,
    /// None for a single image.
    batch_len: Option<usize>,
    returns_errors: bool,
    /// OpenCV reads all the data of a masked array, so its functions turn this off.
    pub heeds_masked_arrays: bool,
    arguments: RefCell<Keywords<'py>>,
    loans: Loans<'py>,
}

impl<'py> Call<'py> {
    /// `named` are the parameters that the function spells out, with None for those not passed. The first is
    /// the image, and a list there or in `edges=` makes a batch.
    pub fn new(
        py: Python<'py>,
        function: &'static str,
        named: &[(&str, Option<&Bound<'py, PyAny>>)],
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        let mut call = Self::single(py, function, named, keywords)?;
        let arguments = call.arguments.get_mut();
        let input = |name| arguments.iter().find(|(key, value)| key == name && !value.is_none());
        call.batch_len = match input(named[0].0).or_else(|| input("edges")) {
            Some((_, images)) if is_list_or_tuple(images) => Some(images.len()?),
            _ => None,
        };
        call.returns_errors = match remove(arguments, "errors") {
            None => false,
            Some(mode) => match mode.extract::<&str>() {
                Ok("raise") => false,
                Ok("return") => true,
                _ => {
                    let reason = format_args!("must be 'raise' or 'return', not {}", describe(&mode));
                    return Err(invalid("errors", reason));
                }
            },
        };
        Ok(call)
    }

    /// A call of a function that has no batches, and so no `errors=`.
    pub fn single(
        py: Python<'py>,
        function: &'static str,
        named: &[(&str, Option<&Bound<'py, PyAny>>)],
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        let mut arguments: Keywords<'py> =
            named.iter().filter_map(|&(name, value)| Some((name.to_owned(), value?.clone()))).collect();
        for (name, value) in keywords.into_iter().flatten() {
            arguments.push((name.extract()?, value));
        }
        let engine = devices::engine(py, remove(&mut arguments, "device").as_ref())?;
        let arguments = RefCell::new(arguments);
        Ok(Self {
            py,
            function,
            engine,
            batch_len: None,
            returns_errors: false,
            heeds_masked_arrays: true,
            arguments,
            loans: Loans::default(),
        })
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.batch_len.unwrap_or(1)
    }

    /// Splits `value` into one value per item if it `is_per_item` and the call is a batch.
    pub fn spread(&self, name: &str, value: Bound<'py, PyAny>, is_per_item: bool) -> PyResult<Argument<'py>> {
        let Some(len) = self.batch_len.filter(|_| is_per_item) else {
            return Ok(Argument::Shared(value));
        };
        let values = value.try_iter()?.collect::<PyResult<Vec<_>>>()?;
        if values.len() != len {
            let reason = format_args!("a list must have one value per image: {len}, not {}", values.len());
            return Err(invalid(name, reason));
        }
        Ok(Argument::PerItem(values))
    }

    /// Takes an argument, which is Python's None if it was not passed.
    pub fn take(&self, name: &str) -> Bound<'py, PyAny> {
        remove(&mut self.arguments.borrow_mut(), name).unwrap_or_else(|| self.py.None().into_bound(self.py))
    }

    /// Takes an argument that holds images, maps or masks.
    pub fn take_arrays(&self, name: &'static str) -> PyResult<Arrays<'_, 'py>> {
        let value = self.take(name);
        let is_per_item = is_list_or_tuple(&value);
        let objects = self.spread(name, value, is_per_item)?;
        Ok(Arrays { name, objects, shared_view: Cell::new(None), loans: &self.loans })
    }

    /// Takes `mask=`, and adds to it what those of `images` that are masked arrays hide.
    pub fn take_masks(&self, images: &Arrays<'_, 'py>) -> PyResult<Arrays<'_, 'py>> {
        let mut masks = self.take_arrays("mask")?;
        if self.heeds_masked_arrays && (0..self.len()).any(|index| is_masked(images.object(index)).unwrap_or(true)) {
            let narrow = |index| narrowed(masks.object(index), images.object(index));
            masks.objects = Argument::PerItem((0..self.len()).map(narrow).collect::<PyResult<_>>()?);
        }
        Ok(masks)
    }

    /// The arguments that nothing has claimed yet.
    pub fn rest(&self) -> PyResult<Bound<'py, PyDict>> {
        self.arguments.borrow().iter().into_py_dict(self.py)
    }

    /// Takes the arguments that nothing has claimed.
    pub fn take_rest(&self) -> Keywords<'py> {
        self.arguments.take()
    }

    /// Does `work` on all the good items at once, without the GIL, and returns what the caller gets.
    ///
    /// An item is a job for `work` and a part that stays behind, which `finish` joins with the job's result.
    pub fn run<Job: Send, Kept, Done: Send>(
        &self,
        items: impl IntoIterator<Item = PyResult<(Job, Kept)>>,
        work: impl FnOnce(&Engine, Vec<Job>) -> Vec<houghly::Result<Done>> + Send,
        finish: impl Fn(Kept, Done) -> PyResult<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let mut jobs = Vec::with_capacity(self.len());
        let mut slots = Vec::with_capacity(self.len());
        for (index, item) in items.into_iter().enumerate() {
            // Converting the items of a large batch takes long too.
            self.py.check_signals()?;
            slots.push(match item {
                Ok((job, kept)) => {
                    jobs.push(job);
                    Ok(kept)
                }
                Err(failure) => Err(self.fail(index, failure)?),
            });
        }

        let engine = self.engine;
        let mut done = detach(self.py, || work(engine, jobs))?.into_iter();

        let mut results = Vec::with_capacity(self.len());
        for (index, slot) in slots.into_iter().enumerate() {
            results.push(match slot {
                Ok(kept) => match done.next().expect("the library gives one result per job") {
                    Ok(result) => finish(kept, result)?,
                    Err(cause) => self.fail(index, error(cause))?,
                },
                Err(exception) => exception,
            });
        }
        match self.batch_len {
            Some(_) => Ok(PyList::new(self.py, results)?.into_any()),
            None => Ok(results.swap_remove(0)),
        }
    }

    /// Raises an item's failure, or gives the exception to put in its place.
    fn fail(&self, index: usize, failure: PyErr) -> PyResult<Bound<'py, PyAny>> {
        if !failure.is_instance_of::<Error>(self.py) {
            return Err(failure);
        }
        if self.batch_len.is_some() {
            at_index(self.py, &failure, index)?;
        }
        if self.returns_errors { Ok(failure.into_value(self.py).into_bound(self.py).into_any()) } else { Err(failure) }
    }
}

/// The array that one argument gives to each item.
pub struct Arrays<'call, 'py> {
    pub name: &'static str,
    objects: Argument<'py>,
    /// Saves converting or importing a shared array for every item.
    shared_view: Cell<Option<View>>,
    loans: &'call Loans<'py>,
}

impl<'call, 'py> Arrays<'call, 'py> {
    /// What the caller passed for an item. It may be Python's None.
    pub fn object(&self, index: usize) -> &Bound<'py, PyAny> {
        match &self.objects {
            Argument::Shared(object) => object,
            Argument::PerItem(objects) => &objects[index],
        }
    }

    pub fn view(&self, index: usize) -> PyResult<Option<View>> {
        let object = self.object(index);
        if object.is_none() || self.shared_view.get().is_some() {
            return Ok(self.shared_view.get());
        }
        let view = Some(self.loans.view(self.name, object)?);
        if let Argument::Shared(_) = self.objects {
            self.shared_view.set(view);
        }
        Ok(view)
    }

    pub fn required_view(&self, index: usize) -> PyResult<View> {
        self.view(index)?.ok_or_else(|| invalid(self.name, "must be an array, not None"))
    }

    pub fn image(&self, index: usize) -> PyResult<Option<Image<'call>>> {
        self.view(index)?.map(|view| self.image_of(view)).transpose()
    }

    /// The image in a view that this argument gave out.
    pub fn image_of(&self, view: View) -> PyResult<Image<'call>> {
        self.loans.image_of(self.name, view)
    }
}

pub fn is_list_or_tuple(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>()
}

/// Takes out an argument. Passing None is the same as leaving it out.
fn remove<'py>(arguments: &mut Keywords<'py>, name: &str) -> Option<Bound<'py, PyAny>> {
    let position = arguments.iter().position(|(key, _)| key == name)?;
    Some(arguments.remove(position).1).filter(|value| !value.is_none())
}
