use super::band::BandLayout;
use crate::{
    Engine, Error, Image, Match, MatchOptions, Scene, Template, TemplateOptions,
    testing::{BACKENDS, Picture, coverage, everywhere, everywhere_resident, gaussian},
};

/// x, y, degrees and scale.
type Pose = [f64; 4];

/// How far inside a shape a point is, given from the middle of its template.
type Shape = fn(f64, f64) -> f64;

fn inside_box(x: f64, y: f64, [left, top, right, bottom]: [f64; 4]) -> f64 {
    let (across, down) = ((x - left).min(right - x), (y - top).min(bottom - y));
    if across < 0.0 && down < 0.0 { -across.hypot(down) } else { across.min(down) }
}

/// A letter F, 60 by 80.
fn letter(x: f64, y: f64) -> f64 {
    let strokes = [[-30.0, -40.0, -14.0, 40.0], [-30.0, -40.0, 30.0, -24.0], [-30.0, -6.0, 16.0, 9.0]];
    strokes.into_iter().map(|stroke| inside_box(x, y, stroke)).fold(f64::MIN, f64::max)
}

fn template_of(shape: Shape) -> Picture<u8> {
    Picture::from_fn(100, 110, |x, y| (40.0 + 160.0 * coverage(shape(x as f64 - 49.5, y as f64 - 54.5))).round() as u8)
}

fn paste(scene: &mut Picture<f64>, shape: impl Fn(f64, f64) -> f64, [x, y, degrees, scale]: Pose, level: f64) {
    let (sin, cos) = degrees.to_radians().sin_cos();
    for (index, pixel) in scene.samples.iter_mut().enumerate() {
        let (u, v) = (((index % scene.width) as f64 - x) / scale, ((index / scene.width) as f64 - y) / scale);
        if u * u + v * v < 70.0 * 70.0 {
            *pixel += (level - *pixel) * coverage(scale * shape(cos * u - sin * v, sin * u + cos * v));
        }
    }
}

fn flat(width: usize, height: usize) -> Picture<f64> {
    Picture::from_fn(width, height, |_, _| 40.0)
}

/// Dim bars and discs of all sizes, under uneven light and noise.
fn cluttered(random: &mut fastrand::Rng, width: usize, height: usize) -> Picture<f64> {
    let mut scene = Picture::from_fn(width, height, |x, _| 30.0 + 30.0 * x as f64 / width as f64);
    for _ in 0..width * height / 1500 {
        let (length, girth, is_disc) = (5.0 + 50.0 * random.f64(), 2.0 + 8.0 * random.f64(), random.bool());
        let shape = |x: f64, y: f64| {
            if is_disc { girth - x.hypot(y) } else { inside_box(x, y, [-length, -girth, length, girth]) }
        };
        let pose = [random.f64() * width as f64, random.f64() * height as f64, 360.0 * random.f64(), 1.0];
        paste(&mut scene, shape, pose, 10.0 + 100.0 * random.f64());
    }
    scene.map(|level| level + 3.0 * gaussian(random))
}

fn bytes(scene: &Picture<f64>) -> Picture<u8> {
    scene.map(|level| level.round() as u8)
}

fn engine() -> &'static Engine {
    &BACKENDS[0].engine
}

fn prepare(shape: Shape, options: TemplateOptions) -> Template {
    engine().template(template_of(shape).view(), &options).unwrap()
}

fn scaled(least: f64, most: f64) -> TemplateOptions {
    TemplateOptions { scale: (least, most), ..TemplateOptions::default() }
}

fn find(scene: &Picture<f64>, template: &Template) -> Vec<Match> {
    engine().matches(bytes(scene).view(), template, &MatchOptions::default()).unwrap()
}

