//! Longitude, latitude and height as metres from the Earth's centre, in which a straight line is straight.
//!
//! Any datum is taken for WGS 84. The same ellipsoid leads there and back, so that moves no point.

use proj4rs::Proj;
use proj4rs::transform::transform;

use crate::Cause;

/// In metres. The US survey foot is two millionths longer.
pub(super) const FOOT: f64 = 0.3048;

/// How the points of one cloud lie on the Earth.
#[derive(Debug)]
pub(super) struct Geographic {
    angles: Proj,
    geocentric: Proj,
    /// In metres.
    height_unit: f64,
    /// Whether longitudes run from 0 to 360.
    counts_eastwards: bool,
}

impl Geographic {
    /// For points that their file calls geographic. `None` if most cannot be, as when a projected file is mislabelled.
    pub fn of(points: &[[f64; 3]], height_unit: f64) -> Result<Option<Self>, Cause> {
        let finite = || points.iter().enumerate().filter(|(_, point)| point.iter().all(|at| at.is_finite()));
        let is_no_angle = |(_, [x, y, _]): &(usize, &[f64; 3])| x.abs().max(y.abs()) > 360.0;
        if 2 * finite().filter(is_no_angle).count() > finite().count() {
            return Ok(None);
        }
        if let Some((index, [x, y, _])) =
            finite().find(|(_, [x, y, _])| !(-180.0..=360.0).contains(x) || y.abs() > 90.0)
        {
            let reason = format!("point {index} has longitude {x} and latitude {y}, which is not on the Earth");
            return Err(Cause::Unsupported(reason));
        }
        let system = |definition| Proj::from_proj_string(definition).expect("a valid definition");
        Ok(Some(Self {
            angles: system("+proj=longlat +datum=WGS84"),
            geocentric: system("+proj=geocent +datum=WGS84"),
            height_unit,
            counts_eastwards: finite().any(|(_, point)| point[0] > 180.0),
        }))
    }

    pub fn to_metres(&self, [longitude, latitude, height]: [f64; 3]) -> [f64; 3] {
        convert(
            &self.angles,
            &self.geocentric,
            [longitude.to_radians(), latitude.to_radians(), height * self.height_unit],
        )
    }

    pub fn to_degrees(&self, point: [f64; 3]) -> [f64; 3] {
        let [longitude, latitude, height] = convert(&self.geocentric, &self.angles, point);
        let longitude =
            if self.counts_eastwards { longitude.to_degrees().rem_euclid(360.0) } else { longitude.to_degrees() };
        [longitude, latitude.to_degrees(), height / self.height_unit]
    }
}

/// A missing point stays missing.
fn convert(from: &Proj, to: &Proj, point: [f64; 3]) -> [f64; 3] {
    let mut moved = point.into();
    let is_moved = point.iter().all(|at| at.is_finite()) && transform::<(f64, f64, f64)>(from, to, &mut moved).is_ok();
    if is_moved { moved.into() } else { [f64::NAN; 3] }
}
