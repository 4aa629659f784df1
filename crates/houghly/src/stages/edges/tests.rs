use std::collections::BTreeSet;

use crate::{
    Device, EdgeOptions, Engine, Error, Image, Layout, MapMut, Memory, Norm, SampleType, Scene,
    gpu::emulated,
    opencv::Canny,
    testing::{BACKENDS, Picture, clutter, coverage, everywhere, everywhere_resident, gaussian},
};

/// OpenCV's Canny, written to be read.
fn plain_canny(picture: &Picture<u8>, parameters: &Canny) -> Vec<u8> {
    let (smoothing, derivative, divisor): (&[i64], &[i64], f64) = match parameters.aperture_size {
        3 => (&[1, 2, 1], &[-1, 0, 1], 1.0),
        5 => (&[1, 4, 6, 4, 1], &[-1, -2, 0, 2, 1], 1.0),
        7 => (&[1, 6, 15, 20, 15, 6, 1], &[-1, -4, -5, 0, 5, 4, 1], 16.0),
        _ => (&[3, 10, 3], &[-1, 0, 1], 1.0),
    };
    let (width, height, radius) = (picture.width as isize, picture.height as isize, smoothing.len() as isize / 2);
    let filter = |x: isize, y: isize, channel, across: &[i64], down: &[i64]| {
        let row = |(j, b): (isize, &i64)| {
            (x - radius..).zip(across).map(|(i, a)| a * b * i64::from(picture.at(i, j, channel))).sum::<i64>()
        };
        ((y - radius..).zip(down).map(row).sum::<i64>() as f64 / divisor).round_ties_even() as i64
    };
    let gradient = |x, y, channel| {
        let (dx, dy) = (filter(x, y, channel, derivative, smoothing), filter(x, y, channel, smoothing, derivative));
        (dx, dy, if parameters.l2_gradient { dx * dx + dy * dy } else { dx.abs() + dy.abs() })
    };
    let strongest = |i: isize| {
        (0..picture.channels).rev().map(|channel| gradient(i % width, i / width, channel)).max_by_key(|g| g.2)
    };
    let gradients: Vec<_> = (0..width * height).flat_map(strongest).collect();
    let index =
        |x: isize, y: isize| ((0..width).contains(&x) && (0..height).contains(&y)).then_some((y * width + x) as usize);
    let magnitude = |x, y| index(x, y).map_or(0, |i| gradients[i].2);
    let [low, high] = [parameters.threshold1, parameters.threshold2]
        .map(|threshold| (threshold / divisor).powi(if parameters.l2_gradient { 2 } else { 1 }).floor() as i64);
    let survives = |x: isize, y: isize| {
        let (dx, dy, m) = gradients[(y * width + x) as usize];
        let turn = if (dx < 0) == (dy < 0) { 1 } else { -1 };
        m > low
            && match 32768 * dy.abs() {
                down if down < 13573 * dx.abs() => m > magnitude(x - 1, y) && m >= magnitude(x + 1, y),
                down if down > 79109 * dx.abs() => m > magnitude(x, y - 1) && m >= magnitude(x, y + 1),
                _ => m > magnitude(x - turn, y - 1) && m > magnitude(x + turn, y + 1),
            }
    };
    let mut map = vec![0; gradients.len()];
    let mut stack: Vec<_> =
        (0..width * height).map(|i| (i % width, i / width)).filter(|&(x, y)| magnitude(x, y) > high).collect();
    while let Some((x, y)) = stack.pop() {
        if let Some(i) = index(x, y).filter(|&i| map[i] == 0 && survives(x, y)) {
            map[i] = 255;
            stack.extend((0..9).map(|k| (x + k % 3 - 1, y + k / 3 - 1)));
        }
    }
    map
}

fn opencv_canny(engine: &Engine, image: Image, parameters: &Canny) -> Vec<u8> {
    let (width, height) = (image.width(), image.height());
    if image.memory() != Memory::Host {
        let mut map = engine.gpu_map(0, width, height).unwrap();
        engine.opencv_canny(image, parameters, map.as_map_mut().unwrap()).unwrap();
        return map.download().unwrap();
    }
    let mut map = vec![7; width * height];
    engine.opencv_canny(image, parameters, MapMut::new(&mut map, width, height).unwrap()).unwrap();
    map
}

