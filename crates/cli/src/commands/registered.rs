//! The subcommand of any detector that needs only an image and its options.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use clap::{Arg, ArgMatches, Args, Command, value_parser};
use houghly::registry::{ExtraImage, Help, ImageDetector, Options};
use houghly::{Accumulator, Engine, Scene};
use houghly_files::Raster;

use super::Subcommand;
use crate::args::{CommonArgs, SearchArgs, needing_an_image};
use crate::detector::{Detection, Detector, Found};
use crate::failure::{Failure, tell};
use crate::job;
use crate::options::OptionArgs;
use crate::windows::{Large, WindowArgs, Windowed, parse_side};

const EXTRA_IMAGE: &str = "extra_image";
const EDGES_SEEN: &str = "edges_seen";
const TILE: &str = "tile";

pub fn subcommand<D: ImageDetector>() -> Subcommand {
    Subcommand { command: command::<D>(), run: run::<D> }
}

fn command<D: ImageDetector>() -> Command {
    let mut command = SearchArgs::augment_args(CommonArgs::augment_args(Command::new(D::NAME)));
    command = OptionArgs::<D::Options>::augment_args(command);
    command = if D::TAKES_EDGE_MAPS {
        // The sensitivity also sets which shapes are admitted, so it bears on a map too.
        let of_edges = D::Options::defaults()
            .into_iter()
            .filter(|setting| setting.group == Some("edges") && setting.name != "sensitivity");
        command.mut_arg("edges", |edges| edges.conflicts_with_all(of_edges.map(|setting| setting.name)))
    } else {
        command.mut_arg("edges", needing_an_image)
    };
    if let Some((option, help)) = D::EXTRA_IMAGE {
        let path = image_path(EXTRA_IMAGE, option, help);
        command = OptionArgs::<D::ExtraOptions>::augment_args(command.arg(path));
        for setting in D::ExtraOptions::defaults() {
            command = command.mut_arg(setting.name, |argument| argument.requires(EXTRA_IMAGE).help_heading(None));
        }
    }
    if D::EDGES_SEEN.is_some() {
        let others = ["edges"].into_iter().chain(D::EXTRA_IMAGE.map(|_| EXTRA_IMAGE));
        let help = "Draw the edges that the search works from, to see why it missed something";
        let path = image_path(EDGES_SEEN, "--edges-seen", help);
        command = command.arg(path.conflicts_with_all(others.chain(D::is_tiled().then(side_argument::<D>))));
    }
    if D::is_tiled() && D::IS_SEAMLESS {
        command = WindowArgs::augment_args(command);
    } else if D::is_tiled() {
        let help =
            format!("Find the {} of each tile of this many pixels a side, in the whole image's coordinates", D::NAME);
        command = command.arg(Arg::new(TILE).long(TILE).value_name("PIXELS").value_parser(parse_side).help(help));
    }
    if D::is_tiled() && D::EXTRA_IMAGE.is_some() {
        command = command.mut_arg(side_argument::<D>(), |side| side.conflicts_with(EXTRA_IMAGE));
    }
    let Help { summary, details, command_examples, .. } = D::HELP;
    let examples = String::from_iter(command_examples.iter().map(|line| format!("  houghly {} {line}\n", D::NAME)));
    command.about(summary).after_help(format!("Examples:\n{examples}\n{details}"))
}

/// An option that asks for an image of each input.
fn image_path(id: &'static str, option: &'static str, help: &str) -> Arg {
    Arg::new(id)
        .long(option.trim_start_matches('-'))
        .value_name("PATH")
        .value_parser(value_parser!(PathBuf))
        .help(format!("{help}: into a folder, or an image file for a single input"))
}

fn side_argument<D: ImageDetector>() -> &'static str {
    if D::IS_SEAMLESS { "window" } else { TILE }
}

