//! The colours on and round a posed object. An object is one region, and clutter is parts of several.

use glam::{Vec2, Vec3};
use houghly_kernels::fit::normal_equations::NormalEquations;

use super::{camera::Lens, field::GradientField, normalised_pose::NormalisedPose, params::*, views::View};

#[derive(Clone, Copy, Debug)]
pub(super) struct ColourFeatures {
    /// The share of the silhouette that has the object's colours outside it too.
    pub leak: f32,
    /// The mean logarithm of the step in colour across the silhouette.
    pub contrast: f32,
    /// How much more the colour changes along the silhouette's inside than along its outside, as a
    /// logarithm. What is in front cuts across what is behind, so for an object this is negative.
    pub roughness: f32,
    /// How much the surface's brightness varies, as the logarithm of a share of its mean.
    pub spread: f32,
    /// The same for what a matt surface under one light does not explain.
    pub shading_residual: f32,
}

impl ColourFeatures {
    pub fn new(field: &GradientField, lens: &Lens, view: &View, pose: &NormalisedPose) -> Self {
        let pixel = |point: Vec3| lens.project(pose.place(point));
        let points = || view.scoring.iter().flat_map(|block| block.points().step_by(3)).filter(|point| point.is_outer);
        let gain = field.colour_gain(points().map(|point| pixel(point.at)));
        let colour = |place: Vec2| field.colour(place) * gain;
        let patches = view.patches.iter().step_by(view.patches.len().div_ceil(PATCHES).max(1));
        let (mut colours, normals): (Vec<_>, Vec<_>) = patches
            .map(|patch| (colour(pixel(patch.at)), patch.normal))
            .filter(|(colour, _)| colour.is_finite())
            .unzip();
        let sides = points().map(|point| {
            let at = pixel(point.at);
            let inward: Vec2 =
                COLOUR_OFFSET * (pixel(point.at + TANGENT_STEP * point.along) - at).perp().normalize_or_zero();
            [colour(at + inward), colour(at - inward)]
        });
        let sides: Vec<_> = sides.filter(|[inside, outside]| (*inside + *outside).is_finite()).collect();
        // A thin object has little but its rim.
        if colours.len() < 8 {
            colours.extend(sides.iter().step_by(4).map(|side| side[0]).take(16));
        }

        let likeness = |colour: Vec3| {
            let nearnesses = colours.iter().map(|other| 1.0 / (1.0 + 0.025 * other.distance_squared(colour)));
            nearnesses.map(|nearness| nearness * nearness).sum::<f32>() / colours.len() as f32 + 1e-4
        };
        let step = |from: Vec3, to: Vec3| libm::logf(1.0 + from.distance(to));
        let terms =
            sides.iter().zip(sides.iter().cycle().skip(1)).map(|(&[inside, outside], &[next_inside, next_outside])| {
                let leaks = likeness(outside) > 0.5 * likeness(inside);
                Vec3::new(
                    u8::from(leaks).into(),
                    step(inside, outside),
                    step(inside, next_inside) - step(outside, next_outside),
                )
            });
        let [leak, contrast, roughness] = (terms.sum::<Vec3>() / sides.len().max(1) as f32).into();
        let [spread, shading_residual] = shading(&colours, &normals);
        Self { leak, contrast, roughness, spread, shading_residual }
    }
}

/// The spread and the shading residual. The first colours have normals.
fn shading(colours: &[Vec3], normals: &[Vec3]) -> [f32; 2] {
    let mean = colours.iter().sum::<Vec3>() / colours.len().max(1) as f32;
    let per_mean = mean.normalize_or(Vec3::X) / (mean.length() + 1.0);
    let samples = colours.iter().map(|colour| colour.dot(per_mean) - 1.0).zip(normals);
    // A Lambertian surface, by ridge regression on the normals.
    let mut equations = NormalEquations::<4, 5>::ZERO;
    samples.clone().for_each(|(level, normal)| equations.add(1.0, [1.0, normal.x, normal.y, normal.z], level));
    let [base, light @ ..] = equations.solve_damped([SHADING_DAMPING; 4]);
    [(0.0, Vec3::ZERO), (base, light.into())].map(|(base, light)| {
        let residuals: f32 = samples.clone().map(|(level, normal)| (level - base - light.dot(*normal)).abs()).sum();
        libm::logf((residuals + 0.2) / (normals.len() + 1) as f32 + 0.03)
    })
}
