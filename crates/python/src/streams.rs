//! Keeps a call in order with the CUDA streams of its arguments.
//!
//! The work of an item is queued on the stream of its image, and may still be running when the call returns.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use houghly::{Engine, Memory};

/// What a call owes to streams. It is nothing if all that an item uses is on one stream of torch or CuPy.
#[derive(Clone, Default)]
pub struct Streams {
    /// The stream of a mask or a map, and that of the image which it goes with.
    crossings: Vec<(Memory, Memory)>,
    /// The streams of arrays whose owner may free or change them while work is queued.
    awaited: Vec<Memory>,
}

impl Streams {
    pub fn cross(&mut self, companion: Memory, image: Memory) {
        add(&mut self.crossings, (companion, image));
    }

    pub fn await_at_end(&mut self, memory: Memory) {
        add(&mut self.awaited, memory);
    }

    /// Does `work` after what is queued on the streams of its arguments, and before what they are given next.
    pub fn around<R>(&self, engine: &Engine, work: impl FnOnce() -> R) -> houghly::Result<R> {
        self.crossings.iter().try_for_each(|&(companion, image)| if_usable(engine.order(companion, image)))?;
        // Ctrl-C unwinds, and may leave the work of earlier items queued.
        let done = catch_unwind(AssertUnwindSafe(work));
        let settled = self.settle(engine);
        let done = done.unwrap_or_else(|payload| resume_unwind(payload));
        settled.map(|()| done)
    }

    fn settle(&self, engine: &Engine) -> houghly::Result<()> {
        self.crossings.iter().try_for_each(|&(companion, image)| if_usable(engine.order(image, companion)))?;
        self.awaited.iter().try_for_each(|&memory| if_usable(engine.wait_for(memory)))
    }
}

/// An engine queues nothing on a GPU that is not its own, and gives the items there their own errors.
fn if_usable(outcome: houghly::Result<()>) -> houghly::Result<()> {
    match outcome {
        Err(houghly::Error::Invalid { .. } | houghly::Error::NoGpu(_)) => Ok(()),
        other => other,
    }
}

fn add<T: PartialEq>(set: &mut Vec<T>, item: T) {
    if !set.contains(&item) {
        set.push(item);
    }
}
