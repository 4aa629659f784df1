//! A plan's TOML, checked. Every mistake names its line.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::{Path, PathBuf};

use houghly::registry::Options;
use houghly::{Calibration, Camera, MatchOptions, MeasureOptions, Primitive, TemplateOptions};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::check::{Check, Quantity};
use super::{Edge, NamedShape, Origin, Terms, search};
use crate::Cause;

/// Enough for a hundred thousand checks.
const MAX_BYTES: u64 = 16 << 20;
const MAX_PARTS: usize = 100_000;
/// A shape that shows less of its edge than this is taken to be missing.
const MIN_COVERAGE: f64 = 0.5;
/// So is one with less than this share of the contrast that the template leads one to expect.
const MIN_CONTRAST: f64 = 0.4;
/// No shorter segment can be measured, in pixels.
const MIN_LENGTH: f64 = 4.0;

type Keys = BTreeMap<Spanned<String>, Value>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    template: Spanned<String>,
    template_mask: Option<Spanned<String>>,
    parts: Option<Spanned<usize>>,
    pixel_size: Option<Spanned<f64>>,
    reach: Option<Spanned<f64>>,
    camera: Option<Spanned<WrittenCamera>>,
    #[serde(default)]
    search: Keys,
    shapes: BTreeMap<Spanned<String>, Keys>,
    checks: Spanned<Vec<Spanned<WrittenCheck>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenCamera {
    fx: f64,
    fy: f64,
    cx: f64,
    cy: f64,
    distortion: Option<Spanned<Vec<f64>>>,
    rvec: Spanned<Vec<f64>>,
    tvec: Spanned<Vec<f64>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenCheck {
    name: Spanned<String>,
    measure: Quantity,
    of: Spanned<OneOrMore<String>>,
    nominal: Option<Spanned<f64>>,
    tolerance: Spanned<Value>,
    clockwise: Option<Spanned<bool>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a shape's name in quotes, or a list of two")]
enum OneOrMore<T> {
    One(T),
    More(Vec<T>),
}

/// Where in the text, and what is wrong there.
struct Mistake(Range<usize>, String);

fn mistake<T>(at: &Spanned<T>, cause: impl Display) -> Mistake {
    Mistake(at.span(), cause.to_string())
}

/// A plan as it was written.
pub(super) struct Text(String);

impl Text {
    /// The mistake at a byte of it.
    pub fn blame(&self, place: usize, reason: String) -> Cause {
        Cause::Plan { line: 1 + self.0.as_bytes()[..place].iter().filter(|&&byte| byte == b'\n').count(), reason }
    }
}

pub(super) fn read(path: &Path) -> Result<(Terms, Text), Cause> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    Cause::check_size("the plan", bytes.len() as u64, MAX_BYTES, "bytes or more")?;
    let text = Text(encoding_rs::UTF_8.decode(&bytes).0.into());
    let written =
        toml::from_str(&text.0).map_err(|error| Mistake(error.span().unwrap_or(0..0), error.message().into()));
    let terms = written.and_then(|written| terms(&written, path.parent().unwrap_or(path)));
    Ok((terms.map_err(|Mistake(span, reason)| text.blame(span.start, reason))?, text))
}

fn terms(written: &Written, folder: &Path) -> Result<Terms, Mistake> {
    let (mut template_options, mut match_options) = (TemplateOptions::default(), MatchOptions::default());
    for (key, value) in &written.search {
        if key.as_ref() == "limit" {
            return Err(mistake(key, "a limit would leave parts unchecked: raise min_score to drop false matches"));
        }
        let set = search::set(&mut template_options, key.as_ref(), value);
        let set = set.or_else(|| search::set(&mut match_options, key.as_ref(), value));
        set.ok_or_else(|| {
            unknown(key, TemplateOptions::defaults().iter().chain(&MatchOptions::defaults()).map(|own| own.name))
        })?
        .map_err(|wanted| mistake(key, format_args!("{key} must be {wanted}")))?;
    }
    template_options.check().and(match_options.check()).map_err(|cause| blame(cause, &written.search, 0..0))?;

    let mut options = MeasureOptions::default();
    if let Some(reach) = &written.reach {
        options.reach = *reach.as_ref();
        options.check().map_err(|cause| mistake(reach, cause))?;
    }
    if let Some(parts) = written.parts.as_ref().filter(|parts| !(1..=MAX_PARTS).contains(parts.as_ref())) {
        return Err(mistake(parts, format_args!("parts must be from 1 to {MAX_PARTS}")));
    }
    let indices = HashMap::from_iter(written.shapes.keys().map(|name| name.as_ref().as_str()).zip(0..));
    let shapes = written.shapes.iter().map(|(name, keys)| shape(name, keys, options, &indices));
    let shapes = shapes.collect::<Result<Vec<_>, _>>()?;
    for (name, shape) in written.shapes.keys().zip(&shapes) {
        let is_segment = |&index: &usize| matches!(kind(&shapes[index]), Primitive::Segment { .. });
        if matches!(shape.origin, Origin::Crossing(of) if !of.iter().all(is_segment) || of[0] == of[1]) {
            return Err(mistake(name, format_args!("{name}: a crossing is of two segments")));
        }
    }

    let mut names = HashSet::new();
    if let Some(again) =
        written.checks.as_ref().iter().map(|check| &check.as_ref().name).find(|&name| !names.insert(name))
    {
        return Err(mistake(again, format_args!("there is a check named {again} already")));
    }
    if names.is_empty() {
        return Err(mistake(&written.checks, "there are no checks"));
    }
    Ok(Terms {
        template: file(&written.template, folder)?,
        template_mask: written.template_mask.as_ref().map(|name| file(name, folder)).transpose()?,
        template_options,
        match_options,
        calibration: calibration(written)?,
        parts: written.parts.as_ref().map_or(1, |parts| *parts.as_ref()),
        checks: written.checks.as_ref().iter().map(|own| check(own, &shapes, &indices)).collect::<Result<_, _>>()?,
        shapes,
    })
}

fn unknown<'a>(key: &Spanned<String>, known: impl Iterator<Item = &'a str>) -> Mistake {
    mistake(key, format_args!("unknown field `{key}`, expected one of {}", Vec::from_iter(known).join(", ")))
}

