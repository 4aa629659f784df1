//! Sharing a loop between threads.
//!
//! Many loops here last under a millisecond, about what it takes to wake a few sleeping threads.
//! So the caller works too instead of waiting, and helpers stay awake a moment for the next loop.

use std::{
    cell::Cell,
    num::NonZero,
    process, ptr,
    sync::{
        Mutex, OnceLock, PoisonError,
        atomic::{AtomicPtr, AtomicUsize, Ordering},
    },
    thread::{self, Thread},
    time::{Duration, Instant},
};

use rayon::{ThreadPool, ThreadPoolBuilder, Yield};

use crate::{
    Result,
    error::require,
    interrupt::{Alarm, OnDrop, checkpoint, is_asking, keep_watch_until},
};

const MAX_THREADS: usize = 1024;

/// How long a thread polls before it sleeps: longer than the serial stretches inside a call.
const LINGER: Duration = Duration::from_micros(300);

/// The least work that repays handing a share to another thread.
const MIN_SHARE_NANOSECONDS: f64 = 25_000.0;

/// The most work in a share, since a call can be stopped only between two.
const MAX_SHARE_NANOSECONDS: f64 = 30_000_000.0;

/// Zero until `set_threads` is called.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// Sets how many threads all later calls may use between them. The default is one for each core.
pub fn set_threads(count: usize) -> Result<()> {
    require!((1..=MAX_THREADS).contains(&count), "threads", "{count} is not from 1 to {MAX_THREADS}");
    THREADS.store(count, Ordering::Relaxed);
    Ok(())
}

/// How many threads calls may use.
pub fn threads() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    match THREADS.load(Ordering::Relaxed) {
        0 => *CORES.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get)),
        count => count,
    }
}

/// The helper threads of one process. A forked child has none of its parent's, and gets its own.
struct Helpers {
    process: u32,
    count: usize,
    /// Started on first use. `None` if the system has no threads to give.
    pool: OnceLock<Option<ThreadPool>>,
    calls: AtomicUsize,
    /// How many no loop has claimed.
    idle: AtomicUsize,
}

impl Helpers {
    fn at_least(count: usize) -> &'static Self {
        static CURRENT: AtomicPtr<Helpers> = AtomicPtr::new(ptr::null_mut());
        // SAFETY: the pointer is null or comes from `Box::leak` below.
        match unsafe { CURRENT.load(Ordering::Acquire).as_ref() } {
            Some(helpers) if helpers.process == process::id() && helpers.count >= count => helpers,
            _ => {
                let (pool, calls, idle) = (OnceLock::new(), AtomicUsize::new(0), AtomicUsize::new(count));
                let helpers = Box::leak(Box::new(Self { process: process::id(), count, pool, calls, idle }));
                CURRENT.store(helpers, Ordering::Release);
                helpers
            }
        }
    }

    /// Takes up to so many of the idle ones. A loop that queued for busy ones would wait for another call's batch.
    fn claim(&self, wanted: usize) -> usize {
        self.idle.update(Ordering::Relaxed, Ordering::Relaxed, |idle| idle.saturating_sub(wanted)).min(wanted)
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let start = || ThreadPoolBuilder::new().num_threads(self.count).thread_name(|_| "houghly".into()).build().ok();
        self.pool.get_or_init(start).as_ref()
    }
}

