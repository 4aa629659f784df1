//! Noticing that the reader of standard output has left, without waiting for the next result to write.

use houghly::interruptible;

/// Does `work`, but gives it up if it is `only_for_reader` and the reader leaves.
pub fn while_wanted<R>(only_for_reader: bool, work: impl FnOnce() -> R) -> Option<R> {
    interruptible(|| if only_for_reader && has_left() { Err(()) } else { Ok(()) }, work).ok()
}

#[cfg(target_os = "linux")]
fn has_left() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    let out = std::io::stdout();
    let mut ends = [PollFd::new(&out, PollFlags::empty())];
    poll(&mut ends, Some(&Timespec::default())).is_ok() && ends[0].revents().contains(PollFlags::ERR)
}

/// Elsewhere, the next write tells.
#[cfg(not(target_os = "linux"))]
fn has_left() -> bool {
    false
}
