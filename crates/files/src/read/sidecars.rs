//! The files that GDAL keeps beside a raster, named after it: `a.tif.msk`, `a.tif.ovr` and `a.tif.aux.xml`.

use std::fs;
use std::path::{Path, PathBuf};

use houghly::Region;

use super::content::Content;
use super::tiff::Mask;
use crate::{Cause, Picture};

/// Those that are TIFFs themselves.
const IMAGE_EXTENSIONS: [&str; 2] = ["msk", "ovr"];

/// Whether a file is the mask or the overviews of a raster beside it.
pub(super) fn is_sidecar(path: &Path) -> bool {
    let has = |extension| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    IMAGE_EXTENSIONS.into_iter().any(has) && path.with_extension("").is_file()
}

/// What they say of the missing pixels of a file's first page.
#[derive(Debug, Default)]
pub(super) struct Sidecars {
    mask: Option<(Content, Mask)>,
    /// It takes the place of the raster's own.
    pub no_data: Option<f64>,
}

impl Sidecars {
    /// For a raster of some size, as it is stored. A stream has none.
    pub fn beside(content: &Content, size: (usize, usize)) -> Result<Self, Cause> {
        let find = |extension: &str| {
            let raster = content.path()?;
            let paths = [extension, &extension.to_uppercase()].map(|extension| raster.with_added_extension(extension));
            paths.into_iter().find(|path| path.is_file())
        };
        let mask = |path: PathBuf| {
            let opened = Content::at(&path).and_then(|content| Ok((Mask::first_of(&content, size)?, content)));
            opened.map(|(mask, content)| (content, mask)).map_err(|cause| blaming(&path, cause))
        };
        let no_data = |path: PathBuf| no_data_in(&path).map_err(|cause| blaming(&path, cause));
        Ok(Self {
            mask: find("msk").map(mask).transpose()?,
            no_data: find("aux.xml").map(no_data).transpose()?.flatten(),
        })
    }

    /// Hides what the mask does, in an area that has not been turned upright.
    pub fn hide(&self, picture: &mut Picture, area: Region, band: Option<usize>) -> Result<(), Cause> {
        let Some((content, mask)) = &self.mask else { return Ok(()) };
        mask.hide(content, picture, area, band).map_err(|cause| blaming(content.name(), cause))
    }
}

/// The level in the `NoDataValue` elements, of which each band may have one.
fn no_data_in(path: &Path) -> Result<Option<f64>, Cause> {
    let level = |element: &str| {
        let text = element.split(['>', '<']).nth(1).unwrap_or_default();
        text.trim().parse().map_err(|_| Cause::corrupt("its NoDataValue is not a number"))
    };
    let bytes = fs::read(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let levels: Vec<f64> = text.split("<NoDataValue").skip(1).map(level).collect::<Result<_, _>>()?;
    if levels.iter().any(|level| level.total_cmp(&levels[0]).is_ne()) {
        return Err(Cause::Unsupported("bands with different no-data levels are not supported".into()));
    }
    Ok(levels.first().copied())
}

fn blaming(sidecar: &Path, cause: Cause) -> Cause {
    match cause {
        Cause::OutOfMemory => cause,
        _ => Cause::Unsupported(format!("{} beside it: {cause}", sidecar.file_name().unwrap_or_default().display())),
    }
}
