//! How a text file is laid out: what separates its fields, where its points start, and which columns hold what.

use std::cmp::Reverse;

use super::fields::{SEPARATORS, comment, fields_of, is_missing, is_number, number};
use super::heading::Heading;
use crate::Cause;
use crate::words::{Line, Word, lines};

/// How many lines that may be points show the layout.
const SAMPLE_LINES: usize = 64;

const ADVICE: &str =
    "choose three with the columns option, or add a first line that names the columns, such as id,x,y,z";

pub(super) struct Columns<'a> {
    pub separator: u8,
    /// The fields in a row.
    pub width: usize,
    /// Those of x, y and z.
    pub axes: [usize; 3],
    pub class: Option<usize>,
    /// The number of the first line that is a point.
    pub start: usize,
    /// The line that names the columns.
    pub heading: Option<&'a [u8]>,
    /// If x and y are longitude and latitude, the metres in a unit of z.
    pub height_unit: Option<f64>,
}

impl<'a> Columns<'a> {
    /// `None` for a heading with no points below it.
    pub fn of(content: &'a [u8], chosen: Option<&[String; 3]>) -> Result<Option<Self>, Cause> {
        let Some(mut sample) = Sample::of(content) else {
            let is_heading = |line| SEPARATORS.iter().any(|&mark| names_axes(&Heading::new(line, mark), chosen));
            return match lines(content).last() {
                Some(line) if is_heading(line.rest) => Ok(None),
                Some(_) => Err(Cause::Unsupported("no line of it has the three numbers x, y and z".into())),
                None => Err(Cause::Unsupported("it is empty".into())),
            };
        };
        let (separator, width) = (sample.separator, sample.width);
        let mut start = sample.start(content);
        let above = || lines(content).take_while(move |line| line.number < start);
        let mut heading = sample.heading_among(above(), chosen)?;
        let mut candidates = sample.numeric.clone();
        let mut is_numbered = false;
        if heading.is_none()
            && let Some(line) = lines(content).find(|line| line.number >= start && sample.has_numbers(line))
            && let Some(numbered) = sample.take_numbered_heading(&line)?
        {
            (heading, candidates, is_numbered) = (Some(Heading::new(line.rest, separator)), numbered, true);
            start = line.number + 1;
        }
        candidates.retain(|&column| !heading.as_ref().is_some_and(|heading| heading.is_index(column)));

        let mut axes = match (chosen, heading.as_ref().and_then(Heading::axes)) {
            (Some(chosen), _) => chosen_axes(chosen, heading.as_ref(), width)?,
            (None, Some(([x, y], Some(z)))) => [x, y, z],
            (None, Some(([x, y], None))) => {
                candidates.retain(|&column| column != x && column != y);
                let &[z] = &candidates[..] else { return Err(doubt("its heading does not say which column is z")) };
                [x, y, z]
            }
            (None, None) => sample.unnamed_axes(&candidates, heading.is_some() && !is_numbered)?,
        };
        if heading.as_ref().is_some_and(|heading| heading.is_longitude_and_latitude([axes[1], axes[0]])) {
            axes.swap(0, 1);
        }
        let geographic = heading.as_ref().filter(|heading| heading.is_longitude_and_latitude([axes[0], axes[1]]));
        Ok(Some(Self {
            separator,
            width,
            axes,
            class: heading.as_ref().and_then(Heading::class),
            start,
            height_unit: geographic.map(|heading| heading.unit(axes[2]).unwrap_or(1.0)),
            heading: heading.map(|heading| heading.line),
        }))
    }
}

fn doubt(reason: &str) -> Cause {
    Cause::Unsupported(format!("{reason}; {ADVICE}"))
}

fn names_axes(heading: &Heading, chosen: Option<&[String; 3]>) -> bool {
    // Numbers in a title or a comment are not names.
    let names = chosen.filter(|chosen| !chosen.iter().all(|name| is_number(name.as_bytes())));
    match names {
        Some(names) => heading.columns_named(names).is_some(),
        None => heading.axes().is_some_and(|([x, y], z)| z.is_some() || heading.is_longitude_and_latitude([x, y])),
    }
}

