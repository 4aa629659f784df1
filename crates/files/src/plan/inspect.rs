//! Running a plan: find the parts, measure their shapes, and check the values.

use std::f64::consts::TAU;

use houghly::{Calibration, Engine, Estimate, Match, MeasureOptions, Measurement, Primitive, Result, Scene};

use super::check::{Check, Quantity};
use super::{Edge, Finding, Origin, Plan, Verdict};
use crate::Polyline;

/// The corners of a shape's outline in an overlay.
const OUTLINE_CORNERS: usize = 96;

/// A shape of one part.
struct Seen {
    outline: Polyline,
    /// Why it counts as missing, if it does.
    lack: Option<String>,
}

impl Plan {
    /// A row for every check on every part in an image, by part. If there are too few parts, the rest get rows that fail.
    pub fn inspect<'a>(&self, engine: &Engine, scene: impl Into<Scene<'a>>) -> Result<Vec<Finding>> {
        self.inspect_batch(engine, &[scene.into()]).remove(0)
    }

    /// Many [`inspect`](Self::inspect) calls at once. One that fails does not affect the rest.
    pub fn inspect_batch(&self, engine: &Engine, scenes: &[Scene]) -> Vec<Result<Vec<Finding>>> {
        let searches = Vec::from_iter(scenes.iter().map(|&scene| (scene, &self.template, self.terms.match_options)));
        let mut parts = engine.matches_batch(&searches);
        parts.iter_mut().flatten().for_each(|parts| self.put_in_reading_order(parts));

        // Shapes with the same options share a call, and with it the conversion of the image.
        let mut groups: Vec<(MeasureOptions, Vec<(usize, Primitive)>)> = Vec::new();
        for (index, named) in self.terms.shapes.iter().enumerate() {
            let Origin::Edge(Edge { shape, options, .. }) = named.origin else { continue };
            let options = MeasureOptions { calibration: self.calibration, ..options };
            match groups.iter_mut().find(|(own, _)| *own == options) {
                Some((_, members)) => members.push((index, shape)),
                None => groups.push((options, vec![(index, shape)])),
            }
        }
        let mut calls = Vec::new();
        for (&scene, parts) in scenes.iter().zip(&parts) {
            for (options, members) in parts.iter().flat_map(|_| &groups) {
                let of_part = |part| members.iter().map(move |&(_, shape)| self.template.place(shape, part));
                calls.push((scene, Vec::from_iter(parts.iter().flatten().flat_map(of_part)), *options));
            }
        }
        let jobs = Vec::from_iter(calls.iter().map(|(scene, shapes, options)| (*scene, &shapes[..], *options)));
        let mut results = engine.measure_batch(&jobs).into_iter();

        let findings = |parts: Result<Vec<Match>>| {
            let parts = parts?;
            let nothing = Measurement::missing(&Primitive::Point { x: 0.0, y: 0.0 });
            let mut measured = vec![vec![nothing; self.terms.shapes.len()]; parts.len()];
            for ((_, members), rows) in groups.iter().zip(Vec::from_iter(results.by_ref().take(groups.len()))) {
                for (of_part, rows) in measured.iter_mut().zip(rows?.chunks(members.len())) {
                    members.iter().zip(rows).for_each(|(&(index, _), &row)| of_part[index] = row);
                }
            }
            let found = parts.iter().zip(measured).enumerate();
            let found = found.flat_map(|(index, (part, shapes))| self.check_part(index, part, shapes));
            let absent = |part| self.terms.checks.iter().map(move |check| of_missing_part(part, check));
            Ok(found.chain((parts.len()..self.terms.parts).flat_map(absent)).collect())
        };
        parts.into_iter().map(findings).collect()
    }

    /// Parts whose centres are within half a template of the highest one's height make a row.
    fn put_in_reading_order(&self, mut parts: &mut [Match]) {
        let slack = 0.5 * self.template.width().min(self.template.height()) as f64;
        parts.sort_by(|first, second| first.y.total_cmp(&second.y));
        while let Some(&Match { y, scale, .. }) = parts.first() {
            let len = parts.partition_point(|part| part.y <= y + slack * scale);
            parts.split_off_mut(..len).expect("a prefix").sort_by(|first, second| first.x.total_cmp(&second.x));
        }
    }

    /// How many times the template's contrast a part has.
    fn gain(&self, measured: &[Measurement]) -> f64 {
        let ratios = self.terms.shapes.iter().zip(measured).filter_map(|(named, row)| match named.origin {
            Origin::Edge(Edge { taught: Some(taught), .. }) if row.is_found() => {
                Some((row.contrast / taught.contrast).abs())
            }
            _ => None,
        });
        let mut ratios = Vec::from_iter(ratios);
        ratios.sort_by(f64::total_cmp);
        ratios.get(ratios.len() / 2).copied().unwrap_or(0.0)
    }

    /// Whether the plane of the results is seen from behind.
    fn is_mirrored(&self) -> bool {
        let Calibration::Plane { camera, .. } = self.calibration else { return false };
        let [[x, y], [x1, y1], [x2, y2]] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]
            .map(|[dx, dy]| self.calibration.from_pixels([camera.cx + dx, camera.cy + dy]));
        (x1 - x) * (y2 - y) < (y1 - y) * (x2 - x)
    }

    fn check_part(&self, index: usize, part: &Match, mut measured: Vec<Measurement>) -> Vec<Finding> {
        let (gain, is_mirrored) = (self.gain(&measured), self.is_mirrored());
        let mut seen = Vec::from_iter(self.terms.shapes.iter().zip(&measured).map(|(named, row)| {
            let name = &named.name;
            match named.origin {
                Origin::Edge(Edge { shape, taught, .. }) if !row.is_found() => Seen {
                    outline: self.template.place(shape, part).outline(),
                    lack: Some(format!(
                        "no edge for {name}{}",
                        if taught.is_some() { "" } else { ", nor on the template" }
                    )),
                },
                Origin::Edge(Edge { min_coverage, min_contrast, taught, .. }) => {
                    let contrast = taught.map_or(1.0, |taught| (row.contrast / taught.contrast).abs() / gain);
                    let faint = || format!("only {:.0}% of the contrast of {name}", 100.0 * contrast);
                    let partial =
                        (row.coverage < min_coverage).then(|| format!("only {:.0}% of {name}", 100.0 * row.coverage));
                    Seen {
                        outline: self.outline(&row.shape),
                        lack: partial.or_else(|| (contrast < min_contrast).then(faint)),
                    }
                }
                Origin::Crossing(_) => Seen { outline: Vec::new(), lack: None },
            }
        }));
        for (own, named) in self.terms.shapes.iter().enumerate() {
            if let Origin::Crossing(of) = named.origin {
                measured[own] =
                    houghly::crossing(&measured[of[0]], &measured[of[1]]).expect("the plan's kinds have been checked");
                let parallel =
                    || (!measured[own].is_found()).then(|| format!("the lines of {} are parallel", named.name));
                seen[own].lack = of.iter().find_map(|&segment| seen[segment].lack.clone()).or_else(parallel);
            }
        }
        let finding = |check: &Check| {
            // A check of coverage is the plan's own rule for how much must show.
            let counts = |&&shape: &&usize| check.quantity != Quantity::Coverage || !measured[shape].is_found();
            let lack = check.of.iter().filter(counts).find_map(|&shape| seen[shape].lack.clone());
            // A sound shape is not to blame for its missing partner.
            let shown =
                check.of.iter().map(|&shape| &seen[shape]).filter(|shape| lack.is_none() || shape.lack.is_some());
            let mut outline = Vec::from_iter(shown.map(|shape| shape.outline.clone()));
            outline.retain(|polyline| !polyline.is_empty());
            let mut anchor = outline.first().map_or([part.x, part.y], label_place);
            if let (Quantity::Distance, None, &[first, second]) = (check.quantity, &lack, &check.of[..]) {
                let [from, to] =
                    span(&measured[first].shape, &measured[second].shape).map(|end| self.calibration.to_pixels(end));
                anchor = [0.5 * (from[0] + to[0]), 0.5 * (from[1] + to[1])];
                outline.push(vec![from, to]);
            }
            let estimate = lack.is_none().then(|| check.estimate(&measured, is_mirrored));
            let Estimate { value, error } = estimate.unwrap_or(Estimate { value: f64::NAN, error: f64::NAN });
            let (verdict, note) = (estimate.map_or(Verdict::Fail, |own| check.verdict(own)), lack.unwrap_or_default());
            Finding {
                value,
                error,
                verdict,
                x: part.x,
                y: part.y,
                note,
                outline,
                anchor,
                ..of_missing_part(index, check)
            }
        };
        self.terms.checks.iter().map(finding).collect()
    }

    /// A measured shape in pixels. Its own outline would be as fine as its unit is small.
    fn outline(&self, shape: &Primitive) -> Polyline {
        let point = |turn: f64| {
            let (sin, cos) = libm::sincos(TAU * turn);
            match *shape {
                Primitive::Point { x, y } => [x, y],
                Primitive::Segment { x1, y1, x2, y2 } => [x1 + turn * (x2 - x1), y1 + turn * (y2 - y1)],
                Primitive::Circle { x, y, r } => [x + r * cos, y + r * sin],
                Primitive::Ellipse { x, y, a, b, angle_deg } => {
                    let (up, right) = libm::sincos(angle_deg.to_radians());
                    [x + a * cos * right + b * sin * up, y - a * cos * up + b * sin * right]
                }
            }
        };
        let corners = if matches!(shape, Primitive::Segment { .. }) { OUTLINE_CORNERS / 12 } else { OUTLINE_CORNERS };
        (0..=corners).map(|corner| self.calibration.to_pixels(point(corner as f64 / corners as f64))).collect()
    }
}

