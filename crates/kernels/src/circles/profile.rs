//! What the gradients along a fitted circle say of it. Unlike its edges, they have passed no threshold.

use bytemuck::{Pod, Zeroable};

use super::{
    model::{CircleModel, Measurement},
    params::*,
    refine::CircleFit,
};
use crate::{
    edges::{
        colour::Components,
        field::{Cells, DeviceGradients, GradientField},
        points::EdgePoint,
    },
    list::JobList,
    math::{cross, dot, nearest, sqrt},
    plane::{Level, Plane, Value},
    simt::{Kernel, LANES, Shape, Span, Thread, unrolled},
};

/// The places round a circle that are sampled.
pub const SAMPLES: u32 = LANES;

/// The cosine and sine of 1, 2, 4, 8 and 16 steps between samples.
const TURNS: [[f32; 2]; 5] = [
    [0.980_785_25, 0.195_090_32],
    [0.923_879_5, 0.382_683_43],
    [core::f32::consts::FRAC_1_SQRT_2; 2],
    [0.0, 1.0],
    [-1.0, 0.0],
];

/// Sums over the samples, in [`UNITS`].
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Profile {
    /// The samples in the image and not masked.
    pub seen: i32,
    /// The same, each counted by how squarely its gradient faces the centre,
    pub facing: i32,
    /// and that with a sign, which is positive if the outside is brighter.
    pub polarity: i32,
    /// The gradient against the threshold, from 0 to 1, and its square.
    pub contrast: [i32; 2],
    /// How much of the rim's gradient is left a little way inside it, and outside it.
    pub skirts: [i32; 2],
    /// How strong any gradient there is beside the rim's.
    pub surroundings: [i32; 2],
    /// How strong the gradient along the rim is there, against the threshold: the ground's edges end at an object.
    pub crossings: [i32; 2],
    /// How much the colour there changes round the rim, against the threshold.
    pub unevenness: [i32; 2],
    /// The harmonics 2, 3, 4 and 6 of the gradient's tilt, in which ellipses and polygons show.
    pub harmonics: [[i32; 2]; 4],
    /// The harmonic 4 of the outer skirt, and of the contrast.
    pub four_skirts: [i32; 2],
    pub four_contrasts: [i32; 2],
    /// The samples from which the edge runs straight on, as from a rounded corner: one way round, and the other.
    pub tangents: [i32; 2],
    /// A bit for each sample that faces the centre.
    pub arcs: u32,
}

/// The words of a [`Profile`].
const WORDS: usize = size_of::<Profile>() / 4;

/// A plausible circle at one level of the pyramid, in that level's pixels.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Rim {
    pub level: u32,
    /// Its place among that level's candidates.
    pub number: u32,
    pub fit: CircleFit,
    pub profile: Profile,
}

/// Unrolled, so that the words stay in a GPU's registers.
#[inline(always)]
fn each_word(mut visit: impl FnMut(usize)) {
    unrolled::<{ WORDS / 2 }>(
        #[inline(always)]
        |pair| {
            visit(2 * pair);
            visit(2 * pair + 1);
        },
    );
}

#[inline(always)]
fn turned([x, y]: [f32; 2], [cos, sin]: [f32; 2]) -> [f32; 2] {
    [x * cos - y * sin, x * sin + y * cos]
}

/// The pixel nearest to a place with its gradient's direction, and that gradient's length.
#[inline(always)]
fn gradient_near<T: Level>(field: &GradientField<T>, [x, y]: [f32; 2]) -> Option<(EdgePoint, f32)> {
    let (x, y) = (nearest(x), nearest(y));
    if (x as u32 >= field.cells.size[0]) | (y as u32 >= field.cells.size[1]) {
        return None;
    }
    let gradient = field.at(x, y);
    // Dividing first keeps the squares in range whatever the units.
    let scale = gradient.dx.abs() + gradient.dy.abs() + 1e-30;
    let (dx, dy) = (gradient.dx / scale, gradient.dy / scale);
    let length = sqrt(dx * dx + dy * dy) + 1e-6;
    let point = EdgePoint { x: x as f32, y: y as f32, normal: [dx / length, dy / length] };
    (scale < f32::INFINITY).then_some((point, scale * length))
}

