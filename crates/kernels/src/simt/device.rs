//! A thread on a real GPU.

use core::{
    arch::{asm, global_asm, nvptx},
    sync::atomic::AtomicU32,
};

use super::Thread;

global_asm!(".extern .shared .align 16 .b8 block_memory[];");

// LLVM's own intrinsics are marked convergent; inline assembly is not.
unsafe extern "C" {
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    safe fn ballot(mask: u32, predicate: bool) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle(mask: u32, value: u32, lane: u32, clamp: u32) -> u32;
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    safe fn sync_warp(mask: u32);
    #[link_name = "llvm.nvvm.sqrt.rn.f"]
    pub safe fn sqrt(value: f32) -> f32;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: a trap only ends the launch with an error.
    unsafe { nvptx::trap() }
}

pub struct GpuThread;

// SAFETY: this module is compiled only for the GPU, where device memory is addressable. In the
// methods, special registers may always be read, counters come from spans of device memory,
// and the hardware ends a launch whose access
// to shared memory is misaligned or out of range.
unsafe impl Thread for GpuThread {
    #[inline(always)]
    fn index(&self) -> u32 {
        unsafe { nvptx::_thread_idx_x() }
    }

    #[inline(always)]
    fn count(&self) -> u32 {
        unsafe { nvptx::_block_dim_x() }
    }

    #[inline(always)]
    fn block(&self) -> [u32; 2] {
        unsafe { [nvptx::_block_idx_x(), nvptx::_block_idx_y()] }
    }

    #[inline(always)]
    fn sync(&self) {
        unsafe { nvptx::_syncthreads() }
    }

    #[inline(always)]
    fn sync_warp(&self) {
        sync_warp(u32::MAX);
    }

    #[inline(always)]
    fn add(&self, counter: &AtomicU32, value: u32) {
        unsafe {
            asm!("red.global.add.u32 [{}], {};", in(reg64) counter.as_ptr(), in(reg32) value, options(nostack));
        }
    }

    #[inline(always)]
    fn ballot(&self, predicate: bool) -> u32 {
        ballot(u32::MAX, predicate)
    }

    #[inline(always)]
    fn shuffle(&self, value: u32, lane: u32) -> u32 {
        shuffle(u32::MAX, value, lane, 31)
    }

    #[inline(always)]
    fn load_shared(&self, word: u32) -> u32 {
        let value;
        unsafe {
            asm!("ld.shared.u32 {}, [{}];", out(reg32) value, in(reg32) address(word), options(readonly, nostack));
        }
        value
    }

    #[inline(always)]
    fn store_shared(&self, word: u32, value: u32) {
        unsafe {
            asm!("st.shared.u32 [{}], {};", in(reg32) address(word), in(reg32) value, options(nostack));
        }
    }

    #[inline(always)]
    fn store_shared_quad(&self, word: u32, [a, b, c, d]: [u32; 4]) {
        unsafe {
            asm!(
                "st.shared.v4.u32 [{}], {{{}, {}, {}, {}}};",
                in(reg32) address(word), in(reg32) a, in(reg32) b, in(reg32) c, in(reg32) d,
                options(nostack),
            );
        }
    }

    #[inline(always)]
    fn add_shared(&self, word: u32, value: u32) {
        unsafe {
            asm!("red.shared.add.u32 [{}], {};", in(reg32) address(word), in(reg32) value, options(nostack));
        }
    }
}

#[inline(always)]
fn address(word: u32) -> u32 {
    let base: u32;
    // SAFETY: this only takes the address of the array declared above.
    unsafe { asm!("mov.u32 {}, block_memory;", out(reg32) base, options(pure, nomem, nostack)) };
    base.wrapping_add(word.wrapping_mul(4))
}

/// One instruction, where `ilog2` takes three.
#[inline(always)]
pub fn highest_bit(word: u32) -> u32 {
    let place;
    // SAFETY: this only computes.
    unsafe { asm!("bfind.u32 {}, {};", out(reg32) place, in(reg32) word, options(pure, nomem, nostack)) };
    place
}
