//! Verification: how like the template's own picture a scene is, at a pose that its edges have given.
//!
//! A first pass over the edges measures their contrast. Everything after is in units of that, so neither the scene's
//! gain nor its offset matters. All sums are integers, so any split of the probes between threads gives the same.

use bytemuck::{Pod, Zeroable};

use super::{fit::Similarity2, icp::IcpResult, params::*};
use crate::{
    edges::field::{DeviceGradients, GradientField},
    math::{dot, nearest, ramp, sqrt},
    plane::Plane,
    sample::{
        normal_search::{SearchLine, gain},
        pyramid::Mixable,
    },
    simt::{Kernel, LANES, Shape, Span, Thread, strided, unrolled},
};

/// The fixed-point value of 1 in the sums.
const UNITS: f32 = 1024.0;
/// The greatest level or gradient in the later passes, whose square still fits, and in the first.
const MAX_VALUE: f32 = 32.0;
const MAX_RAW_VALUE: f32 = 1e12;
const THREADS: u32 = 128;
/// The most sums of a pass.
const MAX_SUMS: u32 = 11;

/// What a template shows at one place, in units of the gradient of its strong edges.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Probe {
    /// From the template's anchor, in its radii.
    pub at: [f32; 2],
    pub gradient: [f32; 2],
    /// Above that of its edges.
    pub level: f32,
    /// For a probe on an edge, how few others lie on its line. The mean is 1.
    pub rarity: f32,
}

/// How alike a scene and a template are. Correlations are from -1 to 1, and shares from 0 to 1.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Likeness {
    /// The share of the probes that are in the image, and not masked.
    pub seen: f32,
    /// The gradient of the edges, in low thresholds.
    pub distinctness: f32,
    /// The standard deviation of the levels in the shape, over the level at its edges.
    pub contrast: f32,
    /// Of the gradients on the edges.
    pub edge_correlation: f32,
    /// The share of the edges that have about the contrast of the rest, and the same weighted by rarity.
    pub even_edges: f32,
    pub rare_edges: f32,
    /// Of the levels everywhere, of those in the shape, and of the gradients in the shape.
    pub correlation: f32,
    pub inner_correlation: f32,
    pub gradient_correlation: f32,
    /// The share of the edges in the shape that the template lacks.
    pub extra_edges: f32,
    /// The share of the ground round it that has such edges.
    pub outer_edges: f32,
}

/// The level and the gradient at a place, from the quadratic through the nearest 3x3 pixels. Masked ones make NaN.
#[inline(always)]
pub fn level_and_gradient<T: Mixable>(plane: &Plane<T>, [x, y]: [f32; 2]) -> (f32, [f32; 2]) {
    let (column, row) = (nearest(x), nearest(y));
    let (window, u, v) = (plane.window(column, row), x - column as f32, y - row as f32);
    let at = |index: usize| window[index].float();
    let (dx, dy) = (0.5 * (at(5) - at(3)), 0.5 * (at(7) - at(1)));
    let (xx, yy) = (at(5) + at(3) - 2.0 * at(4), at(7) + at(1) - 2.0 * at(4));
    let xy = 0.25 * (at(0) + at(8) - at(2) - at(6));
    let gradient = [dx + xx * u + xy * v, dy + xy * u + yy * v];
    (at(4) + 0.5 * ((dx + gradient[0]) * u + (dy + gradient[1]) * v), gradient)
}

/// The component that shows the edges best, given each one's summed rise across them, without and with its sign.
/// Chroma has no brighter side, so it comes with the sign that makes it rise.
#[inline(always)]
pub fn clearest_component(sizes: [f32; 3], rises: [f32; 3]) -> (u32, f32) {
    let (chroma, size, rise) = if sizes[2] > sizes[1] { (2, sizes[2], rises[2]) } else { (1, sizes[1], rises[1]) };
    if size > sizes[0] { (chroma, if rise < 0.0 { -1.0 } else { 1.0 }) } else { (0, 1.0) }
}

/// A way to add up what each probe gives.
pub trait Summation {
    fn sum<const N: usize>(&self, probes: &[Probe], terms: impl Fn(&Probe) -> [i64; N]) -> [i64; N];
}

/// By one thread.
pub struct Serial;

impl Summation for Serial {
    #[inline(always)]
    fn sum<const N: usize>(&self, probes: &[Probe], terms: impl Fn(&Probe) -> [i64; N]) -> [i64; N] {
        let mut sums = [0; N];
        probes.iter().for_each(|probe| add(&mut sums, terms(probe)));
        sums
    }
}

/// By all the threads of a block.
struct Block<'a, T>(&'a T);

impl<T: Thread> Summation for Block<'_, T> {
    #[inline(always)]
    fn sum<const N: usize>(&self, probes: &[Probe], terms: impl Fn(&Probe) -> [i64; N]) -> [i64; N] {
        let mut sums = [0; N];
        for index in strided(self.0.index(), probes.len() as u32, self.0.count()) {
            add(&mut sums, terms(&probes[index as usize]));
        }
        self.0.block_sums(sums)
    }
}

