//! What 32 probes show of each cell of an image: its slope, its noise and its clutter.
//!
//! Every figure is a quantile, so a hot pixel or a glint does not move it. Noise that has been enlarged or compressed is
//! as smooth as a picture, and is known by its gradients' following the Rayleigh law: a pattern's have a shorter tail,
//! and those of a cell with edges a longer one.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};

use super::{
    blocks::{self, Lattice, Phases, Tallies, Tally},
    colour::Components,
    gradient::{Gradient, column, float_gradient, length},
    order::{ABSENT, Key, Lanes, Ordered, Warp, key, value},
    params::*,
};
use crate::{
    pixels::GREEN_FROM_CHROMA,
    plane::{DevicePlane, Level, Plane, Value},
    simt::{Kernel, LANES, Shape, Span, Thread},
};

/// Gradients are in the units of the blurred plane. A cell that is wholly masked has every figure absent.
#[repr(C, align(16))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Statistics {
    /// The luma's median gradient, if it slopes. The other figures are of what is left.
    pub slope: [Key; 2],
    /// The standard deviation that uncorrelated noise gives one component of the gradient.
    pub white_noise: Key,
    /// The same for noise or texture of any grain.
    pub texture: Key,
    pub typical: Key,
    pub strongest: Key,
    /// What the rounding of floats may leave.
    pub precision: Key,
    /// 1 if most of the luma is exactly flat or straight, and otherwise 0.
    pub is_noiseless: u8,
    pub step_phases: Phases,
}

/// What a whole image shows of how it was stored. A wider part of it only raises each figure.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Encoding {
    /// A bit for each of 32 bins that a level has hashed to.
    pub level_bins: u32,
    /// `i32::MAX` less the bits of the least step between neighbours, or 0 if none was seen.
    pub fineness: u32,
    /// The greatest level and the greatest negated one, in the form of [`ordered`], or 0 if none was seen.
    pub extremes: [u32; 2],
}

/// Bits that order as a float does.
#[inline(always)]
fn ordered(level: f32) -> u32 {
    if level.is_sign_negative() { !level.to_bits() } else { level.to_bits() | 1 << 31 }
}

#[inline(always)]
fn from_ordered(bits: u32) -> f32 {
    f32::from_bits(if bits >> 31 == 0 { !bits } else { bits & !(1 << 31) })
}

impl Encoding {
    #[inline(always)]
    pub fn joined(self, other: Self) -> Self {
        Self {
            level_bins: self.level_bins | other.level_bins,
            fineness: self.fineness.max(other.fineness),
            extremes: [self.extremes[0].max(other.extremes[0]), self.extremes[1].max(other.extremes[1])],
        }
    }

    #[inline(always)]
    fn least_step(self) -> f32 {
        f32::from_bits(i32::MAX as u32 - self.fineness)
    }

    /// What one level of an 8-bit original has become, or 0 if that is not known.
    #[inline(always)]
    pub fn level<R: Level>(self) -> f32 {
        if is_of_bytes::<R>() {
            return R::UNIT;
        }
        let coarsest = (from_ordered(self.extremes[0]) + from_ordered(self.extremes[1])) * (1.0 / LEAST_LEVELS);
        match self.fineness {
            0 => 0.0,
            _ if self.least_step() < coarsest => self.least_step(),
            _ => coarsest,
        }
    }

    /// The step that smooth shading was rounded to, if it was. `known` is that of the samples' type.
    #[inline(always)]
    pub fn quantum(self, known: f32) -> f32 {
        match self.level_bins.count_ones() {
            QUANTISED_BINS.. if self.fineness > 0 => self.least_step().max(known),
            SHADED_BINS.. => known,
            _ => 0.0,
        }
    }

    #[inline(always)]
    pub fn lattice(self, tallies: &Tallies) -> Option<Lattice> {
        if self.level_bins.count_ones() >= BLOCKY_BINS { Lattice::find(tallies) } else { None }
    }
}

/// Whether a plane is that of an 8-bit image, whose step is known.
#[inline(always)]
pub const fn is_of_bytes<R: Level>() -> bool {
    size_of::<R>() < size_of::<f32>()
}

impl Statistics {
    /// Notes the steps of a cell of `plane` if it is flat but not blank, and gives them to `add`.
    #[inline(always)]
    pub fn measure_steps<R: Level>(
        &mut self,
        lanes: &impl Lanes,
        (plane, encoding): (&Plane<R>, Encoding),
        cell: [u32; 2],
        add: impl FnMut(usize, Tally),
    ) {
        if self.is_noiseless != 0 && self.strongest != 0 && encoding.level::<R>() > 0.0 {
            self.step_phases = blocks::measure(lanes, plane, cell, encoding.level::<R>(), add);
        }
    }
}

