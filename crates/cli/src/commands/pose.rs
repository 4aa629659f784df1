//! `houghly pose`.

use std::path::PathBuf;
use std::slice;

use clap::Args;
use houghly::{Camera, Engine, Model, ModelOptions, PoseOptions, Scene};
use houghly_files::{Overlay, Posed, read_mesh};

use super::Run;
use crate::args::{CommonArgs, SearchArgs, WritingArgs, needing_an_image};
use crate::detector::{Detection, Detector, Found};
use crate::failure::Failure;
use crate::job::Job;
use crate::options::{OptionArgs, list, numbers};

const EXAMPLES: &str = "\
Examples:
  houghly pose desk.jpg --mesh cup.stl --draw overlay.png
  houghly pose bins --mesh part.ply --camera 572,574,325,242 --distance 300:1500 -o poses.csv
  houghly pose belt.mp4 --mesh box.obj --view 0,0,1 --view-angle-deg 0:40

A point x of the mesh is at rotation * x + translation in the camera's frame, as in OpenCV:
x to the right, y down and z ahead, in the mesh's units.";

/// Find the 3D poses of an object from its mesh, best first
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("edges", needing_an_image), mut_arg("view_angle_deg", |angles| angles.requires("view")))]
#[command(mut_arg("pixel_size", crate::args::without_lengths))]
pub struct Pose {
    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    search: SearchArgs,

    /// The object: an STL, OBJ or PLY file, in any units
    #[arg(long, value_name = "FILE", help_heading = "Object")]
    mesh: PathBuf,

    #[command(flatten)]
    model_options: OptionArgs<ModelOptions>,

    #[command(flatten)]
    options: OptionArgs<PoseOptions>,

    /// Focal lengths and centre, in pixels [default: 60 degrees across the image's longer side]
    #[arg(long, value_name = "FX,FY,CX,CY", value_parser = numbers::<4>)]
    #[arg(allow_hyphen_values = true, help_heading = "Camera")]
    camera: Option<[f64; 4]>,

    /// OpenCV's terms of lens distortion: k1,k2,p1,p2[,k3[,k4,k5,k6]]
    #[arg(long, value_name = "TERMS", value_parser = distortion, requires = "camera")]
    #[arg(allow_hyphen_values = true, help_heading = "Camera")]
    distortion: Option<[f64; 8]>,
}

fn distortion(text: &str) -> Result<[f64; 8], &'static str> {
    let terms = list(text).filter(|terms| matches!(terms.len(), 4 | 5 | 8));
    let terms = terms.ok_or("expected 4, 5 or 8 numbers with commas between them")?;
    Ok(std::array::from_fn(|index| terms.get(index).copied().unwrap_or(0.0)))
}

impl Run for Pose {
    fn writing(&mut self) -> &mut WritingArgs {
        &mut self.common.writing
    }

    fn run(&self) -> Result<(), Failure> {
        self.check().map_err(Failure::option)?;
        let job = Job::plan(&self.common, self.search.output.as_deref(), None, slice::from_ref(&self.mesh))?;
        let model = job.engine.model(&read_mesh(&self.mesh)?, &self.model_options());
        let model = model.map_err(|cause| Failure::Prepare { option: "--mesh", path: self.mesh.clone(), cause })?;
        job.run(&Finder { arguments: self, model })
    }
}

impl Pose {
    fn check(&self) -> Result<(), houghly::Error> {
        self.model_options().check().and(self.options.0.check())
    }

    fn model_options(&self) -> ModelOptions {
        let distortion = self.distortion.unwrap_or_default();
        let camera = self.camera.map(|[fx, fy, cx, cy]| Camera { fx, fy, cx, cy, distortion });
        ModelOptions { camera, ..self.model_options.0 }
    }
}

struct Finder<'a> {
    arguments: &'a Pose,
    model: Model,
}

impl Detector for Finder<'_> {
    type Shape = Posed;

    fn check(&self) -> Result<(), houghly::Error> {
        self.arguments.check()
    }

    fn detect(&self, engine: &Engine, scenes: &[Scene]) -> Vec<Detection<Posed>> {
        let (model, options) = (&self.model, self.arguments.options.0);
        let jobs = self.arguments.search.jobs_for(scenes, model, options);
        let found = |(poses, read): (Result<Vec<_>, houghly::Error>, &Scene)| {
            let image = read.image.expect("the pipeline reads images");
            let camera = model.camera(image.width(), image.height());
            Ok(Vec::from_iter(poses?.into_iter().map(|pose| Posed { model: model.clone(), camera, pose })).into())
        };
        engine.poses_batch(&jobs).into_iter().zip(scenes).map(found).collect()
    }

    fn draw(&self, found: &Found<Posed>, overlay: &mut Overlay) -> Result<(), houghly_files::Error> {
        overlay.draw_poses(&found.shapes);
        Ok(())
    }
}
