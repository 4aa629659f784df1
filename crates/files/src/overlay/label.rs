//! Text on a coloured plate.

use tiny_skia::{FillRule, PathBuilder, Rect, Transform};
use ttf_parser::{Face, OutlineBuilder};

use super::{Overlay, paint};
use crate::{Polyline, Shape, printable, shape::figures};

/// The size of the letters in widths of the pen, and in pixels at least.
const SIZE_IN_PENS: f32 = 9.0;
const LEAST_SIZE: f32 = 11.0;
/// Many labels shrink until each has so many squares of a letter's size to itself, so that they cover a few hundredths of the picture.
const SQUARES_PER_LABEL: f32 = 150.0;
/// How wide a ring must be to hold its label.
const ROOM_IN_LETTERS: f64 = 3.0;
/// More would cover the picture.
const MAX_LETTERS: usize = 80;
/// How many lines up or down a label may move to keep clear of others, and how many of the latest it looks at.
const MAX_SHIFT_LINES: i32 = 8;
const REMEMBERED_LABELS: usize = 256;

/// Glyphs side by side, in the font's units.
struct Line(PathBuilder, f32);

impl OutlineBuilder for Line {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(self.1 + x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(self.1 + x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(self.1 + x1, y1, self.1 + x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(self.1 + x1, y1, self.1 + x2, y2, self.1 + x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}

impl Overlay {
    /// Labels each shape, or each run of joined ones. `text` is given the index of its first row, and may be empty.
    pub fn label_shapes<S: Shape>(&mut self, shapes: &[S], text: impl Fn(usize) -> String) {
        self.expect_labels(figures(shapes).count());
        let mut row = 0;
        for (figure, outline) in figures(shapes) {
            if let Some(anchor) = self.anchor(&outline) {
                self.label(&text(row), anchor);
            }
            row += figure.len();
        }
    }

    /// Sizes the letters for at least so many labels.
    pub fn expect_labels(&mut self, count: usize) {
        self.label_count = self.label_count.max(count);
    }

    /// The middle of a stroke or of a ring, or the foot of a ring that a label would hide.
    fn anchor(&self, outline: &[Polyline]) -> Option<[f64; 2]> {
        let points = outline.first()?;
        let (first, last) = (points.first()?, points.last()?);
        let between = |a: [f64; 2], b: [f64; 2]| [a[0].midpoint(b[0]), a[1].midpoint(b[1])];
        if first != last {
            return Some(between(points[(points.len() - 1) / 2], points[points.len() / 2]));
        }
        let [least, most] = [f64::min, f64::max]
            .map(|pick| points.iter().fold(*first, |end, at| [pick(end[0], at[0]), pick(end[1], at[1])]));
        let ([x, y], size) = (between(least, most), f64::from(self.letter_size()));
        let has_room = (most[0] - least[0]).min(most[1] - least[1]) > ROOM_IN_LETTERS * size;
        Some([x, if has_room { y - 0.6 * size - f64::from(self.pen_width()) } else { most[1] }])
    }

    fn letter_size(&self) -> f32 {
        let room = self.canvas.width() as f32 * self.canvas.height() as f32 / self.label_count as f32;
        (SIZE_IN_PENS * self.usual_pen_width()).min((room / SQUARES_PER_LABEL).sqrt()).max(LEAST_SIZE)
    }

    /// Writes text just below a point `[x, y]`, on a plate of the pen's colour. It keeps inside the image, and clear of
    /// earlier labels if there is room near by.
    pub fn label(&mut self, text: &str, [x, y]: [f64; 2]) {
        let font = Face::parse(epaint_default_fonts::HACK_REGULAR, 0).expect("the font is sound");
        let mut line = Line(PathBuilder::new(), 0.0);
        for letter in printable(text).chars().take(MAX_LETTERS) {
            let glyph = font.glyph_index(letter).unwrap_or_default();
            font.outline_glyph(glyph, &mut line);
            line.1 += f32::from(font.glyph_hor_advance(glyph).unwrap_or(0));
        }
        let size = self.letter_size();
        let (zoom, margin) = (size / f32::from(font.units_per_em()), (0.2 * size).round());
        let (width, height) = ((zoom * line.1 + 2.0 * margin).ceil(), (zoom * f32::from(font.height())).ceil());
        let inside = |at: f32, size: f32, side: u32| at.round().min(side as f32 - size).max(0.0);
        let plate = |lines: i32| {
            let top = y as f32 + self.pen_width() + 1.0 + lines as f32 * (height + 1.0);
            let left = inside(x as f32 - 0.5 * width, width, self.canvas.width());
            Rect::from_xywh(left, inside(top, height, self.canvas.height()), width, height)
        };
        let overlap =
            |one: &Rect, other: &Rect| one.intersect(other).is_some_and(|both| both.width() * both.height() > 0.0);
        let is_clear =
            |plate: &Rect| !self.labels.iter().rev().take(REMEMBERED_LABELS).any(|other| overlap(plate, other));
        let mut near = (0..=MAX_SHIFT_LINES).flat_map(|lines| [lines, -lines]).filter_map(plate);
        let (Some(plate), Some(letters)) = (near.find(is_clear).or(plate(0)), line.0.finish()) else { return };
        if !(x + y).is_finite() {
            return;
        }
        self.labels.push(plate);
        self.canvas.fill_rect(plate, &paint(self.colour), Transform::identity(), None);
        let [red, green, blue] = self.colour.map(u32::from);
        let contrasting = if 3 * red + 6 * green + blue > 1100 { [0; 3] } else { [u8::MAX; 3] };
        let baseline = (plate.top() + zoom * f32::from(font.ascender())).round();
        let placement = Transform::from_row(zoom, 0.0, 0.0, -zoom, plate.left() + margin, baseline);
        self.canvas.fill_path(&letters, &paint(contrasting), FillRule::Winding, placement, None);
    }
}