fn run<D: ImageDetector>(name: &str, given: &ArgMatches) -> Result<(), Failure> {
    let mut common: CommonArgs = super::parsed(given);
    common.writing.record(name, given);
    let extra_image = D::EXTRA_IMAGE.and_then(|(option, _)| Some((option, given.get_one::<PathBuf>(EXTRA_IMAGE)?)));
    let edges_seen = D::EDGES_SEEN.and_then(|_| Some(("--edges-seen", given.get_one::<PathBuf>(EDGES_SEEN)?)));
    let search = Search::<D> {
        shows_edges: edges_seen.is_some(),
        arguments: super::parsed(given),
        options: options(given),
        extra_options: extra_image.map(|_| options(given)),
        without_extra_image: AtomicUsize::new(0),
        side: D::is_tiled().then(|| given.get_one(side_argument::<D>()).copied()).flatten(),
    };
    let rasters = extra_image.or(edges_seen).map(|(option, path)| (option, path.as_path()));
    let outcome = job::run(&search, &common, search.arguments.output.as_deref(), rasters);
    if let (Some((option, _)), count @ 1..) = (extra_image, search.without_extra_image.into_inner()) {
        tell(format_args!("{option}: {count} of the images showed no {}, so nothing is written for them", D::NAME));
    }
    outcome
}

fn options<O: Options>(given: &ArgMatches) -> O {
    super::parsed::<OptionArgs<O>>(given).0
}

struct Search<D: ImageDetector> {
    arguments: SearchArgs,
    options: D::Options,
    /// None unless the extra image is wanted.
    extra_options: Option<D::ExtraOptions>,
    without_extra_image: AtomicUsize,
    shows_edges: bool,
    side: Option<usize>,
}

impl<D: ImageDetector> Detector for Search<D> {
    type Shape = D::Row;

    fn check(&self) -> Result<(), houghly::Error> {
        self.options.check().and(self.extra_options.iter().try_for_each(Options::check))
    }

    fn takes_edge_maps(&self) -> bool {
        self.arguments.edges
    }

    fn windowed(&self) -> Option<&dyn Windowed<D::Row>> {
        let is_automatic = D::IS_SEAMLESS && !self.has_large_results();
        (D::is_tiled() && (is_automatic || self.side.is_some())).then_some(self)
    }

    fn detect(&self, engine: &Engine, scenes: &[Scene]) -> Vec<Detection<D::Row>> {
        let jobs = self.arguments.jobs(scenes, self.options);
        let found = |(shapes, job @ (scene, options)): (houghly::Result<Vec<D::Row>>, &_)| {
            let shapes = shapes?;
            if let Some(edges_seen) = D::EDGES_SEEN.filter(|_| self.shows_edges) {
                let map = edges_seen(engine, *scene, options)?;
                let (width, height) = (map.width(), map.height());
                return Ok(Found { shapes, raster: Some(Raster::grey(map.into(), width, height)) });
            }
            let image = self.extra_options.map_or(Ok(None), |extra| D::extra_image(engine, job, &shapes, &extra))?;
            self.without_extra_image.fetch_add(image.is_none().into(), Relaxed);
            Ok(Found { shapes, raster: image.map(raster) })
        };
        D::detect(engine, &jobs).into_iter().zip(&jobs).map(found).collect()
    }

    fn has_large_results(&self) -> bool {
        self.extra_options.is_some() || self.shows_edges
    }
}

impl<D: ImageDetector> Windowed<D::Row> for Search<D> {
    fn side(&self) -> Option<usize> {
        self.side
    }

    fn detect_in_windows(&self, engine: &Engine, large: Large) -> Result<Found<D::Row>, Failure> {
        large.search(engine, D::tiled(self.options).expect("`windowed` has asked"), self.arguments.edges)
    }
}

fn raster(image: ExtraImage) -> Raster {
    match image {
        ExtraImage::Votes { votes, width, height } => {
            Raster::from(&Accumulator { votes, angles: height, distances: width })
        }
        ExtraImage::Levels { levels, width, height } => Raster::stretched(levels, width, height),
    }
}
