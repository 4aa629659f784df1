//! What the axes of an array mean: one image or a stack of them, with the channels first or last.

use pyo3::prelude::*;

use crate::error::{describe, invalid};

/// The longest axis that may be an image's channels.
pub const MAX_CHANNELS: usize = 4;

/// The most axes that have a meaning.
pub const MAX_AXES: usize = 4;

/// A letter for each axis: N counts images, H rows, W columns and C channels.
#[derive(Clone, Copy, PartialEq)]
pub struct Axes(&'static str);

impl Axes {
    const HW: Self = Self("HW");
    const HWC: Self = Self("HWC");
    const CHW: Self = Self("CHW");
    const NHW: Self = Self("NHW");
    const NHWC: Self = Self("NHWC");
    const NCHW: Self = Self("NCHW");
    const ALL: [Self; 6] = [Self::HW, Self::NHW, Self::HWC, Self::CHW, Self::NHWC, Self::NCHW];

    /// The argument `axes`, if it was given.
    pub fn parse(value: Option<&Bound<'_, PyAny>>) -> PyResult<Option<Self>> {
        let Some(value) = value.filter(|value| !value.is_none()) else { return Ok(None) };
        let named = |text: &str| Self::ALL.into_iter().find(|axes| axes.0.eq_ignore_ascii_case(text));
        value.extract().ok().and_then(named).map(Some).ok_or_else(|| {
            let names = Self::ALL.map(Self::name).join("', '");
            invalid("axes", format_args!("must be one of '{names}', not {}", describe(value)))
        })
    }

    /// Those of the images in `argument`: the `stated` ones, or else those that its shape shows.
    pub fn of_images(argument: &str, shape: &[usize], stated: Option<Self>) -> PyResult<Self> {
        match (stated, shape) {
            (Some(axes), _) if axes.0.len() == shape.len() => Ok(axes),
            (Some(Self(name)), _) => {
                let reason =
                    format_args!("'{name}' has {} axes, but {argument} has the shape {}", name.len(), text(shape));
                Err(invalid("axes", reason))
            }
            (None, &[1..=MAX_CHANNELS, _, last]) if last > MAX_CHANNELS => {
                let choice = "pass axes='CHW' for one image with its channels first, or axes='NHW' for a stack";
                Err(invalid(argument, format_args!("the shape {} is ambiguous: {choice}", text(shape))))
            }
            (None, &[_, second, _, last]) if second.min(last) > MAX_CHANNELS => {
                let reason = format_args!(
                    "the shape {} has {last} channels as axes='NHWC' and {second} channels as axes='NCHW', where 1 to \
                     {MAX_CHANNELS} are understood",
                    text(shape)
                );
                Err(invalid(argument, reason))
            }
            (None, _) => Self::usual(argument, shape),
        }
    }

    /// Those of a mask or a map for images of `size`, which is (height, width). If it goes with all the `count` images
    /// of a batch, it may be a stack.
    pub fn of_companion(argument: &str, shape: &[usize], size: [usize; 2], count: Option<usize>) -> PyResult<Self> {
        let fits = |axes: &Self| {
            let [images, height, width, channels] = axes.arrange(shape, 1);
            // Otherwise a stack that is too short would pass for the channels of one mask.
            let most_channels = if *axes == Self::CHW && count.is_some() { 1 } else { MAX_CHANNELS };
            [height, width] == size && channels <= most_channels && (!axes.is_stack() || count == Some(images))
        };
        Self::possible(shape).find(fits).map_or_else(|| Self::usual(argument, shape), Ok)
    }

    pub fn possible(shape: &[usize]) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|axes| axes.0.len() == shape.len())
    }

    pub fn usual(argument: &str, shape: &[usize]) -> PyResult<Self> {
        match *shape {
            [_, _] => Ok(Self::HW),
            [_, _, ..=MAX_CHANNELS] => Ok(Self::HWC),
            [_, _, _] => Ok(Self::NHW),
            [_, _, _, ..=MAX_CHANNELS] => Ok(Self::NHWC),
            [_, _, _, _] => Ok(Self::NCHW),
            _ => Err(no_image(argument, shape)),
        }
    }

    pub fn name(self) -> &'static str {
        self.0
    }

    pub fn is_stack(self) -> bool {
        self.0.starts_with('N')
    }

    /// Those of one image of a stack.
    pub fn of_each(self) -> Self {
        Self(self.0.trim_start_matches('N'))
    }

    pub fn channel_axis(self) -> Option<usize> {
        self.0.find('C')
    }

    /// A value for each of these axes, in the order N, H, W, C. An axis that is not there has `absent`.
    pub fn arrange<T: Copy>(self, values: &[T], absent: T) -> [T; 4] {
        b"NHWC".map(|letter| self.0.bytes().position(|own| own == letter).map_or(absent, |axis| values[axis]))
    }
}

/// The refusal of an array that has too few axes or too many.
pub fn no_image(argument: &str, shape: &[usize]) -> PyErr {
    let expected = "(height, width), (height, width, channels) or a stack of those";
    invalid(argument, format_args!("the shape must be {expected}, not {}", text(shape)))
}

/// A shape as Python writes it.
pub fn text(shape: &[usize]) -> String {
    match shape {
        [only] => format!("({only},)"),
        _ => format!("({})", Vec::from_iter(shape.iter().map(usize::to_string)).join(", ")),
    }
}
