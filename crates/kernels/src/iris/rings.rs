//! Where a layer's gradients point outwards, or inwards, all round a small ring: the places that may be pupils.
//!
//! This is the gathering form of the circle transform, with three radii to a layer. Only directions
//! count, and strength up to a cap, so a dim pupil outvotes bright lashes and highlights.

use core::{f32::consts::SQRT_2, sync::atomic::Ordering::Relaxed};

use super::{
    params::*,
    pyramid::{Layer, Pyramid, PyramidLayout},
};
use crate::{
    math::nearest,
    simt::{Kernel, Shape, Span, Thread, unrolled},
};

/// The points of each ring from 0 to 45 degrees. Mirroring gives all sixteen.
const OCTANTS: [[[i32; 2]; 3]; 3] = [[[3, 0], [3, 1], [2, 2]], [[4, 0], [4, 2], [3, 3]], [[6, 0], [5, 2], [4, 4]]];
/// The mean radius of each ring.
pub const RADII: [f32; 3] = [3.04, 4.3, 5.6];
/// How far a ring reaches.
pub const MAX_RING_RADIUS: u32 = 6;
/// What a strong gradient gives that points straight out. Each 256th of a turn away takes one off.
const FULL_VOTE: f32 = 31.0;
/// The best ring is kept for each tile of this size.
pub const TILE: [u32; 2] = [32, 8];
/// A lower key stands for no ring.
pub const MIN_KEY: u32 = MIN_VOTES << 10;

#[inline(always)]
fn gradient(above: [f32; 3], level: [f32; 3], below: [f32; 3]) -> [f32; 2] {
    let (falling, rising) = (below[2] - above[0], above[2] - below[0]);
    [(falling + rising) + 2.0 * (level[2] - level[0]), (falling - rising) + 2.0 * (below[1] - above[1])]
}

/// The slope that two places share, if any: the minmod limiter. NaN shares none.
#[inline(always)]
fn shared(one: f32, other: f32) -> f32 {
    let gentler = if one.abs() < other.abs() { one } else { other };
    if ((one > 0.0) & (other > 0.0)) | ((one < 0.0) & (other < 0.0)) { gentler } else { 0.0 }
}

/// The gradient amid some levels, which are given by their offsets.
#[inline(always)]
fn gradient_amid(level: impl Fn(i32, i32) -> f32) -> [f32; 2] {
    let row = |down: i32| [level(-1, down), level(0, down), level(1, down)];
    gradient(row(-1), row(0), row(1))
}

/// The part of that gradient that belongs to a straight edge, such as a shadow's, which would turn a pupil's aside.
#[inline(always)]
fn straight_part(level: impl Fn(i32, i32) -> f32, [far, diagonal]: [i32; 2]) -> [f32; 2] {
    let slope = |[x, y]: [i32; 2], [right, down]: [i32; 2]| {
        let at = |x: i32, y: i32| level(x + right, y + down) - level(x - right, y - down);
        shared(at(x, y), at(-x, -y))
    };
    // The factors are those of Sobel's filter on an even slope.
    let (across, down) = (4.0 * slope([0, far], [1, 0]), 4.0 * slope([far, 0], [0, 1]));
    let (falling, rising) = (2.0 * slope([diagonal, -diagonal], [1, 1]), 2.0 * slope([diagonal, diagonal], [1, -1]));
    let is_diagonal = SQRT_2 * (falling.abs() + rising.abs()) > across.abs() + down.abs();
    [if is_diagonal { falling + rising } else { across }, if is_diagonal { falling - rising } else { down }]
}

