//! YUV4MPEG2: a line of text, then for each frame a line of text and its planes. Only luma is kept.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use houghly::{Layout, SampleType};

use super::levels::Levels;
use crate::read::allocate;
use crate::{Cause, Picture};

pub(super) const SIGNATURE: &[u8] = b"YUV4MPEG2";

/// Far more than any writer puts in a header.
const MAX_LINE_BYTES: u64 = 4096;

/// The frames and the seconds that they take, for a header that gives no rate. It is ffmpeg's guess.
const USUAL_RATE: [u32; 2] = [25, 1];

/// For each kind of colour: its planes after luma, and the pixels across and down that share a sample.
const CHROMA_FORMS: [(&str, usize, [usize; 2]); 8] = [
    ("mono", 0, [1, 1]),
    ("410", 2, [4, 4]),
    ("411", 2, [4, 1]),
    ("420", 2, [2, 2]),
    ("422", 2, [2, 1]),
    ("440", 2, [1, 2]),
    ("444alpha", 3, [1, 1]),
    ("444", 2, [1, 1]),
];

/// Bytes, of which some are not wanted.
pub(super) trait Stream: BufRead + Send {
    /// Passes over `bytes`, which are at least one. Fails if they are not all there.
    fn pass(&mut self, bytes: u64) -> io::Result<()>;
}

impl Stream for BufReader<File> {
    fn pass(&mut self, bytes: u64) -> io::Result<()> {
        // Seeking past the end succeeds, so the last byte is read.
        self.seek_relative(bytes as i64 - 1)?;
        self.read_exact(&mut [0])
    }
}

/// A stream that cannot seek.
pub(super) type Pipe = BufReader<Box<dyn Read + Send>>;

impl Stream for Pipe {
    fn pass(&mut self, bytes: u64) -> io::Result<()> {
        let passed = io::copy(&mut self.take(bytes), &mut io::sink())?;
        if passed == bytes { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

pub(super) struct Y4m {
    stream: Box<dyn Stream>,
    width: usize,
    height: usize,
    rate: [u32; 2],
    chroma_samples: u64,
    levels: Levels,
}

impl Y4m {
    /// Reads and checks the header.
    pub fn new(mut stream: Box<dyn Stream>) -> Result<Self, Cause> {
        let line = read_line(&mut stream)?.ok_or_else(|| Cause::corrupt("it is empty"))?;
        let field = |tag: &str| line.split_ascii_whitespace().skip(1).find_map(|word| word.strip_prefix(tag));
        let bad = |what| Cause::corrupt(format!("its header gives no valid {what}"));

        let [width, height] = ["W", "H"].map(|tag| field(tag)?.parse().ok());
        let (width, height): (usize, usize) = width.zip(height).ok_or_else(|| bad("size"))?;
        Layout::packed(width, height, 1, SampleType::U8).check()?;
        let rate = field("F").map_or(Some(USUAL_RATE), parse_rate).ok_or_else(|| bad("frame rate"))?;

        let colour = field("C").unwrap_or("420");
        let (planes, [across, down], bits) = parse_colour(colour)
            .ok_or_else(|| Cause::Unsupported(format!("Y4M with the colour form {colour} is not supported")))?;
        let chroma_samples = planes as u64 * (width.div_ceil(across) * height.div_ceil(down)) as u64;
        let is_limited = field("XCOLORRANGE=").map_or(planes > 0, |range| range != "FULL");
        Ok(Self { stream, width, height, rate, chroma_samples, levels: Levels { bits, is_limited } })
    }

    /// When the frame of this number is shown.
    pub fn time_s(&self, index: usize) -> f64 {
        let [frames, seconds] = self.rate.map(f64::from);
        index as f64 * seconds / frames
    }

    /// The next frame's luma as it is stored, or nothing at the end. `spare` is memory to use again.
    pub fn luma(&mut self, spare: Option<Vec<u8>>) -> Result<Option<Vec<u8>>, Cause> {
        let Some(line) = read_line(&mut self.stream)? else {
            return Ok(None);
        };
        if line.split_ascii_whitespace().next() != Some("FRAME") {
            return Err(Cause::corrupt("a frame does not start where it should"));
        }
        let sample_bytes = self.levels.bits.div_ceil(8) as usize;
        let bytes = self.width * self.height * sample_bytes;
        let mut luma = spare.filter(|spare| spare.len() == bytes).map_or_else(|| allocate::zeroed(bytes), Ok)?;
        self.stream.read_exact(&mut luma).map_err(in_frame)?;
        if self.chroma_samples > 0 {
            self.stream.pass(self.chroma_samples * sample_bytes as u64).map_err(in_frame)?;
        }
        Ok(Some(luma))
    }

    /// The picture that [`luma`](Self::luma) stands for, by the header or else by `levels`.
    pub fn picture(&self, luma: Vec<u8>, levels: Option<Levels>) -> Result<Picture, Cause> {
        let levels = levels.unwrap_or(self.levels);
        let levels = Levels { bits: levels.bits.min(self.levels.bits), ..levels };
        Ok(Picture::grey(levels.expand(luma, self.levels.bits)?, self.width, self.height))
    }
}

fn in_frame(error: io::Error) -> Cause {
    if error.kind() == io::ErrorKind::UnexpectedEof { Cause::corrupt("it ends within a frame") } else { error.into() }
}

fn read_line(stream: &mut impl BufRead) -> Result<Option<String>, Cause> {
    let mut line = Vec::new();
    stream.take(MAX_LINE_BYTES).read_until(b'\n', &mut line)?;
    match line.last() {
        None => Ok(None),
        Some(b'\n') => Ok(Some(String::from_utf8_lossy(&line).into())),
        Some(_) => Err(Cause::corrupt("a header has no end")),
    }
}

fn parse_rate(text: &str) -> Option<[u32; 2]> {
    let (frames, seconds) = text.split_once(':')?;
    let rate = [frames.parse().ok()?, seconds.parse().ok()?];
    Some(if rate.contains(&0) { USUAL_RATE } else { rate })
}

/// The planes, their sharing and the bits of a name such as `420jpeg`, `422p10` or `mono16`.
fn parse_colour(name: &str) -> Option<(usize, [usize; 2], u32)> {
    let (form, planes, sharing) = CHROMA_FORMS.into_iter().find(|(form, ..)| name.starts_with(form))?;
    let bits = match &name[form.len()..] {
        "" | "jpeg" | "mpeg2" | "paldv" => 8,
        depth => depth.trim_start_matches('p').parse().ok()?,
    };
    (8..=16).contains(&bits).then_some((planes, sharing, bits))
}
