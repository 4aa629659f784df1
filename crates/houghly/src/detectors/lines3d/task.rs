//! One checked search of one cloud, as the engine runs it.

use super::{
    Line3dOptions, Lines3d, MAX_POINTS,
    cloud::Cloud,
    copies::merge_copies,
    extract,
    seeds::{self, Seeds},
    select, vote,
};
use crate::{
    Error, Memory, Result, allocate,
    engine::{Cost, Task, Worker},
    scene::Extent,
};

#[derive(Default)]
pub(crate) struct Scratch {
    cloud: Cloud,
    /// For each point given, the index of the one that stands for it and its copies.
    originals: Vec<u32>,
    /// A hash table of the points while the cloud is filled, and then the segment that has each.
    indices: Vec<u32>,
    seeds: seeds::Scratch,
}

pub(super) struct Line3dTask<'a> {
    points: &'a [[f64; 3]],
    options: Line3dOptions,
}

impl<'a> Line3dTask<'a> {
    pub fn new(points: &'a [[f64; 3]], options: &Line3dOptions) -> Result<Self> {
        options.check()?;
        Error::check_size("the cloud", points.len() as u64, MAX_POINTS as u64, "points")?;
        Ok(Self { points, options: *options })
    }
}

impl Task for Line3dTask<'_> {
    type Output = Lines3d;

    fn extent(&self) -> Extent {
        // A point is about as much work as this many pixels.
        Extent { size: [self.points.len() as u32, 256], memory: Memory::Host }
    }

    /// Only the votes count, as the rest is the host's work on either device.
    fn cost(&self) -> Cost {
        let points = self.points.len() as f64;
        let anchors = points / f64::from(seeds::anchor_spacing(self.points.len()));
        Cost { cpu: vote::ANCHOR_NANOSECONDS * anchors, gpu: 5e6 + 10.0 * points + 100.0 * anchors }
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, mut gpu }: Worker) -> Result<Vec<Lines3d>> {
        let (Self { points, options }, Scratch { cloud, originals, indices, seeds }) = (&tasks[0], host.get());
        cloud.fill(cpu.team, points, indices, originals);
        if cloud.points.is_empty() {
            return Ok(vec![Lines3d { lines: Vec::new(), labels: allocate::filled(-1, points.len()) }]);
        }
        merge_copies(cpu.team, cloud, originals, options.tolerance.unwrap_or(f64::INFINITY));

        let seeds = Seeds::from_votes(cpu.team, cloud, seeds, |cloud, anchors| match &mut gpu {
            Some((queue, scratch)) => vote::on_gpu(queue, scratch.get(), cloud, anchors),
            None => Ok(vote::on_cpu(cpu, cloud, anchors)),
        })?;
        let found = extract::extract(cpu.team, cloud, &seeds, points.len(), options, indices);
        Ok(vec![select::select(cloud, &found, originals, options)])
    }
}
