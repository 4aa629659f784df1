//! What a search asks of a scene, on whichever device holds it.

use houghly_kernels::{
    outlines::{Hit, directions::SearchGrid},
    templates::icp::{IcpParams, IcpResult},
};

use super::band::IcpStage;
use crate::{Result, stages::outline_search::Bank};

/// The edges of one level of a scene.
#[derive(Clone, Copy)]
pub(super) struct Edges {
    pub level: usize,
    pub count: usize,
    /// Their low threshold, in the units of the level's plane.
    pub low_threshold: f64,
}

/// A scene that has been blurred and halved.
pub(super) trait ScenePyramid {
    /// Finds the edges of a level, unless they were the last to be found.
    fn edges(&mut self, level: usize) -> Result<Edges>;

    /// Sets `hits` to those of a bank among the edges that were found last.
    fn coarse_search(&mut self, search_grid: SearchGrid, bank: &Bank, hits: &mut Vec<Hit>) -> Result<()>;

    /// Refines each pose in place.
    fn refine_poses(&mut self, stage: &IcpStage, params: IcpParams, refined: &mut [IcpResult]) -> Result<()>;
}
