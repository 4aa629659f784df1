//! Runs the searches of several scenes in step, so that their refinements share launches.
//!
//! What a search refines next depends on what it has found, so it is written for one scene, as a future. Each runs until
//! it asks for a refinement. The device then does all that have been asked for, and each goes on.

use std::{
    cell::Cell,
    future::poll_fn,
    mem,
    task::{Context, Poll, Waker},
};

use houghly_kernels::templates::icp::{IcpParams, IcpResult};

use super::{
    band::IcpStage,
    scene_pyramids::{Refinement, ScenePyramids},
};
use crate::Result;

/// Where one scene's search leaves what it asks for, and finds it done.
pub(super) struct Refiner<'t> {
    scene: usize,
    slot: Cell<Option<Refinement<'t>>>,
}

impl<'t> Refiner<'t> {
    pub fn for_each_of(scenes: usize) -> Vec<Self> {
        (0..scenes).map(|scene| Self { scene, slot: Cell::new(None) }).collect()
    }

    /// Refines each pose in place.
    pub async fn refine_poses(&self, stage: &'t IcpStage, params: IcpParams, poses: &mut Vec<IcpResult>) {
        if !poses.is_empty() {
            self.slot.set(Some(Refinement { scene: self.scene, stage, params, poses: mem::take(poses) }));
            let mut has_waited = false;
            poll_fn(|_| if mem::replace(&mut has_waited, true) { Poll::Ready(()) } else { Poll::Pending }).await;
            *poses = self.slot.take().expect("put back by `run`").poses;
        }
    }
}

/// Runs searches that wait for nothing but `refiners` to their ends.
pub(super) fn run(
    pyramids: &mut dyn ScenePyramids,
    refiners: &[Refiner],
    searches: impl Iterator<Item: Future<Output = ()>>,
) -> Result<()> {
    let (mut running, mut context) = (Vec::from_iter(searches.map(Box::pin)), Context::from_waker(Waker::noop()));
    loop {
        running.retain_mut(|search| search.as_mut().poll(&mut context).is_pending());
        if running.is_empty() {
            return Ok(());
        }
        let mut asked = Vec::from_iter(refiners.iter().filter_map(|refiner| refiner.slot.take()));
        pyramids.refine_poses(&mut asked)?;
        asked.into_iter().for_each(|done| refiners[done.scene].slot.set(Some(done)));
    }
}
