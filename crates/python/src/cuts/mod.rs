//! `houghly.cuts`.

mod frames;

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use houghly::{CutOptions, Engine, Footage, Image};
use houghly_files::{Video, find_cuts};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString};

use self::frames::Frames;
use crate::array::Loans;
use crate::call::Call;
use crate::error::{Error, error, invalid};
use crate::generated::{keywords, option_help};
use crate::interrupt::detach;
use crate::options::{ItemOptions, parse};
use crate::records::{converted, structured};

#[doc = concat!("cuts(video, *, fps=None, ", keywords!(CutOptions), ", mask=None, axes=None, device=None)\n--\n")]
/// Find the cuts, fades, dissolves and wipes of a video, in time order. Pans, turns, zooms and flashes are not edits.
///
/// The video is streamed, so it may be of any length.
///
/// Args:
///     video: The path of a video file, or its frames: an array of shape (N, H, W) or (N, H, W, channels), or any
///         iterable of images. Files other than Y4M need the `ffmpeg` program.
///     fps: Frames per second, for frames that are not from a file. The default is 1, so times count frames.
#[doc = option_help!(CutOptions)]
///     mask: (H, W), non-zero where to look in every frame.
///     axes, device: As for `edges`.
///
/// Returns:
///     A structured array with the fields first and last (frames, from 0; a cut has both at the new shot's first
///     frame), start_s, end_s, kind ("cut", "fade_in", "fade_out", "dissolve" or "wipe") and score. With
///     `motion=True`, a pair: that array, and one with a row for each frame but the first: frame, time_s, dx, dy,
///     angle_deg, scale and score.
///
/// Raises:
///     Error: For a damaged file or a bad frame, its `partial` is the result for the frames before.
///
/// >>> rng = np.random.default_rng(0)
/// >>> shots = [np.kron(rng.integers(256, size=(9, 12), dtype=np.uint8), np.ones((10, 10), np.uint8)) for _ in "ab"]
/// >>> houghly.cuts([shots[0]] * 20 + [shots[1]] * 20, fps=25)[["first", "start_s", "kind"]].tolist()
/// [(20, 0.8, 'cut')]
#[pyfunction]
#[pyo3(signature = (video, *, fps=None, **keywords), text_signature = None)]
pub fn cuts<'py>(
    video: &Bound<'py, PyAny>,
    fps: Option<&Bound<'py, PyAny>>,
    keywords: Option<&Bound<'py, PyDict>>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = video.py();
    let mut call = Call::single(py, "cuts", &[], keywords)?;
    call.take_axes()?;
    let (masks, loans) = (call.take("mask"), Loans::default());
    let mask = (!masks.is_none()).then(|| loans.array("mask", &masks)).transpose()?;
    let options = ItemOptions::take(&call, CutOptions::default())?.get(0)?;
    options.check().map_err(error)?;

    let engine = call.engine;
    let (footage, ending) = match (path_in(video)?, fps) {
        (Some(_), _) if call.axes.is_some() => return Err(invalid("axes", "it describes arrays, not a file")),
        (Some(path), None) => {
            let mask = mask.map(|mask| loans.image_of("mask", mask.one_image("mask", None)?)).transpose()?;
            detach(py, || search_file(engine, &path, &options, mask))??
        }
        (Some(_), Some(_)) => return Err(invalid("fps", "a file has its own timestamps")),
        (None, fps) => {
            let fps = fps.map_or(Ok(1.0), |fps| parse("fps", fps))?;
            Frames::new(video, call.axes, fps, mask)?.search(engine, &options)?
        }
    };
    // A terminal's Ctrl-C stops ffmpeg too, and must not pass for a damaged file.
    py.check_signals()?;
    let edits = converted(py, &footage.cuts)?;
    let result = if options.motion { (edits, structured(py, footage.motions)?).into_bound_py_any(py)? } else { edits };
    match ending {
        Ok(()) => Ok(result),
        Err(failure) if failure.is_instance_of::<Error>(py) => {
            failure.value(py).setattr("partial", result)?;
            Err(failure)
        }
        Err(failure) => Err(failure),
    }
}

/// What was found in a video, and whether it was read to its end.
type Searched = (Footage, PyResult<()>);

pub fn path_in(video: &Bound<'_, PyAny>) -> PyResult<Option<PathBuf>> {
    let is_text = video.is_instance_of::<PyString>() || video.is_instance_of::<PyBytes>();
    let is_path = is_text || video.hasattr("__fspath__")?;
    is_path.then(|| video.py().import("os")?.call_method1("fsdecode", (video,))?.extract()).transpose()
}

fn search_file(engine: &Engine, path: &Path, options: &CutOptions, mask: Option<Image<'_>>) -> PyResult<Searched> {
    let video = Video::open(path).map_err(error)?;
    let mut footage = Footage::default();
    let ending = find_cuts(engine, video, options, mask, |found, _| {
        footage.append(found);
        ControlFlow::Continue(())
    });
    Ok((footage, ending.map_err(error)))
}
