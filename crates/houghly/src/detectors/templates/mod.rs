//! Any shape at any angle and scale: the generalized Hough transform, after Lucena et al.
//!
//! template -> edges at each level of detail -> a table of poses
//!
//! scene -> halvings -> coarse edges -> the outline search -> peaks, refined from coarse to fine -> verified

mod appearance;
mod band;
mod classifier;
mod coarse_to_fine;
mod competition;
mod cpu;
mod declaration;
mod footprint;
pub(crate) mod gpu;
mod lockstep;
mod lookalikes;
mod nms;
mod options;
mod outline;
mod params;
mod peaks;
mod pose_table;
mod ranges;
mod region;
mod restarts;
mod scene_pyramids;
mod search;
mod shading;
mod silhouette;
mod source;
mod symmetry;
mod task;
mod template;
#[cfg(test)]
mod tests;
mod weights;
mod windows;

use std::slice;

use bytemuck::{Pod, Zeroable};
pub use options::{MatchOptions, TemplateOptions};
use task::{MatchTask, MotionTask};
use template::Preparation;
pub use template::Template;

use crate::{
    EdgePoint, Engine, Result, Scene,
    stages::{
        edges::cpu::{Finder, halved},
        outline_search::directions,
    },
};

/// One copy of a template in a scene.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Match {
    /// The column where the middle of the template's image lands.
    pub x: f64,
    /// Its row.
    pub y: f64,
    /// How far it is turned counter-clockwise on screen, in the template's range of angles.
    pub angle_deg: f64,
    /// Its size, as a multiple of the template's.
    pub scale: f64,
    /// The share of the template's edges that the scene supports, less what extra edges, unlike grey levels and lost
    /// contrast cost.
    pub score: f64,
}

impl Engine {
    /// Prepares an image, an edge map or both, with any mask, as a shape to look for.
    ///
    /// An image with no edges inside its mask, or else inside its alpha channel, is a cut-out. Its rim is then the
    /// shape, which is found on dark and on bright grounds.
    pub fn template<'a>(&self, scene: impl Into<Scene<'a>>, options: &TemplateOptions) -> Result<Template> {
        self.run_one(Preparation::new(scene.into(), options))
    }

    /// The copies of a template in an image, each once, the best first.
    ///
    /// ```
    /// use houghly::{Device, Engine, Image, MatchOptions, TemplateOptions};
    ///
    /// let is_letter = |x: i32, y: i32| (10..40).contains(&x) && (10..50).contains(&y) && (x < 20 || y >= 40);
    /// let shape: Vec<bool> = (0..50 * 60).map(|i| is_letter(i % 50, i / 50)).collect();
    /// // The same letter, turned a quarter counter-clockwise.
    /// let scene: Vec<bool> = (0..200 * 200).map(|i| is_letter(149 - i / 200, i % 200 - 70)).collect();
    ///
    /// let engine = Engine::new(Device::Auto)?;
    /// let template = engine.template(Image::new(&shape, 50, 60, 1)?, &TemplateOptions::default())?;
    /// let found = engine.matches(Image::new(&scene, 200, 200, 1)?, &template, &MatchOptions::default())?;
    /// assert_eq!(found.len(), 1);
    /// assert!((found[0].x - 99.5).abs() < 0.05 && (found[0].angle_deg - 90.0).abs() < 0.05);
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn matches<'a>(
        &self,
        scene: impl Into<Scene<'a>>,
        template: &Template,
        options: &MatchOptions,
    ) -> Result<Vec<Match>> {
        Ok(self.matches_of_each(scene, &[template], options)?.remove(0))
    }

    /// The [`matches`](Self::matches) of each of several templates, which share the scene's edges.
    ///
    /// With [`MatchOptions::compete`], an object is a match of one template only.
    pub fn matches_of_each<'a>(
        &self,
        scene: impl Into<Scene<'a>>,
        templates: &[&Template],
        options: &MatchOptions,
    ) -> Result<Vec<Vec<Match>>> {
        self.run_one(MatchTask::new(scene.into(), templates, options))
    }

    /// Many [`matches`](Self::matches) calls at once. One that fails does not affect the rest.
    pub fn matches_batch(&self, jobs: &[(Scene, &Template, MatchOptions)]) -> Vec<Result<Vec<Match>>> {
        let found = self
            .run_batch(jobs, |(scene, template, options)| MatchTask::new(*scene, slice::from_ref(template), options));
        found.into_iter().map(|found| Ok(found?.remove(0))).collect()
    }

    /// Many [`matches_of_each`](Self::matches_of_each) calls at once.
    pub fn matches_of_each_batch(&self, jobs: &[(Scene, &[&Template], MatchOptions)]) -> Vec<Result<Vec<Vec<Match>>>> {
        self.run_batch(jobs, |(scene, templates, options)| MatchTask::new(*scene, templates, options))
    }

    /// For each frame but the last, its best match in the next, unless nothing fits at all.
    ///
    /// It is not verified, so its score is the share of the edges alone. Its angle is from 0 up to 360.
    pub fn motions(&self, frames: &[Scene], options: &TemplateOptions) -> Vec<Result<Option<Match>>> {
        self.run(frames.windows(2).map(|pair| MotionTask::new(pair[0], pair[1], options)))
    }
}

#[derive(Default)]
pub(crate) struct Scratch {
    pyramid: halved::Scratch,
    /// For the first level of a template, and for the rest.
    finders: [Finder; 2],
    points: Vec<EdgePoint>,
    directions: directions::Scratch,
    /// For each scene of a group.
    searches: Vec<coarse_to_fine::Scratch>,
}