#[inline(always)]
fn add<const N: usize>(sums: &mut [i64; N], terms: [i64; N]) {
    unrolled::<N>(
        #[inline(always)]
        |index| sums[index] += terms[index],
    );
}

#[inline(always)]
fn fixed<const N: usize>(is_seen: bool, values: [f32; N]) -> [i64; N] {
    let mut terms = [0; N];
    if is_seen {
        unrolled::<N>(
            #[inline(always)]
            |index| terms[index] = nearest(UNITS * values[index]).into(),
        );
    }
    terms
}

#[inline(always)]
fn floats<const N: usize>(sums: [i64; N]) -> [f32; N] {
    let mut values = [0.0; N];
    unrolled::<N>(
        #[inline(always)]
        |index| values[index] = sums[index] as f32 * (1.0 / UNITS),
    );
    values
}

#[inline(always)]
fn within(value: f32, most: f32) -> f32 {
    if value.abs() <= most {
        value
    } else if value < 0.0 {
        -most
    } else {
        most
    }
}

#[inline(always)]
fn ratio(part: f32, whole: f32) -> f32 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

#[inline(always)]
fn cosine(product: f32, one: f32, other: f32) -> f32 {
    if (one > 0.0) & (other > 0.0) { within(product / sqrt(one * other), 1.0) } else { 0.0 }
}

/// The normalized cross-correlation and the scene's standard deviation, from the first sums of an area.
#[inline(always)]
fn correlation([count, own, seen, own_squares, squares, products, ..]: [f32; 11]) -> (f32, f32) {
    let (own_mean, mean) = (ratio(own, count), ratio(seen, count));
    let spread = squares - mean * seen;
    let variance = if spread > 0.0 { ratio(spread, count) } else { 0.0 };
    (cosine(products - own_mean * seen, own_squares - own_mean * own, spread), sqrt(variance))
}

/// How poses are verified in one image.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct VerifyParams {
    /// The image's size, over that of the one that the poses were refined in.
    pub zoom: f32,
    /// The probes on edges come first, then those in the shape, and then those round it.
    pub edge_count: u32,
    pub inner_count: u32,
    /// A pose with a lesser share of inliers is passed over.
    pub min_inliers: f32,
    /// Whether reversed contrast counts against a pose.
    pub is_signed: bool,
}

/// A component of a scene, as a pose shows it to the template.
struct View<'a, T> {
    plane: Plane<'a, T>,
    pose: Similarity2,
}

impl<T: Mixable> View<'_, T> {
    /// Whether a probe is seen, and the level and the gradient there, along the template's axes.
    #[inline(always)]
    fn read(&self, probe: &Probe) -> (bool, f32, [f32; 2]) {
        let heading = self.pose.heading;
        let line = SearchLine { at: self.pose.place(probe.at), normal: heading };
        let (level, gradient) = level_and_gradient(&self.plane, line.at);
        let is_seen = line.is_inside([self.plane.width(), self.plane.height()]) & (level.abs() < f32::INFINITY);
        (is_seen, level, [dot(gradient, heading), dot(gradient, [-heading[1], heading[0]])])
    }

    /// The weight of the edges that are seen, their rise without and with its sign, their number and their level.
    #[inline(always)]
    fn edge_sums(&self, summation: &impl Summation, edges: &[Probe], gain: f32) -> [f32; 5] {
        floats(summation.sum(
            edges,
            #[inline(always)]
            |probe| {
                let (is_seen, level, gradient) = self.read(probe);
                let term = |value: f32| if is_seen { within(UNITS * value, MAX_RAW_VALUE) as i64 } else { 0 };
                let (weight, rise) = (dot(probe.gradient, probe.gradient), gain * dot(gradient, probe.gradient));
                [term(weight), term(rise.abs()), term(rise), term(1.0), term(gain * level)]
            },
        ))
    }
}

