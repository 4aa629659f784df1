//! Segments in windows.
//!
//! A window reports every segment that touches its core. One that it sees whole belongs to the
//! window of its middle. One that runs out of view is joined to what the neighbours see of it.

mod chain;
mod part;

use chain::Chains;
use part::Part;

use super::params::IMAGE_HALVINGS;
use crate::stages::select::Selection;
use crate::windows::{Grid, Tile, TileRequirements, TiledDetector};
use crate::{Engine, Result, Segment, SegmentOptions, allocate::Grow};

/// Neighbours have twice this much of a long segment in common.
const MARGIN: f64 = 128.0;

/// An end this near the rim of a view may be where the view cut the segment.
fn guard(options: &SegmentOptions) -> f64 {
    options.max_gap + f64::from(1 << IMAGE_HALVINGS) * (3.0 * options.edges.sigma + 1.0) + 8.0
}

impl TiledDetector for SegmentOptions {
    type Shape = Segment;

    fn requirements(&self, size: [usize; 2]) -> Result<TileRequirements> {
        self.check()?;
        Ok(TileRequirements { margin: MARGIN + guard(self), plan: self.plan()?, halvings: self.halvings(size) })
    }

    fn search(&self, engine: &Engine, tiles: &[Tile]) -> Result<Vec<Vec<Segment>>> {
        let min_length = self.min_length.min(Self::default().min_length);
        let options = Self { min_length, min_score: 0.0, limit: None, ..*self };
        let found = engine.segments_batch(&Vec::from_iter(tiles.iter().map(|tile| (tile.scene, options))));
        let part = |(segments, &Tile { window, .. }): (Result<Vec<Segment>>, &Tile)| {
            let ([x, y], mut segments) = (window.origin(), segments?);
            segments.retain_mut(|segment| {
                let Segment { x1, y1, x2, y2, score } = *segment;
                *segment = Segment { x1: x1 + x, y1: y1 + y, x2: x2 + x, y2: y2 + y, score };
                // Only a part of a segment on a seam may be in view, and the whole may be wanted.
                if part::is_inland(segment, &window) {
                    is_wanted(self, segment)
                } else {
                    part::touches(segment, &window)
                }
            });
            segments.shrink_to_fit();
            Ok(segments)
        };
        found.into_iter().zip(tiles).map(part).collect()
    }

    fn merge(&self, grid: &Grid, parts: Vec<Vec<Segment>>) -> Vec<Segment> {
        let (mut segments, mut chains, mut of_window) = (Vec::new(), Chains::default(), Vec::new());
        for (index, part) in parts.into_iter().enumerate() {
            let (window, first) = (grid.window(index), chains.len());
            for segment in part {
                match part::is_inland(&segment, &window) {
                    true => segments.push_or_unwind(segment),
                    false => chains.push(Part::new(segment, &window, guard(self))),
                }
            }
            of_window.push(first..chains.len());
            for neighbour in grid.earlier_neighbours(index) {
                let shared = |own: usize, other: usize| -> Vec<usize> {
                    let other = grid.window(other);
                    of_window[own].clone().filter(|&at| part::touches(&chains.get(at).segment, &other)).collect()
                };
                let (ours, theirs) = (shared(index, neighbour), shared(neighbour, index));
                ours.iter().for_each(|&one| theirs.iter().for_each(|&other| chains.link_if_same(one, other)));
            }
        }
        segments.extend_or_unwind(chains.segments().filter(|segment| is_wanted(self, segment)));
        Selection { min_score: 0.0, limit: self.limit }.best(segments, |segment| segment.score)
    }
}

fn is_wanted(options: &SegmentOptions, segment: &Segment) -> bool {
    segment.length() >= options.min_length && segment.score >= options.min_score
}
