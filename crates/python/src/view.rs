//! Where the samples of an array are, and the image or the stack of images that they make.

use houghly::{Layout, Memory, SampleType};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PySlice;

use crate::axes::{Axes, MAX_AXES, no_image, text};
use crate::error::{blame, invalid};

/// The memory of an array, as its owner describes it.
#[derive(Clone, Copy)]
pub struct Array {
    pub first: *mut u8,
    pub sample: SampleType,
    pub memory: Memory,
    pub access: Access,
    pub shape: Dimensions<usize>,
    /// In bytes.
    pub strides: Dimensions<isize>,
}

/// A value for each axis, held without allocating.
#[derive(Clone, Copy)]
pub struct Dimensions<T>([T; MAX_AXES], usize);

impl<T: Copy + Default> FromIterator<T> for Dimensions<T> {
    /// Panics at more than `MAX_AXES`.
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        values.into_iter().fold(Self([T::default(); MAX_AXES], 0), |Self(mut all, len), value| {
            all[len] = value;
            Self(all, len + 1)
        })
    }
}

impl<T> std::ops::Deref for Dimensions<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0[..self.1]
    }
}

/// The shape of `argument`, unless it has too many axes.
pub fn shape_of(argument: &str, lengths: impl ExactSizeIterator<Item = usize>) -> PyResult<Dimensions<usize>> {
    if lengths.len() <= MAX_AXES { Ok(lengths.collect()) } else { Err(no_image(argument, &Vec::from_iter(lengths))) }
}

impl Array {
    /// One image or a stack.
    pub fn images(&self, argument: &str, stated: Option<Axes>) -> PyResult<View> {
        self.view(argument, Axes::of_images(argument, &self.shape, stated)?)
    }

    pub fn one_image(&self, argument: &str, stated: Option<Axes>) -> PyResult<View> {
        let axes = Axes::of_images(argument, &self.shape, stated)?;
        if axes.is_stack() { Err(self.not_one(argument)) } else { self.view(argument, axes) }
    }

    /// The mask or map of an image. If it goes with all the `count` images of a batch, it may be a stack.
    pub fn companion(&self, argument: &str, image: &Layout, count: Option<usize>) -> PyResult<View> {
        let axes = Axes::of_companion(argument, &self.shape, [image.height, image.width], count)?;
        let view = self.view(argument, axes)?;
        match (view.stack, count) {
            (Some(Stack { len, .. }), Some(count)) if len != count && len != 1 => {
                Err(invalid(argument, format_args!("a stack must have one for each image: {count}, not {len}")))
            }
            (Some(Stack { len: 1, .. }), _) if count != Some(1) => Ok(view.item(0)),
            (Some(_), None) => Err(self.not_one(argument)),
            _ => Ok(view),
        }
    }

    /// Fails if no axes make images of it, as when it is too large.
    pub fn check_is_usable(&self, argument: &str) -> PyResult<()> {
        let is_usable = Axes::possible(&self.shape).any(|axes| self.view(argument, axes).is_ok());
        if is_usable { Ok(()) } else { self.view(argument, Axes::usual(argument, &self.shape)?).map(drop) }
    }

    fn not_one(&self, argument: &str) -> PyErr {
        invalid(argument, format_args!("must be one image, but the shape {} is that of a stack", text(&self.shape)))
    }

    fn view(&self, argument: &str, axes: Axes) -> PyResult<View> {
        let Self { first, sample, memory, access, .. } = *self;
        let [len, height, width, channels] = axes.arrange(&self.shape, 1);
        let [stride, strides @ ..] = axes.arrange(&self.strides, sample.size().cast_signed());
        let layout = Layout { width, height, channels, sample, strides };
        layout.check().map_err(|cause| blame(argument, cause))?;
        Ok(View { first, layout, memory, access, axes, stack: axes.is_stack().then_some(Stack { len, stride }) })
    }
}

/// An image, or a stack of images of one layout.
#[derive(Clone, Copy)]
pub struct View {
    pub first: *mut u8,
    pub layout: Layout,
    pub memory: Memory,
    pub access: Access,
    /// Those of the array that it is, or is cut from.
    pub axes: Axes,
    pub stack: Option<Stack>,
}

#[derive(Clone, Copy)]
pub struct Stack {
    pub len: usize,
    /// Bytes from one image to the next.
    pub stride: isize,
}

impl View {
    /// An image of a stack. One that is no stack serves every item.
    pub fn item(self, index: usize) -> Self {
        let Some(Stack { len, stride }) = self.stack else { return self };
        assert!(index < len);
        Self { first: self.first.wrapping_offset(index.cast_signed().wrapping_mul(stride)), stack: None, ..self }
    }

    /// That of its maps: (height, width), or (images, height, width).
    pub fn map_shape(&self) -> Dimensions<usize> {
        self.stack.map(|stack| stack.len).into_iter().chain([self.layout.height, self.layout.width]).collect()
    }

    /// The samples without any alpha, in the axes of `map_shape` and one more for the channels.
    pub fn colours(&self) -> Array {
        let Self { first, layout: Layout { channels, sample, strides, .. }, memory, access, stack, .. } = *self;
        let shape = self.map_shape().iter().copied().chain([if channels >= 3 { 3 } else { 1 }]).collect();
        let strides = stack.map(|stack| stack.stride).into_iter().chain(strides).collect();
        Array { first, sample, memory, access, shape, strides }
    }
}

/// Whether writing to a view is allowed and reaches the caller's own array.
#[derive(Clone, Copy)]
pub enum Access {
    Writable,
    ReadOnly,
    /// DLPack before 1.0 cannot say. JAX exports its immutable arrays that way, as older torch does its mutable ones.
    Unstated,
}

impl Access {
    /// Whether `owner` may be written. If that is unstated, it is asked to assign to none of its rows.
    pub fn allows_writing(self, owner: &Bound<'_, PyAny>) -> PyResult<bool> {
        let py = owner.py();
        match self {
            Self::Writable => Ok(true),
            Self::ReadOnly => Ok(false),
            Self::Unstated => match owner.set_item(PySlice::new(py, 0, 0, 1), 0) {
                Err(refusal) if refusal.is_instance_of::<PyException>(py) => Ok(false),
                answer => answer.map(|()| true),
            },
        }
    }
}
