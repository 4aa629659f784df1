//! The Hough transform for lines, in the order in which its stages run.

pub mod grid;
pub mod params;
pub mod peaks;
pub mod refine;
pub mod vote;

crate::entries! {
    lines_vote: vote::Vote<'a>,
    lines_vote_directed: vote::VoteDirected<'a>,
    lines_summarise: peaks::Summarise<'a>,
    lines_peaks: peaks::FindPeaks<'a>,
    lines_refine: refine::Refine<'a>,
}
