//! The paper's map: the best outline at each pixel, before anything is refined.

use glam::Vec2;
use houghly_kernels::outlines::map::{FULL_SCORE, outline_of, score_of};

use super::{
    Model, Pose,
    stereographic::{DistanceSlice, StereographicView},
};
use crate::{allocate, cpu::Cpu};

/// For each pixel, the pose that fits best with the object's centre there, made by
/// [`Engine::pose_map`](crate::Engine::pose_map).
pub struct PoseMap {
    model: Model,
    stereographic: StereographicView,
    score_maps: Vec<ScoreMap>,
    width: usize,
    scores: Vec<f32>,
}

/// The best outline at each place of one slice.
pub(super) struct ScoreMap {
    slice: DistanceSlice,
    ranks: Vec<u32>,
    /// The mean score.
    mean: f32,
}

impl ScoreMap {
    pub fn new(slice: DistanceSlice, ranks: &[u32]) -> Self {
        let total: u64 = ranks.iter().map(|&rank| u64::from(score_of(rank))).sum();
        Self {
            slice,
            ranks: allocate::copied(ranks),
            mean: (total as f32 / ranks.len() as f32).min(FULL_SCORE as f32 - 1.0),
        }
    }
}

impl PoseMap {
    pub(super) fn new(
        cpu: Cpu,
        model: Model,
        stereographic: StereographicView,
        score_maps: Vec<ScoreMap>,
        size: [u32; 2],
    ) -> Self {
        let [width, height] = size.map(|side| side as usize);
        let (mut map, mut scores) =
            (Self { model, stereographic, score_maps, width, scores: Vec::new() }, allocate::zeroed(width * height));
        cpu.team.for_each(scores.chunks_mut(width).enumerate(), |(y, row)| {
            (0..width).for_each(|x| row[x] = map.best(x, y).map_or(0.0, |(score, ..)| score));
        });
        map.scores = scores;
        map
    }

    /// Clutter suits small outlines best, so each slice is measured from its own mean.
    fn best(&self, x: usize, y: usize) -> Option<(f32, &DistanceSlice, [u32; 2], u32)> {
        let projected = self.stereographic.projected(Vec2::new(x as f32, y as f32))?;
        let entries = self.score_maps.iter().map(|ScoreMap { slice, ranks, mean }| {
            let place @ [across, down] = slice.place(projected);
            let rank = ranks[down as usize * slice.search_grid.area.size[0] as usize + across as usize];
            ((score_of(rank) as f32 - mean) / (FULL_SCORE as f32 - mean), slice, place, outline_of(rank))
        });
        entries.filter(|entry| entry.0 > 0.0).max_by(|one, other| one.0.total_cmp(&other.0))
    }

    /// The scene's width.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Its height.
    pub fn height(&self) -> usize {
        self.scores.len() / self.width
    }

    /// Row by row, how well the best outline fits: 1 if edges support all of it, and 0 if it does
    /// no better than is usual in this scene at its size.
    pub fn scores(&self) -> &[f32] {
        &self.scores
    }

    /// The best pose at a pixel, with that score, unless it is 0 or the pixel is outside.
    pub fn pose(&self, x: usize, y: usize) -> Option<Pose> {
        let (score, slice, place, outline) = self.best(x, y).filter(|_| x < self.width && y < self.height())?;
        let pose = self.stereographic.pose(slice, place.map(|at| at as i32), self.model.0.views.rotation(outline));
        Some(self.model.0.pose(&pose, score))
    }
}
