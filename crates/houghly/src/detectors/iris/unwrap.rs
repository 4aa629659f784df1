//! The ring of an iris as a rectangle.

use std::f64::consts::TAU;

use houghly_kernels::iris::{
    sheet::{RubberSheet, Unwrap},
    stretched_circle::StretchedCircle,
};

use super::Iris;
use crate::{
    Engine, Error, Grey, Image, Memory, Result, SampleType,
    allocate::{self, Collect},
    engine::{Cost, Task, Worker},
    error::require,
    options::options,
    scene::Extent,
};

const MAX_SHEET_PIXELS: u64 = 1 << 26;

options! {
    /// The size of an unwrapped iris.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
    pub struct UnwrapOptions {
        /// The rectangle's columns, which go counter-clockwise from the right.
        pub width: usize,
        /// Its rows, which go from the pupil outwards.
        pub height: usize,
    }
}

impl Default for UnwrapOptions {
    fn default() -> Self {
        Self { width: 512, height: 64 }
    }
}

impl UnwrapOptions {
    /// Fails if the rectangle is empty, or has more than 2^26 pixels.
    pub fn check(&self) -> Result<()> {
        require!(self.width > 0, "width", "it must be at least 1");
        require!(self.height > 0, "height", "it must be at least 1");
        let pixels = (self.width as u64).saturating_mul(self.height as u64);
        Error::check_size("width times height", pixels, MAX_SHEET_PIXELS, "pixels")
    }
}

impl Engine {
    /// The grey levels between the two ellipses of `row`, stretched to a rectangle: Daugman's rubber sheet.
    ///
    /// Column 0 points right, and the columns go counter-clockwise on screen. Row 0 borders the pupil and the
    /// last row the iris's outer edge. Points outside the image are 0 in bytes and NaN in floats.
    /// Each ellipse has its size from `*_r`, and its shape from `*_a`, `*_b` and `*_angle_deg`. A row with no iris fails.
    ///
    /// ```
    /// use houghly::{Device, Engine, Grey, Image, Iris, UnwrapOptions};
    ///
    /// // Each pixel's level is its column.
    /// let pixels: Vec<u8> = (0..100 * 100).map(|i| (i % 100) as u8).collect();
    /// let row = Iris::new([50.0, 50.0, 10.0, 10.0, 0.0], [50.0, 50.0, 30.0, 20.0, 0.0], 1.0);
    /// let (image, size) = (Image::new(&pixels, 100, 100, 1)?, UnwrapOptions { width: 4, height: 1 });
    /// assert_eq!(Engine::new(Device::Auto)?.unwrap_iris(image, &row, &size)?, Grey::U8(vec![70, 50, 30, 50]));
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn unwrap_iris(&self, image: Image, row: &Iris, options: &UnwrapOptions) -> Result<Grey> {
        self.run_one(UnwrapTask::new(image, row, options))
    }

    /// Many [`unwrap_iris`](Self::unwrap_iris) calls at once. One that fails does not affect the rest.
    pub fn unwrap_iris_batch(&self, jobs: &[(Image, Iris, UnwrapOptions)]) -> Vec<Result<Grey>> {
        self.run(jobs.iter().map(|(image, row, options)| UnwrapTask::new(*image, row, options)))
    }
}

#[derive(Clone, Copy)]
struct UnwrapTask<'a> {
    image: Image<'a>,
    sheet: RubberSheet<'a>,
    columns: usize,
}

impl<'a> UnwrapTask<'a> {
    fn new(image: Image<'a>, row: &Iris, options: &UnwrapOptions) -> Result<Self> {
        options.check()?;
        let Iris { pupil_r, iris_r, .. } = *row;
        require!(!iris_r.is_nan(), "row", "only its pupil was seen, so it has no iris to unwrap");
        let [pupil, iris] = row.ellipses();
        let (pupil, iris) = (stretched_circle(pupil, pupil_r), stretched_circle(iris, iris_r));
        let is_sound =
            |ellipse: &StretchedCircle| (ellipse.x + ellipse.y + ellipse.r).is_finite() && ellipse.flatness() < 1.0;
        require!(is_sound(&pupil) && is_sound(&iris), "row", "its fields must be finite, and its semi-axes positive");
        require!((0.0..iris_r).contains(&pupil_r), "row", "pupil_r {pupil_r} is not from 0 to below iris_r {iris_r}");
        let sheet = RubberSheet { image: image.pixels(), size: image.size(), pupil, iris, rows: options.height as u32 };
        Ok(Self { image, sheet, columns: options.width })
    }
}

fn stretched_circle([x, y, a, b, angle_deg]: [f64; 5], r: f64) -> StretchedCircle {
    let (flatness, (sin, cos)) =
        (if a == b { 0.0 } else { (a - b) / (a + b) }, libm::sincos(-2.0 * angle_deg.to_radians()));
    StretchedCircle {
        x: x as f32,
        y: y as f32,
        r: r as f32,
        stretch: [(flatness * cos) as f32, (flatness * sin) as f32],
    }
}

impl Task for UnwrapTask<'_> {
    type Output = Grey;

    fn extent(&self) -> Extent {
        Extent { size: self.image.size(), memory: self.image.memory() }
    }

    /// An image is read where it lies, as sending it costs more than unwrapping. So a GPU saves nothing.
    fn cost(&self) -> Cost {
        let time = 8.0 * self.columns as f64 * f64::from(self.sheet.rows);
        Cost { cpu: time, gpu: time }
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<Grey>> {
        let (Self { image, sheet, columns }, host) = (tasks[0], host.get::<super::Scratch>());
        let directions = &mut host.directions;
        if directions.len() != columns {
            let turns = (0..columns).map(|column| libm::sincos(TAU * column as f64 / columns as f64));
            *directions = turns.map(|(sin, cos)| [cos as f32, -sin as f32]).collect_or_unwind();
        }
        let len = columns * sheet.rows as usize;
        let levels: &[f32] = match gpu.filter(|_| image.memory() != Memory::Host) {
            Some((queue, scratch)) => {
                let scratch = scratch.get::<super::gpu::Scratch>();
                let (directions, levels) =
                    (scratch.directions.set(queue, directions)?, scratch.levels.get(queue, len)?);
                queue.launch(Unwrap { sheet, directions, levels })?;
                queue.download(levels)?
            }
            None => {
                let levels = host.sheet.get(len);
                let team = cpu.team.for_work(tasks[0].cost().cpu);
                team.for_each(levels.chunks_mut(columns).enumerate(), |(row, levels)| {
                    levels.iter_mut().zip(&*directions).for_each(|(level, &to)| *level = sheet.level(to, row as u32));
                });
                levels
            }
        };
        Ok(vec![match image.layout().sample {
            // The cast makes 0 of NaN.
            SampleType::U8 => Grey::U8(levels.iter().map(|level| (level + 0.5) as u8).collect_or_unwind()),
            _ => Grey::F32(allocate::copied(levels)),
        }])
    }
}
