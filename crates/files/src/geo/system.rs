//! A coordinate system, from its EPSG code or from its parameters.

use proj4rs::{Proj, adaptors::transform_xy};

use super::antimeridian::wrap;
use super::datum::{self, Datum};
use super::esri::PeString;
use super::keys::{self, Keys};
use super::{aux_xml, epsg, projection};

pub const PROJECTED: u16 = 1;
pub const GEOGRAPHIC: u16 = 2;

/// A degree of a great circle.
const METRES_PER_DEGREE: f64 = 111_195.0;

#[derive(Debug)]
pub struct System {
    /// The projected system, and the geographic one that it is based on.
    projection: Option<[Proj; 2]>,
    /// From the file's units to metres if it is projected, and else to degrees.
    scale: f64,
    pub datum: Datum,
}

impl System {
    /// Fails with a clause that names the system.
    pub fn new(keys: &Keys) -> Result<Self, String> {
        let model = keys.code(keys::MODEL_TYPE);
        let code = keys.code(if model == Some(GEOGRAPHIC) { keys::GEOGRAPHIC_SYSTEM } else { keys::PROJECTED_SYSTEM });
        let system = match (model, code) {
            (Some(GEOGRAPHIC), _) => Self::geographic(keys),
            (Some(PROJECTED) | None, Some(code)) => Self::registered(keys, code),
            (Some(PROJECTED) | None, None) => Self::user_defined(keys),
            _ => Err("it is neither projected nor geographic".into()),
        };
        system.map_err(|reason| {
            let name = keys.name().or_else(|| PeString::new(keys)?.name()).map(|name| format!("\"{name}\""));
            let names = Vec::from_iter(code.map(|code| format!("EPSG:{code}")).into_iter().chain(name));
            let names = if names.is_empty() { "unnamed".into() } else { names.join(" ") };
            format!("its coordinate system, {names}, is not understood ({reason})")
        })
    }

    fn geographic(keys: &Keys) -> Result<Self, String> {
        let registered = keys.code(keys::GEOGRAPHIC_SYSTEM).map(datum::geographic).transpose()?;
        let (datum, own_unit) = (Datum::from_keys(keys)?, keys.degrees_per_unit()?);
        let scale = registered.map(|system| system.degrees_per_unit).or(own_unit).unwrap_or(1.0);
        if own_unit.is_some_and(|unit| unit != scale) {
            return Err("its angular unit is not that of its code".into());
        }
        // Writers disagree on whether a prime meridian follows the angular unit.
        if registered.is_none() && scale != 1.0 && datum.prime_meridian != 0.0 {
            return Err("its angles are not in degrees".into());
        }
        Ok(Self { projection: None, scale, datum })
    }

    fn registered(keys: &Keys, code: u16) -> Result<Self, String> {
        let system = epsg::PROJECTED.iter().find(|system| system.code == code);
        let system = system.ok_or("its code is unknown, or its projection is not supported")?;
        let scale = keys.metres_per_unit()?.unwrap_or(system.metres_per_unit);
        Self::projected(&system.projection, scale, Datum::registered(system.geographic, keys)?)
    }

    fn user_defined(keys: &Keys) -> Result<Self, String> {
        let is_projected = keys.code(keys::MODEL_TYPE) == Some(PROJECTED);
        let names_projection = keys.code(keys::METHOD).or(keys.code(keys::PROJECTION)).is_some();
        if let Some(text) = PeString::new(keys) {
            if let Some(projection) = text.web_mercator() {
                return Self::projected(&projection, 1.0, Datum::registered(datum::WGS84, keys)?);
            }
            if keys.citations().any(|citation| citation == aux_xml::CITATION) {
                return Err("it is the SRS of the .aux.xml beside it, and has no EPSG code".into());
            }
            // Where the model is not stated, the keys are only the nearest thing to the text.
            if !(is_projected && names_projection) || text.method() == Some("Mercator_Auxiliary_Sphere") {
                let method = text.method().ok_or("only its ESRI PE String describes it")?;
                return Err(projection::unsupported(&format!("{method} of its ESRI PE String")));
            }
        }
        if keys.has(keys::MODEL_TYPE) && !is_projected {
            return Err("it is neither projected nor geographic".into());
        }
        if !(is_projected || names_projection || keys.has(keys::PROJECTED_SYSTEM) || keys.has(keys::LINEAR_UNIT)) {
            return Self::geographic(keys);
        }
        let scale = keys.metres_per_unit()?.unwrap_or(1.0);
        Self::projected(&projection::from_keys(keys, scale)?, scale, Datum::from_keys(keys)?)
    }

    fn projected(projection: &str, scale: f64, datum: Datum) -> Result<Self, String> {
        Ok(Self { projection: Some([datum.parse(projection)?, datum.parse("+proj=longlat")?]), scale, datum })
    }

    pub fn is_projected(&self) -> bool {
        self.projection.is_some()
    }

    /// Roughly how much of a great circle a unit of the file is.
    pub fn degrees_per_unit(&self) -> f64 {
        if self.is_projected() { self.scale / METRES_PER_DEGREE } else { self.scale }
    }

    /// The longitude from Greenwich and the latitude, on the system's own datum.
    pub fn unproject(&self, point: [f64; 2]) -> Option<[f64; 2]> {
        let [x, y] = point.map(|coordinate| coordinate * self.scale);
        let [longitude, latitude] = match &self.projection {
            Some([from, to]) => <[f64; 2]>::from(transform_xy(from, to, x, y).ok()?).map(f64::to_degrees),
            None => [x, y],
        };
        let longitude = longitude + self.datum.prime_meridian;
        (longitude.is_finite() && latitude.abs() <= 90.0).then(|| [wrap(longitude), latitude])
    }
}
