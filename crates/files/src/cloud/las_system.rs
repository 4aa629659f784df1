//! Whether a LAS file's coordinate system, given as GeoTIFF keys or as well-known text, is geographic.

use std::io::{Read, Seek};

use super::geographic::FOOT;
use super::las::Header;
use super::number_at;
use crate::Cause;

const USER: &str = "LASF_Projection";
const KEYS_RECORD: u16 = 34735;
const TEXT_RECORD: u16 = 2112;

const MODEL_TYPE: u64 = 1024;
const GEOGRAPHIC_SYSTEM: u64 = 2048;
const PROJECTED_SYSTEM: u64 = 3072;
const VERTICAL_SYSTEM: u64 = 4096;
const VERTICAL_UNIT: u64 = 4099;

const GEOGRAPHIC_MODEL: u64 = 2;
const UNITS_OF_FEET: [u64; 2] = [9002, 9003];
/// Heights above NGVD29, and above NAVD88 in either foot.
const SYSTEMS_IN_FEET: [u64; 3] = [5702, 6360, 8228];

/// If x and y are longitude and latitude, the metres in a unit of z.
pub(super) fn height_unit(file: &mut (impl Read + Seek), header: &Header) -> Result<Option<f64>, Cause> {
    let keys = header.record(file, USER, KEYS_RECORD)?;
    let text = if header.prefers_text || keys.is_none() { header.record(file, USER, TEXT_RECORD)? } else { None };
    Ok(match (text, keys) {
        (Some(text), _) => in_text(&String::from_utf8_lossy(&text).to_ascii_uppercase()),
        (None, keys) => keys.and_then(|keys| in_keys(&keys)),
    })
}

fn in_keys(directory: &[u8]) -> Option<f64> {
    // After a header, each entry is a key, 0 if the value is in the entry, a count and the value.
    let code = |key| {
        let mut entries = directory.chunks_exact(8).skip(1);
        entries.find(|entry| number_at(entry, 0, 4) == key).map(|entry| number_at(entry, 6, 2))
    };
    let is_geographic = match code(MODEL_TYPE) {
        Some(model) => model == GEOGRAPHIC_MODEL,
        None => code(GEOGRAPHIC_SYSTEM).is_some() && code(PROJECTED_SYSTEM).is_none(),
    };
    let is_in_feet = match code(VERTICAL_UNIT) {
        Some(unit) => UNITS_OF_FEET.contains(&unit),
        None => code(VERTICAL_SYSTEM).is_some_and(|system| SYSTEMS_IN_FEET.contains(&system)),
    };
    is_geographic.then_some(if is_in_feet { FOOT } else { 1.0 })
}

/// For either version of well-known text, in upper case.
fn in_text(text: &str) -> Option<f64> {
    let text: String = text.split_whitespace().collect();
    let find = |keywords: &[&str]| keywords.iter().find_map(|keyword| text.find(keyword));
    // A projected system holds the geographic one that it is made from.
    if find(&["PROJCS[", "PROJCRS[", "PROJECTEDCRS["]).is_some() {
        return None;
    }
    find(&["GEOGCS[", "CS[ELLIPSOIDAL"])?;
    let unit = find(&["VERT_CS[", "VERTCS[", "VERTCRS[", "VERTICALCRS[", "\"ELLIPSOIDALHEIGHT"]).and_then(|start| {
        // UNIT["name",metres]
        let (_, after_name) = text[start..].split_once("UNIT[")?.1.split_once("\",")?;
        after_name.split([',', ']']).next()?.parse().ok().filter(|metres: &f64| metres.is_normal())
    });
    Some(unit.unwrap_or(1.0))
}
