//! Following the edges of a binary map with an incremental line fit.
//!
//! From a seed pixel, a run goes both ways a column at a time, or a row if it is steep. Of the three pixels where its
//! line leads, it takes the nearest edge if that is an inlier, and refits.
//! Coordinates count from the seed: `u` in the direction of the steps, and `v` across.

use houghly_kernels::{
    math::nearest,
    segments::{fit::RunFit, params::MIN_POINTS, running_fit::RunningLineFit},
};

use super::{
    bands::{Band, FREE, UNTRIED},
    binary,
    params::*,
    piece::Piece,
};

/// No run is longer each way, which keeps its sums exact enough in `f32`.
const MAX_STEPS: usize = 255;

/// For each pattern of edges among three pixels, the one to take.
const NEAREST: [i32; 8] = [0, -1, 0, 0, 1, -1, 0, 0];

/// The pixels that a step covers, across the run.
#[derive(Clone, Copy)]
struct CrossSection {
    /// Where the mark of the middle one is.
    index: u32,
    /// The first and the last, counted from there.
    width: [i32; 2],
}

const WINDOW: [i32; 2] = [-1, 1];

impl CrossSection {
    /// Changes the marks of those that are in the band.
    #[inline(always)]
    fn update(self, marks: &mut [u8], across: usize, change: impl Fn(u8) -> u8) {
        let [first, last] = self.width;
        for offset in first as isize..last as isize + 1 {
            if let Some(mark) = marks.get_mut((self.index as usize).wrapping_add_signed(offset * across as isize)) {
                *mark = change(*mark);
            }
        }
    }
}

/// The memory for one run after another.
pub(super) struct Follower {
    /// For each step that found an edge, its point and its pixels.
    points: [[f32; 2]; 2 * MAX_STEPS + 2],
    sections: [CrossSection; 2 * MAX_STEPS + 2],
}

impl Default for Follower {
    fn default() -> Self {
        Self { points: [[0.0; 2]; _], sections: [CrossSection { index: 0, width: WINDOW }; _] }
    }
}

/// `[x, y]` as `[u, v]`, or back.
#[inline(always)]
fn transposed<const STEEP: bool, T>([a, b]: [T; 2]) -> [T; 2] {
    if STEEP { [b, a] } else { [a, b] }
}

impl Follower {
    /// The piece through an edge pixel, if the edge is straight there. The edges on the way are
    /// marked as tried, and as taken if they make a piece.
    #[inline(always)]
    pub fn grow(&mut self, band: &mut Band, seed: [i32; 2], max_gap: f64) -> Option<Piece> {
        band.marks[band.index(seed)] &= !UNTRIED;
        match binary::normal(&band.field, seed) {
            normal @ [x, y] if x.abs() > y.abs() => self.follow::<true>(band, seed, normal, max_gap as f32),
            normal => self.follow::<false>(band, seed, normal, max_gap as f32),
        }
    }

    #[inline(always)]
    fn follow<const STEEP: bool>(
        &mut self,
        band: &mut Band,
        seed: [i32; 2],
        normal: [f32; 2],
        max_gap: f32,
    ) -> Option<Piece> {
        let mut position = [0.0; 2];
        let mut line = RunningLineFit::default();
        let (index, across, mut width) = (band.index(seed), if STEEP { 1 } else { band.stride }, WINDOW);
        if let Some([first, last]) = binary::thickness(band.marks, index, across) {
            (position[1], width) = (0.5 * (first + last) as f32, [first, last]);
        }
        (self.points[0], self.sections[0]) = (position, CrossSection { index: index as u32, width });
        line.add(position, transposed::<STEEP, _>(normal));
        line.refit();
        let mut ends = [position; 2];
        for (end, sign) in ends.iter_mut().zip([1, -1]) {
            let before = line.count;
            let is_cut_short = self.advance::<STEEP>(band, seed, sign, max_gap, &mut line, end);
            if is_cut_short && line.count > (before + POINTS_LEFT_OVER).max(MIN_POINTS + POINTS_LEFT_OVER) {
                line.count -= POINTS_LEFT_OVER;
                *end = self.points[line.count - 1];
                let untry = |mark: u8| if mark & FREE != 0 { mark | UNTRIED } else { mark };
                for section in &self.sections[line.count..][..POINTS_LEFT_OVER] {
                    section.update(band.marks, across, untry);
                }
                line.restart_from(&self.points[..line.count]);
            }
        }
        if line.count < MIN_POINTS {
            return None;
        }

        let in_image = |point: [f32; 2]| {
            let [x, y] = transposed::<STEEP, _>(point);
            [seed[0] as f32 + x, seed[1] as f32 + y]
        };
        let mut fit = RunFit::between(ends.map(in_image));
        self.points[..line.count].iter().for_each(|&point| _ = fit.add(in_image(point)));
        let piece = Piece::of(&fit.straight(line.count as f32 * fit.chord.step(), ARC_IN_MAP)?.0);
        for section in &self.sections[..line.count] {
            section.update(band.marks, across, |mark| mark & !FREE);
        }
        Some(piece)
    }

