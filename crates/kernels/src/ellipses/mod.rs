//! Ellipses grown from the arcs of chains.
//!
//! chain -> convex arcs -> a conic through each -> grown along the edges from both ends -> refined and measured
//!
//! Growing follows Porrill, "Fitting ellipses and predicting confidence envelopes" (1990): each new stretch sharpens the
//! prediction of the next. Unlike methods that pair arcs, its time is linear in their number, and no arc depends on
//! another.

pub mod arcs;
pub mod grow;
pub mod launches;
pub mod params;
mod probe;
pub mod rim;

crate::entries! {
    ellipses_arcs & ellipses_arcs_jobs: launches::ListArcs<'a>,
    ellipses_grow & ellipses_grow_jobs: launches::GrowArcs<'a>,
    ellipses_measure & ellipses_measure_jobs: launches::MeasureEllipses<'a>,
}
