//! What a plan learns from its template's picture: each edge's polarity and contrast, and which way each angle turns.

use houghly::{
    Calibration, CircleOptions, Engine, MeasureOptions, Measurement, Polarity, Primitive, Result, Scene, SegmentOptions,
};

use super::check::Quantity;
use super::{Edge, NamedShape, Origin, Terms};

/// So many segments, and as many circles, of the template show how brightly a part is lit.
const REFERENCES: usize = 4;
/// The template shows an edge if it has this share of it.
const MIN_COVERAGE: f64 = 0.5;
/// An edge keeps to one polarity unless that loses more than this share of it, as where the ground changes or only the hue does.
const MAX_LOST_COVERAGE: f64 = 0.1;
/// How far an angle on the template may be from the nominal one for want of accuracy, in degrees: at least, in a camera's
/// perspective, and between shapes that were only drawn.
const LEAST_DOUBT_DEG: f64 = 0.05;
const PERSPECTIVE_DEG: f64 = 20.0;
const DRAWING_DEG: f64 = 10.0;

impl Edge {
    fn learn(&mut self, engine: &Engine, picture: Scene, may_reverse: bool) -> Result<()> {
        let measure = |polarity| -> Result<Measurement> {
            Ok(engine.measure(picture, &[self.shape], &MeasureOptions { polarity, ..self.options })?[0])
        };
        let mut taught = measure(self.options.polarity)?;
        if taught.coverage < MIN_COVERAGE {
            return Ok(());
        }
        if self.options.polarity.is_none() && !self.has_any_polarity && !may_reverse {
            let polarity = Some(if taught.contrast > 0.0 { Polarity::Bright } else { Polarity::Dark });
            let kept = measure(polarity)?;
            if kept.coverage >= taught.coverage - MAX_LOST_COVERAGE {
                (self.options.polarity, taught) = (polarity, kept);
            }
        }
        self.taught = Some(taught);
        Ok(())
    }
}

impl Terms {
    /// It also adds shapes with no name, which no check is of.
    pub(super) fn learn_edges(&mut self, engine: &Engine, picture: Scene) -> Result<()> {
        let segments = engine.segments(picture, &SegmentOptions { limit: Some(REFERENCES), ..Default::default() })?;
        let circles = engine.circles(picture, &CircleOptions { limit: Some(REFERENCES), ..Default::default() })?;
        for shape in segments.into_iter().map(Primitive::from).chain(circles.into_iter().map(Primitive::from)) {
            let (options, min_coverage) = (MeasureOptions::default(), MIN_COVERAGE);
            let edge = Edge { shape, options, min_coverage, min_contrast: 0.0, has_any_polarity: false, taught: None };
            self.shapes.push(NamedShape { name: String::new(), origin: Origin::Edge(edge) });
        }
        for named in &mut self.shapes {
            if let Origin::Edge(edge) = &mut named.origin {
                edge.learn(engine, picture, self.template_options.any_contrast)?;
            }
        }
        Ok(())
    }

    /// A drawing does not say which way an angle turns. Fails, with the check's place, where the template does not either.
    pub(super) fn learn_turns(&mut self) -> std::result::Result<(), (usize, String)> {
        let is_open = |check: &&mut super::Check| check.quantity == Quantity::Angle && check.is_clockwise.is_none();
        for check in self.checks.iter_mut().filter(is_open) {
            let [first, second] = [0, 1].map(|which| match self.shapes[check.of[which]].origin {
                Origin::Edge(edge) => edge,
                Origin::Crossing(_) => unreachable!("the plan's kinds have been checked"),
            });
            let shown = |edge: Edge| edge.taught.unwrap_or(edge.shape.into());
            let angle = houghly::angle(&shown(first), &shown(second)).expect("the plan's kinds have been checked");
            let doubt = (LEAST_DOUBT_DEG + 3.0 * angle.error)
                + if first.taught.and(second.taught).is_some() { 0.0 } else { DRAWING_DEG }
                + if matches!(self.calibration, Calibration::Plane { .. }) { PERSPECTIVE_DEG } else { 0.0 };
            let lead = check.excess(angle.value).abs() - check.excess(-angle.value).abs();
            let [lower, upper] = check.limits;
            let is_even = check.excess(-check.nominal) == 0.0 && (lower.midpoint(upper) - check.nominal).abs() < 1e-9;
            if !is_even && lead.abs() < 2.0 * doubt {
                let advice = "add clockwise = true or false, for the turn on screen from its first shape to its second";
                return Err((
                    check.place,
                    format!("{}: the template does not show which way it turns; {advice}", check.name),
                ));
            }
            check.is_clockwise = Some(!is_even && lead > 0.0);
        }
        Ok(())
    }
}
