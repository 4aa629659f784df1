//! Which radii each level of the pyramid is searched for.
//!
//! Tolerances are fixed in a level's own pixels. The bands overlap, so a circle is sought both where it is large and
//! must be exact, and where it is small and may be soft, faint or uneven.

use super::{Search, options::LEAST_RADIUS, params::*};

/// One level's part of a search, in its own pixels.
#[derive(Clone, Copy)]
pub(super) struct Band {
    pub level: u32,
    pub size: [u32; 2],
    /// The least and the greatest. They are reversed if the level only refines what coarser ones find.
    pub radii: [f32; 2],
    /// Whether no coarser level is searched.
    pub is_last: bool,
}

/// The first level's pixels to one of another level.
pub(super) fn scale(level: u32) -> f32 {
    (1u32 << level) as f32
}

/// The least radius that a level is for.
fn least_radius(level: u32) -> f32 {
    match level {
        0 => 0.0,
        1 => SECOND_LEAST_RADIUS,
        _ => COARSE_LEAST_RADIUS,
    }
}

/// How often an image with room enough is halved for circles up to a radius.
pub(super) fn halvings(most: f32) -> usize {
    (1..u32::BITS).take_while(|&level| most / scale(level) >= least_radius(level)).count()
}

/// The bands of an image and of its halvings. A given edge map has no halvings.
pub(super) fn bands(search: &Search) -> Vec<Band> {
    let [least, most] = search.radii;
    // Blur and close neighbours draw the edge of a small circle inwards.
    let least = (least - EDGE_SHRINKAGE / least).max(LEAST_RADIUS as f32);
    let band = |level: u32| {
        let size = search.extent.size.map(|side| side.div_ceil(1 << level));
        let radii = [(least / scale(level)).max(least_radius(level)), (most / scale(level)).min(GREATEST_RADIUS)];
        Band { level, size, radii, is_last: false }
    };
    let has_room = |band: &Band| band.level == 0 || band.size[0].min(band.size[1]) >= LEAST_SIDE;
    let halvings = if search.scene.edges.is_some() { 0 } else { halvings(most) as u32 };
    let mut bands = Vec::from_iter((0..=halvings).map(band).take_while(has_room));
    if let Some(last) = bands.last_mut() {
        (last.radii[1], last.is_last) = (most / scale(last.level), true);
    }
    bands
}
