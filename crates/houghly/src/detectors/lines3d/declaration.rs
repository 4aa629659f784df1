//! What the command, Python and the tables know of this detector.

use super::{Line3d, Line3dOptions};
use crate::{
    declaration::{Detector, Input},
    rows::{Polyline, Row, fields},
};

fields!(Line3d { x1, y1, z1, x2, y2, z2, points, score });

impl Row for Line3d {
    const DECIMALS: usize = 3;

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
