//! The well-known text that ArcGIS and GDAL put in a citation when the keys cannot describe a system.

use super::keys::Keys;

pub const MARK: &str = "ESRI PE String = ";

pub struct PeString<'a>(&'a str);

impl<'a> PeString<'a> {
    pub fn new(keys: &Keys<'a>) -> Option<Self> {
        keys.citations().find_map(|citation| Some(Self(citation.split_once(MARK)?.1)))
    }

    /// What the text calls its system.
    pub fn name(&self) -> Option<&'a str> {
        self.0.split('"').nth(1)
    }

    pub fn method(&self) -> Option<&'a str> {
        self.named("PROJECTION")
    }

    /// The PROJ string, if this is Mercator in metres on the sphere of web maps.
    pub fn web_mercator(&self) -> Option<String> {
        let is_on_the_sphere = match (self.method()?, self.named("DATUM")?) {
            ("Mercator_Auxiliary_Sphere", "D_WGS_1984") => self.number("Auxiliary_Sphere_Type")? == 0.0,
            ("Mercator", "D_WGS_1984_Major_Auxiliary_Sphere") => true,
            _ => false,
        };
        let is_plain = self.number("Greenwich")? == 0.0
            && self.number("Degree").is_some()
            && self.number("Meter")? == 1.0
            && self.number("Standard_Parallel_1")? == 0.0;
        let [longitude, east, north] = ["Central_Meridian", "False_Easting", "False_Northing"].map(|n| self.number(n));
        let projection = format!("+proj=webmerc +lon_0={} +x_0={} +y_0={}", longitude?, east?, north?);
        (is_on_the_sphere && is_plain).then_some(projection)
    }

    /// The name in `KEYWORD["name"`.
    fn named(&self, keyword: &str) -> Option<&'a str> {
        self.0.split_once(&format!("{keyword}[\""))?.1.split('"').next()
    }

    /// The number in `["name",number]`.
    fn number(&self, name: &str) -> Option<f64> {
        self.0.split_once(&format!("[\"{name}\","))?.1.split([']', ',']).next()?.trim().parse().ok()
    }
}