fn edges(scene: Scene, options: &EdgeOptions) -> Vec<u8> {
    everywhere_resident(scene, |engine, scene| engine.edges(scene, options).unwrap().into())
}

fn set_pixels(map: &[u8], width: usize) -> BTreeSet<(usize, usize)> {
    (0..map.len()).filter(|&i| map[i] != 0).map(|i| (i % width, i / width)).collect()
}

fn large_clutter() -> Picture<u8> {
    let random = &mut fastrand::Rng::with_seed(11);
    Picture::from_fn(150, 90, |x, y| (70.0 * (0.002 * (x * x + 3 * y * y) as f64).sin() + 90.0) as u8 + random.u8(..40))
}

fn given(low: f64, high: f64, sigma: f64) -> EdgeOptions {
    EdgeOptions { low: Some(low), high: Some(high), sigma, ..EdgeOptions::default() }
}

#[test]
fn canny_equals_the_plain_one() {
    for seed in 0..60 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let channels = random.choice([1, 1, 1, 2, 3, 4]).unwrap();
        let (picture, aperture_size) = (clutter(random, channels), random.choice([3, 3, 3, 5, 7, -1]).unwrap());
        let low = random.f64() * 120.0 * f64::from([4, 1, 12, 160][(aperture_size.max(1) / 2) as usize]);
        let high = low * (1.0 + 5.0 * random.f64());
        let parameters =
            Canny { threshold1: low, threshold2: high, aperture_size, l2_gradient: random.bool() || aperture_size < 0 };
        let found = everywhere_resident(picture.view().into(), |engine, scene| {
            opencv_canny(engine, scene.image.unwrap(), &parameters)
        });
        assert!(found == plain_canny(&picture, &parameters), "seed {seed}");
    }
}

#[test]
fn every_kind_of_image_gives_the_same_edges_everywhere() {
    for seed in 0..40 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let channels = random.choice([1, 1, 3, 4]).unwrap();
        let bytes = clutter(random, channels);
        let mask = Picture::from_fn(bytes.width, bytes.height, |x, y| (x / 23 + y / 17) % 3 != 0);
        let (words, doubles, signed) =
            (bytes.map(|v| u16::from(v) * 97), bytes.map(|v| f64::from(v) / 3.0), bytes.map(i32::from));
        let floats =
            bytes.map(|v| if v == 99 { [f32::NAN, f32::INFINITY][random.usize(..2)] } else { f32::from(v) / 255.0 });
        let image =
            [bytes.view(), bytes.view(), bytes.view(), words.view(), doubles.view(), signed.view(), floats.view()]
                [random.usize(..7)];
        let (sigma, norm) =
            (random.choice([0.0, 0.6, 1.0, 1.0, 2.5, 4.0]).unwrap(), [Norm::L1, Norm::L2][random.usize(..2)]);
        let scene = Scene { mask: (random.u8(..3) == 0).then(|| mask.view()), ..image.into() };
        let options = EdgeOptions { sigma, norm, ..EdgeOptions::default() };
        let pixels = set_pixels(&edges(scene, &options), bytes.width);
        let points = everywhere_resident(scene, |engine, scene| engine.edge_points(scene, &options).unwrap());
        assert_eq!(points.len(), pixels.len(), "seed {seed}");
    }
}

