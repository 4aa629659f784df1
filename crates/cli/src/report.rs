//! What the user gets from a run: the table, and the errors.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use houghly_files::{Georeference, Record, Shape, Table, TableFormat, TableState, Verdict, printable};
use serde::{Deserialize, Serialize};

use crate::failure::{Failure, delivered, tell};
use crate::outputs::{Checkpoint, Fingerprints, JournaledFile, Position, TableOutput, partial_path};

const IN_MEMORY: &str = "a table can be written to memory";

/// A table being written. Every error is told, even once the table cannot be written.
pub struct Report<S> {
    /// Holds the rows since the last flush.
    table: Table<S, Vec<u8>>,
    /// None for standard output.
    file: Option<JournaledFile>,
    counts: Counts,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Counts {
    /// How many images had no place on the Earth, and how many had one.
    results: [usize; 2],
    failed: usize,
    /// The index of the last input that failed.
    last_failed: Option<usize>,
    /// How many checks passed, were unsure and failed.
    #[serde(default)]
    verdicts: [usize; 3],
}

/// What a resumed run needs to know.
#[derive(Serialize, Deserialize)]
pub struct RunState {
    pub position: Position,
    options: u64,
    inputs: Option<u64>,
    table: TableState,
    counts: Counts,
}

impl<S: Shape> Report<S> {
    /// Starts a table in `file`, or else on standard output.
    pub fn start(file: Option<&TableOutput>) -> Result<Self, Failure> {
        let on_stdout = if io::stdout().is_terminal() { TableFormat::Terminal } else { TableFormat::JsonLines };
        let table = Table::start(file.map_or(on_stdout, |file| file.format), Vec::new()).expect(IN_MEMORY);
        let open = |file: &TableOutput| JournaledFile::open(file.path).map_err(|error| unwritten(file.path, error));
        Ok(Self { table, file: file.map(open).transpose()?, counts: Counts::default() })
    }

    /// Leaves room for the times of frames, even if an image comes first.
    pub fn expect_times(&mut self) {
        self.table.expect_times();
    }

    /// The checkpoints of an interrupted run that hold for this one, in order.
    pub fn checkpoints(&self, run: &mut Fingerprints) -> Result<Vec<Checkpoint<RunState>>, Failure> {
        let Some(file) = &self.file else { return Ok(Vec::new()) };
        let partial = partial_path(file.path());
        let mut earlier =
            file.checkpoints::<RunState>().map_err(|error| houghly_files::Error::read(&partial, error))?;
        if earlier.iter().any(|checkpoint| checkpoint.state.options != run.options) {
            return Err(Failure::Usage(format!(
                "--resume: {} was begun with other options, or another mask, template, mesh or version; repeat that \
                 command, or leave out --resume to start again",
                printable(partial)
            )));
        }
        earlier.retain(|Checkpoint { state, .. }| run.inputs(state.position) == state.inputs);
        Ok(earlier)
    }

    /// Goes on from one of the [`checkpoints`](Self::checkpoints).
    pub fn resume_at(&mut self, checkpoint: &Checkpoint<RunState>) {
        self.file.iter_mut().for_each(|file| file.rewind(checkpoint));
        self.table = Table::resume(checkpoint.state.table, Vec::new());
        self.counts = checkpoint.state.counts;
    }

    /// Goes on from the last checkpoint that holds, and tells where that is.
    pub fn resume(&mut self, run: &mut Fingerprints) -> Result<Position, Failure> {
        let last = self.checkpoints(run)?.pop().inspect(|checkpoint| self.resume_at(checkpoint));
        Ok(last.map_or_else(Position::default, |checkpoint| checkpoint.state.position))
    }

    pub fn push(&mut self, record: &Record<S>) {
        self.push_placed(record, None);
    }

    pub fn push_placed(&mut self, record: &Record<S>, place: Option<&Georeference>) {
        self.counts.results[usize::from(place.is_some())] += 1;
        self.table.push_placed(record, place).expect(IN_MEMORY);
    }

