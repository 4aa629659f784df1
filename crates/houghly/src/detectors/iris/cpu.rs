//! The search for an eye on the CPU.

use std::slice;

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::iris::{
    eye::{Candidate, EyeFit, fit_eye},
    params::CELL,
    pyramid::{Layer, Pyramid, PyramidLayout, halve},
    rings::{MAX_RING_RADIUS, Orientations, TILE, orient_run, padded, tile_key, tiles, typical_gradient},
    workgroup::Serial,
};

use super::{
    IrisTask,
    candidates::{TileKeys, searched_layers, tiles_per_image},
    rounds::Rounds,
    score::Eye,
};
use crate::{
    Result,
    allocate::Grow,
    cpu::{Cpu, Store, grey::fill_rows, vectorized},
};

const LANES: usize = TILE[0] as usize;
const MARGIN: usize = MAX_RING_RADIUS as usize;
const FIT_NANOSECONDS: f64 = 25_000.0;
const ORIENT_NANOSECONDS: f64 = 2.0;

#[derive(Default)]
pub(super) struct Scratch {
    levels: Store,
    angles: Store,
    weights: Store,
}

/// The best eye of one image.
pub(super) fn search(
    cpu: Cpu,
    scratch: &mut Scratch,
    task: &IrisTask,
    layout: PyramidLayout,
    rounds: &mut Rounds,
) -> Result<Vec<Option<Eye>>> {
    let levels = scratch.levels.get(layout.pixels());
    build_pyramid(cpu, task, layout, levels);
    let pyramid = Pyramid { layout, levels, image: 0 };

    rounds.keys.clear();
    rounds.keys.extend_or_unwind((0..tiles_per_image(layout)).map(|_| [0; 2]));
    for (layer, range) in searched_layers(layout) {
        // The last vector of a row may run past the last row.
        let [width, height] = padded(layout.size(layer));
        let len = width as usize * height as usize + LANES;
        let (layer, angles, weights) = (pyramid.layer(layer), scratch.angles.get(len), scratch.weights.get(len));
        orient(cpu, &layer, angles, weights);
        gather(cpu, Orientations { angles, weights, width }, layer.size(), &mut rounds.keys[range]);
    }

    rounds.best_eyes(slice::from_ref(task), layout, |candidates, eyes| {
        let team = cpu.team.for_work(FIT_NANOSECONDS * candidates.len() as f64);
        team.for_each(candidates.iter().zip(eyes), |(candidate, eye)| {
            *eye = vectorized!(cpu, fit_serially(&pyramid, candidate))
        });
        Ok(())
    })
}

fn build_pyramid(cpu: Cpu, task: &IrisTask, layout: PyramidLayout, levels: &mut [f32]) {
    let (mut finer, mut rest) = levels.split_at_mut(layout.area(0));
    let mut finer_width = layout.width as usize;
    let rows = cpu.team.share(layout.height as usize, 0.2 * finer_width as f64);
    cpu.team.for_each(finer.chunks_mut(rows * finer_width).enumerate(), |(index, band)| {
        fill_rows(cpu, &task.image, task.mask.as_ref(), index * rows, band, finer_width);
    });
    for layer in 1..layout.layers {
        let coarser = rest.split_off_mut(..layout.area(layer)).expect("room for each layer");
        let [width, height] = layout.size(layer).map(|side| side as usize);
        let rows = cpu.team.share(height, 0.4 * width as f64);
        let bands = finer.chunks(2 * rows * finer_width).zip(coarser.chunks_mut(rows * width));
        cpu.team.for_each(bands, |(from, to)| vectorized!(cpu, halve_rows(from, finer_width, to)));
        (finer, finer_width) = (coarser, width);
    }
}

#[simd]
fn halve_rows<S: Simd>(_: S, from: &[f32], width: usize, to: &mut [f32]) {
    for (pair, row) in from.chunks_exact(2 * width).zip(to.chunks_exact_mut(width / 2)) {
        let (upper, lower) = pair.split_at(width);
        for ((level, &upper), &lower) in row.iter_mut().zip(upper.as_chunks().0).zip(lower.as_chunks().0) {
            *level = halve(upper, lower);
        }
    }
}

fn orient(cpu: Cpu, layer: &Layer, angles: &mut [u8], weights: &mut [u8]) {
    let [width, height] = layer.size().map(|side| side as usize);
    let stride = padded(layer.size())[0] as usize;
    let (inner, len) = (stride * (MARGIN + 1)..stride * (MARGIN + height - 1), CELL as usize * stride);
    weights.fill(0);
    let bands = angles[inner.clone()].chunks_mut(len).zip(weights[inner].chunks_mut(len));
    cpu.team
        .for_work(ORIENT_NANOSECONDS * (width * height) as f64)
        .for_each(bands.enumerate(), |(row, (angles, weights))| {
            vectorized!(cpu, orient_cells(layer, row as u32, angles, weights))
        });
}

/// Sets the orientations of a row of cells.
#[simd]
fn orient_cells<S: Simd>(_: S, layer: &Layer, row: u32, angles: &mut [u8], weights: &mut [u8]) {
    let (width, stride) = (layer.size()[0] as usize, padded(layer.size())[0] as usize);
    for (column, left) in (0..).zip((1..width - 1).step_by(CELL as usize)) {
        let typical = typical_gradient(layer, [column, row]);
        let run = MARGIN + left..MARGIN + (left + CELL as usize).min(width - 1);
        for (y, (angles, weights)) in (1 + row * CELL..).zip(angles.chunks_mut(stride).zip(weights.chunks_mut(stride)))
        {
            orient_run(layer, [left as u32, y], typical, &mut angles[run.clone()], &mut weights[run.clone()]);
        }
    }
}

fn gather(cpu: Cpu, orientations: Orientations, size: [u32; 2], keys: &mut [TileKeys]) {
    let [across, down] = tiles(size).map(|count| count as usize);
    let share = cpu.team.share(down, f64::from(TILE[1] * size[0]));
    cpu.team.for_each(keys.chunks_mut(share * across).enumerate(), |(index, band)| {
        for (row, keys) in (index * share..).zip(band.chunks_mut(across)) {
            vectorized!(cpu, gather_tiles(orientations, size, row as u32 * TILE[1], keys));
        }
    });
}

/// Sets the keys of the row of tiles that begins at row `top`.
#[simd]
fn gather_tiles<S: Simd>(_: S, orientations: Orientations, [width, height]: [u32; 2], top: u32, keys: &mut [TileKeys]) {
    for (tile, keys) in (0..).zip(keys) {
        let (left, mut best) = (tile * TILE[0], [[0; LANES]; 2]);
        for y in top..(top + TILE[1]).min(height) {
            let rings = orientations.best_rings::<LANES>([left, y]);
            for (best, rings) in best.iter_mut().zip(&rings) {
                for lane in 0..LANES {
                    best[lane] = best[lane].max(tile_key(rings[lane], [lane as u32, y]));
                }
            }
        }
        for (key, best) in keys.iter_mut().zip(&best) {
            *key = best[..LANES.min((width - left) as usize)].iter().fold(0, |most, &key| most.max(key));
        }
    }
}

#[simd]
fn fit_serially<S: Simd>(_: S, pyramid: &Pyramid, candidate: &Candidate) -> EyeFit {
    fit_eye(&Serial::default(), pyramid, candidate).unwrap_or_default()
}
