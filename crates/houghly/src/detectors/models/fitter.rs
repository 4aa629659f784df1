//! Fits many poses at once, each to the nearest of a mesh's views, on whichever device there is.

use fearless_simd::Simd;
use fearless_simd_macros::simd;
use houghly_kernels::{
    models::{
        features::Features,
        field::Field,
        geometry::RigidMotion,
        icp::IcpParams,
        lanes::Vectors,
        launch::{FitPoses, Start},
        view::{PointBlock, Samples, View},
    },
    simt::Span,
};

use super::{candidates::Candidate, params::*, refine::Refiner};
use crate::{
    Result,
    allocate::{Collect, Grow},
    cpu::team::Team,
    gpu::{buffer::Buffer, queue::GpuQueue},
};

/// About how long a pose takes to fit on a CPU, and to make ready for a GPU or to judge afterwards.
const FITTING_NANOSECONDS: f64 = 5000.0;
const HANDLING_NANOSECONDS: f64 = 300.0;
/// The poses that a thread takes at a time.
const CHUNK: usize = 32;

#[simd]
pub(super) fn fit<S: Simd>(
    _: S,
    params: &IcpParams,
    field: &Field,
    points: &[PointBlock],
    pose: &mut RigidMotion,
) -> bool {
    params.run(&Vectors, &{ *field }, points, pose)
}

#[simd]
pub(super) fn measure<S: Simd>(_: S, field: &Field, samples: Samples, pose: RigidMotion) -> Features {
    Features::measure(&Vectors, &{ *field }, samples, &pose)
}

#[derive(Default)]
pub(super) struct GpuScratch {
    levels: Buffer,
    gradients: Buffer,
    colours: Buffer,
    views: Buffer,
    /// That of the views which are held.
    version: Option<u64>,
    starts: Buffer,
    fitted: Buffer,
    listed: Vec<Start>,
}

/// A scene and a mesh on a GPU.
pub(super) struct GpuFitter<'a> {
    queue: &'a mut GpuQueue,
    /// A launch that lacks only its poses and how to fit them.
    launch: FitPoses<'a>,
    starts: &'a mut Buffer,
    fitted: &'a mut Buffer,
    listed: &'a mut Vec<Start>,
}

/// Copies a large array, with all the threads.
fn upload<T: bytemuck::Pod + Send + Sync>(
    queue: &mut GpuQueue,
    team: Team,
    target: Span<T>,
    rows: &[T],
    row_len: usize,
) -> Result<()> {
    let share = team.share(rows.len() / row_len, 0.1 * (row_len * size_of::<T>()) as f64);
    queue.upload_rows(team, target, [row_len, share], |y, row| row.copy_from_slice(&rows[y * row_len..][..row_len]))
}

impl<'a> GpuFitter<'a> {
    pub fn new(queue: &'a mut GpuQueue, scratch: &'a mut GpuScratch, refiner: &Refiner) -> Result<Self> {
        let (Refiner { cpu, fields, model, .. }, len) =
            (refiner, refiner.fields.iter().map(|field| field.colours.len()).sum());
        let (gradients, colours) = (scratch.gradients.get(queue, len)?, scratch.colours.get(queue, len)?);
        for field in fields.iter() {
            let (first, len, stride) = (field.level.first as usize, field.colours.len(), field.level.stride() as usize);
            upload(queue, cpu.team, gradients.part(first, len), field.gradients, stride)?;
            upload(queue, cpu.team, colours.part(first, len), field.colours, stride)?;
        }
        let views = scratch.views.get::<View>(queue, model.views.all.len())?;
        if scratch.version.take() != Some(model.views.version) {
            upload(queue, cpu.team, views, &model.views.all, 1)?;
        }
        scratch.version = Some(model.views.version);
        let launch = FitPoses {
            levels: scratch.levels.copy_of(queue, &Vec::from_iter(fields.iter().map(|field| field.level)))?,
            gradients,
            colours,
            views,
            starts: Span::default(),
            fitted: Span::default(),
            params: ROUGH_ICP,
            is_thorough: 0,
        };
        Ok(Self {
            queue,
            launch,
            starts: &mut scratch.starts,
            fitted: &mut scratch.fitted,
            listed: &mut scratch.listed,
        })
    }

    /// One launch, and one wait.
    fn run(&mut self, refiner: &Refiner, pass: &Pass, mut chunks: Vec<&mut [Candidate]>) -> Result<()> {
        let count: usize = chunks.iter().map(|chunk| chunk.len()).sum();
        let team = refiner.cpu.team.for_work(HANDLING_NANOSECONDS * count as f64);
        self.listed.resize_or_unwind(count.max(self.listed.len()), bytemuck::Zeroable::zeroed());
        let mut rest = &mut self.listed[..];
        let slots = chunks.iter().map(|chunk| (chunk, rest.split_off_mut(..chunk.len()).expect("room for each")));
        team.for_each(slots, |(chunk, slots)| {
            chunk.iter().zip(slots).for_each(|(found, slot)| *slot = refiner.start(&found.pose, pass));
        });
        let (starts, fitted) =
            (self.starts.copy_of(self.queue, &self.listed[..count])?, self.fitted.get(self.queue, count)?);
        self.queue.launch(FitPoses {
            starts,
            fitted,
            params: pass.icp,
            is_thorough: pass.is_thorough.into(),
            ..self.launch
        })?;
        let (mut starts, mut fitted) = (&self.listed[..], self.queue.download(fitted)?);
        let results = chunks.iter_mut().map(|chunk| {
            let own = starts.split_off(..chunk.len()).zip(fitted.split_off(..chunk.len()));
            (chunk, own.expect("a result for each"))
        });
        team.for_each(results, |(chunk, (starts, fitted))| {
            for ((found, start), fitted) in chunk.iter_mut().zip(starts).zip(fitted) {
                *found = refiner.judged(&found.pose, &refiner.model.views.all[start.view as usize], pass, fitted);
            }
        });
        Ok(())
    }
}

pub(super) struct Fitter<'a> {
    pub refiner: &'a Refiner<'a>,
    pub gpu: Option<GpuFitter<'a>>,
}

impl Fitter<'_> {
    /// Refines and judges the candidates of some lists.
    pub fn run<'b>(&mut self, pass: Pass, lists: impl IntoIterator<Item = &'b mut Vec<Candidate>>) -> Result<()> {
        let (refiner, chunks) =
            (self.refiner, lists.into_iter().flat_map(|list| list.chunks_mut(CHUNK)).collect_or_unwind());
        match &mut self.gpu {
            _ if chunks.is_empty() => {}
            Some(gpu) => gpu.run(refiner, &pass, chunks)?,
            None => {
                let team = refiner.cpu.team.for_work(FITTING_NANOSECONDS * (CHUNK * chunks.len()) as f64);
                team.for_each(chunks.into_iter(), |chunk| {
                    for found in chunk {
                        *found =
                            refiner.fitted(&found.pose, refiner.model.views.nearest(found.pose.viewpoint()), &pass);
                    }
                });
            }
        }
        Ok(())
    }
}