/// Each pose is found, within `tolerance` pixels, degrees and percent, and nothing else is.
#[track_caller]
fn assert_found(found: &[Match], poses: &[Pose], tolerance: f64) {
    let fits = |found: &Match, &[x, y, degrees, scale]: &Pose| {
        let turn = (found.angle_deg - degrees + 180.0).rem_euclid(360.0) - 180.0;
        [(found.x - x).hypot(found.y - y), turn, 30.0 * (found.scale / scale - 1.0)]
            .iter()
            .all(|error| error.abs() <= tolerance)
    };
    let is_right = found.len() == poses.len() && poses.iter().all(|pose| found.iter().any(|found| fits(found, pose)));
    assert!(is_right, "{found:.3?} for {poses:.3?}");
    assert!(found.is_sorted_by(|a, b| a.score >= b.score));
}

#[test]
fn a_turned_and_scaled_letter_is_one_match() {
    let (mut scene, pose) = (flat(640, 480), [300.0, 220.0, 37.0, 1.2]);
    paste(&mut scene, letter, pose, 200.0);
    let found = find(&scene, &prepare(letter, scaled(0.8, 1.3)));
    assert_found(&found, &[pose], 0.05);
    assert!(found[0].score > 0.9);
}

#[test]
fn a_step_of_more_than_a_turn_leaves_the_first_angle() {
    let (mut scene, pose) = (flat(240, 200), [120.0, 100.0, 0.0, 1.0]);
    paste(&mut scene, letter, pose, 200.0);
    let template = prepare(letter, TemplateOptions { angle_step_deg: Some(1e12), ..TemplateOptions::default() });
    assert_found(&find(&scene, &template), &[pose], 0.1);
}

#[test]
fn a_long_bar_is_placed_by_its_ends() {
    let bar = |side: usize, [x, y, degrees]: [f64; 3]| {
        let (sin, cos) = degrees.to_radians().sin_cos();
        Picture::from_fn(side, side, |column, row| {
            let (u, v) = (column as f64 - x, row as f64 - y);
            let depth = inside_box(cos * u - sin * v, sin * u + cos * v, [-100.0, -3.0, 100.0, 3.0]);
            40.0 + 160.0 * coverage(depth)
        })
    };
    let template = engine().template(bytes(&bar(210, [104.5, 104.5, 0.0])).view(), &scaled(1.0, 1.0)).unwrap();
    let mut random = fastrand::Rng::with_seed(0);
    for step in 0..40 {
        let [x, y] = [(); 2].map(|()| 140.0 + 8.0 * random.f64());
        let found = find(&bar(288, [x, y, 4.5 * f64::from(step)]), &template);
        assert!(matches!(found[..], [found] if (found.x - x).hypot(found.y - y) < 0.5), "{found:.2?} for {x}, {y}");
    }
}

#[test]
fn a_partly_hidden_letter_is_found_at_every_angle() {
    let (template, random) = (prepare(letter, TemplateOptions::default()), &mut fastrand::Rng::with_seed(0));
    for step in 0..50 {
        let (mut scene, pose) =
            (flat(200, 200), [100.0 + random.f64(), 100.0 + random.f64(), 7.3 * f64::from(step), 1.0]);
        // Each of these lines cuts off 30% of its area.
        let shown: [Shape; 4] = [|_, y| y + 28.0, |_, y| -0.5 - y, |x, _| x + 21.0, |x, _| -4.0 - x];
        paste(&mut scene, |x, y| letter(x, y).min(shown[step as usize % 4](x, y)), pose, 200.0);
        assert_found(&find(&scene, &template), &[pose], 0.1);
    }
}

#[test]
fn the_search_agrees_with_the_exhaustive_one_in_clutter() {
    let template = prepare(letter, scaled(0.9, 1.1));
    for seed in 0..3 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let mut scene = cluttered(random, 300, 220);
        // Two overlap, and the border cuts the third.
        let poses = [[80.0, 80.0], [125.0, 110.0], [285.0, 120.0]]
            .map(|[x, y]| [x, y, 360.0 * random.f64(), 0.9 + 0.2 * random.f64()]);
        poses.iter().zip([170.0, 230.0, 200.0]).for_each(|(&pose, level)| paste(&mut scene, letter, pose, level));
        let exhaustive = MatchOptions { exhaustive: true, ..MatchOptions::default() };
        assert_found(&engine().matches(bytes(&scene).view(), &template, &exhaustive).unwrap(), &poses, 0.3);
        assert_found(&find(&scene, &template), &poses, 0.3);
    }
}

