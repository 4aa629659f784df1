use std::{cmp::Reverse, collections::HashMap, f64::consts::PI};

use crate::{
    EdgeOptions, Error, Line, LineOptions, Scene,
    opencv::{self, HoughLines},
    testing::{BACKENDS, Picture, clutter, coverage, everywhere, everywhere_resident, gaussian},
};

/// OpenCV's HoughLines, written to be read.
fn plain_hough_lines(map: &Picture<u8>, parameters: &HoughLines) -> Vec<opencv::Line> {
    let (rho, theta, first) = (parameters.rho as f32, parameters.theta as f32, parameters.min_theta as f32);
    let mut count = ((parameters.max_theta - parameters.min_theta) / f64::from(theta)) as i32 + 1;
    if count > 1 && (PI - f64::from(count - 1) * f64::from(theta)).abs() < f64::from(theta) / 2.0 {
        count -= 1;
    }
    let (mut votes, mut angle) = (HashMap::new(), first);
    for row in 0..count {
        let [cos, sin] = [f64::from(angle).cos(), f64::from(angle).sin()].map(|v| (v * f64::from(1.0 / rho)) as f32);
        for index in (0..map.samples.len()).filter(|&index| map.samples[index] != 0) {
            let bin = ((index % map.width) as f32 * cos + (index / map.width) as f32 * sin).round_ties_even();
            *votes.entry((row, bin as i32)).or_insert(0) += 1;
        }
        angle += theta;
    }
    let at = |row, bin| votes.get(&(row, bin)).copied().unwrap_or(0);
    let mut peaks: Vec<_> = (votes.iter())
        .filter(|&(&(row, bin), &v)| v > parameters.threshold.max(at(row, bin - 1)).max(at(row - 1, bin)))
        .filter(|&(&(row, bin), &v)| v >= at(row, bin + 1).max(at(row + 1, bin)))
        .map(|(&cell, &v)| (Reverse(v), cell))
        .collect();
    peaks.sort();
    let line = |(Reverse(v), (row, bin))| opencv::Line {
        rho: bin as f32 * rho,
        theta: first + row as f32 * theta,
        votes: v as f32,
    };
    peaks.into_iter().map(line).collect()
}

fn lines(scene: Scene, options: &LineOptions) -> Vec<Line> {
    everywhere_resident(scene, |engine, scene| engine.lines(scene, options).unwrap())
}

fn lines_of_map(map: &Picture<bool>, options: &LineOptions) -> Vec<Line> {
    lines(Scene::from_edges(map.view()), options)
}

/// The signed distance of a pixel from a line.
fn distance(x: usize, y: usize, rho: f64, theta_deg: f64) -> f64 {
    x as f64 * theta_deg.to_radians().cos() + y as f64 * theta_deg.to_radians().sin() - rho
}

/// Checks that exactly the expected lines were found, each within `tolerance` pixels at its ends.
#[track_caller]
fn assert_lines(found: &[Line], expected: &[(f64, f64)], tolerance: f64) {
    let follows = |line: &Line, &(rho, theta_deg): &(f64, f64)| {
        let off = |rho: f64, theta: f64, (x, y): (f64, f64)| {
            (x * theta.to_radians().cos() + y * theta.to_radians().sin() - rho).abs()
        };
        let ends = [(line.x1, line.y1), (line.x2, line.y2)];
        ends.into_iter().all(|end| off(rho, theta_deg, end) <= tolerance && off(line.rho, line.theta_deg, end) < 0.01)
    };
    let all_found = expected.iter().all(|truth| found.iter().any(|line| follows(line, truth)));
    assert!(found.len() == expected.len() && all_found, "expected {expected:?}, found {found:#?}");
    assert!(
        found.is_sorted_by_key(|line| Reverse(line.votes))
            && found.iter().all(|line| (0.0..180.0).contains(&line.theta_deg))
    );
}

#[test]
fn hough_lines_equals_the_plain_one() {
    for seed in 0..30 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let cut = random.choice([100, 190, 230]).unwrap();
        let map = clutter(random, 1).map(|level| level.saturating_sub(cut));
        let min_theta = random.choice([0.0, 0.0, -0.4, 1.1]).unwrap();
        let parameters = HoughLines {
            rho: random.choice([1.0, 1.0, 1.0, 0.9, 0.5, 2.5, 0.05]).unwrap(),
            theta: random.choice([PI / 180.0, PI / 70.0, 0.3]).unwrap(),
            threshold: random.i64(0..30),
            min_theta,
            max_theta: random.choice([PI, 2.0]).unwrap(),
        };
        let found = everywhere_resident(Scene::from_edges(map.view()), |engine, scene| {
            engine.opencv_hough_lines(scene.edges.unwrap(), &parameters)
        });
        assert!(found.unwrap() == plain_hough_lines(&map, &parameters), "seed {seed}");
    }
}

