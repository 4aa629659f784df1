//! Follows a straight edge both ways from one of its pixels.
//!
//! A run takes a column at a time, or a row if it is steep. It looks at the three pixels where the
//! line through its points so far leads, and takes the nearest edge if that faces its way.
//! Coordinates count from the first pixel: `u` in the direction of the steps, and `v` across.

use houghly_kernels::math::nearest;

use super::{
    bands::{Band, FREE, UNTRIED},
    bare,
    course::Course,
    fit,
    piece::Piece,
};

/// Fewer points than this make no piece.
const MIN_POINTS: usize = 6;

/// A run that is cut short leaves this many points, so that the rest of its edge makes a piece too.
const HANDED_ON: usize = MIN_POINTS + 1;

/// How many steps in a row may find nothing. Longer gaps are for joining to bridge.
const MAX_IDLE_IN_IMAGE: u32 = 1;
const MAX_IDLE_IN_MAP: u32 = 3;

/// No run is longer each way, which keeps its sums exact enough in `f32`.
const MAX_STEPS: usize = 255;

/// For each pattern of edges among three pixels, the one to take.
const NEAREST: [i32; 8] = [0, -1, 0, 0, 1, -1, 0, 0];

/// The pixels that a step covers, across the run.
#[derive(Clone, Copy)]
struct Section {
    /// Where the mark of the middle one is.
    index: u32,
    /// The first and the last, counted from there.
    width: [i32; 2],
}

const WINDOW: [i32; 2] = [-1, 1];

