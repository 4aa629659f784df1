//! From a GeoTIFF's pixels to longitude and latitude.
//!
//! pixel -> the file's own coordinates, by an affine map -> longitude and latitude on its datum -> WGS 84

mod antimeridian;
mod aux_xml;
mod datum;
mod epsg;
mod esri;
mod keys;
mod projection;
mod system;

use std::path::Path;

use antimeridian::wrap;
pub(crate) use aux_xml::AuxPlace;
use datum::Shift;
use keys::Keys;
use system::System;

use crate::{Cause, Error, Polyline};

/// A straight stroke bends on the way to WGS 84, so it gets a point at least every so many pixels.
const LONGEST_STEP: f64 = 256.0;
/// And, where pixels are large, about every so many degrees of a great circle.
const LONGEST_ARC: f64 = 1.0;
/// Near a pole the longitude changes fast. A step across more degrees of it than this is halved.
const WIDEST_STEP: f64 = 2.0;
/// That would never end for a stroke through the pole.
const MOST_HALVINGS: u32 = 10;

/// The tags that place a GeoTIFF on the Earth, as they are in the file. An absent one is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GeoTags {
    /// `ModelPixelScale`.
    pub pixel_scale: Vec<f64>,
    /// `ModelTiepoint`: six numbers for each point.
    pub tie_points: Vec<f64>,
    /// `ModelTransformation`: a 4x4 matrix, row by row.
    pub transformation: Vec<f64>,
    /// `GeoKeyDirectory`.
    pub key_directory: Vec<u16>,
    /// `GeoDoubleParams`.
    pub doubles: Vec<f64>,
    /// `GeoAsciiParams`.
    pub ascii: String,
}

/// Where the pixels of an image lie on the Earth.
#[derive(Debug)]
pub struct Georeference {
    /// For each coordinate, its step for a column, its step for a row and its value at the first pixel's centre.
    affine: [[f64; 3]; 2],
    system: System,
}

impl Georeference {
    /// Understands the tags of the file at `path`, or tells what it cannot. Tags that place nothing give `None`.
    pub fn new(path: &Path, tags: &GeoTags) -> Result<Option<Self>, Error> {
        if tags.tie_points.is_empty() && tags.transformation.is_empty() {
            return Ok(None);
        }
        Self::understand(tags).map(Some).map_err(|reason| {
            let reason = format!("GeoJSON needs its place on the Earth, but {reason}; .jsonl and .csv give pixels");
            Error::read(path, Cause::Unsupported(reason))
        })
    }

    fn understand(tags: &GeoTags) -> Result<Self, String> {
        let keys = Keys::new(tags)?;
        let (affine, system) = (affine(tags, &keys)?, System::new(&keys)?);
        // The first pixel of a map of the world may be a little outside it, but metres would be far outside.
        let [longitude, latitude] = affine.map(|[.., start]| (start * system.degrees_per_unit()).abs());
        if !system.is_projected() && (longitude > 720.0 || latitude > 180.0) {
            return Err("its coordinate system is geographic and its coordinates are not angles".into());
        }
        Ok(Self { affine, system })
    }

    /// The longitude, from -180 to 180, and latitude in WGS 84 of a place in pixels, unless it is off the map.
    pub fn place(&self, pixel: [f64; 2]) -> Option<[f64; 2]> {
        self.place_by(self.shift_at(pixel), pixel)
    }

    /// A polyline in WGS 84. One that crosses the antimeridian goes on past 180 degrees, and so stays in one piece.
    pub fn polyline(&self, pixels: &Polyline) -> Option<Polyline> {
        // One shift for all of it, or it would have a kink where the areas of two meet.
        let shift = self.shift_at(*pixels.first()?);
        let pixel_size = self.affine.iter().map(|[across, down, _]| libm::hypot(*across, *down)).fold(0.0, f64::max);
        let longest = (LONGEST_ARC / (pixel_size * self.system.degrees_per_unit())).clamp(1.0, LONGEST_STEP);
        let mut placed = vec![self.place_by(shift, pixels[0])?];
        for (from, to) in pixels.iter().zip(&pixels[1..]) {
            let steps = (libm::hypot(to[0] - from[0], to[1] - from[1]) / longest).ceil().max(1.0) as u32;
            let before_end = |left| [0, 1].map(|i| to[i] + f64::from(left) / f64::from(steps) * (from[i] - to[i]));
            for left in (0..steps).rev() {
                self.extend(&mut placed, shift, [left + 1, left].map(before_end), MOST_HALVINGS)?;
            }
        }
        Some(placed)
    }

    /// A shape's outline in WGS 84, cut at the antimeridian, unless it reaches off the map.
    pub(crate) fn outline(&self, pixels: &[Polyline]) -> Option<Vec<Polyline>> {
        let lines: Vec<_> = pixels.iter().map(|line| self.polyline(line)).collect::<Option<_>>()?;
        Some(lines.iter().flat_map(antimeridian::cut).collect())
    }

    /// Adds a step to a polyline that ends at its start.
    fn extend(&self, line: &mut Polyline, shift: Option<&Shift>, step: [[f64; 2]; 2], halvings: u32) -> Option<()> {
        let ([from, to], [last, _]) = (step, *line.last()?);
        let [longitude, latitude] = self.place_by(shift, to)?;
        if halvings > 0 && wrap(longitude - last).abs() > WIDEST_STEP {
            let middle = [0, 1].map(|axis| from[axis].midpoint(to[axis]));
            self.extend(line, shift, [from, middle], halvings - 1)?;
            return self.extend(line, shift, [middle, to], halvings - 1);
        }
        line.push([longitude + 360.0 * ((last - longitude) / 360.0).round(), latitude]);
        Some(())
    }

    fn unproject(&self, [x, y]: [f64; 2]) -> Option<[f64; 2]> {
        self.system.unproject(self.affine.map(|[across, down, start]| across * x + down * y + start))
    }

    fn shift_at(&self, pixel: [f64; 2]) -> Option<&Shift> {
        self.system.datum.shift_at(self.unproject(pixel)?)
    }

    fn place_by(&self, shift: Option<&Shift>, pixel: [f64; 2]) -> Option<[f64; 2]> {
        let place = self.unproject(pixel)?;
        shift.map_or(Some(place), |shift| shift.apply(place))
    }
}

fn affine(tags: &GeoTags, keys: &Keys) -> Result<[[f64; 3]; 2], String> {
    let rows = match (&tags.transformation[..], &tags.pixel_scale[..], &tags.tie_points[..]) {
        (_, &[across, down, ..], &[column, row, _, x, y, ..]) if across != 0.0 && down != 0.0 => {
            [[across, 0.0, x - column * across], [0.0, -down, y + row * down]]
        }
        (&[a, b, _, x, c, d, _, y, ..], ..) => [[a, b, x], [c, d, y]],
        _ => return Err("it has only control points, and must be warped first".into()),
    };
    if !rows.as_flattened().iter().all(|value| value.is_finite()) || rows[0][0] * rows[1][1] == rows[0][1] * rows[1][0]
    {
        return Err("its pixels have no size".into());
    }
    // The tags count from the first pixel's corner, unless a pixel is a point.
    let to_centre = if keys.code(keys::RASTER_TYPE) == Some(keys::PIXEL_IS_POINT) { 0.0 } else { 0.5 };
    Ok(rows.map(|[across, down, start]| [across, down, start + to_centre * (across + down)]))
}
