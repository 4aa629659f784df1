//! A GPU made of host memory and the kernel emulator, so that tests run the real host code.

use std::{
    alloc::{self, Layout},
    ptr,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::{
    Gpu,
    buffer::Allocation,
    driver::{Driver, Launch, Place, Stream},
};
use crate::{Error, Result};

struct Emulator {
    free_bytes: AtomicUsize,
}

/// A new emulated GPU with so much memory.
pub(crate) fn gpu(multiprocessors: u32, bytes: usize) -> &'static Gpu {
    let driver = Box::new(Emulator { free_bytes: AtomicUsize::new(bytes) });
    Box::leak(Box::new(Gpu::new(0, multiprocessors, driver)))
}

/// The GPU as a forked child finds it.
pub(crate) fn inherited_gpu() -> &'static Gpu {
    let driver = Box::new(Emulator { free_bytes: AtomicUsize::new(usize::MAX / 2) });
    Box::leak(Box::new(Gpu { process: 0, ..Gpu::new(0, 1, driver) }))
}

/// Takes up memory, as another library would, until it is dropped.
pub(crate) fn ballast(gpu: &'static Gpu, bytes: usize) -> impl Sized {
    Allocation::new(gpu, Place::Device, bytes).expect("room for the ballast")
}

fn layout(bytes: usize) -> Layout {
    Layout::from_size_align(bytes, 256).expect("a sane size")
}

impl Driver for Emulator {
    fn allocate(&self, place: Place, bytes: usize) -> Result<usize> {
        if place == Place::Device
            && self.free_bytes.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(bytes)).is_err()
        {
            return Err(Error::GpuMemory { bytes: Some(bytes) });
        }
        // SAFETY: allocations are never empty. The poison fails a kernel that expects zeros.
        unsafe {
            let start = alloc::alloc(layout(bytes));
            start.write_bytes(0xA5, bytes);
            Ok(start as usize)
        }
    }

    unsafe fn free(&self, place: Place, address: usize, bytes: usize) {
        self.free_bytes.fetch_add(if place == Place::Device { bytes } else { 0 }, Relaxed);
        // SAFETY: passed on from the caller.
        unsafe { alloc::dealloc(address as _, layout(bytes)) }
    }

    fn create_stream(&self) -> Result<Stream> {
        Ok(Stream::LEGACY)
    }

    unsafe fn destroy_stream(&self, _: Stream) {}

    unsafe fn copy(&self, _: Stream, to: usize, from: usize, bytes: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { ptr::copy_nonoverlapping(from as *const u8, to as _, bytes) };
        Ok(())
    }

    unsafe fn zero(&self, _: Stream, address: usize, words: usize) -> Result<()> {
        // SAFETY: passed on from the caller.
        unsafe { (address as *mut u32).write_bytes(0, words) };
        Ok(())
    }

    unsafe fn launch(&self, _: Stream, launch: Launch) -> Result<()> {
        // SAFETY: this device's memory is host memory.
        unsafe { launch.arguments.emulate() };
        Ok(())
    }

    fn order(&self, _: Stream, _: Stream) -> Result<()> {
        Ok(())
    }

    fn wait(&self, _: Option<Stream>) -> Result<()> {
        Ok(())
    }
}
