//! The pupil and the iris of an eye: the use to which Askari et al. put their circle transform.
//!
//! pyramid -> dark rings at every scale -> NMS -> two circles fitted from each candidate -> the best

mod candidates;
mod cpu;
mod declaration;
pub(crate) mod gpu;
mod options;
mod params;
#[cfg(test)]
mod tests;
mod unwrap;

use bytemuck::{Pod, Zeroable};
use houghly_kernels::iris::{
    eye::EyeFit,
    pyramid::{MIN_SIDE, PyramidLayout},
};
pub use options::IrisOptions;
use params::*;
pub use unwrap::UnwrapOptions;

use crate::{
    Engine, Error, Image, Result, Scene,
    cpu::Store,
    engine::{Cost, Task, Worker},
    error::require,
    scene::Extent,
    stages::select::Selection,
};

/// The two circles of an eye. They need not share a centre.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Iris {
    /// The column of the pupil's centre.
    pub pupil_x: f64,
    /// Its row.
    pub pupil_y: f64,
    /// The pupil's radius.
    pub pupil_r: f64,
    /// The column of the centre of the iris's outer edge.
    pub iris_x: f64,
    /// Its row.
    pub iris_y: f64,
    /// The radius of that edge.
    pub iris_r: f64,
    /// From 0 to 1: how much of the pupil's rim, and of the iris's left and right arcs, is clear to see.
    pub score: f64,
}

impl Engine {
    /// The clearest eye of an image, if it has one: a dark pupil in an iris that is darker than its sides.
    ///
    /// ```
    /// use houghly::{Device, Engine, Image, IrisOptions};
    ///
    /// let level = |x: f64, y: f64| match ((x - 82.0).hypot(y - 60.0), (x - 80.0).hypot(y - 60.0)) {
    ///     (..15.0, _) => 20u8,
    ///     (_, ..40.0) => 110,
    ///     _ => 220,
    /// };
    /// let pixels: Vec<u8> = (0..160 * 120).map(|i| level((i % 160).into(), (i / 160).into())).collect();
    /// let engine = Engine::new(Device::Auto)?;
    /// let eye = engine.iris(Image::new(&pixels, 160, 120, 1)?, &IrisOptions::default())?.expect("an eye");
    /// assert!((eye.pupil_x - 82.0).abs() < 0.2 && (eye.iris_r - 40.0).abs() < 0.2);
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn iris<'a>(&self, scene: impl Into<Scene<'a>>, options: &IrisOptions) -> Result<Option<Iris>> {
        self.run_one(IrisTask::new(scene.into(), options))
    }

    /// Many [`iris`](Self::iris) calls at once. One that fails does not affect the rest.
    pub fn iris_batch(&self, jobs: &[(Scene, IrisOptions)]) -> Vec<Result<Option<Iris>>> {
        self.run(jobs.iter().map(|(scene, options)| IrisTask::new(*scene, options)))
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    cpu: cpu::Scratch,
    picker: candidates::CandidatePicker,
    /// The direction of each column of the last unwrapped iris.
    directions: Vec<[f32; 2]>,
    sheet: Store,
}

#[derive(Clone, Copy)]
struct IrisTask<'a> {
    image: Image<'a>,
    mask: Option<Image<'a>>,
    extent: Extent,
    options: IrisOptions,
}

impl<'a> IrisTask<'a> {
    fn new(scene: Scene<'a>, options: &IrisOptions) -> Result<Self> {
        options.check()?;
        require!(scene.edges.is_none(), "edges", "an iris is found from grey levels, not from an edge map");
        let image = scene.image.ok_or_else(|| Error::invalid("image", "give an image"))?;
        Ok(Self { image, mask: scene.mask, extent: scene.check()?, options: *options })
    }

    /// The row of an eye, if it is wanted.
    fn report(&self, EyeFit { pupil, iris, score }: EyeFit) -> Option<Iris> {
        let [pupil_x, pupil_y, pupil_r, iris_x, iris_y, iris_r, score] =
            [pupil.x, pupil.y, pupil.r, iris.x, iris.y, iris.r, score].map(f64::from);
        let best = Iris { pupil_x, pupil_y, pupil_r, iris_x, iris_y, iris_r, score };
        Selection { min_score: self.options.min_score, limit: self.options.limit }.first([best], |row| row.score).pop()
    }
}

/// The best eye of each of some images of one size.
fn search(tasks: &[IrisTask], Worker { cpu, host, gpu }: &mut Worker) -> Result<Vec<Option<EyeFit>>> {
    let Scratch { cpu: scratch, picker, .. } = host.get();
    let layout = PyramidLayout::new(tasks[0].extent.size, tasks.len() as u32);
    match gpu {
        _ if layout.width.min(layout.height) < MIN_SIDE => Ok(vec![None; tasks.len()]),
        Some((queue, scratch)) => gpu::search(*cpu, queue, scratch.get(), tasks, layout, picker),
        None => cpu::search(*cpu, scratch, &tasks[0], layout, picker),
    }
}

impl Task for IrisTask<'_> {
    type Output = Option<Iris>;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        let pixels = self.extent.pixels() as f64;
        Cost { cpu: CALL_COST.cpu + PIXEL_COST.cpu * pixels, gpu: CALL_COST.gpu + PIXEL_COST.gpu * pixels }
    }

    fn joins(&self, other: &Self) -> bool {
        self.extent.size == other.extent.size
    }

    fn run(tasks: &mut [Self], mut worker: Worker) -> Result<Vec<Option<Iris>>> {
        let mut eyes = search(tasks, &mut worker)?;
        // An eye that differs from its surroundings only in colour is dark in at least one channel.
        let unseen =
            Vec::from_iter((0..tasks.len()).filter(|&at| eyes[at].is_none() && tasks[at].image.layout().channels >= 3));
        for channel in (0..3).filter(|_| !unseen.is_empty()) {
            let in_channel = |&at: &usize| Some(Self { image: tasks[at].image.channel(channel)?, ..tasks[at] });
            for (&at, eye) in
                unseen.iter().zip(search(&Vec::from_iter(unseen.iter().filter_map(in_channel)), &mut worker)?)
            {
                eyes[at] = eye.into_iter().chain(eyes[at]).max_by(|one, other| one.score.total_cmp(&other.score));
            }
        }
        Ok(tasks.iter().zip(eyes).map(|(task, eye)| task.report(eye?)).collect())
    }
}
