//! The least-squares fits that detectors share.

pub mod circle;
pub mod ellipse;
pub mod line;
pub mod normal_equations;
pub mod robust;
