//! OpenCV's other gradients: wider apertures, Scharr's, and the strongest of several channels.

use super::{
    blur_bytes::seven,
    gradient::{Gradient, Limits, Norm},
};
use crate::{
    plane::{DevicePlane, Int},
    simt::{Thread, unrolled},
};

/// A separable derivative filter, from the middle outwards.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aperture {
    /// The middle pixel counts as two, at half weight.
    pub smoothing: [i32; 4],
    pub derivative: [i32; 4],
    pub radius: u32,
    /// The result is divided by two to this power.
    pub shift: u32,
}

impl Aperture {
    pub const SOBEL_3: Self = Self { smoothing: [1, 1, 0, 0], derivative: [0, 1, 0, 0], radius: 1, shift: 0 };
    pub const SOBEL_5: Self = Self { smoothing: [3, 4, 1, 0], derivative: [0, 2, 1, 0], radius: 2, shift: 0 };
    pub const SOBEL_7: Self = Self { smoothing: [10, 15, 6, 1], derivative: [0, 5, 4, 1], radius: 3, shift: 4 };
    pub const SCHARR: Self = Self { smoothing: [5, 3, 0, 0], derivative: [0, 1, 0, 0], radius: 1, shift: 0 };

    #[inline(always)]
    pub fn smooth(&self, [a, b, c, d, e, f, g]: [i32; 7]) -> i32 {
        let [middle, near, far, farthest] = self.smoothing;
        2 * middle * d + near * (c + e) + far * (b + f) + farthest * (a + g)
    }

    #[inline(always)]
    pub fn differentiate(&self, [a, b, c, _, e, f, g]: [i32; 7]) -> i32 {
        let [_, near, far, farthest] = self.derivative;
        near * (e - c) + far * (f - b) + farthest * (g - a)
    }

    /// Scales a finished sum, rounding ties to even.
    #[inline(always)]
    pub fn scale(&self, sum: i32) -> Int {
        let nearly_half = ((1 << self.shift) - 1) >> 1;
        let odd = (sum >> self.shift) & i32::from(self.shift > 0);
        ((sum + nearly_half + odd) >> self.shift) as Int
    }
}

/// The channels of an 8-bit image, one plane below the other.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Channels<'a> {
    /// All the planes, with the height of one.
    pub planes: DevicePlane<'a, u8>,
    pub count: u32,
    pub aperture: Aperture,
}

impl Channels<'_> {
    /// For ten pixels from `(x, y)` on, the gradient of the first channel in which it is strongest,
    /// and its magnitude.
    #[inline(always)]
    pub fn strongest<N: Norm<Int>>(
        &self,
        thread: &impl Thread,
        x: i32,
        y: i32,
        limits: &Limits,
    ) -> ([Gradient<Int>; 10], [N::Magnitude; 10]) {
        let (aperture, size) = (self.aperture, self.planes.stride * self.planes.height as usize);
        let (mut gradients, mut magnitudes) = ([Gradient::default(); 10], [N::Magnitude::default(); 10]);
        for channel in 0..self.count as usize {
            let plane =
                DevicePlane { levels: self.planes.levels.part(channel * size, size), ..self.planes }.read(thread);
            let (mut smoothed, mut difference) = ([0; 16], [0; 16]);
            for down in -(aperture.radius as i32)..aperture.radius as i32 + 1 {
                let this_row = seven(|i| i32::from(i as i32 - 3 == down));
                let (smoothing, derivative) = (aperture.smooth(this_row), aperture.differentiate(this_row));
                unrolled::<16>(
                    #[inline(always)]
                    |i| {
                        let level = i32::from(plane.at(x + i as i32 - 3, y + down));
                        smoothed[i] += level * smoothing;
                        difference[i] += level * derivative;
                    },
                );
            }
            unrolled::<10>(
                #[inline(always)]
                |i| {
                    let dx = aperture.scale(aperture.differentiate(seven(|j| smoothed[i + j])));
                    let dy = aperture.scale(aperture.smooth(seven(|j| difference[i + j])));
                    let magnitude = N::magnitude(Gradient { dx, dy }, limits);
                    if magnitude > magnitudes[i] {
                        (gradients[i], magnitudes[i]) = (Gradient { dx, dy }, magnitude);
                    }
                },
            );
        }
        (gradients, magnitudes)
    }
}
