//! The one list of detectors, from which the command and Python are built.

pub use crate::declaration::{Detector, ExtraImage, Help, ImageDetector, Input, Tiled};
use crate::detectors::{
    circles, contours, cuts, ellipses, iris, lines, lines3d, models, outlines, segments, templates,
};
pub use crate::options::{Editor, Kind, Options, Setting, Value};
pub use crate::ranges::Span;
use crate::rows::fields;
pub use crate::rows::{Cell, FieldLayout, Fields, Polyline, Row, Scalar, ring, significant};
use crate::stages::edges::EdgeOptions;
pub use crate::synonyms::instead_of;

/// Something that is done for each detector.
pub trait Visitor {
    /// For one whose subcommand and function follow from its declaration.
    fn image_detector<D: ImageDetector>(&mut self) {
        self.detector::<D>();
    }

    /// For one that needs a reader or a constructor of its own.
    fn detector<D: Detector>(&mut self) {}
}

/// Shows every detector to `visitor`. Each goes by the type of its options.
pub fn visit(visitor: &mut impl Visitor) {
    visitor.detector::<EdgeOptions>();
    visitor.image_detector::<contours::ContourOptions>();
    visitor.image_detector::<lines::LineOptions>();
    visitor.image_detector::<segments::SegmentOptions>();
    visitor.image_detector::<circles::CircleOptions>();
    visitor.image_detector::<ellipses::EllipseOptions>();
    visitor.image_detector::<iris::IrisOptions>();
    visitor.detector::<templates::MatchOptions>();
    visitor.detector::<outlines::OutlineOptions>();
    visitor.detector::<models::PoseOptions>();
    visitor.detector::<cuts::CutOptions>();
    visitor.detector::<lines3d::Line3dOptions>();
}

/// An edge map's one row in a table.
#[derive(Clone, Copy)]
pub struct EdgeCount {
    pub edge_pixels: i64,
}

fields!(EdgeCount { edge_pixels });

impl Row for EdgeCount {}

/// Edges are a stage, which knows nothing of declarations.
impl Detector for EdgeOptions {
    const NAME: &str = "edges";
    type Options = Self;
    type Row = EdgeCount;
}

#[test]
fn every_option_has_one_name_and_takes_its_default_back() {
    struct Check;

    impl Visitor for Check {
        fn detector<D: Detector>(&mut self) {
            let (defaults, mut options) = (D::Options::defaults(), D::Options::default());
            let names = std::collections::HashSet::<_>::from_iter(defaults.iter().map(|setting| setting.name));
            assert_eq!(names.len(), defaults.len(), "{}", D::NAME);
            assert!(defaults.iter().all(|setting| !setting.help.contains("](")), "{} has a link in its help", D::NAME);
            options.edit(&mut |setting| setting.value);
            assert_eq!(options.check(), Ok(()));
        }
    }

    visit(&mut Check);
}
