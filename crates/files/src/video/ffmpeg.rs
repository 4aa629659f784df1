//! Video decoded by an `ffmpeg` process, which writes its planes to us as Y4M.

use std::io::{self, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use super::Content;
use super::check::Check;
use super::command::{Input, Plan};
use super::container::demuxer;
use super::feed::Feed;
use super::levels::Levels;
use super::log::{self, Note, Verdict};
use super::y4m::{Pipe, Y4m};
use crate::read::allocate::{self, NoRoom};
use crate::samples::map_samples;
use crate::{Cause, Picture};

/// A frame's notes are written before its pixels, so only a log that we misread takes this long.
const NOTE_TIMEOUT: Duration = Duration::from_secs(60);

/// A picture and its time, or nothing at the end.
type Next = Result<Option<(Picture, f64)>, Cause>;

pub(super) struct Ffmpeg {
    process: Process,
    frames: Y4m,
    /// Read ahead, to learn whether the plan suits the video.
    first: Option<Next>,
    check: Check,
    /// The time that counts as 0.
    origin_ns: i64,
}

impl Ffmpeg {
    /// Starts ffmpeg on the content that begins with `start`, and waits until it has decoded a frame.
    pub fn start(path: &Path, start: &[u8], content: Content, keeps_colour: bool) -> Result<Self, Cause> {
        let demuxer = demuxer(path, start);
        let (input, file, mut stream) = match content {
            Content::File(file) => (Input::file(path, demuxer)?, Some(file), None),
            Content::Stream(stream) => (Input::pipe(start, demuxer), None, Some(stream)),
        };
        let is_fed = stream.is_some();
        let check = Check::new(start, file);
        let (mut plan, mut feed) =
            (Plan { keeps_colour, rgb_bits: (demuxer == Some("gif")).then_some(8), ..Plan::default() }, None::<Feed>);
        // Each part of the plan changes at most once.
        let (mut process, frames, planes) = loop {
            let (mut process, pixels) = Process::spawn(&input, plan, is_fed)?;
            match (process.child.stdin.take(), stream.take(), &feed) {
                (Some(stdin), Some(stream), _) => feed = Some(Feed::start(stream, stdin, check.of_stream())?),
                (Some(stdin), _, Some(feed)) => feed.restart(stdin)?,
                _ => {}
            }
            let mut frames = match Y4m::new(Box::new(pixels), keeps_colour) {
                Err(cause) if !matches!(cause, Cause::Corrupt(_)) => return Err(cause),
                frames => frames,
            };
            let planes = frames.as_mut().map_or(Ok(None), |frames| frames.planes(None));
            match planes {
                Ok(Some(_)) => process.await_frame()?,
                Ok(None) => process.await_end()?,
                Err(_) => {}
            }
            if process.advice == plan {
                break (process, frames, planes);
            }
            plan = process.advice;
        };
        drop(feed);
        let frames = frames.map_err(|cause| process.finish(&check).err().unwrap_or(cause))?;
        // A bare stream has no times, and the versions make up different ones for its first frame.
        let origin_ns = if demuxer == Some("mpegvideo") { process.time_ns } else { 0 };
        let mut ffmpeg = Self { process, frames, first: None, check, origin_ns };
        ffmpeg.first = Some(planes.and_then(|planes| ffmpeg.frame(planes)));
        Ok(ffmpeg)
    }

    /// The next picture and its time. Any complaint of ffmpeg's comes after the last.
    pub fn next(&mut self, spare: Option<Vec<u8>>) -> Next {
        if let Some(first) = self.first.take() {
            return first;
        }
        let planes = self.frames.planes(spare)?;
        if planes.is_some() {
            self.process.await_frame()?;
        }
        self.frame(planes)
    }

    fn frame(&mut self, planes: Option<Vec<u8>>) -> Next {
        let Some(planes) = planes else {
            return self.process.finish(&self.check).map(|()| None);
        };
        let picture = self.frames.picture(planes, self.process.levels)?;
        let picture = if self.process.plan.rgb_bits.is_some() {
            unstacked(&picture, self.process.plan.keeps_colour)?
        } else {
            picture
        };
        Ok(Some((picture, self.process.time_ns.saturating_sub(self.origin_ns) as f64 / 1e9)))
    }
}

/// The image of these planes of red, green and blue, or the grey that it would have.
fn unstacked(stack: &Picture, keeps_colour: bool) -> Result<Picture, Cause> {
    let size = (stack.width(), stack.height() / 3);
    let colours = map_samples!(stack.samples(), planes => interleave(planes, size.0 * size.1)?);
    Picture::new(colours, size, 3, None).narrowed(None, keeps_colour)
}

fn interleave<T: Copy>(planes: &[T], pixels: usize) -> Result<Vec<T>, NoRoom> {
    let [red, green, blue] = [0, 1, 2].map(|plane| &planes[plane * pixels..][..pixels]);
    Ok(allocate::collect(red.iter().zip(green).zip(blue).map(|((&r, &g), &b)| [r, g, b]))?.into_flattened())
}

/// A child that ends with its owner. If we are killed instead, its next write fails and it exits.
struct Process {
    child: Child,
    log: Option<JoinHandle<Verdict>>,
    notes: Receiver<Note>,
    plan: Plan,
    /// The plan that its notes so far call for.
    advice: Plan,
    levels: Option<Levels>,
    time_ns: i64,
}

impl Process {
    /// Also gives its output.
    fn spawn(input: &Input, plan: Plan, is_fed: bool) -> Result<(Self, Pipe), Cause> {
        let stdin = if is_fed { Stdio::piped() } else { Stdio::null() };
        let child = input.command(plan).stdin(stdin).spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Cause::NoFfmpeg,
            kind => io::Error::new(kind, format!("cannot start ffmpeg: {error}")).into(),
        })?;
        let ((send_notes, notes), url) = (channel(), input.url.clone());
        let mut process = Self { child, log: None, notes, plan, advice: plan, levels: None, time_ns: 0 };
        let (pixels, log) = process.child.stdout.take().zip(process.child.stderr.take()).expect("both are piped");
        process.log =
            Some(thread::Builder::new().spawn(move || log::follow(log, url.as_encoded_bytes(), &send_notes))?);
        // With room for whole frames, the two processes take turns less often. It is only a wish.
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&pixels, 1 << 20);
        Ok((process, BufReader::new(Box::new(pixels))))
    }

    /// Takes the notes up to those on the frame that has just been read.
    fn await_frame(&mut self) -> Result<(), Cause> {
        let mut is_timed = false;
        while !is_timed || self.levels.is_none() {
            let note = self.notes.recv_timeout(NOTE_TIMEOUT);
            let note = note.map_err(|_| Cause::Unsupported("ffmpeg did not describe a frame".into()))?;
            is_timed |= matches!(note, Note::Time(_));
            self.heed(note)?;
        }
        Ok(())
    }

    /// Takes all the notes of a process whose output has ended.
    fn await_end(&mut self) -> Result<(), Cause> {
        while let Ok(note) = self.notes.recv() {
            self.heed(note)?;
        }
        Ok(())
    }

    fn heed(&mut self, note: Note) -> Result<(), Cause> {
        match note {
            Note::Time(time_ns) => self.time_ns = time_ns.unwrap_or(self.time_ns),
            Note::Levels(levels) => self.levels = Some(levels),
            Note::Rgb(bits) => _ = self.advice.rgb_bits.get_or_insert(bits),
            Note::ConvertsToTranspose(direction) => _ = self.advice.transposition.get_or_insert(direction),
            Note::LacksFpsMode => self.advice.uses_vsync = true,
            Note::TooOld => return Err(Cause::NoFfmpeg),
        }
        Ok(())
    }

    /// Waits for the end of a process whose output has ended.
    fn finish(&mut self, check: &Check) -> Result<(), Cause> {
        let status = self.child.wait()?;
        let verdict = self.log.take().and_then(|log| log.join().ok()).unwrap_or_default();
        match verdict.complaint.or_else(|| check.damage(verdict.has_corrupt_packet).map(Cause::corrupt)) {
            Some(complaint) => Err(complaint),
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
