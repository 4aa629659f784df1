//! What the tests share: every back end, and images to give them.

use std::{env, fmt::Debug, sync::LazyLock};

use fearless_simd::Level;
#[cfg(target_arch = "x86_64")]
use fearless_simd::Simd;

use crate::{
    Engine, GpuImage, Image, Layout, Sample, Scene,
    gpu::{Gpu, emulated},
};

pub struct Backend {
    pub name: String,
    pub engine: Engine,
    pub is_gpu: bool,
}

/// The SIMD levels that this CPU has, short of AVX-512.
pub fn levels() -> Vec<(&'static str, Level)> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let levels = [
        ("SSE2", best.as_sse2().map(Simd::level)),
        ("SSE4.2", best.as_sse4_2().map(Simd::level)),
        ("AVX2", best.as_avx2().map(Simd::level)),
    ];
    #[cfg(not(target_arch = "x86_64"))]
    let levels = [("the baseline", Some(best))];
    levels.into_iter().filter_map(|(name, level)| Some((name, level?))).collect()
}

fn requires_gpu() -> bool {
    env::var_os("HOUGHLY_REQUIRE_GPU").is_some_and(|value| !value.is_empty() && value != "0")
}

/// Each SIMD level that this CPU has, several threads, the emulator and, if there is one, a GPU.
pub static BACKENDS: LazyLock<Vec<Backend>> = LazyLock::new(|| {
    let best = Level::new();
    let backend = |name: &str, gpu: Option<&'static Gpu>, level, threads| Backend {
        name: format!("{name} with {threads} threads"),
        engine: Engine::for_test(gpu, level, threads),
        is_gpu: gpu.is_some(),
    };
    let mut backends = vec![backend("the CPU", None, best, 1), backend("the CPU", None, best, 3)];
    backends.extend(levels().into_iter().map(|(name, level)| backend(name, None, level, 2)));
    // A small GPU gets long strips and large tiles, and a large one the opposite.
    backends.push(backend("a small emulated GPU", Some(emulated::gpu(1, usize::MAX / 2)), best, 1));
    backends.push(backend("a large emulated GPU", Some(emulated::gpu(132, usize::MAX / 2)), best, 3));
    match Gpu::open(0) {
        Ok(gpu) => backends.push(backend("the GPU", Some(gpu), best, 3)),
        Err(cause) => assert!(!requires_gpu(), "HOUGHLY_REQUIRE_GPU is set, but {cause}"),
    }
    backends
});

/// Runs a call on every back end, checks that all agree, and gives the answer.
#[track_caller]
pub fn everywhere<R: PartialEq + Debug>(call: impl Fn(&Engine) -> R) -> R {
    let expected = call(&BACKENDS[0].engine);
    for Backend { name, engine, .. } in &BACKENDS[1..] {
        let found = call(engine);
        assert!(found == expected, "{name} differs:\n{:.600}\n{:.600}", format!("{found:?}"), format!("{expected:?}"));
    }
    expected
}

/// Like `everywhere`, and on each GPU again with the scene, which must be packed, in its memory.
#[track_caller]
pub fn everywhere_resident<R: PartialEq + Debug>(scene: Scene, call: impl Fn(&Engine, Scene) -> R) -> R {
    let expected = everywhere(|engine| call(engine, scene));
    for Backend { name, engine, .. } in BACKENDS.iter().filter(|backend| backend.is_gpu) {
        let copies =
            [scene.image, scene.edges, scene.mask].map(|image| image.map(|image| engine.upload(&image).unwrap()));
        let [image, edges, mask] = copies.each_ref().map(|copy| copy.as_ref().map(GpuImage::view));
        for mask in [mask, scene.mask] {
            assert!(call(engine, Scene { image, edges, mask }) == expected, "{name} differs on a resident scene");
        }
    }
    expected
}

/// Owned pixels.
#[derive(Clone, Debug, PartialEq)]
pub struct Picture<T> {
    pub samples: Vec<T>,
    pub width: usize,
    pub height: usize,
    pub channels: usize,
}

impl<T: Sample> Picture<T> {
    pub fn from_fn(width: usize, height: usize, mut level: impl FnMut(usize, usize) -> T) -> Self {
        Self { samples: (0..width * height).map(|i| level(i % width, i / width)).collect(), width, height, channels: 1 }
    }

    pub fn view(&self) -> Image<'_> {
        Image::new(&self.samples, self.width, self.height, self.channels).unwrap()
    }

    /// The same pixels, mirrored both ways by negative strides.
    pub fn turned_view(&self) -> Image<'_> {
        let layout = self.view().layout();
        let last = &self.samples[self.samples.len() - self.channels..];
        let layout = Layout { strides: [-layout.strides[0], -layout.strides[1], layout.strides[2]], ..layout };
        let first = self.samples.as_ptr().wrapping_add(self.samples.len() - last.len());
        // SAFETY: these strides lead from the last pixel back to the first.
        unsafe { Image::from_raw(first.cast(), layout, crate::Memory::Host) }.unwrap()
    }

    pub fn map<U>(&self, convert: impl FnMut(T) -> U) -> Picture<U> {
        let Self { width, height, channels, .. } = *self;
        Picture { samples: self.samples.iter().copied().map(convert).collect(), width, height, channels }
    }

    /// A sample, or that of the nearest pixel.
    pub fn at(&self, x: isize, y: isize, channel: usize) -> T {
        let (x, y) = (x.clamp(0, self.width as isize - 1) as usize, y.clamp(0, self.height as isize - 1) as usize);
        self.samples[(y * self.width + x) * self.channels + channel]
    }
}

/// Waves, blocks and noise, of a random size that often straddles a word or a tile.
pub fn clutter(random: &mut fastrand::Rng, channels: usize) -> Picture<u8> {
    let mut side = |most: usize| match random.u8(..4) {
        0 => random.usize(1..6),
        1 => 32 * random.usize(1..=most / 32) + random.usize(..3) - 1,
        _ => random.usize(1..most),
    };
    let (width, height) = (side(300), side(100));
    let (noise, block, wave) = (random.choice([1, 10, 60, 256]).unwrap(), random.usize(3..40), random.f32() * 0.3);
    let samples = (0..width * height * channels).map(|index| {
        let (x, y) = (index / channels % width, index / channels / width);
        let smooth = 40.0 * ((x as f32 + 0.7 * y as f32) * wave + (index % channels) as f32).sin() + 60.0;
        (smooth as usize + 70 * ((x / block + y / block) % 2) + random.usize(..noise)) as u8
    });
    Picture { samples: samples.collect(), width, height, channels }
}

/// About normally distributed, with a standard deviation of one.
pub fn gaussian(random: &mut fastrand::Rng) -> f64 {
    (0..12).map(|_| random.f64()).sum::<f64>() - 6.0
}

/// The share of a pixel that lies inside a shape whose rim is `depth` pixels away, slightly blurred.
pub fn coverage(depth: f64) -> f64 {
    0.5 + 0.5 * libm::erf(depth / 0.7 / std::f64::consts::SQRT_2)
}
