//! How steep the edge is at each point of a chain.

use bytemuck::{Pod, Zeroable};

use super::trace::{Chain, DeviceChains};
use crate::{
    edges::{
        field::{Cells, DeviceGradients, GradientField},
        points::EdgePoint,
    },
    list::JobList,
    math::{bearing_deg, nearest, sqrt},
    plane::Level,
    simt::{Kernel, Shape, Span, Thread},
};

/// A point of a chain, as it is reported.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Measured {
    pub at: [f32; 2],
    /// Of the normal, counter-clockwise on screen.
    pub angle_deg: f32,
    /// The length of the gradient at the nearest pixel, in the units of thresholds.
    pub strength: f32,
}

#[inline(always)]
pub fn measure<T: Level>(field: &GradientField<T>, EdgePoint { x, y, normal }: EdgePoint) -> Measured {
    // Shading is left in, as it is for thresholds that are given.
    let gradient = GradientField { cells: Cells { cells: &[], ..field.cells }, ..*field }.at(nearest(x), nearest(y));
    // Dividing first keeps the squares in range whatever the units.
    let size = gradient.dx.abs() + gradient.dy.abs();
    let (dx, dy) = (gradient.dx / size, gradient.dy / size);
    // Beside a mask there is no gradient.
    let strength = if size > 0.0 { size * sqrt(dx * dx + dy * dy) * (1.0 / T::UNIT) } else { 0.0 };
    let angle_deg = bearing_deg([normal[0], -normal[1]]);
    Measured { at: [x, y], angle_deg: if angle_deg < 360.0 { angle_deg } else { 0.0 }, strength }
}

/// Measures the points of the chains of a field, and lists those for the host. A thread takes a point.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct MeasurePoints<'a, T> {
    pub gradients: DeviceGradients<'a, T>,
    pub traced: DeviceChains<'a>,
    pub measured: Span<'a, Measured>,
    pub chains: JobList<'a, Chain>,
}

impl<T: Level> Kernel for MeasurePoints<'_, T> {
    fn shape(&self) -> Shape {
        Shape::covering(self.measured.len() as u32, 128)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let index = thread.global_index() as usize;
        if let Some(&chain) = self.traced.chains.read(thread).get(index) {
            self.chains.push(thread, chain);
        }
        if index < self.traced.point_count.read(thread)[0] as usize {
            let point = self.traced.points.read(thread)[index];
            self.measured.cells(thread)[index].set(measure(&self.gradients.read(thread), point));
        }
    }
}
