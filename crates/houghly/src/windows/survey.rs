//! The thresholds that a large image would get whole, from small reads at the very places that would be probed.

use std::collections::BTreeMap;

use houghly_kernels::{
    edges::probe::{ATTEMPTS, Probe, place_of, probe_at},
    plane::{Level, Plane},
};

use super::{LargeImage, Region, TileRequirements, show_checked};
use crate::{
    Engine, Layout,
    allocate::{self, Collect, Grow, fallible},
    error::require,
    stages::{
        edges::{
            cpu::Planes,
            global::{Chooser, probe_count},
            plan::{Plan, with_plane},
            thresholds::Thresholds,
        },
        pyramid,
    },
};

/// Places in one square of this side are read together, so that many probes cost no more than one pass.
const SQUARE: usize = 1024;

/// The low and high threshold of the image and of each halving. An edge map needs none, and gets zeros.
pub(super) fn thresholds<I: LargeImage>(
    engine: &Engine,
    image: &I,
    requirements: &TileRequirements,
) -> Result<Vec<[f64; 2]>, I::Error> {
    let TileRequirements { plan, halvings, .. } = *requirements;
    let sample = show_checked(image, Region::between([0; 2], [1; 2]), |scene| {
        Ok(scene.image.filter(|_| scene.edges.is_none()).map(|image| image.layout().sample))
    })?;
    let mut prober = Prober { engine, plan, planes: Planes::default(), pyramid: pyramid::Scratch::default() };
    let at_level = |level: usize| match (plan.thresholds, sample) {
        (Thresholds::Given(thresholds), _) => Ok(thresholds),
        (Thresholds::Local(_), _) | (_, None) => Ok([0.0; 2]),
        (Thresholds::Chosen(policy), Some(sample)) => {
            let [width, height] = image.size().map(|side| side.div_ceil(1 << level));
            let layout = Layout::packed(width, height, 1, sample);
            let probes = prober.probes(image, level, &layout)?;
            Ok(Chooser::default().choose::<f32>(&probes, policy, &pyramid::plan_at(level, &plan), &layout))
        }
    };
    fallible(|| (0..=halvings).map(at_level).collect())
}

/// A probe's number, and a place for it in the pixels of its level.
type Attempt = (usize, [usize; 2]);

struct Prober<'a> {
    engine: &'a Engine,
    plan: Plan,
    planes: Planes,
    pyramid: pyramid::Scratch,
}

impl Prober<'_> {
    /// The probes of a level, in the image's units. One that falls on the mask tries other places, ever more at once.
    fn probes<I: LargeImage>(&mut self, image: &I, level: usize, layout: &Layout) -> Result<Vec<Probe>, I::Error> {
        let count = probe_count(layout);
        let mut probes: Vec<Option<Probe>> = allocate::filled(None, count);
        let mut round = 0..1;
        while round.start < ATTEMPTS {
            let wanted = (0..count).filter(|&index| probes[index].is_none());
            let attempts: Vec<Attempt> = wanted
                .flat_map(|index| round.clone().map(move |attempt| (index, attempt)))
                .map(|(index, attempt)| {
                    (index, place_of(index as u32, attempt, count as u32, layout.size()).map(|at| at as usize))
                })
                .collect_or_unwind();
            for ((index, _), seen) in attempts.iter().zip(self.attempt(image, level, &attempts)?) {
                probes[*index] = probes[*index].or(seen);
            }
            round = round.end..ATTEMPTS.min(2 * round.end);
        }
        Ok(probes.into_iter().map(|probe| probe.unwrap_or(Probe::MASKED)).collect())
    }

    fn attempt<I: LargeImage>(
        &mut self,
        image: &I,
        level: usize,
        attempts: &[Attempt],
    ) -> Result<Vec<Option<Probe>>, I::Error> {
        let mut squares = BTreeMap::<_, Vec<_>>::new();
        for (order, (_, [x, y])) in attempts.iter().enumerate() {
            squares.entry([y, x].map(|at| (at << level) / SQUARE)).or_default().push_or_unwind((order, [*x, *y]));
        }
        // The blur's reach, and that of the halvings and the gradient.
        let reach = self.plan.taps().count() + (3 << level);
        let mut seen = allocate::filled(None, attempts.len());
        for places in squares.values() {
            let along = |axis: usize| places.iter().map(move |(_, place)| place[axis] << level);
            let start = [0, 1].map(|axis| along(axis).fold(usize::MAX, usize::min));
            let end = [0, 1].map(|axis| along(axis).fold(0, usize::max) + 1);
            let patch = Region::between(start, end).widened(reach, 1 << level, image.size());
            show_checked(image, patch, |scene| {
                require!(scene.image.is_some(), "image", "it shows a picture in one part, and none in another");
                self.engine.on_host(|cpu| {
                    let plane = self.planes.smooth(cpu, &scene, &self.plan);
                    let plane = self.pyramid.build(cpu, plane, level, 0)[level];
                    for &(order, place) in places {
                        let place = [0, 1].map(|axis| (place[axis] - (patch.start()[axis] >> level)) as u32);
                        seen[order] = with_plane!(plane, plane => in_image_units(&plane, place));
                    }
                    Ok(())
                })
            })?;
        }
        Ok(seen)
    }
}

/// A patch with no masked pixel may have another type of plane than the rest, and so other units.
fn in_image_units<T: Level>(plane: &Plane<T>, place: [u32; 2]) -> Option<Probe> {
    probe_at(plane, place)
        .map(|probe| bytemuck::cast(bytemuck::cast::<_, [f32; 4]>(probe).map(|value| value / T::UNIT)))
}
