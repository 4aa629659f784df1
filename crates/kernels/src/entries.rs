//! The kernels that have an entry point in the PTX.

use crate::{
    bits::{PackBytes, PackPixels},
    circles::{
        evidence::WeighEdges,
        survey_peaks::SurveyPeaks,
        trace::TraceRims,
        vote::{FindCentres, VoteOnNormals},
    },
    edges::{
        blur::Blur,
        blur_bytes::BlurBytes,
        gradient::{L1, L2, RoundedL2},
        link::{Flood, Resolve, Unite},
        points::ListPoints,
        probe::TakeProbes,
        thin::{Thin, ThinWide},
    },
    iris::{
        eye::Grow,
        pyramid::Halve,
        rings::{Gather, Gauge, Orient},
        sheet::Unwrap,
    },
    lines::{
        peaks::{FindPeaks, Summarise},
        trace::Trace,
        vote::{Vote, VoteDirected},
    },
    lines3d::vote::VoteAtAnchors,
    outlines::{
        bounds::{BoundJobs, ChooseJobs, PoolEvidence},
        directions::{MarkDirections, WeighDirections},
        fade::FadeEdges,
        gather::{self, ShiftCopies},
        map::{ListPeaks, RaiseMap},
    },
    pixels::Grey,
    shrink::Shrink,
    simt::Entry,
    templates::track::Track,
};

macro_rules! entries {
    ($($name:ident: $kernel:ty,)*) => {
        #[allow(non_camel_case_types)]
        enum Index { $($name),* }

        /// The entry points' names.
        pub const ENTRY_NAMES: &[&str] = &[$(stringify!($name)),*];

        $(
            impl<'a> Entry for $kernel {
                const INDEX: usize = Index::$name as usize;
            }

            #[cfg(target_arch = "nvptx64")]
            #[unsafe(no_mangle)]
            extern "ptx-kernel" fn $name<'a>(kernel: $kernel) {
                crate::simt::Kernel::run(kernel, &crate::simt::device::GpuThread);
            }
        )*
    };
}

entries! {
    grey_u8: Grey<'a, u8>,
    circles_vote: VoteOnNormals<'a>,
    circles_centres: FindCentres<'a>,
    circles_survey: SurveyPeaks<'a>,
    circles_evidence: WeighEdges<'a>,
    circles_trace: TraceRims<'a>,
    outlines_shift: ShiftCopies<'a>,
    outlines_gather: gather::Gather<'a>,
    outlines_mark: MarkDirections<'a>,
    outlines_weigh: WeighDirections<'a>,
    outlines_fade: FadeEdges<'a>,
    outlines_raise: RaiseMap<'a>,
    outlines_peaks: ListPeaks<'a>,
    outlines_pool: PoolEvidence<'a>,
    outlines_bound: BoundJobs<'a>,
    outlines_choose: ChooseJobs<'a>,
    shrink_u8: Shrink<'a, u8>,
    shrink_i16: Shrink<'a, i16>,
    shrink_f32: Shrink<'a, f32>,
    templates_track_u8: Track<'a, u8>,
    templates_track_i16: Track<'a, i16>,
    templates_track_f32: Track<'a, f32>,
    grey_i16: Grey<'a, i16>,
    grey_f32: Grey<'a, f32>,
    pack_bytes: PackBytes<'a>,
    pack_pixels: PackPixels<'a>,
    blur_u8: Blur<'a, u8>,
    blur_bytes: BlurBytes<'a>,
    blur_i16: Blur<'a, i16>,
    blur_f32: Blur<'a, f32>,
    probe_u8: TakeProbes<'a, u8>,
    probe_i16: TakeProbes<'a, i16>,
    probe_f32: TakeProbes<'a, f32>,
    thin_u8_l1: Thin<'a, u8, L1>,
    thin_u8_l2: Thin<'a, u8, L2>,
    thin_i16_l1: Thin<'a, i16, L1>,
    thin_i16_l2: Thin<'a, i16, L2>,
    thin_i16_rounded_l2: Thin<'a, i16, RoundedL2>,
    thin_f32_l1: Thin<'a, f32, L1>,
    thin_f32_l2: Thin<'a, f32, L2>,
    thin_wide_l1: ThinWide<'a, L1>,
    thin_wide_l2: ThinWide<'a, L2>,
    link_flood: Flood<'a>,
    link_unite: Unite<'a>,
    link_resolve: Resolve<'a>,
    points_u8: ListPoints<'a, u8>,
    points_i16: ListPoints<'a, i16>,
    points_f32: ListPoints<'a, f32>,
    iris_halve: Halve<'a>,
    iris_gauge: Gauge<'a>,
    iris_orient: Orient<'a>,
    iris_gather: Gather<'a>,
    iris_grow: Grow<'a>,
    iris_unwrap: Unwrap<'a>,
    lines_vote: Vote<'a>,
    lines_vote_directed: VoteDirected<'a>,
    lines_summarise: Summarise<'a>,
    lines_peaks: FindPeaks<'a>,
    lines_trace: Trace<'a>,
    lines3d_vote: VoteAtAnchors<'a>,
}
