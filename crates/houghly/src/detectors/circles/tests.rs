use crate::{
    Circle, CircleOptions, Error, Scene,
    testing::{BACKENDS, Picture, clutter, everywhere_resident, gaussian},
};

/// A shape at 200 on 40, given how far inside it each place is, anti-aliased and blurred with sigma 1.
fn picture(width: usize, height: usize, depth: impl Fn(f64, f64) -> f64) -> Picture<u8> {
    Picture::from_fn(width, height, |x, y| {
        (120.5 + 80.0 * libm::erf(depth(x as f64, y as f64) / 1.04 / 2f64.sqrt())) as u8
    })
}

fn disc([cx, cy, r]: [f64; 3], x: f64, y: f64) -> f64 {
    r - (x - cx).hypot(y - cy)
}

/// Discs that each invert what lies under them.
fn discs(width: usize, height: usize, truth: &[[f64; 3]]) -> Picture<u8> {
    picture(width, height, |x, y| {
        let depths = truth.iter().map(|&circle| disc(circle, x, y));
        let nearest = depths.clone().map(f64::abs).fold(f64::MAX, f64::min);
        if depths.filter(|&depth| depth > 0.0).count() % 2 == 1 { nearest } else { -nearest }
    })
}

fn rings(width: usize, height: usize, truth: &[[f64; 3]]) -> Picture<bool> {
    Picture::from_fn(width, height, |x, y| truth.iter().any(|&circle| disc(circle, x as f64, y as f64).abs() < 0.5))
}

fn circles(scene: Scene, options: &CircleOptions) -> Vec<Circle> {
    everywhere_resident(scene, |engine, scene| engine.circles(scene, options).unwrap())
}

/// For scenes too large for the emulator.
fn on_cpu<'a>(scene: impl Into<Scene<'a>>) -> Vec<Circle> {
    BACKENDS[0].engine.circles(scene, &CircleOptions::default()).unwrap()
}

#[track_caller]
fn assert_circles(found: &[Circle], truth: &[[f64; 3]], tolerance: f64) {
    let is_at = |circle: &Circle, [x, y, r]: [f64; 3]| {
        (circle.x - x).hypot(circle.y - y).max((circle.r - r).abs()) <= tolerance
    };
    let missed: Vec<_> = truth.iter().filter(|&&truth| !found.iter().any(|circle| is_at(circle, truth))).collect();
    assert!(found.len() == truth.len() && missed.is_empty(), "missed {missed:?}, found {found:?}");
    assert!(
        found.is_sorted_by(|a, b| a.score >= b.score) && found.iter().all(|circle| (0.0..=1.0).contains(&circle.score))
    );
}

#[test]
fn circles_are_the_same_everywhere() {
    let mut count = 0;
    for seed in 0..8 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut scene = clutter(random, 1).map(|level| level / 3);
        let circle = [random.f64() * scene.width as f64, random.f64() * scene.height as f64, 5.0 + 25.0 * random.f64()];
        let shape = discs(scene.width, scene.height, &[circle]);
        scene.samples.iter_mut().zip(shape.samples).for_each(|(level, shape)| *level += shape / 2);
        let (map, floats) = (rings(scene.width, scene.height, &[circle]), scene.map(f32::from));
        let scenes = [
            scene.view().into(),
            floats.view().into(),
            Scene::from_edges(map.view()),
            Scene { edges: Some(map.view()), ..scene.view().into() },
        ];
        count += circles(
            scenes[seed as usize % 4],
            &CircleOptions { radius: Some((4.0, 32.0)), ..CircleOptions::default() },
        )
        .len();
    }
    assert!(count > 0);
}

#[test]
fn a_disc_of_either_polarity_is_found_with_no_options() {
    let truth = [[70.3, 41.6, 12.0]];
    let bright = discs(120, 100, &truth);
    for image in [bright.view(), bright.map(|level| 255 - level).view()] {
        assert_circles(&circles(image.into(), &CircleOptions::default()), &truth, 0.05);
    }
    for radius in [5.0, 5.6, 7.0, 9.5, 20.0, 49.0] {
        assert_circles(&on_cpu(discs(100, 100, &[[49.2, 50.4, radius]]).view()), &[[49.2, 50.4, radius]], 0.12);
    }
}

#[test]
fn concentric_and_touching_circles_are_told_apart() {
    let about = |radii: &[f64]| radii.iter().map(|&r| [130.4, 121.7, r]).collect::<Vec<_>>();
    for truth in [
        about(&[100.0, 70.0, 40.0]),
        about(&[100.0, 94.0]),
        about(&[30.0, 24.0, 18.0]),
        vec![[70.0, 120.0, 50.0], [160.0, 120.0, 40.0]],
    ] {
        assert_circles(&on_cpu(discs(260, 240, &truth).view()), &truth, 0.2);
        assert_circles(&on_cpu(Scene::from_edges(rings(260, 240, &truth).view())), &truth, 0.2);
    }
}

