//! The steps that detectors share.

pub(crate) mod chains;
pub(crate) mod edges;
pub(crate) mod filters;
pub(crate) mod neighbours;
pub(crate) mod network;
pub(crate) mod nms;
pub(crate) mod outline_search;
pub(crate) mod polarity;
pub(crate) mod pyramid;
pub(crate) mod select;
pub(crate) mod significance;
