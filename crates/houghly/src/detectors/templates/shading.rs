//! Samples of a template's picture, which are all that verification keeps of it.

use houghly_kernels::{
    edges::field::GradientField,
    math::dot,
    sample::pyramid::Mixable,
    templates::verify::{Probe, clearest_component, level_and_gradient},
};

use super::{
    params::*,
    region::{bounds_of, scattered},
    source::Edge,
};

/// Of one level of detail.
pub(super) struct Shading {
    /// At the template's own pixels, and in the level's units. Those that are masked are left out.
    pub probes: Vec<Probe>,
    /// The mean luma at the edges.
    pub brightness: f32,
}

/// Where a template of this size is sampled: round its edges, so that a wide, plain margin changes nothing.
pub(super) fn sampled_bounds(edges: &[Edge], size: [f32; 2]) -> [[f32; 2]; 2] {
    let bounds = bounds_of(edges.iter().map(|edge| [edge.point.x, edge.point.y]));
    let margin = SAMPLED_MARGIN * bounds.iter().map(|[least, most]| most - least).fold(0.0, f32::max);
    [0, 1].map(|axis| [(bounds[axis][0] - margin).max(0.0), (bounds[axis][1] + margin).min(size[axis] - 1.0)])
}

impl Shading {
    /// `in_level` takes a place in the template to the level's plane.
    pub fn new<T: Mixable>(
        field: &GradientField<T>,
        edges: &[Edge],
        bounds: [[f32; 2]; 2],
        in_level: impl Fn(f32) -> f32,
    ) -> Self {
        let read = |component: u32, at: [f32; 2]| {
            let (level, gradient) = level_and_gradient(&field.planes.get(component), at.map(&in_level));
            level.is_finite().then_some((level, gradient))
        };
        let (mut sizes, mut rises, mut levels) = ([0.0; 3], [0.0; 3], [0.0; 3]);
        for component in 0..field.planes.count() {
            let (index, mut count) = (component as usize, 0.0);
            for Edge { point, .. } in edges.iter().step_by(edges.len() / SCORING_PROBES[0] + 1) {
                if let Some((level, gradient)) = read(component, [point.x, point.y]) {
                    count += 1.0;
                    sizes[index] += dot(gradient, point.normal).abs();
                    rises[index] += dot(gradient, point.normal);
                    levels[index] += (level - levels[index]) / count;
                }
            }
        }
        let (component, sign) = clearest_component(sizes, rises);
        let probes = scattered(bounds).take(SCORING_PROBES[1]).filter_map(|at| {
            let (level, gradient) = read(component, at)?;
            let level = sign * (level - levels[component as usize]);
            Some(Probe { at, gradient: gradient.map(|slope| sign * slope), level, rarity: 0.0 })
        });
        Self { probes: probes.collect(), brightness: levels[0] }
    }
}
