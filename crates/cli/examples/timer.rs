//! Times the Rust API for `python -m bench`, on the pixels that it times from Python.
//!
//! Run as `timer DEVICE ROUNDS TURN_SECONDS`, it answers requests until its input ends.
//!
//! - A request is a line `IMAGES resident|host JOB [THRESHOLD...]`, then for each image a line
//!   `WIDTH HEIGHT` and its bytes.
//! - The reply is a line with the median time in milliseconds, then for each image a line with the
//!   length of its answer, and that answer laid out as NumPy holds it.

use std::error::Error;
use std::f64::consts::PI;
use std::io::{self, BufRead, Write};
use std::time::{Duration, Instant};

use houghly::{
    CircleOptions, ContourOptions, EdgeOptions, EllipseOptions, Engine, Image, IrisOptions, Line, LineOptions, MapMut,
    Memory, Scene, SegmentOptions, opencv,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Fills a map beforehand. It is neither 0 nor 255, so a pixel left unwritten is seen.
const UNWRITTEN: u8 = 1;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [device, rounds, turn_seconds] = arguments.as_slice() else {
        return Err("usage: timer DEVICE ROUNDS TURN_SECONDS".into());
    };
    let timer = Timer {
        engine: Engine::new(device.parse()?)?,
        rounds: rounds.parse()?,
        turn: Duration::try_from_secs_f64(turn_seconds.parse()?)?,
    };
    let (mut input, mut output) = (io::stdin().lock(), io::stdout().lock());
    loop {
        let request = read_line(&mut input)?;
        let words: Vec<&str> = request.split_whitespace().collect();
        let [count, memory, job @ ..] = words.as_slice() else {
            return Ok(());
        };
        let pictures = (0..count.parse::<usize>()?).map(|_| Picture::read(&mut input)).collect::<Result<Vec<_>>>()?;
        let images = pictures.iter().map(Picture::view).collect::<Result<Vec<_>>>()?;
        let (median, answers) = match (*memory, images.as_slice()) {
            ("resident", [image]) => timer.job(job, &[timer.engine.upload(image)?.view()])?,
            ("host", _) => timer.job(job, &images)?,
            _ => return Err(format!("cannot time {request:?}").into()),
        };
        writeln!(output, "{}", median.as_secs_f64() * 1e3)?;
        for answer in answers {
            writeln!(output, "{}", answer.len())?;
            output.write_all(&answer)?;
        }
        output.flush()?;
    }
}

struct Timer {
    engine: Engine,
    rounds: usize,
    turn: Duration,
}

/// The median time of a job, and its last answer for each image.
type Timed = (Duration, Vec<Vec<u8>>);

impl Timer {
    fn job(&self, job: &[&str], images: &[Image]) -> Result<Timed> {
        let engine = &self.engine;
        match (job, images) {
            (["canny", low, high], &[image]) => {
                let options = opencv::Canny::new(low.parse()?, high.parse()?);
                self.map(image, |map| engine.opencv_canny(image, &options, map))
            }
            (["edges", thresholds @ ..], &[image]) => {
                let threshold = |index| thresholds.get(index).map(|word: &&str| word.parse()).transpose();
                let options = EdgeOptions { low: threshold(0)?, high: threshold(1)?, ..EdgeOptions::default() };
                self.map(image, |map| engine.edges_into(image, &options, map))
            }
            (["lines"], &[image]) => {
                let options = LineOptions::default();
                let (median, lines) = self.median(|| engine.lines(image, &options))?;
                Ok((median, vec![line_bytes(&lines)]))
            }
            (&[name @ ("circles" | "circles-of-edges"), least, most], &[image]) => {
                let scene = if name == "circles" { image.into() } else { Scene::from_edges(image) };
                let options = CircleOptions {
                    radius: Some((least.parse()?, most.parse()?)),
                    exhaustive: name != "circles",
                    ..CircleOptions::default()
                };
                let (median, circles) = self.median(|| engine.circles(scene, &options))?;
                Ok((median, vec![bytemuck::cast_slice(&circles).to_vec()]))
            }
            (["iris"], _) => {
                let batch: Vec<_> = images.iter().map(|&image| (image.into(), IrisOptions::default())).collect();
                let (median, eyes) =
                    self.median(|| engine.iris_batch(&batch).into_iter().collect::<houghly::Result<Vec<_>>>())?;
                Ok((median, eyes.iter().map(|eye| bytemuck::cast_slice(eye.as_slice()).to_vec()).collect()))
            }
            (["contours"], &[image]) => {
                let (median, points) = self.median(|| engine.contours(image, &ContourOptions::default()))?;
                Ok((median, vec![bytemuck::cast_slice(&points).to_vec()]))
            }
            (["ellipses"], _) => {
                let batch: Vec<_> = images.iter().map(|&image| (image.into(), EllipseOptions::default())).collect();
                let (median, found) =
                    self.median(|| engine.ellipses_batch(&batch).into_iter().collect::<houghly::Result<Vec<_>>>())?;
                Ok((median, found.iter().map(|rows| bytemuck::cast_slice(rows.as_slice()).to_vec()).collect()))
            }
            (["segments"], &[image]) => {
                let (median, segments) = self.median(|| engine.segments(image, &SegmentOptions::default()))?;
                Ok((median, vec![bytemuck::cast_slice(&segments).to_vec()]))
            }
            (["hough-lines", votes], _) => {
                let options = opencv::HoughLines::new(1.0, PI / 180.0, votes.parse()?);
                let batch: Vec<_> = images.iter().map(|&image| (image, options)).collect();
                let (median, lines) = self.median(|| match images {
                    &[image] => Ok(vec![engine.opencv_hough_lines(image, &options)?]),
                    _ => engine.opencv_hough_lines_batch(&batch).into_iter().collect(),
                })?;
                Ok((median, lines.iter().map(|lines| opencv_line_bytes(lines)).collect()))
            }
            _ => Err(format!("no job {job:?} for {} images", images.len()).into()),
        }
    }

