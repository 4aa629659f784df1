//! The library's registry as data, for `houghly.ray` and for the program that writes the stubs.

use houghly::registry::{self, Detector, ImageDetector, Input, Options, Visitor};
use houghly::{ModelOptions, TemplateOptions, UnwrapOptions};
use numpy::PyArrayDescr;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::error::{error, invalid};
use crate::help::OptionSet;
use crate::lines3d::cloud_options;
use crate::options::from_keywords;
use crate::records::dtype_of;

#[derive(IntoPyObject)]
pub struct Declaration {
    name: &'static str,
    reads: &'static str,
    is_prepared: bool,
    options: OptionSet,
    /// Whether its function is made from its declaration.
    is_generated: bool,
    takes_edge_maps: bool,
    is_tiled: bool,
}

impl Declaration {
    fn of<D: Detector>() -> Self {
        Self {
            name: D::NAME,
            reads: match D::INPUT {
                Input::Images => "images",
                Input::Videos => "videos",
                Input::Clouds => "clouds",
            },
            is_prepared: D::IS_PREPARED,
            options: OptionSet::of::<D::Options>(),
            is_generated: false,
            takes_edge_maps: false,
            is_tiled: false,
        }
    }
}

/// A dict for each detector.
#[pyfunction]
pub fn declarations() -> Vec<Declaration> {
    struct List(Vec<Declaration>);

    impl Visitor for List {
        fn image_detector<D: ImageDetector>(&mut self) {
            let (takes_edge_maps, is_tiled) = (D::TAKES_EDGE_MAPS, D::is_tiled());
            self.0.push(Declaration { is_generated: true, takes_edge_maps, is_tiled, ..Declaration::of::<D>() });
        }

        fn detector<D: Detector>(&mut self) {
            self.0.push(Declaration::of::<D>());
        }
    }

    let mut list = List(Vec::new());
    registry::visit(&mut list);
    list.0
}

/// The structs of options that are not those of a search.
#[pyfunction]
pub fn other_options() -> Vec<OptionSet> {
    vec![
        OptionSet::of::<TemplateOptions>(),
        OptionSet::of::<ModelOptions>(),
        OptionSet::of::<UnwrapOptions>(),
        OptionSet::of::<houghly::MeasureOptions>(),
    ]
}

/// Checks the options of the detector of this name, and gives the dtype of its rows.
#[pyfunction]
pub fn check_options<'py>(name: &str, options: &Bound<'py, PyDict>) -> PyResult<Bound<'py, PyArrayDescr>> {
    struct Check<'a, 'py>(&'a str, Bound<'py, PyDict>, PyResult<Bound<'py, PyArrayDescr>>);

    impl Visitor for Check<'_, '_> {
        fn detector<D: Detector>(&mut self) {
            if D::NAME == self.0 {
                self.2 = check::<D>(&self.1).map(|()| dtype_of::<D::Row>(self.1.py()));
            }
        }
    }

    let mut check = Check(name, options.copy()?, Err(invalid("detector", format_args!("there is no {name:?}"))));
    registry::visit(&mut check);
    check.2
}

fn check<D: Detector>(options: &Bound<'_, PyDict>) -> PyResult<()> {
    if D::INPUT == Input::Clouds {
        let take = |keyword| options.call_method1("pop", (keyword, options.py().None()));
        cloud_options(&take("classes")?, &take("columns")?)?;
    }
    from_keywords::<D::Options>(if D::IS_PREPARED { "find" } else { D::NAME }, options)?.check().map_err(error)
}
