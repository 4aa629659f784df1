//! The pupil and the iris of an eye: the use to which Askari et al. put their circle transform.
//!
//! pyramid -> rings at every scale -> NMS -> two ellipses fitted from each candidate -> a score -> the best

mod candidates;
mod cpu;
mod declaration;
pub(crate) mod gpu;
mod options;
mod params;
mod rounds;
mod score;
#[cfg(test)]
mod tests;
mod unwrap;
mod weights;

use bytemuck::{Pod, Zeroable};
use houghly_kernels::iris::pyramid::{MIN_SIDE, PyramidLayout};
pub use options::IrisOptions;
use params::*;
use score::Eye;
pub use unwrap::UnwrapOptions;

use crate::{
    Engine, Error, Image, Result, Scene,
    cpu::Store,
    engine::{Cost, Task, Worker},
    error::require,
    rows::ellipse_fields,
    scene::Extent,
    stages::select::Selection,
};

/// The two ellipses of an eye. They need not share a centre. The iris's fields are NaN if only the pupil shows.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Iris {
    /// The column of the pupil's centre.
    pub pupil_x: f64,
    /// Its row.
    pub pupil_y: f64,
    /// The mean of the pupil's semi-axes.
    pub pupil_r: f64,
    /// The column of the centre of the iris's outer edge.
    #[cfg_attr(feature = "serde", serde(with = "nan_as_none"))]
    pub iris_x: f64,
    /// Its row.
    #[cfg_attr(feature = "serde", serde(with = "nan_as_none"))]
    pub iris_y: f64,
    /// The mean of that edge's semi-axes.
    #[cfg_attr(feature = "serde", serde(with = "nan_as_none"))]
    pub iris_r: f64,
    /// From 0 to 1: how much it looks like an eye, and how well the ellipses fit.
    pub score: f64,
    /// The pupil's longer semi-axis.
    pub pupil_a: f64,
    /// Its shorter one.
    pub pupil_b: f64,
    /// The direction of the longer, counter-clockwise on screen, from 0 to below 180.
    pub pupil_angle_deg: f64,
    /// The iris's longer semi-axis.
    #[cfg_attr(feature = "serde", serde(with = "nan_as_none"))]
    pub iris_a: f64,
    /// Its shorter one.
    #[cfg_attr(feature = "serde", serde(with = "nan_as_none"))]
    pub iris_b: f64,
    /// The direction of the longer.
    #[cfg_attr(feature = "serde", serde(with = "nan_as_none"))]
    pub iris_angle_deg: f64,
}

/// JSON has no NaN, so a field that was not seen is written and read as none.
#[cfg(feature = "serde")]
mod nan_as_none {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(field: &f64, out: S) -> Result<S::Ok, S::Error> {
        Some(field).filter(|field| !field.is_nan()).serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<f64, D::Error> {
        Ok(Option::deserialize(from)?.unwrap_or(f64::NAN))
    }
}

impl Iris {
    /// An eye of two ellipses, each as `[x, y, a, b, angle_deg]`, such as one to unwrap that was found by other means.
    pub fn new(pupil: [f64; 5], iris: [f64; 5], score: f64) -> Self {
        let [pupil_x, pupil_y, pupil_a, pupil_b, pupil_angle_deg] = pupil;
        let [iris_x, iris_y, iris_a, iris_b, iris_angle_deg] = iris;
        let (pupil_r, iris_r) = (pupil_a.midpoint(pupil_b), iris_a.midpoint(iris_b));
        Self {
            pupil_x,
            pupil_y,
            pupil_r,
            iris_x,
            iris_y,
            iris_r,
            score,
            pupil_a,
            pupil_b,
            pupil_angle_deg,
            iris_a,
            iris_b,
            iris_angle_deg,
        }
    }

    /// The pupil and the iris, as [`new`](Self::new) takes them.
    fn ellipses(&self) -> [[f64; 5]; 2] {
        [
            [self.pupil_x, self.pupil_y, self.pupil_a, self.pupil_b, self.pupil_angle_deg],
            [self.iris_x, self.iris_y, self.iris_a, self.iris_b, self.iris_angle_deg],
        ]
    }
}

impl Engine {
    /// The clearest eye of an image, if it has one: a dark or a bright pupil, and its iris if that shows.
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
        self.run_batch(jobs, |(scene, options)| IrisTask::new(*scene, options))
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    cpu: cpu::Scratch,
    rounds: rounds::Rounds,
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

    fn leniency(&self) -> f32 {
        (self.options.sensitivity as f32).sqrt()
    }

    fn least_score(&self) -> f32 {
        MIN_SCORE / self.leniency()
    }

    /// The row of an eye, if it is wanted.
    fn report(&self, eye: Eye) -> Option<Iris> {
        let [pupil, iris] =
            [Some(eye.pupil), eye.iris].map(|rim| rim.map_or([f64::NAN; 5], |rim| ellipse_fields(rim.into())));
        let best = Iris::new(pupil, iris, eye.score.into());
        Selection { min_score: self.options.min_score, limit: self.options.limit }.first([best], |row| row.score).pop()
    }
}

/// The best eye of each of some images of one size.
fn search(tasks: &[IrisTask], Worker { cpu, host, gpu }: &mut Worker) -> Result<Vec<Option<Eye>>> {
    let Scratch { cpu: scratch, rounds, .. } = host.get();
    let layout = PyramidLayout::new(tasks[0].extent.size, tasks.len() as u32);
    match gpu {
        _ if layout.width.min(layout.height) < MIN_SIDE => Ok(vec![None; tasks.len()]),
        Some((queue, scratch)) => gpu::search(*cpu, queue, scratch.get(), tasks, layout, rounds),
        None => cpu::search(*cpu, scratch, &tasks[0], layout, rounds),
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
        // A brown iris is lightest in red, and an eye that differs from its surroundings only in colour is dark in
        // at least one channel.
        for channel in 0..3 {
            let is_wanted = |&at: &usize| eyes[at].is_none_or(|eye: Eye| channel == 0 && !eye.is_sure());
            let wanted =
                Vec::from_iter((0..tasks.len()).filter(|&at| tasks[at].image.layout().channels >= 3).filter(is_wanted));
            if wanted.is_empty() {
                break;
            }
            let in_channel = |&at: &usize| Some(Self { image: tasks[at].image.channel(channel)?, ..tasks[at] });
            for (&at, eye) in
                wanted.iter().zip(search(&Vec::from_iter(wanted.iter().filter_map(in_channel)), &mut worker)?)
            {
                eyes[at] = eye.into_iter().chain(eyes[at]).reduce(Eye::better);
            }
        }
        Ok(tasks.iter().zip(eyes).map(|(task, eye)| task.report(eye?)).collect())
    }
}
