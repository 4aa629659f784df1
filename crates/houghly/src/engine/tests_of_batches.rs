//! A batch gives what its images give one by one, on every back end and from either kind of memory.

use std::fmt::Debug;

use fearless_simd::Level;

use crate::{
    CircleOptions, ContourOptions, EdgeMap, EdgeOptions, EllipseOptions, Engine, GpuImage, LineOptions, MatchOptions,
    Memory, Result, Scene, SegmentOptions, TemplateOptions,
    gpu::emulated,
    opencv::{Canny, HoughLines},
    testing::{BACKENDS, Picture, coverage},
};

/// A disc and a letter L on a noisy ground, or with seed 2 nothing at all.
fn shapes(seed: u64, channels: usize) -> Picture<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let (width, height) = if seed == 4 { (1, 3) } else { (random.usize(80..130), random.usize(56..75)) };
    let centre = [20.0 + 4.0 * random.f64(), 25.0 + 8.0 * random.f64()];
    let sample = |index: usize| {
        let (x, y) = (index / channels % width, index / channels / width);
        let is_letter = (50..75).contains(&x) && (8..52).contains(&y) && (x < 58 || y >= 44);
        let cover = coverage(15.0 - (x as f64 - centre[0]).hypot(y as f64 - centre[1])).max(is_letter.into());
        if seed == 2 { 90 } else { (40.0 + cover * (150 - 60 * (index % channels)) as f64) as u8 + random.u8(..6) }
    };
    Picture { samples: (0..width * height * channels).map(sample).collect(), width, height, channels }
}

/// Runs of scenes that can share launches: grey, colour, masked and bare maps. Gives the number of results in all.
fn check<R: PartialEq + Debug>(takes_maps: bool, batch: impl Fn(&Engine, &[Scene]) -> Vec<Result<Vec<R>>>) -> usize {
    let images = Vec::from_iter((0..9).map(|seed| shapes(seed, if let 5 | 6 = seed { 3 } else { 1 })));
    let masks = [7, 8].map(|at| Picture::from_fn(images[at].width, images[at].height, |x, _| x < 70 + at));
    let maps = [0, 2, 1].map(|at| BACKENDS[0].engine.edges(images[at].view(), &EdgeOptions::default()).unwrap());
    let mut scenes = Vec::from_iter(images.iter().map(|image| Scene::from(image.view())));
    scenes[7..].iter_mut().zip(&masks).for_each(|(scene, mask)| scene.mask = Some(mask.view()));
    scenes.extend(maps.iter().filter(|_| takes_maps).map(|map| Scene::from_edges(map.view())));
    scenes.insert(3, Scene::default());

    let expected = Vec::from_iter(scenes.iter().map(|&scene| batch(&BACKENDS[0].engine, &[scene]).remove(0)));
    assert!(expected[3].is_err());
    // One thread makes the largest groups.
    for backend in BACKENDS.iter().filter(|backend| backend.is_gpu && !backend.name.contains("large")) {
        assert_eq!(batch(&backend.engine, &scenes), expected, "{}", backend.name);
        let upload =
            |scene: &Scene| [scene.image, scene.edges].map(|image| Some(backend.engine.upload(&image?).unwrap()));
        let copies = Vec::from_iter(scenes.iter().map(upload));
        let resident = copies.iter().zip(&scenes).map(|(copy, scene)| {
            let [image, edges] = copy.each_ref().map(|copy| copy.as_ref().map(GpuImage::view));
            Scene { image, edges, mask: scene.mask }
        });
        assert_eq!(batch(&backend.engine, &Vec::from_iter(resident)), expected, "{}, resident", backend.name);
    }
    expected.iter().flatten().flatten().count()
}

fn with<'a, O: Copy>(scenes: &[Scene<'a>], options: O) -> Vec<(Scene<'a>, O)> {
    scenes.iter().map(|&scene| (scene, options)).collect()
}

const GIVEN: EdgeOptions =
    EdgeOptions { low: None, high: Some(90.0), sigma: 1.0, norm: crate::Norm::L2, sensitivity: 1.0 };

#[test]
fn maps() {
    let set_pixels = |map: EdgeMap| (0..map.len()).filter(|&index| map[index] == 255).collect();
    for options in [Some(EdgeOptions::default()), Some(GIVEN), None] {
        let count = check(false, |engine, scenes| {
            let room = |scene: &Scene| {
                scene.image.map_or(EdgeMap::new(1, 1), |image| EdgeMap::new(image.width(), image.height()))
            };
            let mut maps = Vec::from_iter(scenes.iter().map(|scene| room(scene).unwrap()));
            let jobs = scenes.iter().zip(maps.iter_mut().map(EdgeMap::as_map_mut));
            let not_bytes = crate::Image::new(&[0.0], 1, 1, 1).unwrap();
            let done = match options {
                Some(options) => engine.edges_batch(jobs.map(|(&scene, map)| (scene, options, map)).collect()),
                None => engine.opencv_canny_batch(
                    jobs.map(|(scene, map)| (scene.image.unwrap_or(not_bytes), Canny::new(50.0, 150.0), map)).collect(),
                ),
            };
            done.into_iter()
                .zip(maps)
                .map(|(done, map)| done.map(|()| set_pixels(map)))
                .collect::<Vec<Result<Vec<usize>>>>()
        });
        assert!(count > 1000);
    }
}

