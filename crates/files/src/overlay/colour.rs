//! Colours as people name them.

/// The red, green and blue of a colour as CSS writes it, such as `red` or `#ff8800`, or of `255,136,0`.
pub fn parse_colour(text: &str) -> Option<[u8; 3]> {
    let levels = text.split(',').map(|level| level.trim().parse().ok()).collect::<Option<Vec<u8>>>();
    match levels {
        Some(levels) => levels.try_into().ok(),
        None => csscolorparser::parse(text).ok()?.to_rgba8().first_chunk().copied(),
    }
}
