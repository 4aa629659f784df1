//! The rules that houghly applies to each pixel, point and accumulator cell, and its GPU kernels.
//!
//! The CPU code calls the same rules as the kernels, so the two cannot drift apart. The kernels
//! compile to the checked-in [`PTX`], and natively for the emulator. This crate is an internal
//! part of `houghly` and promises no stable interface.

#![cfg_attr(target_arch = "nvptx64", no_std)]
#![cfg_attr(target_arch = "nvptx64", allow(internal_features))]
#![cfg_attr(target_arch = "nvptx64", feature(abi_ptx, asm_experimental_arch, link_llvm_intrinsics, stdarch_nvptx))]
// A kernel's fields are its arguments, which its own comment explains.
#![allow(missing_docs)]

pub mod bits;
pub mod edges;
mod entries;
pub mod lines;
pub mod list;
pub mod math;
pub mod pixels;
pub mod plane;
pub mod simt;

pub use entries::ENTRY_NAMES;

/// Every kernel, compiled for sm_75 and later by `cargo xtask ptx`. It ends in a NUL.
#[cfg(not(target_arch = "nvptx64"))]
pub const PTX: &str = concat!(include_str!("../kernels.ptx"), "\0");
