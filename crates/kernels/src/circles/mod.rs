//! The Hough transform for circles. An image goes through `vote` and `radius_histogram`, and an edge map
//! through `evidence` and the outline search. Both go on to `refine`, and an image to `profile`.

pub mod estimate_radii;
pub mod evidence;
pub mod fit;
pub mod model;
pub mod params;
pub mod profile;
pub mod radius_histogram;
pub mod refine;
pub mod vote;

crate::entries! {
    circles_vote & circles_vote_jobs: vote::VoteOnNormals<'a>,
    circles_centres & circles_centres_jobs: vote::FindCentres<'a>,
    circles_radii & circles_radii_jobs: estimate_radii::EstimateRadii<'a>,
    circles_evidence: evidence::WeighEdges<'a>,
    circles_refine & circles_refine_jobs: refine::RefineCircles<'a>,
    circles_profile_i16 & circles_profile_i16_jobs: profile::ProfileRims<'a, i16>,
    circles_profile_f32 & circles_profile_f32_jobs: profile::ProfileRims<'a, f32>,
}
