//! A folder for each detector. It builds on the stages, which know of none.

pub(crate) mod circles;
pub(crate) mod contours;
pub(crate) mod cuts;
pub(crate) mod ellipses;
pub(crate) mod iris;
pub(crate) mod lines;
pub(crate) mod lines3d;
pub(crate) mod measure;
pub(crate) mod models;
pub(crate) mod outlines;
pub(crate) mod segments;
pub(crate) mod templates;
