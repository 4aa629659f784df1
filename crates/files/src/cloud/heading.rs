//! The line that names a text file's columns.

use super::fields::{comment, fields_of};
use super::geographic::FOOT;
use crate::words::Word;

/// The names of x, y and z. Earlier names win.
const AXES: [&[&str]; 3] = [
    &["x", "easting", "east", "e"],
    &["y", "northing", "north", "n"],
    &["z", "elevation", "elev", "height", "altitude", "alt", "h"],
];
const LONGITUDE: &[&str] = &["longitude", "lon", "long", "lng"];
const LATITUDE: &[&str] = &["latitude", "lat"];
const CLASS: &[&str] = &["classification", "class"];

/// Words that may stand beside a name, as in `pos_x`. So may a unit of length.
const FILLERS: &[&str] = &["pos", "position", "coord", "coordinate", "point", "points", "scalar", "deg", "degrees"];

/// Units of length, in metres.
const UNITS: [(&[&str], f64); 7] = [
    (&["m", "metres", "meters"], 1.0),
    (&["ft", "feet", "ftus"], FOOT),
    (&["km"], 1e3),
    (&["cm"], 1e-2),
    (&["mm"], 1e-3),
    (&["um"], 1e-6),
    (&["in"], FOOT / 12.0),
];

fn words_of(text: &[u8]) -> impl Iterator<Item = Word<'_>> {
    text.split(|byte| !byte.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).map(Word)
}

struct Title<'a> {
    name: &'a [u8],
    /// What follows the name in brackets, where spaces separate the fields.
    unit: &'a [u8],
}

impl Title<'_> {
    fn is(&self, name: &str) -> bool {
        let is_filler = |word: &Word| word.is_any(FILLERS) || UNITS.iter().any(|(names, _)| word.is_any(names));
        let mut words = words_of(self.name).filter(|word| !is_filler(word));
        words.next().is_some_and(|word| word == name) && words.next().is_none()
    }

    fn mentions(&self, names: &[&str]) -> bool {
        // Such as the end of `GPSLatitude` or `decimalLongitude`. A lone capital, as in `MAX`, is no word.
        let ends_so = |Word(word): &Word| {
            let last_part = &word[word.iter().rposition(u8::is_ascii_uppercase).unwrap_or(0)..];
            last_part.len() > 1 && Word(last_part).is_any(names)
        };
        words_of(self.name).any(|word| word.is_any(names) || ends_so(&word))
    }
}

pub(super) struct Heading<'a> {
    pub line: &'a [u8],
    titles: Vec<Title<'a>>,
}

impl<'a> Heading<'a> {
    pub fn new(line: &'a [u8], separator: u8) -> Self {
        let mut titles = Vec::<Title>::new();
        for field in fields_of(comment(line).unwrap_or(line), separator) {
            match (separator, field) {
                (b' ', [b'[' | b'(', ..]) => titles.last_mut().into_iter().for_each(|title| title.unit = field),
                (b' ', [.., b':'] | b"FIELDS") => {}
                _ => titles.push(Title { name: field, unit: b"" }),
            }
        }
        Self { line, titles }
    }

    pub fn width(&self) -> usize {
        self.titles.len()
    }

    /// A spreadsheet pads a title with empty fields.
    pub fn has_several_names(&self) -> bool {
        self.titles.iter().filter(|title| !title.name.is_empty()).count() > 1
    }

    /// The columns of x, y and z, or of longitude, latitude and height, if it names at least the first two.
    pub fn axes(&self) -> Option<([usize; 2], Option<usize>)> {
        // Such as `X_UTM` or `laser.x`.
        let [x, y, z] = AXES.map(|names| self.find(names).or_else(|| self.only_mention(&names[..1])));
        let [longitude, latitude] =
            [LONGITUDE, LATITUDE].map(|names| self.find(names).or_else(|| self.only_mention(names)));
        let (x, y) = x.zip(y).or(longitude.zip(latitude))?;
        (x != y).then_some(([x, y], z.filter(|&z| z != x && z != y)))
    }

    pub fn class(&self) -> Option<usize> {
        self.find(CLASS)
    }

    /// The columns with exactly these names, or else with these names in another case.
    pub fn columns_named(&self, names: &[String; 3]) -> Option<[usize; 3]> {
        let [x, y, z] = names.each_ref().map(|name| {
            let names = || self.titles.iter().map(|title| title.name);
            let exact = names().position(|own| own == name.as_bytes());
            exact.or_else(|| names().position(|own| Word(own) == name.as_str()))
        });
        Some([x?, y?, z?])
    }

    /// Whether a column holds the rows' labels, as pandas and R save them and as pandas reads them back.
    pub fn is_index(&self, column: usize) -> bool {
        let is_label = |name: &[u8]| name.starts_with(b"Unnamed: ") || Word(name).is_any(&["index", "id"]);
        self.titles.get(column).is_some_and(|title| is_label(title.name) || (column == 0 && title.name.is_empty()))
    }

    pub fn is_longitude_and_latitude(&self, columns: [usize; 2]) -> bool {
        let mentions = |column: usize, names| self.titles.get(column).is_some_and(|title| title.mentions(names));
        mentions(columns[0], LONGITUDE) && mentions(columns[1], LATITUDE)
    }

    /// The metres in a column's unit, if it names one.
    pub fn unit(&self, column: usize) -> Option<f64> {
        let Title { name, unit } = self.titles.get(column)?;
        let has = |names| words_of(name).chain(words_of(unit)).any(|word| word.is_any(names));
        UNITS.iter().find(|(names, _)| has(names)).map(|&(_, metres)| metres)
    }

    fn find(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.titles.iter().position(|title| title.is(name)))
    }

    fn only_mention(&self, names: &[&str]) -> Option<usize> {
        let mut columns = (0..self.width()).filter(|&column| self.titles[column].mentions(names));
        columns.next().filter(|_| columns.next().is_none())
    }
}
