//! What a search asks of a scene, on whichever device holds it.

use houghly_kernels::{
    outlines::{Hit, directions::Chart},
    templates::track::{Course, Tracked},
};

use super::band::Stage;
use crate::{Result, stages::outline_search::Bank};

/// The edges of one level of a scene.
#[derive(Clone, Copy)]
pub(super) struct Edges {
    pub level: usize,
    pub count: usize,
    /// Their low threshold, in the units of the level's plane.
    pub faintest: f64,
}

/// A scene that has been blurred and halved.
pub(super) trait Stack {
    /// Finds the edges of a level, unless they were the last to be found.
    fn edges(&mut self, level: usize) -> Result<Edges>;

    /// Sets `hits` to those of a bank among the edges that were found last.
    fn sweep(&mut self, chart: Chart, bank: &Bank, hits: &mut Vec<Hit>) -> Result<()>;

    /// Refines each placement in place.
    fn track(&mut self, stage: &Stage, course: Course, tracked: &mut [Tracked]) -> Result<()>;
}