    pub fn count(&mut self, verdict: Verdict) {
        self.counts.verdicts[verdict as usize] += 1;
    }

    pub fn has_verdicts(&self) -> bool {
        self.counts.verdicts != [0; 3]
    }

    /// Counts an input whose rows are in the table, but one of whose other outputs is not written. Only its first such
    /// failure is told. A full disk would fail all that follow, so it ends the run.
    pub fn push_unwritten(&mut self, index: usize, source: &Path, failure: Failure) -> Result<(), Failure> {
        if failure.is_full_disk() {
            return Err(failure);
        }
        if !self.has_failed(index) {
            self.push_error(index, source, &failure);
        }
        Ok(())
    }

    fn has_failed(&self, index: usize) -> bool {
        self.counts.last_failed == Some(index)
    }

    /// Counts input number `index` as failed.
    pub fn push_error(&mut self, index: usize, source: &Path, failure: &Failure) {
        let message = match failure {
            Failure::File(houghly_files::Error::Read { .. }) => failure.to_string(),
            _ => format!("{}: {failure}", printable(source)),
        };
        self.counts.failed += usize::from(!self.has_failed(index));
        self.counts.last_failed = Some(index);
        // Shown first, so that a terminal has the error in its turn. If that fails, the next flush fails too.
        if self.file.is_none() {
            _ = self.flush();
        }
        tell(&message);
        self.table.push_error(source, &message).expect(IN_MEMORY);
    }

    /// Passes on what has been added, and tells whether anybody still reads it.
    pub fn flush(&mut self) -> Result<bool, Failure> {
        let (has_results, rows) = (self.has_results(), self.table.writer());
        match &mut self.file {
            // A mistyped input must not cost the rows of an earlier run.
            Some(_) if !has_results => return Ok(true),
            Some(file) => file.append(rows).map_err(|error| unwritten(file.path(), error))?,
            None if !delivered(print(rows))? => {
                rows.clear();
                return Ok(false);
            }
            None => {}
        }
        rows.clear();
        Ok(true)
    }

    /// Like [`flush`](Self::flush), and lets a later run resume at `position`.
    pub fn checkpoint(&mut self, position: Position, run: &mut Fingerprints) -> Result<bool, Failure> {
        let (is_read, has_results) = (self.flush()?, self.has_results());
        if let Some(file) = self.file.as_mut().filter(|_| has_results) {
            let (options, inputs) = (run.options, run.inputs(position));
            let state = RunState { position, options, inputs, table: self.table.state(), counts: self.counts };
            file.checkpoint(state).map_err(|error| unwritten(file.path(), error))?;
        }
        Ok(is_read)
    }

    /// Ends the table. Fails if any of the `total` inputs has, or if a check did not pass.
    pub fn finish(self, total: usize) -> Result<(), Failure> {
        let has_results = self.has_results();
        let Self { table, file, counts: Counts { results, failed, verdicts, .. } } = self;
        if let [unplaced @ (1..), placed @ (1..)] = results {
            let images = unplaced + placed;
            tell(format_args!(
                "{unplaced} of {images} images have no place on the Earth, so their shapes are in pixels"
            ));
        }
        let rest = table.finish().expect(IN_MEMORY);
        match file {
            None => _ = delivered(print(&rest))?,
            Some(mut file) if has_results || !(file.path().exists() || file.has_earlier_rows()) => {
                let path = file.path().to_owned();
                file.append(&rest).and_then(|()| file.commit()).map_err(|error| unwritten(&path, error))?;
            }
            Some(_) => {}
        }
        match (failed, verdicts) {
            (1.., _) => Err(Failure::Inputs { failed, total }),
            (0, [_, 0, 0]) => Ok(()),
            (0, [passed, unsure, failed]) => Err(Failure::Checks { passed, unsure, failed }),
        }
    }

    fn has_results(&self) -> bool {
        self.counts.results != [0; 2]
    }
}

fn print(rows: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(rows).and_then(|()| out.flush())
}

fn unwritten(path: &Path, error: io::Error) -> Failure {
    houghly_files::Error::write(path, error).into()
}