#[test]
fn a_full_tile_does_not_overflow_its_counters() {
    let map = Picture::from_fn(300, 300, |_, _| 1u8);
    let found = everywhere(|engine| engine.opencv_hough_lines(map.view(), &HoughLines::new(1000.0, 1.0, 0)).unwrap());
    assert_eq!(found[0].votes, 90_000.0);
}

#[test]
fn lines_are_the_same_everywhere() {
    for seed in 0..16 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let picture = clutter(random, 1);
        let (map, mask) =
            (picture.map(|level| level > 200), Picture::from_fn(picture.width, picture.height, |x, y| x + y > 20));
        let (image, edges) = [(true, false), (false, true), (true, true)][random.usize(..3)];
        let scene = Scene {
            image: image.then(|| picture.view()),
            edges: edges.then(|| map.view()),
            mask: random.bool().then(|| mask.view()),
        };
        let options = LineOptions {
            rho_step: random.choice([1.0, 1.0, 0.5, 6.0]).unwrap(),
            theta_step_deg: random.choice([1.0, 0.7, 5.0]).unwrap(),
            theta_range_deg: random.choice([(0.0, 180.0), (150.0, 100.0)]).unwrap(),
            ..LineOptions::default()
        };
        assert!(lines(scene, &options).iter().all(|line| (0.0..=1.0).contains(&line.score)));
        everywhere(|engine| engine.accumulator(scene, &options).unwrap());
    }
}

#[test]
fn an_upright_line_is_found_once_across_the_seam() {
    let map = Picture::from_fn(200, 200, |x, y| x == 100 && (50..150).contains(&y));
    let expected =
        Line { rho: 100.0, theta_deg: 0.0, votes: 100, score: 0.5, x1: 100.0, y1: 50.0, x2: 100.0, y2: 149.0 };
    for theta_range_deg in [(0.0, 180.0), (170.0, 10.0), (-10.0, 10.0), (0.0, 0.0)] {
        let found = lines_of_map(&map, &LineOptions { theta_range_deg, ..LineOptions::default() });
        assert!(found.len() == 1 && found[0].theta_deg < 1e-4, "{found:?}");
        assert_lines(&found, &[(100.0, 0.0)], 1e-3);
        assert_eq!(
            (found[0].votes, found[0].score, found[0].y1, found[0].y2),
            (100, expected.score, expected.y1, expected.y2)
        );
    }
    assert_eq!(lines_of_map(&map, &LineOptions::default()), [expected]);
}

#[test]
fn the_range_of_angles_is_kept_to() {
    let map = Picture::from_fn(200, 200, |x, y| y == 100 || x == 30 || distance(x, y, 60.0, 77.0).abs() < 0.5);
    let found = lines_of_map(&map, &LineOptions { theta_range_deg: (80.0, 100.0), ..LineOptions::default() });
    assert_lines(&found, &[(100.0, 90.0)], 0.01);
}

#[test]
fn lines_stand_out_of_noise_and_noise_makes_none() {
    let random = &mut fastrand::Rng::with_seed(3);
    let noise = Picture::from_fn(512, 512, |_, _| random.f64() < 0.05);
    assert_eq!(lines_of_map(&noise, &LineOptions::default()), []);
    let map = Picture::from_fn(512, 512, |x, y| {
        noise.samples[y * 512 + x] || y == 350 || (distance(x, y, 200.0, 62.5).abs() < 0.45 && random.f64() < 0.7)
    });
    let found = lines_of_map(&map, &LineOptions::default());
    assert_lines(&found, &[(350.0, 90.0), (200.0, 62.5)], 0.2);
    assert_eq!(lines_of_map(&map, &LineOptions { limit: Some(1), ..LineOptions::default() }), found[..1]);
    assert_eq!(lines_of_map(&map, &LineOptions { min_score: 0.9, ..LineOptions::default() }), found[..1]);
}

#[test]
fn a_long_line_between_two_angles_is_one_line() {
    let slope = 30.5f64.to_radians().tan();
    let map = Picture::from_fn(2000, 2000, |x, y| y == (200.0 + x as f64 * slope).round() as usize);
    for min_votes in [None, Some(100), Some(1900)] {
        let found = BACKENDS[0]
            .engine
            .lines(Scene::from_edges(map.view()), &LineOptions { min_votes, ..LineOptions::default() })
            .unwrap();
        assert_lines(&found, &[(200.0 * 30.5f64.to_radians().cos(), 120.5)], 0.02);
        assert_eq!(found[0].votes, 2000);
    }
}

