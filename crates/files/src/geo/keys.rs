//! The key directory of OGC GeoTIFF 1.1.

use super::epsg;
use crate::GeoTags;

pub const MODEL_TYPE: u16 = 1024;
pub const RASTER_TYPE: u16 = 1025;
pub const CITATIONS: [u16; 3] = [3073, 1026, 2049];

pub const GEOGRAPHIC_SYSTEM: u16 = 2048;
pub const DATUM: u16 = 2050;
pub const PRIME_MERIDIAN: u16 = 2051;
const ANGULAR_UNIT: u16 = 2054;
const ANGULAR_UNIT_SIZE: u16 = 2055;
pub const ELLIPSOID: u16 = 2056;
pub const SEMI_MAJOR_AXIS: u16 = 2057;
pub const SEMI_MINOR_AXIS: u16 = 2058;
pub const INVERSE_FLATTENING: u16 = 2059;
pub const PRIME_MERIDIAN_LONGITUDE: u16 = 2061;
pub const TO_WGS84: u16 = 2062;

pub const PROJECTED_SYSTEM: u16 = 3072;
pub const PROJECTION: u16 = 3074;
pub const METHOD: u16 = 3075;
pub const LINEAR_UNIT: u16 = 3076;
const LINEAR_UNIT_SIZE: u16 = 3077;
pub const FIRST_PARALLEL: u16 = 3078;
pub const SECOND_PARALLEL: u16 = 3079;
pub const AZIMUTH: u16 = 3094;
pub const GRID_ANGLE: u16 = 3096;

// Writers differ in which of these they use: that of the natural origin, the false origin or the centre.
pub const LONGITUDES: [u16; 4] = [3095, 3080, 3084, 3088];
pub const LATITUDES: [u16; 3] = [3081, 3085, 3089];
pub const EASTINGS: [u16; 3] = [3082, 3086, 3090];
pub const NORTHINGS: [u16; 3] = [3083, 3087, 3091];
pub const SCALES: [u16; 2] = [3092, 3093];

pub const PIXEL_IS_POINT: u16 = 2;
pub const USER_DEFINED: u16 = 32767;

const IN_DOUBLES: u16 = 34736;
pub const IN_ASCII: u16 = 34737;

pub struct Keys<'a> {
    /// Each key, the tag that holds its value or 0, its count, and its value or its offset in that tag.
    entries: &'a [[u16; 4]],
    tags: &'a GeoTags,
}

impl<'a> Keys<'a> {
    pub fn new(tags: &'a GeoTags) -> Result<Self, String> {
        match tags.key_directory.as_chunks().0 {
            [_header, entries @ ..] => Ok(Self { entries, tags }),
            [] => Err("it names no coordinate system".into()),
        }
    }

    fn entry(&self, key: u16, holder: u16) -> Option<[usize; 2]> {
        let [.., count, value] = *self.entries.iter().find(|entry| entry[..2] == [key, holder])?;
        Some([count.into(), value.into()])
    }

    pub fn has(&self, key: u16) -> bool {
        self.entries.iter().any(|entry| entry[0] == key)
    }

    /// A key's code, unless it is absent, undefined or left to other keys.
    pub fn code(&self, key: u16) -> Option<u16> {
        self.entry(key, 0).map(|[_, value]| value as u16).filter(|&code| code != 0 && code != USER_DEFINED)
    }

    pub fn numbers(&self, key: u16) -> Option<&'a [f64]> {
        let [count, offset] = self.entry(key, IN_DOUBLES)?;
        self.tags.doubles.get(offset..offset + count)
    }

    /// The number of the first of these keys that has one.
    pub fn number(&self, keys: &[u16]) -> Option<f64> {
        keys.iter().find_map(|&key| self.numbers(key)?.first().copied())
    }

    pub fn citations(&self) -> impl Iterator<Item = &'a str> {
        CITATIONS.iter().filter_map(|&key| {
            let [count, offset] = self.entry(key, IN_ASCII)?;
            self.tags.ascii.get(offset..(offset + count).min(self.tags.ascii.len()))
        })
    }

    /// What the file calls its system. A citation may be a list, such as `GCS Name = WGS 84|Primem = Greenwich|`.
    pub fn name(&self) -> Option<&'a str> {
        let first_parts = self.citations().filter_map(|citation| citation.split(['|', '\0']).next());
        let mut names = first_parts.filter_map(|part| part.rsplit("Name = ").next());
        names.find(|name| !name.is_empty() && !name.contains('['))
    }

    /// The linear unit, if the file states one.
    pub fn metres_per_unit(&self) -> Result<Option<f64>, String> {
        let metres = match self.code(LINEAR_UNIT) {
            Some(code) => epsg::UNITS.iter().find(|unit| unit.code == code).map(|unit| unit.metres),
            None if self.has(LINEAR_UNIT) || self.has(LINEAR_UNIT_SIZE) => self.number(&[LINEAR_UNIT_SIZE]),
            None => return Ok(None),
        };
        metres.filter(|&metres| metres > 0.0).map(Some).ok_or_else(|| "its linear unit is unknown".into())
    }

    /// The angular unit, if the file states one.
    pub fn degrees_per_unit(&self) -> Result<Option<f64>, String> {
        let is_degree = |radians: f64| (radians.to_degrees() - 1.0).abs() < 1e-9;
        match (self.code(ANGULAR_UNIT), self.number(&[ANGULAR_UNIT_SIZE])) {
            (Some(9102 | 9122), _) => Ok(Some(1.0)),
            (Some(9105), _) => Ok(Some(0.9)),
            (None, None) => Ok(None),
            (None, Some(radians)) if is_degree(radians) => Ok(Some(1.0)),
            _ => Err("its angles are neither in degrees nor in grads".into()),
        }
    }
}