#[test]
fn clutter_alone_gives_no_match() {
    let template = prepare(letter, scaled(0.8, 1.2));
    for seed in 0..4 {
        assert_found(&find(&cluttered(&mut fastrand::Rng::with_seed(seed), 400, 300), &template), &[], 0.0);
    }
    assert_found(&find(&flat(1, 1), &template), &[], 0.0);
}

#[test]
fn a_corner_is_not_a_letter() {
    let mut scene = flat(300, 300);
    for (x, y) in [(110.0, 110.0), (190.0, 110.0), (110.0, 190.0), (190.0, 190.0)] {
        paste(&mut scene, |x, y| inside_box(x, y, [-45.0, -45.0, 45.0, 45.0]), [x, y, 0.0, 1.0], 200.0);
    }
    assert_found(&find(&scene, &prepare(letter, scaled(0.8, 1.2))), &[], 0.0);
}

#[test]
fn every_back_end_and_sample_type_agrees() {
    let (random, pose) = (&mut fastrand::Rng::with_seed(1), [70.3, 61.8, 200.0, 1.0]);
    let (mut scene, shape) = (cluttered(random, 150, 121), template_of(letter));
    paste(&mut scene, letter, pose, 200.0);
    let mask = Picture::from_fn(150, 121, |x, y| x + y > 40);
    let (whole, deep, tiny) =
        (bytes(&scene), scene.map(|level| (200.0 * level) as u16), scene.map(|level| (1e-20 * level) as f32));
    let options = TemplateOptions { angle_deg: (170.0, 230.0), ..scaled(0.95, 1.05) };
    let unblurred = TemplateOptions { edges: crate::EdgeOptions { sigma: 0.0, ..options.edges }, ..options };
    let scenes = [
        (Scene::from(whole.view()).with_mask(mask.view()), options),
        (whole.view().into(), unblurred),
        (deep.view().into(), options),
    ];
    for (scene, options) in scenes {
        let template = engine().template(shape.view(), &options).unwrap();
        let found =
            everywhere_resident(scene, |engine, scene| engine.matches(scene, &template, &MatchOptions::default()));
        assert_found(&found.unwrap(), &[pose], 0.2);
    }
    let found = everywhere_resident(shape.view().into(), |any, shape| {
        engine().matches(tiny.view(), &any.template(shape, &options).unwrap(), &MatchOptions::default())
    });
    assert_found(&found.unwrap(), &[pose], 0.2);
}

#[test]
fn a_symmetric_part_is_one_match() {
    let shapes: [Shape; 3] = [
        |x, y| 35.0 - x.hypot(y),
        |x, y| inside_box(x, y, [-30.0, -30.0, 30.0, 30.0]),
        |x, y| 36.0 + 4.0 * (12.0 * y.atan2(x)).cos() - x.hypot(y),
    ];
    for shape in shapes {
        let mut scene = flat(220, 200);
        paste(&mut scene, shape, [110.4, 95.7, 20.0, 1.0], 200.0);
        let found = find(&scene, &prepare(shape, scaled(0.8, 1.2)));
        assert!(found.len() == 1 && (found[0].x - 110.4).hypot(found[0].y - 95.7) < 0.05, "{found:?}");
    }
}

#[test]
fn a_notch_fixes_the_angle_of_a_disc() {
    let shape: Shape = |x, y| (42.0 - x.hypot(y)).min(-inside_box(x, y, [32.0, -6.0, 60.0, 6.0]));
    let template = prepare(shape, TemplateOptions::default());
    for degrees in [13.0, 101.0, 188.0, 263.0, 349.0] {
        let (mut scene, pose) = (flat(150, 150), [75.2, 70.6, degrees, 1.0]);
        paste(&mut scene, shape, pose, 200.0);
        assert_found(&find(&scene, &template), &[pose], 0.3);
    }
}

