//! One call of an image function: its arguments lined up by item, and its results in the same order.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::hint::black_box;

use houghly::Engine;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyList, PyTuple};

use crate::arguments::{Argument, Arrays};
use crate::array::Loans;
use crate::axes::Axes;
use crate::error::{Error, at_index, describe, error, invalid};
use crate::interrupt::detach;
use crate::records::with_capacity;
use crate::view::View;
use crate::{devices, masked};

/// The most images of a stack that the library is given at once. Their jobs then stay in the cache and in memory
/// that is used again, where those of a long stack would take longer to page in than a GPU takes to do them.
const MAX_STACK_JOBS: usize = 8192;

/// glibc gives freed memory back to the system beyond twice the largest block that it has seen freed. Without a block
/// of this size, which is never touched, each part of a long stack would page in its jobs and tasks anew.
const RETAINED_HEAP_BYTES: usize = 24 << 20;

type Keywords<'py> = Vec<(Cow<'static, str>, Bound<'py, PyAny>)>;

/// A call on one image or a batch. Each part of the function takes the arguments that it knows.
pub struct Call<'py> {
    pub py: Python<'py>,
    pub function: &'static str,
    pub engine: &'static Engine,
    /// None for a single image.
    batch_len: Option<usize>,
    /// The argument that holds the images, and its view, unless it is a list or is bad.
    images: Option<(&'static str, View)>,
    pub axes: Option<Axes>,
    returns_errors: bool,
    /// OpenCV reads all the data of a masked array, so its functions turn this off.
    pub heeds_masked_arrays: bool,
    arguments: RefCell<Keywords<'py>>,
    loans: Loans<'py>,
}

impl<'py> Call<'py> {
    /// `named` are the parameters that the function spells out, with None for those not passed. The first is
    /// the image, and a list or a stack there or in `edges=` makes a batch.
    pub fn new(
        py: Python<'py>,
        function: &'static str,
        named: &[(&'static str, Option<&Bound<'py, PyAny>>)],
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        let mut call = Self::single(py, function, named, keywords)?;
        let arguments = call.arguments.get_mut();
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
        let input = |name| arguments.iter().find(|(key, value)| key == name && !value.is_none());
        let images = [named[0].0, "edges"].into_iter().find_map(|name| Some((name, input(name)?.1.clone())));
        call.take_axes()?;
        match images {
            Some((_, images)) if is_list_or_tuple(&images) => {
                if let Some(axes) = call.axes.filter(|axes| axes.is_stack()) {
                    let (given, meant) = (axes.name(), axes.of_each().name());
                    return Err(invalid(
                        "axes",
                        format_args!("in a list it describes each image: '{meant}', not '{given}'"),
                    ));
                }
                call.batch_len = Some(images.len()?);
            }
            Some((name, images)) => match call.loans.array(name, &images).and_then(|all| all.images(name, call.axes)) {
                Ok(view) => (call.images, call.batch_len) = (Some((name, view)), view.stack.map(|stack| stack.len)),
                // The one item meets it again, and `errors=` decides.
                Err(failure) if failure.is_instance_of::<Error>(py) && call.returns_errors => {}
                Err(failure) => return Err(failure),
            },
            None => {}
        }
        Ok(call)
    }

    /// A call of a function that has no batches, and so no `errors=`.
    pub fn single(
        py: Python<'py>,
        function: &'static str,
        named: &[(&'static str, Option<&Bound<'py, PyAny>>)],
        keywords: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        let mut arguments: Keywords<'py> = Vec::with_capacity(named.len());
        arguments.extend(named.iter().filter_map(|&(name, value)| Some((name.into(), value?.clone()))));
        for (name, value) in keywords.into_iter().flatten() {
            arguments.push((name.extract::<String>()?.into(), value));
        }
        let engine = devices::engine(py, remove(&mut arguments, "device").as_ref())?;
        let arguments = RefCell::new(arguments);
        Ok(Self {
            py,
            function,
            engine,
            batch_len: None,
            images: None,
            axes: None,
            returns_errors: false,
            heeds_masked_arrays: true,
            arguments,
            loans: Loans::default(),
        })
    }

    /// Takes `axes=`, which describes the images.
    pub fn take_axes(&mut self) -> PyResult<()> {
        self.axes = Axes::parse(remove(self.arguments.get_mut(), "axes").as_ref())?;
        Ok(())
    }