/// Sets the orientations of a run of pixels from `(x, y)` on, none of them on the border.
#[inline(always)]
pub fn orient_run(layer: &Layer, [x, y]: [u32; 2], typical: f32, angles: &mut [u8], weights: &mut [u8]) {
    let ([width, height], len) = (layer.size(), angles.len().min(weights.len()));
    let has_room = |at: u32, side: u32| (at >= STRAIGHT_REACH[0] as u32) & (at + (STRAIGHT_REACH[0] as u32) < side);
    let reach = if has_room(y, height) { STRAIGHT_REACH } else { [0; 2] };
    let (first, furthest) = (y as usize * width as usize + x as usize, reach[0].max(1) as usize * width as usize + 1);
    assert!(first >= furthest && first + len + furthest <= layer.levels.len());
    for index in 0..len {
        // SAFETY: no offset is more than `furthest` pixels on or back, which was checked above.
        let level = |right: i32, down: i32| unsafe {
            *layer
                .levels
                .get_unchecked((first + index).wrapping_add_signed(down as isize * width as isize + right as isize))
        };
        let ([dx, dy], [less_x, less_y]) = (gradient_amid(level), straight_part(level, reach));
        let is_seen = has_room(y, height) & has_room(x + index as u32, width);
        let is_straight = is_seen & (less_x.abs() + less_y.abs() > MIN_STRAIGHT_GRADIENT * typical);
        let gradient = [if is_straight { dx - less_x } else { dx }, if is_straight { dy - less_y } else { dy }];
        (angles[index], weights[index]) = orientation(gradient, typical);
    }
}

/// Cells across and down a layer. They tile what lies inside its outermost pixels.
#[inline(always)]
pub fn cells([width, height]: [u32; 2]) -> [u32; 2] {
    [(width - 2).div_ceil(CELL), (height - 2).div_ceil(CELL)]
}

/// The median gradient of a cell, from a lattice of probes. A last cell is moved back into the layer.
#[inline(always)]
pub fn typical_gradient(layer: &Layer, cell: [u32; 2]) -> f32 {
    let along = |axis: usize, offset: u32| {
        let inner = layer.size()[axis] - 2;
        1 + (CELL * cell[axis]).min(inner.saturating_sub(CELL)) + offset * inner.min(CELL) / PROBES as u32
    };
    let (mut sizes, mut seen) = ([0.0; PROBES], 0);
    unrolled::<PROBES>(
        #[inline(always)]
        |probe| {
            let [x, y] = [along(0, (7 * probe as u32 + 3) % PROBES as u32), along(1, probe as u32)];
            let pixel =
                |right: i32, down: i32| y.wrapping_add_signed(down) * layer.size()[0] + x.wrapping_add_signed(right);
            let [dx, dy] = gradient_amid(|right, down| layer.levels[pixel(right, down) as usize]);
            sizes[probe] = dx.abs() + dy.abs();
            seen += u32::from(sizes[probe] < f32::INFINITY);
        },
    );
    // The greatest that no more than half are under. A masked probe is NaN, which fails every test.
    let mut median = 0.0;
    unrolled::<PROBES>(
        #[inline(always)]
        |probe| {
            let mut under = 0;
            unrolled::<PROBES>(
                #[inline(always)]
                |other| under += u32::from(sizes[other] < sizes[probe]),
            );
            median = if (2 * under <= seen) & (sizes[probe] > median) { sizes[probe] } else { median };
        },
    );
    median
}

/// The direction of a vector in 256ths of the way round a diamond: nearly its angle, and far cheaper.
#[inline(always)]
fn angle([x, y]: [f32; 2]) -> u8 {
    let half_turn = 64.0 - 64.0 * (x / (x.abs() + y.abs()));
    nearest(half_turn.copysign(y)) as u8
}

/// A gradient's angle, and the most that it can vote.
#[inline(always)]
fn orientation(gradient: [f32; 2], typical: f32) -> (u8, u8) {
    let size = gradient[0].abs() + gradient[1].abs();
    let share = size / (size + HALF_VOTE * typical);
    // A share that is NaN makes no vote, and then the angle does not matter.
    (angle(gradient), nearest(if share > 0.0 { FULL_VOTE * share } else { 0.0 }) as u8)
}