/// A shape in the middle of an image, turned.
fn part(side: usize, shape: &dyn Fn(f64, f64) -> f64, degrees: f64) -> Picture<f64> {
    let ((sin, cos), middle) = (degrees.to_radians().sin_cos(), 0.5 * (side - 1) as f64);
    Picture::from_fn(side, side, |x, y| {
        let (u, v) = (x as f64 - middle, y as f64 - middle);
        40.0 + 160.0 * coverage(shape(cos * u - sin * v, sin * u + cos * v))
    })
}

fn gear(teeth: f64, x: f64, y: f64) -> f64 {
    let wave = 2.0 * (teeth * y.atan2(x)).sin();
    let depth = 108.0 + 12.0 * wave.clamp(-1.0, 1.0) - x.hypot(y);
    if wave.abs() < 1.0 { depth / (0.2 * teeth).hypot(1.0) } else { depth }
}

#[test]
fn a_small_feature_fixes_the_angle_of_a_gear() {
    let features: [fn(f64, f64, f64) -> f64; 3] = [
        |gear, x, y| gear.min(x.hypot(y) - 25.0).min(-inside_box(x, y, [0.0, -5.0, 35.0, 5.0])),
        |gear, x, y| gear.min((x - 50.0).hypot(y - 40.0) - 7.0),
        |gear, x, y| gear.max(inside_box(x, y, [90.0, -8.0, 134.0, 8.0])),
    ];
    for (teeth, feature) in [24.0, 37.0, 60.0].into_iter().flat_map(|teeth| features.map(|feature| (teeth, feature))) {
        let shape = |x, y| feature(gear(teeth, x, y), x, y);
        let template = engine().template(bytes(&part(281, &shape, 0.0)).view(), &scaled(1.0, 1.0)).unwrap();
        for degrees in [51.0, 143.0, 212.0, 327.0] {
            assert_found(&find(&part(300, &shape, degrees), &template), &[[149.5, 149.5, degrees, 1.0]], 0.3);
        }
    }
}

#[test]
fn only_a_nearly_symmetric_shape_has_turns_to_try() {
    let order = |shape: &dyn Fn(f64, f64) -> f64| {
        let own = engine().template(bytes(&part(251, shape, 0.0)).view(), &scaled(1.0, 1.0)).unwrap().0;
        BandLayout::new(&own.options, 1.0..=1.0)
            .symmetry(crate::cpu::team::Team::eager(2), &own.outline, &own.bands[0])
            .map(|symmetry| symmetry.order())
    };
    assert_eq!(order(&|x, y| gear(24.0, x, y).min((x - 50.0).hypot(y) - 7.0)), Some(24));
    assert_eq!(order(&|x, y| gear(24.0, x, y)), None);
    assert_eq!(order(&|x, y| 35.0 - x.hypot(y)), None);
    assert_eq!(order(&|x, y| inside_box(x, y, [-30.0, -20.0, 30.0, 20.0])), None);
    assert_eq!(order(&letter), None);
}

#[test]
fn a_higher_min_score_keeps_the_best_of_what_a_lower_one_finds() {
    let template = prepare(letter, scaled(0.8, 1.2));
    let scene = bytes(&cluttered(&mut fastrand::Rng::with_seed(1), 300, 220));
    let above = |min_score| {
        let options = MatchOptions { min_score: Some(min_score), ..MatchOptions::default() };
        engine().matches(scene.view(), &template, &options).unwrap()
    };
    let all = above(0.1);
    let best = above(all[2].score - 0.01);
    let is_kept = |one: &Match| best.iter().any(|other| (one.x - other.x).hypot(one.y - other.y) < 1.0);
    assert!(all[..3].iter().all(is_kept), "{best:.3?} for {:.3?}", &all[..3]);
}

