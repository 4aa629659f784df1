//! What a search asks of a scene, on whichever device holds it.

use houghly_kernels::{
    outlines::{Hit, directions::SearchGrid},
    templates::icp::{IcpParams, IcpResult},
};

use super::band::IcpStage;
use crate::{Result, stages::outline_search::Bank};

/// A scene that has been blurred and halved.
pub(super) trait ScenePyramid {
    /// Finds the edges of a level, unless they were the last to be found, and counts them.
    fn edges(&mut self, level: usize) -> Result<usize>;

    /// Sets `hits` to those of a bank among the edges that were found last.
    fn coarse_search(&mut self, search_grid: SearchGrid, bank: &Bank, hits: &mut Vec<Hit>) -> Result<()>;

    /// Refines each pose in place.
    fn refine_poses(&mut self, stage: &IcpStage, params: IcpParams, refined: &mut [IcpResult]) -> Result<()>;
}
