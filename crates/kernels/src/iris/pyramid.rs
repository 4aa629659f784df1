//! An image at every halving of its size. Masked pixels are NaN, and so is a sample that touches one.

use crate::{
    math::nearest,
    simt::{Kernel, Shape, Span, Thread},
};

/// The shortest side of a layer above the first: room for the largest ring and its gradients.
pub const MIN_SIDE: u32 = 15;

/// Where the layers of `images` pyramids of one size lie: all the first layers, then all the second.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PyramidLayout {
    pub width: u32,
    pub height: u32,
    pub images: u32,
    pub layers: u32,
}

impl PyramidLayout {
    pub fn new([width, height]: [u32; 2], images: u32) -> Self {
        Self { width, height, images, layers: 1 + (width.min(height) / MIN_SIDE).max(1).ilog2() }
    }

    #[inline(always)]
    pub fn size(&self, layer: u32) -> [u32; 2] {
        [self.width >> layer, self.height >> layer]
    }

    #[inline(always)]
    pub fn area(&self, layer: u32) -> usize {
        (self.width >> layer) as usize * (self.height >> layer) as usize
    }

    #[inline(always)]
    pub fn start(&self, layer: u32, image: u32) -> usize {
        let below: usize = (0..layer).map(|layer| self.area(layer)).sum();
        below * self.images as usize + self.area(layer) * image as usize
    }

    /// The pixels of all layers of all images.
    pub fn pixels(&self) -> usize {
        self.start(self.layers, 0)
    }

    /// A thread for each pixel of a layer, and a row of blocks for each image.
    pub fn shape(&self, layer: u32) -> Shape {
        Shape { blocks: [self.area(layer).div_ceil(256) as u32, self.images], threads: 256, shared_words: 0 }
    }

    /// The pixel of a thread of that shape, if it has one.
    #[inline(always)]
    pub fn place(&self, layer: u32, thread: &impl Thread) -> Option<[u32; 2]> {
        let ([width, height], index) = (self.size(layer), thread.global_index());
        (index / width < height).then_some([index % width, index / width])
    }
}

/// One image of a batch.
#[derive(Clone, Copy)]
pub struct Pyramid<'a> {
    pub layout: PyramidLayout,
    pub levels: &'a [f32],
    pub image: u32,
}

impl<'a> Pyramid<'a> {
    #[inline(always)]
    pub fn layer(&self, layer: u32) -> Layer<'a> {
        let levels = &self.levels[self.layout.start(layer, self.image)..][..self.layout.area(layer)];
        Layer { levels, size: self.layout.size(layer), scale: 1.0 / (1 << layer) as f32 }
    }

    /// The coarsest layer whose pixels are at most `pixel` wide, or else the first.
    #[inline(always)]
    pub fn layer_for(&self, pixel: f32) -> Layer<'a> {
        let exponent = (pixel.max(1.0).to_bits() >> 23) - 127;
        self.layer(exponent.min(self.layout.layers - 1))
    }
}

#[derive(Clone, Copy)]
pub struct Layer<'a> {
    pub(super) levels: &'a [f32],
    size: [u32; 2],
    scale: f32,
}

impl Layer<'_> {
    #[inline(always)]
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// The level at a point in the image's own coordinates, or NaN if that is outside.
    #[inline(always)]
    pub fn sample(&self, point: [f32; 2]) -> f32 {
        let (first, shares) = self.locate(point);
        let [upper, lower] = self.corners(first);
        bilinear(upper, lower, shares)
    }

    /// [`sample`](Self::sample) at `N` points, in steps of which a CPU can vectorize all but the loads.
    #[inline(always)]
    pub fn samples<const N: usize>(&self, point: impl Fn(usize) -> [f32; 2]) -> [f32; N] {
        let (mut firsts, mut across, mut down) = ([0; N], [0.0; N], [0.0; N]);
        for index in 0..N {
            (firsts[index], [across[index], down[index]]) = self.locate(point(index));
        }
        let (mut upper, mut lower, mut levels) = ([[0.0; 2]; N], [[0.0; 2]; N], [0.0; N]);
        for index in 0..N {
            [upper[index], lower[index]] = self.corners(firsts[index]);
        }
        for index in 0..N {
            levels[index] = bilinear(upper[index], lower[index], [across[index], down[index]]);
        }
        levels
    }

    /// The first of the four pixels round a point, and how far the point is across and down from it.
    #[inline(always)]
    fn locate(&self, [x, y]: [f32; 2]) -> (u32, [f32; 2]) {
        let ([width, height], shift) = (self.size, 0.5 * self.scale - 0.5);
        let (x, y) = (x * self.scale + shift, y * self.scale + shift);
        let (left, top) = (nearest(x - 0.5), nearest(y - 0.5));
        let (column, row) = ((left as u32).min(width - 2), (top as u32).min(height - 2));
        let is_inside = (column == left as u32) & (row == top as u32);
        (row * width + column, [if is_inside { x - left as f32 } else { f32::NAN }, y - top as f32])
    }

    #[inline(always)]
    fn corners(&self, first: u32) -> [[f32; 2]; 2] {
        let width = self.size[0] as usize;
        let levels = &self.levels[first as usize..first as usize + width + 2];
        [[levels[0], levels[1]], [levels[width], levels[width + 1]]]
    }
}

#[inline(always)]
pub fn bilinear(upper: [f32; 2], lower: [f32; 2], [across, down]: [f32; 2]) -> f32 {
    let (upper, lower) = (upper[0] + across * (upper[1] - upper[0]), lower[0] + across * (lower[1] - lower[0]));
    upper + down * (lower - upper)
}

/// The mean of those that are not NaN, so that a hole shrinks with the image and does not grow.
/// This is a 2 x 2 box, which the blur limits assume, and not the wider filter of `sample::pyramid`.
#[inline(always)]
pub fn halve(upper: [f32; 2], lower: [f32; 2]) -> f32 {
    let part = |level: f32| if level.is_nan() { [0.0, 0.0] } else { [level, 1.0] };
    let [a, b, c, d] = [part(upper[0]), part(upper[1]), part(lower[0]), part(lower[1])];
    ((a[0] + b[0]) + (c[0] + d[0])) / ((a[1] + b[1]) + (c[1] + d[1]))
}

/// Fills a layer from the one before it.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Halve<'a> {
    pub levels: Span<'a, f32>,
    pub layout: PyramidLayout,
    pub layer: u32,
}

impl Kernel for Halve<'_> {
    fn shape(&self) -> Shape {
        self.layout.shape(self.layer)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (Self { layout, layer, .. }, image, levels) = (self, thread.block()[1], self.levels.cells(thread));
        let Some([x, y]) = layout.place(layer, thread) else { return };
        let width = layout.size(layer - 1)[0] as usize;
        let upper = layout.start(layer - 1, image) + 2 * (y as usize * width + x as usize);
        let pair = |first: usize| [levels[first].get(), levels[first + 1].get()];
        levels[layout.start(layer, image) + thread.global_index() as usize]
            .set(halve(pair(upper), pair(upper + width)));
    }
}