#[test]
fn reversed_contrast_is_found_on_request_and_by_an_edge_map() {
    let (mut scene, poses) =
        (Picture::from_fn(300, 160, |_, _| 120.0), [[80.0, 80.0, 50.0, 1.0], [220.0, 80.0, 300.0, 1.0]]);
    paste(&mut scene, letter, poses[0], 220.0);
    paste(&mut scene, letter, poses[1], 20.0);
    assert_found(&find(&scene, &prepare(letter, TemplateOptions::default())), &poses[..1], 0.05);
    assert_found(
        &find(&scene, &prepare(letter, TemplateOptions { any_contrast: true, ..TemplateOptions::default() })),
        &poses,
        0.05,
    );

    let map = Picture::from_fn(100, 110, |x, y| letter(x as f64 - 49.5, y as f64 - 54.5).abs() < 0.6);
    let found = everywhere_resident(Scene::from_edges(map.view()), |any, map| {
        find(&scene, &any.template(map, &TemplateOptions::default()).unwrap())
    });
    assert_found(&found, &poses, 0.2);
}

#[test]
fn what_a_mask_hides_does_not_count() {
    let (mut scene, poses) = (flat(300, 160), [[80.0, 80.0, 50.0, 1.0], [220.0, 80.0, 300.0, 1.0]]);
    poses.iter().for_each(|&pose| paste(&mut scene, letter, pose, 200.0));
    let (near, mut shape) =
        (Picture::from_fn(100, 110, |x, y| letter(x as f64 - 49.5, y as f64 - 54.5) > -4.0), template_of(letter));
    let random = &mut fastrand::Rng::with_seed(0);
    shape
        .samples
        .iter_mut()
        .zip(&near.samples)
        .filter(|(_, is_near)| !**is_near)
        .for_each(|(level, _)| *level = random.u8(..));
    let template =
        engine().template(Scene::from(shape.view()).with_mask(near.view()), &TemplateOptions::default()).unwrap();
    let found = find(&scene, &template);
    assert_found(&found, &poses, 0.05);
    assert!(found[1].score > 0.9);

    let (scene, left) = (bytes(&scene), Picture::from_fn(300, 160, |x, _| x < 150));
    let found = engine().matches(Scene::from(scene.view()).with_mask(left.view()), &template, &MatchOptions::default());
    assert_found(&found.unwrap(), &poses[..1], 0.05);
}

#[test]
fn a_cut_out_is_found_by_its_rim_on_any_ground() {
    let (mut scene, poses) =
        (Picture::from_fn(300, 160, |_, _| 120.0), [[80.0, 80.0, 50.0, 1.0], [220.0, 80.0, 300.0, 1.0]]);
    paste(&mut scene, letter, poses[0], 220.0);
    paste(&mut scene, letter, poses[1], 20.0);
    // It is trimmed until the letter touches each border.
    let shown = Picture::from_fn(60, 80, |x, y| letter(x as f64 - 29.5, y as f64 - 39.5) > 0.0);
    let (grey, with_nan) =
        (shown.map(|is_shown| 200 * u8::from(is_shown)), shown.map(|is_shown| if is_shown { 0.5 } else { f32::NAN }));
    let rgba: Vec<_> = grey.samples.iter().flat_map(|&level| [level; 4]).collect();
    let masked = Scene::from(grey.view()).with_mask(shown.view());
    for cut_out in [masked, with_nan.view().into(), Image::new(&rgba, 60, 80, 4).unwrap().into()] {
        let found = everywhere_resident(cut_out, |any, cut_out| {
            find(&scene, &any.template(cut_out, &TemplateOptions::default()).unwrap())
        });
        assert_found(&found, &poses, 0.1);
    }
    assert_eq!(engine().motions(&[masked, masked], &TemplateOptions::default()), [Ok(None)]);
}

