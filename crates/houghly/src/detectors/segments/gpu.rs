//! The edges of all levels, and then the profiles of their pieces, from a GPU in one wait each.

use houghly_kernels::{
    edges::points::{DeviceField, EdgeField, EdgePoint},
    segments::{
        pack::Pack,
        profile::{MeasureProfiles, Profile, Stretch},
    },
};

use crate::{
    Result,
    gpu::{
        buffer::{Buffer, parts},
        queue::GpuQueue,
    },
    stages::edges::gpu::{AnyGradients, LevelEdges},
};

/// Each packed span starts on a multiple of this many words, which aligns it for points.
const ALIGNMENT: usize = align_of::<EdgePoint>() / size_of::<u32>();

#[derive(Default)]
pub(super) struct Scratch {
    packed: Buffer,
    stretches: Buffer,
    profiles: Buffer,
}

impl Scratch {
    /// Points are reached through their pixels, so they can stay in the GPU's order.
    pub fn fetch<'a>(&mut self, queue: &'a mut GpuQueue, fields: &[DeviceField]) -> Result<Vec<EdgeField<'a>>> {
        let spans = fields.iter().flat_map(|field| [field.bits.words, field.firsts, field.points.cast()]);
        let lens = spans.clone().map(|span| span.len().next_multiple_of(ALIGNMENT));
        let packed = self.packed.get::<u32>(queue, lens.clone().sum())?;
        let jobs = spans.zip(parts(packed, lens)).map(|(from, to)| Pack { from, to });
        queue.launch_all(&Vec::from_iter(jobs.filter(|job| !job.from.is_empty())))?;
        let mut rest = queue.download(packed)?;
        let mut next = |len: usize| &rest.split_off(..len.next_multiple_of(ALIGNMENT)).expect("it was packed")[..len];
        let fetched = |&DeviceField { bits, firsts, points }: &DeviceField| EdgeField {
            words: next(bits.words.len()),
            firsts: next(firsts.len()),
            points: bytemuck::cast_slice(next(points.cast::<u32>().len())),
            stride: bits.stride(),
            width: bits.width,
            height: bits.height,
        };
        Ok(fields.iter().map(fetched).collect())
    }

    /// The profiles of stretches, of which each level has so many in turn.
    pub fn profiles<'a>(
        &mut self,
        queue: &'a mut GpuQueue,
        levels: &[LevelEdges],
        stretches: &[Stretch],
        counts: &[usize],
    ) -> Result<&'a [Profile]> {
        if stretches.is_empty() {
            return Ok(&[]);
        }
        let all = (self.stretches.copy_of(queue, stretches)?, self.profiles.get(queue, stretches.len())?);
        let spans = parts(all.0, counts.iter().copied()).zip(parts(all.1, counts.iter().copied()));
        let jobs = levels.iter().zip(spans).filter(|(_, (stretches, _))| !stretches.is_empty());
        macro_rules! launch {
            ($level:ident) => {
                queue.launch_all(&Vec::from_iter(jobs.map(|(level, (stretches, profiles))| {
                    let AnyGradients::$level(gradients) = level.gradients else { unreachable!("levels have one type") };
                    MeasureProfiles { gradients, stretches, profiles }
                })))
            };
        }
        match levels[0].gradients {
            AnyGradients::I16(_) => launch!(I16),
            AnyGradients::F32(_) => launch!(F32),
        }?;
        queue.download(all.1)
    }
}
