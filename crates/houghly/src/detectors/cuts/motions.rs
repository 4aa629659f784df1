//! The motion from each frame to the next, at full size.

use houghly_kernels::plane::{Level, Plane};

use super::{Cut, CutKind, Motion};
use crate::{
    Engine, Grey, Image, Match, Result, Scene, TemplateOptions, allocate,
    stages::edges::{
        cpu::AnyPlane,
        plan::{ByLevel, with_plane},
    },
};

/// A copy of a frame. The last of a batch must outlast it, and the rest are copied so that all are matched alike.
pub(super) struct FrameCopy {
    grey: Grey,
    /// Floats need none, as they can be NaN.
    mask: Option<Vec<bool>>,
    size: [usize; 2],
}

fn copy<T: Level, U>(plane: &Plane<T>, convert: impl Fn(T) -> U) -> Vec<U> {
    let mut samples = allocate::with_capacity(plane.width() as usize * plane.height() as usize);
    (0..plane.height() as i32).for_each(|y| samples.extend(plane.row(y).iter().map(|&level| convert(level))));
    samples
}

impl FrameCopy {
    pub fn new(plane: AnyPlane) -> Self {
        let size = with_plane!(plane, plane => [plane.width() as usize, plane.height() as usize]);
        let (grey, mask) = match plane {
            ByLevel::U8(plane) => (Grey::U8(copy(&plane, |level| level)), None),
            ByLevel::I16(plane) => (
                Grey::U8(copy(&plane, |level| (level / i16::UNIT as i16) as u8)),
                Some(copy(&plane, |level| level >= 0)),
            ),
            ByLevel::F32(plane) => (Grey::F32(copy(&plane, |level| level)), None),
        };
        Self { grey, mask, size }
    }

    fn scene(&self) -> Result<Scene<'_>> {
        let [width, height] = self.size;
        let image = match &self.grey {
            Grey::U8(levels) => Image::new(levels, width, height, 1)?,
            Grey::F32(levels) => Image::new(levels, width, height, 1)?,
        };
        let mask = self.mask.as_ref().map(|mask| Image::new(mask, width, height, 1)).transpose()?;
        Ok(Scene { mask, ..image.into() })
    }
}

pub(super) struct Motions<'a> {
    engine: &'a Engine,
    poses: TemplateOptions,
    /// The last frame so far.
    last: Option<FrameCopy>,
    /// Those that may yet turn out to be across a cut.
    waiting: Vec<Motion>,
}

impl<'a> Motions<'a> {
    pub fn new(engine: &'a Engine, poses: TemplateOptions) -> Self {
        Self { engine, poses, last: None, waiting: Vec::new() }
    }

    /// Finds the motions that lead to the next frames, which come with their indices and times.
    pub fn push(&mut self, mut copies: Vec<FrameCopy>, stamps: &[(u64, f64)]) -> Result<()> {
        let scenes: Vec<_> = self.last.iter().chain(&copies).map(FrameCopy::scene).collect::<Result<_>>()?;
        let found = self.engine.motions(&scenes, &self.poses);
        let Some(last) = copies.pop() else { return Ok(()) };
        let [x, y] = last.size.map(|side| 0.5 * (side - 1) as f64);
        let stamps = &stamps[stamps.len() - found.len()..];
        let motions = found.into_iter().zip(stamps).map(|(found, &(frame, time_s))| {
            let Some(found) = found? else { return Ok(at_rest(frame, time_s)) };
            let Match { angle_deg, scale, score, .. } = found;
            Ok(Motion { frame, time_s, dx: found.x - x, dy: found.y - y, angle_deg, scale, score })
        });
        self.waiting.extend(motions.collect::<Result<Vec<_>>>()?);
        self.last = Some(last);
        Ok(())
    }

    /// The motions up to a frame, given the edits that have been found since the last call.
    pub fn take(&mut self, last: u64, cuts: &[Cut]) -> Vec<Motion> {
        for cut in cuts.iter().filter(|cut| cut.kind == CutKind::Cut) {
            if let Ok(at) = self.waiting.binary_search_by_key(&cut.first, |motion| motion.frame) {
                self.waiting[at] = at_rest(cut.first, cut.start_s);
            }
        }
        self.waiting.drain(..self.waiting.partition_point(|motion| motion.frame <= last)).collect()
    }
}

fn at_rest(frame: u64, time_s: f64) -> Motion {
    Motion { frame, time_s, dx: 0.0, dy: 0.0, angle_deg: 0.0, scale: 1.0, score: 0.0 }
}
