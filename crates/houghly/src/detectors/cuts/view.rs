//! Leaving out what stays still in some frames: a page or bars round the picture, and logos, captions and tickers on it.

use std::ops::Range;

use super::{
    frame::Frame,
    params::*,
    signature::Signature,
    sketch::{AREA, HEIGHT, Sketch, WIDTH, blur},
    thumbnail::Thumbnail,
};

/// The columns and rows of a sketch that the picture fills.
type Crop = [Range<usize>; 2];

/// The part of some frames in which an edit among them would show.
pub(super) struct View {
    crop: Option<Crop>,
    /// NaN where the cropped picture is hidden.
    mask: Option<Sketch>,
    /// The share of the cropped picture that stays still. If it is too much to be an overlay, it is not hidden.
    pub still_share: f64,
}

impl View {
    /// Of one frame or more.
    pub fn of<'a>(frames: impl Iterator<Item = &'a Frame> + Clone) -> Self {
        let grey_level = frames.clone().last().map_or(0.0, |frame| frame.grey_level) as f32;
        let mut history = History::default();
        frames.clone().for_each(|frame| history.add(&frame.sketch));
        let crop = history.picture(grey_level);
        if let Some(crop) = &crop {
            history = History::default();
            frames.for_each(|frame| history.add(&cropped(&frame.thumbnail, crop).sketch()));
        }
        let still = unchanged(&blur::<1>(&history.changes())).into_iter().zip(history.lasting_edges(grey_level));
        let mut mask =
            Sketch(still.map(|(is_unchanged, is_edge)| if is_unchanged || is_edge { f32::NAN } else { 0.0 }).collect());
        let still_share = mask.0.iter().filter(|level| level.is_nan()).count() as f64 / AREA as f64;
        hide_tickers(&mut mask);
        Self { crop, mask: (still_share <= MAX_OVERLAY).then_some(mask), still_share }
    }

    /// The share of the frame that the picture fills.
    pub fn area(&self) -> f64 {
        self.crop.as_ref().map_or(1.0, area)
    }

    /// The picture, overlays and all.
    pub fn thumbnail(&self, frame: &Frame) -> Thumbnail {
        self.crop.as_ref().map_or_else(|| frame.thumbnail.clone(), |crop| cropped(&frame.thumbnail, crop))
    }

    /// The same, smaller.
    pub fn sketch(&self, frame: &Frame) -> Sketch {
        self.crop.as_ref().map_or_else(|| frame.sketch.clone(), |crop| cropped(&frame.thumbnail, crop).sketch())
    }

    /// The picture without its overlays.
    pub fn signature(&self, frame: &Frame) -> Signature {
        let sketch = self.sketch(frame);
        Signature::new(self.mask.as_ref().map(|mask| sketch.within(mask)).unwrap_or(sketch))
    }
}

/// Hides all that a still row parts from the picture near its top or bottom. The text of a ticker moves, but its rim stays.
fn hide_tickers(Sketch(mask): &mut Sketch) {
    let rows = mask.as_chunks_mut::<WIDTH>().0;
    let is_rim = |row: &[f32; WIDTH]| row.iter().filter(|level| level.is_nan()).count() >= TICKER_RIM_PIXELS;
    let top = rows[..MAX_TICKER_ROWS].iter().rposition(is_rim).unwrap_or(0);
    let bottom = (HEIGHT - MAX_TICKER_ROWS..HEIGHT).find(|&row| is_rim(&rows[row])).unwrap_or(HEIGHT);
    (0..top).chain(bottom..HEIGHT).for_each(|row| rows[row].fill(f32::NAN));
}

fn area([columns, rows]: &Crop) -> f64 {
    (columns.len() * rows.len()) as f64 / AREA as f64
}

fn cropped(thumbnail: &Thumbnail, [columns, rows]: &Crop) -> Thumbnail {
    let scaled = |part: &Range<usize>, from: usize, to: usize| part.start * to / from..(part.end * to).div_ceil(from);
    thumbnail.crop(scaled(columns, WIDTH, thumbnail.width), scaled(rows, HEIGHT, thumbnail.height))
}

