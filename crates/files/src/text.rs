//! File names as text. A name may hold any bytes, and must not act on whatever shows it.

use std::ffi::OsStr;

/// A path as a string, with each byte that is not UTF-8 spelled `\xNN` so that names stay distinct.
pub fn path_text(path: impl AsRef<OsStr>) -> String {
    let mut text = String::new();
    for chunk in path.as_ref().as_encoded_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    text
}

/// Like [`path_text`], and also spells out the characters that a terminal would obey.
pub fn printable(text: impl AsRef<OsStr>) -> String {
    let mut shown = String::new();
    for letter in path_text(text).chars() {
        let reorders_text = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if letter.is_control() || reorders_text {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    shown
}
