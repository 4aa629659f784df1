//! The CPU as a device: SIMD levels, threads, and the conversions that every feature starts with.

pub mod bits;
pub mod grey;
pub mod memory;
pub mod points;
pub mod team;

use bytemuck::Pod;
use fearless_simd::{Level, dispatch};
use team::Team;

use crate::allocate;

/// The instructions and threads that a task may use.
#[derive(Clone, Copy)]
pub(crate) struct Cpu {
    pub level: Level,
    pub team: Team,
}

/// Calls a `#[simd]` function at a CPU's level: `vectorized!(cpu, function(arguments))`.
macro_rules! vectorized {
    ($cpu:expr, $($function:ident)::+ $(::<$($generic:ty),*>)? ($($argument:expr),* $(,)?)) => {
        fearless_simd::dispatch!($cpu.level, simd => $($function)::+ $(::<_, $($generic),*>)? (simd, $($argument),*))
    };
}

pub(crate) use vectorized;

/// The widest instruction set that this CPU offers.
pub(crate) fn level_name() -> String {
    let name = dispatch!(Level::new(), simd => std::any::type_name_of_val(&simd));
    name.rsplit("::").next().unwrap_or(name).to_uppercase().replace('_', ".").replace("512", "-512")
}

/// Scratch memory that takes on whatever type a call needs. Its contents are unspecified.
#[derive(Default)]
pub(crate) struct Store(Vec<u64>);

impl Store {
    /// `len` elements, starting on a cache line.
    pub fn get<T: Pod>(&mut self, len: usize) -> &mut [T] {
        let words = (len * size_of::<T>()).div_ceil(8) + 8;
        if self.0.len() < words {
            self.0 = Vec::new();
            self.0 = allocate::zeroed(words + words / 8);
            memory::prefer_huge_pages(&mut self.0);
        }
        let skip = self.0.as_ptr().align_offset(64);
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.0[skip..]);
        bytemuck::cast_slice_mut(&mut bytes[..len * size_of::<T>()])
    }
}
