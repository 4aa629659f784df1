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
pub mod circles;
pub mod edges;
mod entries;
pub mod iris;
pub mod lines;
pub mod lines3d;
pub mod list;
pub mod math;
pub mod outlines;
pub mod pixels;
pub mod plane;
pub mod shrink;
pub mod simt;
pub mod templates;

pub use entries::ENTRY_NAMES;

/// The PTX of one entry point, for sm_75 and later: all that `cargo xtask ptx` wrote, less the others.
#[cfg(not(target_arch = "nvptx64"))]
pub fn ptx_of(entry: usize) -> String {
    const START: &str = ".visible .entry ";
    let mut parts = include_str!("../kernels.ptx").split(START);
    let mut ptx = String::from(parts.next().unwrap_or_default());
    for part in parts {
        if part.split('(').next() == Some(ENTRY_NAMES[entry]) {
            ptx.extend([START, part]);
        } else {
            // Only an entry's own closing brace starts a line.
            ptx.extend(part.split_once("\n}").map(|(_, after)| after));
        }
    }
    ptx
}

#[test]
fn each_entry_has_a_module_of_its_own() {
    for (entry, name) in ENTRY_NAMES.iter().enumerate() {
        let ptx = ptx_of(entry);
        assert!(ptx.matches(".entry").count() == 1 && ptx.contains(&format!(".entry {name}(")), "{name}");
        assert_eq!(ptx.matches('{').count(), ptx.matches('}').count(), "{name}");
    }
}
