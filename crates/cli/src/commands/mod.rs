//! The subcommands: one for each image detector of the registry, and those that read or prepare something else.

mod cuts;
mod devices;
mod edges;
mod lines3d;
mod matches;
mod measure;
mod pose;
mod registered;

use std::sync::LazyLock;

use clap::{ArgMatches, Args, Command, FromArgMatches};
use houghly::registry::{self, Detector, ImageDetector, Visitor};
use houghly_files::Shape;

use crate::args::WritingArgs;
use crate::failure::Failure;

pub struct Subcommand {
    pub command: Command,
    /// Takes the subcommand's name and arguments.
    pub run: fn(&str, &ArgMatches) -> Result<(), Failure>,
}

/// A subcommand with arguments of its own.
trait Run: Args {
    fn writing(&mut self) -> &mut WritingArgs;

    fn run(&self) -> Result<(), Failure>;

    fn named(name: &'static str) -> Subcommand {
        let run = |name: &str, given: &ArgMatches| {
            let mut arguments: Self = parsed(given);
            arguments.writing().record(name, given);
            arguments.run()
        };
        Subcommand { command: Self::augment_args(Command::new(name)), run }
    }
}

fn parsed<A: FromArgMatches>(given: &ArgMatches) -> A {
    A::from_arg_matches(given).expect("the subcommand has these arguments")
}

/// In the order of `--help`.
pub fn all() -> Vec<Subcommand> {
    struct List(Vec<Subcommand>);

    impl Visitor for List {
        fn image_detector<D: ImageDetector>(&mut self) {
            self.0.push(registered::subcommand::<D>());
        }
    }

    let mut list = List(vec![edges::Edges::named("edges")]);
    registry::visit(&mut list);
    list.0.extend([
        matches::Matches::named("match"),
        measure::Measure::named("measure"),
        pose::Pose::named("pose"),
        cuts::Cuts::named("cuts"),
        lines3d::Lines3d::named("lines3d"),
        Subcommand {
            command: Command::new("devices").about("List the CPU and the GPUs that can be used"),
            run: |_, _| devices::run(),
        },
    ]);
    list.0
}

/// The fields of every table that a subcommand writes.
pub static TABLE_FIELDS: &LazyLock<Vec<&[&str]>> = {
    struct List(Vec<&'static [&'static str]>);

    impl Visitor for List {
        fn detector<D: Detector>(&mut self) {
            self.0.push(D::Row::FIELDS);
        }
    }

    static FIELDS: LazyLock<Vec<&[&str]>> = LazyLock::new(|| {
        let mut list = List(vec![matches::Row::FIELDS, houghly::Motion::FIELDS, houghly_files::Finding::FIELDS]);
        registry::visit(&mut list);
        list.0
    });
    &FIELDS
};

#[test]
fn the_arguments_of_each_subcommand_fit_together() {
    all().into_iter().for_each(|subcommand| subcommand.command.debug_assert());
}
