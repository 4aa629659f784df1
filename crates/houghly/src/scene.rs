//! What a detector looks at.

use crate::{Error, Image, Memory, Result, SampleType, error::require};

/// An image, an edge map or both, and optionally a mask.
///
/// A map or a mask may have any sample type; a pixel that is not zero is set. With both an image
/// and a map, the map says where the edges are and the image which way they face.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scene<'a> {
    /// The picture.
    pub image: Option<Image<'a>>,
    /// Edges found earlier.
    pub edges: Option<Image<'a>>,
    /// Set where to look. Its rim makes no edges.
    pub mask: Option<Image<'a>>,
}

impl<'a> From<Image<'a>> for Scene<'a> {
    fn from(image: Image<'a>) -> Self {
        Self { image: Some(image), ..Self::default() }
    }
}

/// The size of a scene that has been checked, and where its work must run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub size: [u32; 2],
    pub memory: Memory,
}

impl Extent {
    pub fn pixels(&self) -> usize {
        self.size[0] as usize * self.size[1] as usize
    }

    /// Fails unless another argument is on the host or beside the image.
    pub fn check_memory(&self, argument: &'static str, memory: Memory) -> Result<()> {
        let reachable = memory == Memory::Host || memory == self.memory;
        require!(reachable, argument, "it is on a GPU, so the image must be on the same one, and on the same stream");
        Ok(())
    }
}

impl<'a> Scene<'a> {
    /// A scene of edges alone.
    pub fn from_edges(map: Image<'a>) -> Self {
        Self { edges: Some(map), ..Self::default() }
    }

    /// The same scene, seen only where `mask` is set.
    pub fn with_mask(self, mask: Image<'a>) -> Self {
        Self { mask: Some(mask), ..self }
    }

    /// The same scene, with its image taken for an edge map.
    pub fn into_edges(self) -> Self {
        Self { image: None, edges: self.image, ..self }
    }

    /// Whether the two differ in nothing that the jobs of one launch must share. Their sizes and strides may.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let image = |scene: &Self| scene.image.map(|image| (image.layout().sample, image.layout().channels));
        let places = |scene: &Self| [scene.edges.map(|map| map.memory()), scene.mask.map(|mask| mask.memory())];
        image(self) == image(other) && places(self) == places(other)
    }

    /// As how many grey 8-bit pixels each of its own counts in scratch memory.
    pub(crate) fn depth(&self) -> usize {
        self.image
            .map_or(1, |image| image.components().len() * if image.layout().sample == SampleType::U8 { 1 } else { 2 })
    }

    pub(crate) fn check(&self) -> Result<Extent> {
        let main = self.image.or(self.edges).ok_or_else(|| Error::invalid("image", "give an image or an edge map"))?;
        let extent = Extent { size: main.size(), memory: main.memory() };
        for (argument, other) in [("edges", self.edges), ("mask", self.mask)] {
            if let Some(other) = other {
                let ([width, height], [main_width, main_height]) = (other.size(), main.size());
                let fits = other.size() == main.size();
                require!(fits, argument, "it is {width} x {height}, but the image is {main_width} x {main_height}");
                extent.check_memory(argument, other.memory())?;
            }
        }
        Ok(extent)
    }
}
