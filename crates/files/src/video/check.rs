//! Damage that ffmpeg overlooks, or sees where there is none.

use std::fs::File;
use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::container::{Container, recognise};
use super::{gif, transport};

/// A pass over the content.
#[derive(Clone, Copy)]
enum Walk {
    Gif,
    /// With the bytes before each packet.
    Transport(usize),
}

impl Walk {
    fn finds_flaw(self, content: impl Read) -> bool {
        match self {
            Self::Gif => gif::is_truncated(content),
            Self::Transport(prefix_bytes) => transport::has_gap(content, prefix_bytes),
        }
    }
}

/// Our own look at the content. A stream is walked as it passes, and a file only if there is a need.
pub(super) struct Check {
    walk: Option<Walk>,
    file: Option<File>,
    is_stream_flawed: Arc<AtomicBool>,
}

impl Check {
    /// For the content that begins with `start`, which is `file` or else a stream.
    pub fn new(start: &[u8], file: Option<File>) -> Self {
        let walk = match recognise(start) {
            Some(Container::Named("gif")) => Some(Walk::Gif),
            Some(Container::Named("mpegts")) => transport::prefix_bytes(start).map(Walk::Transport),
            _ => None,
        };
        Self { walk, file, is_stream_flawed: Arc::default() }
    }

    /// What has to read a stream on its way to ffmpeg.
    pub fn of_stream(&self) -> impl FnOnce(&mut dyn Read) + Send + use<> {
        let (walk, is_flawed) = (self.walk, self.is_stream_flawed.clone());
        move |stream| is_flawed.store(walk.is_some_and(|walk| walk.finds_flaw(stream)), Ordering::SeqCst)
    }

    /// What is wrong with content that ffmpeg has read to its end.
    pub fn damage(&self, has_corrupt_packet: bool) -> Option<&'static str> {
        let is_flawed = |walk: Walk| match &self.file {
            Some(file) => walk.finds_flaw(file),
            None => self.is_stream_flawed.load(Ordering::SeqCst),
        };
        match self.walk {
            Some(walk @ Walk::Gif) if is_flawed(walk) => Some("the GIF has no end"),
            Some(walk @ Walk::Transport(_)) => (has_corrupt_packet && is_flawed(walk)).then_some("packets are missing"),
            _ => has_corrupt_packet.then_some("a packet is incomplete"),
        }
    }
}
