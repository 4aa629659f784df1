//! Borrowed images.

use std::marker::PhantomData;

use houghly_kernels::pixels::{Component, Pixels};

use crate::{Error, Result, SampleType, error::require};

/// The most pixels that an image in memory may have.
pub const MAX_PIXELS: u64 = 1 << 31;

/// The most pixels along either side of an image.
pub const MAX_SIDE: usize = 1 << 19;

/// A Rust type that images can be made of.
pub trait Sample: Copy + Sync + sealed::Sealed {
    /// Its name at run time.
    const TYPE: SampleType;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! samples {
    ($($type:ty => $name:ident),*) => {$(
        impl sealed::Sealed for $type {}

        impl Sample for $type {
            const TYPE: SampleType = SampleType::$name;
        }
    )*};
}

samples!(bool => Bool, u8 => U8, i8 => I8, u16 => U16, i16 => I16, u32 => U32, i32 => I32);
samples!(u64 => U64, i64 => I64, f32 => F32, f64 => F64);

/// Where an image lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// In ordinary memory.
    Host,
    /// On a GPU, in its primary context.
    Cuda {
        /// Which GPU.
        ordinal: usize,
        /// The `CUstream` on which the pixels are ready, and on which the work is queued.
        /// 1 is the legacy default stream.
        stream: usize,
    },
}

/// An image's size, and where its samples lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Columns.
    pub width: usize,
    /// Rows.
    pub height: usize,
    /// 1 is grey and 3 is RGB. 2 and 4 add an alpha channel, which is ignored.
    pub channels: usize,
    /// The type of each sample.
    pub sample: SampleType,
    /// Bytes from one row, one column and one channel to the next, of any sign and alignment.
    pub strides: [isize; 3],
}

impl Layout {
    pub(crate) fn size(&self) -> [u32; 2] {
        [self.width as u32, self.height as u32]
    }

    /// Rows one after the other, with the channels of a pixel together.
    pub fn packed(width: usize, height: usize, channels: usize, sample: SampleType) -> Self {
        // A size that overflows here is refused by `check`.
        let pixel = channels.wrapping_mul(sample.size());
        let strides = [width.wrapping_mul(pixel), pixel, sample.size()].map(|bytes| bytes as isize);
        Self { width, height, channels, sample, strides }
    }

    /// A checked layout, from strides in samples.
    pub(crate) fn strided(
        [height, width, channels]: [usize; 3],
        strides: [isize; 3],
        sample: SampleType,
    ) -> Result<Self> {
        let mut layout = Self::packed(width, height, channels, sample);
        layout.check()?;
        for (axis, len) in [height, width, channels].into_iter().enumerate() {
            // An axis of one element is never stepped along, so callers leave any value there.
            if len > 1 {
                let bytes = strides[axis].checked_mul(sample.size() as isize);
                layout.strides[axis] = bytes.ok_or_else(|| Error::invalid("strides", "they are too large"))?;
            }
        }
        Ok(layout)
    }

    /// Fails if the image is empty, too large, or has no meaning as grey or colour.
    pub fn check(&self) -> Result<()> {
        let Self { width, height, channels, .. } = *self;
        require!(width > 0 && height > 0, "image", "it is empty ({width} x {height} pixels)");
        require!((1..=4).contains(&channels), "image", "it has {channels} channels, where 1 to 4 are understood");
        Error::check_size("the image", (width as u64).saturating_mul(height as u64), MAX_PIXELS, "pixels")?;
        Error::check_size("the image", width.max(height) as u64, MAX_SIDE as u64, "pixels on a side")
    }
}

/// A view of an image, a mask or an edge map, in host or GPU memory.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a> {
    first: usize,
    layout: Layout,
    memory: Memory,
    pub(crate) component: Component,
    samples: PhantomData<&'a [u8]>,
}

impl<'a> Image<'a> {
    /// A view of packed rows.
    pub fn new<T: Sample>(samples: &'a [T], width: usize, height: usize, channels: usize) -> Result<Self> {
        let layout = Layout::packed(width, height, channels, T::TYPE);
        layout.check()?;
        let (found, needed) = (samples.len(), width * height * channels);
        require!(found == needed, "image", "{width} x {height} x {channels} takes {needed} samples, not {found}");
        // SAFETY: the slice holds exactly the samples of this layout, and is borrowed for `'a`.
        unsafe { Self::from_raw(samples.as_ptr().cast(), layout, Memory::Host) }
    }

