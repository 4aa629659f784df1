//! Reading callers' images, whatever their sample type and strides, as grey levels or as flags.

use core::marker::PhantomData;

use crate::{
    plane::{DevicePlane, Level},
    simt::{Kernel, Shape, Thread},
};

/// The type of one channel of one pixel.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SampleType {
    /// One byte, read as 0 or 1.
    Bool,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

impl SampleType {
    /// Bytes in one sample.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }
}

/// What a colour pixel is read as: one of the three components of Rec. 601.
#[repr(u8)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Component {
    Luma,
    BlueDifference,
    RedDifference,
}

/// What the blue and the red difference add to the luma to make green.
pub const GREEN_FROM_CHROMA: [f32; 2] = [-0.344_136_3, -0.714_136_3];

impl Component {
    pub const ALL: [Self; 3] = [Self::Luma, Self::BlueDifference, Self::RedDifference];

    /// Luma is rounded as OpenCV rounds it, and the differences lie about 128.
    #[inline(always)]
    pub fn of_bytes(self) -> impl Fn(u8, u8, u8) -> u8 + Copy {
        let ([for_red, for_green, for_blue], offset): ([i16; 3], i32) = match self {
            Self::Luma => ([9798, 19235, 3735], 1 << 14),
            Self::BlueDifference => ([-5529, -10855, 16384], (257 << 14) - 1),
            Self::RedDifference => ([16384, -13720, -2664], (257 << 14) - 1),
        };
        let term = |level: u8, weight: i16| i32::from(level) * i32::from(weight);
        #[inline(always)]
        move |red, green, blue| {
            ((term(red, for_red) + term(green, for_green) + term(blue, for_blue) + offset) >> 15) as u8
        }
    }

    /// Three equal channels give exactly their value as luma, and no differences.
    #[inline(always)]
    pub fn of_floats(self) -> impl Fn(f32, f32, f32) -> f32 + Copy {
        let [for_green, for_red, for_blue] = match self {
            Self::Luma => [1.0, 0.299, 0.114],
            Self::BlueDifference => [0.0, -0.168_735_9, 0.5],
            Self::RedDifference => [0.0, 0.5, -0.081_312_4],
        };
        #[inline(always)]
        move |red, green, blue| for_green * green + (for_red * (red - green) + for_blue * (blue - green))
    }
}

#[inline(always)]
fn half_to_f32(half: u16) -> f32 {
    let bits = u32::from(half & 0x7fff) << 13;
    // Multiplying by 2^112 moves the exponent to its wider bias, subnormals included.
    let size = if half & 0x7c00 == 0x7c00 { f32::NAN } else { f32::from_bits(bits) * f32::from_bits(239 << 23) };
    if half & 0x8000 == 0 { size } else { -size }
}

/// A caller's image, in the memory of whoever reads it. Alpha, the second or fourth channel, is
/// ignored.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Pixels<'a> {
    first: usize,
    strides: [isize; 3],
    width: u32,
    height: u32,
    colour: bool,
    component: Component,
    sample: SampleType,
    memory: PhantomData<&'a ()>,
}

