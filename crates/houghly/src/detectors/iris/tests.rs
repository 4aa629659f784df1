//! Drawn eyes come back, on every back end, and other things do not.

use crate::{
    Engine, Error, Grey, Iris, IrisOptions, Scene, UnwrapOptions,
    rows::{Row, ellipse_outline},
    testing::{BACKENDS, Picture, clutter, coverage, everywhere, everywhere_resident, gaussian},
};

type Disc = [f64; 3];

fn inside([centre_x, centre_y, radius]: Disc, x: usize, y: usize) -> f64 {
    coverage(radius - (x as f64 - centre_x).hypot(y as f64 - centre_y))
}

/// A pupil at 20 in an iris at 110, on 220.
fn eye(width: usize, height: usize, pupil: Disc, iris: Disc) -> Picture<f64> {
    Picture::from_fn(width, height, |x, y| 220.0 - 110.0 * inside(iris, x, y) - 90.0 * inside(pupil, x, y))
}

const PUPIL: Disc = [50.3, 40.6, 11.2];
const IRIS: Disc = [48.0, 39.5, 30.4];

fn small_eye() -> Picture<u8> {
    eye(97, 81, PUPIL, IRIS).map(byte)
}

fn byte(level: f64) -> u8 {
    level.round() as u8
}

fn find(scene: Scene) -> Option<Iris> {
    // As bits, since NaN equals nothing.
    let bits = |eye: Iris| bytemuck::cast::<_, [u64; 13]>(eye);
    everywhere_resident(scene, |engine, scene| engine.iris(scene, &IrisOptions::default()).unwrap().map(bits))
        .map(bytemuck::cast)
}

/// For sweeps, which would take the emulator long.
fn find_on_cpu(picture: &Picture<u8>) -> Option<Iris> {
    BACKENDS[0].engine.iris(picture.view(), &IrisOptions::default()).unwrap()
}

#[track_caller]
fn assert_near(found: Option<Iris>, pupil: Disc, iris: Disc, tolerances: [f64; 2]) {
    let eye = found.unwrap_or_else(|| panic!("no eye at {pupil:?}, {iris:?}"));
    let error = |found: Disc, drawn: Disc| (0..3).map(|i| (found[i] - drawn[i]).abs()).fold(0.0, f64::max);
    let errors =
        [error([eye.pupil_x, eye.pupil_y, eye.pupil_r], pupil), error([eye.iris_x, eye.iris_y, eye.iris_r], iris)];
    assert!(errors[0] <= tolerances[0] && errors[1] <= tolerances[1], "{eye:?} is not {pupil:?}, {iris:?}");
}

#[test]
fn both_circles_are_found_under_a_lid() {
    let (pupil, iris) = ([162.0, 121.0, 30.0], [160.0, 120.0, 80.0]);
    let mut picture = eye(320, 240, pupil, iris).map(byte);
    picture.samples[..70 * 320].fill(170);
    let found = find(picture.view().into());
    assert_near(found, pupil, iris, [0.1, 0.15]);
    assert!(found.unwrap().score > 0.9);
}

#[test]
fn eyes_of_any_size_are_found_despite_lids_lashes_highlights_and_low_contrast() {
    let mut random = fastrand::Rng::with_seed(1);
    for (radius, gain) in [(24.0, 1.0), (35.0, 0.15), (52.0, 0.5), (75.0, 0.15), (110.0, 1.0), (170.0, 0.3)] {
        for pupil_share in [0.28, 0.45, 0.6] {
            let (width, height) = ((4.1 * radius) as usize, (3.1 * radius) as usize);
            let iris @ [x0, y0, _] = [radius * (1.3 + 1.5 * random.f64()), radius * (1.1 + 0.9 * random.f64()), radius];
            let pupil = [x0 + 0.07 * radius, y0 - 0.03 * radius, pupil_share * radius];
            let (open, highlight) = (eye(width, height, pupil, iris), [pupil[0], pupil[1] + pupil[2], 0.08 * radius]);
            let picture = Picture::from_fn(width, height, |x, y| {
                let (across, down) = ((x as f64 - x0) / radius, (y as f64 - y0) / radius);
                let below_lid = down + 0.65 - 0.2 * across * across;
                let level = match below_lid {
                    -0.15..0.15 if (across * 7.0).rem_euclid(1.0) < 0.2 => 20.0,
                    ..0.0 => 160.0,
                    _ => open.samples[y * width + x],
                };
                byte(gain * level + 255.0 * inside(highlight, x, y) + 1.5 * gaussian(&mut random))
            });
            assert_near(find_on_cpu(&picture), pupil, iris, [0.3 + 0.005 * radius, 0.03 * radius]);
        }
    }
}