    /// A view of padded rows, separate planes or any other regular layout within a slice.
    ///
    /// `strides` counts samples from one row, one column and one channel to the next. Along a negative one
    /// the image runs backwards, so the slice always begins with the sample that has the lowest address.
    ///
    /// ```
    /// use houghly::Image;
    ///
    /// let samples = [0u8; 64 * 48];
    /// let padded_rgb = Image::with_strides(&samples, 20, 48, 3, [64, 3, 1])?;
    /// let bottom_up_bgr = Image::with_strides(&samples, 20, 48, 3, [-64, 3, -1])?;
    /// let three_planes = Image::with_strides(&samples, 64, 16, 3, [64, 1, 64 * 16])?;
    /// # Ok::<(), houghly::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a sample would lie outside the slice, or [`Layout::check`] refuses the size.
    pub fn with_strides<T: Sample>(
        samples: &'a [T],
        width: usize,
        height: usize,
        channels: usize,
        strides: [isize; 3],
    ) -> Result<Self> {
        let shape = [height, width, channels];
        let layout = Layout::strided(shape, strides, T::TYPE)?;
        // From the first sample to the last along each axis. With checked sides, 128 bits hold any sum of these.
        let spans = [0, 1, 2].map(|axis| (shape[axis] as i128 - 1) * strides[axis] as i128);
        let needed = 1 + spans.iter().map(|span| span.abs()).sum::<i128>();
        let found = samples.len() as i128;
        require!(needed <= found, "strides", "{strides:?} take {needed} samples, but there are {found}");
        let first: i128 = spans.iter().map(|&span| (-span).max(0)).sum();
        // SAFETY: from `first`, the negative spans lead back to index 0 and the positive ones on to
        // `needed - 1`, which is in the slice. That is borrowed for `'a`.
        unsafe { Self::from_raw(samples.as_ptr().add(first as usize).cast(), layout, Memory::Host) }
    }

    /// A view of any layout, in any memory.
    ///
    /// # Safety
    /// Every sample that `layout` leads to from `first_sample` must be readable in `memory` for `'a`,
    /// and all must lie in one allocation. What lies between them is never read. Nothing may change
    /// them during a call that is given the image, except that job itself through its
    /// [`MapMut`](crate::MapMut).
    pub unsafe fn from_raw(first_sample: *const u8, layout: Layout, memory: Memory) -> Result<Self> {
        layout.check()?;
        Ok(Self { first: first_sample as usize, layout, memory, component: Component::Luma, samples: PhantomData })
    }

    /// The view of the `width` by `height` pixels from `(left, top)` on.
    pub fn crop(&self, left: usize, top: usize, width: usize, height: usize) -> Result<Self> {
        let inside = left.saturating_add(width) <= self.width() && top.saturating_add(height) <= self.height();
        require!(inside, "crop", "it reaches outside the {} x {} image", self.width(), self.height());
        let layout = Layout { width, height, ..self.layout };
        layout.check()?;
        let offset = top as isize * layout.strides[0] + left as isize * layout.strides[1];
        Ok(Self { first: self.first.wrapping_add_signed(offset), layout, ..*self })
    }

    /// The view of one channel, if the image has it.
    pub fn channel(&self, index: usize) -> Option<Self> {
        (index < self.layout.channels).then(|| Self {
            first: self.first.wrapping_add_signed(index as isize * self.layout.strides[2]),
            layout: Layout { channels: 1, ..self.layout },
            ..*self
        })
    }

    /// The size, sample type and strides.
    pub fn layout(&self) -> Layout {
        self.layout
    }

    /// Columns.
    pub fn width(&self) -> usize {
        self.layout.width
    }

    /// Rows.
    pub fn height(&self) -> usize {
        self.layout.height
    }

    /// Where the pixels are.
    pub fn memory(&self) -> Memory {
        self.memory
    }

    /// The width and height, which the limits keep within 32 bits.
    pub(crate) fn size(&self) -> [u32; 2] {
        self.layout().size()
    }

    pub(crate) fn address(&self) -> usize {
        self.first
    }

    /// The pixels, for code that runs where they are.
    pub(crate) fn pixels(&self) -> Pixels<'a> {
        let Layout { strides, channels, sample, .. } = self.layout;
        // SAFETY: `from_raw`'s caller vouches for these samples, and `Scene::check` keeps
        // images in GPU memory away from the CPU.
        unsafe { Pixels::new(self.first, strides, self.size(), channels >= 3, sample) }.read_as(self.component)
    }

    /// What its edges are found in: the luma, and for colour the two differences too.
    pub(crate) fn components(&self) -> &'static [Component] {
        &Component::ALL[..if self.layout.channels >= 3 { 3 } else { 1 }]
    }

    /// The same image, with one of its [`components`](Self::components) in the place of its grey level.
    pub(crate) fn read_as(&self, component: Component) -> Self {
        Self { component, ..*self }
    }

    /// Samples from one row to the next, if the image is a plane of `T` as it stands.
    pub(crate) fn plane_stride<T: Sample>(&self) -> Option<usize> {
        let Layout { channels, sample, strides: [row, column, _], width, .. } = self.layout;
        let (size, stride) = (size_of::<T>(), usize::try_from(row).ok()? / size_of::<T>());
        let is_plane = sample == T::TYPE && channels == 1 && column == size as isize;
        let is_aligned = self.first.is_multiple_of(size) && (row as usize).is_multiple_of(size);
        (is_plane && is_aligned && (width..=u32::MAX as usize).contains(&stride)).then_some(stride)
    }

    /// The first sample of row `y` of a host image, if it is aligned.
    pub(crate) fn row_start<T>(&self, y: usize) -> Option<*const T> {
        assert!(y < self.height() && self.memory == Memory::Host);
        let start = self.first.wrapping_add_signed(y as isize * self.layout.strides[0]) as *const T;
        start.is_aligned().then_some(start)
    }
}
