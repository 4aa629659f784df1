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
}

/// The first level's pixels to one of another level.
pub(super) fn scale(level: u32) -> f32 {
    (1u32 << level) as f32
}

/// How often an image with room enough is halved for circles up to a radius.
pub(super) fn halvings(most: f32) -> usize {
    ((most / COARSE_LEAST_RADIUS) as u32).max(1).ilog2() as usize
}

/// The bands of an image and of its halvings. A given edge map has no halvings.
pub(super) fn bands(search: &Search) -> Vec<Band> {
    let ([least, most], mut bands) = (search.radii, Vec::new());
    // Blur and close neighbours draw the edge of a small circle inwards.
    let least = (least - EDGE_SHRINKAGE / least).max(LEAST_RADIUS as f32);
    for level in 0.. {
        let size = search.extent.size.map(|side| side.div_ceil(1 << level));
        let [from, to] = match level {
            0 => [0.0, FIRST_GREATEST_RADIUS],
            1 => [SECOND_LEAST_RADIUS, COARSE_GREATEST_RADIUS],
            _ => [COARSE_LEAST_RADIUS, COARSE_GREATEST_RADIUS],
        };
        let [least, most] = [least, most].map(|radius| radius / scale(level));
        if level > 0 && (search.scene.edges.is_some() || most < from || size[0].min(size[1]) < LEAST_SIDE) {
            break;
        }
        bands.push(Band { level, size, radii: [least.max(from), most.min(to)] });
    }
    if let Some(last) = bands.last_mut() {
        last.radii[1] = most / scale(last.level);
    }
    bands
}
