//! Contours on the CPU.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{chains::strength::measure, edges::points::EdgePoint};

use super::{
    ContourPoint, Tracing,
    rows::{self, Row},
};
use crate::{
    cpu::{Cpu, vectorized},
    stages::{
        chains,
        edges::{self, cpu::AnyGradients},
    },
};

#[derive(Default)]
pub(super) struct Scratch {
    chains: chains::cpu::Scratch,
    bands: Vec<Vec<Row>>,
}

#[simd]
fn add<S: Simd>(_: S, field: &AnyGradients, chain: &[EdgePoint], is_closed: bool, least: f64, rows: &mut Vec<Row>) {
    match field {
        AnyGradients::I16(field) => rows::add(
            chain,
            #[inline(always)]
            |point| measure(field, point),
            is_closed,
            least,
            rows,
        ),
        AnyGradients::F32(field) => rows::add(
            chain,
            #[inline(always)]
            |point| measure(field, point),
            is_closed,
            least,
            rows,
        ),
    }
}

impl Scratch {
    pub fn trace(&mut self, cpu: Cpu, edges: &mut edges::cpu::Scratch, task: &Tracing) -> Vec<ContourPoint> {
        let (level, options) = (edges.pyramid(cpu, &task.scene, &task.plan, 0)[0], task.options);
        self.chains.trace(cpu, &level.field, options.min_points(), &mut self.bands, |chain, is_closed, rows| {
            vectorized!(cpu, add(&level.gradients, chain, is_closed, options.min_length, rows));
        });
        rows::table(cpu, &self.bands)
    }
}
