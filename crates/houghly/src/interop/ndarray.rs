//! Views of arrays, and edge maps as arrays.

use ndarray::{Array2, ArrayView2, ArrayView3, Axis};

use crate::{EdgeMap, Error, Image, Layout, Memory, Result, Sample};

/// The axes are rows, columns and channels, with any strides.
impl<'a, T: Sample> TryFrom<ArrayView3<'a, T>> for Image<'a> {
    type Error = Error;

    fn try_from(array: ArrayView3<'a, T>) -> Result<Self> {
        let strides = [0, 1, 2].map(|axis| array.stride_of(Axis(axis)));
        let layout = Layout::strided(array.dim().into(), strides, T::TYPE)?;
        // SAFETY: the layout leads to exactly the view's elements, which lie in one allocation and are borrowed
        // for `'a`. No slice is made of them, as what lies between may be borrowed mutably elsewhere.
        unsafe { Self::from_raw(array.as_ptr().cast(), layout, Memory::Host) }
    }
}

/// The axes are rows and columns, with any strides.
impl<'a, T: Sample> TryFrom<ArrayView2<'a, T>> for Image<'a> {
    type Error = Error;

    fn try_from(array: ArrayView2<'a, T>) -> Result<Self> {
        array.insert_axis(Axis(2)).try_into()
    }
}

impl From<EdgeMap> for Array2<u8> {
    fn from(map: EdgeMap) -> Self {
        Self::from_shape_vec((map.height(), map.width()), map.into()).expect("a byte to a pixel")
    }
}
