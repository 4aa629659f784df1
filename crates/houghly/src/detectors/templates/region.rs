//! The area that a shape covers: the orthogonal convex hull of its edges.

use houghly_kernels::templates::fit::{ModelPoint, Similarity2};

use super::params::*;

/// In the template's radii, from its anchor.
pub(super) struct Region {
    /// The least and the greatest x, and the same of y.
    pub bounds: [[f32; 2]; 2],
    /// The least and the greatest y in each strip of x, and the reverse.
    extents: [[[f32; 2]; REGION_STRIPS]; 2],
    /// Spread evenly over it.
    points: Vec<[f32; 2]>,
    area: f32,
}

/// Roberts' R2 sequence. However many are taken, they spread evenly between the bounds.
pub(super) fn scattered(bounds: [[f32; 2]; 2]) -> impl Iterator<Item = [f32; 2]> {
    const STRIDES: [u32; 2] = [0xC13F_A9A9, 0x91E1_0DA5];
    (1_u32..).map(move |index| {
        [0, 1].map(|axis| {
            let ([least, most], share) = (bounds[axis], index.wrapping_mul(STRIDES[axis]) as f32 / u32::MAX as f32);
            least + share * (most - least)
        })
    })
}

/// The least and the greatest x, and the same of y.
pub(super) fn bounds_of(places: impl Iterator<Item = [f32; 2]>) -> [[f32; 2]; 2] {
    places.fold([NOTHING; 2], |[across, down], [x, y]| [including(across, x), including(down, y)])
}

const NOTHING: [f32; 2] = [f32::MAX, f32::MIN];

fn including([least, most]: [f32; 2], value: f32) -> [f32; 2] {
    [least.min(value), most.max(value)]
}

impl Region {
    pub fn new(edges: &[ModelPoint]) -> Self {
        let bounds = bounds_of(edges.iter().map(|point| point.at))
            .map(|[least, most]| [least - REGION_MARGIN, most + REGION_MARGIN]);
        let mut region = Self { bounds, extents: [[NOTHING; REGION_STRIPS]; 2], points: Vec::new(), area: 0.0 };
        for &ModelPoint { at, .. } in edges {
            for axis in 0..2 {
                let extent = &mut region.extents[axis][strip(bounds[axis], at[axis])];
                *extent = including(*extent, at[1 - axis]);
            }
        }
        // The margin, and the gaps between parallel lines, have no edges of their own.
        for extents in &mut region.extents {
            let filled = *extents;
            for (index, extent) in extents.iter_mut().enumerate().filter(|(_, extent)| **extent == NOTHING) {
                let others = (0..REGION_STRIPS).filter(|&other| filled[other] != NOTHING);
                *extent = others.min_by_key(|other| other.abs_diff(index)).map_or(NOTHING, |other| filled[other]);
            }
        }
        let points = scattered(bounds).take(REGION_POINTS).filter(|&at| region.contains(at, REGION_MARGIN));
        region.points = points.collect();
        let [width, height] = bounds.map(|[least, most]| most - least);
        region.area = width * height * region.points.len() as f32 / REGION_POINTS as f32;
        region
    }

    /// Whether a place is in it, or within about `margin` of it.
    pub fn contains(&self, at: [f32; 2], margin: f32) -> bool {
        (0..2).all(|axis| {
            let [least, most] = self.extents[axis][strip(self.bounds[axis], at[axis])];
            (least - margin..=most + margin).contains(&at[1 - axis])
        })
    }
}

fn strip([least, most]: [f32; 2], at: f32) -> usize {
    (((at - least) / (most - least) * REGION_STRIPS as f32) as usize).min(REGION_STRIPS - 1)
}

/// The share of the smaller of two placed regions that the larger covers.
pub(super) fn overlap(one: (&Region, &Similarity2), other: (&Region, &Similarity2)) -> f32 {
    let area = |(region, pose): (&Region, &Similarity2)| region.area * pose.radius * pose.radius;
    let ((smaller, pose), (larger, frame)) = if area(one) <= area(other) { (one, other) } else { (other, one) };
    let within = pose.relative_to(frame);
    let is_covered = |at: &&[f32; 2]| larger.contains(within.place(**at), REGION_MARGIN);
    smaller.points.iter().filter(is_covered).count() as f32 / smaller.points.len().max(1) as f32
}
