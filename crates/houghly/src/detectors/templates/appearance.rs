//! The probes that a pose is verified with: on the template's edges, in its shape, and round it.

use houghly_kernels::templates::{
    fit::ModelPoint,
    verify::{Probe, SOBEL_GAIN, VerifyParams},
};

use super::{
    footprint::Footprint,
    outline::{Outline, OutlineLevel, is_collinear},
    params::*,
    region::scattered,
};

pub(super) struct Appearance {
    /// The level of the scene that is read.
    pub level: usize,
    pub probes: Vec<Probe>,
    pub params: VerifyParams,
    /// What `Likeness::contrast` is for the template itself, unless it is a bare edge map.
    pub contrast: Option<f32>,
}

/// What the stages of a band have in common.
pub(super) struct AppearanceSource<'a> {
    pub outline: &'a Outline,
    /// The level of the template's detail, that of the scene, and the radius in the scene's pixels there.
    pub own_level: usize,
    pub level: usize,
    pub radius: f32,
    pub is_signed: bool,
}

impl AppearanceSource<'_> {
    /// For poses in a level of the scene, with so many probes on edges and over the area.
    pub fn appearance(&self, pose_level: usize, [edge_count, area_count]: [usize; 2]) -> Appearance {
        let (outline, index) = (self.outline, self.outline.level_near(self.own_level));
        let detail = &outline.details[index];
        let unit = detail.strength / SOBEL_GAIN;
        let area: Vec<_> = match outline.shadings.get(index) {
            Some(shading) => Vec::from_iter(shading.probes.iter().take(area_count).map(|probe| Probe {
                at: [0, 1].map(|axis| (probe.at[axis] - outline.anchor[axis]) / outline.radius),
                gradient: probe.gradient.map(|slope| slope / unit),
                level: probe.level / unit,
                rarity: 0.0,
            })),
            None => self.area_of_map(detail, area_count),
        };
        let (inner, outer): (Vec<Probe>, Vec<Probe>) =
            area.iter().partition(|probe| outline.region.contains(probe.at, EDGE_HALF_WIDTH / self.radius));
        let mean = |of: fn(f32) -> f32| inner.iter().map(|probe| of(probe.level)).sum::<f32>() / inner.len() as f32;
        let deviation = (mean(|level| level * level) - mean(|level| level).powi(2)).sqrt();
        let contrast = outline.shadings.get(index).map(|shading| deviation * unit / shading.brightness.abs());

        let edges = self.on_edges(detail, edge_count);
        let params = VerifyParams {
            zoom: libm::ldexpf(1.0, pose_level as i32 - self.level as i32),
            edge_count: edges.len() as u32,
            inner_count: inner.len() as u32,
            min_inliers: 0.0,
            is_signed: self.is_signed,
        };
        Appearance { level: self.level, probes: [edges, inner, outer].concat(), params, contrast }
    }

    fn on_edges(&self, detail: &OutlineLevel, count: usize) -> Vec<Probe> {
        let points = Vec::from_iter(detail.picks(count.min(detail.points.len())));
        let rarity = |line: &ModelPoint| {
            1.0 / points.iter().filter(|point| is_collinear(line, point, self.radius)).count().max(1) as f32
        };
        let rarities = Vec::from_iter(points.iter().map(rarity));
        let mean = rarities.iter().sum::<f32>() / points.len() as f32;
        let probes = points.iter().zip(rarities).map(|(point, rarity)| Probe {
            at: point.at,
            gradient: point.normal.map(|along| along * point.weight.max(MIN_EDGE_SHARE)),
            level: 0.0,
            rarity: rarity / mean,
        });
        probes.collect()
    }

    /// An edge map tells only where there may be a gradient.
    fn area_of_map(&self, detail: &OutlineLevel, count: usize) -> Vec<Probe> {
        let footprint = Footprint::of_points(&detail.points, EDGE_HALF_WIDTH / self.radius.min(MAX_FOOTPRINT_RADIUS));
        let probe = |at| Probe { at, gradient: [f32::from(footprint.is_near_an_edge(at)), 0.0], ..Probe::default() };
        scattered(self.outline.region.bounds).take(count).map(probe).collect()
    }
}
