//! Fitting a template's edges to an image in position, angle and scale, and verifying the fit.

pub mod fit;
pub mod icp;
mod params;
pub mod verify;

crate::entries! {
    templates_icp_i16 & templates_icp_i16_jobs: icp::RefinePoses<'a, i16>,
    templates_icp_f32 & templates_icp_f32_jobs: icp::RefinePoses<'a, f32>,
    templates_verify_i16 & templates_verify_i16_jobs: verify::VerifyPoses<'a, i16>,
    templates_verify_f32 & templates_verify_f32_jobs: verify::VerifyPoses<'a, f32>,
}
