//! The line transform on the CPU.

mod directed;
mod peaks;
mod refine;
mod vote;

use houghly_kernels::{
    edges::points::EdgeField,
    lines::{grid::Angle, peaks::ListedPeak, refine::Seed},
};

use super::transform::{Edges, Transform};
use crate::{
    cpu::{Cpu, Store},
    stages::edges::{self, cpu::AnyGradients},
};

#[derive(Default)]
pub(super) struct Scratch {
    voter: vote::Voter,
    directed: directed::Voter,
    thinned: Store,
    votes: Store,
    peaks: Vec<Vec<ListedPeak>>,
    refiner: Refiner,
}

#[derive(Default)]
struct Refiner {
    nearby: Vec<refine::Nearby>,
    reports: Store,
}

/// The edges of one level, and the gradients in which their softness is measured.
struct Searched<'a> {
    field: EdgeField<'a>,
    gradients: Option<AnyGradients<'a>>,
}

pub(super) struct Voted<'a> {
    cpu: Cpu,
    levels: Vec<Searched<'a>>,
    /// The last level's.
    pub votes: &'a [u32],
    refiner: &'a mut Refiner,
}

impl Scratch {
    /// `transforms` are the levels of one scene.
    pub fn vote<'a>(
        &'a mut self,
        cpu: Cpu,
        edges: &'a mut edges::cpu::Scratch,
        transforms: &[&Transform],
        table: &[Angle],
        peaks: &mut Vec<ListedPeak>,
    ) -> Voted<'a> {
        let (Transform { scene, plan, .. }, mut map) = (transforms[0], None);
        let levels = match transforms[0].edges {
            Edges::Pyramid { halvings } => {
                let found = edges.pyramid(cpu, scene, plan, halvings);
                let level = |level: usize| Searched {
                    field: found[level].field,
                    gradients: Some(found[level.saturating_sub(1)].gradients),
                };
                transforms.iter().map(|transform| level(transform.level)).collect()
            }
            _ if transforms[0].gate().is_some() => {
                vec![Searched { field: edges.field(cpu, scene, plan), gradients: None }]
            }
            kind => {
                let bits = edges.bits(cpu, scene, plan);
                let bits = map.insert(if kind == Edges::Thinned {
                    edges::thinning::on_cpu(cpu, bits, &mut self.thinned)
                } else {
                    bits
                });
                vec![Searched { field: bits.field(), gradients: None }]
            }
        };
        peaks.clear();
        let (all_votes, mut cells) = (self.votes.get(transforms.iter().map(|each| each.cells()).max().unwrap_or(0)), 0);
        for (job, (transform, level)) in transforms.iter().zip(&levels).enumerate() {
            cells = transform.cells();
            let (votes, grid) = (&mut all_votes[..cells], &transform.grid);
            if let Some(bits) = map {
                self.voter.vote(cpu, bits, grid, table, transform.angles.rho_step(), votes);
            } else if let Some(gate) = transform.gate() {
                self.directed.vote(cpu, level.field.points, gate, grid, table, votes);
            }
            let first = peaks.len();
            peaks::find(cpu, votes, grid, table, (job as u32, transform.rule), &mut self.peaks, peaks);
            if let (Some(gate), share @ 0.01..) = (transform.gate(), transform.rule.claimed_share) {
                self.directed.claim(cpu, gate, grid, table, &peaks[first..], votes);
                peaks.retain(|peak| {
                    peak.job != job as u32 || peak.is_plateau() || peak.is_claimed(votes[peak.cell as usize], share)
                });
            }
        }
        Voted { cpu, levels, votes: &all_votes[..cells], refiner: &mut self.refiner }
    }
}

impl Voted<'_> {
    pub fn refine(&mut self, seeds: &[Seed], words: usize) -> &[u32] {
        let reports = self.refiner.reports.get(words);
        refine::refine(self.cpu, &self.levels, seeds, &mut self.refiner.nearby, reports);
        reports
    }
}
