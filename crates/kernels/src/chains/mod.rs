//! Edge points linked into chains, after Grompone von Gioi and Randall, "A Sub-Pixel Edge Detector" (2017).
//!
//! choose among touching pixels -> keep mutual choices -> trace
//!
//! Each point chooses its nearest neighbour ahead and behind, and two are linked if they choose each other. No choice
//! depends on another, so the chains do not depend on the order of the work. A chain has the brighter side on its right
//! on screen.

pub mod link;
mod params;
pub mod strength;
pub mod trace;

crate::entries! {
    chains_choose & chains_choose_jobs: link::ChooseNeighbours<'a>,
    chains_link & chains_link_jobs: link::KeepMutual<'a>,
    chains_trace & chains_trace_jobs: trace::TraceChains<'a>,
    chains_measure_i16 & chains_measure_i16_jobs: strength::MeasurePoints<'a, i16>,
    chains_measure_f32 & chains_measure_f32_jobs: strength::MeasurePoints<'a, f32>,
}
