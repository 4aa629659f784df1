//! What a rendering says of how a mesh's surface would be shaded.

use glam::{Vec2, Vec3};

use super::{params::*, render::DepthBuffer, solid::Solid};

/// A point of the surface that shows. Its fields are as in `PatchBlock`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Patch {
    pub at: Vec3,
    pub normal: Vec3,
    pub fold: Vec3,
    pub shelter: f32,
}

const COMPASS: [Vec2; 8] = {
    let half = std::f32::consts::FRAC_1_SQRT_2;
    let (falling, rising) = (Vec2::new(half, half), Vec2::new(half, -half));
    [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y, falling, rising, Vec2::new(-half, half), Vec2::new(-half, -half)]
};

impl Patch {
    /// The patch at a place of a rendering, if the mesh shows there.
    pub fn new(solid: &Solid, buffer: &DepthBuffer, place: Vec2) -> Option<Self> {
        let beside = |radii: Vec2| {
            let place = place + radii * buffer.radius();
            let (depth, triangle) = buffer.anywhere(place)?;
            let at = buffer.point(place, depth);
            Some((at, buffer.facing(solid.normals[triangle], at)))
        };
        let (at, own) = beside(Vec2::ZERO)?;
        let [right, below, left, above] =
            [0, 1, 2, 3].map(|way| beside(FOLD_REACH * COMPASS[way]).map_or(own, |(_, normal)| normal));
        // The structure tensor of the normals, and its main direction from the angle that is twice as large.
        let (across, down) = (right - left, below - above);
        let doubled = Vec2::new(across.length_squared() - down.length_squared(), 2.0 * across.dot(down));
        let spread = doubled.length();
        let steepest = (doubled + spread * Vec2::X).normalize_or(Vec2::Y);
        let fold = buffer.rotation.transpose() * steepest.perp().extend(0.0) * (spread / (spread + FOLD_MIDPOINT));

        let normal = (own + right + below + left + above).normalize_or(own);
        let probes = SHELTER_REACHES.iter().flat_map(|&reach| COMPASS.map(|way| reach * way)).filter_map(beside);
        let elevations = probes.map(|(other, _)| normal.dot((other - at).normalize_or_zero()).max(0.0));
        Some(Self {
            at,
            normal,
            fold,
            shelter: elevations.sum::<f32>() / (SHELTER_REACHES.len() * COMPASS.len()) as f32,
        })
    }
}
