//! A plan of inspection: a template, the shapes on it, and the checks of their sizes.

mod check;
mod file;
mod finding;
mod inspect;
mod search;
mod teach;

use std::path::{Path, PathBuf};

use houghly::{Calibration, Engine, MatchOptions, MeasureOptions, Measurement, Primitive, Template, TemplateOptions};

use self::check::Check;
pub use self::finding::{Finding, Verdict};
use crate::{Error, Source, read_grey};

/// What a TOML file says to measure on every copy of a part, and the limits that each value must keep.
///
/// ```no_run
/// use houghly::{Device, Engine};
/// use houghly_files::{Plan, Verdict, read_grey};
///
/// let engine = Engine::new(Device::Auto)?;
/// let plan = Plan::read("plate.toml".as_ref(), &engine)?;
/// let findings = plan.inspect(&engine, read_grey("plates.png".as_ref())?.scene())?;
/// println!("{}", findings.iter().all(|finding| finding.verdict == Verdict::Pass));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Plan {
    /// The units of its values and limits.
    pub calibration: Calibration,
    template: Template,
    terms: Terms,
}

/// All that a plan's own file says.
#[derive(Clone)]
struct Terms {
    template: PathBuf,
    template_mask: Option<PathBuf>,
    template_options: TemplateOptions,
    match_options: MatchOptions,
    calibration: Calibration,
    /// How many parts an image must have at least.
    parts: usize,
    shapes: Vec<NamedShape>,
    checks: Vec<Check>,
}

#[derive(Clone)]
struct NamedShape {
    name: String,
    origin: Origin,
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "nearly every shape is an edge")]
enum Origin {
    Edge(Edge),
    /// Of the segments with these indices.
    Crossing([usize; 2]),
}

#[derive(Clone, Copy)]
struct Edge {
    /// In the template's pixels.
    shape: Primitive,
    options: MeasureOptions,
    min_coverage: f64,
    min_contrast: f64,
    /// Whether the plan says that the template's polarity is not to be kept to.
    has_any_polarity: bool,
    /// As the template's picture shows it, if it does.
    taught: Option<Measurement>,
}

impl Plan {
    /// Reads a plan and prepares its template. A mistake in it fails with its line and its cause.
    pub fn read(path: &Path, engine: &Engine) -> Result<Self, Error> {
        let (mut terms, text) = file::read(path).map_err(|cause| Error::read(path, cause))?;
        let refused = |file: &Path, cause: houghly::Error| Error::read(file, cause);
        let mut picture = Source::open(&terms.template)?.read_colour()?;
        if let Some(mask) = &terms.template_mask {
            picture.apply_mask(&read_grey(mask)?).map_err(|cause| refused(mask, cause))?;
        }
        let template = engine
            .template(picture.scene(), &terms.template_options)
            .map_err(|cause| refused(&terms.template, cause))?;
        terms.learn_edges(engine, picture.scene()).map_err(|cause| refused(&terms.template, cause))?;
        terms.learn_turns().map_err(|(place, reason)| Error::read(path, text.blame(place, reason)))?;
        Ok(Self { calibration: terms.calibration, template, terms })
    }

    /// The template that finds its parts.
    pub fn template(&self) -> &Template {
        &self.template
    }

    /// The other files that it was read from.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.terms.template].into_iter().chain(&self.terms.template_mask)
    }
}