/// The size of a layer's orientations, which have a margin so that a ring may reach out of the image.
/// The margin before a row serves the row above too.
#[inline(always)]
pub fn padded([width, height]: [u32; 2]) -> [u32; 2] {
    [width + MAX_RING_RADIUS, height + 2 * MAX_RING_RADIUS + 1]
}

/// The orientations of a layer's pixels. Those on its border and in the margin have no weight.
#[derive(Clone, Copy)]
pub struct Orientations<'a> {
    pub angles: &'a [u8],
    pub weights: &'a [u8],
    /// With the margin.
    pub width: u32,
}

impl Orientations<'_> {
    /// For `N` centres from a pixel on, the votes of the best ring times four, plus which it is: for rings that are
    /// dark inside, and for those that are bright.
    #[inline(always)]
    pub fn best_rings<const N: usize>(&self, [x, y]: [u32; 2]) -> [[u16; N]; 2] {
        let (mut best, reach) = ([[0; N]; 2], MAX_RING_RADIUS as usize * (self.width as usize + 1));
        let index = reach + y as usize * self.width as usize + x as usize;
        assert!(index + reach + N <= self.angles.len().min(self.weights.len()));
        unrolled::<3>(
            #[inline(always)]
            |ring| {
                // Eight votes fit a byte.
                let (mut dark, mut bright) = ([[0u8; N]; 2], [[0u8; N]; 2]);
                unrolled::<16>(
                    #[inline(always)]
                    |point| {
                        let [dx, dy] = ring_point(ring, point);
                        let at = index.wrapping_add_signed(dy as isize * self.width as isize + dx as isize);
                        // SAFETY: no point is more than `MAX_RING_RADIUS` rows and columns away, which was checked above.
                        let (angles, weights) =
                            unsafe { (self.angles.get_unchecked(at..at + N), self.weights.get_unchecked(at..at + N)) };
                        let outwards = angle([dx as f32, dy as f32]);
                        for lane in 0..N {
                            let angle_error = (angles[lane].wrapping_sub(outwards) as i8).unsigned_abs();
                            dark[point / 8][lane] += weights[lane].saturating_sub(angle_error);
                            bright[point / 8][lane] += weights[lane].saturating_sub(128 - angle_error);
                        }
                    },
                );
                for lane in 0..N {
                    let key = |halves: &[[u8; N]; 2]| {
                        (u16::from(halves[0][lane]) + u16::from(halves[1][lane])) << 2 | ring as u16
                    };
                    best[0][lane] = best[0][lane].max(key(&dark));
                    best[1][lane] = best[1][lane].max(key(&bright));
                }
            },
        );
        best
    }
}

#[inline(always)]
fn ring_point(ring: usize, point: usize) -> [i32; 2] {
    let [x, y] = if point % 4 == 3 { [OCTANTS[ring][1][1], OCTANTS[ring][1][0]] } else { OCTANTS[ring][point % 4] };
    match point / 4 {
        0 => [x, y],
        1 => [-y, x],
        2 => [-x, -y],
        _ => [y, -x],
    }
}

/// What a tile keeps the greatest of: a result of [`Orientations::best_rings`], then its place in the tile.
#[inline(always)]
pub fn tile_key(ring: u16, [x, y]: [u32; 2]) -> u32 {
    u32::from(ring) << 8 | (y % TILE[1] * TILE[0] + x % TILE[0])
}

/// The votes, the ring and the place in its tile that a key stands for.
pub fn decode_key(key: u32) -> (u32, usize, [u32; 2]) {
    (key >> 10, (key >> 8 & 3) as usize, [key % TILE[0], key % 256 / TILE[0]])
}

/// Tiles across and down a layer.
#[inline(always)]
pub fn tiles([width, height]: [u32; 2]) -> [u32; 2] {
    [width.div_ceil(TILE[0]), height.div_ceil(TILE[1])]
}

