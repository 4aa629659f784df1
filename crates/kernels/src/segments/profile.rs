//! How steep and how wide the edge under a straight stretch is, from a few cuts across it.

use bytemuck::{Pod, Zeroable};

use crate::{
    edges::{
        field::{DeviceGradients, GradientField},
        params::CELL,
    },
    math::nearest,
    plane::{Level, Plane, Value},
    simt::{Kernel, Shape, Span, Thread},
};

/// A cut for each so many steps, between a least and a greatest number. More would change the means little.
const STEPS_PER_CUT: f32 = 4.0;
const CUTS: [i32; 2] = [3, 12];

/// Sobel's filter gives this many times the central difference.
const SOBEL_GAIN: f32 = 4.0;

/// How many pixels from the edge its flanks are measured.
pub const FLANK: i32 = 2;

/// The ends of a stretch.
pub type Stretch = [[f32; 2]; 2];

/// Means over the cuts, which follow a row if the stretch is steep and otherwise a column. In the units of thresholds.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Profile {
    /// The gradient along a cut, on the edge.
    pub peak: f32,
    /// The same to either side of it.
    pub flank: f32,
    /// The low threshold.
    pub low: f32,
}

/// The peak and the flank of one cut, less a slope. Both are 0 on a masked place.
#[inline(always)]
fn cut<T: Level>(plane: &Plane<T>, [x, y]: [i32; 2], [across, down]: [i32; 2], slope: f32) -> [f32; 2] {
    let at = |offset: i32| plane.at(x + offset * across, y + offset * down).value().to_f32();
    let gradient = |offset: i32| SOBEL_GAIN * (at(offset + 1) - at(offset - 1)) - slope;
    let middle = gradient(0);
    let (sign, peak) = (if middle < 0.0 { -1.0 } else { 1.0 }, middle.abs());
    // The far side of a stroke, or a steeper edge close by, says nothing of this one's width.
    let flank = |offset: i32| {
        let flank = sign * gradient(offset);
        let flank = if flank > 0.0 { flank } else { 0.0 };
        if flank < peak { flank } else { peak }
    };
    if peak < f32::INFINITY { [peak, 0.5 * (flank(-FLANK) + flank(FLANK))] } else { [0.0; 2] }
}

/// In a colour image, each cut is of the component that changes most. The field must have local thresholds.
#[inline(always)]
pub fn profile<T: Level>(field: &GradientField<T>, [[x1, y1], [x2, y2]]: Stretch) -> Profile {
    let (dx, dy, [width, height]) = (x2 - x1, y2 - y1, field.cells.size);
    let is_steep = dy.abs() > dx.abs();
    let (steps, axis) = if is_steep { (dy.abs(), [1, 0]) } else { (dx.abs(), [0, 1]) };
    let count = nearest(steps * (1.0 / STEPS_PER_CUT)).max(CUTS[0]).min(CUTS[1]);
    let (share, mut sum) = (1.0 / count as f32, Profile::default());
    for index in 0..count {
        let along = (index as f32 + 0.5) * share;
        let inside = |place: f32, len: u32| nearest(place).max(0).min(len as i32 - 1);
        let pixel @ [x, y] = [inside(x1 + along * dx, width), inside(y1 + along * dy, height)];
        let cell = field.cells.cells[(y as u32 / CELL * width.div_ceil(CELL) + x as u32 / CELL) as usize];
        let mut best = cut(&field.planes.luma, pixel, axis, if is_steep { cell.slope[0] } else { cell.slope[1] });
        for component in 1..field.planes.count() {
            let other = cut(&field.planes.get(component), pixel, axis, 0.0);
            best = if other[0] > best[0] { other } else { best };
        }
        sum = Profile { peak: sum.peak + best[0], flank: sum.flank + best[1], low: sum.low + cell.thresholds[0] };
    }
    Profile { peak: sum.peak * share, flank: sum.flank * share, low: sum.low * share }
}

/// Fills `profiles`. A thread takes a stretch.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MeasureProfiles<'a, T> {
    pub gradients: DeviceGradients<'a, T>,
    pub stretches: Span<'a, Stretch>,
    pub profiles: Span<'a, Profile>,
}

impl<T: Level> Kernel for MeasureProfiles<'_, T> {
    fn shape(&self) -> Shape {
        Shape::covering(self.stretches.len() as u32, 64)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let index = thread.global_index() as usize;
        if let Some(&stretch) = self.stretches.read(thread).get(index) {
            self.profiles.cells(thread)[index].set(profile(&self.gradients.read(thread), stretch));
        }
    }
}