/// Under a closed outline, which leaves it in view, and on the middle of an open one.
fn label_place(outline: &Polyline) -> [f64; 2] {
    let (first, last) = (outline[0], outline[outline.len() - 1]);
    let lowest = outline.iter().copied().max_by(|one, other| one[1].total_cmp(&other[1])).unwrap_or(first);
    if libm::hypot(first[0] - last[0], first[1] - last[1]) < 1e-3 {
        lowest
    } else {
        [0.5 * (first[0] + last[0]), 0.5 * (first[1] + last[1])]
    }
}

/// The ends of the distance between two shapes.
fn span(first: &Primitive, second: &Primitive) -> [[f64; 2]; 2] {
    match (*first, *second) {
        (_, Primitive::Segment { x1, y1, x2, y2 }) => {
            let ([x, y], [dx, dy]) = (first.centre(), [x2 - x1, y2 - y1]);
            let share = ((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy);
            [[x, y], [x1 + share * dx, y1 + share * dy]]
        }
        (Primitive::Segment { .. }, _) => span(second, first),
        _ => [first.centre(), second.centre()],
    }
}

fn of_missing_part(part: usize, check: &Check) -> Finding {
    let ([lower, upper], nan) = (check.limits, f64::NAN);
    Finding {
        part,
        check: check.name.clone(),
        value: nan,
        error: nan,
        verdict: Verdict::Fail,
        lower,
        upper,
        x: nan,
        y: nan,
        note: "no part".into(),
        outline: Vec::new(),
        anchor: [nan; 2],
    }
}