#[test]
fn lines() {
    assert!(check(true, |engine, scenes| engine.lines_batch(&with(scenes, LineOptions::default()))) > 15);
}

#[test]
fn segments() {
    for edges in [SegmentOptions::default().edges, GIVEN] {
        let options = SegmentOptions { edges, ..Default::default() };
        assert!(check(true, |engine, scenes| engine.segments_batch(&with(scenes, options))) > 25);
    }
}

#[test]
fn circles() {
    assert_eq!(check(true, |engine, scenes| engine.circles_batch(&with(scenes, CircleOptions::default()))), 9);
}

#[test]
fn ellipses() {
    assert_eq!(check(true, |engine, scenes| engine.ellipses_batch(&with(scenes, EllipseOptions::default()))), 9);
}

#[test]
fn contours() {
    for edges in [EdgeOptions::default(), GIVEN] {
        let options = ContourOptions { edges, ..Default::default() };
        assert!(check(false, |engine, scenes| engine.contours_batch(&with(scenes, options))) > 1000);
    }
}

#[test]
fn matches() {
    let options = TemplateOptions { angle_deg: (-20.0, 20.0), ..Default::default() };
    let template = BACKENDS[0].engine.template(shapes(0, 1).view().crop(45, 3, 35, 53).unwrap(), &options).unwrap();
    let count = check(false, |engine, scenes| {
        engine.matches_batch(&Vec::from_iter(scenes.iter().map(|&scene| (scene, &template, MatchOptions::default()))))
    });
    assert!(count >= 5);
}

#[test]
fn a_shared_list_that_overflows_loses_nothing() {
    let mut random = fastrand::Rng::with_seed(1);
    let maps = Vec::from_iter((0..3).map(|at| Picture::from_fn(70 + at, 60, |_, _| u8::from(random.u8(..) < 20))));
    let jobs = Vec::from_iter(maps.iter().map(|map| (map.view(), HoughLines::new(1.0, 0.012, 0))));
    let expected = BACKENDS[0].engine.opencv_hough_lines_batch(&jobs);
    assert!(expected.iter().flatten().flatten().count() > 8192);
    let fresh = Engine::for_test(Some(emulated::gpu(1, usize::MAX / 2)), Level::new(), 1);
    assert_eq!(fresh.opencv_hough_lines_batch(&jobs), expected);
}

#[test]
fn thousands_of_small_images_keep_their_places_among_large_and_bad_ones() {
    let (small, large) = (shapes(0, 1), Picture::from_fn(600, 500, |x, _| u8::from(x < 300) * 99));
    let scene = |index: usize| match index {
        17 | 4100 => large.view().into(),
        _ if index % 1000 == 9 => Scene::default(),
        _ => small.view().crop(40 + index % 7, 0, 24, 24 + index % 11).unwrap().into(),
    };
    let jobs = with(&Vec::from_iter((0..4200).map(scene)), SegmentOptions::default());
    let expected = Vec::from_iter(jobs.iter().map(|(scene, options)| BACKENDS[0].engine.segments(*scene, options)));
    assert!(BACKENDS[1].engine.segments_batch(&jobs) == expected);
}

#[test]
fn maps_that_are_not_waited_for_are_complete_on_their_stream() {
    let pictures = [0, 1, 3].map(|seed| shapes(seed, 1));
    for engine in BACKENDS.iter().filter(|backend| backend.is_gpu).map(|backend| &backend.engine) {
        let images = pictures.each_ref().map(|picture| engine.upload(&picture.view()).unwrap());
        let mut maps = pictures.each_ref().map(|picture| engine.gpu_map(0, picture.width, picture.height).unwrap());
        let jobs = images.iter().zip(&mut maps).map(|(image, map)| {
            // SAFETY: both outlive the wait below.
            (image.view().into(), EdgeOptions::default(), unsafe { map.as_map_mut().unwrap().without_waiting() })
        });
        assert!(engine.edges_batch(jobs.collect()).iter().all(Result::is_ok));
        engine.wait_for(Memory::Cuda { ordinal: 0, stream: 1 }).unwrap();
        for (map, picture) in maps.iter().zip(&pictures) {
            assert_eq!(map.download().unwrap(), engine.edges(picture.view(), &EdgeOptions::default()).unwrap());
        }
    }
}
