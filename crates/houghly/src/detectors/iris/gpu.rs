//! The search for eyes as GPU launches, each of which takes a whole group of images of one size.

use houghly_kernels::{
    iris::{
        eye::{Eye, Grow, Seed},
        pyramid::{Halve, Stack},
        rings::{DeviceBearings, Gather, Gauge, Orient},
    },
    pixels::{Grey, Pixels},
    plane::DevicePlane,
    simt::Span,
};

use super::{
    IrisTask,
    seeds::{Sower, keys_per_image, searched_layers},
};
use crate::{
    Memory, Result, SampleType,
    cpu::{Cpu, grey::fill_rows},
    gpu::{
        buffer::{Buffer, Table},
        queue::GpuQueue,
        transfer::load_plane,
    },
};

#[derive(Default)]
pub(crate) struct Scratch {
    /// Images or a mask, as they come from the host.
    bytes: Buffer,
    pub(super) levels: Buffer,
    usual: Buffer,
    headings: Buffer,
    weights: Buffer,
    keys: Buffer,
    seeds: Buffer,
    eyes: Buffer,
    pub(super) directions: Table,
}

/// Gives the seeds of all the images, and sets `found` to what grows from them.
pub(super) fn search<'a>(
    cpu: Cpu,
    queue: &mut GpuQueue,
    scratch: &mut Scratch,
    tasks: &[IrisTask],
    stack: Stack,
    sower: &'a mut Sower,
    found: &mut Vec<Eye>,
) -> Result<&'a [Seed]> {
    let levels = scratch.levels.get(queue, stack.pixels())?;
    load(cpu, queue, tasks, stack, &mut scratch.bytes, levels)?;
    (1..stack.layers).try_for_each(|layer| queue.launch(Halve { levels, stack, layer }))?;
    let usual = scratch.usual.get(queue, tasks.len() * stack.layers as usize)?;
    queue.launch(Gauge { levels, usual, stack })?;

    let keys_per_image = keys_per_image(stack);
    let keys = scratch.keys.get(queue, tasks.len() * keys_per_image)?;
    queue.zero(keys)?;
    // The largest layer comes first, so no buffer grows while it is in use.
    for (layer, range) in searched_layers(stack) {
        let len = tasks.len() * stack.area(layer);
        let (headings, weights) = (scratch.headings.get(queue, len)?, scratch.weights.get(queue, len)?);
        let bearings = DeviceBearings { headings, weights, stack, layer };
        queue.launch(Orient { levels, usual, bearings })?;
        queue.launch(Gather {
            bearings,
            keys,
            first_key: range.start as u32,
            keys_per_image: keys_per_image as u32,
        })?;
    }

    let sown = sower.sow(tasks, stack, queue.download(keys)?);
    found.clear();
    if !sown.is_empty() {
        let (seeds, eyes) = (scratch.seeds.copy_of(queue, sown)?, scratch.eyes.get(queue, sown.len())?);
        queue.launch(Grow { levels, seeds, eyes, stack })?;
        found.extend_from_slice(queue.download(eyes)?);
    }
    Ok(sown)
}

/// Fills the first layer of each image.
fn load(
    cpu: Cpu,
    queue: &mut GpuQueue,
    tasks: &[IrisTask],
    stack: Stack,
    bytes: &mut Buffer,
    levels: Span<f32>,
) -> Result<()> {
    let (columns, rows) = (stack.width as usize, stack.height as usize);
    let planes = |first: usize, count: usize| DevicePlane {
        levels: levels.part(first * stack.area(0), count * stack.area(0)),
        width: stack.width,
        height: (count * rows) as u32,
        stride: columns,
    };
    let is_host_bytes = |IrisTask { image, mask, .. }: &IrisTask| {
        image.memory() == Memory::Host && image.layout().sample == SampleType::U8 && mask.is_none()
    };
    if !tasks.iter().all(is_host_bytes) {
        return (tasks.iter().enumerate()).try_for_each(|(index, task)| {
            load_plane(cpu, queue, &task.image, task.mask.as_ref(), bytes, planes(index, 1))
        });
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
