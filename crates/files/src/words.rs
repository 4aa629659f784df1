//! Text as lines of words, with errors that name the line.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::str::FromStr;

use encoding_rs::{Encoding, UTF_8};

use crate::Cause;

/// How much of a word an error shows.
const SHOWN_BYTES: usize = 40;

/// Names and comments may be in any encoding, as only keywords and numbers are read.
pub(crate) fn without_bom(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        Some((encoding, length)) if encoding == UTF_8 => bytes[length..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
        None => bytes.into(),
    }
}

/// Whether the first word of a text is `keyword`.
pub(crate) fn begins_with(text: &[u8], keyword: &str) -> bool {
    lines(text).next().is_some_and(|mut line| line.keyword() == keyword)
}

/// The lines that are not blank, however they end.
pub(crate) fn lines(text: &[u8]) -> Lines<'_> {
    Lines { rest: text, number: 0, keeps_tabs: false }
}

pub(crate) struct Lines<'a> {
    /// What follows the last line that was given.
    pub rest: &'a [u8],
    number: usize,
    keeps_tabs: bool,
}

impl Lines<'_> {
    /// Also the lines that hold only tabs, which may be rows of empty fields.
    pub fn with_tabs(self) -> Self {
        Self { keeps_tabs: true, ..self }
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = Line<'a>;

    fn next(&mut self) -> Option<Line<'a>> {
        while !self.rest.is_empty() {
            let length = self.rest.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(self.rest.len());
            let (text, rest) = self.rest.split_at(length);
            self.rest = rest.strip_prefix(b"\r\n").or(rest.get(1..)).unwrap_or_default();
            self.number += 1;
            if !text.iter().all(is_space) || (self.keeps_tabs && text.contains(&b'\t')) {
                return Some(Line { rest: text, number: self.number });
            }
        }
        None
    }
}

/// Control characters count, as old programs end a file with Ctrl-Z or pad it with zeros.
pub(crate) fn is_space(byte: &u8) -> bool {
    *byte <= b' '
}

/// The words of a line that are still to be read.
pub(crate) struct Line<'a> {
    pub rest: &'a [u8],
    pub number: usize,
}

impl<'a> Line<'a> {
    /// The next word, which is empty if there is none.
    pub fn keyword(&mut self) -> Word<'a> {
        self.next().unwrap_or(Word(b""))
    }

    /// The next word, as a number.
    pub fn real(&mut self) -> Result<f64, Cause> {
        let word = self.keyword();
        word.parse().or_else(|| word.with_decimal_comma()).ok_or_else(|| self.unexpected(word, "a number such as 1.25"))
    }

    /// The next three words, as x, y and z.
    pub fn point(&mut self) -> Result<[f64; 3], Cause> {
        Ok([self.real()?, self.real()?, self.real()?])
    }

    pub fn unexpected(&self, word: Word, expected: &str) -> Cause {
        match word.0 {
            [] => self.fault(format_args!("it ends where {expected} should be")),
            _ => self.fault(format_args!("expected {expected}, not \"{word}\"")),
        }
    }

    pub fn fault(&self, reason: impl Display) -> Cause {
        Cause::corrupt(format_args!("line {}: {reason}", self.number))
    }

    /// The same line, with other text to read.
    pub fn with<'b>(&self, rest: &'b [u8]) -> Line<'b> {
        Line { rest, number: self.number }
    }
}

impl<'a> Iterator for Line<'a> {
    type Item = Word<'a>;

    fn next(&mut self) -> Option<Word<'a>> {
        let text = &self.rest[self.rest.iter().position(|byte| !is_space(byte))?..];
        let (word, rest) = text.split_at(text.iter().position(is_space).unwrap_or(text.len()));
        self.rest = rest;
        Some(Word(word))
    }
}

/// It equals a string in either case.
#[derive(Clone, Copy)]
pub(crate) struct Word<'a>(pub &'a [u8]);

impl Word<'_> {
    pub fn is_any(self, names: &[&str]) -> bool {
        names.iter().any(|&name| self == name)
    }

    pub fn parse<T: FromStr>(self) -> Option<T> {
        str::from_utf8(self.0).ok()?.parse().ok()
    }

    /// Exporters that follow the user's locale write 1,25. But 1,250 could be either of two numbers.
    fn with_decimal_comma(self) -> Option<f64> {
        let (whole, fraction) = str::from_utf8(self.0).ok()?.split_once(',')?;
        let may_be_thousands = fraction.len() == 3 && !whole.trim_start_matches('-').starts_with('0');
        format!("{whole}.{fraction}").parse().ok().filter(|_| !may_be_thousands)
    }
}

impl PartialEq<&str> for Word<'_> {
    fn eq(&self, name: &&str) -> bool {
        self.0.eq_ignore_ascii_case(name.as_bytes())
    }
}

impl Display for Word<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0[..self.0.len().min(SHOWN_BYTES)].escape_ascii().fmt(out)
    }
}
