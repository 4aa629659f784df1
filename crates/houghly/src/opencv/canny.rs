//! `cv::Canny`.

use houghly_kernels::edges::wide::Aperture;

use crate::{
    Engine, Error, Image, Layout, MapMut, Norm, Result, SampleType,
    error::require,
    stages::edges::{MapTask, plan::Plan, thresholds::Thresholds},
};

/// The parameters of `cv::Canny`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
pub struct Canny {
    /// One threshold; the smaller of the two is the low one.
    pub threshold1: f64,
    /// The other.
    pub threshold2: f64,
    /// 3, 5 or 7 for Sobel's filter, or -1 for Scharr's, which needs `l2_gradient`.
    pub aperture_size: i32,
    /// Whether a gradient's strength is its length, and not |dx| + |dy|.
    pub l2_gradient: bool,
}

impl Canny {
    /// OpenCV's defaults for the rest.
    pub fn new(threshold1: f64, threshold2: f64) -> Self {
        Self { threshold1, threshold2, aperture_size: 3, l2_gradient: false }
    }

    fn task<'a, 'b>(&self, image: Image<'a>, out: MapMut<'b>) -> Result<MapTask<'a, 'b>> {
        let Layout { sample, channels, .. } = image.layout();
        require!(sample == SampleType::U8, "image", "Canny takes 8-bit images, not {sample:?}; `edges` takes any");
        require!(!self.threshold1.is_nan(), "threshold1", "it is NaN");
        require!(!self.threshold2.is_nan(), "threshold2", "it is NaN");
        let aperture = match (self.aperture_size, self.l2_gradient) {
            (3, _) => Aperture::SOBEL_3,
            (5, _) => Aperture::SOBEL_5,
            (7, _) => Aperture::SOBEL_7,
            (-1, true) => Aperture::SCHARR,
            (size, _) => {
                return Err(Error::invalid("apertureSize", format!("{size} is not 3, 5, 7, or -1 with L2gradient")));
            }
        };
        let thresholds = [self.threshold1.min(self.threshold2), self.threshold1.max(self.threshold2)];
        let plan = Plan {
            thresholds: Thresholds::Given(thresholds.map(|threshold| threshold / f64::from(1 << aperture.shift))),
            sigma: 0.0,
            norm: if self.l2_gradient { Norm::L2 } else { Norm::L1 },
            // A grey image at the usual aperture needs nothing that `edges` lacks.
            aperture: (channels > 1 || aperture != Aperture::SOBEL_3).then_some(aperture),
        };
        MapTask::new(image.into(), plan, out)
    }
}

impl Engine {
    /// `cv::Canny` of an 8-bit image. Each pixel takes the strongest gradient of all its channels.
    pub fn opencv_canny(&self, image: Image, parameters: &Canny, out: MapMut) -> Result<()> {
        self.run_one(parameters.task(image, out))
    }

    /// Many [`opencv_canny`](Self::opencv_canny) calls at once. One that fails does not affect the rest.
    pub fn opencv_canny_batch(&self, jobs: Vec<(Image, Canny, MapMut)>) -> Vec<Result<()>> {
        // SAFETY: the jobs' own maps are never written, and the engine runs one task for each.
        self.run_batch(&jobs, |(image, parameters, out)| parameters.task(*image, unsafe { out.alias() }))
    }
}