/// The number of cells across and down.
#[inline(always)]
pub fn cell_counts([width, height]: [u32; 2]) -> [u32; 2] {
    [width.div_ceil(CELL), height.div_ceil(CELL)]
}

/// Where a lane probes: a lattice with one place in each row and column. A last cell is moved back into the image.
#[inline(always)]
pub(super) fn place(cell: [u32; 2], lane: usize, [width, height]: [u32; 2]) -> [i32; 2] {
    let along = |cell: u32, offset: u32, len: u32| {
        ((CELL * cell).min(len.saturating_sub(CELL)) + offset * len.min(CELL) / CELL) as i32
    };
    [along(cell[0], (13 * lane as u32 + 5) % CELL, width), along(cell[1], lane as u32, height)]
}

/// What one place shows. Its gradient is not finite if the mask touches it.
#[derive(Clone, Copy, Default)]
struct Probe {
    gradient: Gradient<f32>,
    /// The second difference across of the second differences down, unblurred: noise, but little else.
    roughness: f32,
    level: f32,
}

/// The 3x3 pixels round each probe.
type Windows<L, T> = [<L as Lanes>::Each<T>; 9];

/// One component of an image, before and after its blur.
#[derive(Clone, Copy)]
struct Layer<'a, R, T> {
    raw: Plane<'a, R>,
    blurred: Plane<'a, T>,
}

impl<R: Level, T: Level> Layer<'_, R, T> {
    /// Those of a cell: blurred, and raw.
    #[inline(always)]
    fn windows<L: Lanes>(&self, lanes: &L, cell: [u32; 2]) -> (Windows<L, T>, Windows<L, R>) {
        let size = [self.raw.width(), self.raw.height()];
        let (x, y) = (lanes.each(|lane| place(cell, lane, size)[0]), lanes.each(|lane| place(cell, lane, size)[1]));
        (lanes.windows(&self.blurred, &x, &y), lanes.windows(&self.raw, &x, &y))
    }

    /// The step to the pixel on the right.
    #[inline(always)]
    fn step(&self, [x, y]: [i32; 2]) -> f32 {
        self.raw.at(x + 1, y).value().to_f32() - self.raw.at(x, y).value().to_f32()
    }
}

/// An image's components, before and after their blur.
#[derive(Clone, Copy)]
pub struct Sampler<'a, R, T> {
    pub raw: Components<Plane<'a, R>>,
    pub blurred: Components<Plane<'a, T>>,
    /// The white noise for each unit of median roughness.
    pub noise_per_roughness: f32,
}