#[test]
fn a_grid_gives_each_of_its_lines_and_no_diagonals() {
    let map = Picture::from_fn(200, 160, |x, y| x % 10 == 5 || y % 10 == 5);
    let expected: Vec<_> =
        (0..20).map(|i| (f64::from(10 * i + 5), 0.0)).chain((0..16).map(|i| (f64::from(10 * i + 5), 90.0))).collect();
    assert_lines(&lines_of_map(&map, &LineOptions::default()), &expected, 0.05);
}

#[test]
fn an_image_gives_its_lines_to_a_fraction_of_a_pixel() {
    let truth = [(60.3, 12.4), (150.7, 71.5), (-40.2, 141.2), (-200.6, 179.6)];
    let random = &mut fastrand::Rng::with_seed(4);
    let picture = Picture::from_fn(256, 200, |x, y| {
        let sides = truth.iter().map(|&(rho, theta)| coverage(distance(x, y, rho, theta)));
        (30.0 + 45.0 * sides.sum::<f64>() + 3.0 * gaussian(random)) as u8
    });
    assert_lines(&lines(picture.view().into(), &LineOptions::default()), &truth, 0.1);
}

#[test]
fn a_thin_stroke_is_one_line_down_its_middle() {
    for width in [1.0, 2.0] {
        let picture = Picture::from_fn(200, 200, |x, y| {
            (200.0 * coverage(width / 2.0 - distance(x, y, 120.0, 33.0).abs())) as u8
        });
        assert_lines(&lines(picture.view().into(), &LineOptions::default()), &[(120.0, 33.0)], 0.15);
    }
    let random = &mut fastrand::Rng::with_seed(6);
    for _ in 0..40 {
        let theta = 180.0 * random.f64();
        let rho = distance(random.usize(200..440), random.usize(150..330), 0.0, theta);
        let half = 0.5 * theta.to_radians().cos().abs().max(theta.to_radians().sin());
        let picture = Picture::from_fn(640, 480, |x, y| 255 * u8::from(distance(x, y, rho, theta).abs() < half));
        assert_lines(&BACKENDS[0].engine.lines(picture.view(), &LineOptions::default()).unwrap(), &[(rho, theta)], 0.4);
    }
}

#[test]
fn closely_ruled_lines_are_all_found() {
    for pitch in [3, 6] {
        let is_ruled = |y: usize| (12..84).contains(&y) && y.is_multiple_of(pitch);
        let picture = Picture::from_fn(300, 100, |_, y| 255 * u8::from(is_ruled(y)));
        let scene = if pitch == 3 { Scene::from_edges(picture.view()) } else { picture.view().into() };
        let expected: Vec<_> = (0..100).filter(|&y| is_ruled(y)).map(|y| (y as f64, 90.0)).collect();
        assert_lines(&lines(scene, &LineOptions::default()), &expected, 0.1);
    }
}

#[test]
fn a_long_line_between_two_angles_stands_out_of_dense_noise() {
    let random = &mut fastrand::Rng::with_seed(7);
    let map = Picture::from_fn(2000, 2000, |x, y| random.f64() < 0.1 || distance(x, y, 172.0, 120.5).abs() < 0.43);
    assert_lines(
        &BACKENDS[0].engine.lines(Scene::from_edges(map.view()), &LineOptions::default()).unwrap(),
        &[(172.0, 120.5)],
        0.2,
    );
}

#[test]
fn texture_makes_no_lines() {
    let random = &mut fastrand::Rng::with_seed(8);
    let noise = Picture::from_fn(400, 400, |_, _| random.f32());
    let options = LineOptions {
        edges: EdgeOptions { high: Some(0.02), sigma: 2.0, ..EdgeOptions::default() },
        ..LineOptions::default()
    };
    assert_eq!(BACKENDS[0].engine.lines(noise.view(), &options).unwrap(), []);
}

#[test]
fn a_line_between_two_angles_comes_first_among_the_tangents_of_many_curves() {
    let image = Picture::from_fn(600, 400, |x, y| {
        let ripple = 30.0 * (0.5 * (x as f64 - 300.0).hypot(y as f64 - 200.0)).sin();
        (60.0 + ripple + 140.0 * coverage(distance(x, y, 300.5, 70.5))) as u8
    });
    let found = BACKENDS[0].engine.lines(image.view(), &LineOptions::default()).unwrap();
    assert_lines(&found[..1], &[(300.5, 70.5)], 0.2);
}

#[test]
fn the_tangents_of_many_curves_are_the_same_everywhere() {
    let image =
        Picture::from_fn(140, 60, |x, y| (128.0 + 90.0 * (0.6 * (x as f64 - 70.0).hypot(y as f64)).sin()) as u8);
    let found = everywhere(|engine| engine.lines(image.view(), &LineOptions::default()).unwrap());
    assert!(found.iter().all(|line| line.votes < 60), "{found:?}");
}

