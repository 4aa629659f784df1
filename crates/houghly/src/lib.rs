#![doc = include_str!("../README.md")]

mod allocate;
mod circles;
mod cpu;
mod cuts;
mod device;
mod edges;
mod engine;
mod error;
mod gpu;
mod image;
mod interrupt;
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
pub use interrupt::{checkpoint, checkpoint_at, interruptible};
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
