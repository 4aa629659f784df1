//! From a GeoTIFF's pixels to longitude and latitude.
//!
//! pixel -> the file's own coordinates, by an affine map -> WGS 84

mod keys;
mod system;

use std::path::Path;

use keys::Keys;
use system::System;

use crate::{Cause, Error, Polyline};

/// A straight stroke bends on the way to WGS 84, so it gets a point at least every so many pixels.
const LONGEST_STEP: f64 = 256.0;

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
        let understood =
            Keys::new(tags).and_then(|keys| Ok(Self { affine: affine(tags, &keys)?, system: System::new(&keys)? }));
        understood.map(Some).map_err(|reason| {
            let reason = format!("GeoJSON needs its place on the Earth, but {reason}; .jsonl and .csv give pixels");
            Error::read(path, Cause::Unsupported(reason))
        })
    }

    /// The longitude and latitude in WGS 84 of a place in pixels, unless it is off the map.
    pub fn place(&self, [x, y]: [f64; 2]) -> Option<[f64; 2]> {
        self.system.to_wgs84(self.affine.map(|[across, down, start]| across * x + down * y + start))
    }

    /// A polyline in WGS 84. One that crosses the antimeridian goes on past 180 degrees, and so stays in one piece.
    pub fn polyline(&self, pixels: &Polyline) -> Option<Polyline> {
        let mut placed = vec![self.place(*pixels.first()?)?];
        for (from, to) in pixels.iter().zip(&pixels[1..]) {
            let steps = ((to[0] - from[0]).hypot(to[1] - from[1]) / LONGEST_STEP).ceil().max(1.0);
            for step in 1..=steps as u32 {
                let left = 1.0 - f64::from(step) / steps;
                let [longitude, latitude] = self.place([0, 1].map(|axis| to[axis] + left * (from[axis] - to[axis])))?;
                let turns = ((placed[placed.len() - 1][0] - longitude) / 360.0).round();
                placed.push([longitude + 360.0 * turns, latitude]);
            }
        }
        Some(placed)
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