#[test]
fn a_soft_edge_is_one_line_everywhere() {
    let level = |x, y| 120.0 + 60.0 * libm::erf(distance(x, y, 150.0, 70.0) / 6.0);
    let (bytes, floats) =
        (Picture::from_fn(260, 160, |x, y| level(x, y) as u8), Picture::from_fn(260, 160, |x, y| level(x, y) as f32));
    for image in [bytes.view(), floats.view()] {
        assert_lines(&lines(image.into(), &LineOptions::default()), &[(150.0, 70.0)], 1.0);
    }
}

#[test]
fn a_thick_line_of_a_map_gives_its_middle_everywhere() {
    let map = Picture::from_fn(200, 150, |x, y| distance(x, y, 110.0, 62.0).abs() < 4.0 && (30..170).contains(&x));
    assert_lines(&lines_of_map(&map, &LineOptions::default()), &[(110.0, 62.0)], 0.6);
}

#[test]
fn smeared_lines_are_parted_everywhere() {
    let truth = Vec::from_iter((0..12).map(|index| (20.0 + 4.0 * f64::from(index), 90.5)));
    let map =
        Picture::from_fn(900, 90, |x, y| truth.iter().any(|&(rho, theta)| distance(x, y, rho, theta).abs() < 0.5));
    let options = LineOptions { theta_range_deg: (85.0, 95.0), ..LineOptions::default() };
    assert_lines(&lines_of_map(&map, &options), &truth, 0.3);
}

#[test]
fn a_batch_equals_its_calls_and_keeps_the_rest_of_a_bad_item() {
    let random = &mut fastrand::Rng::with_seed(5);
    let truth: Vec<_> = (0..70).map(|_| (random.usize(32..130), random.f64() * 180.0)).collect();
    let through_middle = |side: usize, theta| distance(side / 2, side / 2, 0.0, theta);
    let maps: Vec<_> = (truth.iter())
        .map(|&(side, theta)| {
            Picture::from_fn(side, side, |x, y| {
                u8::from(distance(x, y, through_middle(side, theta), theta).abs() < 0.5)
            })
        })
        .collect();
    let options = |index: usize| LineOptions {
        rho_step: if index == 9 { -1.0 } else { 1.0 },
        theta_step_deg: 1.0 + (index / 50) as f64,
        ..LineOptions::default()
    };
    let jobs: Vec<_> =
        maps.iter().enumerate().map(|(index, map)| (Scene::from_edges(map.view()), options(index))).collect();
    let batch = everywhere(|engine| engine.lines_batch(&jobs));
    for (index, ((scene, options), &(side, theta))) in jobs.iter().zip(&truth).enumerate() {
        assert_eq!(batch[index], BACKENDS[0].engine.lines(*scene, options));
        match &batch[index] {
            Ok(found) => assert_lines(found, &[(through_middle(side, theta), theta)], 0.6),
            Err(error) => assert!(index == 9 && matches!(error, Error::Invalid { argument: "rho_step", .. })),
        }
    }

    let jobs: Vec<_> =
        (0..).zip(&maps).map(|(index, map)| (map.view(), HoughLines::new(1.0, PI / 180.0, index % 9))).collect();
    let singly: Vec<_> =
        jobs.iter().map(|(map, parameters)| BACKENDS[0].engine.opencv_hough_lines(*map, parameters)).collect();
    assert!(everywhere(|engine| engine.opencv_hough_lines_batch(&jobs)) == singly);
}

#[test]
fn the_accumulator_has_its_documented_axes() {
    let map = Picture::from_fn(60, 40, |x, _| x == 25);
    for (first, row) in [(0.0, 0), (-10.0, 10)] {
        let options = LineOptions { theta_range_deg: (first, first + 180.0), ..LineOptions::default() };
        let accumulator = everywhere(|engine| engine.accumulator(Scene::from_edges(map.view()), &options).unwrap());
        assert_eq!((accumulator.angles, accumulator.votes.iter().sum::<u32>()), (180, 180 * 40));
        assert_eq!(accumulator.votes[row * accumulator.distances + accumulator.distances / 2 + 25], 40);
    }
}

#[test]
fn an_absurd_search_is_refused() {
    let map = Picture::from_fn(100, 100, |_, _| true);
    let options = LineOptions { rho_step: 0.002, theta_step_deg: 0.002, ..LineOptions::default() };
    assert!(matches!(BACKENDS[0].engine.lines(Scene::from_edges(map.view()), &options), Err(Error::TooLarge { .. })));
}
