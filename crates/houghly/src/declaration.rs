//! What a detector declares of itself, in its folder's `declaration.rs`.

use bytemuck::Pod;

use crate::{EdgeMap, Engine, Grey, Result, Scene, options::Options, rows::Row, windows::TiledDetector};

/// What every detector declares.
pub trait Detector: 'static {
    /// That of its function in Python, or of the class whose `find` it is.
    const NAME: &str;

    const INPUT: Input = Input::Images;

    /// Whether it looks for something that must be prepared first, such as a template.
    const IS_PREPARED: bool = false;

    type Options: Options;
    type Row: Row;
}

/// What a detector searches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Images,
    Videos,
    Clouds,
}

/// A detector that needs only an image and its options. Its subcommand and its Python function are made from this.
pub trait ImageDetector: Detector<Row: Pod> {
    const HELP: Help;

    /// Whether an edge map may stand in for the image.
    const TAKES_EDGE_MAPS: bool = true;

    /// Whether windows give what the whole image would. If not, they are tiles, which the user must ask for.
    const IS_SEAMLESS: bool = true;

    /// The command's option that asks for [`extra_image`](Self::extra_image), and its help.
    const EXTRA_IMAGE: Option<(&str, &str)> = None;

    /// [`Engine::edges_seen`], if it works from edges.
    const EDGES_SEEN: Option<EdgesSeen<Self::Options>> = None;

    /// The options of the extra image, or `()`.
    type ExtraOptions: Options;

    /// The rows of each job.
    fn detect(engine: &Engine, jobs: &[(Scene, Self::Options)]) -> Vec<Result<Vec<Self::Row>>>;

    /// The same search in windows, if there is one.
    fn tiled(options: Self::Options) -> Option<Tiled<Self::Row>>;

    /// An image that goes with the rows of a job.
    fn extra_image(
        _engine: &Engine,
        _job: &(Scene, Self::Options),
        _rows: &[Self::Row],
        _options: &Self::ExtraOptions,
    ) -> Result<Option<ExtraImage>> {
        Ok(None)
    }

    /// Whether it has a search in windows.
    fn is_tiled() -> bool {
        Self::tiled(Self::Options::default()).is_some()
    }
}

pub type EdgesSeen<O> = fn(&Engine, Scene, &O) -> Result<EdgeMap>;

pub type Tiled<R> = Box<dyn TiledDetector<Shape = R> + Send + Sync>;

/// The texts of `--help` and `help()`. Those of the options are their doc comments.
pub struct Help {
    /// One line, with no full stop.
    pub summary: &'static str,
    /// What is found, and what the fields of a row mean.
    pub details: &'static str,
    pub command_examples: &'static [&'static str],
    /// A doctest, in which `houghly` and `np` are imported.
    pub python_example: &'static [&'static str],
}

/// Packed rows of pixels.
pub enum ExtraImage {
    Votes { votes: Vec<u32>, width: usize, height: usize },
    Levels { levels: Grey, width: usize, height: usize },
}