/// The columns with these names, or else at these places.
fn chosen_axes(chosen: &[String; 3], heading: Option<&Heading>, width: usize) -> Result<[usize; 3], Cause> {
    let places = || {
        let [x, y, z] = chosen.each_ref().map(|place| place.parse().ok().filter(|&place| place < width));
        Some([x?, y?, z?])
    };
    let fault = |reason| Cause::Unsupported(format!("the columns {} {reason}", chosen.join(",")));
    match heading.and_then(|heading| heading.columns_named(chosen)).or_else(places) {
        Some([x, y, z]) if x == y || y == z || x == z => Err(fault("are not three different ones".into())),
        Some(axes) => Ok(axes),
        None => {
            let named =
                heading.map_or("it has no heading".into(), |it| format!("its heading is \"{}\"", Word(it.line)));
            Err(fault(format!("are neither all names nor all numbers from 0 to {}; {named}", width - 1)))
        }
    }
}

/// The separator and the number of fields of a line that may be a point.
fn shape_of(line: &[u8]) -> Option<(u8, usize)> {
    SEPARATORS.into_iter().filter(|_| comment(line).is_none()).find_map(|separator| {
        let fields = fields_of(line, separator);
        // Tabs that align columns come in runs, which are not empty fields.
        let is_aligned =
            separator == b'\t' && fields.iter().filter(|field| !field.is_empty()).all(|field| is_number(field));
        let is_point = fields.iter().filter(|field| is_number(field)).count() >= 3;
        (is_point && !(is_aligned && fields.len() > 3 && line.windows(2).any(|pair| pair == b"\t\t")))
            .then_some((separator, fields.len()))
    })
}

/// A number that is written with digits alone.
fn count_in(field: &[u8]) -> Option<u64> {
    Word(field).parse().filter(|_| field[0].is_ascii_digit())
}

fn is_integer(field: &[u8]) -> bool {
    Word(field).parse::<i64>().is_some()
}

/// The first lines of the commonest shape.
struct Sample<'a> {
    separator: u8,
    width: usize,
    /// The number of the first of them.
    first: usize,
    rows: Vec<Vec<&'a [u8]>>,
    /// The columns that mostly hold numbers.
    numeric: Vec<usize>,
}

impl<'a> Sample<'a> {
    fn of(content: &'a [u8]) -> Option<Self> {
        let shaped: Vec<_> =
            lines(content).filter_map(|line| Some((shape_of(line.rest)?, line))).take(SAMPLE_LINES).collect();
        let alike = |shape| shaped.iter().filter(move |other| other.0 == shape).map(|other| &other.1);
        let &(shape @ (separator, width), ref first) = shaped.iter().min_by_key(|it| Reverse(alike(it.0).count()))?;
        let rows: Vec<_> = alike(shape).map(|line| fields_of(line.rest, separator)).collect();
        let is_numeric = |&column: &usize| 2 * rows.iter().filter(|row| is_number(row[column])).count() >= rows.len();
        let numeric = (0..width).filter(is_numeric).collect();
        Some(Self { separator, width, first: first.number, rows, numeric })
    }

    fn has_numbers(&self, line: &Line) -> bool {
        comment(line.rest).is_none() && fields_of(line.rest, self.separator).into_iter().any(is_number)
    }

    /// The number of the first line that is a point, if a faulty or a missing one.
    fn start(&self, content: &[u8]) -> usize {
        let (mut missing_since, mut is_in_table) = (None, self.separator != b' ');
        let above = lines(content).with_tabs().take_while(|line| line.number < self.first);
        for line in above.filter(|line| comment(line.rest).is_none()) {
            let fields = fields_of(line.rest, self.separator);
            let numbers = fields.iter().filter(|field| is_number(field)).count();
            let is_value = |&column: &usize| is_number(fields[column]) || is_missing(fields[column]);
            // A title may hold numbers too, but it neither starts with one nor fills a row of a table.
            if numbers > 1 && (is_number(fields[0]) || (is_in_table && fields.len() == self.width)) {
                return missing_since.unwrap_or(line.number);
            }
            is_in_table |= Heading::new(line.rest, self.separator).axes().is_some();
            let is_row = fields.len() == self.width && self.numeric.iter().all(is_value);
            missing_since = missing_since.or(Some(line.number)).filter(|_| is_row);
        }
        missing_since.unwrap_or(self.first)
    }

