//! The dip in contrast of a blend of unrelated pictures.

use super::super::signature::{BLOCKS, Signature};

/// How a contrast between two frames compares with that of a blend of unrelated pictures.
#[derive(Default)]
pub(super) struct ContrastDip {
    depth: f64,
    residual: f64,
    expected: f64,
}

impl ContrastDip {
    /// That of the blocks of some frames, each some share of the way. Every block counts alike, however bright.
    pub fn of_blocks([first, last]: [&Signature; 2], between: &[(&Signature, f64)], noise: f64) -> Self {
        let mut dip = Self::default();
        for block in 0..BLOCKS {
            let [first, last] = [first, last].map(|end| end.blocks[block].contrast);
            let gain = 1.0 / (first + last + noise).max(f64::MIN_POSITIVE);
            for &(own, share) in between {
                dip.add([first, own.blocks[block].contrast, last].map(|contrast| gain * contrast), share);
            }
        }
        dip
    }

    /// Counts a contrast that is some share of the way from one end's to the other's.
    pub fn add(&mut self, [first, own, last]: [f64; 3], share: f64) {
        let (first, last) = ((1.0 - share) * first, share * last);
        let (straight, blended) = (first + last, (first * first + last * last).sqrt());
        self.depth += straight - own;
        self.residual += (own - blended).abs();
        self.expected += straight - blended;
    }

    /// How far it lies below the line between the ends, where a blend's lies 1.
    pub fn depth(&self) -> f64 {
        self.depth / self.expected.max(f64::MIN_POSITIVE)
    }

    /// How far it is from a blend's, in the same units.
    pub fn residual(&self) -> f64 {
        self.residual / self.expected.max(f64::MIN_POSITIVE)
    }
}