    /// Takes steps of `sign` from the seed, and moves `end` along, until the edge stops or turns.
    /// Gives whether it had to stop sooner, where a later run can take over.
    #[inline(always)]
    fn advance<const STEEP: bool>(
        &mut self,
        band: &mut Band,
        seed: [i32; 2],
        sign: i32,
        max_gap: f32,
        line: &mut RunningLineFit,
        end: &mut [f32; 2],
    ) -> bool {
        let ([along, across], origin) = (transposed::<STEEP, _>([1, band.stride as isize]), band.index(seed) as isize);
        let marks = &mut *band.marks;
        let (mut step, mut outliers, mut gap) = (0, 0, 0.0);
        // How many pixels thicker than one the line was at the last step.
        let mut extra_thickness = 0;
        for _ in 0..MAX_STEPS {
            step += sign;
            let expected = line.intercept + line.slope * step as f32;
            let middle = nearest(expected);
            let index = (origin + step as isize * along + middle as isize * across) as usize;
            let Some(&centre) = marks.get(index) else { return band.has_second_pass };
            let mark = |index: usize| marks.get(index).copied().unwrap_or(0);
            let window = [mark(index.wrapping_sub(across as usize)), centre, mark(index + across as usize)];
            let free = usize::from(window[0] & FREE | (window[1] & FREE) << 1 | (window[2] & FREE) << 2);

            let (side, mut width) = (middle + NEAREST[free], WINDOW);
            let found = if free == 0 {
                None
            } else {
                let edge = index.wrapping_add_signed(NEAREST[free] as isize * across);
                // A thick line is followed down its middle, even if the run has strayed to one side.
                let centred = binary::thickness(marks, edge, across as usize).and_then(|[first, last]| {
                    let v = side as f32 + 0.5 * (first + last) as f32;
                    ((v - expected).abs()
                        <= MAX_RESIDUAL_IN_MAP + RESIDUAL_PER_THICKNESS * extra_thickness.min(last - first) as f32)
                        .then(|| {
                            (width, extra_thickness) = ([first + NEAREST[free], last + NEAREST[free]], last - first);
                            v
                        })
                });
                let nearest = Some(side as f32).filter(|v| (v - expected).abs() <= MAX_RESIDUAL_IN_MAP);
                centred.or(nearest).map(|v| [step as f32, v])
            };
            let Some(position) = found else {
                // An edge that crosses here is no gap, and is part of both.
                if window[1] != 0 && gap == 0.0 {
                    *end = [step as f32, expected];
                }
                (outliers, gap) = (outliers + 1, gap + f32::from(u8::from(window[1] == 0)));
                if outliers > MAX_OUTLIERS_IN_MAP || gap * gap * (1.0 + line.slope * line.slope) > max_gap * max_gap {
                    return false;
                }
                continue;
            };
            let section = CrossSection { index: index as u32, width };
            section.update(marks, across as usize, |mark| mark & !UNTRIED);
            (self.points[line.count], self.sections[line.count]) = (position, section);
            (outliers, gap, *end) = (0, 0.0, position);
            line.add(position, [0.0; 2]);
        }
        true
    }
}
