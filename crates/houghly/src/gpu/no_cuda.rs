//! What stands in for `cuda.rs` in a build without the `cuda` feature.

use super::Gpu;
use crate::{DeviceInfo, Error, Result};

fn refuse<T>() -> Result<T> {
    Err(Error::NoGpu("this build of houghly leaves out its `cuda` feature".into()))
}

pub(crate) fn count() -> Result<usize> {
    refuse()
}

pub(super) fn check_ordinal(_ordinal: usize, _count: usize) -> Result<()> {
    refuse()
}

pub(crate) fn describe(_ordinal: usize) -> Result<DeviceInfo> {
    refuse()
}

pub(super) fn open(_ordinal: usize) -> Result<Gpu> {
    refuse()
}
