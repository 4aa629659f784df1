//! OpenCV's other gradients: wider apertures, Scharr's, and the strongest of several channels.

use super::gradient::{Gradient, Limits, Norm};
use crate::{
    plane::{DevicePlane, Int},
    simt::Thread,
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
    /// The gradient of the first channel in which it is strongest, and its magnitude.
    #[inline(never)]
    pub fn strongest<N: Norm<Int>>(
        &self,
        thread: &impl Thread,
        x: i32,
        y: i32,
        limits: &Limits,
    ) -> (Gradient<Int>, N::Magnitude) {
        let (aperture, size) = (&self.aperture, self.planes.stride * self.planes.height as usize);
        let radius = aperture.radius as i32;
        let weights = |offset: i32| {
            let distance = offset.unsigned_abs() as usize;
            (aperture.smoothing[distance] << i32::from(offset == 0), aperture.derivative[distance] * offset.signum())
        };
        let mut best = (Gradient::default(), N::Magnitude::default());
        for channel in 0..self.count as usize {
            let plane =
                DevicePlane { levels: self.planes.levels.part(channel * size, size), ..self.planes }.read(thread);
            let (mut dx, mut dy) = (0, 0);
            for down in -radius..radius + 1 {
                let (mut smoothed, mut difference) = (0, 0);
                for across in -radius..radius + 1 {
                    let level = i32::from(plane.at(x + across, y + down));
                    smoothed += level * weights(across).0;
                    difference += level * weights(across).1;
                }
                dx += difference * weights(down).0;
                dy += smoothed * weights(down).1;
            }
            let gradient = Gradient { dx: aperture.scale(dx), dy: aperture.scale(dy) };
            let magnitude = N::magnitude(gradient, limits);
            if magnitude > best.1 {
                best = (gradient, magnitude);
            }
        }
        best
    }
}
