//! Looking along a normal for the edge that an outline expects there.
//!
//! This reads the image, not an edge map, so no threshold but a floor for the noise round about comes between.

use crate::{
    edges::{
        colour::strongest,
        field::{Cells, GradientField},
        gradient::Gradient,
        points::subpixel_peak_offset,
    },
    fit::robust::tukey,
    math::{nearest, ramp, sqrt},
    plane::Plane,
    sample::pyramid::Mixable,
    simt::unrolled,
};

/// A strip is this many pixels along the row or column that is nearer the normal, and three across.
pub const STRIP: usize = 11;

/// The furthest edge that a strip shows, in pixels.
pub const MAX_SEARCH_RADIUS: f32 = 3.5;
/// ICP narrows its search to this many pixels, which still holds every inlier.
pub const MIN_SEARCH_RADIUS: f32 = 1.75;
/// Pixels beyond the search radius at which an edge's merit is zero, since its peak may lie half a pixel nearer.
const MERIT_MARGIN: f32 = 0.6;

/// An edge matches within this cosine of the normal (30 degrees), and counts fully within the next (16).
const MIN_COSINE: f32 = 0.866;
const FULL_COSINE: f32 = 0.96;
/// An inlier counts from this many pixels off, and fully from the next.
const INLIER_DISTANCE: f32 = 1.5;
const FULL_INLIER_DISTANCE: f32 = 0.75;
/// A tight inlier counts from this many pixels off and from `FULL_COSINE`, and fully from 0.3 pixels and 10 degrees.
const TIGHT_DISTANCE: f32 = 0.8;
const TIGHT_PER_PIXEL: f32 = 2.0;
const TIGHT_PER_COSINE: f32 = 40.0;

/// The gain where the threshold is zero, so that any gradient counts.
const NOISELESS_GAIN: f32 = 1e3;

/// What makes the faintest gradient that counts 1, if that is a share of a threshold.
#[inline(always)]
pub fn gain(threshold: f32, share: f32) -> f32 {
    if threshold > 0.0 { 1.0 / (share * threshold) } else { NOISELESS_GAIN }
}

/// Sobel's filter in a strip's own frame, at all but its outermost steps.
#[inline(always)]
fn strip_gradients(gain: f32, level: impl Fn(usize, usize) -> f32) -> [Gradient<f32>; STRIP] {
    let (mut smoothed, mut difference) = ([0.0; STRIP], [0.0; STRIP]);
    unrolled::<STRIP>(
        #[inline(always)]
        |step| {
            let (before, after) = (level(step, 0), level(step, 2));
            smoothed[step] = (before + after + 2.0 * level(step, 1)) * gain;
            difference[step] = (after - before) * gain;
        },
    );
    let mut gradients = [Gradient { dx: 0.0, dy: 0.0 }; STRIP];
    unrolled::<{ STRIP - 2 }>(
        #[inline(always)]
        |step| {
            let dy = difference[step] + difference[step + 2] + 2.0 * difference[step + 1];
            gradients[step + 1] = Gradient { dx: smoothed[step + 2] - smoothed[step], dy };
        },
    );
    gradients
}

/// Where an edge is expected.
#[derive(Clone, Copy)]
pub struct SearchLine {
    pub at: [f32; 2],
    /// The unit vector towards the brighter side.
    pub normal: [f32; 2],
}

/// What counts as an edge.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct EdgeCriteria {
    /// The faintest gradient that counts, as a share of the low threshold where it lies.
    pub threshold_share: f32,
    /// The merit of an edge of reversed contrast, beside one as expected: from 0 to 1.
    pub reversed_merit: f32,
}

/// The edge that was found.
#[derive(Clone, Copy)]
pub struct EdgeMatch {
    /// How far along the normal it lies.
    pub offset: f32,
    /// The cosine between its gradient and the normal, or zero if there is none.
    pub cosine: f32,
    /// The square of its gradient, where that of the faintest that counts is 1.
    pub gradient_squared: f32,
    /// How many edges the strip shows, whichever way they face.
    pub edge_count: f32,
}

/// How far an edge supports a model point, from 0 to the point's weight. Ramps stand in for thresholds, so that
/// scores change smoothly with the pose.
pub struct EdgeSupport {
    /// Its gradient lies along the normal.
    pub aligned: f32,
    /// `aligned` times Tukey's biweight of the offset, which is zero at the search radius.
    pub irls_weight: f32,
    /// It is within about a pixel and 20 degrees.
    pub inlier: f32,
    /// It is within about half a pixel and 12 degrees.
    pub tight_inlier: f32,
}

