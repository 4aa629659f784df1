//! The least-squares fits that detectors share.

pub mod normal_equations;
pub mod robust;
