//! The place that an `.aux.xml` gives the GeoTIFF beside it. GDAL prefers it to the file's own tags.

use super::GeoTags;
use super::esri::MARK;
use super::keys::{self, Keys};
use super::system::{GEOGRAPHIC, PROJECTED};

/// Cited beside a system that has no EPSG code, so that a refusal can say where it is from.
pub const CITATION: &str = "from .aux.xml|";

/// Keys count the bytes of their text in 16 bits. Well-known text takes about a thousand.
const MAX_SYSTEM_BYTES: usize = 30_000;

const DIRECTORY_VERSION: [u16; 3] = [1, 1, 0];

#[derive(Debug, Default)]
pub(crate) struct AuxPlace {
    /// GDAL's `GeoTransform`: for x and then y, its value at the corner, and its steps for a column and for a row.
    transform: Option<[f64; 6]>,
    /// Well-known text.
    system: Option<String>,
}

impl AuxPlace {
    /// Takes the texts of the `GeoTransform` and `SRS` elements.
    pub fn new(transform: Option<&str>, system: Option<&str>) -> Result<Self, &'static str> {
        let numbers = |text: &str| {
            let numbers: Option<Vec<f64>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
            numbers.and_then(|numbers| numbers.try_into().ok()).ok_or("its GeoTransform is not six numbers")
        };
        if system.is_some_and(|text| text.len() > MAX_SYSTEM_BYTES) {
            return Err("its SRS is too long");
        }
        let system = system.filter(|text| !text.is_empty()).map(|text| text.replace("&quot;", "\""));
        Ok(Self { transform: transform.map(numbers).transpose()?, system })
    }

    /// The tags that would give a file this place by themselves.
    pub fn overrule(&self, own: Option<GeoTags>) -> Option<GeoTags> {
        let mut tags = own.unwrap_or_default();
        let raster_type = Keys::new(&tags).ok().and_then(|keys| keys.code(keys::RASTER_TYPE));
        if let Some([x, x_across, x_down, y, y_across, y_down]) = self.transform {
            let to_origin = if raster_type == Some(keys::PIXEL_IS_POINT) { 0.5 } else { 0.0 };
            let row = |across: f64, down: f64, corner: f64| [across, down, 0.0, corner + to_origin * (across + down)];
            let rows = [row(x_across, x_down, x), row(y_across, y_down, y), [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
            (tags.transformation, tags.pixel_scale, tags.tie_points) = (rows.concat(), Vec::new(), Vec::new());
        }
        if let Some(text) = &self.system {
            let (mut entries, ascii) = keys_of(text);
            entries.extend(raster_type.map(|code| [keys::RASTER_TYPE, 0, 1, code]));
            entries.sort_unstable();
            tags.key_directory = [&DIRECTORY_VERSION[..], &[entries.len() as u16], entries.as_flattened()].concat();
            (tags.doubles, tags.ascii) = (Vec::new(), ascii);
        }
        (tags != GeoTags::default()).then_some(tags)
    }
}

/// The entries of a key directory for a system, and the text that they cite.
fn keys_of(text: &str) -> (Vec<[u16; 4]>, String) {
    let model = match text.split('[').next() {
        Some("PROJCS" | "PROJCRS") => Some((PROJECTED, keys::PROJECTED_SYSTEM)),
        Some("GEOGCS" | "GEOGCRS") => Some((GEOGRAPHIC, keys::GEOGRAPHIC_SYSTEM)),
        _ => None,
    };
    if let Some(((model, key), code)) = model.zip(epsg_code(text)) {
        return (vec![[keys::MODEL_TYPE, 0, 1, model], [key, 0, 1, code]], String::new());
    }
    let name = text.split('"').nth(1).unwrap_or(text);
    let (mut entries, mut ascii) = (vec![[keys::MODEL_TYPE, 0, 1, keys::USER_DEFINED]], String::new());
    for (key, cited) in keys::CITATIONS.into_iter().zip([&format!("{MARK}{text}|"), &format!("{name}|"), CITATION]) {
        entries.push([key, keys::IN_ASCII, cited.len() as u16, ascii.len() as u16]);
        ascii += cited;
    }
    (entries, ascii)
}

/// That of the whole system, which ends the text. The code of a part has more brackets after it.
fn epsg_code(text: &str) -> Option<u16> {
    let (_, code) = text.strip_suffix("]]")?.rsplit_once("[\"EPSG\",")?;
    code.trim_matches('"').parse().ok()
}
