//! The numbers of binary files.

use crate::words::Word;

#[derive(Clone, Copy)]
pub(super) enum Order {
    Little,
    Big,
}

#[derive(Clone, Copy)]
pub(super) enum Scalar {
    Signed(usize),
    Unsigned(usize),
    Single,
    Double,
}

const PLY_NAMES: [(&[&str], Scalar); 10] = [
    (&["char", "int8"], Scalar::Signed(1)),
    (&["short", "int16"], Scalar::Signed(2)),
    (&["int", "int32"], Scalar::Signed(4)),
    (&["int64"], Scalar::Signed(8)),
    (&["uchar", "uint8"], Scalar::Unsigned(1)),
    (&["ushort", "uint16"], Scalar::Unsigned(2)),
    (&["uint", "uint32"], Scalar::Unsigned(4)),
    (&["uint64"], Scalar::Unsigned(8)),
    (&["float", "float32"], Scalar::Single),
    (&["double", "float64"], Scalar::Double),
];

impl Scalar {
    pub fn named(name: Word) -> Option<Self> {
        PLY_NAMES.iter().find(|(names, _)| name.is_any(names)).map(|&(_, scalar)| scalar)
    }

    /// Takes one from the start of `bytes`, unless they end first.
    pub fn take(self, bytes: &mut &[u8], order: Order) -> Option<f64> {
        let size = match self {
            Self::Signed(size) | Self::Unsigned(size) => size,
            Self::Single => size_of::<f32>(),
            Self::Double => size_of::<f64>(),
        };
        let (own, append) = (bytes.split_off(..size)?.iter(), |bits: u64, &byte: &u8| bits << 8 | u64::from(byte));
        let bits = match order {
            Order::Little => own.rev().fold(0, append),
            Order::Big => own.fold(0, append),
        };
        let spare = 64 - 8 * size;
        Some(match self {
            Self::Signed(_) => ((bits << spare).cast_signed() >> spare) as f64,
            Self::Unsigned(_) => bits as f64,
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        })
    }
}
