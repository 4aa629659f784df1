//! Fitting a template's edges to an image in position, angle and scale.

pub mod fit;
pub mod icp;
mod params;

crate::entries! {
    templates_icp_i16 & templates_icp_i16_jobs: icp::RefinePoses<'a, i16>,
    templates_icp_f32 & templates_icp_f32_jobs: icp::RefinePoses<'a, f32>,
}
