//! What the command, Python and the tables know of this detector.

use super::{Cut, CutKind, CutOptions, Motion};
use crate::{
    declaration::{Detector, Input},
    rows::{Cell, FieldType, Row, Scalar, fields},
};

impl FieldType for CutKind {
    const SCALAR: Scalar = Scalar::Name { max_len: "dissolve".len() };

    fn cell(self) -> Cell {
        Cell::Name(self.name())
    }
}

fields!(Cut { first, last, start_s, end_s, kind, score });

impl Row for Cut {}

fields!(Motion { frame, time_s, dx, dy, angle_deg, scale, score });

impl Row for Motion {
    const OMITTED: usize = 2;
    const LENGTHS: &[&str] = &["dx", "dy"];
}

impl Detector for CutOptions {
    const NAME: &str = "cuts";
    const INPUT: Input = Input::Videos;
    type Options = Self;
    type Row = Cut;
}
