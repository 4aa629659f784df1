//! From a frame's luma and chroma to RGB.
//!
//! Rec. 601 is used whatever the video's tags say. Detectors undo it, and so see the video's own luma and chroma.

use crate::Samples;
use crate::read::allocate::{self, NoRoom};

/// What the blue and the red difference add to red, to green and to blue.
const WEIGHTS: [[f32; 2]; 3] = [[0.0, 1.402], [-0.344_136, -0.714_136], [1.772, 0.0]];

/// The steps of limited-range chroma of 8 bits.
const LIMITED_STEPS: f32 = 224.0;

pub(super) struct Chroma<'a> {
    /// The blue difference, then the red. Past 8 bits a sample is two bytes, the low one first.
    pub planes: &'a [u8],
    /// The pixels across and down that share a sample.
    pub sharing: [usize; 2],
    pub stored_bits: u32,
    pub is_limited: bool,
}

impl Chroma<'_> {
    /// Interleaved RGB, at the depth of the expanded `luma`.
    pub fn colour(&self, luma: &Samples, width: usize) -> Result<Samples, NoRoom> {
        Ok(match luma {
            Samples::U8(luma) => Samples::U8(self.mix(luma, width, u8::MAX, |level| level as u8)?),
            Samples::U16(luma) => Samples::U16(self.mix(luma, width, u16::MAX, |level| level as u16)?),
            _ => unreachable!("luma has 8 or 16 bits"),
        })
    }

    fn mix<T: Copy + Into<i32>>(
        &self,
        luma: &[T],
        width: usize,
        white: T,
        narrow: impl Fn(i32) -> T,
    ) -> Result<Vec<T>, NoRoom> {
        let ([across, down], white, sample_bytes) = (self.sharing, white.into(), self.stored_bits.div_ceil(8) as usize);
        let neutral = (1 << (self.stored_bits - 1)) as f32;
        let gain = white as f32 / if self.is_limited { LIMITED_STEPS * neutral / 128.0 } else { 2.0 * neutral - 1.0 };
        let difference =
            |bytes: &[u8]| gain * (f32::from(bytes.iter().rfold(0, |sum, &byte| sum << 8 | u16::from(byte))) - neutral);
        let (blues, reds) = self.planes.split_at(self.planes.len() / 2);
        let row_bytes = width.div_ceil(across) * sample_bytes;

        let mut pixels = allocate::collect(luma.iter().map(|&level| [level; 3]))?;
        let mut offsets = allocate::collect((0..width).map(|_| [0; 3]))?;
        for (band, (blues, reds)) in
            pixels.chunks_mut(down * width).zip(blues.chunks(row_bytes).zip(reds.chunks(row_bytes)))
        {
            for (shared, (blue, red)) in
                offsets.chunks_mut(across).zip(blues.chunks(sample_bytes).zip(reds.chunks(sample_bytes)))
            {
                let (blue, red) = (difference(blue), difference(red));
                shared.fill(
                    WEIGHTS
                        .map(|[of_blue, of_red]| of_blue * blue + of_red * red)
                        .map(|sum| (sum + 0.5f32.copysign(sum)) as i32),
                );
            }
            for row in band.chunks_mut(width) {
                let levels = row.as_flattened_mut().iter_mut().zip(offsets.as_flattened());
                levels.for_each(|(level, offset)| *level = narrow(((*level).into() + offset).clamp(0, white)));
            }
        }
        Ok(pixels.into_flattened())
    }
}
