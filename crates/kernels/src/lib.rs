//! The rules that houghly applies to each pixel, point and accumulator cell, and its GPU kernels.
//!
//! The CPU code calls the same rules as the kernels, so the two cannot drift apart. The kernels
//! compile to the checked-in PTX, and natively for the emulator. This crate is an internal
//! part of `houghly` and promises no stable interface.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, asm_experimental_arch, link_llvm_intrinsics, stdarch_nvptx))]
// A kernel's fields are its arguments, which its own comment explains.
#![allow(missing_docs)]

pub mod bits;
pub mod chains;
pub mod circles;
pub mod edges;
pub mod ellipses;
mod entries;
pub mod fit;
pub mod iris;
pub mod lines;
pub mod lines3d;
pub mod list;
pub mod math;
pub mod models;
pub mod outlines;
pub mod pixels;
pub mod plane;
pub mod sample;
pub mod segments;
pub mod simt;
pub mod templates;

use entries::entries;
#[cfg(not(target_arch = "nvptx64"))]
pub use entries::ptx;