impl EdgeMatch {
    /// For a model point of this weight, whichever side is brighter.
    #[inline(always)]
    pub fn support(&self, weight: f32, search_radius: f32) -> EdgeSupport {
        let (cosine, distance) = (self.cosine.abs(), self.offset.abs());
        let aligned = weight * ramp((cosine - MIN_COSINE) * (1.0 / (FULL_COSINE - MIN_COSINE)));
        EdgeSupport {
            aligned,
            irls_weight: tukey(aligned, distance * distance / (search_radius * search_radius)),
            inlier: aligned * ramp((INLIER_DISTANCE - distance) * (1.0 / (INLIER_DISTANCE - FULL_INLIER_DISTANCE))),
            tight_inlier: weight
                * ramp((cosine - FULL_COSINE) * TIGHT_PER_COSINE)
                * ramp((TIGHT_DISTANCE - distance) * TIGHT_PER_PIXEL),
        }
    }
}

impl SearchLine {
    #[inline(always)]
    pub fn is_along_row(&self) -> bool {
        self.normal[0].abs() >= self.normal[1].abs()
    }

    #[inline(always)]
    pub fn pixel(&self) -> [i32; 2] {
        [nearest(self.at[0]), nearest(self.at[1])]
    }

    /// Whether it is far enough inside an image of this size for an edge to show.
    #[inline(always)]
    pub fn is_inside(&self, [width, height]: [u32; 2]) -> bool {
        let [x, y] = self.at;
        (x >= 0.0) & (y >= 0.0) & (x <= (width - 1) as f32) & (y <= (height - 1) as f32)
    }

    /// Passes on each pixel of the strip, with its place along and across.
    #[inline(always)]
    pub fn read<T: Mixable>(&self, plane: &Plane<T>, put: impl FnMut(usize, usize, T)) {
        plane.strip::<STRIP>(self.pixel(), self.is_along_row(), put);
    }

    /// The low threshold where it lies.
    #[inline(always)]
    pub fn threshold(&self, cells: &Cells) -> f32 {
        let ([x, y], inside) = (self.pixel(), |at: i32, len: u32| (at.max(0) as u32).min(len - 1));
        cells.thresholds(inside(x, cells.size[0]), inside(y, cells.size[1]))[0]
    }

    /// The best edge within `search_radius`: near, and strong along the normal.
    ///
    /// `level` takes a component, of which only a colour image has more than one, and a place in the strip.
    #[inline(always)]
    pub fn search_strip(
        &self,
        criteria: EdgeCriteria,
        threshold: f32,
        search_radius: f32,
        is_colour: bool,
        level: impl Fn(usize, usize, usize) -> f32,
    ) -> EdgeMatch {
        let ((along, across), gain) = (self.in_strip(), gain(threshold, criteria.threshold_share));
        let mut gradients = strip_gradients(
            gain,
            #[inline(always)]
            |step, side| level(0, step, side),
        );
        if is_colour {
            let blue = strip_gradients(
                gain,
                #[inline(always)]
                |step, side| level(1, step, side),
            );
            let red = strip_gradients(
                gain,
                #[inline(always)]
                |step, side| level(2, step, side),
            );
            unrolled::<STRIP>(
                #[inline(always)]
                |step| gradients[step] = strongest(gradients[step], blue[step], red[step]),
            );
        }
        let (mut squares, mut projections) = ([0.0; STRIP], [0.0; STRIP]);
        unrolled::<STRIP>(
            #[inline(always)]
            |step| {
                let Gradient { dx: ahead, dy: aside } = gradients[step];
                (squares[step], projections[step]) = (ahead * ahead + aside * aside, ahead * along + aside * across);
            },
        );
        self.choose(criteria.reversed_merit, search_radius, squares, projections)
    }

    /// The normal's parts along and across the strip.
    #[inline(always)]
    fn in_strip(&self) -> (f32, f32) {
        if self.is_along_row() { (self.normal[0], self.normal[1]) } else { (self.normal[1], self.normal[0]) }
    }

    /// The best edge, given the square of the gradient and its part along the normal at
    /// all but the outermost steps of the strip.
    #[inline(always)]
    pub fn choose(
        &self,
        reversed_merit: f32,
        search_radius: f32,
        squares: [f32; STRIP],
        projections: [f32; STRIP],
    ) -> EdgeMatch {
        let ([x, y], (along, _)) = (self.pixel(), self.in_strip());
        let middle = (x as f32 - self.at[0]) * self.normal[0] + (y as f32 - self.at[1]) * self.normal[1];
        // A masked pixel makes NaN, which fails every test.
        let (mut best_merit, mut best_projection, mut best_offset) = (0.0, 0.0, 0.0);
        let mut best_squares = [1.0; 3];
        let mut edge_count = 0.0;
        let falloff = 1.0 / ((search_radius + MERIT_MARGIN) * (search_radius + MERIT_MARGIN));
        unrolled::<{ STRIP - 4 }>(
            #[inline(always)]
            |step| {
                let [before, square, after, projection] =
                    [squares[step + 1], squares[step + 2], squares[step + 3], projections[step + 2]];
                let offset = middle + (step as f32 - 3.0) * along;
                let nearness = 1.0 - offset * offset * falloff;
                let merit = projection.abs()
                    * nearness
                    * nearness
                    * nearness
                    * if projection > 0.0 { 1.0 } else { reversed_merit };
                let is_edge = (square > before) & (square >= after) & (square > 1.0) & (square < f32::INFINITY);
                let is_best =
                    is_edge & (projection * projection > MIN_COSINE * MIN_COSINE * square) & (merit > best_merit);
                let pick = |new: f32, old: f32| if is_best { new } else { old };
                best_merit = pick(merit, best_merit);
                edge_count += if is_edge { 1.0 } else { 0.0 };
                best_squares =
                    [pick(before, best_squares[0]), pick(square, best_squares[1]), pick(after, best_squares[2])];
                (best_projection, best_offset) = (pick(projection, best_projection), pick(offset, best_offset));
            },
        );
        let lengths = [sqrt(best_squares[0]), sqrt(best_squares[1]), sqrt(best_squares[2])];
        EdgeMatch {
            offset: best_offset + subpixel_peak_offset(lengths) * along,
            cosine: best_projection / lengths[1],
            gradient_squared: best_squares[1],
            edge_count,
        }
    }