#[test]
fn strides_change_nothing() {
    for (seed, channels) in (0..12).zip([1, 3, 4].into_iter().cycle()) {
        let picture = clutter(&mut fastrand::Rng::with_seed(seed), channels);
        let turned = Picture { samples: picture.samples.rchunks(channels).flatten().copied().collect(), ..picture };
        let options = EdgeOptions::default();
        assert!(
            everywhere(|engine| engine.edges(picture.turned_view(), &options)).unwrap()
                == edges(turned.view().into(), &options)
        );

        let (left, top) = (picture.width / 3, picture.height / 4);
        let (width, height) = (picture.width - left, picture.height - top);
        let rows = picture.samples.chunks(picture.width * channels).skip(top);
        let copy = Picture {
            samples: rows.flat_map(|row| &row[left * channels..]).copied().collect(),
            width,
            height,
            channels,
        };
        let cropped = |engine: &Engine, scene: Scene| {
            engine.edges(scene.image?.crop(left, top, width, height).ok()?, &options).ok()
        };
        assert!(everywhere_resident(picture.view().into(), cropped).unwrap() == edges(copy.view().into(), &options));
    }
}

#[test]
fn the_blur_is_gaussian() {
    let bytes = large_clutter();
    for sigma in [1.0, 2.0] {
        let weight = |at: isize| (-0.5 * (at as f64 / sigma).powi(2)).exp();
        let window = || -3 * sigma as isize..=3 * sigma as isize;
        let blurred = Picture::from_fn(bytes.width, bytes.height, |x, y| {
            let row =
                |j| window().map(|i| weight(i) * f64::from(bytes.at(x as isize + i, y as isize + j, 0))).sum::<f64>();
            window().map(|j| weight(j) * row(j)).sum::<f64>() / window().map(weight).sum::<f64>().powi(2)
        });
        let expected = set_pixels(&edges(blurred.view().into(), &given(20.0, 40.0, 0.0)), bytes.width);
        assert!(expected.len() > 200);
        for (image, tolerance) in [(bytes.view(), 0.03), (bytes.map(f32::from).view(), 0.002)] {
            let found = set_pixels(&edges(image.into(), &given(20.0, 40.0, sigma)), bytes.width);
            assert!(found.symmetric_difference(&expected).count() as f64 <= tolerance * expected.len() as f64);
        }
    }
}

#[test]
fn hysteresis_follows_a_chain_of_any_length() {
    // A faint band winds through the whole image, and is strong only at its far end.
    let (width, height) = (330, 246);
    let in_band = |x: usize, y: usize| match (y / 6 % 4, x) {
        (_, ..6 | 324..) => false,
        (1 | 3, _) => true,
        (0, _) => x < 12 && (6..240).contains(&y),
        _ => x >= 318,
    };
    let picture = |seed: u8| {
        Picture::from_fn(width, height, |x, y| if in_band(x, y) { 20 + u8::from(y > 230 && x < 20) * seed } else { 0 })
    };
    let parameters = Canny::new(30.0, 200.0);
    let found = everywhere(|engine| opencv_canny(engine, picture(100).view(), &parameters));
    assert!(found == plain_canny(&picture(100), &parameters));
    assert!(found[..12 * width].contains(&255) && set_pixels(&found, width).len() > 12_000);
    assert!(!everywhere(|engine| opencv_canny(engine, picture(0).view(), &parameters)).contains(&255));
}

#[test]
fn a_step_is_one_column_from_border_to_border() {
    let column: BTreeSet<_> = (0..32).map(|y| (15, y)).collect();
    let step = Picture::from_fn(32, 32, |x, _| if x < 16 { 0u8 } else { 100 });
    for options in [given(50.0, 150.0, 0.0), given(50.0, 150.0, 1.0), EdgeOptions::default()] {
        assert_eq!(set_pixels(&edges(step.view().into(), &options), 32), column);
    }
    let words = step.map(|level| if level == 0 { 30_000u16 } else { 30_040 });
    let scaled = [1.0, 1e-25, 1e25].map(|unit| words.map(|level| f32::from(level) * unit));
    let (labels, flags) = (step.map(|level| level.min(1)), step.map(|level| level > 0));
    for image in scaled.iter().map(Picture::view).chain([words.view(), labels.view(), flags.view()]) {
        let found = set_pixels(&edges(image.into(), &EdgeOptions::default()), 32);
        assert!(found == column || found == column.iter().map(|&(_, y)| (16, y)).collect(), "{image:?}: {found:?}");
    }
}

