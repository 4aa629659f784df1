//! Taking what is needed from a frame, wherever it is, as the engine runs it.

use super::{motions::FrameCopy, shrink::shrink, sketch::Sketch, thumbnail::Thumbnail};
use crate::stages::edges;
use crate::{
    EdgeOptions, Memory, Result, Scene,
    engine::{Cost, Task, Worker},
    error::require,
    level_range::LevelRange,
    scene::Extent,
    stages::edges::{
        gpu::fetch_any_plane,
        plan::{ByLevel, with_plane},
    },
};

/// What a frame gives.
pub(super) struct FrameFeatures {
    pub thumbnail: Thumbnail,
    pub sketch: Sketch,
    /// Its levels, unless the type of the samples tells black and white, or it is wholly masked.
    pub range: Option<LevelRange>,
    pub copy: Option<FrameCopy>,
}

/// A checked frame.
pub(super) struct FeatureTask<'a> {
    scene: Scene<'a>,
    extent: Extent,
    wants_copy: bool,
}

impl<'a> FeatureTask<'a> {
    pub fn new(scene: Scene<'a>, wants_copy: bool) -> Result<Self> {
        require!(scene.image.is_some() && scene.edges.is_none(), "frames", "a frame is an image, with no edge map");
        Ok(Self { scene, extent: scene.check()?, wants_copy })
    }
}

impl Task for FeatureTask<'_> {
    type Output = FrameFeatures;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        // The work is done on the host either way, and is no reason to start a GPU.
        Cost { cpu: 0.0, gpu: 0.0 }
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<FrameFeatures>> {
        let Self { scene, extent, wants_copy } = &tasks[0];
        let plan = EdgeOptions { sigma: 0.0, ..EdgeOptions::default() }.plan()?;
        let host = host.get::<edges::cpu::Scratch>();
        let plane = match gpu.filter(|_| extent.memory != Memory::Host) {
            None => host.planes.smooth(cpu, scene, &plan),
            Some((queue, scratch)) => {
                let plane = scratch.get::<edges::gpu::Scratch>().planes.smooth(cpu, queue, scene, &plan)?;
                fetch_any_plane(queue, plane, &mut host.fetched)?
            }
        };
        let range = if let ByLevel::F32(plane) = plane {
            let width = plane.width() as usize;
            LevelRange::of(extent.pixels(), |at| plane.at((at % width) as i32, (at / width) as i32))
        } else {
            None
        };
        // Outliers become as bright or as dark as the rest gets, as they would in eight bits.
        let shaded = range.as_ref().filter(|range| range.is_shaded);
        let limits = shaded.map_or([f32::MIN, f32::MAX], |range| range.extremes.map(|level| level as f32));
        let thumbnail = with_plane!(plane, plane => shrink(cpu, &plane, limits));
        let (sketch, copy) = (thumbnail.sketch(), wants_copy.then(|| FrameCopy::new(plane)));
        Ok(vec![FrameFeatures { thumbnail, sketch, range, copy }])
    }
}
