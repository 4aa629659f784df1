//! What stored samples mean: their type, their colour, and which of them are no data.

use std::collections::HashSet;

use tiff::tags::Tag;

use super::directory::{Tags, bad};
use super::grid::Grid;
use super::unsupported;
use crate::Cause;

/// Values of `ExtraSamples`.
const PREMULTIPLIED_ALPHA: u16 = 1;
const STRAIGHT_ALPHA: u16 = 2;

const YCBCR_COEFFICIENTS: Tag = Tag::Unknown(529);
const REFERENCE_BLACK_WHITE: Tag = Tag::Unknown(532);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Unsigned,
    Signed,
    Float,
}

#[derive(Debug)]
pub(super) enum Model {
    Grey,
    /// Grey in which 0 is white.
    Negative,
    Rgb,
    Cmyk,
    /// The luma's weights for R, G and B, and the codes for none and all of Y, Cb and Cr.
    YCbCr {
        weights: [f64; 3],
        codes: [f64; 6],
    },
    Palette(Vec<[u8; 3]>),
    DeepPalette(Vec<[u16; 3]>),
}

#[derive(Debug)]
pub(super) struct Meaning {
    pub kind: Kind,
    pub model: Model,
    /// The band that holds alpha.
    pub alpha: Option<usize>,
    pub is_premultiplied: bool,
    pub no_data: Option<f64>,
}

impl Meaning {
    pub fn new(tags: &mut Tags, grid: &Grid) -> Result<Self, Cause> {
        let kind = match (tags.number::<u16>(Tag::SampleFormat)?.unwrap_or(1), grid.bits) {
            (1 | 4, _) => Kind::Unsigned,
            (2, _) => Kind::Signed,
            (3, 16 | 32 | 64) => Kind::Float,
            (3, bits) => return Err(unsupported(format_args!("{bits}-bit floating-point samples"))),
            (5 | 6, _) => return Err(unsupported("complex samples")),
            _ => return Err(bad(Tag::SampleFormat)),
        };
        let extras = tags.numbers::<u16>(Tag::ExtraSamples)?;
        let first_extra = grid.bands.checked_sub(extras.len()).ok_or_else(|| bad(Tag::ExtraSamples))?;
        let photometric = tags.number::<u16>(Tag::PhotometricInterpretation)?.unwrap_or(1);
        let alpha = match extras.iter().position(|extra| [PREMULTIPLIED_ALPHA, STRAIGHT_ALPHA].contains(extra)) {
            // Old writers of RGBA do not name the fourth band.
            None if (photometric, grid.bands, extras.len()) == (2, 4, 0) => Some(3),
            position => position.map(|position| first_extra + position),
        };
        let colours = alpha.unwrap_or(grid.bands);
        let model = match photometric {
            0 => Model::Negative,
            // GDAL calls every stack of bands grey, unless it has 8 bits.
            1 if colours >= 3 => Model::Rgb,
            // The first band of Lab is its lightness.
            1 | 4 | 8..=10 => Model::Grey,
            2 => Model::Rgb,
            3 if kind == Kind::Unsigned && grid.bits <= 16 => palette(tags, grid.bits)?,
            5 => Model::Cmyk,
            6 if grid.bands < 3 => Model::Grey,
            6 if grid.codec.gives_rgb() => Model::Rgb,
            6 => ycbcr(tags, grid.bits)?,
            other => return Err(unsupported(format_args!("photometric interpretation {other}"))),
        };
        if colours < model.bands() {
            return Err(bad(Tag::SamplesPerPixel));
        }
        let no_data = match tags.text(Tag::GdalNodata)?.trim() {
            "" => None,
            text => Some(text.replace(',', ".").parse().map_err(|_| bad(Tag::GdalNodata))?),
        };
        Ok(Self { kind, model, alpha, is_premultiplied: extras.contains(&PREMULTIPLIED_ALPHA), no_data })
    }

    /// How many bands there are to choose from.
    pub fn bands(&self, grid: &Grid) -> usize {
        if self.model.is_coded() { 3 } else { grid.bands }
    }

    /// About how many samples a pixel takes while it is decoded.
    pub fn channels(&self) -> usize {
        self.model.bands().max(if self.model.is_coded() { 3 } else { 1 }) + usize::from(self.alpha.is_some())
    }
}

impl Model {
    /// How many stored bands make a colour.
    pub fn bands(&self) -> usize {
        match self {
            Self::Grey | Self::Negative | Self::Palette(_) | Self::DeepPalette(_) => 1,
            Self::Rgb | Self::YCbCr { .. } => 3,
            Self::Cmyk => 4,
        }
    }

    /// Whether the stored bands are only a way to write red, green and blue.
    pub fn is_coded(&self) -> bool {
        matches!(self, Self::YCbCr { .. } | Self::Palette(_) | Self::DeepPalette(_))
    }
}

/// A palette always has 16 bits in the file. They are kept only where 8 would not tell its colours apart.
fn palette(tags: &mut Tags, bits: usize) -> Result<Model, Cause> {
    let (levels, count) = (tags.numbers::<u16>(Tag::ColorMap)?, 1 << bits);
    let stored = levels.len() / 3;
    if stored < count {
        return Err(bad(Tag::ColorMap));
    }
    let deep: Vec<_> = (0..count).map(|index| [0, 1, 2].map(|channel| levels[channel * stored + index])).collect();
    // Some writers forget to scale their 8 bits.
    let shift = if levels.iter().all(|&level| level < 256) { 0 } else { 8 };
    let shallow: Vec<_> = deep.iter().map(|colour| colour.map(|level| (level >> shift) as u8)).collect();
    let is_enough = shallow.iter().collect::<HashSet<_>>().len() == deep.iter().collect::<HashSet<_>>().len();
    Ok(if is_enough { Model::Palette(shallow) } else { Model::DeepPalette(deep) })
}

fn ycbcr(tags: &mut Tags, bits: usize) -> Result<Model, Cause> {
    let (white, middle) = (libm::exp2(bits as f64) - 1.0, libm::exp2(bits as f64 - 1.0));
    Ok(Model::YCbCr {
        weights: tags.reals(YCBCR_COEFFICIENTS)?.try_into().unwrap_or([0.299, 0.587, 0.114]),
        codes: tags.reals(REFERENCE_BLACK_WHITE)?.try_into().unwrap_or([0.0, white, middle, white, middle, white]),
    })
}
