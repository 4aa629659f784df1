//! Results drawn over the image that they came from.

mod clip;
mod colour;
mod label;

use std::ops::RangeInclusive;

use houghly::{Grey, Image, Line, Match, Primitive, Template};
use tiny_skia::{IntSize, LineCap, Paint, PathBuilder, Pixmap, Rect, Stroke, Transform};

use self::clip::clip;
pub use self::colour::parse_colour;
use crate::picture::check_size;
use crate::raster::displayable;
use crate::{Error, Finding, Polyline, Posed, Raster, Shape, Verdict, shape::figures};

/// A green that photographs seldom contain.
const GREEN: [u8; 3] = [0, 255, 64];
const AMBER: [u8; 3] = [255, 190, 0];
const RED: [u8; 3] = [230, 0, 0];

/// For the x, y and z axes of a mesh.
const AXIS_COLOURS: [[u8; 3]; 3] = [[255, 0, 0], [0, 170, 0], [0, 64, 255]];

/// Axes are wider than other strokes, which tells the green one from the outline.
const AXIS_WIDTH: f32 = 2.0;

/// Strokes grow with the image, so that they show when it is shrunk to fit a screen.
const STROKES_ACROSS_IMAGE: f32 = 500.0;

/// Edges lie close together, so their pen is finer than the usual.
const EDGE_WIDTH: f32 = 0.5;

/// Enough to close the gaps along a diagonal.
const DOT_OVERLAP: f32 = 1.25;

/// An eight-bit colour copy of an image, to draw on.
#[derive(Clone, Debug)]
pub struct Overlay {
    /// Opaque throughout, so its premultiplied pixels are plain RGB.
    canvas: Pixmap,
    colour: [u8; 3],
    pen_width: Option<f32>,
    /// Where labels lie.
    labels: Vec<Rect>,
    /// How many there will be, if that is known.
    label_count: usize,
}

impl Overlay {
    /// Copies an image in host memory. Unless it is 8-bit, its range, less outliers, is stretched to fill 0 to 255.
    pub fn new(image: &Image) -> Result<Self, Error> {
        let colours = if image.layout().channels < 3 { 1 } else { 3 };
        let planes = (0..colours)
            .filter_map(|index| image.channel(index))
            .map(|plane| plane.to_grey())
            .collect::<Result<_, _>>()?;
        let planes = displayable(planes);
        let [red, green, blue] = [0, 1, 2].map(|index| &planes[index % colours]);
        let pixels: Vec<[u8; 4]> =
            (red.iter().zip(green).zip(blue)).map(|((&red, &green), &blue)| [red, green, blue, u8::MAX]).collect();
        let canvas = IntSize::from_wh(image.width() as u32, image.height() as u32)
            .and_then(|size| Pixmap::from_vec(pixels.into_flattened(), size))
            .ok_or_else(|| houghly::Error::Invalid { argument: "image", reason: "is too wide to draw on".into() })?;
        Ok(Self { canvas, colour: GREEN, pen_width: None, labels: Vec::new(), label_count: 0 })
    }

    /// Sets the red, green and blue of what is drawn next. At first it is green.
    #[doc(alias = "set_color")]
    pub fn set_colour(&mut self, colour: [u8; 3]) {
        self.colour = colour;
    }

    /// Sets the width in pixels of the strokes that are drawn next. At first it grows with the image.
    pub fn set_pen_width(&mut self, width: f32) {
        self.pen_width = Some(width);
    }

    /// The widths that a user may ask for.
    pub const PEN_WIDTHS: RangeInclusive<f32> = 0.1..=200.0;

    /// Strokes the outline of each shape, anti-aliased and at its sub-pixel position.
    ///
    /// What lies outside the image or is not finite is left out.
    pub fn draw<S: Shape>(&mut self, shapes: &[S]) {
        figures(shapes)
            .flat_map(|(_, outline)| outline)
            .for_each(|polyline| self.stroke(&polyline, self.colour, self.pen_width()));
    }

    /// Strokes shapes that are in pixels, such as those that were measured.
    pub fn draw_primitives(&mut self, shapes: &[Primitive]) {
        shapes.iter().for_each(|shape| self.stroke(&shape.outline(), self.colour, self.pen_width()));
    }

    /// Strokes the supported stretch of each line.
    pub fn draw_lines(&mut self, lines: &[Line]) {
        self.draw(lines);
    }

    /// Marks the centre and the direction of each match, for want of its template.
    pub fn draw_markers(&mut self, matches: &[Match]) {
        let zoom = f64::from(self.usual_pen_width());
        self.draw(&Vec::from_iter(matches.iter().map(|&found| Match { scale: zoom * found.scale, ..found })));
    }

    /// Dots the template's strong edge points, where each match puts them.
    pub fn draw_matches(&mut self, template: &Template, matches: &[Match]) {
        // Points are a pixel apart in the template, and larger dots keep them joined.
        for found in matches {
            self.dot(&template.strong_outline(found), self.pen_width().max(found.scale as f32));
        }
    }

    /// Dots the visible lines of each posed mesh, and strokes its x, y and z axes in red, green and blue.
    pub fn draw_poses(&mut self, poses: &[Posed]) {
        // The best goes on top.
        for posed in poses.iter().rev() {
            self.dot(&posed.points(), self.pen_width());
            for (axis, colour) in posed.axes().iter().zip(AXIS_COLOURS) {
                self.stroke(axis, colour, AXIS_WIDTH * self.pen_width());
            }
        }
    }

