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

impl Command {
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
