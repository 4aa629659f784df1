//! What the command, Python and the tables know of this detector.

use super::{Camera, Pose, PoseOptions};
use crate::{
    declaration::Detector,
    options::{Editor, Member},
    rows::{Row, fields, significant},
};

fields!(Pose { rotation, translation, score });

impl Row for Pose {
    const COLUMNS: &[&str] =
        &["r11", "r12", "r13", "r21", "r22", "r23", "r31", "r32", "r33", "tx", "ty", "tz", "score"];

    /// Poses are fitted in single precision.
    fn decimals_of(&self, column: &str) -> Option<i32> {
        const DIGITS: i32 = 7;
        match column {
            "score" => None,
            "translation" | "tx" | "ty" | "tz" => significant(self.translation[2], DIGITS),
            _ => Some(DIGITS),
        }
    }
    // A mesh may be in metres.
}

impl Detector for PoseOptions {
    const NAME: &str = "Model";
    const IS_PREPARED: bool = true;
    type Options = Self;
    type Row = Pose;
}

/// A camera is two arguments, which the command and Python each read in their own forms.
impl Member for Option<Camera> {
    fn edit_as(&mut self, _name: &'static str, _help: &'static str, _editor: Editor) {}
}