/// The library's objection, at the key that it names.
fn blame(cause: houghly::Error, keys: &Keys, otherwise: Range<usize>) -> Mistake {
    let named =
        |key: &&Spanned<String>| matches!(cause, houghly::Error::Invalid { argument, .. } if argument == key.as_ref());
    Mistake(keys.keys().find(named).or(keys.keys().next()).map_or(otherwise, Spanned::span), cause.to_string())
}

/// Text that is shown or opened, and so must have come through whole.
fn intact(text: &Spanned<String>) -> Result<&str, Mistake> {
    match text.as_ref() {
        own if own.contains(char::REPLACEMENT_CHARACTER) => {
            Err(mistake(text, "this is not UTF-8: save the plan in that encoding"))
        }
        own if own.contains(char::is_control) => {
            Err(mistake(text, "a backslash between double quotes starts an escape: use single quotes, or / in a path"))
        }
        own if own.trim().is_empty() => Err(mistake(text, "the name is empty")),
        own => Ok(own),
    }
}

fn file(name: &Spanned<String>, folder: &Path) -> Result<PathBuf, Mistake> {
    let path = folder.join(intact(name)?);
    let missing =
        |cause| mistake(name, format_args!("{}: {cause}; a path starts at the plan's folder", path.display()));
    path.metadata().map_err(missing)?;
    Ok(path)
}

fn calibration(written: &Written) -> Result<Calibration, Mistake> {
    let (calibration, span) = match (&written.pixel_size, &written.camera) {
        (None, None) => return Ok(Calibration::Pixels),
        (Some(size), None) => (Calibration::PixelSize(*size.as_ref()), size.span()),
        (Some(size), Some(_)) => return Err(mistake(size, "give pixel_size or a [camera], not both")),
        (None, Some(table)) => {
            let WrittenCamera { fx, fy, cx, cy, distortion, rvec, tvec } = table.as_ref();
            let mut camera = Camera::new(*fx, *fy, *cx, *cy);
            match distortion {
                Some(terms) if matches!(terms.as_ref().len(), 4 | 5 | 8) => {
                    camera.distortion[..terms.as_ref().len()].copy_from_slice(terms.as_ref());
                }
                Some(terms) => return Err(mistake(terms, "distortion must be 4, 5 or 8 numbers, in OpenCV's order")),
                None => {}
            }
            let vector = |own: &Spanned<Vec<f64>>| {
                own.as_ref()[..].try_into().map_err(|_| mistake(own, "expected three numbers"))
            };
            (Calibration::Plane { camera, rvec: vector(rvec)?, tvec: vector(tvec)? }, table.span())
        }
    };
    calibration.check().map_err(|cause| Mistake(span, cause.to_string()))?;
    Ok(calibration)
}

fn number(value: &Value) -> Option<f64> {
    value.clone().try_into().ok().filter(|number: &f64| number.is_finite())
}

fn index_of(name: &str, indices: &HashMap<&str, usize>) -> Result<usize, String> {
    indices.get(name).copied().ok_or_else(|| format!("[shapes] has none named {name}"))
}