#[test]
fn centres_and_radii_are_within_a_twentieth_of_a_pixel() {
    let random = &mut fastrand::Rng::with_seed(1);
    let truth: Vec<_> = (0..50)
        .map(|i| {
            [
                f64::from(i % 10 * 130 + 64) + random.f64(),
                f64::from(i / 10 * 130 + 64) + random.f64(),
                30.0 + 30.0 * random.f64(),
            ]
        })
        .collect();
    let scene = picture(1300, 650, |x, y| disc(truth[(y / 130.0) as usize * 10 + (x / 130.0) as usize], x, y));
    assert_circles(&on_cpu(scene.view()), &truth, 0.05);
}

#[test]
fn the_score_is_the_supported_share_of_the_rim() {
    let truth = [[40.0, 40.0, 20.0], [170.0, 100.0, 80.0]];
    let scene = picture(270, 200, |x, y| disc(truth[0], x, y).max(disc(truth[1], x, y).min(y - 100.0)));
    let found = on_cpu(scene.view());
    assert_circles(&found, &truth, 0.1);
    assert!(found[0].score > 0.97 && (found[1].score - 0.5).abs() < 0.04, "{found:?}");
    for options in [
        CircleOptions { limit: Some(1), ..CircleOptions::default() },
        CircleOptions { min_score: 0.8, ..CircleOptions::default() },
    ] {
        assert_eq!(BACKENDS[0].engine.circles(scene.view(), &options).unwrap(), found[..1]);
    }
}

#[test]
fn a_centre_may_lie_outside_the_image() {
    let truth = [[-6.0, 80.0, 60.0]];
    assert_circles(&on_cpu(discs(160, 160, &truth).view()), &truth, 0.2);
    assert_circles(&on_cpu(Scene::from_edges(rings(160, 160, &truth).view())), &truth, 0.4);
}

#[test]
fn a_drawn_ring_is_one_circle_down_its_middle() {
    let random = &mut fastrand::Rng::with_seed(2);
    for index in 0..20 {
        let (truth, half) =
            ([99.0 + random.f64(), 99.0 + random.f64(), 9.0 + 80.0 * random.f64()], 0.5 + 0.5 * f64::from(index % 2));
        let ring = Picture::from_fn(200, 200, |x, y| 200 * u8::from(disc(truth, x as f64, y as f64).abs() < half));
        assert_circles(
            &if index == 0 { circles(ring.view().into(), &CircleOptions::default()) } else { on_cpu(ring.view()) },
            &[truth],
            0.3,
        );
    }
}

#[test]
fn large_rims_that_lie_close_together_are_told_apart() {
    for radii in
        [&[200.0, 194.0][..], &[300.0, 292.0], &[400.0, 394.0], &[400.0, 390.0], &[300.0, 290.0, 280.0, 270.0, 260.0]]
    {
        let (middle, side) = (radii[0] + 20.3, 2 * radii[0] as usize + 40);
        let truth: Vec<_> = radii.iter().map(|&r| [middle, middle - 1.0, r]).collect();
        assert_circles(&on_cpu(discs(side, side, &truth).view()), &truth, 0.2);
    }
    for r in [10.0, 100.0, 170.0, 240.0, 330.0, 450.0] {
        let (truth, side) = ([[r + 20.0, r + 20.0, r]], 2 * r as usize + 40);
        assert_circles(&on_cpu(rings(side, side, &truth).map(|is_set| 255 * u8::from(is_set)).view()), &truth, 0.3);
    }
}

#[test]
fn a_thick_outline_in_an_edge_map_is_one_circle() {
    for (r, half) in [(15.0, 1.0), (15.0, 1.5), (50.0, 1.5), (70.0, 2.0)] {
        let map = Picture::from_fn(170, 170, |x, y| disc([85.2, 84.6, r], x as f64, y as f64).abs() < half);
        assert_circles(&on_cpu(Scene::from_edges(map.view())), &[[85.2, 84.6, r]], 0.6 * half);
    }
}

#[test]
fn a_mask_leaves_one_circle_and_makes_none() {
    let truth = [[45.0, 50.0, 20.0], [115.0, 50.0, 20.0]];
    let (scene, mask) = (
        discs(160, 100, &truth),
        Picture::from_fn(160, 100, |x, y| disc([45.0, 50.0, 35.0], x as f64, y as f64) > 0.0),
    );
    assert_circles(
        &circles(Scene::from(scene.view()).with_mask(mask.view()), &CircleOptions::default()),
        &truth[..1],
        0.05,
    );
}