#[test]
fn a_sliver_is_searched_or_refused() {
    let random = &mut fastrand::Rng::with_seed(0);
    let noise: Vec<_> = (0..3 << 19).map(|_| random.u8(..)).collect();
    let upright = TemplateOptions { angle_deg: (0.0, 0.0), ..TemplateOptions::default() };
    let prepare = |image: Image| engine().template(image, &upright);
    for (width, height) in [(1 << 19, 1), (1, 1 << 19), (1 << 19, 3), (3, 1 << 19)] {
        let refusal = prepare(Image::new(&noise[..width * height], width, height, 1).unwrap()).unwrap_err();
        assert!(matches!(refusal, Error::Invalid { .. } | Error::TooLarge { .. }), "{refusal}");
    }
    let is_dash = |x: usize, y| (18..30).contains(&y) && (22..4018).contains(&x) && (x / 20).pow(2) % 31 < 20;
    let scene = Picture::from_fn(4040, 40, |x, y| if is_dash(x, y) { 200.0 } else { 40.0 });
    let template = prepare(bytes(&scene).view().crop(20, 16, 4000, 16).unwrap()).unwrap();
    assert_found(&find(&scene, &template)[..1], &[[2019.5, 23.5, 0.0, 1.0]], 0.2);
}

#[test]
fn ranges_wrap_and_are_kept() {
    let (mut scene, poses) =
        (flat(420, 160), [[80.0, 80.0, 355.0, 1.0], [210.0, 80.0, 10.0, 1.0], [340.0, 80.0, 90.0, 1.0]]);
    poses.iter().for_each(|&pose| paste(&mut scene, letter, pose, 200.0));
    let within =
        |angle_deg| find(&scene, &prepare(letter, TemplateOptions { angle_deg, ..TemplateOptions::default() }));
    for range in [(350.0, 10.0), (-10.0, 10.0)] {
        let found = within(range);
        assert_found(&found, &poses[..2], 0.05);
        let mut angles = Vec::from_iter(found.iter().map(|found| found.angle_deg.round()));
        angles.sort_by(f64::total_cmp);
        assert_eq!(angles, if range.0 < 0.0 { [-5.0, 10.0] } else { [10.0, 355.0] });
        assert!(found.iter().all(|found| (found.angle_deg <= 10.0 || found.angle_deg >= 350.0) && found.scale == 1.0));
    }
    assert!(within((0.0, 360.0)).iter().all(|found| (0.0..360.0).contains(&found.angle_deg)));
    assert!(within((180.0, -180.0)).iter().all(|found| (-180.0..180.0).contains(&found.angle_deg)));
    assert_found(&within((180.0, -180.0)), &poses, 0.05);
    assert_eq!(within((90.0, 90.0))[0].angle_deg, 90.0);
}

#[test]
fn a_part_outside_the_ranges_is_no_match() {
    let ring: Shape = |x, y| (7.0 - (x.hypot(y) - 36.0).abs()).min(-inside_box(x, y, [20.0, -12.0, 60.0, 12.0]));
    let template = prepare(ring, TemplateOptions { angle_deg: (-10.0, 10.0), ..TemplateOptions::default() });
    for (degrees, scale, count) in [(6.0, 1.0, 1), (20.0, 1.0, 0), (70.0, 1.0, 0), (180.0, 1.0, 0), (0.0, 1.12, 0)] {
        let mut scene = flat(130, 130);
        paste(&mut scene, ring, [64.3, 65.6, degrees, scale], 200.0);
        let scene = bytes(&scene);
        let found = everywhere(|engine| engine.matches(scene.view(), &template, &MatchOptions::default())).unwrap();
        assert_eq!(found.len(), count, "{found:?} at {degrees} degrees and a scale of {scale}");
    }
}

#[test]
fn a_wide_range_of_scales_finds_each_size_once() {
    let (mut scene, poses) =
        (flat(520, 340), [[50.0, 60.0, 30.0, 0.45], [110.0, 230.0, 140.0, 1.0], [350.0, 170.0, 250.0, 2.6]]);
    poses.iter().for_each(|&pose| paste(&mut scene, letter, pose, 200.0));
    assert_found(&find(&scene, &prepare(letter, scaled(0.4, 3.0))), &poses, 0.3);
}

