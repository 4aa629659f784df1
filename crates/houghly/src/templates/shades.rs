//! A template's grey levels here and there.

use houghly_kernels::{
    edges::probe::scattered,
    math::{dot, nearest},
    plane::Plane,
    shrink::Mixable,
    templates::{
        likeness::{Palette, Shade},
        track::Course,
    },
};

use super::outline::Outline;

const COUNT: usize = 256;

/// How far beyond the edges shades are taken, in radii. Any further would show only the background.
const MARGIN: f32 = 0.15;

#[derive(Clone)]
pub(super) struct Shades {
    pub samples: Vec<Shade>,
    /// The levels that 0 and 255 stand for, in the image's units.
    range: [f32; 2],
}

impl Shades {
    pub fn new<T: Mixable>(plane: &Plane<T>, outline: &Outline) -> Self {
        let Outline { anchor, radius, .. } = *outline;
        let bounds = |axis: usize, side: u32| {
            let [low, high] = extremes(outline.detail_near(0).marks.iter().map(|mark| mark.at[axis]));
            let pixel = |at: f32| (nearest(anchor[axis] + at * radius).max(0) as u32).min(side - 1);
            (pixel(low - MARGIN), pixel(high + MARGIN) + 1)
        };
        let ((left, right), (top, bottom)) = (bounds(0, plane.width()), bounds(1, plane.height()));
        let samples = (1..4 * COUNT as u32).map(|index| {
            let [x, y] = scattered(index, [right - left, bottom - top]);
            let at = [(left + x) as f32 - anchor[0], (top + y) as f32 - anchor[1]].map(|at| at / radius);
            (at, plane.at((left + x) as i32, (top + y) as i32).float() / T::UNIT)
        });
        let is_seen = |&(at, level): &([f32; 2], f32)| level.is_finite() && dot(at, at).sqrt() < 1.0 + MARGIN;
        let samples: Vec<_> = samples.filter(is_seen).take(COUNT).collect();
        let range @ [low, high] = extremes(samples.iter().map(|&(_, level)| level));
        let shade =
            |&(at, level): &([f32; 2], f32)| Shade { at, level: (255.0 * ((level - low) / (high - low))) as i32 };
        Self { samples: samples.iter().map(shade).collect(), range }
    }

    /// For a plane that has so many units to one of its image's.
    pub fn palette(&self, unit: f64, course: &Course) -> Palette {
        let [low, high] = self.range.map(|level| level * unit as f32);
        Palette { darkest: low, step: (high - low) / 255.0, gain: 8.0 * course.eye.gain }
    }
}

fn extremes(values: impl Iterator<Item = f32>) -> [f32; 2] {
    values.fold([f32::MAX, f32::MIN], |[low, high], value| [low.min(value), high.max(value)])
}
