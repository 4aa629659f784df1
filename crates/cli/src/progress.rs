//! The progress bar. It shows only if standard error is a terminal.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const OF_SEVERAL: &str = "{wide_bar} {pos}/{len} inputs, {eta} left {msg}";
/// A video's length is not known, and a lone image needs nothing.
const OF_ONE: &str = "{msg}";

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(inputs: usize) -> Self {
        let template = if inputs > 1 { OF_SEVERAL } else { OF_ONE };
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(inputs as u64).with_style(style).with_finish(ProgressFinish::AndClear);
        bar.tick();
        Self(bar)
    }

    pub fn reach(&self, inputs_done: usize) {
        self.0.set_position(inputs_done as u64);
        self.0.set_message("");
    }

    pub fn reach_frame(&self, inputs_done: usize, frame: usize, time_s: f64) {
        self.0.set_position(inputs_done as u64);
        self.0.set_message(format!("frame {frame} at {time_s:.1} s"));
    }

    /// Hides the bar while `write` uses the terminal.
    pub fn suspend<T>(&self, write: impl FnOnce() -> T) -> T {
        self.0.suspend(write)
    }
}