#[test]
fn noise_texture_and_other_shapes_give_none() {
    let random = &mut fastrand::Rng::with_seed(3);
    let noise = Picture::from_fn(300, 300, |_, _| (128.0 + 30.0 * gaussian(random)) as u8);
    let board = Picture::from_fn(300, 300, |x, y| 200 * ((x / 14 + y / 14) % 2) as u8);
    let rounded =
        picture(200, 200, |x, y| 20.0 - ((x - 100.0).abs() - 50.0).max(0.0).hypot(((y - 100.0).abs() - 40.0).max(0.0)));
    let ellipse = picture(200, 200, |x, y| 0.7 * (60.0 - (x - 100.0).hypot(2.0 * (y - 100.0))));
    for image in [noise.view(), board.view(), rounded.view(), ellipse.view(), Picture::from_fn(1, 1, |_, _| 0u8).view()]
    {
        assert_eq!(on_cpu(image), []);
    }
    let dots = [0.02, 0.1, 0.3].map(|density| Picture::from_fn(160, 160, |_, _| random.f64() < density));
    let grid = Picture::from_fn(160, 160, |x, y| x % 20 == 0 || y % 20 == 0);
    for map in dots.iter().chain([&grid]) {
        assert_eq!(on_cpu(Scene::from_edges(map.view())), []);
    }
}

#[test]
fn the_cells_of_a_grid_are_not_circles() {
    for (pitch, half, turn) in [
        (24.0, 1.0, 0.0),
        (52.0, 1.0, 0.0),
        (52.0, 1.5, 0.1),
        (55.0, 4.0, 0.0),
        (45.0, 1.0, 0.5),
        (64.0, 1.5, 0.78),
        (90.0, 1.2, 0.6),
        (150.0, 3.0, 0.0),
    ] {
        let (sin, cos) = f64::sin_cos(turn);
        let from_line = |along: f64| (along.rem_euclid(pitch) - 0.5 * pitch).abs();
        let grid = picture(400, 400, |x, y| from_line(x * cos + y * sin).min(from_line(y * cos - x * sin)) - half);
        assert_eq!(on_cpu(grid.view()), [], "pitch {pitch}, half {half}");
    }
}

#[test]
fn an_edge_map_gives_dotted_circles_in_noise() {
    let (random, truth) = (&mut fastrand::Rng::with_seed(4), [[60.3, 70.6, 41.2], [150.0, 50.0, 17.0]]);
    let map = rings(200, 130, &truth).map(|is_set| random.f64() < if is_set { 0.75 } else { 0.02 });
    let options = CircleOptions { radius: Some((10.0, 45.0)), ..CircleOptions::default() };
    assert_circles(&circles(Scene::from_edges(map.view()), &options), &truth, 0.3);
}

#[test]
fn a_circle_in_an_edge_map_outranks_the_countless_seeds_of_a_fine_grid() {
    let truth = [200.0, 150.0, 25.0];
    let map = Picture::from_fn(400, 300, |x, y| match disc(truth, x as f64, y as f64) {
        depth if depth > -12.0 => depth.abs() < 0.5,
        _ => x % 8 == 0 || y % 8 == 0,
    });
    let options = CircleOptions { radius: Some((10.0, 30.0)), ..Default::default() };
    assert_circles(&BACKENDS[0].engine.circles(Scene::from_edges(map.view()), &options).unwrap(), &[truth], 0.1);
}

#[test]
fn rings_drawn_on_graph_paper_are_found() {
    let truth = [[60.3, 70.0, 12.0], [170.0, 80.5, 40.0]];
    let image = picture(240, 150, |x, y| {
        let to_ring = truth.iter().map(|&circle| disc(circle, x, y).abs() - 1.0).fold(f64::MAX, f64::min);
        to_ring.min(((x % 20.0 - 10.0).abs()).min((y % 20.0 - 10.0).abs()) - 0.2)
    });
    assert_circles(&circles(image.view().into(), &CircleOptions::default()), &truth, 0.3);
}

#[test]
fn a_thousand_discs_are_all_found() {
    let centre = |place: f64| 20.0 * (place / 20.0).floor() + 9.6;
    let image = picture(800, 500, |x, y| disc([centre(x), centre(y), 6.0], x, y));
    let truth = (0..1000).map(|index| [centre(f64::from(index % 40 * 20)), centre(f64::from(index / 40 * 20)), 6.0]);
    assert_circles(&on_cpu(image.view()), &Vec::from_iter(truth), 0.1);
}

#[test]
fn the_range_of_radii_is_inclusive_and_checked() {
    let truth = [[40.0, 50.0, 20.0], [110.0, 50.0, 30.0]];
    let scene = discs(160, 100, &truth);
    let find = |radius| {
        BACKENDS[0].engine.circles(scene.view(), &CircleOptions { radius: Some(radius), ..CircleOptions::default() })
    };
    assert_circles(&find((20.0, 20.0)).unwrap(), &truth[..1], 0.05);
    assert_circles(&find((25.0, f64::INFINITY)).unwrap(), &truth[1..], 0.05);
    for radius in [(30.0, 10.0), (-5.0, 10.0), (f64::NAN, 10.0)] {
        assert!(matches!(find(radius), Err(Error::Invalid { argument: "radius", .. })));
    }
    let huge = vec![false; 8000 * 8000];
    let refused = BACKENDS[0].engine.circles(
        Scene::from_edges(crate::Image::new(&huge, 8000, 8000, 1).unwrap()),
        &CircleOptions { exhaustive: true, ..CircleOptions::default() },
    );
    assert!(matches!(refused, Err(Error::TooLarge { .. })));
}
