//! A small copy of a frame, on which the camera's motion is looked for.

use std::ops::Range;

use super::{
    params::*,
    sketch::{HEIGHT, Sketch, WIDTH, mean_of},
};
use crate::{Image, Match, Result};

/// Grey levels with square pixels. Masked ones are NaN.
#[derive(Clone)]
pub(super) struct Thumbnail {
    pub levels: Vec<f32>,
    pub width: usize,
    pub height: usize,
}

impl Thumbnail {
    pub fn view(&self) -> Result<Image<'_>> {
        Image::new(&self.levels, self.width, self.height, 1)
    }

    /// Masks the rows and columns at the rim that hardly change between two frames, as they do not move with the camera.
    pub fn without_bars(pair: [&Self; 2]) -> [Self; 2] {
        let Self { width, height, .. } = *pair[0];
        let (mut rows, mut columns) = (vec![0.0; height], vec![0.0; width]);
        for (index, (earlier, later)) in pair[0].levels.iter().zip(&pair[1].levels).enumerate() {
            // This leaves out NaN.
            let change = f32::max((later - earlier).abs(), 0.0);
            rows[index / width] += change;
            columns[index % width] += change;
        }
        let [rows, columns] = [rows, columns].map(|changes| {
            let least = BAR_CHANGE * changes.iter().sum::<f32>() / changes.len() as f32;
            let is_bar = |change: &&f32| **change < least;
            // The line beside a bar is partly of it.
            let [first, last] =
                [changes.iter().take_while(is_bar).count(), changes.iter().rev().take_while(is_bar).count()]
                    .map(|bar| bar + bar.min(1));
            first..changes.len().saturating_sub(last)
        });
        pair.map(|thumbnail| {
            let is_seen = |index: usize| rows.contains(&(index / width)) && columns.contains(&(index % width));
            let levels = thumbnail
                .levels
                .iter()
                .enumerate()
                .map(|(index, &level)| if is_seen(index) { level } else { f32::NAN });
            Self { levels: levels.collect(), width, height }
        })
    }

    /// Puts the picture back where it was before `motion`. What has left the frame is masked.
    pub fn warp_back(&self, motion: &Match) -> Self {
        let (sin, cos) = libm::sincos(motion.angle_deg.to_radians());
        let Self { width, height, .. } = *self;
        let level = |index: usize| {
            let across = motion.scale * ((index % width) as f64 - 0.5 * (width - 1) as f64);
            let down = motion.scale * ((index / width) as f64 - 0.5 * (height - 1) as f64);
            self.bilinear(motion.x + cos * across + sin * down, motion.y - sin * across + cos * down)
        };
        Self { levels: (0..width * height).map(level).collect(), width, height }
    }

    fn bilinear(&self, x: f64, y: f64) -> f32 {
        if !((0.0..(self.width - 1) as f64).contains(&x) && (0.0..(self.height - 1) as f64).contains(&y)) {
            return f32::NAN;
        }
        let mix = |first: f32, second: f32, place: f64| first + (second - first) * place.fract() as f32;
        let corner = &self.levels[y as usize * self.width + x as usize..];
        mix(mix(corner[0], corner[1], x), mix(corner[self.width], corner[self.width + 1], x), y)
    }

    pub fn crop(&self, columns: Range<usize>, rows: Range<usize>) -> Self {
        let (width, height) = (columns.len(), rows.len());
        let rows = Vec::from_iter(rows.map(|y| &self.levels[y * self.width..][columns.clone()]));
        Self { levels: rows.concat(), width, height }
    }

    /// The share of the plainer picture's upright edges that the other lacks. A line added to a slide replaces none.
    pub fn replaced_share(pair: [&Self; 2]) -> f64 {
        let [first, second] = pair.map(|thumbnail| {
            let rows = thumbnail.levels.chunks(thumbnail.width);
            let mut gradients = Vec::with_capacity(thumbnail.levels.len());
            rows.for_each(|row| gradients.extend(row.iter().zip(&row[1..]).map(|(level, next)| next - level)));
            gradients
        });
        let shared = mean_of([&first, &second], |[a, b]| 0.5 * (a.abs() + b.abs() - (a - b).abs()));
        let [first, second] = [first, second].map(|gradients| mean_of([&gradients], |[gradient]| gradient.abs()));
        (1.0 - shared / first.min(second).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
    }

    /// The mean level in each cell of a grid that covers the picture.
    pub fn sketch(&self) -> Sketch {
        Sketch(resample_and_transpose(&resample_and_transpose(&self.levels, self.width, HEIGHT), HEIGHT, WIDTH))
    }
}

/// Averages rows of `width` levels into `count` rows, which come out as columns.
fn resample_and_transpose(levels: &[f32], width: usize, count: usize) -> Vec<f32> {
    let (height, mut columns, mut sums) = (levels.len() / width, vec![0.0; width * count], vec![0.0; width]);
    for index in 0..count {
        // Places are in `count`ths of a row.
        let (top, bottom) = (index * height, (index + 1) * height);
        sums.fill(0.0);
        for y in top / count..bottom.div_ceil(count) {
            let weight = (bottom.min((y + 1) * count) - top.max(y * count)) as f32 / height as f32;
            sums.iter_mut().zip(&levels[y * width..]).for_each(|(sum, level)| *sum += weight * level);
        }
        columns.chunks_mut(count).zip(&sums).for_each(|(column, &sum)| column[index] = sum);
    }
    columns
}
