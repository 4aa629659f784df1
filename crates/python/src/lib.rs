//! `houghly._native`, the module behind the Python package.
//!
//! Every image function takes one image, a list or a stack, and follows one path: [`call`] lines the arguments up by
//! item, [`array`] borrows the pixels, the library runs without the GIL, and the results become arrays.
//! The functions of image detectors are made from the library's registry, by [`registered`].

#![warn(clippy::disallowed_methods)]

mod accumulator;
mod advice;
mod arguments;
mod array;
mod axes;
mod call;
mod columns;
mod cuts;
mod cv2;
mod declarations;
mod devices;
mod dlpack;
mod draw;
mod edges;
mod edges_seen;
mod error;
mod folders;
mod generated;
mod geometry;
mod help;
mod interrupt;
mod lines3d;
mod maps;
mod masked;
mod measure;
mod model;
mod options;
mod outlines;
mod output;
mod overlap;
mod plan;
mod read;
mod records;
mod registered;
mod search;
mod shapes;
mod streams;
mod style;
mod template;
mod unwrap;
mod upload;
mod view;
mod windows;

use pyo3::prelude::*;

#[pymodule(gil_used = true)]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    use crate::error::{OUT_OF_MEMORY, out_of_memory_type};

    #[pymodule_export]
    use crate::{
        accumulator::accumulator,
        cuts::cuts,
        cv2::{canny, hough_lines, hough_lines_with_accumulator},
        declarations::{check_options, declarations, other_options},
        devices::{DeviceInfo, devices, release_memory, set_threads},
        dlpack::GpuArray,
        draw::{draw, draw_accumulator},
        edges::edges,
        edges_seen::edges_seen,
        error::Error,
        folders::search_folder,
        geometry::{angle, crossing, distance},
        lines3d::lines3d,
        measure::measure,
        model::{Model, PoseMap},
        outlines::Outlines,
        plan::Plan,
        read::{page_count, read},
        template::{Template, find_each},
        unwrap::unwrap_iris,
        upload::upload,
        windows::Windows,
    };

    /// Runs the `houghly` command and returns its exit status. `args` starts with the program's name.
    #[pyfunction]
    fn run_command(py: Python<'_>, args: Vec<OsString>) -> u8 {
        py.detach(|| houghly_cli::run(args))
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        let py = module.py();
        for attribute in ["index", "partial"] {
            py.get_type::<Error>().setattr(attribute, py.None())?;
        }
        crate::registered::add_functions(module)?;
        module.setattr(OUT_OF_MEMORY, out_of_memory_type(py)?)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
