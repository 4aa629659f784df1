//! What the command, Python and the tables know of this detector.

use super::{Match, MatchOptions};
use crate::{
    declaration::Detector,
    rows::{Polyline, Row, fields, ring},
};

/// The size in pixels of what marks a match at scale 1.
const MARKER_RADIUS: f64 = 6.0;

fields!(Match { x, y, angle_deg, scale, score });

impl Row for Match {
    const LENGTHS: &[&str] = &["x", "y"];

    /// A match does not know its template, so this is a small ring with a hand along the template's x axis.
    fn outline(&self) -> Vec<Polyline> {
        let Self { x, y, angle_deg, scale, .. } = *self;
        let (radius, (sin, cos)) = (MARKER_RADIUS * scale, libm::sincos(angle_deg.to_radians()));
        vec![ring(x, y, radius), vec![[x, y], [x + 3.0 * radius * cos, y - 3.0 * radius * sin]]]
    }
}

impl Detector for MatchOptions {
    const NAME: &str = "Template";
    const IS_PREPARED: bool = true;
    type Options = Self;
    type Row = Match;
}
