//! `houghly measure`.

use std::path::PathBuf;

use clap::Args;
use houghly::{Calibration, Engine, Scene};
use houghly_files::{Finding, Overlay, Plan, Verdict};

use super::Run;
use crate::args::{CommonArgs, SearchArgs, WritingArgs, needing_an_image};
use crate::detector::{Detection, Detector, Found};
use crate::failure::Failure;
use crate::job::Job;

const EXAMPLES: &str = "\
Examples:
  houghly measure tray.png --plan plate.toml --draw overlay.png
  houghly measure trays --plan plate.toml -o verdicts.csv

A plan is TOML. Its shapes are in the template's pixels, and its checks in the unit of pixel_size:
  template = \"plate.png\"
  pixel_size = 0.05
  [shapes]
  bore = { x = 70, y = 70, r = 15 }
  top = { x1 = 40, y1 = 30, x2 = 180, y2 = 30 }
  [[checks]]
  name = \"bore\"
  measure = \"diameter\"
  of = \"bore\"
  nominal = 1.5
  tolerance = 0.02

measure is diameter, radius, major_axis, minor_axis, form or coverage of one shape, or the
distance or angle of two, as in of = [\"bore\", \"top\"].

Exit status: 0 all pass, 3 some fail, 4 none fails but some are unsure, 1 or 2 the run failed.";

/// Measure every copy of a part by a plan, and say pass or fail
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("edges", needing_an_image))]
#[command(mut_arg("pixel_size", |size| size.help("The length of a pixel on the part, in the place of the plan's")))]
pub struct Measure {
    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    search: SearchArgs,

    /// A TOML file that names a template, the shapes on it, and the checks
    #[arg(long, value_name = "FILE")]
    plan: PathBuf,
}

impl Run for Measure {
    fn writing(&mut self) -> &mut WritingArgs {
        &mut self.common.writing
    }

    fn run(&self) -> Result<(), Failure> {
        if self.search.edges {
            return Err(Failure::Usage("--edges: measuring needs grey levels, and an edge map has none".into()));
        }
        self.common.drawing.refuse_colour_and_labels("each check is labelled, in the colour of its verdict")?;
        let mut plan = Plan::read(&self.plan, &Engine::new(self.common.hardware.apply()?)?)?;
        if let Some(size) = self.common.pixel_size {
            if matches!(plan.calibration, Calibration::Plane { .. }) {
                return Err(Failure::Usage("--pixel-size: the plan has a camera, which gives the units".into()));
            }
            plan.calibration = Calibration::PixelSize(size);
        }
        let files = Vec::from_iter(plan.files().chain([&self.plan]).cloned());
        Job::plan(&self.common, self.search.output.as_deref(), None, &files)?.run(&plan)
    }
}

impl Detector for Plan {
    type Shape = Finding;

    const TAKES_PIXEL_SIZE: bool = true;

    fn check(&self) -> Result<(), houghly::Error> {
        Ok(())
    }

    fn detect(&self, engine: &Engine, scenes: &[Scene]) -> Vec<Detection<Finding>> {
        self.inspect_batch(engine, scenes).into_iter().map(|findings| findings.map(Found::from)).collect()
    }

    fn draw(&self, found: &Found<Finding>, overlay: &mut Overlay) -> Result<(), houghly_files::Error> {
        overlay.draw_findings(&found.shapes);
        Ok(())
    }

    fn verdict(finding: &Finding) -> Option<Verdict> {
        Some(finding.verdict)
    }
}
