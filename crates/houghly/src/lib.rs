//! Edges and Hough transforms, on NVIDIA GPUs and on CPU vector units, with identical results.
//!
//! An [`Engine`] owns a device and its scratch memory, and looks at borrowed [`Image`]s.
//!
//! ```
//! use houghly::{Device, Engine, Image, LineOptions};
//!
//! // Dark above row 40, bright from there on.
//! let pixels: Vec<u8> = (0..100 * 100).map(|i| if i / 100 < 40 { 20 } else { 200 }).collect();
//! let engine = Engine::new(Device::Auto)?;
//! let lines = engine.lines(Image::new(&pixels, 100, 100, 1)?, &LineOptions::default())?;
//! assert_eq!(lines.len(), 1);
//! assert!((lines[0].rho - 39.5).abs() < 0.01 && lines[0].theta_deg == 90.0);
//! # Ok::<(), houghly::Error>(())
//! ```
//!
//! x is the column and y the row, with pixel centres at integers. Results are best first, and the
//! same bit for bit on every device, SIMD level and thread count, alone or in a batch.

mod circles;
mod cpu;
mod cuts;
mod device;
mod edges;
mod engine;
mod error;
mod gpu;
mod image;
mod iris;
mod lines;
mod lines3d;
mod map;
mod models;
mod neighbours;
pub mod opencv;
mod outlines;
mod pyramid;
mod scene;
mod segments;
mod templates;
#[cfg(test)]
mod testing;
mod windows;

pub use circles::{Circle, CircleOptions};
pub use cpu::{
    grey::Grey,
    team::{set_threads, threads},
};
pub use cuts::{Cut, CutFinder, CutKind, CutOptions, Footage, Motion};
pub use device::{Device, DeviceInfo, devices, why_no_gpu};
pub use edges::{EdgeOptions, EdgePoint, Norm};
pub use engine::Engine;
pub use error::{Error, Result};
pub use gpu::image::GpuImage;
pub use houghly_kernels::pixels::SampleType;
pub use image::{Image, Layout, MAX_PIXELS, MAX_SIDE, Memory, Sample};
pub use iris::{Iris, IrisOptions, UnwrapOptions};
pub use lines::{Accumulator, Line, LineOptions};
pub use lines3d::{Line3d, Line3dOptions, Lines3d, MAX_POINTS};
pub use map::MapMut;
pub use models::{Camera, MAX_TRIANGLES, Mesh, Model, ModelOptions, Pose, PoseMap, PoseOptions};
pub use outlines::given::{OutlineMap, OutlineOptions, OutlinePeak, Outlines};
pub use scene::Scene;
pub use segments::{Segment, SegmentOptions};
pub use templates::{Match, MatchOptions, Template, TemplateOptions};
pub use windows::{EdgeWindows, LEAST_WINDOW, LargeImage, Region, Sought, Windows};
