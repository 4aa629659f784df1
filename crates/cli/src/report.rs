//! What the user sees of a run: the table, the errors and the progress.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::ops::ControlFlow;

use houghly_files::{AtomicFile, Record, Shape, Table, TableFormat, printable};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::detector::Detector;
use crate::failure::{Failure, delivered, tell};
use crate::outputs::TableOutput;
use crate::pipeline::{Batch, Done, Pipeline, Task};

const PROGRESS: &str = "{wide_bar} {pos}/{len} images, {eta} left";

/// Runs the tasks, and writes the table to `file` or else to standard output.
pub fn run<D: Detector>(pipeline: &Pipeline<D>, tasks: &[Task], file: Option<&TableOutput>) -> Result<(), Failure> {
    let total = tasks.len();
    let failed = match file {
        Some(&TableOutput { path, format }) => {
            let mut file = AtomicFile::create(path)?;
            let failed = tabulate(pipeline, tasks, format, &mut file)?;
            // A mistyped input must not cost the results of an earlier run.
            if failed < total || !path.exists() {
                file.commit()?;
            }
            failed
        }
        None => {
            let out = io::stdout();
            let format = if out.is_terminal() { TableFormat::Terminal } else { TableFormat::JsonLines };
            tabulate(pipeline, tasks, format, BufWriter::new(out))?
        }
    };
    if failed == 0 { Ok(()) } else { Err(Failure::Inputs { failed, total }) }
}

/// Gives the number of tasks that failed.
fn tabulate<D: Detector>(
    pipeline: &Pipeline<D>,
    tasks: &[Task],
    format: TableFormat,
    out: impl Write,
) -> Result<usize, Failure> {
    let mut table = Table::start(format, out).map_err(Failure::Results)?;
    let progress = progress_bar(tasks.len());
    let writes_images = tasks.iter().any(|task| task.overlay.is_some() || task.raster.is_some());
    let mut failed = 0;
    let stopped = pipeline.run(tasks, |batch| {
        failed += batch.iter().filter(|(_, outcome)| outcome.is_err()).count();
        progress.inc(batch.len() as u64);
        match delivered(progress.suspend(|| show(&batch, &mut table))) {
            // With nobody reading the table, only images are worth going on for.
            Ok(is_read) if is_read || writes_images => ControlFlow::Continue(()),
            reason => ControlFlow::Break(reason),
        }
    });
    stopped.break_value().transpose()?;
    delivered(table.finish())?;
    Ok(failed)
}

/// Reports every error, even once the table cannot be written.
fn show<S: Shape>(batch: &Batch<Done<S>>, table: &mut Table<S, impl Write>) -> io::Result<()> {
    let mut written = Ok(());
    for (task, outcome) in batch {
        let source = task.input.path.as_path();
        written = match outcome {
            &Ok(Done { width, height, ref shapes }) => {
                written.and_then(|()| table.push(&Record { source, frame: 0, width, height, shapes }))
            }
            Err(failure) => {
                let message = match failure {
                    Failure::File(houghly_files::Error::Read { .. }) => failure.to_string(),
                    _ => format!("{}: {failure}", printable(source)),
                };
                // Flushed first, so that a terminal shows the error in its turn.
                let written = written.and_then(|()| table.flush());
                tell(&message);
                written.and_then(|()| table.push_error(source, &message))
            }
        };
    }
    written.and_then(|()| table.flush())
}

/// It shows only if standard error is a terminal.
fn progress_bar(total: usize) -> ProgressBar {
    if total == 1 {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template(PROGRESS).expect("the template is valid");
    let bar = ProgressBar::new(total as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    bar.tick();
    bar
}
