//! The search for eyes as GPU launches, each of which takes a whole group of images of one size.

use houghly_kernels::{
    iris::{
        eye::FitEyes,
        pyramid::{Halve, PyramidLayout},
        rings::{DeviceOrientations, Gather, GradientScale, Orient, cells, padded},
    },
    pixels::{Grey, Pixels},
    plane::DevicePlane,
    simt::Span,
};

use super::{
    IrisTask,
    candidates::{searched_layers, tiles_per_image},
    rounds::Rounds,
    score::Eye,
};
use crate::{
    Memory, Result, SampleType,
    allocate::Grow,
    cpu::{Cpu, grey::fill_rows},
    gpu::{
        buffer::{Buffer, Table},
        queue::GpuQueue,
        transfer::fill_planes,
    },
};

#[derive(Default)]
pub(crate) struct Scratch {
    /// Images or a mask, as they come from the host.
    bytes: Buffer,
    pub(super) levels: Buffer,
    typical: Buffer,
    angles: Buffer,
    weights: Buffer,
    keys: Buffer,
    candidates: Buffer,
    eyes: Buffer,
    pub(super) directions: Table,
}

/// The best eye of each image.
pub(super) fn search(
    cpu: Cpu,
    queue: &mut GpuQueue,
    scratch: &mut Scratch,
    tasks: &[IrisTask],
    layout: PyramidLayout,
    rounds: &mut Rounds,
) -> Result<Vec<Option<Eye>>> {
    let levels = scratch.levels.get(queue, layout.pixels())?;
    load(cpu, queue, tasks, layout, &mut scratch.bytes, levels)?;
    (1..layout.layers).try_for_each(|layer| queue.launch(Halve { levels, layout, layer }))?;

    let tiles_per_image = tiles_per_image(layout);
    let keys = scratch.keys.get(queue, 2 * tasks.len() * tiles_per_image)?;
    queue.zero(keys)?;
    // The largest layer comes first, so no buffer grows while it is in use.
    for (layer, range) in searched_layers(layout) {
        let [width, height] = padded(layout.size(layer));
        let len = tasks.len() * width as usize * height as usize;
        let (angles, weights) = (scratch.angles.get(queue, len)?, scratch.weights.get(queue, len)?);
        let orientations = DeviceOrientations { angles, weights, layout, layer };
        let [across, down] = cells(layout.size(layer));
        let typical = scratch.typical.get(queue, tasks.len() * (across * down) as usize)?;
        queue.launch(GradientScale { levels, typical, layout, layer })?;
        queue.launch(Orient { levels, typical, orientations })?;
        queue.launch(Gather {
            orientations,
            keys,
            first_tile: range.start as u32,
            tiles_per_image: tiles_per_image as u32,
        })?;
    }

    rounds.keys.clear();
    rounds.keys.extend_or_unwind(queue.download(keys)?.as_chunks().0.iter().copied());
    rounds.best_eyes(tasks, layout, |picked, found| {
        let (candidates, eyes) = (scratch.candidates.copy_of(queue, picked)?, scratch.eyes.get(queue, picked.len())?);
        queue.launch(FitEyes { levels, candidates, eyes, layout })?;
        found.copy_from_slice(queue.download(eyes)?);
        Ok(())
    })
}

/// Fills the first layer of each image.
fn load(
    cpu: Cpu,
    queue: &mut GpuQueue,
    tasks: &[IrisTask],
    layout: PyramidLayout,
    bytes: &mut Buffer,
    levels: Span<f32>,
) -> Result<()> {
    let (columns, rows) = (layout.width as usize, layout.height as usize);
    let planes = |first: usize, count: usize| DevicePlane {
        levels: levels.part(first * layout.area(0), count * layout.area(0)),
        width: layout.width,
        height: (count * rows) as u32,
        stride: columns,
    };
    let is_host_bytes = |IrisTask { image, mask, .. }: &IrisTask| {
        image.memory() == Memory::Host && image.layout().sample == SampleType::U8 && mask.is_none()
    };
    if !tasks.iter().all(is_host_bytes) {
        let sources = Vec::from_iter(tasks.iter().map(|task| (task.image, task.mask)));
        return fill_planes(
            cpu,
            queue,
            &sources,
            &Vec::from_iter((0..tasks.len()).map(|index| planes(index, 1))),
            bytes,
        );
    }
    // They cross the bus as one tall image, at a byte to a pixel.
    let plane = planes(0, tasks.len());
    let (bytes, share) = (bytes.get::<u8>(queue, plane.levels.len())?, cpu.team.share(rows, 0.15 * columns as f64));
    queue.upload_rows(cpu.team, bytes, [columns, share], |y, row| {
        fill_rows(cpu, &tasks[y / rows].image, None, y % rows, row, columns);
    })?;
    let (strides, size) = ([columns as isize, 1, 1], [plane.width, plane.height]);
    // SAFETY: the buffer holds these rows, and outlives the kernel.
    let image = unsafe { Pixels::new(bytes.address(), strides, size, false, SampleType::U8) };
    queue.launch(Grey { image, mask: Pixels::NONE, plane })
}
