//! What the command, Python and the tables know of this detector.

use super::{Line3d, Line3dOptions};
use crate::{
    declaration::{Detector, Input},
    rows::{Polyline, Row, fields, significant},
};

fields!(Line3d { x1, y1, z1, x2, y2, z2, points, score });

impl Row for Line3d {
    /// A cloud may have any unit and origin, so places are given to about a millionth of the segment's length. In
    /// longitude and latitude x and y have a far larger unit than z, so they go by their own extent.
    fn decimals_of(&self, column: &str) -> Option<i32> {
        const DIGITS: i32 = 7;
        /// Of an upright segment, whose extent in x and y is noise.
        const LEAST_LEAN: f64 = 1e-4;
        let (across, up) = (libm::hypot(self.x2 - self.x1, self.y2 - self.y1), (self.z2 - self.z1).abs());
        match column {
            "x1" | "y1" | "x2" | "y2" => significant(across.max(LEAST_LEAN * up), DIGITS),
            "z1" | "z2" => significant(across.max(up), DIGITS),
            _ => None,
        }
    }

    /// As seen from above.
    fn outline(&self) -> Vec<Polyline> {
        vec![vec![[self.x1, self.y1], [self.x2, self.y2]]]
    }
}

impl Detector for Line3dOptions {
    const NAME: &str = "lines3d";
    const INPUT: Input = Input::Clouds;
    type Options = Self;
    type Row = Line3d;
}
