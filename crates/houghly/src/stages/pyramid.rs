//! A plane and its halvings, on the CPU: see `houghly_kernels::sample::pyramid`.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    plane::Plane,
    sample::pyramid::{Mixable, across, down},
};

use crate::{
    cpu::{Cpu, Store, vectorized},
    stages::edges::{
        cpu,
        plan::{ByLevel, Plan},
    },
};

/// About how blurred a halving leaves a plane, in its own pixels.
const SIGMA: f64 = 0.65;

/// How to find edges in a plane that has been halved so many times.
pub(crate) fn plan_at(level: usize, plan: &Plan) -> Plan {
    if level == 0 { *plan } else { Plan { sigma: (plan.sigma / (1 << level) as f64).max(SIGMA), ..*plan } }
}

#[derive(Default)]
pub(crate) struct Scratch {
    levels: Vec<Store>,
    rows: Vec<Store>,
}

impl Scratch {
    /// `plane` and `halvings` smaller ones. These have a border of `border` of the first's pixels,
    /// an even number, which repeats its outermost ones.
    pub fn build<'a>(
        &'a mut self,
        cpu: Cpu,
        plane: cpu::AnyPlane<'a>,
        halvings: usize,
        border: u32,
    ) -> Vec<cpu::AnyPlane<'a>> {
        match plane {
            ByLevel::U8(plane) => self.of(cpu, plane, halvings, border).into_iter().map(ByLevel::U8).collect(),
            ByLevel::I16(plane) => self.of(cpu, plane, halvings, border).into_iter().map(ByLevel::I16).collect(),
            ByLevel::F32(plane) => self.of(cpu, plane, halvings, border).into_iter().map(ByLevel::F32).collect(),
        }
    }

    /// The same for a plane whose type is known.
    pub fn of<'a, T: Mixable>(
        &'a mut self,
        cpu: Cpu,
        plane: Plane<'a, T>,
        halvings: usize,
        border: u32,
    ) -> Vec<Plane<'a, T>> {
        self.levels.resize_with(halvings.max(self.levels.len()), Store::default);
        let mut planes = vec![plane];
        for (level, store) in self.levels[..halvings].iter_mut().enumerate() {
            planes.push(halve(cpu, &planes[level], if level == 0 { border } else { 0 }, &mut self.rows, store));
        }
        planes
    }
}

fn halve<'a, T: Mixable>(
    cpu: Cpu,
    plane: &Plane<T>,
    border: u32,
    rows: &mut Vec<Store>,
    store: &'a mut Store,
) -> Plane<'a, T> {
    let [width, height] = [plane.width(), plane.height()].map(|side| (side.div_ceil(2) + border) as usize);
    let (levels, share) = (store.get::<T>(width * height), cpu.team.share(height, width as f64));
    cpu.team.for_each_with(rows, levels.chunks_mut(share * width).enumerate(), |store, (index, band)| {
        let (sums, weights) = store.get::<f32>(4 * width + 4).split_at_mut(2 * width + 2);
        for (y, half) in ((index * share) as i32..).zip(band.chunks_mut(width)) {
            let rows = [-1, 0, 1, 2].map(|row| plane.row(2 * y + row - border as i32));
            vectorized!(cpu, halve_row(rows, border as usize + 1, sums, weights, half));
        }
    });
    Plane::new(levels, width as u32, height as u32, width)
}

/// Column `x` of the rows goes to `first + x` of the sums and weights.
#[simd]
fn halve_row<S: Simd, T: Mixable>(
    _: S,
    rows: [&[T]; 4],
    first: usize,
    sums: &mut [f32],
    weights: &mut [f32],
    half: &mut [T],
) {
    let len = rows[0].len();
    let (a, b, c, d) = (rows[0], &rows[1][..len], &rows[2][..len], &rows[3][..len]);
    let (own_sums, own_weights) = (&mut sums[first..][..len], &mut weights[first..][..len]);
    for x in 0..len {
        [own_sums[x], own_weights[x]] = down([a[x], b[x], c[x], d[x]]);
    }
    for row in [&mut *sums, &mut *weights] {
        let (left, right) = (row[first], row[first + len - 1]);
        row[..first].fill(left);
        row[first + len..].fill(right);
    }
    let len = half.len();
    let (sums, weights) = (sums.as_chunks::<2>().0, weights.as_chunks::<2>().0);
    let (sums, next_sums, weights, next_weights) =
        (&sums[..len], &sums[1..][..len], &weights[..len], &weights[1..][..len]);
    for x in 0..len {
        let four = |[a, b]: [f32; 2], [c, d]: [f32; 2]| [a, b, c, d];
        half[x] = across(four(sums[x], next_sums[x]), four(weights[x], next_weights[x]));
    }
}

#[test]
fn a_halving_is_the_plain_weighted_mean_of_what_is_not_masked() {
    use crate::testing::{clutter, levels};

    for (seed, (_, level)) in (0..24).zip(levels().into_iter().cycle()) {
        let picture =
            clutter(&mut fastrand::Rng::with_seed(seed), 1).map(|byte| if byte < 30 { f32::NAN } else { byte.into() });
        let plane = Plane::new(&picture.samples, picture.width as u32, picture.height as u32, picture.width);
        let (cpu, mut store) = (Cpu { level, team: crate::cpu::team::Team::eager(2) }, Store::default());
        let half = halve(cpu, &plane, 0, &mut Vec::new(), &mut store);
        for (x, y) in (0..half.height() as isize).flat_map(|y| (0..half.width() as isize).map(move |x| (x, y))) {
            let taps = || (-1..).zip([1.0, 3.0, 3.0, 1.0]);
            let terms = taps().flat_map(|(j, down)| taps().map(move |(i, across)| (i, j, across * down)));
            let seen = terms
                .map(|(i, j, weight)| (picture.at(2 * x + i, 2 * y + j, 0), weight))
                .filter(|term| !term.0.is_nan());
            let (sum, weights) =
                seen.fold((0.0, 0.0), |(sum, all), (level, weight)| (sum + level * weight, all + weight));
            assert_eq!(half.at(x as i32, y as i32).to_string(), (sum / weights).to_string());
        }
    }
}