/// Sets `typical` to the typical gradient of each cell of a layer, image by image.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct GradientScale<'a> {
    pub levels: Span<'a, f32>,
    pub typical: Span<'a, f32>,
    pub layout: PyramidLayout,
    pub layer: u32,
}

impl Kernel for GradientScale<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.typical.len() as u32, 32)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (Self { layout, layer, .. }, index) = (self, thread.global_index());
        if let Some(slot) = self.typical.cells(thread).get(index as usize) {
            let [across, down] = cells(layout.size(layer));
            let pyramid = Pyramid { layout, levels: self.levels.read(thread), image: index / (across * down) };
            slot.set(typical_gradient(&pyramid.layer(layer), [index % across, index / across % down]));
        }
    }
}

/// The orientations of one layer of each image, image by image.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct DeviceOrientations<'a> {
    pub angles: Span<'a, u8>,
    pub weights: Span<'a, u8>,
    pub layout: PyramidLayout,
    pub layer: u32,
}

/// Fills `orientations`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Orient<'a> {
    pub levels: Span<'a, f32>,
    pub typical: Span<'a, f32>,
    pub orientations: DeviceOrientations<'a>,
}

impl Kernel for Orient<'_> {
    fn shape(&self) -> Shape {
        let DeviceOrientations { layout, layer, .. } = self.orientations;
        let [width, height] = padded(layout.size(layer));
        Shape { blocks: [(width * height).div_ceil(256), layout.images], threads: 256, shared_words: 0 }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (DeviceOrientations { angles, weights, layout, layer }, image) = (self.orientations, thread.block()[1]);
        let ([width, height], index) = (padded(layout.size(layer)), thread.global_index());
        if index >= width * height {
            return;
        }
        let [x, y] = [(index % width).wrapping_sub(MAX_RING_RADIUS), (index / width).wrapping_sub(MAX_RING_RADIUS)];
        let levels = Pyramid { layout, levels: self.levels.read(thread), image }.layer(layer);
        let (mut angle, mut weight) = ([0], [0]);
        if (1..levels.size()[0] - 1).contains(&x) && (1..levels.size()[1] - 1).contains(&y) {
            let [across, down] = cells(levels.size());
            let cell = (image * down + (y - 1) / CELL) * across + (x - 1) / CELL;
            orient_run(&levels, [x, y], self.typical.read(thread)[cell as usize], &mut angle, &mut weight);
        }
        let index = (width * height) as usize * image as usize + index as usize;
        angles.cells(thread)[index].set(angle[0]);
        weights.cells(thread)[index].set(weight[0]);
    }
}

/// Raises the dark and the bright key of each of a layer's tiles, which begin at `first_tile` of each image's.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Gather<'a> {
    pub orientations: DeviceOrientations<'a>,
    pub keys: Span<'a, u32>,
    pub first_tile: u32,
    pub tiles_per_image: u32,
}

impl Kernel for Gather<'_> {
    fn shape(&self) -> Shape {
        self.orientations.layout.shape(self.orientations.layer)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (DeviceOrientations { angles, weights, layout, layer }, image) = (self.orientations, thread.block()[1]);
        let (Some([x, y]), [width, height]) = (layout.place(layer, thread), padded(layout.size(layer))) else { return };
        let first = (width * height) as usize * image as usize;
        let orientations =
            Orientations { angles: &angles.read(thread)[first..], weights: &weights.read(thread)[first..], width };
        let rings = orientations.best_rings::<1>([x, y]);
        let tile = y / TILE[1] * tiles(layout.size(layer))[0] + x / TILE[0];
        let first_key = 2 * (image * self.tiles_per_image + self.first_tile + tile) as usize;
        unrolled::<2>(
            #[inline(always)]
            |kind| {
                if let Some(key) = Some(tile_key(rings[kind][0], [x, y])).filter(|&key| key >= MIN_KEY) {
                    self.keys.atomics(thread)[first_key + kind].fetch_max(key, Relaxed);
                }
            },
        );
    }
}
