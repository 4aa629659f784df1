//! The levels that a picture spans, without its hot pixels, glints and fill.

use std::ops::RangeInclusive;

/// Enough levels to place the quantiles.
const SAMPLES: usize = 1024;

/// The share of the levels that lies beyond each end of the core.
const TAIL: f64 = 0.1;

/// The fences lie so many of the core's widths beyond it, as Tukey's far ones do.
const REACH: f64 = 3.0;

/// Shading or noise gives at least so many different levels, and a blank picture or a drawing fewer.
const SHADED_LEVELS: usize = 16;

/// What a sample of a picture's levels shows.
#[derive(Clone, Debug, PartialEq)]
pub struct LevelRange {
    /// Levels beyond these are outliers.
    pub fences: RangeInclusive<f64>,
    /// The least and the greatest level that no wide gap parts from the core, so that a dark scene keeps its lights.
    pub extremes: [f64; 2],
    /// The middle level of all.
    pub median: f64,
    /// Whether there are levels enough to tell outliers by.
    pub is_shaded: bool,
}

impl LevelRange {
    /// Of `len` pixels, if any that it looks at is finite.
    pub fn of(len: usize, level: impl Fn(usize) -> f32) -> Option<Self> {
        // Steps of the golden ratio fall in with no pattern of rows and columns.
        let scattered = |index: usize| {
            ((u128::from((index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)) * len as u128) >> 64) as usize
        };
        let places = (0..len.min(SAMPLES)).map(|index| if len <= SAMPLES { index } else { scattered(index) });
        let mut levels = Vec::from_iter(places.map(level).filter(|level| level.is_finite()));
        levels.sort_unstable_by(f32::total_cmp);
        let (&least, &most) = (levels.first()?, levels.last()?);
        let is_shaded = levels.chunk_by(PartialEq::eq).count() >= SHADED_LEVELS;

        // Fill and saturation are each one extreme level, however much of the picture they take.
        let first = levels.partition_point(|&level| level == least) - 1;
        let rest = &levels[first..=levels.partition_point(|&level| level < most).max(first)];
        let tail = (TAIL * rest.len() as f64) as usize;
        let [low, high] = [rest[tail], rest[rest.len() - 1 - tail]].map(f64::from);
        // A core of one level is as wide as the step to the nearest other.
        let steps = rest.iter().map(|&level| (f64::from(level) - low).abs()).filter(|&step| step > 0.0);
        let width = if high > low { high - low } else { steps.fold(f64::INFINITY, f64::min) };
        let fences = low - REACH * width..=high + REACH * width;
        let outermost = |end: f64, level: &f32| {
            if (f64::from(*level) - end).abs() <= REACH * width { f64::from(*level) } else { end }
        };
        let extremes =
            [rest[..tail].iter().rev().fold(low, outermost), rest[rest.len() - tail..].iter().fold(high, outermost)];
        Some(Self { fences, extremes, median: levels[levels.len() / 2].into(), is_shaded })
    }
}

#[test]
fn outliers_are_fenced_off_however_many_share_one_level() {
    let extremes = |level: fn(usize) -> f32| LevelRange::of(1000, level).unwrap().extremes;
    assert_eq!(extremes(|at| if at < 900 { -9999.0 } else { at as f32 }), [900.0, 999.0]);
    assert_eq!(extremes(|at| if at >= 980 { 1e3 * at as f32 } else { at as f32 }), [0.0, 979.0]);
    assert_eq!(extremes(|at| [500.0, 800.0, 65535.0][at / 499]), [500.0, 800.0]);
    assert_eq!((extremes(|at| (at / 999) as f32), extremes(|_| 7.0)), ([0.0, 1.0], [7.0; 2]));
    assert_eq!(LevelRange::of(9, |_| f32::NAN), None);
}
