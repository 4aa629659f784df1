//! How a text file is laid out: what separates its fields, where its points start, and which columns hold what.

use std::cmp::Reverse;

use super::fields::{SEPARATORS, comment, is_missing, is_number, number, split};
use crate::Cause;
use crate::words::{Word, lines};

/// How many lines that may be points show the layout.
const SAMPLE_LINES: usize = 64;

/// The names of x, y, z and the class. Earlier names win.
const NAMES: [&[&str]; 4] = [
    &["x", "easting", "east", "e"],
    &["y", "northing", "north", "n"],
    &["z", "elevation", "elev", "height", "altitude", "alt", "h"],
    &["classification", "class"],
];

/// Words that may stand beside a name, as in `pos_x` or `Z (m)`.
const FILLERS: [&str; 17] = [
    "pos",
    "position",
    "coord",
    "coordinate",
    "point",
    "points",
    "scalar",
    "m",
    "mm",
    "cm",
    "km",
    "um",
    "ft",
    "metres",
    "meters",
    "feet",
    "in",
];

pub(super) struct Columns<'a> {
    pub separator: u8,
    /// The fields in a row.
    pub width: usize,
    /// Those of x, y and z.
    pub axes: [usize; 3],
    pub class: Option<usize>,
    /// How many lines that are not blank come before the points.
    pub skip: usize,
    /// The line that names the columns.
    pub heading: Option<&'a [u8]>,
}

fn fields_of(line: &[u8], separator: u8) -> Vec<&[u8]> {
    let mut fields = Vec::new();
    split(line, separator, &mut fields);
    fields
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

/// The columns of x, y, z and the class, and the number of columns, if the line names the first three.
fn named_in(line: &[u8], separator: u8) -> Option<([Option<usize>; 4], usize)> {
    let mut fields = fields_of(comment(line).unwrap_or(line), separator);
    if separator == b' ' {
        let is_label = |field: &[u8]| field.ends_with(b":") || field == b"FIELDS";
        fields.retain(|field| !(field.starts_with(b"[") || field.starts_with(b"(") || is_label(field)));
    }
    let is_named = |field: &[u8], name: &str| {
        let mut words = field
            .split(|byte| !byte.is_ascii_alphanumeric())
            .map(Word)
            .filter(|word| !word.0.is_empty() && !word.is_any(&FILLERS));
        words.next().is_some_and(|word| word == name) && words.next().is_none()
    };
    let find = |names: &[&str]| names.iter().find_map(|name| fields.iter().position(|field| is_named(field, name)));
    let mut columns = NAMES.map(find);
    // Such as `X_UTM` or `laser.x`, if no other column has that letter for a word.
    for (column, names) in columns[..3].iter_mut().zip(NAMES) {
        let has_letter = |at: &usize| {
            fields[*at].split(|byte| !byte.is_ascii_alphanumeric()).any(|word| Word(word).is_any(&names[..1]))
        };
        if let [only] = (0..fields.len()).filter(has_letter).collect::<Vec<_>>()[..] {
            column.get_or_insert(only);
        }
    }
    if columns[0] == columns[1] || columns[1] == columns[2] || columns[0] == columns[2] {
        return None;
    }
    columns[..3].iter().all(Option::is_some).then_some((columns, fields.len()))
}

impl<'a> Columns<'a> {
    /// `None` for a heading with no points below it.
    pub fn of(content: &'a [u8]) -> Result<Option<Self>, Cause> {
        let shaped =
            lines(content).enumerate().filter_map(|(index, line)| Some((shape_of(line.rest)?, index, line.rest)));
        let mut sample: Vec<_> = shaped.take(SAMPLE_LINES).collect();
        let share = |shape| sample.iter().filter(|other| other.0 == shape).count();
        let Some(&(shape @ (separator, width), first, _)) = sample.iter().min_by_key(|line| Reverse(share(line.0)))
        else {
            let is_heading = |line: &[u8]| SEPARATORS.iter().any(|&separator| named_in(line, separator).is_some());
            return match lines(content).last() {
                Some(line) if is_heading(line.rest) => Ok(None),
                Some(_) => Err(Cause::Unsupported("no line of it has the three numbers x, y and z".into())),
                None => Err(Cause::Unsupported("it is empty".into())),
            };
        };
        sample.retain(|line| line.0 == shape);
        let rows: Vec<_> = sample.iter().map(|line| fields_of(line.2, separator)).collect();

        // What starts with a number is a point, if a faulty one, or a count, and not a title.
        let starts_points = |line: &[u8]| {
            let fields = fields_of(line, separator);
            let is_value = |field: &&[u8]| is_number(field) || is_missing(field);
            let numbers = fields.iter().filter(|field| is_number(field)).count();
            comment(line).is_none()
                && fields.len() > 1
                && numbers > 0
                && (is_number(fields[0]) && numbers > 1 || fields.len() == width && fields.iter().all(is_value))
        };
        let skip = lines(content).take(first).position(|line| starts_points(line.rest)).unwrap_or(first);
        let mut titles = None;
        let mut named = None;
        for line in lines(content).take(skip) {
            let names = [separator].iter().chain(&SEPARATORS).find_map(|&separator| named_in(line.rest, separator));
            match names {
                Some((columns, count)) if count == width || (count + 1 == width && rows[0][count].is_empty()) => {
                    named = Some((columns, line.rest))
                }
                _ if comment(line.rest).is_some() => {}
                Some((_, count)) if fields_of(line.rest, separator).len() > 1 => {
                    titles = Some(line.fault(format_args!("it names {count} columns, and the points have {width}")))
                }
                _ => {}
            }
        }
        let (axes, class, heading) = match (named, titles) {
            (Some(([Some(x), Some(y), Some(z), class], heading)), _) => ([x, y, z], class, Some(heading)),
            (_, Some(mismatch)) => return Err(mismatch),
            _ => {
                let above = lines(content).take(skip).last().filter(|line| comment(line.rest).is_none());
                let is_headed = above.is_some_and(|line| fields_of(line.rest, separator).len() == width);
                (unnamed_axes(&rows, is_headed)?, None, None)
            }
        };
        Ok(Some(Self { separator, width, axes, class, skip, heading }))
    }
}

/// The first three columns of numbers, unless the first of more may be the points' numbers, or a heading calls them something else.
fn unnamed_axes(rows: &[Vec<&[u8]>], is_headed: bool) -> Result<[usize; 3], Cause> {
    let holds_numbers = |&column: &usize| 2 * rows.iter().filter(|row| is_number(row[column])).count() > rows.len();
    let columns: Vec<_> = (0..rows[0].len()).filter(holds_numbers).collect();
    let counts_up = |column: usize| {
        let value = |row: &[&[u8]]| number(row[column], '.').filter(|_| row[column].iter().all(u8::is_ascii_digit));
        rows.len() > 2 && rows.windows(2).all(|pair| value(&pair[0]).zip(value(&pair[1])).is_some_and(|(a, b)| b > a))
    };
    let doubt = match columns[..] {
        [first, _, _, _, ..] if counts_up(first) => "its first column may be x or the points' numbers",
        [_, _, _, _, ..] if is_headed => "its heading does not say which columns are x, y and z",
        [x, y, z, ..] => return Ok([x, y, z]),
        _ => "it has no three columns of numbers",
    };
    Err(Cause::Unsupported(format!("{doubt}; add a first line that names the columns, such as id,x,y,z")))
}
