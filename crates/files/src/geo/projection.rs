//! A projection that a file spells out in keys, as a PROJ string.

use super::keys::{self, Keys};

/// Older writers give web maps the keys of Mercator on the ellipsoid, 21 km off at 50 degrees, and one of these names.
const WEB_MERCATOR_NAMES: [&str; 4] = ["pseudo mercator", "web mercator", "google maps", "popular visualisation"];

/// The names of GeoTIFF's methods that are not understood.
const OTHER_METHODS: [(u16, &str); 9] = [
    (2, "Alaska conformal"),
    (4, "Laborde"),
    (5, "Rosenmund"),
    (6, "spherical oblique Mercator"),
    (19, "gnomonic"),
    (20, "Miller"),
    (21, "orthographic"),
    (23, "Robinson"),
    (25, "Van der Grinten"),
];

/// With lengths in metres, where those of the keys are in units of `metres_per_unit`.
pub fn from_keys(keys: &Keys, metres_per_unit: f64) -> Result<String, String> {
    match keys.code(keys::PROJECTION) {
        Some(code @ 16001..=16060) => return Ok(format!("+proj=utm +zone={}", code - 16000)),
        Some(code @ 16101..=16160) => return Ok(format!("+proj=utm +south +zone={}", code - 16100)),
        _ => {}
    }
    let method = method(keys, keys.code(keys::METHOD).ok_or("it names no known projection")?)?;
    // Writers disagree on whether the parameters follow the angular unit.
    if keys.degrees_per_unit()?.is_some_and(|degrees| degrees != 1.0) {
        return Err("its angles are not in degrees".into());
    }
    let longitude = keys.number(&keys::LONGITUDES).ok_or("it has no central meridian")?;
    let [east, north] = [keys::EASTINGS, keys::NORTHINGS].map(|key| keys.number(&key).unwrap_or(0.0) * metres_per_unit);
    // Oblique Mercator reads `lonc`, and the others `lon_0`.
    Ok(format!("+proj={method} +lon_0={longitude} +lonc={longitude} +x_0={east} +y_0={north}"))
}

/// The method's name in PROJ, and the parameters that not all methods have.
fn method(keys: &Keys, code: u16) -> Result<String, String> {
    let required = |key, name| keys.number(&[key]).ok_or_else(|| format!("it has no {name}"));
    let (latitude, scale) = (keys.number(&keys::LATITUDES).unwrap_or(0.0), keys.number(&keys::SCALES).unwrap_or(1.0));
    if scale <= 0.0 {
        return Err("its scale factor is not positive".into());
    }
    let parallel = keys.number(&[keys::FIRST_PARALLEL]);
    let origin = format!("+lat_0={latitude} +k_0={scale}");
    let cone = || -> Result<_, String> {
        let first = required(keys::FIRST_PARALLEL, "standard parallel")?;
        let second = required(keys::SECOND_PARALLEL, "second standard parallel")?;
        Ok(format!("+lat_0={latitude} +lat_1={first} +lat_2={second}"))
    };
    let oblique = |variant| -> Result<_, String> {
        let (azimuth, skew) =
            (required(keys::AZIMUTH, "azimuth")?, required(keys::GRID_ANGLE, "rectified grid angle")?);
        let is_swiss = azimuth == 90.0 && skew == 90.0 && variant == "omerc";
        Ok(if is_swiss {
            format!("somerc {origin}")
        } else {
            format!("{variant} {origin} +alpha={azimuth} +gamma={skew}")
        })
    };
    Ok(match (code, parallel) {
        (1, _) => format!("tmerc {origin}"),
        (3, _) => oblique("omerc +no_uoff")?,
        (9815, _) => oblique("omerc")?,
        (7, None | Some(0.0)) if latitude == 0.0 && scale == 1.0 && is_named_web_mercator(keys) => "webmerc".into(),
        (7, None | Some(0.0)) if latitude == 0.0 => format!("merc +k_0={scale}"),
        (7, Some(parallel)) if scale == 1.0 => format!("merc +lat_ts={parallel}"),
        (8, _) if scale == 1.0 => format!("lcc {}", cone()?),
        (9, _) => format!("lcc {origin} +lat_1={latitude}"),
        (10, _) => format!("laea +lat_0={latitude}"),
        (11, _) => format!("aea {}", cone()?),
        (12, _) => format!("aeqd +lat_0={latitude}"),
        (13, _) => format!("eqdc {}", cone()?),
        (14, _) => format!("stere {origin}"),
        (15, None) if latitude.abs() == 90.0 => format!("stere {origin}"),
        (15, None) if scale == 1.0 && latitude != 0.0 => {
            format!("stere +lat_0={} +lat_ts={latitude}", 90f64.copysign(latitude))
        }
        (16, _) => format!("sterea {origin}"),
        (17, _) => format!("eqc +lat_0={latitude} +lat_ts={}", parallel.unwrap_or(0.0)),
        (18, _) => format!("cass +lat_0={latitude}"),
        (22, _) if scale == 1.0 => format!("poly +lat_0={latitude}"),
        (24, _) => "sinu".into(),
        (26, _) => "nzmg".into(),
        (27, _) => format!("tmerc +axis=wsu {origin}"),
        (28, _) if scale == 1.0 => format!("cea +lat_ts={}", parallel.unwrap_or(0.0)),
        (7 | 8 | 15 | 22 | 28, _) => return Err("its scale factor and its latitudes can be read in two ways".into()),
        _ => {
            let name = OTHER_METHODS.iter().find(|method| method.0 == code).map(|method| method.1.to_owned());
            return Err(unsupported(&name.unwrap_or_else(|| code.to_string())));
        }
    })
}

pub fn unsupported(method: &str) -> String {
    format!("the projection {method} is not supported")
}

fn is_named_web_mercator(keys: &Keys) -> bool {
    let mut names = keys.citations().map(|name| name.to_lowercase().replace(['_', '-'], " "));
    names.any(|name| WEB_MERCATOR_NAMES.iter().any(|known| name.contains(known)))
}
