//! The outcome of one check on one part.

use std::sync::Arc;

use crate::{Polyline, Shape, Value};

/// Whether a value keeps its limits. The worst is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// It is inside them by two standard errors.
    Pass,
    /// It is within two standard errors of one.
    Unsure,
    /// It is outside them by two standard errors, or its part or one of its shapes is missing.
    Fail,
}

impl Verdict {
    /// As tables spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Unsure => "unsure",
            Self::Fail => "fail",
        }
    }
}

/// One row of an inspection.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// From 0, in reading order. Parts that are missing come last.
    pub part: usize,
    /// The check's name.
    pub check: Arc<str>,
    /// NaN if the part or a shape is missing.
    pub value: f64,
    /// Its standard error.
    pub error: f64,
    /// What follows from them.
    pub verdict: Verdict,
    /// The least value that is allowed.
    pub lower: f64,
    /// The greatest.
    pub upper: f64,
    /// The column of the part's centre.
    pub x: f64,
    /// Its row.
    pub y: f64,
    /// What is missing, if anything is.
    pub note: String,
    /// Its shapes in pixels: as measured, or else where they were sought.
    pub outline: Vec<Polyline>,
    /// The pixel that its label belongs at. It is NaN if the part is missing.
    pub anchor: [f64; 2],
}

impl Finding {
    /// As an overlay shows it.
    pub fn label(&self) -> String {
        let Self { check, value, verdict, note, .. } = self;
        if value.is_nan() {
            return format!("{check}: {note}");
        }
        let remark = if *verdict == Verdict::Pass { String::new() } else { format!(" {}", verdict.name()) };
        format!("{check} {value:.*}{remark}", self.decimals())
    }
}

impl Shape for Finding {
    const FIELDS: &'static [&'static str] =
        &["part", "check", "value", "error", "verdict", "lower", "upper", "x", "y", "note"];

    fn values(&self) -> Vec<Value> {
        let Self { part, ref check, value, error, verdict, lower, upper, x, y, ref note, .. } = *self;
        let (check, verdict, note) = ((**check).into(), verdict.name().into(), note.as_str().into());
        vec![
            part.into(),
            check,
            value.into(),
            error.into(),
            verdict,
            lower.into(),
            upper.into(),
            x.into(),
            y.into(),
            note,
        ]
    }

    /// Enough for the error's first digit, and for a hundredth of the tolerance.
    fn decimals(&self) -> usize {
        let finest = (0.01 * (self.upper - self.lower)).min(if self.error > 0.0 { self.error } else { f64::INFINITY });
        (-libm::log10(finest).floor()).clamp(0.0, 15.0) as usize
    }

    fn outline(&self) -> Vec<Polyline> {
        self.outline.clone()
    }
}
