//! YUV4MPEG2: a line of text, then for each frame a line of text and its planes. Only luma is kept.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};

use houghly::{Layout, SampleType};

use super::chroma::Chroma;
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
    /// The pixels across and down that share a sample of chroma, if that is kept.
    kept_chroma: Option<[usize; 2]>,
    /// Of a frame: those that are kept, and those after them.
    samples: [usize; 2],
    levels: Levels,
}

impl Y4m {
    /// Reads and checks the header.
    pub fn new(mut stream: Box<dyn Stream>, keeps_colour: bool) -> Result<Self, Cause> {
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
        let kept_chroma = (keeps_colour && planes > 0).then_some([across, down]);
        let (per_plane, kept_planes) = (width.div_ceil(across) * height.div_ceil(down), kept_chroma.map_or(0, |_| 2));
        let samples = [width * height + kept_planes * per_plane, (planes - kept_planes) * per_plane];
        let is_limited = field("XCOLORRANGE=").map_or(planes > 0, |range| range != "FULL");
        Ok(Self { stream, width, height, rate, kept_chroma, samples, levels: Levels { bits, is_limited } })
    }

    /// When the frame of this number is shown.
    pub fn time_s(&self, index: usize) -> f64 {
        let [frames, seconds] = self.rate.map(f64::from);
        index as f64 * seconds / frames
    }

    /// The next frame's luma and any chroma that is kept, as they are stored, or nothing at the end. `spare` is memory to use again.
    pub fn planes(&mut self, spare: Option<Vec<u8>>) -> Result<Option<Vec<u8>>, Cause> {
        let Some(line) = read_line(&mut self.stream)? else {
            return Ok(None);
        };
        if line.split_ascii_whitespace().next() != Some("FRAME") {
            return Err(Cause::corrupt("a frame does not start where it should"));
        }
        let sample_bytes = self.levels.bits.div_ceil(8) as usize;
        let [bytes, passed] = self.samples.map(|samples| samples * sample_bytes);
        let mut planes = spare.filter(|spare| spare.len() == bytes).map_or_else(|| allocate::zeroed(bytes), Ok)?;
        self.stream.read_exact(&mut planes).map_err(in_frame)?;
        if passed > 0 {
            self.stream.pass(passed as u64).map_err(in_frame)?;
        }
        Ok(Some(planes))
    }

    /// The picture that [`planes`](Self::planes) stand for, by the header or else by `levels`.
    pub fn picture(&self, mut planes: Vec<u8>, levels: Option<Levels>) -> Result<Picture, Cause> {
        let (levels, stored_bits, size) = (levels.unwrap_or(self.levels), self.levels.bits, (self.width, self.height));
        let levels = Levels { bits: levels.bits.min(stored_bits), ..levels };
        let luma_bytes = self.width * self.height * stored_bits.div_ceil(8) as usize;
        let chroma = allocate::collect(planes.drain(luma_bytes..))?;
        let luma = levels.expand(planes, stored_bits)?;
        Ok(match self.kept_chroma {
            Some(sharing) => {
                let chroma = Chroma { planes: &chroma, sharing, stored_bits, is_limited: levels.is_limited };
                Picture::new(chroma.colour(&luma, self.width)?, size, 3, None)
            }
            None => Picture::grey(luma, self.width, self.height),
        })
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
