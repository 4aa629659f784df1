//! A point to a line, as programs and spreadsheets write them.

use super::columns::Columns;
use super::fields::{comment, is_missing, number, split};
use super::{Cloud, CloudOptions, if_wanted};
use crate::Cause;
use crate::read::allocate;
use crate::words::{Word, lines};

/// The file as read with one decimal mark.
#[derive(Default)]
struct Reading {
    points: Vec<[f64; 3]>,
    /// Why the other mark might be meant: the first number with a comma in it.
    doubt: Option<Cause>,
}

pub(super) fn read(content: &[u8], options: &CloudOptions) -> Result<Cloud, Cause> {
    let Some(columns) = Columns::of(content, options.columns.as_ref())? else { return Cloud::new(Vec::new(), None) };
    if options.classes.is_some() && columns.class.is_none() {
        return Err(Cause::Unsupported("it has no column named class or classification".into()));
    }
    Cloud::new(points_in(content, &columns, options.classes.as_deref())?, columns.height_unit)
}

fn points_in(content: &[u8], columns: &Columns, classes: Option<&[u8]>) -> Result<Vec<[f64; 3]>, Cause> {
    let (mut with_point, mut with_comma) = (Reading::default(), Reading::default());
    let by_point = with_point.read(content, columns, '.', classes);
    let Some(doubt) = with_point.doubt else { return by_point.map(|()| with_point.points) };
    match (by_point, with_comma.read(content, columns, ',', classes)) {
        // A reading that was cut short says nothing of its mark.
        (Err(Cause::OutOfMemory), _) | (_, Err(Cause::OutOfMemory)) => Err(Cause::OutOfMemory),
        // Semicolons are what separates fields where the comma is the decimal mark.
        (Ok(()), Ok(())) if columns.separator != b';' => Err(doubt),
        (_, Ok(())) => Ok(with_comma.points),
        (Ok(()), _) => Ok(with_point.points),
        (Err(fault), _) if with_point.points.len() >= with_comma.points.len() => Err(fault),
        (_, Err(fault)) => Err(fault),
    }
}

impl Reading {
    fn read(&mut self, content: &[u8], columns: &Columns, mark: char, classes: Option<&[u8]>) -> Result<(), Cause> {
        let Columns { separator, width, axes: [x, y, z], class, start, heading, .. } = *columns;
        let (mut fields, mut promised) = (Vec::new(), None::<u64>);
        for (index, line) in lines(content).with_tabs().enumerate() {
            if comment(line.rest).is_some() || Some(line.rest) == heading {
                continue;
            }
            split(line.rest, separator, &mut fields);
            let filled =
                fields.iter().rposition(|field| !field.iter().all(|&byte| byte <= b' ')).map_or(0, |last| last + 1);
            // A count of points stands before them, or before each scan of a PTS file.
            if let (1, Some(count)) = (filled, fields.first().and_then(|&field| Word(field).parse::<u64>()))
                && (line.number < start || promised == Some(self.points.len() as u64))
            {
                promised = Some(count.saturating_add(self.points.len() as u64));
                continue;
            }
            // A row of empty fields is a missing point, which keeps the labels in step with the rows.
            if line.number < start || (filled == 0 && fields.len() < width) {
                continue;
            }
            if filled > width || fields.len() <= x.max(y).max(z) || (separator == b' ' && filled < width) {
                return Err(line.fault(format_args!("it has {filled} fields, and other lines have {width}")));
            }
            let mut value = |column: usize| {
                let field = fields.get(column).copied().unwrap_or_default();
                if self.doubt.is_none() && field.contains(&b',') {
                    let advice = "may have a decimal comma or a thousands mark; write numbers as 1234.5";
                    self.doubt =
                        Some(Cause::Unsupported(format!("line {}: \"{}\" {advice}", line.number, Word(field))));
                }
                let value = number(field, mark).or_else(|| is_missing(field).then_some(f64::NAN));
                value.ok_or_else(|| line.unexpected(Word(field), &format!("a number such as 1{mark}25")))
            };
            let point = [value(x)?, value(y)?, value(z)?];
            let class = class.filter(|_| classes.is_some()).map_or(Ok(f64::NAN), value)?;
            houghly::checkpoint_at(index);
            allocate::push(&mut self.points, if_wanted(point, class, classes))?;
        }
        match promised {
            Some(count) if count != self.points.len() as u64 => {
                Err(Cause::corrupt(format_args!("it promises {count} points and has {}", self.points.len())))
            }
            _ => Ok(()),
        }
    }
}
