//! OpenCV's other gradients: wider apertures, Scharr's, and the strongest of several channels.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    edges::{
        blur_bytes::seven,
        gradient::{Gradient, Limits, Norm},
        wide::Aperture,
    },
    plane::Plane,
};

use super::{
    gradients,
    nms::{GradientRow, Gradients},
};
use crate::cpu::{Cpu, vectorized};

const MAX_RADIUS: usize = 3;

pub(super) struct Channels<'a> {
    pub planes: &'a [Plane<'a, u8>],
    pub aperture: Aperture,
}

impl Gradients<u8> for Channels<'_> {
    fn fill<N: Norm<i16>>(
        &self,
        cpu: Cpu,
        y: i32,
        limits: &Limits,
        scratch: &mut gradients::Scratch,
        mut row: GradientRow<i16, N::Magnitude>,
    ) {
        let padded = row.dx.len() + 2 * MAX_RADIUS;
        let (smoothed, difference) = scratch.columns[0].get(2 * padded).split_at_mut(padded);
        row.dx.fill(0);
        row.dy.fill(0);
        row.magnitudes.fill(N::Magnitude::default());
        for plane in self.planes {
            let sums = [&mut *smoothed, &mut *difference];
            // Constant taps spare the commonest case, a colour image, all its multiplications.
            if self.aperture == Aperture::SOBEL_3 {
                vectorized!(cpu, merge_channel::<N>(plane, y, || Aperture::SOBEL_3, sums, *limits, &mut row));
            } else {
                vectorized!(cpu, merge_channel::<N>(plane, y, || self.aperture, sums, *limits, &mut row));
            }
        }
    }
}

/// Keeps one channel's gradients where they are stronger than those in `row`.
#[simd]
fn merge_channel<S: Simd, N: Norm<i16>>(
    _: S,
    plane: &Plane<u8>,
    y: i32,
    aperture: impl Fn() -> Aperture,
    [smoothed, difference]: [&mut [i16]; 2],
    limits: Limits,
    row: &mut GradientRow<i16, N::Magnitude>,
) {
    let (aperture, width) = (aperture(), plane.width() as usize);
    let rows = seven(|offset| &plane.row(y + offset as i32 - MAX_RADIUS as i32)[..width]);
    let (down_smoothed, down_difference) =
        (&mut smoothed[MAX_RADIUS..][..width], &mut difference[MAX_RADIUS..][..width]);
    for x in 0..width {
        let levels = seven(|offset| i32::from(rows[offset][x]));
        (down_smoothed[x], down_difference[x]) =
            (aperture.smooth(levels) as i16, aperture.differentiate(levels) as i16);
    }
    for sums in [&mut *smoothed, &mut *difference] {
        let (first, last) = (sums[MAX_RADIUS], sums[MAX_RADIUS + width - 1]);
        sums[..MAX_RADIUS].fill(first);
        sums[MAX_RADIUS + width..].fill(last);
    }

    let len = row.dx.len() / 64 * 64;
    let (smoothed, difference) =
        (seven(|offset| &smoothed[offset..][..len]), seven(|offset| &difference[offset..][..len]));
    let (dx, dy, magnitudes) = (&mut row.dx[..len], &mut row.dy[..len], &mut row.magnitudes[..len]);
    for x in 0..len {
        let found = Gradient {
            dx: aperture.scale(aperture.differentiate(seven(|offset| smoothed[offset][x].into()))),
            dy: aperture.scale(aperture.smooth(seven(|offset| difference[offset][x].into()))),
        };
        let (magnitude, old) = (N::magnitude(found, &limits), (dx[x], dy[x], magnitudes[x]));
        (dx[x], dy[x], magnitudes[x]) = if magnitude > old.2 { (found.dx, found.dy, magnitude) } else { old };
    }
}
