//! The line transform on the CPU.

mod directed;
mod peaks;
mod refine;
mod vote;

use houghly_kernels::{
    edges::points::EdgeField,
    lines::{
        grid::Angle,
        peaks::{ListedPeak, Summary},
        refine::Seed,
    },
};

use super::transform::Transform;
use crate::{
    cpu::{Cpu, Store},
    stages::edges,
};

#[derive(Default)]
pub(super) struct Scratch {
    voter: vote::Voter,
    directed: directed::Voter,
    votes: Store,
    peaks: Vec<Vec<ListedPeak>>,
    refiner: Refiner,
}

#[derive(Default)]
struct Refiner {
    nearby: Vec<refine::Nearby>,
    reports: Store,
}

pub(super) struct Voted<'a> {
    cpu: Cpu,
    field: EdgeField<'a>,
    pub votes: &'a [u32],
    refiner: &'a mut Refiner,
}

impl Scratch {
    pub fn vote<'a>(
        &'a mut self,
        cpu: Cpu,
        edges: &'a mut edges::cpu::Scratch,
        transform: &Transform,
        table: &[Angle],
        peaks: &mut Vec<ListedPeak>,
        summary: &mut Summary,
    ) -> Voted<'a> {
        let (Transform { scene, plan, grid, rule, .. }, votes) = (transform, self.votes.get(transform.cells()));
        let field = if let Some(gate) = transform.gate() {
            let field = edges.field(cpu, scene, plan);
            self.directed.vote(cpu, field.points, gate, grid, table, votes);
            field
        } else {
            let bits = edges.bits(cpu, scene, plan);
            self.voter.vote(cpu, bits, grid, table, transform.angles.rho_step(), votes);
            bits.field()
        };
        if rule.needs_summary() {
            *summary = peaks::summarise(cpu, votes, grid);
            if field.has_points() {
                summary.edges = field.points.len() as u32;
            }
        }
        peaks::find(cpu, votes, grid, table, (*rule, rule.threshold(*summary)), &mut self.peaks, peaks);
        Voted { cpu, field, votes, refiner: &mut self.refiner }
    }
}

impl Voted<'_> {
    pub fn refine(&mut self, seeds: &[Seed], words: usize) -> &[u32] {
        let reports = self.refiner.reports.get(words);
        refine::refine(self.cpu, &self.field, seeds, &mut self.refiner.nearby, reports);
        reports
    }
}
