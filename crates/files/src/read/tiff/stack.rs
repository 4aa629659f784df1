//! Stacks that have one directory: it describes the first plane, and the others follow that in the file.
//!
//! ImageJ saves every stack over 4 GB so, MetaMorph every STK file, and tifffile when it is asked to truncate.

use serde::Deserialize;
use tiff::tags::Tag;

use super::directory::Tags;
use super::grid::Grid;
use super::unsupported;
use crate::Cause;

/// MetaMorph's table of planes, which counts them.
const UIC2: Tag = Tag::Unknown(33629);

/// Each plane takes a few bytes of memory while the file is open.
const MAX_PLANES: u64 = 1 << 24;

/// What tifffile writes as the description.
#[derive(Deserialize)]
struct Shaped {
    shape: Vec<u64>,
    truncated: bool,
}

/// How many planes there are, given a file's only page and the offset of its directory.
pub(super) fn planes(tags: &mut Tags, directory: u64, file_length: u64) -> Result<u64, Cause> {
    let (listed, description) = (tags.length(UIC2), tags.text(Tag::ImageDescription).unwrap_or_default());
    let shaped = serde_json::from_str(&description).ok().filter(|shaped: &Shaped| shaped.truncated);
    let stated = imagej_images(&description).unwrap_or(listed);
    if shaped.is_none() && stated < 2 {
        return Ok(1);
    }
    let grid = Grid::new(tags, file_length)?;
    let samples = grid.size.0 as u64 * grid.size.1 as u64 * grid.bands as u64;
    let planes = shaped.map_or(stated, |shaped| shaped.shape.into_iter().fold(1, u64::saturating_mul) / samples);
    let Some(first) = grid.contiguous_bytes() else {
        // Only MetaMorph compresses such a stack. Otherwise this is one plane that has kept the stack's description.
        return if listed > 1 { Err(unsupported("a compressed MetaMorph stack")) } else { Ok(1) };
    };
    let end = (first.end - first.start).saturating_mul(planes).saturating_add(first.start);
    // So it is if the file ends with that plane, give or take a byte of padding, or goes on with its directory.
    // Only MetaMorph puts a stack's directory last.
    let is_alone = file_length <= first.end + 1 || (directory >= first.end && (listed < 2 || directory < end));
    if planes < 2 || is_alone {
        Ok(1)
    } else if end > file_length {
        Err(Cause::corrupt(format_args!("it is too short for the {planes} planes that its header claims")))
    } else {
        Cause::check_size("the stack", planes, MAX_PLANES, "planes").map(|()| planes)
    }
}

fn imagej_images(description: &str) -> Option<u64> {
    description.strip_prefix("ImageJ=")?.lines().find_map(|line| line.strip_prefix("images="))?.trim().parse().ok()
}