/// `[x, y, a, b, angle_deg]`.
type EllipseFields = [f64; 5];

fn inside_ellipse([centre_x, centre_y, a, b, angle_deg]: EllipseFields, x: usize, y: usize) -> f64 {
    let ((sin, cos), dx, dy) = (angle_deg.to_radians().sin_cos(), x as f64 - centre_x, y as f64 - centre_y);
    let (u, v) = ((dx * cos - dy * sin) / a, (dx * sin + dy * cos) / b);
    let distance = u.hypot(v).max(1e-9);
    coverage((1.0 - distance) * distance / (u / a).hypot(v / b).max(1e-12))
}

#[track_caller]
fn assert_same_ellipse(found: EllipseFields, drawn: EllipseFields, tolerance: f64) {
    let drift = (drawn[2] - drawn[3]) * (found[4] - drawn[4]).to_radians().sin();
    let is_near = (0..4).all(|i| (found[i] - drawn[i]).abs() < tolerance) && drift.abs() < tolerance;
    assert!(is_near && (0.0..180.0).contains(&found[4]), "{found:?} is not {drawn:?}");
}

#[test]
fn an_eye_from_the_side_is_two_ellipses() {
    for (ratio, angle) in [(0.9, 100.0), (0.7, 30.0), (0.5, 75.0), (0.6, 170.0)] {
        let (pupil, iris) = ([61.3, 55.2, 19.0, 19.0 * ratio, angle], [60.0, 56.0, 46.0, 46.0 * ratio, angle]);
        let level = |x, y| byte(220.0 - 110.0 * inside_ellipse(iris, x, y) - 90.0 * inside_ellipse(pupil, x, y));
        let eye = find(Picture::from_fn(120, 112, level).view().into()).unwrap();
        assert_same_ellipse(eye.ellipses()[0], pupil, 0.25);
        assert_same_ellipse(eye.ellipses()[1], iris, 0.6);
        assert_eq!(
            eye.outline()[1],
            ellipse_outline(eye.iris_x, eye.iris_y, eye.iris_a, eye.iris_b, eye.iris_angle_deg)
        );
    }
}

#[test]
fn a_pupil_alone_has_no_iris_even_at_the_border() {
    for pupil in [[60.2, 40.0, 16.0, 11.0, 60.0], [12.0, 70.5, 16.0, 13.0, 120.0]] {
        let picture =
            Picture::from_fn(120, 90, |x, y| byte(90.0 + 0.2 * x as f64 - 60.0 * inside_ellipse(pupil, x, y)));
        let eye = find(picture.view().into()).unwrap();
        assert_same_ellipse(eye.ellipses()[0], pupil, 0.6);
        assert!(eye.ellipses()[1].iter().all(|field| field.is_nan()) && eye.outline().len() == 1);
        assert_eq!(blamed(BACKENDS[0].engine.unwrap_iris(picture.view(), &eye, &UnwrapOptions::default())), "row");
    }
}

#[test]
fn a_bright_pupil_is_found() {
    let picture =
        Picture::from_fn(97, 81, |x, y| byte(150.0 - 70.0 * inside(IRIS, x, y) + 140.0 * inside(PUPIL, x, y)));
    assert_near(find(picture.view().into()), PUPIL, IRIS, [0.1, 0.2]);
}

#[test]
fn a_half_shut_eye_is_found_at_any_roll() {
    let (pupil, iris) = ([101.0, 100.0, 22.0], [100.0, 100.0, 64.0]);
    let open = eye(200, 200, pupil, iris);
    for roll in (0..360).step_by(30) {
        let (sin, cos) = f64::from(roll).to_radians().sin_cos();
        let picture = Picture::from_fn(200, 200, |x, y| {
            let down = (x as f64 - 100.0) * sin + (y as f64 - 100.0) * cos;
            let lids = coverage((-14.0 - down).max(down - 45.0));
            byte(170.0 * lids + (1.0 - lids) * open.samples[y * 200 + x])
        });
        assert_near(find_on_cpu(&picture), pupil, iris, [1.0, 3.0]);
    }
}

#[test]
fn unwrapping_follows_ellipses() {
    let (pupil, iris) = ([50.0, 50.0, 16.0, 8.0, 30.0], [50.0, 50.0, 44.0, 22.0, 30.0]);
    let picture = Picture::from_fn(100, 100, |x, y| {
        byte(220.0 - 110.0 * inside_ellipse(iris, x, y) - 90.0 * inside_ellipse(pupil, x, y))
    });
    let size = UnwrapOptions { width: 40, height: 2 };
    let sheet = BACKENDS[0].engine.unwrap_iris(picture.view(), &Iris::new(pupil, iris, 1.0), &size);
    assert_eq!(sheet, Ok(Grey::U8(vec![110; 80])));
}

