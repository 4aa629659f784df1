//! How `--draw` draws.

use clap::Args;
use houghly_files::{Overlay, Shape, label_of, parse_colour};

use crate::failure::Failure;
use crate::scaled::Scaled;

/// The label that is no field.
const ROW: &str = "row";

/// The options that go with `--draw`.
#[derive(Args)]
pub struct DrawingArgs {
    /// Draw in this colour: a name such as red, #RRGGBB or R,G,B [default: green]
    #[arg(long, visible_alias = "draw-colour", value_name = "COLOR", value_parser = colour, requires = "draw")]
    draw_color: Option<[u8; 3]>,

    /// Draw strokes this wide [default: a 500th of the longer side, and at least 1]
    #[arg(long, value_name = "PIXELS", value_parser = pen_width, requires = "draw", allow_negative_numbers = true)]
    draw_width: Option<f32>,

    /// Label each shape with a field, such as score, or with "row" for its place in the table, from 0
    #[arg(long, value_name = "FIELD", requires = "draw")]
    draw_labels: Option<String>,
}

fn colour(text: &str) -> Result<[u8; 3], &'static str> {
    parse_colour(text).ok_or("expected a name such as red, '#ff8800', or three levels such as 255,136,0")
}

fn pen_width(text: &str) -> Result<f32, String> {
    let (least, most) = Overlay::PEN_WIDTHS.into_inner();
    let width = text.parse().ok().filter(|width| Overlay::PEN_WIDTHS.contains(width));
    width.ok_or_else(|| format!("expected a number from {least} to {most}"))
}

impl DrawingArgs {
    pub fn check<S: Shape>(&self) -> Result<(), Failure> {
        match self.draw_labels.as_deref() {
            Some(field) if field != ROW && !S::FIELDS.contains(&field) => {
                Err(Failure::Usage(format!("--draw-labels: must be one of {ROW}, {}", S::FIELDS.join(", "))))
            }
            _ => Ok(()),
        }
    }

    /// For an overlay whose colours and labels have a meaning of their own.
    pub fn refuse_colour_and_labels(&self, reason: &str) -> Result<(), Failure> {
        let given = self.draw_color.map(|_| "--draw-color").or(self.draw_labels.as_ref().map(|_| "--draw-labels"));
        given.map_or(Ok(()), |option| Err(Failure::Usage(format!("{option}: {reason}"))))
    }

    pub fn set_pen(&self, overlay: &mut Overlay) {
        self.draw_color.into_iter().for_each(|colour| overlay.set_colour(colour));
        self.draw_width.into_iter().for_each(|width| overlay.set_pen_width(width));
    }

    pub fn label<S: Shape + Clone>(&self, overlay: &mut Overlay, shapes: &[S], pixel_size: f64) {
        let Some(field) = &self.draw_labels else { return };
        let column = S::FIELDS.iter().position(|name| name == field);
        let text = |row: usize, column| label_of(&Scaled { shape: shapes[row].clone(), pixel_size }, column);
        overlay.label_shapes(shapes, |row| column.map_or_else(|| row.to_string(), |column| text(row, column)));
    }
}
