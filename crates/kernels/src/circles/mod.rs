//! The Hough transform for circles. An image goes through `vote` and `survey`, and an edge map
//! through `evidence` and the outline search. Both end in `trace`.

pub mod evidence;
pub mod fit;
pub mod rim;
pub mod survey;
pub mod survey_peaks;
pub mod trace;
pub mod vote;

crate::entries! {
    circles_vote: vote::VoteOnNormals<'a>,
    circles_centres: vote::FindCentres<'a>,
    circles_survey: survey_peaks::SurveyPeaks<'a>,
    circles_evidence: evidence::WeighEdges<'a>,
    circles_trace: trace::TraceRims<'a>,
}