#[test]
fn a_small_eye_is_found_in_a_large_image() {
    let (pupil, iris) = ([1101.0, 140.4, 6.5], [1100.2, 140.0, 19.0]);
    assert_near(find_on_cpu(&eye(1280, 720, pupil, iris).map(byte)), pupil, iris, [0.2, 0.3]);
}

#[test]
fn coarse_grain_does_not_hide_a_large_eye() {
    let (pupil, iris) = ([405.0, 300.0, 70.0], [400.0, 304.0, 220.0]);
    let plain = eye(800, 600, pupil, iris);
    let grain = |x: usize, y: usize| 3.0 * ((0.3 * x as f64).sin() + (0.3 * y as f64).sin());
    let highlight = |x, y| 255.0 * inside([405.0, 365.0, 25.0], x, y);
    let picture = Picture::from_fn(800, 600, |x, y| byte(plain.samples[y * 800 + x] + grain(x, y) + highlight(x, y)));
    assert_near(find_on_cpu(&picture), pupil, iris, [1.0, 2.0]);
}

#[test]
fn levels_may_have_any_type_scale_and_order_in_memory() {
    let picture = small_eye();
    let colour =
        Picture { samples: picture.samples.iter().flat_map(|&level| [level; 3]).collect(), channels: 3, ..picture };
    let expected = find(picture.view().into());
    assert_near(expected, PUPIL, IRIS, [0.1, 0.1]);
    assert_eq!(find(colour.view().into()), expected);
    assert_near(find(picture.map(|level| 30_000 + u16::from(level)).view().into()), PUPIL, IRIS, [0.1, 0.1]);
    for scale in [1e-20, 1e20] {
        assert_near(
            find(picture.map(|level| (f32::from(level) - 300.0) * scale).view().into()),
            PUPIL,
            IRIS,
            [0.1, 0.1],
        );
    }
    let turn = |[x, y, radius]: Disc| [96.0 - x, 80.0 - y, radius];
    let turned = everywhere(|engine| engine.iris(picture.turned_view(), &IrisOptions::default()).unwrap());
    assert_near(turned, turn(PUPIL), turn(IRIS), [0.1, 0.1]);
}

#[test]
fn what_is_no_eye_gives_no_row() {
    let mut random = fastrand::Rng::with_seed(2);
    for (dark, bright, noise) in [(40.0, 40.0, 0.0), (128.0, 128.0, 30.0), (200.0, 40.0, 0.0), (200.0, 40.0, 4.0)] {
        let level =
            |x, y| byte(bright + (dark - bright) * inside([48.0, 40.0, 13.0], x, y) + noise * gaussian(&mut random));
        assert_eq!(find(Picture::from_fn(96, 80, level).view().into()), None);
    }
    let dots = Picture::from_fn(160, 80, |x, y| byte(200.0 - 160.0 * inside([20.0, 20.0, 11.0], x % 40, y % 40)));
    assert_eq!(find_on_cpu(&dots), None);
    let terraces = eye(96, 80, PUPIL, IRIS).map(|level| byte(level / 100.0));
    assert_eq!(find(terraces.view().into()), None);
    for _ in 0..100 {
        assert_eq!(find_on_cpu(&clutter(&mut random, 1)), None);
    }
    for (width, height) in [(1, 1), (14, 200), (15, 15), (300, 16), (30, 31)] {
        let extremes = [0.0, 1.0, f32::MAX, f32::MIN, f32::INFINITY, f32::NAN];
        assert_eq!(find(Picture::from_fn(width, height, |_, _| random.choice(extremes).unwrap()).view().into()), None);
    }
}

#[test]
fn a_mask_chooses_between_eyes_and_its_rim_is_no_iris() {
    let one = small_eye();
    let two = Picture::from_fn(194, 81, |x, y| one.samples[y * 97 + x % 97]);
    let right = |[x, y, radius]: Disc| [x + 97.0, y, radius];
    let masked = |mask: Picture<bool>| find(Scene::from(two.view()).with_mask(mask.view()));
    assert_near(masked(Picture::from_fn(194, 81, |x, _| x < 97)), PUPIL, IRIS, [0.1, 0.1]);
    assert_near(masked(Picture::from_fn(194, 81, |x, y| x >= 97 && y > 18)), right(PUPIL), right(IRIS), [0.1, 0.1]);
    let cut = masked(Picture::from_fn(194, 81, |x, y| inside([50.0, 40.0, 24.0], x, y) > 0.5)).unwrap();
    assert!((cut.pupil_r - PUPIL[2]).abs() < 0.1 && cut.iris_r.is_nan(), "{cut:?}");
}

