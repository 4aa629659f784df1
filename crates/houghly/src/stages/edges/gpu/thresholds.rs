//! The thresholds of each cell of each level, chosen on the device.

use houghly_kernels::{
    edges::{
        blocks::Tallies,
        colour::Components,
        field::DeviceGradients,
        statistics::{Encoding, MeasureCells, cell_counts, is_of_bytes},
        thresholds::{ChooseThresholds, Rule},
    },
    plane::{DevicePlane, Level},
    simt::{Span, TableEntry},
};

use super::{Pyramid, component_count};
use crate::{
    Result,
    gpu::{buffer::Buffer, queue::GpuQueue},
    stages::{
        edges::plan::{Blurred, Plan, image_of},
        pyramid,
    },
};

#[derive(Default)]
pub(super) struct Chooser {
    statistics: Buffer,
    encodings: Buffer,
    cells: Buffer,
}

impl Chooser {
    /// The gradients of each level, given the planes before and after their blur. If there are fewer before, those are the
    /// finest, and the rest were halved after the blur.
    pub fn choose<'a, R: Level, T: Blurred>(
        &'a mut self,
        queue: &mut GpuQueue,
        pyramids: &[Pyramid],
        (raw, blurred): (&[DevicePlane<R>], &[DevicePlane<'a, T>]),
        plan: &Plan,
    ) -> Result<Vec<DeviceGradients<'a, T>>>
    where
        for<'b> MeasureCells<'b, R, T>: TableEntry,
        for<'b> MeasureCells<'b, T, T>: TableEntry,
    {
        let (count, sample) = (component_count(pyramids), image_of(pyramids[0].0).layout().sample);
        let has_raw = |level: usize| level == 0 || raw.len() == blurred.len();
        let most = pyramids.iter().map(|&(_, halvings)| halvings).max().unwrap_or(0);
        let plans =
            Vec::from_iter((0..=most).map(|level| if has_raw(level) { *plan } else { pyramid::plan_at(level, plan) }));
        // The scene and the level of each job.
        let jobs = Vec::from_iter(
            (0..).zip(pyramids).flat_map(|(scene, &(_, halvings))| (0..=halvings).map(move |level| (scene, level))),
        );

        let field = |(planes, &(_, level)): (_, &(usize, usize))| DeviceGradients {
            planes: Components::of(planes),
            cells: Span::default(),
            given: plan.given::<T>(),
            border: plans[level].radius() + 1,
        };
        let mut gradients = Vec::from_iter(blurred.chunks(count).zip(&jobs).map(field));
        let Some(rules) = plans.iter().map(|plan| plan.rule::<T>(sample, [0; 2])).collect::<Option<Vec<_>>>() else {
            return Ok(gradients);
        };

        let counts = Vec::from_iter(gradients.iter().map(|field| cell_counts(field.planes.luma.size())));
        let lens = counts.iter().map(|&[columns, rows]| columns as usize * rows as usize);
        let (statistics, cells) = (self.statistics.spans(queue, lens.clone())?, self.cells.spans(queue, lens)?);
        // One span, so that one command clears both.
        let [encoding_words, tally_words] =
            [size_of::<Encoding>(), size_of::<Tallies>()].map(|bytes| bytes / 4 * pyramids.len());
        let words = self.encodings.get::<u32>(queue, encoding_words + tally_words)?;
        queue.zero(words)?;
        let encodings = words.part(0, encoding_words).cast::<Encoding>();
        let tallies = words.part(encoding_words, tally_words).cast::<Tallies>();

        let noise_per_roughness = plan.noise_per_roughness::<R, T>();
        let with_raw = (0..jobs.len()).filter(|&job| has_raw(jobs[job].1));
        let measures = with_raw.zip(raw.chunks(count)).map(|(job, raw)| MeasureCells {
            raw: Components::of(raw),
            blurred: gradients[job].planes,
            noise_per_roughness,
            cells: statistics[job],
            encoding: if let (scene, 0) = jobs[job] { encodings.part(scene, 1).cast() } else { Span::default() },
            tallies: if let (scene, 0) = jobs[job] { tallies.part(scene, 1).cast() } else { Span::default() },
            is_second: 0,
        });
        queue.launch_all(measures.clone())?;
        if !is_of_bytes::<R>() {
            let finest = measures.filter(|measure| !measure.tallies.is_empty());
            queue.launch_all(finest.map(|measure| MeasureCells { is_second: 1, ..measure }))?;
        }
        if raw.len() < blurred.len() {
            let noises = Vec::from_iter(plans.iter().map(Plan::noise_per_blurred_roughness));
            queue.launch_all((0..jobs.len()).filter(|&job| !has_raw(jobs[job].1)).map(|job| MeasureCells {
                raw: gradients[job].planes,
                blurred: gradients[job].planes,
                noise_per_roughness: noises[jobs[job].1],
                cells: statistics[job],
                encoding: Span::default(),
                tallies: Span::default(),
                is_second: 0,
            }))?;
        }
        queue.launch_all(jobs.iter().enumerate().map(|(job, &(scene, level))| ChooseThresholds {
            rule: Rule { size: counts[job], ..rules[level] },
            statistics: statistics[job],
            encoding: encodings.part(scene, 1),
            tallies: tallies.part(scene, 1),
            finest: statistics[job - level],
            finest_counts: counts[job - level],
            cells: cells[job],
        }))?;
        gradients.iter_mut().zip(cells).for_each(|(field, cells)| field.cells = cells);
        Ok(gradients)
    }
}
