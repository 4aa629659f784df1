//! One value that a plan checks, and its limits.

use std::sync::Arc;

use houghly::{Estimate, Measurement, Primitive};
use serde::Deserialize;

use super::Verdict;

/// A value is in doubt within so many standard errors of a limit: about 95% of truths lie that near.
const GUARD_ERRORS: f64 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Quantity {
    Diameter,
    Radius,
    MajorAxis,
    MinorAxis,
    Form,
    Coverage,
    Distance,
    Angle,
}

impl Quantity {
    /// Fails, with what it needs, unless shapes of these kinds have it.
    pub fn check(self, kinds: &[Primitive]) -> Result<(), &'static str> {
        use Primitive::{Circle, Ellipse, Point, Segment};
        match (self, kinds) {
            (Self::Diameter | Self::Radius, [Circle { .. }]) => Ok(()),
            (Self::Diameter | Self::Radius, _) => Err("one circle"),
            (Self::MajorAxis | Self::MinorAxis, [Ellipse { .. }]) => Ok(()),
            (Self::MajorAxis | Self::MinorAxis, _) => Err("one ellipse"),
            (Self::Form | Self::Coverage, [only]) if !matches!(only, Point { .. }) => Ok(()),
            (Self::Form | Self::Coverage, _) => Err("one segment, circle or ellipse"),
            (Self::Distance, [_, _]) => Ok(()),
            (Self::Distance, _) => Err("two shapes"),
            (Self::Angle, [Segment { .. } | Ellipse { .. }, Segment { .. } | Ellipse { .. }]) => Ok(()),
            (Self::Angle, _) => Err("two segments or ellipses"),
        }
    }

    /// What a perfect part has, whatever its size.
    pub fn ideal(self) -> Option<f64> {
        match self {
            Self::Form => Some(0.0),
            Self::Coverage => Some(1.0),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub(super) struct Check {
    pub name: Arc<str>,
    pub quantity: Quantity,
    /// The indices of its shapes.
    pub of: Vec<usize>,
    pub nominal: f64,
    pub limits: [f64; 2],
    /// Whether an angle is clockwise on screen from its first shape to its second. None until the template has shown which.
    pub is_clockwise: Option<bool>,
    /// Where it starts in the plan's text.
    pub place: usize,
}

impl Check {
    /// From all the shapes of a part, in a frame that may be the mirror image of the screen's.
    pub fn estimate(&self, shapes: &[Measurement], is_mirrored: bool) -> Estimate {
        let (first, last) = (&shapes[self.of[0]], &shapes[self.of[self.of.len() - 1]]);
        let field = |name: &str, factor: f64| {
            let index = first.shape.names().iter().position(|&own| own == name);
            let [value, error] = [first.shape, first.error].map(|fields| {
                factor * index.and_then(|index| fields.values().nth(index)).expect("the plan's kinds have been checked")
            });
            Estimate { value, error }
        };
        match self.quantity {
            Quantity::Diameter => field("r", 2.0),
            Quantity::Radius => field("r", 1.0),
            Quantity::MajorAxis => field("a", 2.0),
            Quantity::MinorAxis => field("b", 2.0),
            Quantity::Form => Estimate { value: first.form, error: first.form_error },
            Quantity::Coverage => Estimate { value: first.coverage, error: 0.0 },
            Quantity::Distance => houghly::distance(first, last),
            Quantity::Angle => {
                let Estimate { value, error } =
                    houghly::angle(first, last).expect("the plan's kinds have been checked");
                let turned = if self.is_clockwise == Some(!is_mirrored) { -value } else { value };
                Estimate { value: self.nominal + self.excess(turned), error }
            }
        }
    }

    /// By how much the angle of two lines exceeds the nominal one. Half a turn leaves a line as it was.
    pub fn excess(&self, angle_deg: f64) -> f64 {
        (angle_deg - self.nominal + 90.0).rem_euclid(180.0) - 90.0
    }

    pub fn verdict(&self, Estimate { value, error }: Estimate) -> Verdict {
        let ([lower, upper], guard) = (self.limits, GUARD_ERRORS * error);
        // No true form is under zero, however great the error.
        let least = if self.quantity == Quantity::Form { (value - guard).max(0.0) } else { value - guard };
        if lower <= least && value + guard <= upper {
            Verdict::Pass
        } else if lower <= value + guard && value - guard <= upper {
            Verdict::Unsure
        } else {
            Verdict::Fail
        }
    }
}