    /// The last of these lines that names the axes, or else the very last if it has a field for each column.
    fn heading_among(
        &self,
        above: impl Iterator<Item = Line<'a>>,
        chosen: Option<&[String; 3]>,
    ) -> Result<Option<Heading<'a>>, Cause> {
        let Self { separator, width, .. } = *self;
        let (mut named, mut mismatch, mut last) = (None, None, None);
        for line in above {
            let fits = |count: usize| count == width || (count + 1 == width && self.rows[0][count].is_empty());
            let is_plain = comment(line.rest).is_none();
            let mut readings = [separator].into_iter().chain(SEPARATORS).map(|mark| Heading::new(line.rest, mark));
            match readings.find(|heading| names_axes(heading, chosen)) {
                Some(heading) if fits(heading.width()) => named = Some(heading),
                Some(heading) if is_plain && fields_of(line.rest, separator).len() > 1 => {
                    let count = heading.width();
                    let advice = "name them all, or choose three by number with the columns option";
                    mismatch = Some(
                        line.fault(format_args!("it names {count} columns, and the points have {width}; {advice}")),
                    );
                }
                _ if is_plain => {
                    last =
                        Some(Heading::new(line.rest, separator)).filter(|it| fits(it.width()) && it.has_several_names())
                }
                _ => {}
            }
        }
        let by_place = chosen.is_some_and(|chosen| chosen.iter().all(|name| is_number(name.as_bytes())));
        match (named, mismatch) {
            (None, Some(mismatch)) if !by_place => Err(mismatch),
            (named, _) => Ok(named.or(last)),
        }
    }

    /// If the first row is pandas' heading for columns without names, removes it and gives the columns that it numbers.
    fn take_numbered_heading(&mut self, line: &Line) -> Result<Option<Vec<usize>>, Cause> {
        let fields = fields_of(line.rest, self.separator);
        let numbered: Vec<_> = (0..fields.len()).filter(|&column| is_number(fields[column])).collect();
        let below = &self.rows[usize::from(line.number == self.first)..];
        let is_indexed = fields[0].is_empty();
        let are_labels = is_indexed || numbered.iter().all(|&column| count_in(fields[column]).is_some());
        if fields.len() != self.width || below.is_empty() || !are_labels {
            return Ok(None);
        }
        let counts_from_0 =
            numbered.iter().zip(0..).all(|(&at, count)| number(fields[at], '.') == Some(f64::from(count)));
        // pandas gives every float a fraction or an exponent, even a whole one.
        let tops_floats = numbered.iter().any(|&column| below.iter().all(|row| !is_integer(row[column])));
        let tops_index = is_indexed && below.iter().all(|row| count_in(row[0]).is_some());
        let names_numbers =
            self.numeric.iter().any(|&column| !is_number(fields[column]) && !is_missing(fields[column]));
        let is_heading = match (counts_from_0, numbered.len()) {
            (true, 3..) if tops_floats || names_numbers || is_indexed => true,
            (true, 3..) => {
                let advice = "write x,y,z in its place if it is a heading, and above it if not";
                let (number, text) = (line.number, Word(line.rest));
                return Err(Cause::Unsupported(format!(
                    "line {number}: \"{text}\" may be a heading or a point; {advice}"
                )));
            }
            _ => tops_index && tops_floats,
        };
        if is_heading && line.number == self.first {
            self.rows.remove(0);
        }
        Ok(is_heading.then_some(numbered))
    }

    /// The first three of `columns`, unless the first of more may be the points' numbers, or a heading calls them something else.
    fn unnamed_axes(&self, columns: &[usize], is_headed: bool) -> Result<[usize; 3], Cause> {
        let may_be_numbers = |first: usize, others: [usize; 3]| {
            let fields = || self.rows.iter().map(|row| row[first]).filter(|field| !is_missing(field));
            let counts: Option<Vec<_>> = fields().map(count_in).collect();
            let has_fractions = |&column: &usize| self.rows.iter().any(|row| !is_integer(row[column]));
            // NumPy saves them as floats.
            let steps_by_1 = fields()
                .map(|field| number(field, '.'))
                .is_sorted_by(|a, b| a.map(|a| a + 1.0) == *b && b.is_some_and(|b| b.fract() == 0.0));
            // Rows that were shuffled keep their numbers, which then stand out only by being whole.
            let stand_out = counts.is_some_and(|it| it.is_sorted_by(|a, b| a < b) || others.iter().all(has_fractions));
            fields().count() > 2 && (steps_by_1 || stand_out)
        };
        Err(doubt(match *columns {
            [first, x, y, z, ..] if may_be_numbers(first, [x, y, z]) => {
                "its first column may be x or the points' numbers"
            }
            [_, _, _, _, ..] if is_headed => "its heading does not say which columns are x, y and z",
            [x, y, z, ..] => return Ok([x, y, z]),
            _ => "it has no three columns of coordinates",
        }))
    }
}
