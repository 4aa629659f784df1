//! Preparing a mesh.

use std::{fmt, sync::Arc};

use glam::{Mat3, Vec3};

use super::{
    Camera, Mesh, ModelOptions, Pose, camera::Lens, normalised_pose::NormalisedPose, outline::OutlineRenderer,
    params::*, revolution_axis::RevolutionAxis, solid::Solid, sphere::ViewSphere, symmetry::symmetries, views::Views,
};
use crate::{Result, allocate::fallible, cpu::Cpu, error::require};

/// An object to look for, made by [`Engine::model`](crate::Engine::model).
///
/// It serves every engine and device, and is cheap to clone.
#[derive(Clone)]
pub struct Model(pub(super) Arc<Prepared>);

pub(super) struct Prepared {
    pub options: ModelOptions,
    pub solid: Solid,
    pub symmetries: Vec<Mat3>,
    pub revolution_axis: Option<RevolutionAxis>,
    /// The least and the greatest, in radii.
    pub distances: [f32; 2],
    pub views: Views,
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Model").field("radius", &self.radius()).field("options", &self.0.options).finish()
    }
}

/// Whether the camera may be in a direction from the mesh, give or take some radians.
fn allows(options: &ModelOptions, direction: Vec3, slack: f32) -> bool {
    options.view.is_none_or(|view| {
        let angle = libm::acosf(Vec3::from(view.map(|part| part as f32)).normalize().dot(direction).clamp(-1.0, 1.0));
        let (least, most) = options.view_angle_deg.unwrap_or((0.0, 90.0));
        (least.to_radians() as f32 - slack..=most.to_radians() as f32 + slack).contains(&angle)
    })
}

impl Model {
    pub(super) fn new(cpu: Cpu, mesh: &Mesh, options: &ModelOptions) -> Result<Self> {
        options.check()?;
        let solid = Solid::new(mesh)?;
        let [near, far] =
            options.distance.map_or(USUAL_DISTANCES, |(near, far)| [near / solid.radius, far / solid.radius]);
        require!(
            far >= LEAST_DISTANCE,
            "distance",
            "the mesh is {:.4} in radius, so the camera must be at least {:.4} from it; give the distance in the mesh's units",
            solid.radius,
            LEAST_DISTANCE * solid.radius
        );
        let (distances, symmetries) =
            ([near.max(LEAST_DISTANCE), far].map(|distance| distance.min(1e5) as f32), symmetries(&solid));
        let sphere = ViewSphere::new(&symmetries, |direction, slack| allows(options, direction, slack));
        let revolution_axis = RevolutionAxis::of(&solid);
        let roundness = revolution_axis.map_or(0.0, |axis| axis.share);
        let views = Views::new(cpu, &solid, roundness, sphere, distances);
        Ok(Self(Arc::new(Prepared { options: *options, solid, symmetries, revolution_axis, distances, views })))
    }

    /// The options that it was made with.
    pub fn options(&self) -> &ModelOptions {
        &self.0.options
    }

    /// The middle of the mesh's surface, which distances are measured to.
    #[doc(alias = "center")]
    pub fn centre(&self) -> [f64; 3] {
        self.0.solid.centre
    }

    /// How far from there its furthest vertex is.
    pub fn radius(&self) -> f64 {
        self.0.solid.radius
    }

    /// The rotations about the centre that map the mesh onto itself, row by row, the identity first. Of a
    /// surface of revolution, some hundreds.
    pub fn symmetries(&self) -> Vec<[[f64; 3]; 3]> {
        self.0.symmetries.iter().map(rows).collect()
    }

    /// How many directions of view are searched.
    pub fn view_count(&self) -> usize {
        self.0.views.sphere.searched.len()
    }

    /// The camera for an image of this size.
    pub fn camera(&self, width: usize, height: usize) -> Camera {
        self.0.options.camera.unwrap_or_else(|| Camera::assumed(width, height))
    }

    /// The x and y of points on the lines that show in a pose, in no particular order. They are about
    /// 1/250 of the object's radius apart.
    ///
    /// # Panics
    /// If there is no memory for the canvas that it draws on.
    pub fn outline(&self, pose: &Pose, camera: &Camera) -> Vec<[f64; 2]> {
        let (normalised, lens) = (self.0.normalised(pose), Lens::new(camera));
        if !(normalised.centre.z > 1.01 && (1.01..1e7).contains(&normalised.viewpoint().length())) {
            return Vec::new();
        }
        let trace = || {
            Ok::<_, crate::Error>(OutlineRenderer::default().points(
                &self.0.solid,
                normalised.viewpoint(),
                DRAWING_SIDE,
            ))
        };
        let points = fallible(trace).expect("room for a canvas of a fixed size");
        points.iter().map(|point| lens.project(normalised.place(point.at)).to_array().map(f64::from)).collect()
    }
}

fn rows(rotation: &Mat3) -> [[f64; 3]; 3] {
    rotation.transpose().to_cols_array_2d().map(|row| row.map(f64::from))
}

impl Prepared {
    /// The rotation of a pose, or of one that looks the same, from which the camera is in the range of views.
    fn rotation_in_view(&self, normalised: &NormalisedPose) -> Option<Mat3> {
        let direction = normalised.viewpoint().normalize();
        let symmetry =
            self.symmetries.iter().find(|symmetry| allows(&self.options, **symmetry * direction, VIEW_SLACK))?;
        Some(normalised.rotation * symmetry.transpose())
    }

    /// Whether a pose is in the ranges, give or take the error of a fit.
    pub fn admits(&self, normalised: &NormalisedPose) -> bool {
        let [near, far] = self.distances;
        normalised.centre.length() > NEAR_SLACK * near
            && normalised.centre.z < FAR_SLACK * far
            && self.rotation_in_view(normalised).is_some()
    }

    pub fn pose(&self, normalised: &NormalisedPose, score: f32) -> Pose {
        let mut pose = Pose {
            rotation: rows(&self.rotation_in_view(normalised).unwrap_or(normalised.rotation)),
            translation: [0.0; 3],
            score: score.into(),
        };
        let centre = pose.place(self.solid.centre);
        pose.translation = [0, 1, 2].map(|axis| f64::from(normalised.centre[axis]) * self.solid.radius - centre[axis]);
        pose
    }

    fn normalised(&self, pose: &Pose) -> NormalisedPose {
        NormalisedPose {
            rotation: Mat3::from_cols_array_2d(&pose.rotation.map(|row| row.map(|part| part as f32))).transpose(),
            centre: pose.place(self.solid.centre).map(|at| (at / self.solid.radius) as f32).into(),
        }
    }
}
