//! `houghly match`.

use std::path::{Path, PathBuf};

use clap::Args;
use houghly::{Engine, Image, MatchOptions, Scene, Template, TemplateOptions};
use houghly_files::{Overlay, Polyline, Shape, Source, Value, path_text, read_grey};

use super::Run;
use crate::args::{CommonArgs, SearchArgs, WritingArgs, needing_an_image};
use crate::detector::{Detection, Detector, Found};
use crate::failure::Failure;
use crate::job::Job;
use crate::options::OptionArgs;
use crate::outputs::Claims;
use crate::windows::{Large, WindowArgs, Windowed};

const EXAMPLES: &str = "\
Examples:
  houghly match tray.png --template clip.png --draw overlay.png
  houghly match trays --template nut.png --template bolt.png -o parts.csv
  houghly match belt.mp4 --template cap.png --angle-deg -20:20 --scale 0.8:1.2
  houghly match plate.png --template drawing.png --template-edges
  houghly match --template clip.png --draw-template taught.png

x and y are where the template's centre lands, and it is turned counter-clockwise on screen.
The score is the share of its edges that the image supports, less what extra edges, unlike
grey levels and lost contrast cost.";

/// Find a template's shape at any angle and scale, best first
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("edges", needing_an_image))]
#[command(mut_arg("inputs", |inputs| inputs.required(false).required_unless_present("draw_template")))]
pub struct Matches {
    #[command(flatten)]
    common: CommonArgs,

    #[command(flatten)]
    search: SearchArgs,

    /// An image of the shape to find, in which transparent pixels do not count. Repeat it for several
    #[arg(long, value_name = "FILE", required = true, help_heading = "Templates")]
    template: Vec<PathBuf>,

    /// Use a template only where this image is neither zero nor transparent. Give one for each template
    #[arg(long, value_name = "FILE", help_heading = "Templates")]
    template_mask: Vec<PathBuf>,

    /// The templates are edge maps: every pixel that is not zero is an edge
    #[arg(long, help_heading = "Templates")]
    template_edges: bool,

    /// Search nothing, but draw the edges that a template teaches over it. Give one for each template
    #[arg(long, value_name = "FILE", conflicts_with_all = ["inputs", "output", "draw"], help_heading = "Templates")]
    draw_template: Vec<PathBuf>,

    #[command(flatten)]
    template_options: OptionArgs<TemplateOptions>,

    #[command(flatten)]
    options: OptionArgs<MatchOptions>,

    #[command(flatten)]
    windows: WindowArgs,
}

impl Run for Matches {
    fn writing(&mut self) -> &mut WritingArgs {
        &mut self.common.writing
    }

    fn run(&self) -> Result<(), Failure> {
        let mut finder = Finder { arguments: self, templates: Vec::new() };
        finder.check().map_err(Failure::option)?;
        let templates = self.template.len();
        for (option, given) in
            [("--template-mask", self.template_mask.len()), ("--draw-template", self.draw_template.len())]
        {
            if given != 0 && given != templates {
                return Err(Failure::Usage(format!(
                    "{option}: give one for each template, not {given} for {templates}"
                )));
            }
        }
        let files = [self.template.as_slice(), &self.template_mask].concat();
        if !self.draw_template.is_empty() {
            return self.draw_templates(&files);
        }
        let job = Job::plan(&self.common, self.search.output.as_deref(), None, &files)?;
        for (index, path) in self.template.iter().enumerate() {
            finder.templates.push(self.prepare(&job.engine, path, self.template_mask.get(index))?);
        }
        job.run(&finder)
    }
}

impl Matches {
    /// No drawing may replace the files in `read`.
    fn draw_templates(&self, read: &[PathBuf]) -> Result<(), Failure> {
        let mut claims = Claims::protecting(read.iter(), self.common.writing.overwrite());
        self.draw_template.iter().try_for_each(|path| claims.claim("--draw-template", path))?;
        let engine = Engine::new(self.common.hardware.apply()?)?;
        for (index, (path, drawing)) in self.template.iter().zip(&self.draw_template).enumerate() {
            let template = self.prepare(&engine, path, self.template_mask.get(index))?;
            let mut overlay = Overlay::new(&Source::open(path)?.read_colour()?.image())?;
            overlay.draw_edges(&Image::new(&template.edge_map(), template.width(), template.height(), 1)?)?;
            overlay.into_raster().save(drawing)?;
        }
        Ok(())
    }

