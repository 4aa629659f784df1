//! Stopping a call early.
//!
//! Every shared loop and every GPU launch passes a [`checkpoint`]. Once the caller has asked to stop,
//! that unwinds to [`interruptible`]. So no stage sees the half-done work of another, no cache takes
//! it in, and no function needs a way to say that it stopped.

use std::{
    cell::{Cell, RefCell},
    mem,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread,
    time::{Duration, Instant},
};

/// How often the caller is asked. Python's answer may take 5 ms, while another thread gives up the GIL.
const INTERVAL: Duration = Duration::from_millis(100);

/// What a stopped call unwinds with.
struct Stopped;

/// Tells the threads that work for a call that it has been stopped.
#[derive(Clone, Copy)]
pub(crate) struct Alarm<'a>(Option<&'a AtomicBool>);

#[derive(Clone, Copy)]
struct Watch<'a> {
    alarm: Alarm<'a>,
    /// Asks the caller, if it is time to. Only the caller's own thread has it.
    ask: Option<&'a dyn Fn()>,
}

const UNWATCHED: Watch = Watch { alarm: Alarm(None), ask: None };

thread_local! {
    static WATCH: Cell<Watch<'static>> = const { Cell::new(UNWATCHED) };
    static IS_ASKING: Cell<bool> = const { Cell::new(false) };
}

/// Does `work`, and gives up on the calls that it makes on this thread once `go_on` fails.
///
/// `go_on` is called on this thread about ten times a second, and never for work that is over sooner.
/// Stopping unwinds through `work`, without a panic message, so under `panic = "abort"` it runs to its
/// end. Nothing is left running, and engines, templates and models stay usable. A map that was being
/// written has unspecified contents, and a [`CutFinder`](crate::CutFinder) must be dropped.
///
/// ```
/// use std::time::{Duration, Instant};
///
/// use houghly::{Device, Engine, Line3dOptions, interruptible};
///
/// let (engine, points) = (Engine::new(Device::Auto)?, [[0.0, 1.0, 2.0]; 100]);
/// let deadline = Instant::now() + Duration::from_secs(60);
/// let go_on = || if Instant::now() < deadline { Ok(()) } else { Err("out of time") };
/// let found = interruptible(go_on, || engine.lines3d(&points, &Line3dOptions::default()))??;
/// assert!(found.lines.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn interruptible<R, E>(go_on: impl FnMut() -> Result<(), E>, work: impl FnOnce() -> R) -> Result<R, E> {
    asking_every(INTERVAL, go_on, work)
}

pub(crate) fn asking_every<R, E>(
    interval: Duration,
    go_on: impl FnMut() -> Result<(), E>,
    work: impl FnOnce() -> R,
) -> Result<R, E> {
    let (is_stopped, reason) = (AtomicBool::new(false), Cell::new(None));
    let (go_on, last_asked) = (RefCell::new(go_on), Cell::new(Instant::now()));
    let ask = || {
        if last_asked.get().elapsed() >= interval && !is_stopped.load(Relaxed) {
            let was_asking = IS_ASKING.replace(true);
            let _restore = OnDrop(|| IS_ASKING.set(was_asking));
            if let Err(given) = UNWATCHED.over(&mut *go_on.borrow_mut()) {
                reason.set(Some(given));
                is_stopped.store(true, Relaxed);
            }
            last_asked.set(Instant::now());
        }
    };
    let watch = Watch { alarm: Alarm(Some(&is_stopped)), ask: Some(&ask) };
    match (catch_unwind(AssertUnwindSafe(|| watch.over(work))), reason.take()) {
        (Ok(done), None) => Ok(done),
        // Something on the way may have caught the unwinding, and made a result of it.
        (Ok(_), Some(reason)) => Err(reason),
        (Err(payload), Some(reason)) if payload.is::<Stopped>() => Err(reason),
        (Err(payload), _) => resume_unwind(payload),
    }
}

/// A place in a long loop where [`interruptible`] work may stop. It costs about one reading of the clock.
pub fn checkpoint() {
    let Watch { alarm: Alarm(Some(is_stopped)), ask } = WATCH.get() else { return };
    ask.inspect(|ask| ask());
    if cfg!(panic = "unwind") && is_stopped.load(Relaxed) {
        resume_unwind(Box::new(Stopped));
    }
}

/// A [`checkpoint`] for a loop whose steps are too short to have one each.
#[inline]
pub fn checkpoint_at(step: usize) {
    if step.is_multiple_of(1024) {
        checkpoint();
    }
}

/// On the caller's thread, sleeps until `is_done` and goes on asking. Whoever makes it so must unpark this thread.
pub(crate) fn keep_watch_until(is_done: impl Fn() -> bool) {
    while WATCH.get().ask.is_some() && !is_done() {
        thread::park_timeout(INTERVAL);
        checkpoint();
    }
}

/// Whether this thread has left a call waiting, to ask whether it should go on.
pub(crate) fn is_asking() -> bool {
    IS_ASKING.get()
}

impl Alarm<'_> {
    /// Lends out the alarm of the call that this thread works for.
    pub fn lend<R>(work: impl FnOnce(Alarm) -> R) -> R {
        work(WATCH.get().alarm)
    }

    /// Does part of that call on another thread.
    pub fn heed<R>(self, work: impl FnOnce() -> R) -> R {
        Watch { alarm: self, ask: None }.over(work)
    }
}

impl Watch<'_> {
    fn over<R>(self, work: impl FnOnce() -> R) -> R {
        // SAFETY: the watch is taken down before this returns or unwinds, and no reader keeps a copy for longer.
        let outer = WATCH.replace(unsafe { mem::transmute::<Watch<'_>, Watch<'static>>(self) });
        let _restore = OnDrop(|| WATCH.set(outer));
        work()
    }
}

/// Does something at the end of a scope, even one that is unwinding.
pub(crate) struct OnDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}
