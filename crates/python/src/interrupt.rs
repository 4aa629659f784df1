//! Ctrl-C during a long call.

use houghly::interruptible;
use pyo3::prelude::*;

/// Does `work` without the GIL. If it lasts, Python's signal handlers get their turn, and one that raises stops it.
pub fn detach<R: Send>(py: Python<'_>, work: impl FnOnce() -> R + Send) -> PyResult<R> {
    py.detach(|| {
        // Only the main thread runs handlers, so another need not wait for the GIL a second time.
        let mut may_be_main = true;
        let run_handlers = |py: Python<'_>| -> PyResult<bool> {
            py.check_signals()?;
            let threading = py.import("threading")?;
            threading.call_method0("main_thread")?.getattr("ident")?.eq(threading.call_method0("get_ident")?)
        };
        let go_on = || {
            may_be_main = may_be_main && Python::try_attach(run_handlers).unwrap_or(Ok(false))?;
            Ok(())
        };
        interruptible(go_on, work)
    })
}
