//! A geographic system, and the way from its longitudes and latitudes to those of WGS 84.

use std::ops::Range;

use proj4rs::{Proj, adaptors::transform_xy};

use super::epsg::{self, Geographic};
use super::keys::{self, Keys};

pub const WGS84: u16 = 4326;
/// The sphere on which web maps draw the longitudes and latitudes of WGS 84.
const POPULAR_VISUALISATION: u16 = 4055;
const GREENWICH: u16 = 8901;
const WGS84_AND_GRS80: [u16; 2] = [7030, 7019];

/// In metres, as are the next two.
const WGS84_AXES: [f64; 2] = [6_378_137.0, 6_356_752.314_245];
/// Files round an ellipsoid's axes by less than this.
const AXIS_TOLERANCE: f64 = 0.5;
/// A sphere of another size is another planet.
const EARTH_RADII: Range<f64> = 6.35e6..6.40e6;

/// Parts of the names of datums that are within a few metres of WGS 84, and of what stands for no name.
const GEOCENTRIC_NAMES: [&str; 9] =
    ["wgs", "worldgeodetic", "nad83", "1983", "etrs", "itrf", "unknown", "unnamed", "notspecified"];

const WORLD: [f64; 4] = [-180.0, -90.0, 180.0, 90.0];

#[derive(Debug)]
pub struct Datum {
    /// The semi-major and the semi-minor axis.
    axes: [f64; 2],
    /// In degrees east of Greenwich.
    pub prime_meridian: f64,
    /// The better first. With none, longitudes and latitudes are those of WGS 84 already.
    shifts: Vec<Shift>,
}

#[derive(Debug)]
pub struct Shift {
    /// West, south, east and north. East is the lesser if the area crosses the antimeridian.
    area: [f64; 4],
    from: Proj,
    to: Proj,
}

impl Datum {
    /// The file's own shift counts only where none is registered, as in GDAL.
    pub fn registered(code: u16, keys: &Keys) -> Result<Self, String> {
        let Geographic { semi_major, semi_minor, prime_meridian, .. } = *geographic(code)?;
        let axes = [semi_major, semi_minor];
        let shifts = epsg::SHIFTS.iter().filter(|shift| shift.geographic == code && code != POPULAR_VISUALISATION);
        let shifts = shifts.map(|shift| {
            Shift::new(axes, &shift.helmert.replace(' ', ","), [shift.west, shift.south, shift.east, shift.north])
        });
        let mut shifts: Vec<_> = shifts.collect::<Result<_, _>>()?;
        if shifts.is_empty() {
            shifts.extend(Shift::from_keys(axes, keys)?);
        }
        Self { axes, prime_meridian, shifts }.tied_to_wgs84(false)
    }

    /// From a file's code for the system or for the datum, or else from its ellipsoid and shift.
    pub fn from_keys(keys: &Keys) -> Result<Self, String> {
        let meridian = match (keys.number(&[keys::PRIME_MERIDIAN_LONGITUDE]), keys.code(keys::PRIME_MERIDIAN)) {
            (None, Some(GREENWICH)) => Some(0.0),
            (None, Some(code)) if keys.code(keys::GEOGRAPHIC_SYSTEM).is_none() => {
                return Err(format!("it has no longitude for prime meridian {code}"));
            }
            (longitude, _) => longitude,
        };
        let datum = match (keys.code(keys::GEOGRAPHIC_SYSTEM), keys.code(keys::DATUM)) {
            (Some(code), _) => Self::registered(code, keys)?,
            (None, Some(code)) => {
                let datum = Self::registered(system_of_datum(code)?, keys)?;
                Self { prime_meridian: meridian.unwrap_or(datum.prime_meridian), ..datum }
            }
            (None, None) => {
                let axes = axes(keys).ok_or("it has no known datum or ellipsoid")?;
                let shifts = Vec::from_iter(Shift::from_keys(axes, keys)?);
                let datum = Self { axes, prime_meridian: meridian.unwrap_or(0.0), shifts };
                datum.tied_to_wgs84(is_same_ellipsoid(axes, WGS84_AXES) && has_geocentric_name(keys))?
            }
        };
        if axes(keys).is_some_and(|axes| !is_same_ellipsoid(axes, datum.axes)) {
            return Err("its ellipsoid is not that of its datum".into());
        }
        Ok(datum)
    }

