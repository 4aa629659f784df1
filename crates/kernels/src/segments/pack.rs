//! Copies spans into one buffer, so that the host fetches them all in one wait.

use crate::simt::{Kernel, Shape, Span, Thread};

/// Copies `from` to the front of `to`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Pack<'a> {
    pub from: Span<'a, u32>,
    pub to: Span<'a, u32>,
}

impl Kernel for Pack<'_> {
    fn shape(&self) -> Shape {
        Shape::covering(self.from.len() as u32, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let index = thread.global_index() as usize;
        if let Some(&word) = self.from.read(thread).get(index) {
            self.to.cells(thread)[index].set(word);
        }
    }
}
