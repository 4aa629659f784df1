//! The rims of each level, on the CPU.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::points::{EdgeField, EdgePoint},
    ellipses::{
        arcs::{Arc, split},
        grow::grow,
        params::MIN_ARC_POINTS,
        rim::{Rim, refine},
    },
};

use super::{Search, select::LevelRim};
use crate::{
    allocate::Grow,
    cpu::{Cpu, vectorized},
    stages::{chains, edges},
};

#[derive(Default)]
pub(super) struct Scratch {
    chains: chains::cpu::Scratch,
    bands: Vec<Vec<Rim>>,
    rims: Vec<LevelRim>,
}

#[simd]
fn rim_of<S: Simd>(_: S, field: &EdgeField, chain: &[EdgePoint], arc: Arc, blur_variance: f32) -> Option<Rim> {
    refine(field, grow(field, chain, arc)?, arc.turn, blur_variance)
}

impl Scratch {
    pub fn rims(&mut self, cpu: Cpu, edges: &mut edges::cpu::Scratch, search: &Search) -> &[LevelRim] {
        let Search { scene, plan, halvings, .. } = search;
        let fields = match scene.image {
            Some(_) => edges.pyramid(cpu, scene, plan, *halvings).iter().map(|level| level.field).collect(),
            None => vec![edges.map_field(cpu, scene)],
        };
        let blur_variance = search.blur_variance();
        self.rims.clear();
        for (level, field) in (0..).zip(&fields) {
            self.chains.trace(cpu, field, MIN_ARC_POINTS, &mut self.bands, |chain, _, rims| {
                split(chain, |arc| rims.extend_or_unwind(vectorized!(cpu, rim_of(field, chain, arc, blur_variance))));
            });
            self.rims.extend_or_unwind(self.bands.iter().flatten().map(|&rim| LevelRim { level, rim }));
        }
        &self.rims
    }
}
