//! How long work takes on each device. The constants fit the benchmark's untuned inputs on an H100 with 16 cores.

/// So many threads speed one image up by about this power of their number. A GPU gains as much from so many calls
/// at once, since most of a call is spent waiting for the bus.
const SCALING: f64 = 0.6;

/// What each doubling of an image's threads costs, in waking them and in passing data between their caches.
const DOUBLING_NANOSECONDS: f64 = 40_000.0;

/// How many times as cheap a task is when it shares GPU launches with others.
const JOINING_GAIN: f64 = 16.0;

/// About how long a task takes alone, in nanoseconds: on one CPU core, and on a GPU with its transfers.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub cpu: f64,
    pub gpu: f64,
}

/// What shares the machine with a task.
#[derive(Clone, Copy)]
pub(super) struct Load {
    /// In its call.
    pub tasks: usize,
    /// That its call may use.
    pub threads: usize,
    /// That are running, its own included.
    pub calls: usize,
}

impl Load {
    /// By how many nanoseconds the process ends sooner if a GPU takes the task. It may be negative.
    pub fn saving(self, cost: Cost, joins: bool) -> f64 {
        let side_by_side = self.tasks.clamp(1, self.threads);
        let (at_once, threads_each) = ((side_by_side * self.calls) as f64, (self.threads / side_by_side) as f64);
        let shared = cost.cpu / libm::pow(threads_each, SCALING) + DOUBLING_NANOSECONDS * libm::log2(threads_each);
        let overlap = libm::pow(at_once, SCALING) * if joins { JOINING_GAIN.min(self.tasks as f64) } else { 1.0 };
        cost.cpu.min(shared) / at_once - cost.gpu / overlap
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prefers_gpu([cpu_ms, gpu_ms]: [f64; 2], tasks: usize, joins: bool) -> bool {
        Load { tasks, threads: 16, calls: 1 }.saving(Cost { cpu: 1e6 * cpu_ms, gpu: 1e6 * gpu_ms }, joins) > 0.0
    }

    #[test]
    fn the_device_that_was_measured_to_be_faster_is_preferred() {
        let (circles_640, circles_256, circles_64, iris_64) = ([5.7, 0.3], [1.2, 0.24], [0.09, 0.16], [0.057, 0.17]);
        assert!(prefers_gpu(circles_640, 1, false) && prefers_gpu(circles_640, 100, false));
        assert!(prefers_gpu(circles_256, 1, false));
        assert!(!prefers_gpu(circles_64, 1, false) && !prefers_gpu(circles_64, 100_000, false));
        assert!(!prefers_gpu(iris_64, 1, true) && prefers_gpu(iris_64, 100_000, true));
    }

    #[test]
    fn calls_from_many_threads_save_as_much_as_one_batch() {
        let saving = |load: Load| load.saving(Cost { cpu: 5e6, gpu: 3e5 }, false);
        assert_eq!(saving(Load { tasks: 1, threads: 1, calls: 16 }), saving(Load { tasks: 16, threads: 16, calls: 1 }));
    }
}