/// How much the colours at two places differ, in the component that differs most. It is 0 if either is masked.
#[inline(always)]
fn step_between<T: Level>(field: &GradientField<T>, from: [f32; 2], to: [f32; 2]) -> f32 {
    let step = |plane: &Plane<T>| {
        let level = |[x, y]: [f32; 2]| plane.at(nearest(x), nearest(y)).value().to_f32();
        let [from, to] = [level(from), level(to)];
        let is_masked = |level: f32| T::MASKED.is_some_and(|masked| masked.value().to_f32() == level);
        let step = (from - to).abs();
        if (step < f32::INFINITY) & !is_masked(from) & !is_masked(to) { step } else { 0.0 }
    };
    let Components { luma, chroma: [blue, red], is_colour } = &field.planes;
    if *is_colour { step(luma).max(step(blue)).max(step(red)) } else { step(luma) }
}

/// One sample's part of a [`Profile`]. A drawn ring is sampled on its outer edge.
#[inline(always)]
fn sample<T: Level>(field: &GradientField<T>, cells: &Cells, fit: &CircleFit, index: u32) -> [i32; WORDS] {
    let circle = &fit.circle;
    let mut ray = [1.0, 0.0];
    unrolled::<5>(|bit| ray = if index >> bit & 1 == 1 { turned(ray, TURNS[bit]) } else { ray });
    let radius_along = |ray| circle.radius + circle.stroke.abs() + dot(CircleModel::doubled(ray), circle.oval);
    let radius = radius_along(ray);
    let at = |distance: f32| [circle.centre[0] + distance * ray[0], circle.centre[1] + distance * ray[1]];
    let Some((point, length)) = gradient_near(field, at(radius)) else { return [0; WORDS] };
    let Measurement { direction, tilt, polarity, .. } = circle.measure(point);
    let facing = polarity * polarity / (1.0 + FACING_TILT_COST * tilt * tilt);
    let (radial, high) = (length * polarity.abs(), cells.thresholds(point.x as u32, point.y as u32)[1]);
    let contrast = radial / (radial + HALF_CONTRAST * high + 1e-30);

    // Samples look inside and outside by turns.
    let is_outer = index & 1 == 1;
    let way = if is_outer { 1.0 } else { -1.0 };
    let (beside, other) = gradient_near(field, at(radius + way * SKIRT)).unwrap_or((EdgePoint::default(), 0.0));
    let surrounding = other / (other + length + 1e-30);
    let skirt = surrounding * dot(beside.normal, point.normal) * facing;
    let sided = |value: f32| if is_outer { [0.0, value] } else { [value, 0.0] };
    let (skirts, surroundings) = (sided(skirt), sided(surrounding));
    let against_threshold = |gradient: f32| sided(gradient / (gradient + HALF_CLUTTER * high + 1e-30));
    let crossings = against_threshold(other * cross(beside.normal, ray).abs());
    let place = |ray: [f32; 2]| {
        let distance = radius_along(ray) + way * CLEAR_OF_RIM.min(CLEAR_OF_SMALL_RIM * circle.radius);
        [circle.centre[0] + distance * ray[0], circle.centre[1] + distance * ray[1]]
    };
    // An odd number of steps on, lest a grid mirror the one place in the other.
    let further = turned(turned(ray, TURNS[0]), TURNS[1]);
    let unevenness = against_threshold(STEP_GRADIENT * step_between(field, place(ray), place(further)));

    let may_be_corner = (radius >= TANGENT_RADIUS) & ((fit.inliers as f32) < TANGENT_SUPPORT * fit.inside as f32);
    let runs_on = |way: f32| {
        let along = TANGENT_REACH * radius * if polarity > 0.0 { way } else { -way };
        let place = [point.x - along * point.normal[1], point.y + along * point.normal[0]];
        let Some((far, other)) = gradient_near(field, place) else { return 0.0 };
        let (sine, cosine) = (cross(far.normal, point.normal), dot(far.normal, point.normal));
        if cosine > 0.0 { other / (other + length + 1e-30) / (1.0 + PARALLEL_COST * sine * sine) } else { 0.0 }
    };
    let tangents = if may_be_corner & (facing > ARC_FACING) { [runs_on(1.0), runs_on(-1.0)] } else { [0.0; 2] };

    let second = CircleModel::doubled(direction);
    let third = turned(second, direction);
    let (fourth, sixth, lean) = (CircleModel::doubled(second), CircleModel::doubled(third), tilt * polarity);
    let values = [
        1.0,
        facing,
        if polarity > 0.0 { facing } else { -facing },
        contrast,
        contrast * contrast,
        skirts[0],
        skirts[1],
        surroundings[0],
        surroundings[1],
        crossings[0],
        crossings[1],
        unevenness[0],
        unevenness[1],
        lean * second[0],
        lean * second[1],
        lean * third[0],
        lean * third[1],
        lean * fourth[0],
        lean * fourth[1],
        lean * sixth[0],
        lean * sixth[1],
        skirts[1] * fourth[0],
        skirts[1] * fourth[1],
        contrast * fourth[0],
        contrast * fourth[1],
        tangents[0],
        tangents[1],
        0.0,
    ];
    let mut words = [0; WORDS];
    each_word(|word| words[word] = nearest(UNITS * values[word]));
    words[WORDS - 1] = i32::from(facing > ARC_FACING) << index;
    words
}

