//! What segments ask of a GPU after the edges: one copy of them for the host, and the profile across each piece.

pub mod pack;
pub mod profile;

crate::entries! {
    pack_words & pack_words_jobs: pack::Pack<'a>,
    profile_i16 & profile_i16_jobs: profile::MeasureProfiles<'a, i16>,
    profile_f32 & profile_f32_jobs: profile::MeasureProfiles<'a, f32>,
}