#[test]
fn a_square_has_a_closed_outline() {
    let square = Picture::from_fn(100, 100, |x, y| 255 * u8::from((25..35).contains(&x) && (25..35).contains(&y)));
    for options in [EdgeOptions::default(), given(50.0, 150.0, 0.0), given(50.0, 150.0, 1.0)] {
        let mut walls = edges(square.view().into(), &options);
        let mut stack = vec![30 * 100 + 30];
        while let Some(index) = stack.pop() {
            assert!(index > 2000, "the outline leaks with {options:?}");
            if std::mem::replace(&mut walls[index], 1) == 0 {
                stack.extend([index + 1, index - 1, index + 100, index - 100]);
            }
        }
    }
}

#[test]
fn flatness_slopes_and_noise_have_no_edges() {
    let random = &mut fastrand::Rng::with_seed(1);
    let noise = Picture::from_fn(200, 150, |_, _| (128.0 + 15.0 * gaussian(random)) as u8);
    let (slope, gentle) = (
        Picture::from_fn(90, 70, |x, y| 0.37 * x as f32 + 0.11 * y as f32),
        Picture::from_fn(200, 50, |x, _| (x / 3) as u8),
    );
    let (zeros, dot) = (Picture::from_fn(10, 10, |_, _| 0u8), Picture::from_fn(1, 1, |_, _| 9u8));
    let ramp = Picture::from_fn(320, 40, |x, _| (x / 11) as u8);
    let vignette = Picture::from_fn(200, 200, |x, y| (((x * x + y * y) / 1500) as f32) / 255.0);
    for image in [ramp.view(), vignette.view(), noise.view(), slope.view(), gentle.view(), zeros.view(), dot.view()] {
        assert!(!edges(image.into(), &EdgeOptions::default()).contains(&255), "{image:?}");
    }
    for image in [zeros.view(), dot.view()] {
        assert!(!edges(image.into(), &given(0.0, 0.0, 1.0)).contains(&255));
    }
}

#[test]
fn default_thresholds_find_dense_texture_and_edges_in_noise() {
    for cell in [4, 6, 8, 20] {
        let board = Picture::from_fn(160, 160, |x, y| 200 * ((x / cell + y / cell) % 2) as u8);
        let found = set_pixels(&edges(board.view().into(), &EdgeOptions::default()), 160).len();
        assert!(found >= 160 * (160 / cell - 1), "{found} edge pixels with cells of {cell}");
    }
    let random = &mut fastrand::Rng::with_seed(2);
    let noisy = Picture::from_fn(200, 150, |x, _| (if x < 100 { 90.0 } else { 130.0 } + 10.0 * gaussian(random)) as u8);
    let found = set_pixels(&edges(noisy.view().into(), &EdgeOptions::default()), 200);
    assert!(found.iter().filter(|(x, _)| (98..102).contains(x)).count() >= 145 && found.len() < 200);
}

#[test]
fn padding_does_not_lower_the_thresholds() {
    let random = &mut fastrand::Rng::with_seed(3);
    let padded = Picture::from_fn(200, 200, |_, y| if y < 80 { 0 } else { (128.0 + 5.0 * gaussian(random)) as u8 });
    let found = set_pixels(&edges(padded.view().into(), &EdgeOptions::default()), 200);
    assert!(found.len() >= 200 && found.iter().all(|(_, y)| (78..82).contains(y)), "{} edge pixels", found.len());
}

#[test]
fn a_mask_hides_edges_and_makes_none() {
    let is_visible = |x: usize, y: usize| (x as f64 - 40.0).hypot(y as f64 - 40.0) < 30.0;
    let mask = Picture::from_fn(80, 80, is_visible);
    let bytes = Picture::from_fn(80, 80, |x, y| {
        if !is_visible(x, y) {
            0u8
        } else if x < 40 {
            100
        } else {
            200
        }
    });
    let holed = bytes.map(|level| if level == 0 { f32::NAN } else { level.into() });
    for scene in [Scene::from(bytes.view()).with_mask(mask.view()), holed.view().into()] {
        for sigma in [0.0, 1.0, 4.0] {
            let found = set_pixels(&edges(scene, &given(10.0, 30.0, sigma)), 80);
            assert!(
                found.len() >= 54 && found.iter().all(|&(x, y)| (39..41).contains(&x) && is_visible(x, y)),
                "{found:?}"
            );
        }
    }
    let picture = large_clutter();
    let (everything, options) = (picture.map(|_| 1u8), EdgeOptions::default());
    assert!(
        edges(Scene::from(picture.view()).with_mask(everything.view()), &options)
            == edges(picture.view().into(), &options)
    );
}

