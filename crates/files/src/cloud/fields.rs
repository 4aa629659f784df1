//! The fields of a line of text, and the numbers in them.

use crate::words::{Word, is_space};

/// In the order in which they are tried. A space stands for any run of white space.
pub(super) const SEPARATORS: [u8; 5] = *b";|,\t ";

const COMMENT_MARKS: [&[u8]; 4] = [b"#", b"//", b"%", b"!"];

/// What stands for a value that is missing.
const MISSING: [&str; 7] = ["", "na", "n/a", "#n/a", "null", "none", "-"];

/// The text of a line that is a comment.
pub(super) fn comment(line: &[u8]) -> Option<&[u8]> {
    let line = line.trim_ascii_start();
    COMMENT_MARKS
        .iter()
        .find_map(|mark| line.strip_prefix(*mark).or_else(|| line.strip_prefix(b"\"")?.strip_prefix(*mark)))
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
    Word(field).is_any(&MISSING)
}
