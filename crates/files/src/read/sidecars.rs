//! The files that GDAL keeps beside a raster, named after it: `a.tif.msk`, `a.tif.ovr` and `a.tif.aux.xml`.

use std::fs;
use std::path::{Path, PathBuf};

use houghly::Region;

use super::content::Content;
use super::tiff::Mask;
use crate::geo::AuxPlace;
use crate::{Cause, Error, Picture};

/// Those that are TIFFs themselves.
const IMAGE_EXTENSIONS: [&str; 2] = ["msk", "ovr"];

/// Whether a file is the mask or the overviews of a raster beside it.
pub(super) fn is_sidecar(path: &Path) -> bool {
    let has = |extension| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension));
    IMAGE_EXTENSIONS.into_iter().any(has) && path.with_extension("").is_file()
}

/// For inputs, among which a shell's `*` puts sidecars too.
pub(crate) fn check_is_no_sidecar(path: &Path) -> Result<(), Error> {
    if !is_sidecar(path) {
        return Ok(());
    }
    let raster = path.file_stem().unwrap_or_default().display();
    Err(Error::read(path, Cause::Unsupported(format!("it is the mask or the overviews of {raster}, not an image"))))
}

/// What they say of the missing pixels and the place of a file's first page.
#[derive(Debug, Default)]
pub(super) struct Sidecars {
    mask: Option<(Content, Mask)>,
    /// It takes the place of the raster's own.
    pub no_data: Option<f64>,
    pub place: AuxPlace,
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
        let aux = |path: PathBuf| read_aux(&path).map_err(|cause| blaming(&path, cause));
        let (no_data, place) = find("aux.xml").map(aux).transpose()?.unwrap_or_default();
        Ok(Self { mask: find("msk").map(mask).transpose()?, no_data, place })
    }

    /// Hides what the mask does, in an area that has not been turned upright.
    pub fn hide(&self, picture: &mut Picture, area: Region, band: Option<usize>) -> Result<(), Cause> {
        let Some((content, mask)) = &self.mask else { return Ok(()) };
        mask.hide(content, picture, area, band).map_err(|cause| blaming(content.name(), cause))
    }
}

fn read_aux(path: &Path) -> Result<(Option<f64>, AuxPlace), Cause> {
    let bytes = fs::read(path)?;
    let xml = String::from_utf8_lossy(&bytes);
    let place = AuxPlace::new(texts(&xml, "<GeoTransform").next(), texts(&xml, "<SRS").next());
    Ok((no_data_in(&xml)?, place.map_err(Cause::corrupt)?))
}

/// The text of each element that begins with `start`.
fn texts<'a>(xml: &'a str, start: &'a str) -> impl Iterator<Item = &'a str> {
    xml.split(start).skip(1).map(|element| element.split(['>', '<']).nth(1).unwrap_or_default().trim())
}

/// The level in the `NoDataValue` elements, of which each band may have one.
fn no_data_in(xml: &str) -> Result<Option<f64>, Cause> {
    let level = |text: &str| text.parse().map_err(|_| Cause::corrupt("its NoDataValue is not a number"));
    let levels: Vec<f64> = texts(xml, "<NoDataValue").map(level).collect::<Result<_, _>>()?;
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
