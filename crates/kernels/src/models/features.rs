//! What a scene says of a pose as it stands, as the inputs of its score.

use bytemuck::{Pod, Zeroable};

use super::{
    colours::{ColourModel, RimSums},
    edges::{EdgeSums, overrun},
    field::Field,
    geometry::RigidMotion,
    lanes::Lanes,
    surface,
    view::Samples,
};

/// What is known of a pose, or else the weights of those things. Lengths are in the pixels of the level that it was
/// measured in. The body is what the mesh covers, the rim lies just inside its silhouette, and the halo just outside.
#[repr(C)]
#[derive(Clone, Copy, Debug, Zeroable)]
pub struct Features<T = f32> {
    /// The logarithm of the outline's length, with inner lines counting half.
    pub log_length: T,
    /// The logarithm of the silhouette's area over its squared length.
    pub log_compactness: T,
    /// The entropy of the lines that the outline lies on. A long straight edge is one coincidence.
    pub line_entropy: T,
    /// The same for a round mesh, and else 0. A circle lies on many lines, yet is one coincidence too.
    pub round_entropy: T,
    /// The share of the outline's points that are on the silhouette.
    pub outer: T,

    /// The share of all points that have an edge within about a pixel and 20 degrees.
    pub inliers: T,
    /// The same of the silhouette.
    pub outer_inliers: T,
    /// The share of all points that are inliers on inner lines, less what chance gives.
    pub inner_excess: T,
    /// The share with an edge within about half a pixel and 12 degrees.
    pub tight_inliers: T,
    /// Like `inliers`, but each line counts about the same, however long it is.
    pub line_inliers: T,
    /// Like `inliers`, but the faint ripples of a shaded surface count for little.
    pub strong_inliers: T,
    /// The share of inliers whose edge is the strongest near them.
    pub dominant_inliers: T,
    /// The share of neighbours that are both inliers, as far off as each other.
    pub continued: T,
    /// The share of neighbours of which only one is an inlier. Occlusion leaves one gap, and clutter many.
    pub broken: T,
    /// How well the gradients run along the normals, however faint they are, on the silhouette.
    pub outer_alignment: T,
    /// The same on inner lines, as a sum over all the points.
    pub inner_alignment: T,
    /// The mean logarithm of the gradient on the silhouette.
    pub log_strength: T,
    /// How many other edges a point sees close by.
    pub clutter: T,
    /// How much of an edge there is a few pixels inside the silhouette, from 0 to 1.
    pub rim_texture: T,
    /// The same outside it.
    pub halo_texture: T,
    /// How far the silhouette's lines run on past their ends, as those of a building do.
    pub overrun: T,

    /// The mean chance that a colour of the rim is one of the body, and not of the surroundings.
    pub rim_is_body: T,
    /// The same of the halo.
    pub halo_is_body: T,
    /// The share of the silhouette at which the colour passes from the body's to another.
    pub separated: T,
    /// The share at which it does so at an inlier.
    pub separated_inliers: T,
    /// The share with no inlier and another colour on the rim, as where something lies in front.
    pub covered: T,
    /// The share with no inlier and the body's colour on both sides, as where the body goes on.
    pub leak: T,
    /// The mean logarithm of the step in colour across the silhouette, beside the body's own variation.
    pub log_step: T,
    /// How alike the steps of neighbours are in direction, from -1 to 1.
    pub step_agreement: T,
    /// The mean logarithm of the change in colour between neighbours of the rim.
    pub rim_roughness: T,
    /// The same of the halo. What is in front cuts across what is behind.
    pub halo_roughness: T,
    /// The mean chance that a colour of the surroundings is one of the body.
    pub surround_is_body: T,
    /// The same of the body's own colours.
    pub body_is_body: T,
    /// The logarithm of how much the body's colours vary, beside their distance from the surroundings'.
    pub log_variation: T,
    /// The same for hue alone. It is 0 in a grey image.
    pub log_hue_variation: T,
    /// The share of the surroundings' distance that is hue.
    pub colourfulness: T,

    /// How much of an edge there is on the flat parts of the body, from 0 to 1.
    pub texture: T,
    /// The mean logarithm of the gradient there.
    pub log_texture: T,
    /// How well the gradients lie across the surface's folds.
    pub fold_alignment: T,
    /// The share of the variance in brightness that a matt surface under one light explains.
    pub shading_fit: T,
    /// How much brighter the surface is where it faces the camera.
    pub frontal_light: T,
    /// How much darker it is in its hollows.
    pub shadowing: T,
}

// SAFETY: the fields are all of one type, in C's layout, so there is no padding.
unsafe impl<T: Pod> Pod for Features<T> {}

/// The logarithm to base 2 of a positive number, to within 0.01, with the same bits on every device.
#[inline(always)]
pub(super) fn log2(value: f32) -> f32 {
    let bits = value.to_bits();
    let fraction = f32::from_bits(bits & 0x007f_ffff | 0x3f80_0000) - 1.0;
    ((bits >> 23) as i32 - 127) as f32 + fraction * (1.3466 - 0.3466 * fraction)
}

impl Features {
    #[inline(always)]
    pub fn measure<const W: usize>(lanes: &impl Lanes<W>, field: &Field, samples: Samples, pose: &RigidMotion) -> Self {
        let (Samples { view, points, is_thorough }, mut features) = (samples, Self::zeroed());
        let ([outer, inner], radius) = (view.lengths, field.level.projection.mean_focal() / pose.centre[2]);
        features.log_length = log2((outer + 0.5 * inner) * radius + 1.0);
        features.log_compactness = log2(view.area / (outer * outer + 1e-3) + 1e-4);
        features.line_entropy = view.line_entropy;
        features.round_entropy = view.roundness * view.line_entropy;

        let model = ColourModel::new(lanes, field, samples, pose, radius);
        let (mut edges, mut rim) = (EdgeSums::ZERO, RimSums::ZERO);
        for (index, block) in points.iter().enumerate() {
            let (strips, has_neighbour) =
                (field.strips(field.lines(lanes, block, pose)), if index > 0 { 1.0 } else { 0.0 });
            let inliers = edges.add(lanes, field, block, &strips, has_neighbour);
            rim.add(lanes, field, &model, block, (&strips.lines, &inliers));
        }
        edges.finish(lanes, points.len(), &mut features);
        rim.finish(lanes, &mut features);
        model.finish(lanes, &mut features);
        surface::measure(lanes, field, &model, &view.patches[..if is_thorough { 3 } else { 1 }], pose, &mut features);
        if is_thorough {
            features.overrun = overrun(lanes, field, &view.extensions, pose);
        }
        features
    }
}

#[test]
fn the_logarithm_is_close() {
    assert!((1..2000).map(|step| 1.03f32.powi(step - 1000)).all(|value| (log2(value) - value.log2()).abs() < 0.01));
}
