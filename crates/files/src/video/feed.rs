//! Passes a stream on to ffmpeg, and from its start again if ffmpeg is started again.

use std::io::{self, BufReader, Read, Seek, Write};
use std::process::ChildStdin;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::thread;

use tempfile::SpooledTempFile;

use super::gif::Tee;

/// What comes before the first frame is usually a few megabytes. More than this goes to a temporary file.
const MAX_HELD_BYTES: usize = 64 << 20;

/// The size of a pipe on Linux.
const CHUNK_BYTES: usize = 64 << 10;

enum Event {
    Connect(ChildStdin),
    Bytes(Vec<u8>),
    End,
}

/// While this lives, what has been sent is kept. Once it is dropped, the rest goes to the last process.
///
/// One thread waits for the stream, so that another is free to repeat its start. They are not joined,
/// as the stream may wait for a writer for ever. They end when either side closes.
pub(super) struct Feed(Arc<SyncSender<Event>>);

impl Feed {
    /// Starts to feed `input`. `inspect` reads as much as it likes, and returns before ffmpeg can see the end.
    pub fn start(
        stream: impl Read + Send + 'static,
        input: ChildStdin,
        inspect: impl FnOnce(&mut dyn Read) + Send + 'static,
    ) -> io::Result<Self> {
        let (sender, events) = sync_channel(0);
        let (mut stream, mut chunks) = (BufReader::with_capacity(CHUNK_BYTES, stream), Chunks(sender.clone()));
        let feed = Self(Arc::new(sender));
        let owner = Arc::downgrade(&feed.0);
        thread::Builder::new().spawn(move || relay(events, input, &owner))?;
        thread::Builder::new().spawn(move || {
            inspect(&mut Tee(&mut stream, &mut chunks));
            // ffmpeg judges a stream that ends early.
            let _ = io::copy(&mut stream, &mut chunks);
            let _ = chunks.0.send(Event::End);
        })?;
        Ok(feed)
    }

    /// Sends the stream from its start to a new process. The last one must have ended.
    pub fn restart(&self, input: ChildStdin) -> io::Result<()> {
        self.0.send(Event::Connect(input)).map_err(|_| io::Error::other("cannot keep the stream in a temporary file"))
    }
}

fn relay(events: Receiver<Event>, input: ChildStdin, owner: &Weak<SyncSender<Event>>) -> io::Result<()> {
    let (mut input, mut has_ended) = (Some(input), false);
    let mut sent = Some(SpooledTempFile::new(MAX_HELD_BYTES));
    for event in events {
        let written = match (event, &mut sent) {
            (Event::Connect(new), Some(sent)) => {
                sent.rewind()?;
                let copied = io::copy(sent, input.insert(new));
                sent.seek(io::SeekFrom::End(0))?;
                copied.map(drop)
            }
            (Event::Bytes(bytes), kept) => {
                // Most videos need no second start, so a full disk fails only that.
                kept.take_if(|kept| owner.strong_count() == 0 || kept.write_all(&bytes).is_err());
                input.as_mut().map_or(Ok(()), |input| input.write_all(&bytes))
            }
            (Event::End, _) => {
                has_ended = true;
                Ok(())
            }
            (Event::Connect(_), None) => break,
        };
        input.take_if(|_| has_ended || written.is_err());
        if input.is_none() && sent.is_none() {
            break;
        }
    }
    Ok(())
}

struct Chunks(SyncSender<Event>);

impl Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(Event::Bytes(bytes.into())).map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
