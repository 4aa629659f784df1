//! The Hough transform for lines, in the order in which its stages run.

pub mod arcs;
pub mod claims;
pub mod grid;
pub mod params;
pub mod peaks;
pub mod refine;
pub mod surroundings;
pub mod vote;

crate::entries! {
    lines_vote & lines_vote_jobs: vote::Vote<'a>,
    lines_vote_directed & lines_vote_directed_jobs: vote::VoteDirected<'a>,
    lines_peaks & lines_peaks_jobs: peaks::FindPeaks<'a>,
    lines_mark: claims::MarkPeaks<'a>,
    lines_claim & lines_claim_jobs: claims::ClaimPeaks<'a>,
    lines_keep: claims::KeepClaimed<'a>,
    lines_refine & lines_refine_jobs: refine::Refine<'a>,
    lines_probe_i16 & lines_probe_i16_jobs: surroundings::ProbeSurroundings<'a, i16>,
    lines_probe_f32 & lines_probe_f32_jobs: surroundings::ProbeSurroundings<'a, f32>,
}
