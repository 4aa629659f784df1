//! What ffmpeg's standard error tells: each frame's time and range, and whether the video is whole.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::mpsc::Sender;

use super::levels::Levels;
use crate::Cause;

const MAX_LINE_BYTES: u64 = 4096;

/// The libavformat of ffmpeg 4.4. Builds from Git have no other version that can be compared.
const OLDEST_LIBRARY: [u32; 2] = [58, 76];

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
    /// The time of the next frame in nanoseconds, if it has one.
    Time(Option<i64>),
    /// How the video itself stores luma.
    Levels(Levels),
    /// The video has no luma, but red, green and blue of this many bits.
    Rgb(u32),
    /// ffmpeg converts the pixels so that it can transpose them in this direction.
    ConvertsToTranspose(u8),
    LacksFpsMode,
    TooOld,
}

/// What the whole log says of the video.
#[derive(Default)]
pub(super) struct Verdict {
    /// The first one.
    pub complaint: Option<Cause>,
    pub has_corrupt_packet: bool,
}

/// Reads the log to its end, so that ffmpeg never waits for room in it.
/// `url` is what ffmpeg calls its input.
pub(super) fn follow(log: impl Read, url: &[u8], notes: &Sender<Note>) -> Verdict {
    let (mut log, mut bytes) = (BufReader::new(log), Vec::new());
    let (mut verdict, mut pixel_format, mut is_converted) = (Verdict::default(), String::new(), false);
    // Before the filters start, the log quotes the input's name and tags, which may say anything.
    let mut has_started = false;
    // The reader may have left.
    let send = |note| _ = notes.send(note);
    while read_line(&mut log, url, &mut bytes).is_ok_and(|length| length > 0) {
        let line = String::from_utf8_lossy(&bytes);
        let (level, message) = level_and_message(&line);
        if line.starts_with("[Parsed_showinfo") {
            has_started = true;
            pixel_format = word_after(&line, " fmt:").map_or(pixel_format, String::from);
            if is_rgb(&pixel_format) {
                send(Note::Rgb(rgb_bits(&pixel_format)));
            }
        } else if line.starts_with("[transpose") {
            is_converted |= message.starts_with("auto-inserting");
            let direction = word_after(message, " dir:").and_then(|direction| direction.parse().ok());
            direction.filter(|_| is_converted).map(Note::ConvertsToTranspose).into_iter().for_each(send);
        }
        let note = if has_started { time(&line).or_else(|| levels(&line, &pixel_format)) } else { age(&line) };
        note.into_iter().for_each(send);
        verdict.has_corrupt_packet |= level == "warning" && message.starts_with("Packet corrupt");
        verdict.complaint = verdict.complaint.or_else(|| complaint(level, message));
        bytes.clear();
    }
    verdict
}

/// What the banner, or an option that is refused, tells of ffmpeg's version.
fn age(line: &str) -> Option<Note> {
    if line.starts_with("[error] Unrecognized option 'fps_mode'") {
        return Some(Note::LacksFpsMode);
    }
    // Before version 4, the log cannot show levels.
    if line.starts_with("Invalid loglevel") {
        return Some(Note::TooOld);
    }
    let mut numbers = line.strip_prefix("[info]   libavformat ")?.split('.').map(|number| number.trim().parse().ok());
    ([numbers.next()??, numbers.next()??] < OLDEST_LIBRARY).then_some(Note::TooOld)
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
    Some(Note::Time(nanoseconds.strip_prefix("pts:")?.parse().ok()))
}

fn levels(line: &str, pixel_format: &str) -> Option<Note> {
    let range = word_after(line, "color_range:").filter(|_| !pixel_format.is_empty())?;
    let is_any = |names: &[&str]| names.iter().any(|name| pixel_format.contains(name));
    let is_limited = match range {
        _ if is_rgb(pixel_format) || is_any(&["yuvj", "mono"]) => false,
        "tv" => true,
        "pc" => false,
        _ => !is_any(&["gray", "ya8", "ya16"]),
    };
    // Without a depth, every bit that comes counts.
    Some(Note::Levels(Levels { bits: planar_bits(pixel_format).unwrap_or(16), is_limited }))
}

/// The depth between 8 and 16 in which a name ends, as `yuv420p10le` does.
fn planar_bits(pixel_format: &str) -> Option<u32> {
    (9..16).find(|bits| pixel_format.trim_end_matches(['l', 'b', 'e']).ends_with(&format!("p{bits}")))
}

fn rgb_bits(pixel_format: &str) -> u32 {
    let is_deep = ["10", "12", "16", "32", "48", "64", "96"].iter().any(|bits| pixel_format.contains(bits));
    planar_bits(pixel_format).unwrap_or(if is_deep { 16 } else { 8 })
}

fn is_rgb(pixel_format: &str) -> bool {
    ["rgb", "bgr", "gbr", "pal", "bayer", "xyz"].iter().any(|name| pixel_format.contains(name))
}

fn word_after<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    line.split_once(label)?.1.split_ascii_whitespace().next()
}

/// The level is the last of the tags in brackets that start the line.
fn level_and_message(line: &str) -> (&str, &str) {
    let (mut level, mut message) = ("", line.trim());
    while let Some((tag, rest)) = message.strip_prefix('[').and_then(|rest| rest.split_once("] ")) {
        (level, message) = (tag, rest);
    }
    (level, message)
}

fn complaint(level: &str, message: &str) -> Option<Cause> {
    let is_complaint = match level {
        "panic" | "fatal" | "error" => !HARMLESS.iter().any(|words| message.contains(words)),
        "warning" => message.contains("corrupt decoded frame"),
        _ => false,
    };
    is_complaint.then(|| match message {
        _ if message.starts_with("Format not on whitelist") => Cause::NotAVideo,
        _ if message.starts_with("Stream map") => Cause::Unsupported("it has no video stream".into()),
        _ if message.starts_with("Decod") && message.contains("found") => Cause::Unsupported(message.into()),
        _ => Cause::corrupt(format!("ffmpeg: {message}")),
    })
}
