//! The Hough transform for lines, in the order in which its stages run.

pub mod grid;
pub mod params;
pub mod peaks;
pub mod refine;
pub mod surroundings;
pub mod vote;

crate::entries! {
    lines_vote: vote::Vote<'a>,
    lines_vote_directed & lines_vote_directed_jobs: vote::VoteDirected<'a>,
    lines_peaks: peaks::FindPeaks<'a>,
    lines_refine: refine::Refine<'a>,
    lines_probe_i16 & lines_probe_i16_jobs: surroundings::ProbeSurroundings<'a, i16>,
    lines_probe_f32 & lines_probe_f32_jobs: surroundings::ProbeSurroundings<'a, f32>,
}