impl Profile {
    /// The profile of a circle, a sample at a time.
    #[inline(always)]
    pub fn of<T: Level>(field: &GradientField<T>, fit: &CircleFit) -> Self {
        let circle = &fit.circle;
        // Most places have no shading to take off, which is far cheaper.
        let reach = (circle.radius + circle.stroke.abs()) * (1.0 + MAX_BULGE + TANGENT_REACH) + SKIRT;
        let corner = |by: f32| circle.centre.map(|place| nearest(place + by));
        let shading = if field.cells.slopes_within(corner(-reach), corner(reach)) { field.cells.cells } else { &[] };
        let gradients = GradientField { cells: Cells { cells: shading, ..field.cells }, ..*field };
        let mut sums = [0; WORDS];
        for index in 0..SAMPLES {
            let words = sample(&gradients, &field.cells, fit, index);
            each_word(|word| sums[word] += words[word]);
        }
        bytemuck::cast(sums)
    }
}

/// Lists the plausible fits with their profiles. A warp takes a fit, and a lane a sample.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct ProfileRims<'a, T> {
    pub gradients: DeviceGradients<'a, T>,
    pub fitted: Span<'a, CircleFit>,
    pub level: u32,
    pub rims: JobList<'a, Rim>,
}

impl<T: Level> Kernel for ProfileRims<'_, T> {
    const MAX_REGISTERS: u32 = 128;

    fn shape(&self) -> Shape {
        Shape { blocks: [self.fitted.len() as u32, 1], threads: SAMPLES, shared_words: 0 }
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let number = thread.block()[0];
        let fit = self.fitted.read(thread)[number as usize];
        if !fit.is_plausible() {
            return;
        }
        let field = self.gradients.read(thread);
        let mut sums = sample(&field, &field.cells, &fit, thread.lane());
        for step in 0..LANES.ilog2() {
            each_word(
                #[inline(always)]
                |word| sums[word] += thread.shuffle(sums[word] as u32, thread.lane() ^ 1 << step) as i32,
            );
        }
        if thread.lane() == 0 {
            self.rims.push(thread, Rim { level: self.level, number, fit, profile: bytemuck::cast(sums) });
        }
    }
}
