//! The straight runs of chains, and the profile across a piece.

mod arcs;
pub mod fit;
pub mod params;
pub mod profile;
pub mod running_fit;
pub mod split;

crate::entries! {
    segments_split & segments_split_jobs: split::SplitChains<'a>,
    profile_i16 & profile_i16_jobs: profile::MeasureProfiles<'a, i16>,
    profile_f32 & profile_f32_jobs: profile::MeasureProfiles<'a, f32>,
}