impl<'a, R: Level, T: Level> Sampler<'a, R, T> {
    #[inline(always)]
    fn layer(&self, component: u32) -> Layer<'a, R, T> {
        Layer { raw: self.raw.get(component), blurred: self.blurred.get(component) }
    }

    /// The figures of a cell. For colour, each is the greatest that any component has.
    #[inline(always)]
    pub fn measure(&self, lanes: &impl Lanes, cell: [u32; 2]) -> (Statistics, Encoding) {
        let (mut all, mut encoding) = (Statistics::zeroed(), Encoding::default());
        for component in 0..self.raw.count() {
            let (blurred, raw) = self.layer(component).windows(lanes, cell);
            let gradient = |lane: usize| {
                let at = |x: usize, y: usize| blurred[3 * y + x][lane].value();
                let of = |x: usize| column::<T>(at(x, 0), at(x, 1), at(x, 2));
                float_gradient::<T>([of(0), of(1), of(2)])
            };
            let (dx, dy) = (
                lanes.each(
                    #[inline(always)]
                    |lane| gradient(lane).dx,
                ),
                lanes.each(
                    #[inline(always)]
                    |lane| gradient(lane).dy,
                ),
            );
            let roughness = lanes.each(
                #[inline(always)]
                |lane| {
                    let at = |x: usize, y: usize| raw[3 * y + x][lane].value();
                    let bend = |x: usize| (at(x, 0) + at(x, 2)) - (at(x, 1) + at(x, 1));
                    (bend(0) + bend(2)).to_f32() - 2.0 * bend(1).to_f32()
                },
            );
            let level = lanes.each(|lane| raw[4][lane].value().to_f32());
            let probe = |lane: usize| Probe {
                gradient: Gradient { dx: dx[lane], dy: dy[lane] },
                roughness: roughness[lane],
                level: level[lane],
            };
            let own = self.of_probes(lanes, probe, component == 0);
            if component == 0 {
                (all, encoding) = (own, self.encoding(lanes, cell, |lane| level[lane]));
            }
            all.white_noise = all.white_noise.max(own.white_noise);
            all.texture = all.texture.max(own.texture);
            all.typical = all.typical.max(own.typical);
            all.strongest = all.strongest.max(own.strongest);
        }
        (all, encoding)
    }

    #[inline(always)]
    fn of_probes(&self, lanes: &impl Lanes, probe: impl Fn(usize) -> Probe, is_luma: bool) -> Statistics {
        let lengths = lanes.each(|lane| length(probe(lane).gradient));
        let if_seen = |lane: usize, value: f32| if lengths[lane] < f32::INFINITY { key(value) } else { ABSENT };
        let seen = lanes.count(|lane| lengths[lane] < f32::INFINITY);
        let mut slope = [0.0; 2];
        let mut residuals = lanes.each(|lane| key(lengths[lane]));
        // A slope needs most gradients to agree in the sign of a component, which is far cheaper to see.
        let is_one_sided = |rising: u32| LANES * rising.max(seen - rising) >= SLOPING * seen;
        let rising = |component: fn(Gradient<f32>) -> f32| {
            lanes.count(|lane| (lengths[lane] < f32::INFINITY) & (component(probe(lane).gradient) > 0.0))
        };
        if is_luma && (is_one_sided(rising(|gradient| gradient.dx)) || is_one_sided(rising(|gradient| gradient.dy))) {
            let dx = Ordered::new(lanes, |lane| if_seen(lane, probe(lane).gradient.dx)).median();
            let dy = Ordered::new(lanes, |lane| if_seen(lane, probe(lane).gradient.dy)).median();
            let left = lanes.each(|lane| {
                let own = probe(lane).gradient;
                length(Gradient { dx: own.dx - dx, dy: own.dy - dy })
            });
            if seen >= LEAST_PROBES && LANES * lanes.count(|lane| left[lane] < lengths[lane]) >= SLOPING * seen {
                (slope, residuals) = ([dx, dy], lanes.each(|lane| key(left[lane])));
            }
        }

        let residuals = Ordered::new(lanes, |lane| residuals[lane]);
        let (faint, median) = (residuals.quantile(FAINT), residuals.median());
        let (typical, strongest) = (residuals.quantile(TYPICAL), residuals.quantile(STRONGEST));
        let roughness = Ordered::new(lanes, |lane| if_seen(lane, probe(lane).roughness.abs())).median();
        let is_pattern = (strongest < PATTERN_TAIL[0] * median) | (strongest < PATTERN_TAIL[1] * typical);
        let has_edges = (strongest >= EDGES_TAIL[0] * median) | (typical >= EDGES_TAIL[1] * faint);
        let texture = match (seen < LEAST_PROBES || is_pattern, has_edges) {
            (true, _) => 0.0,
            (false, true) => faint * (NOISE_AMONG_EDGES / RAYLEIGH_FAINT),
            (false, false) => median * (1.0 / RAYLEIGH_MEDIAN),
        };
        let white_noise = key(roughness * self.noise_per_roughness).min(key(faint * (FAINT_MARGIN / RAYLEIGH_FAINT)));
        let least_level = -lanes.max(|lane| -if_seen(lane, probe(lane).level.abs()));
        let figure = |key: Key| if seen > 0 { key } else { ABSENT };
        Statistics {
            slope: [figure(key(slope[0])), figure(key(slope[1]))],
            white_noise: figure(white_noise),
            texture: figure(key(texture)),
            typical: figure(key(if seen < LEAST_PROBES { 0.0 } else { typical })),
            strongest: figure(key(strongest)),
            precision: figure(key(LEVEL_PRECISION * value(least_level))),
            is_noiseless: (seen > 0 && roughness == 0.0).into(),
            step_phases: 0,
        }
    }

    #[inline(always)]
    fn encoding(&self, lanes: &impl Lanes, cell: [u32; 2], level: impl Fn(usize) -> f32) -> Encoding {
        let bin = |lane: usize| {
            let hash = level(lane).to_bits().wrapping_mul(0x9E37_79B1);
            i32::from(level(lane).abs() < f32::INFINITY) << ((hash ^ hash >> 15).wrapping_mul(0x85EB_CA6B) >> 27)
        };
        let level_bins = lanes.fold(bin, |a, b| a | b) as u32;
        if is_of_bytes::<R>() {
            return Encoding { level_bins, ..Encoding::default() };
        }
        let fineness = |lane: usize| {
            let place = place(cell, lane, [self.raw.luma.width(), self.raw.luma.height()]);
            // It is the channels that were rounded, and not the luma.
            let mut step = self.layer(0).step(place);
            if self.raw.is_colour {
                step +=
                    GREEN_FROM_CHROMA[0] * self.layer(1).step(place) + GREEN_FROM_CHROMA[1] * self.layer(2).step(place);
            }
            let is_step = (step.abs() > LEVEL_PRECISION * level(lane).abs()) & (step.abs() < f32::INFINITY);
            if is_step { i32::MAX - step.abs().to_bits() as i32 } else { 0 }
        };
        let greatest = |sign: f32| {
            // Flipping the top bit makes the order that of signed integers.
            let bits = |lane: usize| if level(lane).abs() < f32::INFINITY { ordered(sign * level(lane)) } else { 0 };
            lanes.fold(|lane| (bits(lane) ^ 1 << 31) as i32, i32::max) as u32 ^ 1 << 31
        };
        let fineness = lanes.fold(fineness, i32::max) as u32;
        Encoding { level_bins, fineness, extremes: [greatest(1.0), greatest(-1.0)] }
    }
}

