//! One run of a detector: everything that can be checked is checked, then the pipeline starts.

use std::path::Path;

use houghly::{Device, Engine};
use houghly_files::read_grey;

use crate::args::CommonArgs;
use crate::detector::Detector;
use crate::failure::Failure;
use crate::inputs;
use crate::outputs::{Claims, ImageOutput, TableOutput};
use crate::pipeline::{Pipeline, Task};
use crate::report;

/// Runs `detector` over the inputs.
///
/// `table` takes the place of standard output. `rasters` is the option that asks for the
/// detector's own images, with its value.
pub fn run<D: Detector>(
    detector: &D,
    common: &CommonArgs,
    table: Option<&Path>,
    rasters: Option<(&'static str, &Path)>,
) -> Result<(), Failure> {
    detector.check().map_err(Failure::option)?;
    common.threads.map_or(Ok(()), houghly::set_threads).map_err(Failure::option)?;
    let device = common.device.map_or_else(Device::from_env, Ok).map_err(Failure::option)?;
    let table = table.map(TableOutput::new).transpose()?;
    let overlays = common.draw.as_deref().map(|path| ("--draw", path));
    let tasks = plan(common, table.as_ref(), [overlays, rasters])?;

    let engine = Engine::new(device)?;
    let mask = common.mask.as_deref().map(read_grey).transpose()?;
    let pipeline = Pipeline::new(detector, &engine, mask.as_ref())?;
    report::run(&pipeline, &tasks, table.as_ref())
}

/// Lists the inputs, and gives each the names of its overlay and its raster.
fn plan(
    common: &CommonArgs,
    table: Option<&TableOutput>,
    requests: [Option<(&'static str, &Path)>; 2],
) -> Result<Vec<Task>, Failure> {
    let [overlays, rasters] = requests
        .map(|request| request.map(|(option, path)| ImageOutput::new(option, path, &common.inputs)).transpose());
    let outputs = [overlays?, rasters?];
    let folders: Vec<_> = outputs.iter().flatten().filter_map(ImageOutput::folder).collect();
    let inputs = inputs::list(&common.inputs, &folders)?;

    let files = inputs.iter().filter(|input| !input.is_stdin()).map(|input| &input.path);
    let mut claims = Claims::protecting(files.chain(&common.mask));
    if let Some(table) = table {
        claims.claim("--output", table.path)?;
    }
    let [overlays, rasters] = outputs.map(|output| match output {
        Some(output) => output.paths(&inputs, &mut claims),
        None => Ok(Vec::new()),
    });
    let (mut overlays, mut rasters) = (overlays?.into_iter(), rasters?.into_iter());
    let task = |input| Task { input, overlay: overlays.next(), raster: rasters.next() };
    Ok(inputs.into_iter().map(task).collect())
}
