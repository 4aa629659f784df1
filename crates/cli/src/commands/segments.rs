//! `houghly segments`.

use clap::Args;
use houghly::{Engine, Scene, Segment, SegmentOptions};

use crate::args::{CommonArgs, EdgeArgs, SearchArgs};
use crate::detector::{Detection, Detector, Found};
use crate::failure::Failure;
use crate::job;
use crate::windows::{Large, WindowArgs, Windowed};

const EXAMPLES: &str = "\
Examples:
  houghly segments street.jpg --draw overlay.png
  houghly segments photos --min-length 40 -o segments.csv
  houghly segments --edges plan.png --max-gap 20    join the dashes of dashed lines

A segment runs from (x1, y1) to (x2, y2), where x is the column and y the row.";

/// Find line segments with their ends, best first
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("sigma", |sigma| sigma.default_value(SegmentOptions::default().edges.sigma.to_string())))]
pub struct Segments {
    #[command(flatten)]
    pub common: CommonArgs,

    #[command(flatten)]
    search: SearchArgs,

    /// Keep segments at least this long
    #[arg(long, value_name = "PIXELS", allow_negative_numbers = true, help_heading = "Segments")]
    #[arg(default_value_t = SegmentOptions::default().min_length)]
    min_length: f64,

    /// Join pieces of one line across gaps up to this long
    #[arg(long, value_name = "PIXELS", allow_negative_numbers = true, help_heading = "Segments")]
    #[arg(default_value_t = SegmentOptions::default().max_gap)]
    max_gap: f64,

    #[command(flatten)]
    edges: EdgeArgs,

    #[command(flatten)]
    windows: WindowArgs,
}

impl Segments {
    pub fn run(&self) -> Result<(), Failure> {
        job::run(self, &self.common, self.search.output.as_deref(), None)
    }

    fn options(&self) -> SegmentOptions {
        SegmentOptions {
            min_length: self.min_length,
            max_gap: self.max_gap,
            edges: self.edges.options(),
            min_score: self.search.min_score.unwrap_or(SegmentOptions::default().min_score),
            limit: self.search.limit,
        }
    }
}

impl Detector for Segments {
    type Shape = Segment;

    fn check(&self) -> Result<(), houghly::Error> {
        self.options().check()
    }

    fn windowed(&self) -> Option<&dyn Windowed<Self::Shape>> {
        Some(self)
    }

    fn detect(&self, engine: &Engine, scenes: &[Scene]) -> Vec<Detection<Segment>> {
        let found = engine.segments_batch(&self.search.jobs(scenes, self.options()));
        found.into_iter().map(|shapes| shapes.map(Found::from)).collect()
    }
}

impl Windowed<Segment> for Segments {
    fn side(&self) -> Option<usize> {
        self.windows.window
    }

    fn detect_in_windows(&self, engine: &Engine, large: Large) -> Result<Found<Segment>, Failure> {
        large.search(engine, self.options(), self.search.edges)
    }
}
