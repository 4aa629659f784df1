//! From stored luma to grey levels that run from black at 0 to white at the type's maximum.

use crate::Samples;
use crate::read::allocate::{self, NoRoom};

/// Black, and the steps from there to white, in limited-range luma of 8 bits.
const BLACK: u8 = 16;
const STEPS: u8 = 219;

/// How luma is stored.
#[derive(Clone, Copy)]
pub(super) struct Levels {
    /// From 8 to 16.
    pub bits: u32,
    pub is_limited: bool,
}

impl Levels {
    /// Takes samples that are `stored_bits` wide, of which the highest count. Past 8 bits a sample
    /// is two bytes, the low one first.
    pub fn expand(self, mut luma: Vec<u8>, stored_bits: u32) -> Result<Samples, NoRoom> {
        if stored_bits > 8 {
            return self.expand_deep(&luma, stored_bits - self.bits).map(Samples::U16);
        }
        if self.is_limited {
            luma.iter_mut().for_each(|level| *level = expand_byte(*level));
        }
        Ok(Samples::U8(luma))
    }

    fn expand_deep(self, luma: &[u8], spare_bits: u32) -> Result<Vec<u16>, NoRoom> {
        let [black, steps] = match self.is_limited {
            true => [BLACK, STEPS].map(|level| u16::from(level) << (self.bits - 8)),
            false => [0, u16::MAX >> (16 - self.bits)],
        };
        let gain = f32::from(u16::MAX) / f32::from(steps);
        let levels = luma.as_chunks().0.iter().map(|&bytes| u16::from_le_bytes(bytes) >> spare_bits);
        allocate::collect(levels.map(|level| (f32::from(level.saturating_sub(black)) * gain + 0.5) as u16))
    }
}

/// Multiplies by 255 / 219 and rounds, with a product that fits the 16-bit lanes of any CPU.
fn expand_byte(level: u8) -> u8 {
    let step = level.saturating_sub(BLACK).min(STEPS);
    step + ((u16::from(step) * u16::from(u8::MAX - STEPS) + u16::from(STEPS / 2)) / u16::from(STEPS)) as u8
}