/// Counts a call as running until it is dropped.
pub(crate) struct Turn(&'static Helpers);

impl Drop for Turn {
    fn drop(&mut self) {
        self.0.calls.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The threads that one call may use, its own included.
#[derive(Clone, Copy)]
pub(crate) struct Team {
    size: usize,
    min_share: f64,
}

impl Team {
    pub const SOLO: Self = Self { size: 1, min_share: MIN_SHARE_NANOSECONDS };

    /// A fair share of the threads, given the other calls that are running.
    pub fn enlist() -> (Self, Turn) {
        let helpers = Helpers::at_least(threads() - 1);
        let calls = helpers.calls.fetch_add(1, Ordering::Relaxed) + 1;
        // The helpers may be waiting for the call that this thread has left.
        let size = if is_asking() { 1 } else { (threads() / calls).max(1) };
        (Self { size, ..Self::SOLO }, Turn(helpers))
    }

    /// A team that splits even the smallest job, so that small tests have seams.
    #[cfg(test)]
    pub fn eager(size: usize) -> Self {
        Self { size, min_share: 0.0 }
    }

    pub fn size(self) -> usize {
        self.size
    }

    /// As much of the team as work of about `nanoseconds` repays.
    pub fn for_work(self, nanoseconds: f64) -> Self {
        Self { size: self.size.min((nanoseconds / self.min_share) as usize).max(1), ..self }
    }

    /// How many of `items` to hand out at a time, if each takes about `nanoseconds`.
    pub fn share(self, items: usize, nanoseconds: f64) -> usize {
        // A few shares to a thread even out late starts and unequal work.
        let even = if self.size == 1 { items } else { items.div_ceil(3 * self.size) };
        let even = even.min((MAX_SHARE_NANOSECONDS / nanoseconds) as usize);
        even.max((self.min_share / nanoseconds).min(items as f64) as usize).max(1)
    }

    /// Does two things at once if there are two threads.
    pub fn join<A: Send, B: Send>(self, one: impl FnOnce() -> A + Send, other: impl FnOnce() -> B + Send) -> (A, B) {
        let (mut first, mut second) = (None, None);
        let jobs: [Box<dyn FnOnce() + Send>; 2] =
            [Box::new(|| first = Some(one())), Box::new(|| second = Some(other()))];
        self.for_each(jobs.into_iter(), |job| job());
        first.zip(second).expect("both have run")
    }

    pub fn for_each<T>(self, items: impl ExactSizeIterator<Item = T> + Send, work: impl Fn(T) + Sync) {
        self.for_each_with(&mut Vec::new(), items, |(), item| work(item));
    }

    /// Like `for_each`, with an element of `scratch` for each thread. Adds any that are missing.
    pub fn for_each_with<S: Default + Send, T>(
        self,
        scratch: &mut Vec<S>,
        items: impl ExactSizeIterator<Item = T> + Send,
        work: impl Fn(&mut S, T) + Sync,
    ) {
        let size = self.size.min(items.len()).max(1);
        scratch.resize_with(size.max(scratch.len()), S::default);
        let (own, others) = scratch[..size].split_first_mut().expect("at least one thread");
        let work = |scratch: &mut S, item| {
            checkpoint();
            work(scratch, item);
        };
        let helpers = (size > 1).then(|| Helpers::at_least(self.size - 1));
        let Some((helpers, pool)) = helpers.and_then(|helpers| Some((helpers, helpers.pool()?))) else {
            return items.for_each(|item| work(own, item));
        };
        let others = &mut others[..helpers.claim(size - 1)];

        let (items, countdown) = (Mutex::new(items), &Countdown::of(others.len()));
        let next = || items.lock().unwrap_or_else(PoisonError::into_inner).next();
        let drain = |scratch: &mut S| std::iter::from_fn(next).for_each(|item| work(scratch, item));
        let help = |scratch: &mut S| {
            let _release = OnDrop(|| _ = helpers.idle.fetch_add(1, Ordering::Relaxed));
            drain(scratch);
            if !LINGERING.get() {
                rayon::spawn(linger);
            }
        };
        Alarm::lend(|alarm| {
            pool.in_place_scope(|scope| {
                for scratch in others {
                    scope.spawn(move |_| countdown.work(alarm, || help(scratch)));
                }
                drain(own);
                countdown.wait();
            });
        });
    }
}

/// The threads that a caller has yet to wait for.
struct Countdown {
    busy: AtomicUsize,
    caller: Thread,
}

impl Countdown {
    fn of(count: usize) -> Self {
        Self { busy: AtomicUsize::new(count), caller: thread::current() }
    }

    fn work(&self, alarm: Alarm, work: impl FnOnce()) {
        let _leave = OnDrop(|| {
            if self.busy.fetch_sub(1, Ordering::Relaxed) == 1 {
                self.caller.unpark();
            }
        });
        alarm.heed(work);
    }

    /// May return early, and leave the rest of the wait to the threads' scope.
    fn wait(&self) {
        let (start, is_done) = (Instant::now(), || self.busy.load(Ordering::Relaxed) == 0);
        // Sleeping now would mean being woken late.
        while !is_done() && start.elapsed() < LINGER {
            thread::yield_now();
        }
        keep_watch_until(is_done);
    }
}

thread_local! {
    static LINGERING: Cell<bool> = const { Cell::new(false) };
}

/// Keeps a helper polling for jobs until none has come for a while.
fn linger() {
    if LINGERING.replace(true) {
        return;
    }
    let mut last_job = Instant::now();
    while last_job.elapsed() < LINGER {
        match rayon::yield_now() {
            Some(Yield::Executed) => last_job = Instant::now(),
            _ => thread::yield_now(),
        }
    }
    LINGERING.set(false);
}

#[cfg(test)]
mod tests {
    use std::sync::{RwLock, mpsc};

    use super::*;

    #[test]
    fn a_loop_does_not_wait_for_helpers_that_another_holds() {
        let (team, gate, (ended, end)) = (Team::eager(4), RwLock::new(()), mpsc::channel());
        thread::scope(|scope| {
            let (closed, (started, start), gate) = (gate.write(), mpsc::channel(), &gate);
            scope.spawn(move || team.for_each(0..4, |_| drop((started.send(()), gate.read()))));
            start.recv().unwrap();
            scope.spawn(move || ended.send(team.join(|| 1, || 2)));
            let outcome = end.recv_timeout(Duration::from_secs(20));
            drop(closed);
            assert_eq!(outcome, Ok((1, 2)));
        });
    }
}
