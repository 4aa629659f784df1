//! One call on one image.
//!
//! A shape needs a few thousand pixels, so sending an image to a GPU would cost more than measuring it. The work is the
//! CPU's, and of an image that is on a GPU only the part round the shapes is fetched.

use houghly_kernels::{
    pixels::{Component, Grey},
    plane::Plane,
    simt::TableEntry,
};

use super::{
    MeasureOptions, Measurement, Primitive,
    band::{Levels, Patch},
    calibration::View,
    curve::Curve,
    gauge::{Attempt, Gauge, Request, margin},
    params::MIN_INTEGER_CONTRAST,
};
use crate::{
    Image, Memory, Polarity, Result, SampleType, Scene,
    allocate::{self, Collect},
    cpu::{
        Cpu, Store,
        grey::{self, HostLevel},
    },
    engine::{Cost, Task, Worker},
    error::require,
    gpu::{
        buffer::Buffer,
        queue::GpuQueue,
        transfer::{Source, fetch_plane, fill_planes},
    },
    scene::Extent,
};

const SHAPE_NANOSECONDS: f64 = 25_000.0;
/// No image is this large, and sums of such lengths stay exact enough.
const MAX_COORDINATE: f64 = 1e9;

/// The first and the last column and row.
type Corners = [[i32; 2]; 2];

#[derive(Default)]
struct HostScratch {
    levels: Store,
    gauges: Vec<Gauge>,
}

#[derive(Default)]
struct GpuScratch {
    levels: Buffer,
    mask: Buffer,
}

pub(super) struct MeasureTask<'a> {
    image: Image<'a>,
    mask: Option<Image<'a>>,
    extent: Extent,
    shapes: &'a [Primitive],
    options: MeasureOptions,
}

impl<'a> MeasureTask<'a> {
    pub fn new(scene: Scene<'a>, shapes: &'a [Primitive], options: &MeasureOptions) -> Result<Self> {
        options.check()?;
        require!(scene.edges.is_none(), "edges", "measuring needs grey levels: give the image, and no edge map");
        let extent = scene.check()?;
        for (index, shape) in shapes.iter().enumerate() {
            shape.check().map_err(|cause| crate::Error::invalid("shapes", format!("number {index} {cause}")))?;
        }
        Ok(Self {
            image: scene.image.expect("a scene with no edges has one"),
            mask: scene.mask,
            extent,
            shapes,
            options: *options,
        })
    }

    /// The part of the image that a shape may look at, if there is any.
    fn corners(&self, shape: &Primitive) -> Option<Corners> {
        let half = match *shape {
            Primitive::Segment { x1, y1, x2, y2 } => [0.5 * (x2 - x1).abs(), 0.5 * (y2 - y1).abs()],
            Primitive::Circle { r, .. } => [r; 2],
            Primitive::Ellipse { a, b, .. } => [a.max(b); 2],
            Primitive::Point { .. } => return None,
        };
        let (centre, margin) = (shape.centre(), f64::from(margin(self.options.reach as f32)));
        let first = [0, 1].map(|axis| (centre[axis] - half[axis] - margin).max(0.0) as i32);
        let last =
            [0, 1].map(|axis| (centre[axis] + half[axis] + margin).min(f64::from(self.extent.size[axis] - 1)) as i32);
        (shape.values().all(f64::is_finite) && first[0] <= last[0] && first[1] <= last[1]).then_some([first, last])
    }