impl Pixels<'_> {
    /// Stands for an absent mask.
    pub const NONE: Self = Self {
        first: 0,
        strides: [0; 3],
        width: 0,
        height: 0,
        colour: false,
        component: Component::Luma,
        sample: SampleType::U8,
        memory: PhantomData,
    };

    /// # Safety
    /// Every sample that the byte `strides` (row, column, channel) lead to must be readable
    /// wherever this value is used. A `colour` image has three channels, any other one.
    pub unsafe fn new(
        first: usize,
        strides: [isize; 3],
        [width, height]: [u32; 2],
        colour: bool,
        sample: SampleType,
    ) -> Self {
        Self { first, strides, width, height, colour, component: Component::Luma, sample, memory: PhantomData }
    }

    /// The same pixels, with this in the place of their grey level.
    pub fn read_as(self, component: Component) -> Self {
        Self { component, ..self }
    }

    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.width == 0
    }

    /// `T` must be no larger than the image's samples, and valid for any bits.
    #[inline(always)]
    fn raw<T: bytemuck::Pod>(&self, x: u32, y: u32, channel: isize) -> T {
        assert!(x < self.width && y < self.height);
        let [row, column, plane] = self.strides;
        let offset = y as isize * row + x as isize * column + channel * plane;
        // SAFETY: the pixel is inside the image, which `new` vouches for.
        unsafe { (self.first.wrapping_add_signed(offset) as *const T).read_unaligned() }
    }

    #[inline(always)]
    fn float(&self, x: u32, y: u32, channel: isize) -> f32 {
        match self.sample {
            SampleType::Bool => f32::from(self.raw::<u8>(x, y, channel).min(1)),
            SampleType::U8 => self.raw::<u8>(x, y, channel).into(),
            SampleType::I8 => self.raw::<i8>(x, y, channel).into(),
            SampleType::U16 => self.raw::<u16>(x, y, channel).into(),
            SampleType::I16 => self.raw::<i16>(x, y, channel).into(),
            SampleType::U32 => self.raw::<u32>(x, y, channel) as f32,
            SampleType::I32 => self.raw::<i32>(x, y, channel) as f32,
            SampleType::U64 => self.raw::<u64>(x, y, channel) as f32,
            SampleType::I64 => self.raw::<i64>(x, y, channel) as f32,
            SampleType::F16 => half_to_f32(self.raw(x, y, channel)),
            SampleType::F32 => self.raw(x, y, channel),
            SampleType::F64 => self.raw::<f64>(x, y, channel) as f32,
        }
    }

    /// The grey level of an 8-bit image.
    #[inline(always)]
    pub fn byte_grey(&self, x: u32, y: u32) -> u8 {
        let first = self.raw(x, y, 0);
        if self.colour { self.component.of_bytes()(first, self.raw(x, y, 1), self.raw(x, y, 2)) } else { first }
    }

    /// The grey level of any image.
    #[inline(always)]
    pub fn float_grey(&self, x: u32, y: u32) -> f32 {
        if self.sample == SampleType::U8 {
            return self.byte_grey(x, y).into();
        }
        let first = self.float(x, y, 0);
        if self.colour { self.component.of_floats()(first, self.float(x, y, 1), self.float(x, y, 2)) } else { first }
    }

    /// Whether a pixel of a mask or an edge map is set: some channel is neither zero nor NaN.
    #[inline(always)]
    pub fn is_set(&self, x: u32, y: u32) -> bool {
        (0..if self.colour { 3 } else { 1 }).any(|channel| self.float(x, y, channel).abs() > 0.0)
    }

    /// Whether a mask, which may be absent, lets a pixel through.
    #[inline(always)]
    pub fn admits(&self, x: u32, y: u32) -> bool {
        self.is_none() || self.is_set(x, y)
    }
}

/// A level that a caller's pixels can be read as.
pub trait FromPixel: Level {
    fn from_byte(grey: u8) -> Self;

    #[inline(always)]
    fn from_pixel(image: &Pixels, x: u32, y: u32) -> Self {
        Self::from_byte(image.byte_grey(x, y))
    }
}

impl FromPixel for u8 {
    #[inline(always)]
    fn from_byte(grey: u8) -> u8 {
        grey
    }
}

impl FromPixel for i16 {
    #[inline(always)]
    fn from_byte(grey: u8) -> i16 {
        i16::from(grey) << 4
    }
}

impl FromPixel for f32 {
    #[inline(always)]
    fn from_byte(grey: u8) -> f32 {
        grey.into()
    }

    #[inline(always)]
    fn from_pixel(image: &Pixels, x: u32, y: u32) -> f32 {
        image.float_grey(x, y)
    }
}

/// Fills `plane` with the grey levels of `image`, marking what `mask` hides.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Grey<'a, T> {
    pub image: Pixels<'a>,
    pub mask: Pixels<'a>,
    pub plane: DevicePlane<'a, T>,
}

impl<T: FromPixel> Kernel for Grey<'_, T> {
    fn shape(&self) -> Shape {
        Shape::covering(self.plane.width * self.plane.height, 256)
    }

    #[inline(always)]
    fn run(self, thread: &impl Thread) {
        let (x, y) = (thread.global_index() % self.plane.width, thread.global_index() / self.plane.width);
        if y < self.plane.height {
            let level = match T::MASKED {
                Some(masked) if !self.mask.admits(x, y) => masked,
                _ => T::from_pixel(&self.image, x, y),
            };
            self.plane.set(thread, x, y, level);
        }
    }
}

crate::entries! {
    grey_u8 & grey_u8_jobs: Grey<'a, u8>,
    grey_i16 & grey_i16_jobs: Grey<'a, i16>,
    grey_f32 & grey_f32_jobs: Grey<'a, f32>,
}