impl VerifyParams {
    /// All zero for a pose that is passed over, or whose edges have no contrast.
    #[inline(always)]
    pub fn run<T: Mixable>(
        &self,
        summation: &impl Summation,
        field: &GradientField<T>,
        probes: &[Probe],
        refined: &IcpResult,
    ) -> Likeness {
        if refined.inliers < self.min_inliers {
            return Likeness::default();
        }
        let pose = refined.pose.rescaled(self.zoom);
        let gain = gain(SearchLine { at: pose.at, normal: pose.heading }.threshold(&field.cells), 1.0);
        let (edges, area) = probes.split_at(self.edge_count as usize);
        let (inner, outer) = area.split_at(self.inner_count as usize);

        let luma = View { plane: field.planes.luma, pose }.edge_sums(summation, edges, gain);
        let (mut component, mut sign, mut chosen) = (0, 1.0, luma);
        if field.planes.is_colour {
            let blue = View { plane: field.planes.get(1), pose }.edge_sums(summation, edges, gain);
            let red = View { plane: field.planes.get(2), pose }.edge_sums(summation, edges, gain);
            (component, sign) = clearest_component([luma[1], blue[1], red[1]], [luma[2], blue[2], red[2]]);
            chosen = match component {
                0 => luma,
                1 => blue,
                _ => red,
            };
        }
        let [weight, rise, _, seen_edges, levels] = chosen;
        let strength = ratio(rise, weight);
        if strength <= 0.0 {
            return Likeness::default();
        }

        let view = View { plane: field.planes.get(component), pose };
        let (middle, scale) = (ratio(levels, seen_edges) / gain, sign * gain / strength);
        let scaled = |value: f32| within(scale * value, MAX_VALUE);
        let oriented = |product: f32| if self.is_signed { product } else { product.abs() };
        let [products, squares, even, rare] = floats(summation.sum(
            edges,
            #[inline(always)]
            |probe| {
                let (is_seen, _, [dx, dy]) = view.read(probe);
                let gradient = [scaled(dx), scaled(dy)];
                let product = oriented(dot(gradient, probe.gradient));
                let share = product / dot(probe.gradient, probe.gradient);
                let even = ramp((share - LEAST_EVEN_CONTRAST) * (1.0 / (FULL_EVEN_CONTRAST - LEAST_EVEN_CONTRAST)));
                fixed(is_seen, [product, dot(gradient, gradient), even, even * probe.rarity])
            },
        ));
        let area_terms = {
            #[inline(always)]
            |probe: &Probe| {
                let (is_seen, level, [dx, dy]) = view.read(probe);
                let (level, gradient, own) = (scaled(level - middle), [scaled(dx), scaled(dy)], probe.gradient);
                let (own_level, square, own_square) =
                    (within(probe.level, MAX_VALUE), dot(gradient, gradient), dot(own, own));
                let excess = sqrt(square) - EXPLAINED_GRADIENT * sqrt(own_square);
                let edge = |gradient: f32| ramp((gradient - LEAST_EDGE) * (1.0 / (FULL_EDGE - LEAST_EDGE)));
                fixed(
                    is_seen,
                    [
                        1.0,
                        own_level,
                        level,
                        own_level * own_level,
                        level * level,
                        own_level * level,
                        within(own_square, MAX_VALUE),
                        square,
                        within(oriented(dot(gradient, own)), MAX_VALUE * MAX_VALUE),
                        edge(sqrt(own_square)),
                        edge(excess),
                    ],
                )
            }
        };
        let (inner, mut whole) = (summation.sum(inner, area_terms), summation.sum(outer, area_terms));
        let [outer_count, .., outer_extra] = floats(whole);
        add(&mut whole, inner);
        let (inner, whole) = (floats(inner), floats(whole));
        let (inner_correlation, deviation) = correlation(inner);
        let [.., own_squares, inner_squares, inner_products, own_edges, extra] = inner;
        Likeness {
            seen: (seen_edges + whole[0]) / probes.len() as f32,
            distinctness: SOBEL_GAIN * strength,
            contrast: deviation * strength / (ratio(luma[4], luma[3]).abs() + 1.0 / UNITS),
            edge_correlation: cosine(products, weight, squares),
            even_edges: even / edges.len() as f32,
            rare_edges: rare / edges.len() as f32,
            correlation: oriented(correlation(whole).0),
            inner_correlation: oriented(inner_correlation),
            gradient_correlation: cosine(inner_products, own_squares, inner_squares),
            extra_edges: ratio(extra, extra + own_edges),
            outer_edges: ratio(outer_extra, outer_count),
        }
    }
}

/// Sobel's filter, in whose units thresholds and strengths are, gives this for a slope of 1.
pub const SOBEL_GAIN: f32 = 8.0;

/// Verifies each pose in a block of its own.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct VerifyPoses<'a, T> {
    pub gradients: DeviceGradients<'a, T>,
    pub params: VerifyParams,
    pub probes: Span<'a, Probe>,
    pub refined: Span<'a, IcpResult>,
}

impl<T: Mixable> Kernel for VerifyPoses<'_, T> {
    fn shape(&self) -> Shape {
        Shape { blocks: [self.refined.len() as u32, 1], threads: THREADS, shared_words: 2 * MAX_SUMS * THREADS / LANES }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let slot = &self.refined.cells(thread)[thread.block()[0] as usize];
        let refined = slot.get();
        let likeness =
            self.params.run(&Block(thread), &self.gradients.read(thread), self.probes.read(thread), &refined);
        // A pose that is passed over meets no barrier, and has nothing to write.
        if thread.index() == 0 && likeness.seen > 0.0 {
            slot.set(IcpResult { likeness, ..slot.get() });
        }
    }
}
