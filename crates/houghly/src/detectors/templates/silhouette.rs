//! The shape of a cut-out: which of its pixels are there at all.

use houghly_kernels::plane::{Level, Plane, Value};

use super::{
    params::*,
    source::{Edge, Taught},
};
use crate::{
    Image, Result, allocate,
    stages::edges::{cpu::AnyPlane, plan::with_plane},
};

/// White on black, with a margin.
pub(super) struct Silhouette {
    levels: Vec<u8>,
    width: usize,
}

impl Silhouette {
    /// Of a plane that has not been blurred, if it has any masked pixel.
    pub fn of(plane: AnyPlane) -> Option<Self> {
        with_plane!(plane, plane => Self::of_levels(&plane))
    }

    fn of_levels<T: Level>(plane: &Plane<T>) -> Option<Self> {
        let masked = T::MASKED?.value().to_f32();
        let is_shown = |level: &T| level.value().to_f32().is_finite() && level.value().to_f32() != masked;
        let rows = (0..plane.height() as i32).map(|y| plane.row(y));
        if rows.clone().flatten().all(is_shown) {
            return None;
        }
        let [width, height] = [plane.width(), plane.height()].map(|side| side as usize + 2 * SILHOUETTE_MARGIN);
        let mut levels = allocate::zeroed(width * height);
        for (target, row) in levels.chunks_mut(width).skip(SILHOUETTE_MARGIN).zip(rows) {
            target[SILHOUETTE_MARGIN..]
                .iter_mut()
                .zip(row)
                .for_each(|(pixel, level)| *pixel = u8::MAX * u8::from(is_shown(level)));
        }
        Some(Self { levels, width })
    }

    pub fn image(&self) -> Result<Image<'_>> {
        Image::new(&self.levels, self.width, self.levels.len() / self.width, 1)
    }

    /// Moves what its image gave to the cut-out's own pixels.
    pub fn remove_margin(Taught { levels, shadings }: &mut Taught) {
        let moved = |at: [f32; 2]| at.map(|at| at - SILHOUETTE_MARGIN as f32);
        for Edge { point, .. } in levels.iter_mut().flatten() {
            [point.x, point.y] = moved([point.x, point.y]);
        }
        shadings.iter_mut().flat_map(|shading| &mut shading.probes).for_each(|probe| probe.at = moved(probe.at));
    }
}
