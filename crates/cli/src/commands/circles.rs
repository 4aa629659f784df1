//! `houghly circles`.

use clap::Args;
use houghly::{Circle, CircleOptions, Engine, Scene};

use crate::args::{CommonArgs, EdgeArgs, SearchArgs, Span};
use crate::detector::{Detection, Detector, Found};
use crate::failure::Failure;
use crate::job;
use crate::windows::{Large, WindowArgs, Windowed};

const EXAMPLES: &str = "\
Examples:
  houghly circles coins.png --draw overlay.png
  houghly circles plates -o circles.csv --radius 10:100
  houghly circles parts.png --min-score 0.9          only whole rims
  houghly circles --edges map.png --radius 20:60     tries every centre and radius

x is the column and y the row of the centre. The score is the share of the rim that edges support.";

/// Find circles with the Hough transform, the most complete first
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Circles {
    #[command(flatten)]
    pub common: CommonArgs,

    #[command(flatten)]
    search: SearchArgs,

    /// The least and the greatest radius in pixels [default: 5 to half the shorter side; in windows, at most 200]
    #[arg(long, value_name = "A:B", allow_hyphen_values = true, help_heading = "Voting")]
    radius: Option<Span>,

    #[command(flatten)]
    edges: EdgeArgs,

    #[command(flatten)]
    windows: WindowArgs,
}

impl Circles {
    pub fn run(&self) -> Result<(), Failure> {
        job::run(self, &self.common, self.search.output.as_deref(), None)
    }

    fn options(&self) -> CircleOptions {
        CircleOptions {
            radius: self.radius.map(|span| span.0),
            edges: self.edges.options(),
            min_score: self.search.min_score.unwrap_or(CircleOptions::default().min_score),
            limit: self.search.limit,
        }
    }
}

impl Detector for Circles {
    type Shape = Circle;

    fn check(&self) -> Result<(), houghly::Error> {
        self.options().check()
    }

    fn windowed(&self) -> Option<&dyn Windowed<Self::Shape>> {
        Some(self)
    }

    fn detect(&self, engine: &Engine, scenes: &[Scene]) -> Vec<Detection<Circle>> {
        let found = engine.circles_batch(&self.search.jobs(scenes, self.options()));
        found.into_iter().map(|shapes| shapes.map(Found::from)).collect()
    }
}

impl Windowed<Circle> for Circles {
    fn side(&self) -> Option<usize> {
        self.windows.window
    }

    fn detect_in_windows(&self, engine: &Engine, large: Large) -> Result<Found<Circle>, Failure> {
        large.search(engine, self.options(), self.search.edges)
    }
}
