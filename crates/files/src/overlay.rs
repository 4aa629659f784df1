//! Results drawn over the image that they came from.

use houghly::{Grey, Image, Line, Match, Template};
use tiny_skia::{IntSize, LineCap, Paint, PathBuilder, Pixmap, Rect, Stroke, Transform};

use crate::{Error, Raster, Shape};

/// A green that photographs seldom contain.
const INK: [u8; 4] = [0, 255, 64, 255];

/// Strokes grow with the image, so that they show when it is shrunk to fit a screen.
const STROKES_ACROSS_IMAGE: f32 = 500.0;

/// Enough to close the gaps along a diagonal.
const DOT_OVERLAP: f32 = 1.25;

/// An eight-bit colour copy of an image, to draw on.
#[derive(Clone, Debug)]
pub struct Overlay {
    /// Opaque throughout, so its premultiplied pixels are plain RGB.
    canvas: Pixmap,
}

impl Overlay {
    /// Copies an image in host memory. Unless it is 8-bit, its range is stretched to fill 0 to 255.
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
            .ok_or_else(|| invalid("image", "is too wide to draw on".into()))?;
        Ok(Self { canvas })
    }

    /// Strokes the outline of each shape, anti-aliased and at its sub-pixel position.
    pub fn draw<S: Shape>(&mut self, shapes: &[S]) {
        let (paint, width) = self.pen();
        let stroke = Stroke { width, line_cap: LineCap::Round, ..Stroke::default() };
        // tiny-skia has pixel corners at integers, where we have the centres.
        let to_canvas = Transform::from_translate(0.5, 0.5);

        for polyline in shapes.iter().flat_map(S::outline) {
            let mut path = PathBuilder::new();
            for [x, y] in polyline {
                if path.is_empty() {
                    path.move_to(x as f32, y as f32);
                } else {
                    path.line_to(x as f32, y as f32);
                }
            }
            if let Some(path) = path.finish() {
                self.canvas.stroke_path(&path, &paint, &stroke, to_canvas, None);
            }
        }
    }

    /// Strokes the supported stretch of each line.
    pub fn draw_lines(&mut self, lines: &[Line]) {
        self.draw(lines);
    }

    /// Dots the template's edge points, where each match puts them.
    pub fn draw_matches(&mut self, template: &Template, matches: &[Match]) {
        let (paint, width) = self.pen();
        // Points are a pixel apart in the template, and larger dots keep them joined.
        for found in matches {
            let side = width.max(found.scale as f32) * DOT_OVERLAP;
            for point in template.outline(found) {
                let [left, top] = point.map(|centre| centre as f32 + 0.5 - side / 2.0);
                if let Some(dot) = Rect::from_xywh(left, top, side, side) {
                    self.canvas.fill_rect(dot, &paint, Transform::identity(), None);
                }
            }
        }
    }

    /// Colours the pixels where `map`, which has the image's size, is not zero.
    pub fn draw_edges(&mut self, map: &Image) -> Result<(), Error> {
        let (width, height) = self.size();
        if (map.width(), map.height()) != (width, height) {
            let (found_width, found_height) = (map.width(), map.height());
            let reason = format!("must be {width}x{height} like the image, but is {found_width}x{found_height}");
            return Err(invalid("edges", reason));
        }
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

    /// The ink, and the width of a stroke.
    fn pen(&self) -> (Paint<'static>, f32) {
        let mut paint = Paint::default();
        paint.set_color_rgba8(INK[0], INK[1], INK[2], INK[3]);
        let longer_side = self.canvas.width().max(self.canvas.height()) as f32;
        (paint, (longer_side / STROKES_ACROSS_IMAGE).max(1.0))
    }

    fn size(&self) -> (usize, usize) {
        (self.canvas.width() as usize, self.canvas.height() as usize)
    }

    fn mark(&mut self, marked: impl Iterator<Item = bool>) {
        let (pixels, _) = self.canvas.data_mut().as_chunks_mut();
        for (pixel, marked) in pixels.iter_mut().zip(marked) {
            *pixel = if marked { INK } else { *pixel };
        }
    }
}

/// Brings planes to eight bits. Deep ones share one stretch, which keeps their hues.
pub(crate) fn displayable(planes: Vec<Grey>) -> Vec<Vec<u8>> {
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    for plane in &planes {
        if let Grey::F32(levels) = plane {
            for &level in levels.iter().filter(|level| level.is_finite()) {
                (low, high) = (low.min(level.into()), high.max(level.into()));
            }
        }
    }
    // The cast turns NaN, which a flat image gives too, into black.
    let gain = 255.0 / (high - low);
    let stretch = |&level: &f32| ((f64::from(level) - low) * gain + 0.5) as u8;
    let to_bytes = |plane| match plane {
        Grey::U8(levels) => levels,
        Grey::F32(levels) => levels.iter().map(stretch).collect(),
    };
    planes.into_iter().map(to_bytes).collect()
}

fn invalid(argument: &'static str, reason: String) -> Error {
    houghly::Error::Invalid { argument, reason }.into()
}
