//! The search for lines in a point cloud: each point's neighbours vote on the lines through it.

pub mod params;
pub mod tree;
pub mod vote;

crate::entries! {
    lines3d_vote: vote::VoteAtAnchors<'a>,
}
