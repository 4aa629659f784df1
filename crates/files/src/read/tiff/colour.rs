//! From the stored samples of an area to its grey or RGB levels, and its mask.

use bytemuck::{Pod, cast_vec};
use half::f16;
use houghly::Region;

use super::gather::gather;
use super::grid::Grid;
use super::meaning::{Kind, Meaning, Model};
use super::row::Word;
use crate::read::allocate::{self, NoRoom};
use crate::read::content::Content;
use crate::samples::{Level, is_no_data};
use crate::{Cause, Picture, Samples, Selection};

/// Which stored bands make a picture. Alpha is gathered after them.
struct Recipe<'a> {
    model: &'a Model,
    bands: Vec<usize>,
    /// The channel to keep once the colours are known.
    channel: Option<usize>,
}

/// Decodes an area as it is stored, without turning it.
pub(super) fn read(
    meaning: &Meaning,
    content: &Content,
    grid: &Grid,
    area: Region,
    selection: &Selection,
) -> Result<Picture, Cause> {
    let recipe = match (selection.band, &meaning.model) {
        (Some(band), model @ Model::Negative) => Recipe { model, bands: vec![band], channel: None },
        (Some(band), model) if !model.is_coded() => Recipe { model: &Model::Grey, bands: vec![band], channel: None },
        (channel, model) => Recipe { model, bands: (0..model.bands()).collect(), channel },
    };
    let reading = Reading { meaning, content, grid, area, recipe: &recipe };
    let picture = match (meaning.kind, grid.bits) {
        (Kind::Unsigned, ..=8) => reading.picture(reading.levels::<u8, u8>()?),
        (Kind::Unsigned, ..=16) => reading.picture(reading.levels::<u16, u16>()?),
        (Kind::Unsigned, ..=32) => reading.picture(reading.levels::<u32, u32>()?),
        (Kind::Unsigned, _) => reading.picture(reading.levels::<u64, u64>()?),
        (Kind::Signed, ..=8) => reading.picture(reading.levels::<u8, i8>()?),
        (Kind::Signed, ..=16) => reading.picture(reading.levels::<u16, i16>()?),
        (Kind::Signed, ..=32) => reading.picture(reading.levels::<u32, i32>()?),
        (Kind::Signed, _) => reading.picture(reading.levels::<u64, i64>()?),
        (Kind::Float, 16) => reading.picture(reading.halves()?),
        (Kind::Float, 32) => reading.picture(reading.levels::<u32, f32>()?),
        (Kind::Float, _) => reading.picture(reading.levels::<u64, f64>()?),
    };
    picture?.narrowed(recipe.channel, selection.colour)
}

/// One area on its way from chunks to a picture.
struct Reading<'a> {
    meaning: &'a Meaning,
    content: &'a Content,
    grid: &'a Grid,
    area: Region,
    recipe: &'a Recipe<'a>,
}

/// The recipe's bands and then alpha, interleaved, and the level that marks no data.
struct Levels<T> {
    samples: Vec<T>,
    no_data: Option<T>,
}