#[test]
fn points_lie_on_the_edge_and_face_the_light() {
    let disc = Picture::from_fn(90, 90, |x, y| {
        (40.5 + 160.0 * coverage(30.0 - (x as f64 - 44.3).hypot(y as f64 - 45.6))) as u8
    });
    let points = everywhere(|engine| engine.edge_points(disc.view(), &EdgeOptions::default()).unwrap());
    assert!(points.len() > 160);
    for point in points {
        let (x, y) = (point.x - 44.3, point.y - 45.6);
        assert!((x.hypot(y) - 30.0).abs() < 0.1, "{point:?}");
        assert!((x * point.normal[0] + y * point.normal[1]) / x.hypot(y) < -0.999, "{point:?}");
    }
}

#[test]
fn threads_that_share_an_engine_do_not_disturb_each_other() {
    for backend in BACKENDS.iter() {
        std::thread::scope(|scope| {
            for seed in 0..5 {
                scope.spawn(move || {
                    let picture = clutter(&mut fastrand::Rng::with_seed(seed), 1);
                    let expected = BACKENDS[0].engine.edges(picture.view(), &EdgeOptions::default());
                    assert!((0..10).all(|_| backend.engine.edges(picture.view(), &EdgeOptions::default()) == expected));
                });
            }
        });
    }
}

#[test]
fn bad_input_is_refused_with_its_name() {
    let (engine, picture) = (Engine::new(Device::Cpu).unwrap(), Picture::from_fn(8, 8, |_, _| 0u8));
    let named = |result: Result<crate::EdgeMap, Error>| match result {
        Err(Error::Invalid { argument, .. }) => argument,
        other => panic!("{other:?}"),
    };
    assert_eq!(named(engine.edges(picture.view(), &given(9.0, 3.0, 1.0))), "low");
    assert_eq!(named(engine.edges(picture.view(), &given(1.0, f64::NAN, 1.0))), "high");
    assert_eq!(named(engine.edges(picture.view(), &given(1.0, 2.0, -1.0))), "sigma");
    let small = Scene::from(picture.view()).with_mask(picture.view().crop(0, 0, 4, 8).unwrap());
    assert_eq!(named(engine.edges(small, &EdgeOptions::default())), "mask");
    assert_eq!(named(engine.edges(Scene::default(), &EdgeOptions::default())), "image");
    assert!(Image::new::<u8>(&[], 0, 5, 1).is_err() && Image::new(&[0u8; 7], 2, 4, 1).is_err());
    assert!(matches!(Layout::packed(50_000, 50_000, 1, SampleType::U8).check(), Err(Error::TooLarge { .. })));
}

#[test]
fn an_image_too_large_for_the_gpu_fails_alone() {
    let engine = Engine::for_test(Some(emulated::gpu(4, 1 << 20)), fearless_simd::Level::new(), 1);
    let pictures = [40, 700, 50].map(|side| Picture::from_fn(side, side, |x, _| 99 * u8::from(x > 20)));
    let mut maps = pictures.each_ref().map(|picture| vec![0; picture.samples.len()]);
    let jobs = (pictures.iter().zip(&mut maps)).map(|(picture, map)| {
        (picture.view().into(), EdgeOptions::default(), MapMut::new(map, picture.width, picture.height).unwrap())
    });
    assert!(matches!(engine.edges_batch(jobs.collect())[..], [Ok(()), Err(Error::GpuMemory { .. }), Ok(())]));
    assert_eq!(set_pixels(&maps[2], 50).len(), 50);
}