    /// Reads the strip and looks along it.
    #[inline(always)]
    pub fn search<T: Mixable>(
        &self,
        field: &GradientField<T>,
        criteria: EdgeCriteria,
        search_radius: f32,
    ) -> EdgeMatch {
        let (planes, mut levels) = (field.planes, [[[0.0; 3]; STRIP]; 3]);
        unrolled::<3>(
            #[inline(always)]
            |component| {
                if component == 0 || planes.is_colour {
                    self.read(
                        &planes.get(component as u32),
                        #[inline(always)]
                        |step, side, level| levels[component][step][side] = level.float(),
                    );
                }
            },
        );
        self.search_strip(
            criteria,
            self.threshold(&field.cells),
            search_radius,
            planes.is_colour,
            #[inline(always)]
            |component, step, side| levels[component][step][side],
        )
    }
}

#[test]
fn the_search_equals_a_plain_one() {
    let mut matched = 0;
    for case in 0..500 {
        let (sin, cos) = (case as f32).sin_cos();
        let line = SearchLine { at: [0.4 * (7.0 * sin).sin(), 0.3], normal: [cos, sin] };
        let pixel = |step: usize, side: usize| {
            let (along, across) = (step as f32 - 5.0, side as f32 - 1.0);
            if line.is_along_row() { [along, across] } else { [across, along] }
        };
        let image = |[x, y]: [f32; 2]| 3.0 * (0.9 * x + 2.0 * cos).sin() + 3.0 * (1.1 * y + case as f32).sin();
        let sobel = |[x, y]: [f32; 2]| {
            let blurred =
                |x: f32, y: f32, [u, v]: [f32; 2]| image([x - v, y - u]) + 2.0 * image([x, y]) + image([x + v, y + u]);
            [[1.0, 0.0], [0.0, 1.0]].map(|[u, v]| blurred(x + u, y + v, [u, v]) - blurred(x - u, y - v, [u, v]))
        };
        let (mut most, mut expected) = (0.0, None);
        for step in 2..STRIP - 2 {
            let ([x, y], [dx, dy]) = (pixel(step, 1), sobel(pixel(step, 1)));
            let lengths = [step - 1, step, step + 1].map(|step| sobel(pixel(step, 1))).map(|[dx, dy]| dx.hypot(dy));
            let (offset, cosine) =
                ((x - line.at[0]) * cos + (y - line.at[1]) * sin, (dx * cos + dy * sin) / lengths[1]);
            let merit =
                lengths[1] * cosine.max(-0.5 * cosine) * (1.0 - (offset / (3.0 + MERIT_MARGIN)).powi(2)).powi(3);
            if lengths[1] > lengths[0].max(lengths[2]).max(1.0) && cosine.abs() > MIN_COSINE && merit > most {
                (most, expected) = (merit, Some((offset + subpixel_peak_offset(lengths) * line.in_strip().0, cosine)));
            }
        }
        let criteria = EdgeCriteria { threshold_share: 0.5, reversed_merit: 0.5 };
        let found = line.search_strip(criteria, 2.0, 3.0, false, |_, step, side| image(pixel(step, side)));
        let (offset, cosine) = expected.unwrap_or_default();
        assert!((found.offset - offset).abs() < 1e-3 && (found.cosine - cosine).abs() < 1e-3, "{case}");
        matched += usize::from(expected.is_some());
    }
    assert!((100..500).contains(&matched), "{matched}");
}

#[test]
fn support_falls_with_distance_and_angle() {
    let support = |offset, cosine| {
        let support = EdgeMatch { offset, cosine, gradient_squared: 9.0, edge_count: 1.0 }.support(2.0, 3.0);
        [support.aligned, support.irls_weight, support.inlier, support.tight_inlier]
    };
    assert_eq!(
        [support(0.0, -1.0), support(-1.5, 1.0), support(0.0, 0.8)],
        [[2.0; 4], [2.0, 1.125, 0.0, 0.0], [0.0; 4]]
    );
}