    /// Times a job that writes a map, which lives where its image does.
    fn map(&self, image: Image, write: impl Fn(MapMut) -> houghly::Result<()>) -> Result<Timed> {
        let (width, height) = (image.width(), image.height());
        let mut map = vec![UNWRITTEN; width * height];
        if let Memory::Host = image.memory() {
            let (median, ()) = self.median(|| write(MapMut::new(&mut map, width, height)?))?;
            return Ok((median, vec![map]));
        }
        let mut map = self.engine.upload(&Image::new(&map, width, height, 1)?)?;
        let (median, ()) = self.median(|| write(map.as_map_mut()?))?;
        Ok((median, vec![map.download()?]))
    }

    /// Calls in turns, as bench/timing.py does. The first turn only warms up.
    fn median<T>(&self, mut call: impl FnMut() -> houghly::Result<T>) -> Result<(Duration, T)> {
        let mut times = Vec::new();
        for round in 0..=self.rounds {
            let end = Instant::now() + self.turn;
            loop {
                let start = Instant::now();
                let _freed_off_the_clock = call()?;
                if round > 0 {
                    times.push(start.elapsed());
                }
                if Instant::now() >= end {
                    break;
                }
            }
        }
        times.sort();
        Ok((*times.get(times.len() / 2).ok_or("ROUNDS is 0")?, call()?))
    }
}

struct Picture {
    width: usize,
    height: usize,
    pixels: Vec<u8>,
}

impl Picture {
    fn read(input: &mut impl BufRead) -> Result<Self> {
        let size = read_line(input)?;
        let (width, height) = size.trim().split_once(' ').ok_or("expected WIDTH HEIGHT")?;
        let (width, height) = (width.parse()?, height.parse()?);
        let mut pixels = vec![0; width * height];
        input.read_exact(&mut pixels)?;
        Ok(Self { width, height, pixels })
    }

    fn view(&self) -> Result<Image<'_>> {
        Ok(Image::new(&self.pixels, self.width, self.height, 1)?)
    }
}

fn read_line(input: &mut impl BufRead) -> io::Result<String> {
    input.lines().next().unwrap_or(Ok(String::new()))
}

fn line_bytes(lines: &[Line]) -> Vec<u8> {
    let fields = |line: &Line| {
        let [rho, theta, score, x1, y1, x2, y2] =
            [line.rho, line.theta_deg, line.score, line.x1, line.y1, line.x2, line.y2].map(f64::to_ne_bytes);
        [rho, theta, line.votes.to_ne_bytes(), score, x1, y1, x2, y2]
    };
    lines.iter().flat_map(fields).flatten().collect()
}

/// Without the votes, as `cv2.HoughLines` gives them.
fn opencv_line_bytes(lines: &[opencv::Line]) -> Vec<u8> {
    lines.iter().flat_map(|line| [line.rho, line.theta]).flat_map(f32::to_ne_bytes).collect()
}
