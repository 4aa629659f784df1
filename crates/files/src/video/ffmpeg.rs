//! Video decoded by an `ffmpeg` process, which writes its luma to us as Y4M.

use std::ffi::OsString;
use std::io::{self, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Content;
use super::container::{Container, DEMUXERS, has_index_last, is_motion_jpeg, recognise};
use super::gif::{self, Tee};
use super::levels::Levels;
use super::log::{self, Note};
use super::y4m::{Pipe, Y4m};
use crate::{Cause, Picture};

const FILTERS: &str = concat!(
    // Logs the first frame's pixel format and range.
    "split[first][all];[first]trim=end_frame=1,showinfo=checksum=0,nullsink;",
    // Prints each frame's time in nanoseconds, as Y4M has no place for it.
    r"[all]settb=1/1000000000,metadata=add:key=t:value=1,metadata=print:key=t:direct=1:file='pipe\:2',",
    // With equal ranges, luma is only copied. Expanding it here would cost more than half of decoding.
    "scale=in_range=full:out_range=full,format=gray|gray16le",
);

/// Every frame of the first stream that is not a cover picture, once, whatever its time.
const OUTPUT: [&str; 11] =
    ["-map", "0:V:0", "-vf", FILTERS, "-fps_mode", "passthrough", "-strict", "-1", "-f", "yuv4mpegpipe", "pipe:1"];

/// A frame's notes are written before its pixels, so only a log that we misread takes this long.
const NOTE_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Ffmpeg {
    process: Process,
    frames: Y4m,
    notes: Receiver<Note>,
    levels: Option<Levels>,
    time_s: f64,
}

impl Ffmpeg {
    /// Starts ffmpeg on the content that begins with `start`, and waits until it has decoded a frame.
    pub fn start(path: &Path, start: &[u8], content: Content) -> Result<Self, Cause> {
        let (mut command, url) = command(path, start, &content)?;
        let child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Cause::NoFfmpeg,
            kind => io::Error::new(kind, format!("cannot start ffmpeg: {error}")).into(),
        })?;
        let mut process = Process { child, log: None, is_truncated: Arc::default() };
        let (pixels, log) = process.child.stdout.take().zip(process.child.stderr.take()).expect("both are piped");
        let (send_notes, notes) = channel();
        process.log =
            Some(thread::Builder::new().spawn(move || log::follow(log, url.as_encoded_bytes(), &send_notes))?);
        let (is_gif, is_truncated) = (recognise(start) == Some(Container::Named("gif")), process.is_truncated.clone());
        match (content, process.child.stdin.take()) {
            (Content::Stream(mut stream), Some(mut input)) => {
                // Not joined, as it may wait for a writer for ever. It ends when either side closes.
                thread::Builder::new().spawn(move || {
                    // This is known before the input closes, and so before ffmpeg can reach its end.
                    is_truncated.store(is_gif && gif::is_truncated(Tee(&mut stream, &mut input)), Ordering::SeqCst);
                    io::copy(&mut stream, &mut input)
                })?;
            }
            (Content::File(file), _) => is_truncated.store(is_gif && gif::is_truncated(file), Ordering::SeqCst),
            _ => {}
        }

        // With room for whole frames, the two processes take turns less often. It is only a wish.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&pixels, 1 << 20);
        let pixels: Pipe = BufReader::new(Box::new(pixels));
        match Y4m::new(Box::new(pixels)) {
            Ok(frames) => Ok(Self { process, frames, notes, levels: None, time_s: 0.0 }),
            Err(cause @ Cause::Corrupt(_)) => Err(process.finish().err().unwrap_or(cause)),
            Err(cause) => Err(cause),
        }
    }

    /// The next picture and its time. Any complaint of ffmpeg's comes after the last.
    pub fn next(&mut self, spare: Option<Vec<u8>>) -> Result<Option<(Picture, f64)>, Cause> {
        let Some(luma) = self.frames.luma(spare)? else {
            return self.process.finish().map(|()| None);
        };
        let mut is_timed = false;
        while !is_timed || self.levels.is_none() {
            let note = self.notes.recv_timeout(NOTE_TIMEOUT);
            match note.map_err(|_| Cause::Unsupported("ffmpeg did not describe a frame".into()))? {
                Note::Time(time_s) => (is_timed, self.time_s) = (true, time_s.unwrap_or(self.time_s)),
                Note::Levels(levels) => self.levels = Some(levels),
            }
        }
        Ok(Some((self.frames.picture(luma, self.levels), self.time_s)))
    }
}

/// The command, and what it calls its input.
fn command(path: &Path, start: &[u8], content: &Content) -> io::Result<(Command, OsString)> {
    let mut command = Command::new("ffmpeg");
    command.args(["-nostdin", "-hide_banner", "-nostats", "-loglevel", "repeat+level+info"]);
    command.args(["-format_whitelist", DEMUXERS]);
    // The half packet at the end of a truncated file would be decoded as a damaged frame.
    command.args(["-fflags", "+discardcorrupt"]);
    let container = if is_motion_jpeg(path, start) { Some(Container::Named("mjpeg")) } else { recognise(start) };
    if let Some(Container::Named(demuxer)) = container {
        command.args(["-f", demuxer]);
    }
    let mut url = OsString::new();
    match content {
        Content::File(_) => {
            // After the protocol, the rest is a file's name whatever it looks like. It is resolved
            // because a name such as /dev/stdin means another file to another process.
            url.push("file:");
            url.push(path.canonicalize()?);
            command.args(["-protocol_whitelist", "file", "-i"]).arg(&url).stdin(Stdio::null())
        }
        // ffmpeg keeps the frames in a temporary file until their index has come.
        Content::Stream(_) if container == Some(Container::Named("mov")) && has_index_last(start) => command
            .args(["-protocol_whitelist", "cache,pipe", "-read_ahead_limit", "-1", "-i", "cache:pipe:0"])
            .stdin(Stdio::piped()),
        Content::Stream(_) => command.args(["-protocol_whitelist", "pipe", "-i", "pipe:0"]).stdin(Stdio::piped()),
    };
    // The output's tags would be quoted in the log, among the notes on the frames.
    command.args(["-map_metadata", "-1", "-map_chapters", "-1"]);
    command.args(OUTPUT).env_remove("FFREPORT").env("AV_LOG_FORCE_NOCOLOR", "1");
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok((command, url))
}

/// A child that ends with its owner. If we are killed instead, its next write fails and it exits.
struct Process {
    child: Child,
    log: Option<JoinHandle<Option<Cause>>>,
    /// Whether we saw its input end early.
    is_truncated: Arc<AtomicBool>,
}

impl Process {
    /// Waits for the end of a process whose output has ended.
    fn finish(&mut self) -> Result<(), Cause> {
        let status = self.child.wait()?;
        match self.log.take().and_then(|log| log.join().ok()?) {
            Some(complaint) => Err(complaint),
            None if self.is_truncated.load(Ordering::SeqCst) => Err(Cause::corrupt("the GIF has no end")),
            None if status.success() => Ok(()),
            None => Err(io::Error::other(format!("ffmpeg stopped early ({status})")).into()),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Neither fails unless the child has gone already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
