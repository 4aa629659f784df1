//! One run of a detector: everything that can be checked is checked, then the pipeline starts.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

use houghly::Engine;
use houghly_files::{Record, TableFormat};

use crate::args::CommonArgs;
use crate::detector::Detector;
use crate::failure::Failure;
use crate::inputs::{self, Wanted};
use crate::outputs::{Claims, Fingerprints, ImageOutput, Position, TableOutput};
use crate::pipeline::{Batch, Done, Item, Pipeline, Task};
use crate::progress::Progress;
use crate::report::Report;
use crate::scaled::Scaled;
use crate::windows::Mask;

/// The option that asks for a detector's own images, with its value.
type Rasters<'a> = Option<(&'static str, &'a Path)>;

/// Runs `detector` over the inputs. `table` takes the place of standard output.
pub fn run<D: Detector>(
    detector: &D,
    common: &CommonArgs,
    table: Option<&Path>,
    rasters: Rasters,
) -> Result<(), Failure> {
    detector.check().map_err(Failure::option)?;
    Job::plan(common, table, rasters, &[])?.run(detector)
}

/// A run whose usage is right, and which has written nothing yet.
pub struct Job<'a> {
    pub engine: Engine,
    tasks: Vec<Task>,
    table: Option<TableOutput<'a>>,
    common: &'a CommonArgs,
    also_read: Vec<PathBuf>,
}

impl<'a> Job<'a> {
    /// Lists the inputs, and names their images. No output may replace the files in `also_read`.
    pub fn plan(
        common: &'a CommonArgs,
        table: Option<&'a Path>,
        rasters: Rasters,
        also_read: &[PathBuf],
    ) -> Result<Self, Failure> {
        let device = common.hardware.apply()?;
        let overwrite = common.writing.overwrite();
        if common.writing.resume && table.is_none() {
            return Err(Failure::Usage(format!("--resume: needs --output to end in {}", TableFormat::EXTENSIONS)));
        }
        let [overlays, rasters] = [common.draw.as_deref().map(|path| ("--draw", path)), rasters]
            .map(|request| request.map(|(option, path)| ImageOutput::new(option, path, &common.inputs)).transpose());
        let outputs = [overlays?, rasters?];
        let folders: Vec<_> = outputs.iter().flatten().filter_map(ImageOutput::folder).collect();
        let inputs = inputs::list(&common.inputs, Wanted::Images, &folders)?;

        let also_read = [common.mask.as_slice(), also_read].concat();
        let mut claims = Claims::protecting(inputs::files(&inputs).chain(&also_read), overwrite);
        let table = TableOutput::claim("--output", table, &mut claims)?;
        let [overlays, rasters] = outputs.each_ref().map(|output| match output {
            Some(output) => output.paths(&inputs, &mut claims),
            None => Ok(Vec::new()),
        });
        let paths = [overlays?, rasters?];
        for (output, paths) in outputs.iter().zip(&paths) {
            output.iter().try_for_each(|output| output.check_frames(&inputs, paths, &claims))?;
        }

        if !overwrite.force {
            outputs.iter().flatten().try_for_each(|output| output.check_hides_no_input(&common.inputs))?;
        }

        let [mut overlays, mut rasters] = paths.map(Vec::into_iter);
        let task = |(index, input)| Task {
            index,
            input,
            page: common.page,
            band: common.band,
            is_grey: common.grey,
            overlay: overlays.next(),
            raster: rasters.next(),
            overwrite,
            has_failed: false.into(),
        };
        let tasks = inputs.into_iter().enumerate().map(task).collect();
        Ok(Self { engine: Engine::new(device)?, tasks, table, common, also_read })
    }

    pub fn run<D: Detector>(&self, detector: &D) -> Result<(), Failure> {
        if self.common.pixel_size.is_some() && !D::TAKES_PIXEL_SIZE {
            return Err(Failure::Usage("--pixel-size: this command's table has no lengths in pixels".into()));
        }
        self.common.drawing.check::<D::Shape>()?;
        let (tasks, pixel_size) = (&self.tasks, self.common.pixel_size.unwrap_or(1.0));
        let mask = self.common.mask.as_deref().map(Mask::open).transpose()?;
        let format = self.table.as_ref().map(|table| table.format);
        let is_placed = format == Some(TableFormat::GeoJson);
        let pipeline = Pipeline::new(detector, &self.engine, self.common, mask.as_ref(), is_placed)?;
        let mut report = Report::start(self.table.as_ref())?;
        let has_times =
            format == Some(TableFormat::Csv) && tasks.len() > 1 && tasks.iter().any(|task| task.input.may_be_video());
        if has_times {
            report.expect_times();
        }
        let files = tasks.iter().map(|task| (task.input.path.as_path(), task.images().collect())).collect();
        let mut run = Fingerprints::new((&self.common.writing.options, has_times), &self.also_read, files);
        let start = if self.common.writing.resume { report.resume(&mut run)? } else { Position::default() };

        let progress = Progress::new(tasks.len());
        let writes_images = tasks.iter().any(|task| task.images().next().is_some());
        let stopped = pipeline.run(tasks, start, self.table.is_none() && !writes_images, |batch| {
            match batch.last() {
                Some((Item { task, frame, time_s: Some(time_s), .. }, _)) => {
                    progress.reach_frame(task.index, *frame, *time_s)
                }
                Some((Item { task, .. }, _)) => progress.reach(task.index + 1),
                None => {}
            }
            match progress.suspend(|| show::<D>(batch, pixel_size, &mut report, &mut run)) {
                // With nobody reading the table, only images and verdicts are worth going on for.
                Ok(is_read) if is_read || writes_images || report.has_verdicts() => ControlFlow::Continue(()),
                reason => ControlFlow::Break(reason),
            }
        });
        stopped.break_value().transpose()?;
        report.finish(tasks.len())
    }
}

/// Reports a batch, and tells whether the table is still being read. An error in reading or searching is an input's last word.
fn show<D: Detector>(
    batch: Batch<Done<D::Shape>>,
    pixel_size: f64,
    report: &mut Report<Scaled<D::Shape>>,
    run: &mut Fingerprints,
) -> Result<bool, Failure> {
    let mut reached = None;
    for (item @ Item { task, frame, time_s, .. }, outcome) in batch {
        let source = task.input.path.as_path();
        match outcome {
            _ if task.has_failed.load(Relaxed) => {}
            Ok(Done { saved: Err(failure), .. }) | Err(failure) if failure.is_full_disk() => {
                // The table may be on another disk.
                _ = reached.map(|position| report.checkpoint(position, run));
                return Err(failure);
            }
            Ok(Done { width, height, shapes, place, saved }) => {
                shapes.iter().filter_map(D::verdict).for_each(|verdict| report.count(verdict));
                let shapes = Vec::from_iter(shapes.into_iter().map(|shape| Scaled { shape, pixel_size }));
                report.push_placed(&Record { source, frame, time_s, width, height, shapes: &shapes }, place.as_deref());
                saved.or_else(|failure| report.push_unwritten(task.index, source, failure))?;
            }
            Err(failure) => {
                task.has_failed.store(true, Relaxed);
                report.push_error(task.index, source, &failure);
            }
        }
        reached = Some(item.next_position());
    }
    reached.map_or(Ok(true), |position| report.checkpoint(position, run))
}
