//! The poses in which a part shows much of an unmoved one's outline, as an L that is upside down shows the stem, and a
//! triangle that is too large shows a corner.
//!
//! They are the peaks of a generalized Hough transform of the template in itself: at each turn or size, every pair of
//! points that face the same way votes for the shift that brings them together.

use houghly_kernels::{
    math::{dot, nearest},
    templates::fit::{ModelPoint, Similarity2},
};

use super::{footprint::placed, outline::OutlineLevel, params::*, pose_table::heading, ranges::Lifted};
use crate::cpu::team::Team;

/// About how long the vote at one turn or size takes.
const BALLOT_NANOSECONDS: f64 = 50_000.0;

#[derive(Clone, Copy)]
pub(super) struct Lookalike {
    /// In the template.
    pub pose: Similarity2,
    /// The share of the unmoved outline that it shows.
    pub share: f32,
}

/// Those at other angles, or at other scales. The radius is in the pixels where they will be refined.
pub(super) fn lookalikes(
    team: Team,
    range: Lifted,
    detail: &OutlineLevel,
    radius: f32,
    is_signed: bool,
) -> Vec<Lookalike> {
    let ballot = Ballot {
        probes: detail.resample(LOOKALIKE_PROBES),
        points: detail.sample(LOOKALIKE_POINTS),
        cell: SYMMETRY_TOLERANCE / radius.min(MAX_LOOKALIKE_RADIUS),
        is_signed,
    };
    let pose = |angle_deg, radius| Similarity2 { at: [0.0; 2], heading: heading(angle_deg), radius };
    let poses: Vec<_> = match range {
        Lifted::Angle => {
            (1..LOOKALIKE_TURNS).map(|step| pose(360.0 * step as f64 / LOOKALIKE_TURNS as f64, 1.0)).collect()
        }
        Lifted::Scale => {
            let steps = LOOKALIKE_SCALE_STEPS.filter(|&step| step != 0);
            steps.map(|step| pose(0.0, libm::powf(LOOKALIKE_SCALE_STEP, step as f32))).collect()
        }
    };
    let (team, mut peaks) = (team.for_work(BALLOT_NANOSECONDS * poses.len() as f64), vec![Vec::new(); poses.len()]);
    team.for_each(poses.into_iter().zip(&mut peaks), |(pose, peaks)| *peaks = ballot.peaks(pose));
    peaks.concat()
}

struct Ballot {
    /// Of the unmoved outline. Each has one vote for a shift.
    probes: Vec<ModelPoint>,
    /// Of the outline that is moved.
    points: Vec<ModelPoint>,
    /// The side of a cell of shifts, in radii.
    cell: f32,
    is_signed: bool,
}

impl Ballot {
    /// The best few shifts of a pose.
    fn peaks(&self, pose: Similarity2) -> Vec<Lookalike> {
        let reach = ((1.0 + pose.radius) / self.cell) as usize + 3;
        let (side, votes) = (2 * reach, self.votes(&pose, reach));
        let least = (MIN_LOOKALIKE_SHARE * LOOKALIKE_PROBES as f32) as u8;
        let is_peak = |&at: &usize| {
            votes[at] > least
                && [1, side - 1, side, side + 1].iter().all(|step| votes[at - step].max(votes[at + step]) <= votes[at])
        };
        let mut cells = Vec::from_iter((side + 1..votes.len() - side - 1).filter(is_peak));
        cells.sort_by_key(|&at| u8::MAX - votes[at]);
        let mut found = Vec::<Lookalike>::new();
        for at in cells {
            let shift = [at % side, at / side].map(|cell| (cell as f32 - reach as f32) * self.cell);
            let is_apart = |other: &Lookalike| {
                (0..2).any(|axis| (other.pose.at[axis] - shift[axis]).abs() > LOOKALIKE_NMS_CELLS * self.cell)
            };
            if found.len() < LOOKALIKE_SHIFTS && found.iter().all(is_apart) {
                let share = f32::from(votes[at]) / LOOKALIKE_PROBES as f32;
                found.push(Lookalike { pose: Similarity2 { at: shift, ..pose }, share });
            }
        }
        found
    }

    /// For each shift of up to `reach` cells either way, row by row, how many probes lie on the outline in that pose.
    fn votes(&self, pose: &Similarity2, reach: usize) -> Vec<u8> {
        let (side, points) = (2 * reach, Vec::from_iter(self.points.iter().map(|point| placed(pose, point))));
        let (mut votes, mut last_voters) = (vec![0; side * side], vec![0; side * side]);
        for (voter, probe) in (1..=u8::MAX).zip(&self.probes) {
            for point in &points {
                let cosine = dot(probe.normal, point.normal);
                if (if self.is_signed { cosine } else { cosine.abs() }) > COLLINEAR_COSINE {
                    let [x, y] = [probe.at[0] - point.x, probe.at[1] - point.y]
                        .map(|shift| nearest(shift / self.cell + reach as f32 - 0.5) as usize);
                    for at in [0, 1, side, side + 1].map(|offset| y * side + x + offset) {
                        votes[at] += u8::from(std::mem::replace(&mut last_voters[at], voter) != voter);
                    }
                }
            }
        }
        votes
    }
}
