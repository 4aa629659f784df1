//! Greedy non-maximum suppression (NMS): from the best candidate down, keep each that those kept so far do not explain.
//!
//! What it means to be explained differs from shape to shape, so that is the caller's.

use super::neighbours::Neighbours;
use crate::checkpoint_at;

/// Leaves in `ranked`, in order, the candidates that survive. `survives` is given one, and all the better ones that have.
pub(crate) fn suppress<T>(ranked: &mut Vec<T>, mut survives: impl FnMut(&mut T, &mut [T]) -> bool) {
    let mut kept = 0;
    for index in 0..ranked.len() {
        checkpoint_at(index);
        let (earlier, rest) = ranked.split_at_mut(index);
        if survives(&mut rest[0], &mut earlier[..kept]) {
            ranked.swap(kept, index);
            kept += 1;
        }
    }
    ranked.truncate(kept);
}

/// The better candidates that lie near one.
pub(crate) struct Nearby<'a, T> {
    kept: &'a [T],
    grid: &'a Neighbours,
    centre: [f32; 2],
    size: f32,
}

impl<'a, T> Nearby<'a, T> {
    /// All whose centre and size are within about a quarter of the size, and some others.
    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = &'a T> {
        let kept = self.kept;
        self.grid.near(self.centre, self.size).map(move |index| &kept[index])
    }
}

/// [`suppress`] in linear time, for candidates that only their neighbours can explain. `place` gives a centre and a size.
pub(crate) fn suppress_nearby<T>(
    ranked: &mut Vec<T>,
    grid: &mut Neighbours,
    place: impl Fn(&T) -> ([f32; 2], f32),
    mut survives: impl FnMut(&T, Nearby<T>) -> bool,
) {
    grid.clear(ranked.len());
    suppress(ranked, |candidate, kept| {
        let (centre, size) = place(candidate);
        let is_kept = survives(candidate, Nearby { kept, grid, centre, size });
        if is_kept {
            grid.push(centre, size);
        }
        is_kept
    });
}

#[test]
fn both_forms_equal_the_plain_loop() {
    let is_near = |a: &[f32; 3], b: &[f32; 3]| (0..3).all(|axis| (a[axis] - b[axis]).abs() < 0.15 * a[2].min(b[2]));
    for seed in 0..20 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut circle = |_| [150.0 * random.f32() - 50.0, 100.0 * random.f32(), 4.0 * (4.0 * random.f32()).exp2()];
        let ranked: Vec<_> = (0..600).map(&mut circle).collect();
        let mut expected = Vec::new();
        for candidate in &ranked {
            if !expected.iter().any(|better| is_near(candidate, better)) {
                expected.push(*candidate);
            }
        }
        let (mut all_pairs, mut on_grid) = (ranked.clone(), ranked);
        suppress(&mut all_pairs, |candidate, kept| !kept.iter().any(|better| is_near(candidate, better)));
        let place = |&[x, y, radius]: &[f32; 3]| ([x, y], radius);
        suppress_nearby(&mut on_grid, &mut Neighbours::default(), place, |candidate, nearby| {
            !nearby.iter().any(|better| is_near(candidate, better))
        });
        assert!(expected.len() < 590 && all_pairs == expected && on_grid == expected);
    }
}