    /// The images, if they are a stack.
    pub fn stack(&self) -> Option<View> {
        self.images.map(|(_, view)| view).filter(|view| view.stack.is_some())
    }

    pub fn is_batch(&self) -> bool {
        self.batch_len.is_some()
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
        let whole = Cell::new(self.images.filter(|(holder, _)| *holder == name).map(|(_, view)| view));
        let (axes, count, loans) = (self.axes, self.batch_len, &self.loans);
        let arrays = Arrays { name, objects, replacements: Vec::new(), whole, axes, count, loans };
        // If it does not suit one image of a stack it suits none, so that is a fault of the whole call.
        self.stack().map(|stack| arrays.whole_beside(&stack)).transpose()?;
        Ok(arrays)
    }

    /// Takes `mask=`, and adds to it what those of `images` that are masked arrays hide.
    pub fn take_masks(&self, images: &Arrays<'_, 'py>) -> PyResult<Arrays<'_, 'py>> {
        let is_rectangle = |(name, value): &(Cow<str>, Bound<PyAny>)| {
            name == "mask" && is_list_or_tuple(value) && value.extract::<[f64; 4]>().is_ok()
        };
        if self.arguments.borrow().iter().any(is_rectangle) {
            return Err(invalid(
                "mask",
                "must be an array of the image's size; for a rectangle, crop: image[y:y + h, x:x + w]",
            ));
        }
        let mut masks = self.take_arrays("mask")?;
        if self.heeds_masked_arrays {
            masked::narrow(&mut masks, images)?;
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

    /// Does `work` on what has been borrowed, without the GIL and in order with its streams.
    pub fn detach<R: Send>(&self, work: impl FnOnce(&Engine) -> R + Send) -> PyResult<R> {
        let (engine, streams) = (self.engine, self.loans.streams());
        detach(self.py, || streams.around(engine, || work(engine)))?.map_err(error)
    }

    /// Does `work` on one image, or on all the good items of a list at once, and returns what the caller gets.
    ///
    /// An item is a job for `work` and a part that stays behind, which `finish` joins with the job's result.
    pub fn run<Job: Send, Kept, Done: Send, Cause: std::error::Error + Send + 'static>(
        &self,
        items: impl IntoIterator<Item = PyResult<(Job, Kept)>>,
        work: impl FnOnce(&Engine, Vec<Job>) -> Vec<Result<Done, Cause>> + Send,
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

        let mut done = self.detach(|engine| work(engine, jobs))?.into_iter();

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

    /// Does `work` on the `count` jobs of a stack, and returns the one value that `gather` makes of their results.
    ///
    /// The first bad item ends it. If its error is returned, that holds the value for the items before.
    pub fn run_stack<Job: Send, Done: Send>(
        &self,
        count: usize,
        job: impl Fn(usize) -> PyResult<Job>,
        work: impl Fn(&Engine, Vec<Job>) -> Vec<houghly::Result<Done>> + Sync,
        gather: impl FnOnce(Vec<Done>) -> PyResult<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (mut results, mut exception) = (with_capacity(count)?, None);
        if count > MAX_STACK_JOBS {
            drop(black_box(with_capacity::<u8>(RETAINED_HEAP_BYTES)));
        }
        while results.len() < count && exception.is_none() {
            self.py.check_signals()?;
            let part = results.len()..count.min(results.len() + MAX_STACK_JOBS);
            let mut jobs = Vec::with_capacity(part.len());
            for index in part {
                match job(index) {
                    Ok(job) => jobs.push(job),
                    Err(failure) => {
                        exception = Some(self.fail(index, failure)?);
                        break;
                    }
                }
            }
            let keep = |done: houghly::Result<Done>| done.map(|done| results.push(done));
            if let Err(cause) = self.detach(|engine| work(engine, jobs).into_iter().try_for_each(keep))? {
                exception = Some(self.fail(results.len(), error(cause))?);
            }
        }
        let gathered = gather(results);
        match exception {
            Some(exception) => exception.setattr("partial", gathered.ok()).map(|()| exception),
            None => gathered,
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

pub fn is_list_or_tuple(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyList>() || value.is_instance_of::<PyTuple>()
}

/// Takes out an argument. Passing None is the same as leaving it out.
fn remove<'py>(arguments: &mut Keywords<'py>, name: &str) -> Option<Bound<'py, PyAny>> {
    let position = arguments.iter().position(|(key, _)| key == name)?;
    Some(arguments.remove(position).1).filter(|value| !value.is_none())
}
