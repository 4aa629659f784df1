//! The edges that a detector works from, as a picture for whoever wonders why it found nothing.

use super::{cpu, gpu, plan::Plan};
use crate::{
    EdgeMap, Engine, Result, Scene,
    engine::{Cost, Task, Worker},
    error::require,
    scene::Extent,
};

/// A detector that works from edges: the options of lines, segments or circles.
pub trait EdgeDetector {
    /// Checks the options, and tells how they find the edges of a scene.
    #[doc(hidden)]
    fn edge_search(&self, scene: Scene) -> Result<EdgeSearch>;
}

/// How a detector finds its edges.
pub struct EdgeSearch {
    pub(crate) plan: Plan,
    pub(crate) halvings: usize,
}

impl Engine {
    /// The edges that a detector works from, with its own thresholds. It also searches halvings of the image, and their
    /// edges come out dotted.
    ///
    /// ```
    /// use houghly::{CircleOptions, Device, Engine, Image};
    ///
    /// let pixels: Vec<u8> = (0..64 * 64).map(|i| if i % 64 < 32 { 50 } else { 90 }).collect();
    /// let map = Engine::new(Device::Cpu)?.edges_seen(Image::new(&pixels, 64, 64, 1)?, &CircleOptions::default())?;
    /// assert!(map.chunks(64).all(|row| row[31..33].contains(&255) && !row[..28].contains(&255)));
    /// # Ok::<(), houghly::Error>(())
    /// ```
    pub fn edges_seen<'a>(&self, scene: impl Into<Scene<'a>>, detector: &impl EdgeDetector) -> Result<EdgeMap> {
        let scene = scene.into();
        require!(scene.edges.is_none(), "edges", "a detector that is given an edge map works from that");
        self.run_one(Ok(SeenTask { scene, extent: scene.check()?, search: detector.edge_search(scene)? }))
    }
}

struct SeenTask<'a> {
    scene: Scene<'a>,
    extent: Extent,
    search: EdgeSearch,
}

/// Marks the pixel of `map` at each point of one of its halvings.
fn mark(map: &mut EdgeMap, level: usize, points: &[super::EdgePoint]) {
    let (width, height, scale) = (map.width(), map.height(), (1 << level) as f32);
    let pixel = |place: f32, len: usize| (((place + 0.5) * scale) as usize).min(len - 1);
    points.iter().for_each(|point| map[pixel(point.y, height) * width + pixel(point.x, width)] = u8::MAX);
}

impl Task for SeenTask<'_> {
    type Output = EdgeMap;

    fn extent(&self) -> Extent {
        self.extent
    }

    fn cost(&self) -> Cost {
        self.search.plan.cost(self.extent)
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<EdgeMap>> {
        let Self { scene, extent, search: EdgeSearch { plan, halvings } } = &tasks[0];
        let (mut map, on_host) = (EdgeMap::new(extent.size[0] as _, extent.size[1] as _)?, host.get::<cpu::Scratch>());
        if let Some((queue, scratch)) = gpu {
            let levels = scratch.get::<gpu::Scratch>().pyramids(cpu, queue, &[(scene, *halvings)], plan)?;
            for (level, edges) in levels.iter().enumerate() {
                mark(&mut map, level, on_host.finder.fetch(queue, edges.field)?.points);
            }
        } else {
            for (level, edges) in on_host.pyramid(cpu, scene, plan, *halvings).iter().enumerate() {
                mark(&mut map, level, edges.field.points);
            }
        }
        Ok(vec![map])
    }
}