    /// An old datum that was taken for WGS 84 would be hundreds of metres out. A sphere is only a means to project.
    fn tied_to_wgs84(self, is_geocentric: bool) -> Result<Self, String> {
        let [major, minor] = self.axes;
        if !EARTH_RADII.contains(&major) {
            Err("it is not on the Earth".into())
        } else if self.shifts.is_empty() && major != minor && !is_geocentric {
            Err("its datum has no known shift to WGS 84".into())
        } else {
            Ok(self)
        }
    }

    /// A PROJ string's system on this ellipsoid.
    pub fn parse(&self, projection: &str) -> Result<Proj, String> {
        parse(projection, self.axes)
    }

    /// The best shift whose area holds a place or, failing that, is the nearest to it.
    pub fn shift_at(&self, place: [f64; 2]) -> Option<&Shift> {
        self.shifts.iter().min_by(|a, b| a.distance(place).total_cmp(&b.distance(place)))
    }
}

impl Shift {
    fn new(axes: [f64; 2], helmert: &str, area: [f64; 4]) -> Result<Self, String> {
        let from = parse(&format!("+proj=longlat +towgs84={helmert}"), axes)?;
        Ok(Self { area, from, to: parse("+proj=longlat +towgs84=0,0,0", WGS84_AXES)? })
    }

    fn from_keys(axes: [f64; 2], keys: &Keys) -> Result<Option<Self>, String> {
        let helmert = keys.numbers(keys::TO_WGS84).map(|shift| Vec::from_iter(shift.iter().map(f64::to_string)));
        helmert.map(|helmert| Self::new(axes, &helmert.join(","), WORLD)).transpose()
    }

    /// In degrees, and 0 within the area.
    fn distance(&self, [longitude, latitude]: [f64; 2]) -> f64 {
        let [west, south, east, north] = self.area;
        let width = if east < west { east - west + 360.0 } else { east - west };
        let from_west = (longitude - west).rem_euclid(360.0);
        let across = (from_west - width).min(360.0 - from_west).max(0.0);
        libm::hypot(across, latitude - latitude.clamp(south, north))
    }

    pub fn apply(&self, place: [f64; 2]) -> Option<[f64; 2]> {
        let [longitude, latitude] = place.map(f64::to_radians);
        let (longitude, latitude) = transform_xy(&self.from, &self.to, longitude, latitude).ok()?;
        Some([longitude, latitude].map(f64::to_degrees))
    }
}

pub fn geographic(code: u16) -> Result<&'static Geographic, String> {
    let system = epsg::GEOGRAPHIC.iter().find(|system| system.code == code);
    system.ok_or_else(|| format!("the geographic system {code} is unknown"))
}

fn system_of_datum(datum: u16) -> Result<u16, String> {
    let systems = epsg::GEOGRAPHIC.iter().filter(|system| system.datum == datum).map(|system| system.code);
    // The system that is named after datum 6xxx is 4xxx.
    systems.min_by_key(|&code| code + 2000 != datum).ok_or_else(|| format!("the datum {datum} is unknown"))
}

fn axes(keys: &Keys) -> Option<[f64; 2]> {
    let [major, minor, inverse_flattening] = [keys::SEMI_MAJOR_AXIS, keys::SEMI_MINOR_AXIS, keys::INVERSE_FLATTENING]
        .map(|key| keys.number(&[key]).filter(|&number| number != 0.0));
    match (major, minor, inverse_flattening) {
        (Some(major), _, Some(inverse_flattening)) => Some([major, major - major / inverse_flattening]),
        (Some(major), minor, None) => Some([major, minor.unwrap_or(major)]),
        (None, ..) => keys.code(keys::ELLIPSOID).filter(|code| WGS84_AND_GRS80.contains(code)).map(|_| WGS84_AXES),
    }
}

/// Local datums use the ellipsoid of WGS 84 too, so the ellipsoid stands for it only if no other datum is named.
fn has_geocentric_name(keys: &Keys) -> bool {
    let name = keys.citations().find_map(|citation| citation.split_once("Datum = ")?.1.split('|').next());
    name.map(|name| name.to_lowercase().replace([' ', '_'], "")).is_none_or(|name| {
        let has_grid = name.contains("nadgrids=") && !name.contains("nadgrids=@null");
        !has_grid && GEOCENTRIC_NAMES.iter().any(|known| name.contains(known))
    })
}

fn is_same_ellipsoid(a: [f64; 2], b: [f64; 2]) -> bool {
    a.iter().zip(b).all(|(a, b)| (a - b).abs() < AXIS_TOLERANCE)
}

fn parse(projection: &str, [major, minor]: [f64; 2]) -> Result<Proj, String> {
    Proj::from_proj_string(&format!("{projection} +a={major} +b={minor}")).map_err(|error| error.to_string())
}
