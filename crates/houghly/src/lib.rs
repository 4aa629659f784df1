#![doc = include_str!("../README.md")]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod allocate;
mod cpu;
#[doc(hidden)]
mod declaration;
mod detectors;
mod device;
mod engine;
mod error;
mod gpu;
mod image;
mod interop;
mod interrupt;
#[doc(hidden)]
pub mod level_range;
mod map;
pub mod opencv;
#[doc(hidden)]
mod options;
#[doc(hidden)]
mod ranges;
#[doc(hidden)]
pub mod registry;
#[doc(hidden)]
mod rows;
mod scene;
mod stages;
mod synonyms;
#[cfg(test)]
mod testing;
mod windows;

pub use cpu::{
    grey::Grey,
    team::{set_threads, threads},
};
pub use detectors::circles::{Circle, CircleOptions};
pub use detectors::contours::{ContourOptions, ContourPoint};
pub use detectors::cuts::{Cut, CutFinder, CutKind, CutOptions, Footage, Motion};
pub use detectors::ellipses::{Ellipse, EllipseOptions};
pub use detectors::iris::{Iris, IrisOptions, UnwrapOptions};
pub use detectors::lines::{Accumulator, Line, LineOptions};
pub use detectors::lines3d::{Line3d, Line3dOptions, Lines3d, MAX_POINTS};
pub use detectors::measure::{
    Calibration, Estimate, MeasureOptions, Measurement, Primitive, angle, crossing, distance,
};
pub use detectors::models::{Camera, MAX_TRIANGLES, Mesh, Model, ModelOptions, Pose, PoseMap, PoseOptions};
pub use detectors::outlines::{OutlineMap, OutlineOptions, OutlinePeak, Outlines};
pub use detectors::segments::{Segment, SegmentOptions};
pub use detectors::templates::{Match, MatchOptions, Template, TemplateOptions};
pub use device::{Device, DeviceInfo, devices, why_no_gpu};
pub use engine::Engine;
pub use error::{Error, Result};
pub use gpu::image::GpuImage;
pub use houghly_kernels::pixels::SampleType;
pub use image::{Image, Layout, MAX_PIXELS, MAX_SIDE, Memory, Sample};
pub use interrupt::interruptible;
#[doc(hidden)]
pub use interrupt::{checkpoint, checkpoint_at};
pub use map::{EdgeMap, MapMut};
pub use scene::Scene;
pub use stages::edges::{EdgeDetector, EdgeOptions, EdgePoint, Norm};
pub use stages::polarity::Polarity;
pub use windows::{EdgeWindows, LEAST_WINDOW, LargeImage, Region, TiledDetector, Windows};