/// Fills `cells`, row by row. A warp takes a cell.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MeasureCells<'a, R, T> {
    pub raw: Components<DevicePlane<'a, R>>,
    pub blurred: Components<DevicePlane<'a, T>>,
    pub noise_per_roughness: f32,
    pub cells: Span<'a, Statistics>,
    /// The words of an [`Encoding`] that starts at zero. Empty for a level of a pyramid, whose halving hides it.
    pub encoding: Span<'a, u32>,
    /// The same, of [`Tallies`].
    pub tallies: Span<'a, u32>,
    /// 1 in a second launch, which measures the steps of an image that is not of 8 bits once its encoding is known.
    pub is_second: u32,
}

impl<R: Level, T: Level> Kernel for MeasureCells<'_, R, T> {
    fn shape(&self) -> Shape {
        Shape::covering(self.cells.len() as u32 * LANES, 4 * LANES)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (index, columns) = (thread.global_index() / LANES, self.raw.luma.width.div_ceil(CELL));
        let Some(slot) = self.cells.cells(thread).get(index as usize) else { return };
        let (raw, blurred) = (self.raw.read(thread), self.blurred.read(thread));
        let sampler = Sampler { raw, blurred, noise_per_roughness: self.noise_per_roughness };
        let (warp, cell) = (Warp(thread), [index % columns, index / columns]);
        let is_second = !is_of_bytes::<R>() && self.is_second == 1;
        let (mut statistics, own) = if is_second {
            (slot.get(), self.encoding.cast::<Encoding>().read(thread)[0])
        } else {
            sampler.measure(&warp, cell)
        };
        if (is_of_bytes::<R>() || is_second) && !self.tallies.is_empty() {
            statistics.measure_steps(&warp, (&raw.luma, own), cell, |index, tally| {
                if thread.lane() == 0 {
                    let words = &self.tallies.atomics(thread)[3 * index..];
                    thread.add(&words[0], tally.steps);
                    thread.add(&words[1], tally.heights);
                    if tally.lines & !words[2].load(Relaxed) != 0 {
                        words[2].fetch_or(tally.lines, Relaxed);
                    }
                }
            });
        }
        if thread.lane() == 0 && (!is_second || statistics.step_phases != 0) {
            slot.set(statistics);
            // Nearly every cell has nothing to add, and a load does not queue as an atomic does.
            if !is_second && let [level_bins, fineness, greatest, least] = self.encoding.atomics(thread) {
                if own.level_bins & !level_bins.load(Relaxed) != 0 {
                    level_bins.fetch_or(own.level_bins, Relaxed);
                }
                let raise = |word: &AtomicU32, own: u32| {
                    if !is_of_bytes::<R>() && own > word.load(Relaxed) {
                        word.fetch_max(own, Relaxed);
                    }
                };
                raise(fineness, own.fineness);
                raise(greatest, own.extremes[0]);
                raise(least, own.extremes[1]);
            }
        }
    }
}
