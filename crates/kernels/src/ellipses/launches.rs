//! The three steps as kernels, with a thread for each chain, arc and ellipse. Their numbers are known only on the device, so
//! each thread takes every so many.

use bytemuck::{Pod, Zeroable};

use super::{
    arcs::{Arc, split},
    grow::grow,
    rim::{Rim, refine},
};
use crate::{
    chains::trace::DeviceChains,
    edges::points::{DeviceField, EdgePoint},
    fit::ellipse::Ellipse,
    list::{JobList, List},
    simt::{Kernel, Shape, Span, Thread, scattered, scattered_shape},
};

/// Lists the arcs of a field's chains.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ListArcs<'a> {
    pub traced: DeviceChains<'a>,
    /// It has room for as many as there can be.
    pub arcs: List<'a, Arc>,
    pub threads: u32,
}

impl Kernel for ListArcs<'_> {
    fn shape(&self) -> Shape {
        scattered_shape(self.threads)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let chains = self.traced.chains.read(thread);
        for index in scattered(thread, self.threads, chains.len()) {
            let chain = chains[index];
            let points = &self.traced.points.read(thread)[chain.first as usize..][..chain.len as usize];
            split(points, |arc| self.arcs.push(thread, Arc { first: chain.first + arc.first, ..arc }));
        }
    }
}

/// An ellipse, and the turn of the arc that it grew from.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Grown {
    pub ellipse: Ellipse,
    pub turn: f32,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct GrowArcs<'a> {
    pub field: DeviceField<'a>,
    /// Those of the chains.
    pub points: Span<'a, EdgePoint>,
    pub arcs: List<'a, Arc>,
    /// It has room for one to an arc.
    pub grown: List<'a, Grown>,
    pub threads: u32,
}

impl Kernel for GrowArcs<'_> {
    const MAX_REGISTERS: u32 = 128;

    fn shape(&self) -> Shape {
        scattered_shape(self.threads)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (field, arcs) = (self.field.read(thread), self.arcs.read(thread));
        for index in scattered(thread, self.threads, arcs.len()) {
            if let Some(ellipse) = grow(&field, self.points.read(thread), arcs[index]) {
                self.grown.push(thread, Grown { ellipse, turn: arcs[index].turn });
            }
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MeasureEllipses<'a> {
    pub field: DeviceField<'a>,
    pub grown: List<'a, Grown>,
    pub rims: JobList<'a, Rim>,
    pub blur_variance: f32,
    pub threads: u32,
}

impl Kernel for MeasureEllipses<'_> {
    const MAX_REGISTERS: u32 = 128;

    fn shape(&self) -> Shape {
        scattered_shape(self.threads)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (field, grown) = (self.field.read(thread), self.grown.read(thread));
        for index in scattered(thread, self.threads, grown.len()) {
            if let Some(rim) = refine(&field, grown[index].ellipse, grown[index].turn, self.blur_variance) {
                self.rims.push(thread, rim);
            }
        }
    }
}
