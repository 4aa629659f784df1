//! The rims of each level, on the CPU.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::points::{EdgeField, EdgePoint},
    ellipses::{find::find, params::MIN_ARC_POINTS, rim::Rim},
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
fn add_rims<S: Simd>(_: S, field: &EdgeField, chain: &[EdgePoint], is_closed: bool, blur: f32, rims: &mut Vec<Rim>) {
    find(field, chain, is_closed, blur, |rim| rims.push_or_unwind(rim));
}

impl Scratch {
    pub fn rims(&mut self, cpu: Cpu, edges: &mut edges::cpu::Scratch, search: &Search) -> &[LevelRim] {
        let Search { scene, plan, halvings, .. } = search;
        let fields = match scene.image {
            Some(_) => edges.pyramid(cpu, scene, plan, *halvings).iter().map(|level| level.field).collect(),
            None => vec![edges.map_field(cpu, scene)],
        };
        self.rims.clear();
        for (level, field) in (0..).zip(&fields) {
            self.chains.trace(cpu, field, MIN_ARC_POINTS, &mut self.bands, |chain, is_closed, rims| {
                vectorized!(cpu, add_rims(field, chain, is_closed, search.blur_variance(), rims));
            });
            self.rims.extend_or_unwind(self.bands.iter().flatten().map(|&rim| LevelRim { level, rim }));
        }
        &self.rims
    }
}
