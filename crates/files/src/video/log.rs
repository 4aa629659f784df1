//! What ffmpeg's standard error tells: each frame's time and range, and whether the video is whole.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::mpsc::Sender;

use super::levels::Levels;
use crate::Cause;

const MAX_LINE_BYTES: u64 = 4096;

/// What ffmpeg calls errors in videos that play in full: the private data of webcams, editors' sloppy
/// references, the packets before the first key frame of a recording, and asking a pipe for its size.
const HARMLESS: [&str; 9] = [
    "unable to decode APP fields",
    "overread",
    "mmco: unref short failure",
    "non-existing PPS",
    "decode_slice_header error",
    "no frame!",
    "Invalid frame dimensions 0x0",
    "Missing key frame while searching for timestamp",
    "Inner protocol failed to seekback end",
];

/// Something that the reader of the frames must know.
pub(super) enum Note {
    /// The time of the next frame in seconds, if it has one.
    Time(Option<f64>),
    /// How the video itself stores luma.
    Levels(Levels),
}

/// Reads the log to its end, so that ffmpeg never waits for room in it. Gives its first complaint.
/// `url` is what ffmpeg calls its input.
pub(super) fn follow(log: impl Read, url: &[u8], notes: &Sender<Note>) -> Option<Cause> {
    let (mut log, mut bytes) = (BufReader::new(log), Vec::new());
    let (mut complaint, mut pixel_format) = (None, String::new());
    // Before the filters start, the log quotes the input's name and tags, which may say anything.
    let mut has_started = false;
    while read_line(&mut log, url, &mut bytes).is_ok_and(|length| length > 0) {
        let line = String::from_utf8_lossy(&bytes);
        if line.starts_with("[Parsed_showinfo") {
            has_started = true;
            pixel_format = word_after(&line, " fmt:").map_or(pixel_format, String::from);
        }
        if has_started && let Some(note) = time(&line).or_else(|| levels(&line, &pixel_format)) {
            // The reader may have left.
            let _ = notes.send(note);
        }
        complaint = complaint.or_else(|| complaint_in(&line));
        bytes.clear();
    }
    complaint
}

/// Reads a line. The line breaks within `url` do not end one.
fn read_line(log: &mut impl BufRead, url: &[u8], line: &mut Vec<u8>) -> io::Result<usize> {
    log.take(MAX_LINE_BYTES).read_until(b'\n', line)?;
    for piece in url.split_inclusive(|&byte| byte == b'\n').take_while(|piece| piece.ends_with(b"\n")) {
        // ffmpeg shows control characters as question marks.
        let is_alike = |(shown, own): (&u8, &u8)| shown == own || (*shown == b'?' && own.is_ascii_control());
        if line.len() < piece.len() || !line.iter().rev().zip(piece.iter().rev()).all(is_alike) {
            break;
        }
        log.take(MAX_LINE_BYTES).read_until(b'\n', line)?;
    }
    Ok(line.len())
}

/// The line is written past ffmpeg's logger, so it can follow half a line from another thread.
fn time(line: &str) -> Option<Note> {
    let words: Vec<_> = line.rsplit_once("frame:")?.1.split_ascii_whitespace().collect();
    let [_, nanoseconds, seconds] = words[..] else { return None };
    seconds.strip_prefix("pts_time:")?;
    Some(Note::Time(nanoseconds.strip_prefix("pts:")?.parse::<i64>().ok().map(|count| count as f64 / 1e9)))
}

fn levels(line: &str, pixel_format: &str) -> Option<Note> {
    let range = word_after(line, "color_range:").filter(|_| !pixel_format.is_empty())?;
    let is_any = |names: &[&str]| names.iter().any(|name| pixel_format.contains(name));
    let is_rgb = is_any(&["rgb", "bgr", "gbr", "pal", "bayer", "mono", "xyz"]);
    let is_limited = match range {
        _ if is_rgb || is_any(&["yuvj"]) => false,
        "tv" => true,
        "pc" => false,
        _ => !is_any(&["gray", "ya8", "ya16"]),
    };
    // A name ends in its depth, as `yuv420p10le` does. With any other, every bit that comes counts.
    let has_depth = |bits: &u32| pixel_format.trim_end_matches(['l', 'b', 'e']).ends_with(&format!("p{bits}"));
    Some(Note::Levels(Levels { bits: (9..16).find(has_depth).filter(|_| !is_rgb).unwrap_or(16), is_limited }))
}

fn word_after<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    line.split_once(label)?.1.split_ascii_whitespace().next()
}

fn complaint_in(line: &str) -> Option<Cause> {
    // The level is the last of the tags in brackets that start the line.
    let (mut level, mut message) = ("", line.trim());
    while let Some((tag, rest)) = message.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
        (level, message) = (tag, rest);
    }
    let is_complaint = match level {
        "panic" | "fatal" | "error" => !HARMLESS.iter().any(|words| message.contains(words)),
        "warning" => ["Packet corrupt", "corrupt decoded frame"].iter().any(|words| message.contains(words)),
        _ => false,
    };
    is_complaint.then(|| match message {
        _ if message.starts_with("Format not on whitelist") => Cause::NotAVideo,
        _ if message.starts_with("Stream map") => Cause::Unsupported("it has no video stream".into()),
        _ if message.contains("fps_mode") => Cause::NoFfmpeg,
        _ if message.starts_with("Decod") && message.contains("found") => Cause::Unsupported(message.into()),
        _ => Cause::corrupt(format!("ffmpeg: {message}")),
    })
}