#[test]
fn scattered_holes_do_not_hide_an_eye() {
    let (random, (pupil, iris)) = (&mut fastrand::Rng::with_seed(5), ([160.0, 120.0, 30.0], [161.0, 119.0, 85.0]));
    let holed =
        eye(320, 240, pupil, iris).map(byte).map(|level| if random.f64() < 0.01 { f32::NAN } else { level.into() });
    assert_near(BACKENDS[0].engine.iris(holed.view(), &IrisOptions::default()).unwrap(), pupil, iris, [0.3, 0.3]);
}

#[test]
fn a_batch_equals_its_calls() {
    let picture = |index: usize| {
        let (shift, height) = (index as f64, if index == 17 { 50 } else { 48 });
        let size = if index % 5 == 3 { -1.0 } else { 1.0 };
        eye(64, height, [24.0 + 0.5 * shift, 24.0, 7.0 * size], [23.5 + 0.5 * shift, 24.0, 18.0 * size]).map(byte)
    };
    let (pictures, deep): (Vec<_>, _) = ((0..20).map(picture).collect(), picture(1).map(f32::from));
    let mut jobs: Vec<_> = pictures.iter().map(|picture| (picture.view().into(), IrisOptions::default())).collect();
    (jobs[1].0, jobs[12].1.min_score) = (deep.view().into(), 2.0);
    let singly: Vec<_> = jobs.iter().map(|(scene, options)| BACKENDS[0].engine.iris(*scene, options)).collect();
    assert_eq!(singly.iter().flatten().flatten().count(), 15);
    assert_eq!(everywhere(|engine| engine.iris_batch(&jobs)), singly);
}

fn blamed<T>(result: Result<T, Error>) -> &'static str {
    match result {
        Err(Error::Invalid { argument, .. }) => argument,
        Err(Error::TooLarge { what, .. }) => what,
        _ => "nothing",
    }
}

#[test]
fn options_filter_the_row_and_bad_ones_are_named() {
    let (picture, engine) = (small_eye(), &BACKENDS[0].engine);
    let with =
        |min_score, limit| engine.iris(picture.view(), &IrisOptions { min_score, limit, ..IrisOptions::default() });
    let eye = with(0.0, None).unwrap().unwrap();
    assert_eq!(with(eye.score, Some(1)), Ok(Some(eye)));
    assert_eq!((with(eye.score.next_up(), None), with(0.0, Some(0))), (Ok(None), Ok(None)));
    assert_eq!(blamed(with(f64::NAN, None)), "min_score");
    assert_eq!(blamed(engine.iris(Scene::from_edges(picture.view()), &IrisOptions::default())), "edges");

    let unwrap =
        |row, width, height| blamed(engine.unwrap_iris(picture.view(), &row, &UnwrapOptions { width, height }));
    assert_eq!(
        [unwrap(eye, 0, 1), unwrap(eye, 1, 0), unwrap(eye, usize::MAX, 2)],
        ["width", "height", "width times height"]
    );
    for row in [
        Iris { iris_x: f64::NAN, ..eye },
        Iris { iris_b: -1.0, ..eye },
        Iris { pupil_r: -1.0, ..eye },
        Iris { pupil_r: 40.0, ..eye },
    ] {
        assert_eq!(unwrap(row, 8, 8), "row");
    }
}

#[test]
fn unwrapping_runs_from_one_rim_to_the_other() {
    let ramp = Picture::from_fn(60, 50, |x, y| (x + 100 * y) as u16);
    let row = Iris::new([33.0, 22.0, 6.0, 6.0, 0.0], [30.0, 20.0, 27.0, 27.0, 0.0], 1.0);
    let unwrap = |engine: &Engine, scene: Scene| match engine
        .unwrap_iris(scene.image.unwrap(), &row, &UnwrapOptions { width: 12, height: 5 })
        .unwrap()
    {
        Grey::F32(levels) => levels.into_iter().map(f32::to_bits).collect::<Vec<_>>(),
        Grey::U8(_) => panic!("a deep image gives floats"),
    };
    let (levels, mut outside) = (everywhere_resident(ramp.view().into(), unwrap), 0);
    for (index, level) in levels.into_iter().map(f32::from_bits).enumerate() {
        let ((sin, cos), share) =
            ((30.0 * (index % 12) as f64).to_radians().sin_cos(), (index / 12) as f64 / 5.0 + 0.1);
        let radius = 6.0 + 21.0 * share;
        let (x, y) = (33.0 - 3.0 * share + radius * cos, 22.0 - 2.0 * share - radius * sin);
        outside += usize::from(y < -0.5);
        assert!(
            if y < -0.5 { level.is_nan() } else { (f64::from(level) - x - 100.0 * y.max(0.0)).abs() < 0.01 },
            "{index}"
        );
    }
    assert_eq!(outside, 3);
}