    /// Strokes and labels each check: green if it passes, red if it fails and amber if it is unsure.
    pub fn draw_findings(&mut self, findings: &[Finding]) {
        let (before, mut findings) = (self.colour, Vec::from_iter(findings));
        let colour = |finding: &Finding| match finding.verdict {
            Verdict::Pass => GREEN,
            Verdict::Unsure => AMBER,
            Verdict::Fail => RED,
        };
        // The worst goes on top.
        findings.sort_by_key(|finding| finding.verdict);
        for finding in &findings {
            finding.outline.iter().for_each(|polyline| self.stroke(polyline, colour(finding), self.pen_width()));
        }
        let mut missing_parts = Vec::new();
        for finding in findings {
            self.colour = colour(finding);
            match finding.x.is_nan() {
                true => missing_parts.push(finding.part),
                false => self.label(&finding.label(), finding.anchor),
            }
        }
        missing_parts.dedup();
        if !missing_parts.is_empty() {
            self.label(&format!("parts missing: {}", missing_parts.len()), [0.0; 2]);
        }
        self.colour = before;
    }

    /// Colours the pixels where `map`, which has the image's size, is not zero. On a large image they are thickened.
    pub fn draw_edges(&mut self, map: &Image) -> Result<(), Error> {
        check_size("edges", (map.width(), map.height()), self.size())?;
        match map.to_grey()? {
            Grey::U8(levels) => self.mark(levels.iter().map(|&level| level != 0)),
            Grey::F32(levels) => self.mark(levels.iter().map(|&level| level != 0.0)),
        }
        Ok(())
    }

    /// The drawing, with three bytes for each pixel.
    pub fn into_rgb(self) -> Vec<u8> {
        let (pixels, _) = self.canvas.data().as_chunks();
        let rgb: Vec<_> = pixels.iter().map(|&[red, green, blue, _]| [red, green, blue]).collect();
        rgb.into_flattened()
    }

    /// The drawing, ready to be saved.
    pub fn into_raster(self) -> Raster {
        let (width, height) = self.size();
        Raster::rgb(self.into_rgb(), width, height)
    }

    fn pen_width(&self) -> f32 {
        self.pen_width.unwrap_or(self.usual_pen_width())
    }

    fn usual_pen_width(&self) -> f32 {
        (self.canvas.width().max(self.canvas.height()) as f32 / STROKES_ACROSS_IMAGE).max(1.0)
    }

    fn stroke(&mut self, polyline: &Polyline, colour: [u8; 3], width: f32) {
        let (mut path, mut pen, frame) = (PathBuilder::new(), None, self.frame(width));
        for [from, to] in polyline.array_windows().filter_map(|&ends| clip(ends, frame)) {
            if pen != Some(from) {
                path.move_to(from[0] as f32, from[1] as f32);
            }
            path.line_to(to[0] as f32, to[1] as f32);
            pen = Some(to);
        }
        if let Some(path) = path.finish() {
            let stroke = Stroke { width, line_cap: LineCap::Round, ..Stroke::default() };
            // tiny-skia has pixel corners at integers, where we have the centres.
            self.canvas.stroke_path(&path, &paint(colour), &stroke, Transform::from_translate(0.5, 0.5), None);
        }
    }

    fn dot(&mut self, points: &[[f64; 2]], width: f32) {
        let (paint, side) = (paint(self.colour), width * DOT_OVERLAP);
        let [least, most] = self.frame(self.pen_width());
        for point in points {
            let corner = point.map(|centre| centre as f32 + 0.5 - side / 2.0);
            let within = |at: [f32; 2]| [0, 1].map(|axis| at[axis].clamp(least[axis] as f32, most[axis] as f32));
            let ([left, top], [right, bottom]) = (within(corner), within(corner.map(|at| at + side)));
            if let Some(dot) = Rect::from_ltrb(left, top, right, bottom).filter(|_| left < right && top < bottom) {
                self.canvas.fill_rect(dot, &paint, Transform::identity(), None);
            }
        }
    }

    /// The corners of the area in which a pen can leave a mark. Far outside it, tiny-skia's numbers overflow.
    fn frame(&self, pen_width: f32) -> [[f64; 2]; 2] {
        let (margin, (width, height)) = (f64::from(pen_width) + 2.0, self.size());
        [[-margin; 2], [width, height].map(|side| side as f64 + margin)]
    }

    fn size(&self) -> (usize, usize) {
        (self.canvas.width() as usize, self.canvas.height() as usize)
    }

    fn mark(&mut self, marked: impl Iterator<Item = bool>) {
        let (width, height) = self.size();
        let side = (self.pen_width.map_or(EDGE_WIDTH * self.usual_pen_width(), f32::round) as usize).max(1);
        let ((pixels, _), [red, green, blue]) = (self.canvas.data_mut().as_chunks_mut(), self.colour);
        let around = |at: usize, end: usize| at.saturating_sub((side - 1) / 2)..end.min(at + side / 2 + 1);
        for (index, _) in marked.enumerate().filter(|&(_, is_marked)| is_marked) {
            for row in around(index / width, height) {
                pixels[row * width..][around(index % width, width)].fill([red, green, blue, u8::MAX]);
            }
        }
    }
}

fn paint([red, green, blue]: [u8; 3]) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}
