//! The arguments that hold images, maps and masks: one for all items, a list or a stack.

use std::cell::Cell;

use houghly::Image;
use pyo3::prelude::*;

use crate::advice::FOR_NONE;
use crate::array::Loans;
use crate::axes::Axes;
use crate::error::invalid;
use crate::view::View;

/// An argument's value for the whole call, or one for each item of a batch.
pub enum Argument<'py> {
    Shared(Bound<'py, PyAny>),
    PerItem(Vec<Bound<'py, PyAny>>),
}

impl<'py> Argument<'py> {
    pub fn get(&self, index: usize) -> &Bound<'py, PyAny> {
        match self {
            Self::Shared(object) => object,
            Self::PerItem(objects) => &objects[index],
        }
    }
}

/// The array that one argument gives to each item.
pub struct Arrays<'call, 'py> {
    pub name: &'static str,
    pub objects: Argument<'py>,
    /// What stands in for some items' own. It is empty if nothing does.
    pub replacements: Vec<Option<Bound<'py, PyAny>>>,
    /// Saves converting or importing a shared array for every item.
    pub whole: Cell<Option<View>>,
    /// The call's `axes=`, which describes its images.
    pub axes: Option<Axes>,
    /// The number of items, in a batch.
    pub count: Option<usize>,
    pub loans: &'call Loans<'py>,
}

impl<'call, 'py> Arrays<'call, 'py> {
    fn replacement(&self, index: usize) -> Option<&Bound<'py, PyAny>> {
        self.replacements.get(index)?.as_ref()
    }

    /// What the caller passed for an item, which may be Python's None or a whole stack.
    pub fn object(&self, index: usize) -> &Bound<'py, PyAny> {
        self.replacement(index).unwrap_or_else(|| self.objects.get(index))
    }

    /// An item's image: the array that the others go with.
    pub fn view(&self, index: usize) -> PyResult<Option<View>> {
        if let Some(whole) = self.whole.get() {
            return Ok(Some(whole.item(index)));
        }
        let object = self.object(index);
        let borrow = || self.loans.array(self.name, object)?.one_image(self.name, self.axes);
        (!object.is_none()).then(borrow).transpose()
    }

    pub fn required_view(&self, index: usize) -> PyResult<View> {
        self.view(index)?.ok_or_else(|| invalid(self.name, format_args!("must be an array, not None{FOR_NONE}")))
    }

    /// What goes with the `image` of an item, as the library may use it on that image's stream.
    #[inline]
    pub fn beside(&self, index: usize, image: &View) -> PyResult<Option<View>> {
        let view = match (self.replacement(index), &self.objects) {
            (None, Argument::Shared(_)) => self.whole_beside(image)?.map(|whole| whole.item(index)),
            _ => self.companion(self.object(index), image, None)?,
        };
        Ok(view.map(|view| self.loans.on_stream_of(view, image)))
    }

    /// The one array or stack that goes with all the images, which are like `image`. A list has none.
    #[inline]
    pub fn whole_beside(&self, image: &View) -> PyResult<Option<View>> {
        match &self.objects {
            Argument::Shared(object) if !object.is_none() => {
                if self.whole.get().is_none() {
                    self.whole.set(self.companion(object, image, self.count)?);
                }
                Ok(self.whole.get())
            }
            _ => Ok(None),
        }
    }

    fn companion(&self, object: &Bound<'py, PyAny>, image: &View, count: Option<usize>) -> PyResult<Option<View>> {
        let borrow = || self.loans.array(self.name, object)?.companion(self.name, &image.layout, count);
        (!object.is_none()).then(borrow).transpose()
    }

    /// The image in a view that this argument gave out.
    #[inline]
    pub fn image_of(&self, view: View) -> PyResult<Image<'call>> {
        self.loans.image_of(self.name, view)
    }

    #[inline]
    pub fn image_beside(&self, index: usize, image: &View) -> PyResult<Option<Image<'call>>> {
        self.beside(index, image)?.map(|view| self.image_of(view)).transpose()
    }
}