fn shape(
    name: &Spanned<String>,
    keys: &Keys,
    mut options: MeasureOptions,
    indices: &HashMap<&str, usize>,
) -> Result<NamedShape, Mistake> {
    let (own_name, mut fields) = (intact(name)?.into(), HashMap::new());
    let (mut min_coverage, mut min_contrast, mut has_any_polarity) = (MIN_COVERAGE, MIN_CONTRAST, false);
    let is_field = |key: &str| Primitive::KINDS.iter().any(|kind| kind.contains(&key));
    for (key, value) in keys {
        let wrong = |wanted: &str| mistake(key, format_args!("{name}: {key} must be {wanted}"));
        match key.as_ref().as_str() {
            "crossing" => {
                let of: Vec<String> = value.clone().try_into().unwrap_or_default();
                let ([first, second], 1) = (&of[..], keys.len()) else {
                    return Err(wrong("two names, with no other key"));
                };
                let index = |segment: &str| index_of(segment, indices).map_err(|cause| mistake(key, cause));
                return Ok(NamedShape { name: own_name, origin: Origin::Crossing([index(first)?, index(second)?]) });
            }
            own @ ("min_coverage" | "min_contrast") => {
                *(if own == "min_coverage" { &mut min_coverage } else { &mut min_contrast }) =
                    number(value).filter(|share| (0.0..=1.0).contains(share)).ok_or_else(|| wrong("from 0 to 1"))?
            }
            "polarity" if value.as_str() == Some("any") => has_any_polarity = true,
            own @ ("reach" | "polarity") => {
                search::set(&mut options, own, value).expect("it is an option").map_err(|wanted| wrong(&wanted))?
            }
            own if is_field(own) => _ = fields.insert(own, number(value).ok_or_else(|| wrong("a number"))?),
            _ => {
                let known = "x y r x1 y1 x2 y2 a b angle_deg reach polarity min_coverage min_contrast crossing";
                return Err(unknown(key, known.split(' ')));
            }
        }
    }
    options.check().map_err(|cause| blame(cause, keys, name.span()))?;
    let of_kind = |kind: &&[&str]| kind.iter().map(|field| fields.get(field).copied()).collect::<Option<Vec<_>>>();
    let values = Primitive::KINDS.iter().filter(|kind| kind.len() == fields.len()).find_map(of_kind);
    let shape = values.as_deref().and_then(Primitive::from_values).ok_or_else(|| {
        mistake(name, format_args!("{name} needs x, y and r; or x1, y1, x2 and y2; or x, y, a, b and angle_deg"))
    })?;
    shape.check().map_err(|cause| mistake(name, format_args!("{name} {cause}")))?;
    if matches!(shape, Primitive::Segment { x1, y1, x2, y2 } if libm::hypot(x2 - x1, y2 - y1) < MIN_LENGTH) {
        return Err(mistake(
            name,
            format_args!("{name} is shorter than {MIN_LENGTH} pixels; shapes are given in pixels"),
        ));
    }
    let edge = Edge { shape, options, min_coverage, min_contrast, has_any_polarity, taught: None };
    Ok(NamedShape { name: own_name, origin: Origin::Edge(edge) })
}

fn kind(shape: &NamedShape) -> Primitive {
    match shape.origin {
        Origin::Edge(Edge { shape, .. }) => shape,
        Origin::Crossing(_) => Primitive::Point { x: 0.0, y: 0.0 },
    }
}

fn check(
    written: &Spanned<WrittenCheck>,
    shapes: &[NamedShape],
    indices: &HashMap<&str, usize>,
) -> Result<Check, Mistake> {
    let WrittenCheck { name, measure: quantity, of: names, nominal, tolerance, clockwise } = written.as_ref();
    let of = match names.as_ref() {
        OneOrMore::One(only) => std::slice::from_ref(only),
        OneOrMore::More(several) => several,
    };
    let of = of
        .iter()
        .map(|name| index_of(name, indices))
        .collect::<Result<Vec<_>, _>>()
        .map_err(|cause| mistake(names, cause))?;
    let kinds = Vec::from_iter(of.iter().map(|&index| kind(&shapes[index])));
    quantity.check(&kinds).map_err(|wanted| mistake(names, format_args!("{name}: what it measures needs {wanted}")))?;
    if matches!(of[..], [first, second] if first == second) {
        return Err(mistake(names, format_args!("{name}: both shapes are the same one")));
    }
    let nominal = match nominal {
        Some(given) if !given.as_ref().is_finite() => return Err(mistake(given, "nominal must be a finite number")),
        Some(given) => *given.as_ref(),
        None => quantity.ideal().ok_or_else(|| mistake(written, format_args!("{name} needs a nominal value")))?,
    };
    let deviations = match tolerance.as_ref() {
        Value::Array(pair) if pair.len() == 2 => number(&pair[0]).zip(number(&pair[1])),
        both_ways => number(both_ways).map(|size| (-size, size)),
    };
    let (below, above) = deviations.filter(|(below, above)| below < above).ok_or_else(|| {
        mistake(
            tolerance,
            "tolerance must be a positive number, or the lower and the upper deviation, as in [-0.1, 0.2]",
        )
    })?;
    // Fifteen digits drop the rounding of a sum, which would show in a table.
    let limits =
        [below, above].map(|deviation| format!("{:.14e}", nominal + deviation).parse().expect("it is a number"));
    if let Some(given) = clockwise.as_ref().filter(|_| *quantity != Quantity::Angle) {
        return Err(mistake(given, format_args!("{name}: only an angle can be clockwise")));
    }
    let (is_clockwise, place) = (clockwise.as_ref().map(|given| *given.as_ref()), written.span().start);
    Ok(Check { name: intact(name)?.into(), quantity: *quantity, of, nominal, limits, is_clockwise, place })
}
