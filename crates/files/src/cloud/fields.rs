//! The fields of a line of text, and the numbers in them.

use crate::words::{Word, is_space};

/// In the order in which they are tried. A space stands for any run of white space.
pub(super) const SEPARATORS: [u8; 5] = *b";|,\t ";

const COMMENT_MARKS: [&[u8]; 4] = [b"#", b"//", b"%", b"!"];

/// What stands for a value that is missing.
const MISSING: [&str; 11] = ["", "na", "n/a", "<na>", "null", "none", "-", "1.#qnan", "-1.#qnan", "1.#ind", "-1.#ind"];

/// `#N/A` in the languages of spreadsheets.
const NOT_AVAILABLE: [&str; 8] = ["#N/A", "#NA", "#NV", "#N/D", "#N/B", "#I/T", "#N/C", "#Н/Д"];

/// Whether a spreadsheet wrote this for a formula that failed, such as `#N/A`, `#DIV/0!` or `#NAME?`.
fn is_error_value(field: &[u8]) -> bool {
    let is_name = |name: &[u8]| name.len() > 2 && !name.iter().any(|byte| byte.is_ascii_lowercase() || is_space(byte));
    Word(field).is_any(&NOT_AVAILABLE) || matches!(field, [b'#', name @ .., b'!' | b'?'] if is_name(name))
}

/// The text of a line that is a comment.
pub(super) fn comment(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_ascii_start();
    let line = line.strip_prefix(b"\"").unwrap_or(line);
    let text = COMMENT_MARKS.iter().find_map(|mark| line.strip_prefix(*mark))?;
    let (first, rest) = line.split_at(line.iter().position(|byte| b";|,\t \"".contains(byte)).unwrap_or(line.len()));
    // `#NOTE! Heights are in feet` is a comment all the same.
    let starts_prose = matches!(rest, [b' ', letter, ..] if letter.is_ascii_alphabetic()) && !first.starts_with(b"#N/");
    (!is_error_value(first) || starts_prose).then_some(text)
}

pub(super) fn fields_of(line: &[u8], separator: u8) -> Vec<&[u8]> {
    let mut fields = Vec::new();
    split(line, separator, &mut fields);
    fields
}

/// Sets `fields` to those of a line, less their quotes and any comment after them.
pub(super) fn split<'a>(line: &'a [u8], separator: u8, fields: &mut Vec<&'a [u8]>) {
    fields.clear();
    let (mut start, mut is_quoted, mut end) = (0, false, line.len());
    let mut push = |field: &'a [u8]| {
        let field = field.trim_ascii();
        if separator != b' ' || !field.iter().all(is_space) {
            fields.push(match field {
                [b'"', inner @ .., b'"'] | [b'\'', inner @ .., b'\''] => inner.trim_ascii(),
                _ => field,
            });
        }
    };
    for (index, byte) in line.iter().enumerate() {
        if *byte == b'"' {
            is_quoted = !is_quoted && (line[start..index].iter().all(is_space) || line[index - 1] == b'"');
        } else if is_quoted {
        } else if *byte == separator || (separator == b' ' && is_space(byte)) {
            push(&line[start..index]);
            start = index + 1;
        } else if *byte == b'#' && index > 0 && is_space(&line[index - 1]) && line.get(index + 1).is_none_or(is_space) {
            end = index;
            break;
        }
    }
    push(&line[start..end]);
}

/// A number whose decimal mark is `mark`, and whose thousands may be set apart.
pub(super) fn number(field: &[u8], mark: char) -> Option<f64> {
    if mark == '.'
        && let Some(plain) = Word(field).parse()
    {
        return Some(plain);
    }
    let text = str::from_utf8(field).ok()?.trim().replace('\u{2212}', "-");
    let (whole, fraction) = text.split_once(mark).unwrap_or((&text, ""));
    let digits = whole.trim_start_matches(['-', '+']);
    let groups: Vec<_> = digits.split(['.', ',', '\'', '\u{2019}', ' ', '\u{a0}', '\u{202f}']).collect();
    let is_grouped = (1..=3).contains(&groups[0].len())
        && !groups[0].starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3);
    let (sign, point) = (&whole[..whole.len() - digits.len()], if fraction.is_empty() { "" } else { "." });
    (groups.len() == 1 || is_grouped).then(|| format!("{sign}{}{point}{fraction}", groups.concat()).parse().ok())?
}

pub(super) fn is_number(field: &[u8]) -> bool {
    number(field, '.').or_else(|| number(field, ',')).is_some()
}

pub(super) fn is_missing(field: &[u8]) -> bool {
    Word(field).is_any(&MISSING) || is_error_value(field)
}