    fn prepare(&self, engine: &Engine, path: &Path, mask: Option<&PathBuf>) -> Result<Template, Failure> {
        let refused = |cause| Failure::Prepare { option: "--template", path: path.into(), cause };
        let source = Source::open(path)?;
        let mut picture =
            if self.common.grey || self.template_edges { source.read_grey() } else { source.read_colour() }?;
        if let Some(mask) = mask {
            picture.apply_mask(&read_grey(mask)?).map_err(refused)?;
        }
        let read = picture.scene();
        let scene = if self.template_edges { read.into_edges() } else { read };
        engine.template(scene, &self.template_options.0).map_err(refused)
    }
}

/// A match, and the template that it is of.
#[derive(Clone)]
pub struct Row<'a> {
    name: &'a Path,
    template: Template,
    pose: houghly::Match,
}

impl Shape for Row<'_> {
    const FIELDS: &'static [&'static str] = &{
        let mut fields = ["template"; houghly::Match::FIELDS.len() + 1];
        fields.split_at_mut(houghly::Match::FIELDS.len()).0.copy_from_slice(houghly::Match::FIELDS);
        fields
    };
    const LENGTHS: &'static [&'static str] = houghly::Match::LENGTHS;

    fn values(&self) -> Vec<Value> {
        [self.pose.values(), vec![path_text(self.name).into()]].concat()
    }

    /// The template's border, from its top left corner on.
    fn outline(&self) -> Vec<Polyline> {
        let houghly::Match { x, y, angle_deg, scale, .. } = self.pose;
        let [right, down] = [self.template.width(), self.template.height()].map(|side| side as f64 / 2.0 * scale);
        let (sin, cos) = libm::sincos(angle_deg.to_radians());
        let corners = [[-right, -down], [right, -down], [right, down], [-right, down], [-right, -down]];
        vec![corners.map(|[dx, dy]| [x + dx * cos + dy * sin, y - dx * sin + dy * cos]).into()]
    }
}

struct Finder<'a> {
    arguments: &'a Matches,
    templates: Vec<Template>,
}

impl<'a> Finder<'a> {
    /// One list from each template's. Among equal scores, the earlier template is first.
    fn merge(&self, of_each: Vec<Vec<houghly::Match>>) -> Found<Row<'a>> {
        let mut shapes = Vec::new();
        for ((name, template), poses) in self.arguments.template.iter().zip(&self.templates).zip(of_each) {
            shapes.extend(poses.into_iter().map(|pose| Row { name, template: template.clone(), pose }));
        }
        shapes.sort_by(|a, b| b.pose.score.total_cmp(&a.pose.score));
        shapes.truncate(self.arguments.options.0.limit.unwrap_or(usize::MAX));
        shapes.into()
    }
}

impl<'a> Detector for Finder<'a> {
    type Shape = Row<'a>;

    fn check(&self) -> Result<(), houghly::Error> {
        self.arguments.template_options.0.check().and(self.arguments.options.0.check())
    }

    fn windowed(&self) -> Option<&dyn Windowed<Self::Shape>> {
        Some(self)
    }

    fn detect(&self, engine: &Engine, scenes: &[Scene]) -> Vec<Detection<Row<'a>>> {
        let options = self.arguments.options.0;
        let templates: Vec<_> = self.templates.iter().collect();
        let jobs = self.arguments.search.jobs_for(scenes, &templates[..], options);
        engine.matches_of_each_batch(&jobs).into_iter().map(|of_each| Ok(self.merge(of_each?))).collect()
    }

    fn draw(&self, found: &Found<Row>, overlay: &mut Overlay) -> Result<(), houghly_files::Error> {
        found.shapes.iter().for_each(|row| overlay.draw_matches(&row.template, &[row.pose]));
        Ok(())
    }
}

impl<'a> Windowed<Row<'a>> for Finder<'a> {
    fn side(&self) -> Option<usize> {
        self.arguments.windows.window
    }

    fn detect_in_windows(&self, engine: &Engine, large: Large) -> Result<Found<Row<'a>>, Failure> {
        let (options, is_edge_map) = (self.arguments.options.0, self.arguments.search.edges);
        let unlimited = MatchOptions { limit: None, ..options };
        let search = |template: &Template| Ok(large.search(engine, (template.clone(), unlimited), is_edge_map)?.shapes);
        let mut of_each: Vec<_> = self.templates.iter().map(search).collect::<Result<_, Failure>>()?;
        options.select_among(&Vec::from_iter(&self.templates), &mut of_each);
        Ok(self.merge(of_each))
    }
}
