//! Parts of one segment, gathered across any number of seams.

use std::mem;

use houghly_kernels::fit::line::{LineFit, principal_axis};

use super::part::{Axis, Part, ends};
use crate::{Segment, allocate::Grow, detectors::segments::params::*};

#[derive(Default)]
pub(super) struct Chains {
    parts: Vec<Part>,
    /// For each part, the chain that it is in.
    chain_of: Vec<usize>,
    /// For each chain, its parts. One that was joined to another is empty.
    members: Vec<Vec<usize>>,
}

impl Chains {
    pub fn len(&self) -> usize {
        self.parts.len()
    }

    pub fn get(&self, index: usize) -> &Part {
        &self.parts[index]
    }

    /// Starts a chain.
    pub fn push(&mut self, part: Part) {
        self.chain_of.push_or_unwind(self.len());
        self.members.push_or_unwind(vec![self.len()]);
        self.parts.push_or_unwind(part);
    }

    /// Joins the chains of two parts of one segment, unless the whole would be bent.
    pub fn link_if_same(&mut self, one: usize, other: usize) {
        let [joining, kept] = [one, other].map(|index| self.chain_of[index]);
        if joining == kept || !self.get(one).is_same_as(self.get(other)) {
            return;
        }
        let all: Vec<_> = self.members[kept].iter().chain(&self.members[joining]).map(|&at| self.get(at)).collect();
        let axis = fitted(&all);
        if all.iter().flat_map(|part| part.sure_ends).all(|end| axis.distance(end) < SEAM_TOLERANCE) {
            let moving = mem::take(&mut self.members[joining]);
            moving.iter().for_each(|&index| self.chain_of[index] = kept);
            self.members[kept].extend(moving);
        }
    }

    /// A segment for each chain, except those that only a window which does not own them saw.
    pub fn segments(&self) -> impl Iterator<Item = Segment> {
        self.members.iter().filter_map(|members| {
            let all: Vec<_> = members.iter().map(|&index| self.get(index)).collect();
            if all.iter().any(|part| part.is_cut) {
                return Some(joined(&all));
            }
            let owner = all.iter().max_by(|a, b| a.depth.total_cmp(&b.depth))?;
            (owner.depth >= 0.0 || all.len() > 1).then_some(owner.segment)
        })
    }
}

/// The total-least-squares line through all the points of the parts, each of which is a uniform rod.
fn fitted(all: &[&Part]) -> Axis {
    let rods = all.iter().map(|part| {
        let [from, to] = ends(&part.segment);
        let ([x, y], weight) = ((to - from).into(), from.distance(to));
        let [xx, xy, yy] = [x * x, x * y, y * y].map(|product: f64| product * weight / 12.0);
        LineFit { weight, centroid: from.midpoint(to).into(), xx, xy, yy }
    });
    let fit = rods.reduce(|all, rod| all.merged(&rod)).expect("a part");
    Axis { origin: fit.centroid.into(), direction: principal_axis(fit.xx, fit.xy, fit.yy).into() }
}

fn joined(all: &[&Part]) -> Segment {
    let axis = fitted(all);
    let [first, last] = axis.span(all.iter().flat_map(|part| part.sure_ends));
    let shows_all = |part: &&&Part| !part.is_cut && part.segment.length() > last - first - SEAM_TOLERANCE;
    if let Some(whole) = all.iter().find(shows_all) {
        return whole.segment;
    }
    // A score is the supported length over the length and a constant. Ends are about a pixel longer than support can be.
    let covered = |length: f64| (length - 1.0).max(1.0);
    let (mut support, mut seen) = (0.0, 0.0);
    for Part { segment, .. } in all {
        support += segment.score * (covered(segment.length()) + HALF_SCORE_LENGTH);
        seen += covered(segment.length());
    }
    let length = covered(last - first);
    let [[x1, y1], [x2, y2]] = [first, last].map(|along| axis.at(along).to_array());
    Segment { x1, y1, x2, y2, score: (support / seen).min(1.0) * length / (length + HALF_SCORE_LENGTH) }
}