/// Which changes are slight beside those of the picture.
fn unchanged(changes: &[f32]) -> Vec<bool> {
    let rank = AREA - (LEAST_PICTURE * AREA as f64) as usize;
    let large = *changes.to_vec().select_nth_unstable_by(rank, f32::total_cmp).1;
    changes.iter().map(|&change| change <= STILL_CHANGE * large).collect()
}

/// The least and the greatest that each place of a plane has held. NaN is passed over.
struct Extremes([Vec<f32>; 2]);

impl Default for Extremes {
    fn default() -> Self {
        Self([f32::INFINITY, f32::NEG_INFINITY].map(|start| vec![start; AREA]))
    }
}

impl Extremes {
    fn add(&mut self, values: impl Iterator<Item = f32>) {
        let [lows, highs] = &mut self.0;
        for ((low, high), value) in lows.iter_mut().zip(highs).zip(values) {
            *low = if value < *low { value } else { *low };
            *high = if value > *high { value } else { *high };
        }
    }

    /// A figure of the two at each place, or zero where there was no value.
    fn map(&self, figure: impl Fn(f32, f32) -> f32) -> impl Iterator<Item = f32> {
        self.0[0].iter().zip(&self.0[1]).map(move |(&low, &high)| if low <= high { figure(low, high) } else { 0.0 })
    }
}

/// What each pixel of a sketch has been in some frames.
#[derive(Default)]
struct History {
    levels: Extremes,
    /// Across and down.
    gradients: [Extremes; 2],
}

impl History {
    fn add(&mut self, Sketch(levels): &Sketch) {
        self.levels.add(levels.iter().copied());
        for (gradients, step) in self.gradients.iter_mut().zip([1, WIDTH]) {
            gradients.add(levels.iter().zip(&levels[step..]).map(|(level, next)| next - level));
        }
    }

    fn changes(&self) -> Vec<f32> {
        self.levels.map(|low, high| high - low).collect()
    }

    /// Which pixels are near edges that keep their sign in every frame, and make up most of the plainest frame's.
    fn lasting_edges(&self, grey_level: f32) -> Vec<bool> {
        let nearby = |figure: fn(f32, f32) -> f32| {
            let [mut across, down] = self.gradients.each_ref().map(|gradients| Vec::from_iter(gradients.map(figure)));
            // The last of a row has no neighbour.
            across.iter_mut().skip(WIDTH - 1).step_by(WIDTH).for_each(|gradient| *gradient = 0.0);
            across.iter_mut().zip(down).for_each(|(across, down)| *across += down);
            blur::<1>(&blur::<1>(&across))
        };
        let (lasting, least) =
            (nearby(|low, high| low.max(-high).max(0.0)), nearby(|low, high| low.abs().min(high.abs())));
        let is_lasting =
            |(&lasting, least): (&f32, f32)| lasting > (LASTING_SHARE * least).max(LASTING_EDGE * grey_level);
        lasting.iter().zip(least).map(is_lasting).collect()
    }

    /// The box round all that changes, if it is small and lies on a plain page.
    fn picture(&self, grey_level: f32) -> Option<Crop> {
        let (mut columns, mut rows) = ([0; WIDTH], [0; HEIGHT]);
        for (at, is_unchanged) in unchanged(&self.changes()).into_iter().enumerate() {
            columns[at % WIDTH] += u32::from(!is_unchanged);
            rows[at / WIDTH] += u32::from(!is_unchanged);
        }
        let [columns, rows] = [&columns[..], &rows[..]].map(|counts| {
            let least = BAR_CHANGE * *counts.iter().max()? as f32;
            let is_picture = |&count: &u32| count as f32 > least;
            let (first, end) = (counts.iter().position(is_picture)?, counts.iter().rposition(is_picture)? + 1);
            // The line beside a bar is partly of it.
            Some(first + usize::from(first > 0)..end - usize::from(end < counts.len()))
        });
        let crop = Some([columns?, rows?]).filter(|crop| (LEAST_PICTURE..MAX_CROP).contains(&area(crop)))?;
        let edges = self.lasting_edges(grey_level);
        let is_outside = |at: &usize| !(crop[0].contains(&(at % WIDTH)) && crop[1].contains(&(at / WIDTH)));
        let outside = (0..AREA).filter(is_outside);
        let (page, marked) = (outside.clone().count() as f64, outside.filter(|&at| edges[at]).count() as f64);
        (marked < MAX_PAGE_EDGES * page).then_some(crop)
    }
}