impl Section {
    /// Changes the marks of those that are in the band.
    #[inline(always)]
    fn update<const BARE: bool>(self, marks: &mut [u8], across: usize, change: impl Fn(u8) -> u8) {
        let [first, last] = if BARE { self.width } else { WINDOW };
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
    sections: [Section; 2 * MAX_STEPS + 2],
}

impl Default for Run {
    fn default() -> Self {
        Self { points: [[0.0; 2]; _], sections: [Section { index: 0, width: WINDOW }; _] }
    }
}

/// `[x, y]` as `[u, v]`, or back.
#[inline(always)]
fn turned<const STEEP: bool, T>([a, b]: [T; 2]) -> [T; 2] {
    if STEEP { [b, a] } else { [a, b] }
}

impl Run {
    /// The piece through an edge pixel, if the edge is straight there. The edges on the way are
    /// marked as tried, and as taken if they make a piece.
    #[inline(always)]
    pub fn grow(&mut self, band: &mut Band, seed: [i32; 2], max_gap: f64) -> Option<Piece> {
        band.marks[band.index(seed)] &= !UNTRIED;
        let (field, max_gap) = (&band.field, max_gap as f32);
        let point = field.point_of(seed[0] as u32, seed[1] as u32);
        let normal = if field.has_points() { point.normal } else { bare::normal(field, seed) };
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
    fn follow<const STEEP: bool, const BARE: bool>(
        &mut self,
        band: &mut Band,
        seed: [i32; 2],
        [place, normal]: [[f32; 2]; 2],
        max_gap: f32,
    ) -> Option<Piece> {
        let (mut place, mut course) = (turned::<STEEP, _>(place), Course::default());
        let (index, across, mut width) = (band.index(seed), if STEEP { 1 } else { band.stride }, WINDOW);
        if BARE && let Some([first, last]) = bare::thickness(band.marks, index, across) {
            (place[1], width) = (0.5 * (first + last) as f32, [first, last]);
        }
        (self.points[0], self.sections[0]) = (place, Section { index: index as u32, width });
        course.add(place, turned::<STEEP, _>(normal));
        course.refit();
        let mut ends = [place; 2];
        for (end, way) in ends.iter_mut().zip([1, -1]) {
            let before = course.count;
            let is_cut_short = self.advance::<STEEP, BARE>(band, seed, way, max_gap, &mut course, end);
            if is_cut_short && course.count > (before + HANDED_ON).max(MIN_POINTS + HANDED_ON) {
                course.count -= HANDED_ON;
                *end = self.points[course.count - 1];
                let untry = |mark: u8| if mark & FREE != 0 { mark | UNTRIED } else { mark };
                for section in &self.sections[course.count..][..HANDED_ON] {
                    section.update::<BARE>(band.marks, across, untry);
                }
                course.restart_from(&self.points[..course.count]);
            }
        }
        if course.count < MIN_POINTS {
            return None;
        }

        let arc = if BARE { fit::ARC_IN_MAP } else { fit::ARC_IN_IMAGE };
        let piece = fit::straight(&self.points[..course.count], ends, seed, STEEP, arc)?;
        for section in &self.sections[..course.count] {
            section.update::<BARE>(band.marks, across, |mark| mark & !FREE);
        }
        Some(piece)
    }

    /// Takes steps of `way` from the seed, and moves `end` along, until the edge stops or turns.
    /// Gives whether it had to stop sooner, where a later run can take over.
    #[inline(always)]
    fn advance<const STEEP: bool, const BARE: bool>(
        &mut self,
        band: &mut Band,
        seed: [i32; 2],
        way: i32,
        max_gap: f32,
        course: &mut Course,
        end: &mut [f32; 2],
    ) -> bool {
        let ([along, across], origin) = (turned::<STEEP, _>([1, band.stride as isize]), band.index(seed) as isize);
        let (field, marks) = (band.field, &mut *band.marks);
        let (mut step, mut idle, mut empty) = (0, 0, 0.0);
        // How many pixels thicker than one a bare line was at the last step.
        let mut spare = 0;
        for _ in 0..MAX_STEPS {
            step += way;
            let expected = course.intercept + course.slope * step as f32;
            let middle = nearest(expected);
            let index = (origin + step as isize * along + middle as isize * across) as usize;
            let Some(&centre) = marks.get(index) else { return band.has_sequel };
            let mark = |index: usize| marks.get(index).copied().unwrap_or(0);
            let window = [mark(index.wrapping_sub(across as usize)), centre, mark(index + across as usize)];
            let free = usize::from(window[0] & FREE | (window[1] & FREE) << 1 | (window[2] & FREE) << 2);

            let (side, mut width) = (middle + NEAREST[free], WINDOW);
            let found = if free == 0 {
                None
            } else if BARE {
                let edge = index.wrapping_add_signed(NEAREST[free] as isize * across);
                // A thick line is followed down its middle, even if the run has strayed to one side.
                let centred = bare::thickness(marks, edge, across as usize).and_then(|[first, last]| {
                    let v = side as f32 + 0.5 * (first + last) as f32;
                    ((v - expected).abs() <= bare::MAX_MISS + 0.25 * spare.min(last - first) as f32).then(|| {
                        (width, spare) = ([first + NEAREST[free], last + NEAREST[free]], last - first);
                        v
                    })
                });
                let nearest = Some(side as f32).filter(|v| (v - expected).abs() <= bare::MAX_MISS);
                centred.or(nearest).map(|v| ([step as f32, v], [0.0; 2]))
            } else {
                let [x, y] = turned::<STEEP, _>([step, side]);
                let point = field.point_of((seed[0] + x) as u32, (seed[1] + y) as u32);
                let place = turned::<STEEP, _>([point.x - seed[0] as f32, point.y - seed[1] as f32]);
                let normal = turned::<STEEP, _>(point.normal);
                course.admits(place, normal).then_some((place, normal))
            };
            let Some((place, normal)) = found else {
                // An edge that crosses here is no gap, and in a bare map it is part of both.
                if BARE && window[1] != 0 && empty == 0.0 {
                    *end = [step as f32, expected];
                }
                (idle, empty) = (idle + 1, empty + f32::from(u8::from(window[1] == 0)));
                if idle > if BARE { MAX_IDLE_IN_MAP } else { MAX_IDLE_IN_IMAGE }
                    || empty * empty * (1.0 + course.slope * course.slope) > max_gap * max_gap
                {
                    return false;
                }
                continue;
            };
            let section = Section { index: index as u32, width };
            section.update::<BARE>(marks, across as usize, |mark| mark & !UNTRIED);
            (self.points[course.count], self.sections[course.count]) = (place, section);
            (idle, empty, *end) = (0, 0.0, place);
            course.add(place, normal);
            // Each fit holds up the next step by two divisions.
            if course.count % 4 == 3 {
                course.refit();
            }
        }
        true
    }
}