    fn measure(&self, Worker { cpu, host, gpu }: Worker) -> Result<Vec<Measurement>> {
        let (HostScratch { levels, gauges }, view) = (host.get(), View::new(&self.options.calibration));
        let mut gpu = gpu.filter(|_| self.extent.memory != Memory::Host).map(|(queue, scratch)| (queue, scratch.get()));
        let (signs, components): (&[f32], _) = match self.options.polarity {
            Some(Polarity::Bright) => (&[1.0], &Component::ALL[..1]),
            Some(Polarity::Dark) => (&[-1.0], &Component::ALL[..1]),
            None => (&[-1.0, 1.0], self.image.components()),
        };
        let sample = self.image.layout().sample;
        let is_graded = !matches!(sample, SampleType::Bool | SampleType::F16 | SampleType::F32 | SampleType::F64);
        let min_contrast = if is_graded { MIN_INTEGER_CONTRAST } else { 0.0 };
        let mut attempts: Vec<Option<Attempt>> = allocate::filled(None, self.shapes.len());
        for &component in components {
            let wanted =
                |shape, attempt: &Option<Attempt>| self.corners(shape).filter(|_| !Attempt::is_good(attempt.as_ref()));
            let all = self.shapes.iter().zip(&attempts).filter_map(|(shape, attempt)| wanted(shape, attempt));
            let Some([origin, last]) = all.reduce(union) else { break };
            let [left, top, width, height] =
                [origin[0], origin[1], last[0] - origin[0] + 1, last[1] - origin[1] + 1].map(|value| value as usize);
            let mask = self.mask.map(|mask| mask.crop(left, top, width, height)).transpose()?;
            let source = (self.image.read_as(component).crop(left, top, width, height)?, mask);
            let gpu = gpu.as_mut().map(|(queue, scratch)| (&mut **queue, &mut **scratch));
            let levels = match (sample, mask) {
                (SampleType::U8, None) => Levels::Bytes(host_plane(cpu, gpu, source, levels)?),
                _ => Levels::Floats(host_plane(cpu, gpu, source, levels)?),
            };
            let share = cpu.team.share(self.shapes.len(), SHAPE_NANOSECONDS);
            cpu.team.for_each_with(
                gauges,
                self.shapes.chunks(share).zip(attempts.chunks_mut(share)),
                |gauge, (shapes, attempts)| {
                    for (shape, attempt) in shapes.iter().zip(attempts) {
                        crate::checkpoint();
                        let (Some(corners), Some(curve)) = (wanted(shape, attempt), Curve::new(shape, view.as_ref()))
                        else {
                            continue;
                        };
                        let (patch, reach) = (Patch { levels, origin, corners }, self.options.reach as f32);
                        *attempt = Attempt::better(
                            *attempt,
                            gauge.measure(&Request { cpu, patch, reach, signs, min_contrast }, &curve),
                        );
                    }
                },
            );
        }
        let size = self.options.calibration.pixel_size();
        let rows = self.shapes.iter().zip(attempts).map(|(shape, attempt)| {
            attempt.map_or(Measurement::missing(shape), |attempt| attempt.measurement.scaled(size))
        });
        Ok(rows.collect_or_unwind())
    }
}

fn union([first, last]: Corners, [other_first, other_last]: Corners) -> Corners {
    [[0, 1].map(|axis| first[axis].min(other_first[axis])), [0, 1].map(|axis| last[axis].max(other_last[axis]))]
}

fn host_plane<'a, T: HostLevel>(
    cpu: Cpu,
    gpu: Option<(&mut GpuQueue, &mut GpuScratch)>,
    (image, mask): Source<'a>,
    store: &'a mut Store,
) -> Result<Plane<'a, T>>
where
    for<'b> Grey<'b, T>: TableEntry,
{
    let Some((queue, scratch)) = gpu else { return Ok(grey::plane(cpu, &image, mask.as_ref(), store)) };
    let planes = scratch.levels.planes(queue, [image.size()].into_iter())?;
    fill_planes(cpu, queue, &[(image, mask)], &planes, &mut scratch.mask)?;
    fetch_plane(queue, planes[0], store)
}

impl Primitive {
    /// Fails, with the end of a sentence about it, unless it can be measured. One that is NaN can: it is not found.
    pub fn check(&self) -> std::result::Result<(), &'static str> {
        match *self {
            Self::Point { .. } => Err("is a point, which has no edge: give a segment, a circle or an ellipse"),
            _ if self.values().any(|value| value.abs() > MAX_COORDINATE) => {
                Err("has a field that is over a billion pixels")
            }
            Self::Segment { x1, y1, x2, y2 } if (x1, y1) == (x2, y2) => Err("is a segment with both ends in one place"),
            Self::Circle { r, .. } if r <= 0.0 => Err("has a radius that is not positive"),
            Self::Ellipse { a, b, .. } if a <= 0.0 || b <= 0.0 => Err("has a semi-axis that is not positive"),
            _ => Ok(()),
        }
    }
}

impl Task for MeasureTask<'_> {
    type Output = Vec<Measurement>;

    fn extent(&self) -> Extent {
        self.extent
    }

    /// A GPU would save nothing, so the choice falls on the CPU.
    fn cost(&self) -> Cost {
        let cpu = SHAPE_NANOSECONDS * self.shapes.len() as f64;
        Cost { cpu, gpu: 100.0 * cpu }
    }

    fn run(tasks: &mut [Self], worker: Worker) -> Result<Vec<Self::Output>> {
        Ok(vec![tasks[0].measure(worker)?])
    }
}
