//! The Hough transform for circles. An image goes through `vote` and `radius_histogram`, and an edge map
//! through `evidence` and the outline search. Both end in `refine`.

pub mod estimate_radii;
pub mod evidence;
pub mod fit;
pub mod model;
pub mod params;
pub mod radius_histogram;
pub mod refine;
pub mod vote;

crate::entries! {
    circles_vote: vote::VoteOnNormals<'a>,
    circles_centres: vote::FindCentres<'a>,
    circles_radii: estimate_radii::EstimateRadii<'a>,
    circles_evidence: evidence::WeighEdges<'a>,
    circles_refine: refine::RefineCircles<'a>,
}
