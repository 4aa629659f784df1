//! What the command, Python and the tables know of this detector.

use super::{OutlineOptions, OutlinePeak};
use crate::{
    declaration::Detector,
    rows::{Row, fields},
};

fields!(OutlinePeak { x, y, outline, score });

impl Row for OutlinePeak {}

impl Detector for OutlineOptions {
    const NAME: &str = "Outlines";
    const IS_PREPARED: bool = true;
    type Options = Self;
    type Row = OutlinePeak;
}
