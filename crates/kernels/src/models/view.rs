//! What shows of a mesh from one viewpoint, as samples in the mesh's frame.
//!
//! A block has a sample for each lane, field by field. One lane's samples in successive blocks are neighbours, so each
//! block alone is spread over the whole view.

use bytemuck::{Pod, Zeroable};

use super::lanes::{WIDTH, Wide};

/// Points of an outline.
#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PointBlock {
    pub at: Wide<WIDTH, 3>,
    /// The outline's direction, with the outside on its left as seen.
    pub along: Wide<WIDTH, 3>,
    /// 1 on the silhouette, and else 0.
    pub outer: [f32; WIDTH],
    /// Makes each line of the outline count about the same.
    pub line_weight: [f32; WIDTH],
}

/// Points of the surface, away from the outline.
#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PatchBlock {
    pub at: Wide<WIDTH, 3>,
    /// Towards the viewpoint.
    pub normal: Wide<WIDTH, 3>,
    /// The direction in which the normal changes least, and so the shading too. Its length, up to 1, says how much
    /// more the normal changes across it.
    pub fold: Wide<WIDTH, 3>,
    /// The share of the sky that other parts of the mesh hide: its ambient occlusion.
    pub shelter: [f32; WIDTH],
}

#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct View {
    /// The outline in few points, and in more.
    pub screening: [PointBlock; 2],
    pub scoring: [PointBlock; 6],
    /// Points outside the silhouette, where its lines would run on past their ends.
    pub extensions: PointBlock,
    pub patches: [PatchBlock; 3],
    /// The length of the silhouette and of the other lines, in radii.
    pub lengths: [f32; 2],
    /// The entropy of the lines that the outline lies on.
    pub line_entropy: f32,
    /// The share of a square round the mesh's sphere that the silhouette covers.
    pub area: f32,
    /// How much of the mesh is a surface of revolution, or 0 if it is not mostly one.
    pub roundness: f32,
    pub padding: [f32; 11],
}

/// The samples of a view that one fit uses.
#[derive(Clone, Copy)]
pub struct Samples<'a> {
    pub view: &'a View,
    pub points: &'a [PointBlock],
    /// Whether to use all the patches, the extensions, and twice as many colours for reference.
    pub is_thorough: bool,
}

impl View {
    #[inline(always)]
    pub fn samples(&self, is_thorough: bool) -> Samples<'_> {
        Samples { view: self, points: if is_thorough { &self.scoring } else { &self.screening }, is_thorough }
    }
}
