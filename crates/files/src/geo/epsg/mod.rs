//! The registered systems that are understood. `bench/write_epsg.py` chooses them, and writes the tables.

use std::sync::LazyLock;

use serde::{Deserialize, de::DeserializeOwned};

pub static GEOGRAPHIC: LazyLock<Vec<Geographic>> = LazyLock::new(|| rows(include_str!("geographic.csv")));
pub static PROJECTED: LazyLock<Vec<Projected>> = LazyLock::new(|| rows(include_str!("projected.csv")));
pub static SHIFTS: LazyLock<Vec<Shift>> = LazyLock::new(|| rows(include_str!("shifts.csv")));
pub static UNITS: LazyLock<Vec<Unit>> = LazyLock::new(|| rows(include_str!("units.csv")));

#[derive(Deserialize)]
pub struct Geographic {
    pub code: u16,
    pub datum: u16,
    pub semi_major: f64,
    pub semi_minor: f64,
    /// In degrees east of Greenwich.
    pub prime_meridian: f64,
    pub degrees_per_unit: f64,
}

#[derive(Deserialize)]
pub struct Projected {
    pub code: u16,
    pub geographic: u16,
    pub metres_per_unit: f64,
    /// A PROJ string with no ellipsoid, datum or unit.
    pub projection: String,
}

/// The way from a geographic system to WGS 84 within an area. Of a system's shifts, the better come first.
#[derive(Deserialize)]
pub struct Shift {
    pub geographic: u16,
    pub west: f64,
    pub south: f64,
    pub east: f64,
    pub north: f64,
    /// The seven numbers of `+towgs84`, with spaces between them.
    pub helmert: String,
}

#[derive(Deserialize)]
pub struct Unit {
    pub code: u16,
    pub metres: f64,
}

fn rows<Row: DeserializeOwned>(table: &str) -> Vec<Row> {
    let reader = csv::ReaderBuilder::new().comment(Some(b'#')).from_reader(table.as_bytes());
    reader.into_deserialize().collect::<Result<_, _>>().expect("the tables are part of the source")
}