impl Reading<'_> {
    fn words<W: Word>(&self, absent: W) -> Result<Vec<W>, Cause> {
        let bands: Vec<_> = self.recipe.bands.iter().copied().chain(self.meaning.alpha).collect();
        gather(self.content, self.grid, self.area, &bands, absent)
    }

    /// `T` gives meaning to the bits of `W`, which has its size.
    fn levels<W: Word, T: Level + Pod>(&self) -> Result<Levels<T>, Cause> {
        let is_float = self.meaning.kind == Kind::Float;
        let no_data = self.meaning.no_data.and_then(|stated| {
            // Programs print the extremes of a 32-bit float with too few digits, or too many.
            let is_extreme = (stated.abs() / f64::from(f32::MAX) - 1.0).abs() < 1e-5 && self.grid.bits == 32;
            let level = T::nearest(if is_extreme { f64::from(f32::MAX).copysign(stated) } else { stated });
            (is_float || level.real() == stated).then_some(level)
        });
        let mut words = self.words::<W>(bytemuck::cast(no_data.unwrap_or_default()))?;
        let spare_bits = (8 * size_of::<W>() - self.grid.bits) as u32;
        if self.meaning.kind == Kind::Signed && spare_bits > 0 {
            words.iter_mut().for_each(|word| *word = word.unsigned_shl(spare_bits).signed_shr(spare_bits));
        }
        Ok(Levels { samples: cast_vec(words), no_data })
    }

    fn halves(&self) -> Result<Levels<f32>, Cause> {
        let no_data = self.meaning.no_data.map(f16::from_f64);
        let words = self.words(no_data.unwrap_or_default().to_bits())?;
        let samples = allocate::collect(words.into_iter().map(|bits| f16::from_bits(bits).to_f32()))?;
        Ok(Levels { samples, no_data: no_data.map(f16::to_f32) })
    }

    fn picture<T: Level>(&self, Levels { mut samples, no_data }: Levels<T>) -> Result<Picture, NoRoom> {
        let (colours, has_alpha) = (self.recipe.bands.len(), self.meaning.alpha.is_some());
        let step = colours + usize::from(has_alpha);
        let is_visible = |pixel: &[T]| {
            let is_missing = is_no_data(&pixel[..colours], self.grid.bits, |&level| Some(level) == no_data);
            !is_missing && (!has_alpha || pixel[colours] > T::default())
        };
        let visible = (has_alpha || no_data.is_some())
            .then(|| allocate::collect(samples.chunks_exact(step).map(|pixel| u8::MAX * u8::from(is_visible(pixel)))))
            .transpose()?;
        if has_alpha {
            samples = self.without_alpha(samples, colours);
        }
        let (samples, channels) = self.colours(samples)?;
        Picture::new(samples, (self.area.width, self.area.height), channels, visible).hiding_non_finite()
    }

    /// The level of white, of full ink and of opaque.
    fn full(&self) -> f64 {
        match self.meaning.kind {
            Kind::Unsigned => libm::exp2(self.grid.bits as f64) - 1.0,
            Kind::Signed => libm::exp2(self.grid.bits as f64 - 1.0) - 1.0,
            Kind::Float => 1.0,
        }
    }

    fn without_alpha<T: Level>(&self, mut samples: Vec<T>, colours: usize) -> Vec<T> {
        let (pixels, full) = (samples.len() / (colours + 1), self.full());
        // Left as they are, premultiplied colours would darken towards the rim of the mask and make an edge.
        let divides = self.meaning.is_premultiplied && !self.recipe.model.is_coded();
        let ceiling = if self.meaning.kind == Kind::Float { f64::INFINITY } else { full };
        for pixel in 0..pixels {
            let alpha = samples[pixel * (colours + 1) + colours].real();
            for channel in 0..colours {
                let level = samples[pixel * (colours + 1) + channel];
                let is_partial = divides && alpha > 0.0 && alpha < full;
                samples[pixel * colours + channel] =
                    if is_partial { T::nearest((level.real() * full / alpha).clamp(f64::MIN, ceiling)) } else { level };
            }
        }
        samples.truncate(pixels * colours);
        samples
    }

    /// Grey or RGB samples, and how many there are to a pixel.
    fn colours<T: Level>(&self, mut samples: Vec<T>) -> Result<(Samples, usize), NoRoom> {
        let full = self.full();
        let channels = self.recipe.bands.len().min(3);
        match self.recipe.model {
            Model::Grey | Model::Rgb => {}
            Model::Negative => {
                // Signed levels are mirrored about their middle, which keeps them in range.
                let white = T::nearest(if self.meaning.kind == Kind::Signed { -1.0 } else { full });
                samples.iter_mut().for_each(|level| *level = white - *level);
            }
            Model::Cmyk => {
                let light = |ink: T, black: T| T::nearest((full - ink.real()) * (full - black.real()) / full);
                let pixels = samples.as_chunks().0.iter().map(|&[c, m, y, k]| [c, m, y].map(|ink| light(ink, k)));
                samples = allocate::collect(pixels)?.into_flattened();
            }
            Model::YCbCr { weights, codes } => {
                for pixel in samples.as_chunks_mut().0 {
                    *pixel = ycbcr_to_rgb(pixel.map(T::real), weights, codes, full).map(T::nearest);
                }
            }
            Model::Palette(colours) => return Ok((look_up(&samples, colours)?, 3)),
            Model::DeepPalette(colours) => return Ok((look_up(&samples, colours)?, 3)),
        }
        if self.grid.bits < 8 && self.meaning.kind == Kind::Unsigned {
            let scale = 255.0 / full;
            samples.iter_mut().for_each(|level| *level = T::nearest(level.real() * scale));
        }
        Ok((T::wrap(samples), channels))
    }
}

fn look_up<T: Level, C: Level>(indices: &[T], colours: &[[C; 3]]) -> Result<Samples, NoRoom> {
    // Only the no-data level of an absent chunk can be past the end.
    let colour = |index: &T| colours.get(index.real() as usize).copied().unwrap_or_default();
    Ok(C::wrap(allocate::collect(indices.iter().map(colour))?.into_flattened()))
}

/// Section 21 of the TIFF 6.0 specification.
fn ycbcr_to_rgb(
    pixel: [f64; 3],
    [red_weight, green_weight, blue_weight]: &[f64; 3],
    codes: &[f64; 6],
    full: f64,
) -> [f64; 3] {
    let scaled =
        |band: usize, range: f64| (pixel[band] - codes[2 * band]) * range / (codes[2 * band + 1] - codes[2 * band]);
    let (luma, half) = (scaled(0, full), (full - 1.0) / 2.0);
    let blue = luma + scaled(1, half) * (2.0 - 2.0 * blue_weight);
    let red = luma + scaled(2, half) * (2.0 - 2.0 * red_weight);
    [red, (luma - red_weight * red - blue_weight * blue) / green_weight, blue].map(|level| level.clamp(0.0, full))
}
