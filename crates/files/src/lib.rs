//! Files for [`houghly`]: images, video, meshes and point clouds in; tables, edge maps and overlays out.
//!
//! ```no_run
//! use houghly::{Device, Engine, LineOptions};
//! use houghly_files::{Overlay, read_grey};
//!
//! let picture = read_grey("street.jpg".as_ref())?;
//! let lines = Engine::new(Device::Auto)?.lines(picture.scene(), &LineOptions::default())?;
//! let mut overlay = Overlay::new(&picture.image())?;
//! overlay.draw_lines(&lines);
//! overlay.into_raster().save("street-lines.png".as_ref())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]
#![cfg_attr(not(test), warn(clippy::disallowed_methods))]

mod accumulator;
mod atomic;
mod cloud;
mod cuts;
mod error;
mod geo;
mod held;
mod mesh;
mod overlay;
mod picture;
mod plan;
mod posed;
mod raster;
mod read;
mod samples;
pub mod shape;
mod signature;
mod table;
mod text;
mod tiled;
mod video;
mod windowed;
mod words;

pub use accumulator::draw_accumulator;
pub use cloud::{Cloud, CloudOptions, looks_like_cloud, read_cloud, read_cloud_from, write_labels};
pub use cuts::find_cuts;
pub use error::{Cause, Error};
pub use geo::{GeoTags, Georeference};
pub use mesh::read_mesh;
pub use overlay::{Overlay, parse_colour};
pub use picture::Picture;
pub use plan::{Finding, Plan, Verdict};
pub use posed::Posed;
pub use raster::Raster;
pub use read::{Pages, Selection, Sheet, Source, looks_like_image, read, read_grey, read_pages, read_rgb};
pub use samples::Samples;
pub use shape::{Polyline, Shape, Value};
pub use table::{Record, Table, TableFormat};
pub use tiled::TiledTiff;
pub use video::{Frame, Media, Video, looks_like_video};
pub use windowed::SheetScene;

// For the command alone.
#[doc(hidden)]
pub use {
    atomic::{AtomicFile, is_read_only},
    cloud::LABELS_HEADING,
    signature::is_signed,
    table::{TableState, label_of, starts_a_table},
    text::{path_text, printable},
};
