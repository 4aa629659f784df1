//! Dropping the repeated frames of a video whose frame rate was raised.

use std::collections::VecDeque;

use super::{frame::Frame, params::*};

#[derive(Default)]
pub(super) struct Repeats {
    waiting: VecDeque<Frame>,
    earlier_changes: [f64; MAX_REPEATS],
}

impl Repeats {
    pub fn push(&mut self, frame: Frame) {
        self.waiting.push_back(frame);
    }

    /// The next frame that is known not to be a repeat.
    pub fn pop(&mut self, has_ended: bool) -> Option<Frame> {
        while has_ended || self.waiting.len() > MAX_REPEATS {
            let frame = self.waiting.pop_front()?;
            // The further back the pause began, the sooner it must end.
            let is_repeat = self.earlier_changes.iter().enumerate().any(|(index, before)| {
                self.waiting.iter().take(index + 1).any(|later| frame.change < REPEAT_CHANGE * before.min(later.change))
            });
            self.earlier_changes.rotate_left(1);
            self.earlier_changes[MAX_REPEATS - 1] = frame.change;
            if !is_repeat {
                return Some(frame);
            }
        }
        None
    }
}
