//! Telling video containers apart by their first bytes.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::{transport, y4m};

/// Enough to reach the third packet of an MPEG transport stream.
const SIGNATURE_BYTES: u64 = 400;

/// The demuxers that ffmpeg may use. Each reads its one file, where a playlist, a manifest or a
/// pattern of image names would open others.
pub(super) const DEMUXERS: &str = "apng,asf,av1,avi,bink,cine,dhav,dirac,dnxhd,dv,flic,flv,gif,gxf,h261,h263,h264,\
    hevc,ivf,m4v,matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,mpjpeg,mxf,nsv,nut,obu,ogg,rm,ser,smk,swf,vc1,vvc,wtv";

const EXTENSIONS: [&str; 40] = [
    "264", "265", "266", "3g2", "3gp", "asf", "avi", "bik", "cine", "dav", "dv", "f4v", "flc", "flv", "h261", "h263",
    "h264", "h265", "hevc", "ivf", "m2ts", "m2v", "m4v", "mjpeg", "mjpg", "mkv", "mov", "mp4", "mpeg", "mpg", "mts",
    "mxf", "obu", "ogv", "rm", "ser", "vob", "webm", "wmv", "y4m",
];

/// Still images and sound that are kept in the boxes of MP4.
const OTHER_BRANDS: [&[u8]; 7] = [b"avif", b"crx ", b"heic", b"heix", b"mif1", b"M4A ", b"M4B "];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Container {
    Y4m,
    /// One that this demuxer of ffmpeg reads.
    Named(&'static str),
}

/// Whether a file is meant to be a video, by its name or else by its content. A broken `a.mp4` counts.
pub fn looks_like_video(path: &Path) -> bool {
    has_video_extension(path) || File::open(path).and_then(signature).is_ok_and(|start| recognise(&start).is_some())
}

pub(super) fn has_video_extension(path: &Path) -> bool {
    has_extension(path, &EXTENSIONS)
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| extensions.iter().any(|known| extension.eq_ignore_ascii_case(known)))
}

/// Bare Motion JPEG starts as one JPEG image does, so only its name tells them apart.
pub(super) fn is_motion_jpeg(path: &Path, start: &[u8]) -> bool {
    start.starts_with(b"\xff\xd8") && has_extension(path, &["mjpeg", "mjpg"])
}

/// Takes the bytes that [`recognise`] needs.
pub(super) fn signature(stream: impl Read) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    stream.take(SIGNATURE_BYTES).read_to_end(&mut start)?;
    Ok(start)
}

/// Whether an MP4 or MOV that begins with `start` is seen to have its index before its frames.
pub(super) fn has_index_first(start: &[u8]) -> bool {
    start.windows(4).find(|name| matches!(*name, b"mdat" | b"moov")) == Some(b"moov")
}

/// The demuxer for a file that begins with `start`, unless ffmpeg is to choose.
pub(super) fn demuxer(path: &Path, start: &[u8]) -> Option<&'static str> {
    match recognise(start) {
        Some(Container::Named(demuxer)) => Some(demuxer),
        _ => is_motion_jpeg(path, start).then_some("mjpeg"),
    }
}

/// The container of the content that begins with `start`, if it has a signature that we know.
pub(super) fn recognise(start: &[u8]) -> Option<Container> {
    let has = |offset: usize, bytes: &[u8]| start.get(offset..).is_some_and(|rest| rest.starts_with(bytes));
    let demuxer = match start {
        _ if has(0, y4m::SIGNATURE) => return Some(Container::Y4m),
        _ if has(4, b"ftyp") && OTHER_BRANDS.iter().any(|brand| has(8, brand)) => return None,
        [0, ..] if [b"ftyp", b"moov", b"mdat", b"wide", b"free"].iter().any(|name| has(4, *name)) => "mov",
        _ if has(0, b"\x1a\x45\xdf\xa3") => "matroska",
        _ if has(0, b"RIFF") && has(8, b"AVI ") => "avi",
        _ if has(0, b"GIF87a") || has(0, b"GIF89a") => "gif",
        _ if has(0, b"FLV\x01") => "flv",
        _ if has(0, b"\x30\x26\xb2\x75") => "asf",
        // The first page of Ogg sound starts in the same way.
        _ if has(0, b"OggS") && (has(28, b"\x80theora") || has(28, b"fishead")) => "ogg",
        _ if has(0, b"DKIF") => "ivf",
        _ if has(0, b"nut/multimedia") => "nut",
        _ if has(0, b"\x06\x0e\x2b\x34") => "mxf",
        _ if has(0, b"\0\0\x01\xba") => "mpeg",
        _ if transport::prefix_bytes(start).is_some() => "mpegts",
        // Bare streams, by their first packet.
        [0, 0, 0, 1, 0x09 | 0x27 | 0x47 | 0x67, ..] => "h264",
        [0, 0, 0, 1, 0x40 | 0x46, 1, ..] => "hevc",
        [0, 0, 1, 0xb3, ..] => "mpegvideo",
        _ => return None,
    };
    Some(Container::Named(demuxer))
}
