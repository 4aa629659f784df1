//! Edge following with an incremental line fit, much as in EDLines (Akinlar and Topal 2011).
//!
//! From a seed pixel, a run goes both ways a column at a time, or a row if it is steep. Of the three pixels where its
//! line leads, it takes the nearest edge if that is an inlier by residual and normal, and refits.
//! Coordinates count from the seed: `u` in the direction of the steps, and `v` across.

use houghly_kernels::math::nearest;

use super::{
    arcs,
    bands::{Band, FREE, UNTRIED},
    binary, fit,
    params::*,
    piece::Piece,
    running_fit::RunningLineFit,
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
    fn update<const BINARY: bool>(self, marks: &mut [u8], across: usize, change: impl Fn(u8) -> u8) {
        let [first, last] = if BINARY { self.width } else { WINDOW };
        for offset in first as isize..last as isize + 1 {
            if let Some(mark) = marks.get_mut((self.index as usize).wrapping_add_signed(offset * across as isize)) {
                *mark = change(*mark);
            }
        }
    }
}

/// The memory for one run after another.
pub(super) struct Run {
    /// For each step that found an edge, its point and its pixels.
    points: [[f32; 2]; 2 * MAX_STEPS + 2],
    sections: [CrossSection; 2 * MAX_STEPS + 2],
}

impl Default for Run {
    fn default() -> Self {
        Self { points: [[0.0; 2]; _], sections: [CrossSection { index: 0, width: WINDOW }; _] }
    }
}

/// `[x, y]` as `[u, v]`, or back.
#[inline(always)]
fn transposed<const STEEP: bool, T>([a, b]: [T; 2]) -> [T; 2] {
    if STEEP { [b, a] } else { [a, b] }
}

impl Run {
    /// The piece through an edge pixel, if the edge is straight there. The edges on the way are
    /// marked as tried, and as taken if they make a piece.
    #[inline(always)]
    pub fn grow(&mut self, band: &mut Band, seed: [i32; 2], max_gap: f64) -> Option<Piece> {
        band.marks[band.index(seed)] &= !UNTRIED;
        let field = &band.field;
        let max_gap = max_gap as f32;
        let point = field.point_of(seed[0] as u32, seed[1] as u32);
        let normal = if field.has_points() { point.normal } else { binary::normal(field, seed) };
        let start = [[point.x - seed[0] as f32, point.y - seed[1] as f32], normal];
        match (normal[0].abs() > normal[1].abs(), field.has_points()) {
            _ if normal == [0.0; 2] => None,
            (true, true) => self.follow::<true, false>(band, seed, start, max_gap),
            (false, true) => self.follow::<false, false>(band, seed, start, max_gap),
            (true, false) => self.follow::<true, true>(band, seed, start, max_gap),
            (false, false) => self.follow::<false, true>(band, seed, start, max_gap),
        }
    }

    #[inline(always)]
    fn follow<const STEEP: bool, const BINARY: bool>(
        &mut self,
        band: &mut Band,
        seed: [i32; 2],
        [position, normal]: [[f32; 2]; 2],
        max_gap: f32,
    ) -> Option<Piece> {
        let mut position = transposed::<STEEP, _>(position);
        let mut line = RunningLineFit::default();
        let (index, across, mut width) = (band.index(seed), if STEEP { 1 } else { band.stride }, WINDOW);
        if BINARY && let Some([first, last]) = binary::thickness(band.marks, index, across) {
            (position[1], width) = (0.5 * (first + last) as f32, [first, last]);
        }
        (self.points[0], self.sections[0]) = (position, CrossSection { index: index as u32, width });
        line.add(position, transposed::<STEEP, _>(normal));
        line.refit();
        let mut ends = [position; 2];
        for (end, sign) in ends.iter_mut().zip([1, -1]) {
            let before = line.count;
            let is_cut_short = self.advance::<STEEP, BINARY>(band, seed, sign, max_gap, &mut line, end);
            if is_cut_short && line.count > (before + POINTS_LEFT_OVER).max(MIN_POINTS + POINTS_LEFT_OVER) {
                line.count -= POINTS_LEFT_OVER;
                *end = self.points[line.count - 1];
                let untry = |mark: u8| if mark & FREE != 0 { mark | UNTRIED } else { mark };
                for section in &self.sections[line.count..][..POINTS_LEFT_OVER] {
                    section.update::<BINARY>(band.marks, across, untry);
                }
                line.restart_from(&self.points[..line.count]);
            }
        }
        if line.count < MIN_POINTS {
            return None;
        }

        let arc = if BINARY { ARC_IN_MAP } else { ARC_IN_IMAGE };
        let (piece, curvature) = fit::straight(&self.points[..line.count], ends, seed, STEEP, arc)?;
        if !BINARY && arcs::is_chord(&band.field, &piece, curvature, normal.map(f64::from).into()) {
            return None;
        }
        for section in &self.sections[..line.count] {
            section.update::<BINARY>(band.marks, across, |mark| mark & !FREE);
        }
        Some(piece)
    }

    /// Takes steps of `sign` from the seed, and moves `end` along, until the edge stops or turns.
    /// Gives whether it had to stop sooner, where a later run can take over.
    #[inline(always)]
    fn advance<const STEEP: bool, const BINARY: bool>(
        &mut self,
        band: &mut Band,
        seed: [i32; 2],
        sign: i32,
        max_gap: f32,
        line: &mut RunningLineFit,
        end: &mut [f32; 2],
    ) -> bool {
        let ([along, across], origin) = (transposed::<STEEP, _>([1, band.stride as isize]), band.index(seed) as isize);
        let (field, marks) = (band.field, &mut *band.marks);
        let (mut step, mut outliers, mut gap) = (0, 0, 0.0);
        // How many pixels thicker than one a binary line was at the last step.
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
            } else if BINARY {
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
                centred.or(nearest).map(|v| ([step as f32, v], [0.0; 2]))
            } else {
                let [x, y] = transposed::<STEEP, _>([step, side]);
                let point = field.point_of((seed[0] + x) as u32, (seed[1] + y) as u32);
                let position = transposed::<STEEP, _>([point.x - seed[0] as f32, point.y - seed[1] as f32]);
                let normal = transposed::<STEEP, _>(point.normal);
                line.is_inlier(position, normal).then_some((position, normal))
            };
            let Some((position, normal)) = found else {
                // An edge that crosses here is no gap, and in a binary map it is part of both.
                if BINARY && window[1] != 0 && gap == 0.0 {
                    *end = [step as f32, expected];
                }
                (outliers, gap) = (outliers + 1, gap + f32::from(u8::from(window[1] == 0)));
                if outliers > if BINARY { MAX_OUTLIERS_IN_MAP } else { MAX_OUTLIERS_IN_IMAGE }
                    || gap * gap * (1.0 + line.slope * line.slope) > max_gap * max_gap
                {
                    return false;
                }
                continue;
            };
            let section = CrossSection { index: index as u32, width };
            section.update::<BINARY>(marks, across as usize, |mark| mark & !UNTRIED);
            (self.points[line.count], self.sections[line.count]) = (position, section);
            (outliers, gap, *end) = (0, 0.0, position);
            line.add(position, normal);
            if line.count % REFIT_PERIOD == REFIT_PERIOD - 1 {
                line.refit();
            }
        }
        true
    }
}
