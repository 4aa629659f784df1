//! What searches ask of their scenes, on whichever device holds them.

use houghly_kernels::{
    outlines::{Hit, directions::SearchGrid},
    templates::icp::{IcpParams, IcpResult},
};

use super::band::IcpStage;
use crate::{Result, stages::outline_search::Bank};

/// Some poses in one scene, to be refined in place.
pub(super) struct Refinement<'t> {
    pub scene: usize,
    pub stage: &'t IcpStage,
    pub params: IcpParams,
    pub poses: Vec<IcpResult>,
}

/// Scenes that have been blurred and halved.
pub(super) trait ScenePyramids {
    /// Finds each one's edges at a level, unless they were the last to be found, and counts them.
    fn edges(&mut self, level: usize) -> Result<Vec<usize>>;

    /// Sets each one's `hits` to those of a bank among the edges that were found last.
    fn coarse_search(&mut self, grids: &[SearchGrid], bank: &Bank, hits: &mut [&mut Vec<Hit>]) -> Result<()>;

    /// It may change their order.
    fn refine_poses(&mut self, refinements: &mut [Refinement]) -> Result<()>;
}