#[test]
fn limits_batches_and_shared_edges_change_nothing() {
    let random = &mut fastrand::Rng::with_seed(5);
    let (mut scene, bar): (_, Shape) =
        (cluttered(random, 400, 160), |x, y| inside_box(x, y, [-9.0, -20.0, 9.0, 20.0]).min(x + y + 9.0));
    paste(&mut scene, letter, [80.0, 80.0, 10.0, 1.0], 200.0);
    paste(&mut scene, letter, [200.0, 80.0, 80.0, 1.0], 150.0);
    paste(&mut scene, bar, [330.0, 80.0, 45.0, 1.0], 220.0);
    let (templates, options) =
        ([letter, bar].map(|shape| prepare(shape, TemplateOptions::default())), MatchOptions::default());
    let (alone, scene) = (templates.each_ref().map(|template| find(&scene, template)), bytes(&scene));
    assert!(alone[0].len() == 2 && !alone[1].is_empty());
    let engine = &BACKENDS[1].engine;
    assert_eq!(engine.matches_of_each(scene.view(), &templates.each_ref(), &options).unwrap(), alone);
    let first = MatchOptions { limit: Some(1), ..options };
    let batch = engine.matches_batch(&templates.each_ref().map(|template| (scene.view().into(), template, first)));
    assert_eq!(batch, alone.map(|found| Ok(found[..1].to_vec())));
}

#[test]
fn each_frame_is_the_template_of_the_next() {
    let frames = [[70.0, 60.0, 0.0, 1.0], [74.0, 58.0, 12.0, 1.08]].map(|pose| {
        let mut frame = flat(141, 121);
        paste(&mut frame, letter, pose, 200.0);
        bytes(&frame)
    });
    let (blank, steps) = (
        bytes(&flat(141, 121)),
        TemplateOptions { angle_step_deg: Some(4.0), scale_step: Some(0.1), ..scaled(0.9, 1.1) },
    );
    let options = TemplateOptions { angle_deg: (-20.0, 20.0), ..steps };
    let motions = everywhere(|engine| {
        engine.motions(&[&frames[0], &frames[1], &blank, &frames[0]].map(|frame| frame.view().into()), &options)
    });
    assert_found(motions[0].as_ref().unwrap().as_slice(), &[[74.0, 58.0, 12.0, 1.08]], 0.05);
    assert_eq!(motions[1..], [Ok(None), Ok(None)]);
}

#[test]
fn nonsense_is_refused() {
    let (shape, usual) = (template_of(letter), TemplateOptions::default());
    let refusal = |image: &Picture<u8>, options| match engine().template(image.view(), &options) {
        Err(Error::Invalid { argument, .. }) => argument,
        Err(Error::TooLarge { .. }) => "size",
        other => panic!("{other:?}"),
    };
    assert_eq!(refusal(&bytes(&flat(50, 50)), usual), "template");
    assert_eq!(refusal(&bytes(&flat(1, 1)), usual), "template");
    for (least, most) in [(0.0, 1.0), (1.2, 0.8), (1.0, 1e6), (f64::NAN, 1.0), (0.02, 1.0)] {
        assert_eq!(refusal(&shape, scaled(least, most)), "scale");
    }
    assert_eq!(refusal(&shape, TemplateOptions { angle_deg: (0.0, 1e9), ..usual }), "angle_deg");
    assert_eq!(refusal(&shape, TemplateOptions { angle_step_deg: Some(0.0), ..usual }), "angle_step_deg");
    assert_eq!(refusal(&shape, TemplateOptions { angle_step_deg: Some(1e-300), ..usual }), "size");
    let found = engine().matches(Scene::from_edges(shape.view()), &prepare(letter, usual), &MatchOptions::default());
    assert!(matches!(found, Err(Error::Invalid { argument: "edges", .. })));
}
