//! The subcommands, a file each.

mod circles;
mod cuts;
mod devices;
mod edges;
mod iris;
mod lines;
mod lines3d;
mod matches;
mod pose;
mod segments;

use clap::Subcommand;
use houghly_files::Shape;

use crate::args::WritingArgs;
use crate::failure::Failure;

#[derive(Subcommand)]
pub enum Command {
    Edges(edges::Edges),
    Lines(lines::Lines),
    Segments(segments::Segments),
    Circles(circles::Circles),
    Iris(iris::Iris),
    Match(matches::Matches),
    Pose(pose::Pose),
    Cuts(cuts::Cuts),
    Lines3d(lines3d::Lines3d),
    /// List the CPU and the GPUs that can be used
    Devices,
}

/// The fields of every table that a subcommand writes.
pub const TABLE_FIELDS: &[&[&str]] = &[
    edges::Summary::FIELDS,
    houghly::Line::FIELDS,
    houghly::Segment::FIELDS,
    houghly::Circle::FIELDS,
    houghly::Iris::FIELDS,
    matches::Row::FIELDS,
    houghly_files::Posed::FIELDS,
    houghly::Cut::FIELDS,
    houghly::Motion::FIELDS,
    houghly::Line3d::FIELDS,
];

impl Command {
    pub fn writing(&mut self) -> Option<&mut WritingArgs> {
        Some(match self {
            Self::Edges(edges::Edges { common, .. })
            | Self::Lines(lines::Lines { common, .. })
            | Self::Segments(segments::Segments { common, .. })
            | Self::Circles(circles::Circles { common, .. })
            | Self::Iris(iris::Iris { common, .. })
            | Self::Match(matches::Matches { common, .. })
            | Self::Pose(pose::Pose { common, .. }) => &mut common.writing,
            Self::Cuts(cuts::Cuts { writing, .. }) | Self::Lines3d(lines3d::Lines3d { writing, .. }) => writing,
            Self::Devices => return None,
        })
    }

    pub fn run(&self) -> Result<(), Failure> {
        match self {
            Self::Edges(edges) => edges.run(),
            Self::Lines(lines) => lines.run(),
            Self::Segments(segments) => segments.run(),
            Self::Circles(circles) => circles.run(),
            Self::Iris(iris) => iris.run(),
            Self::Match(matches) => matches.run(),
            Self::Pose(pose) => pose.run(),
            Self::Cuts(cuts) => cuts.run(),
            Self::Lines3d(lines3d) => lines3d.run(),
            Self::Devices => devices::run(),
        }
    }
}
