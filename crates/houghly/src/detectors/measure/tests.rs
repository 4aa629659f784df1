use glam::{DVec2, dvec2};

use super::*;
use crate::{
    Camera, Polarity,
    testing::{Picture, clutter, coverage, everywhere, everywhere_resident, gaussian},
};

const CENTRE: DVec2 = dvec2(50.3, 39.6);
const ROUGHLY: Primitive = Primitive::Circle { x: 52.0, y: 38.0, r: 21.0 };

fn shot(seed: u64, level: impl Fn(DVec2) -> f64) -> Picture<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    Picture::from_fn(100, 80, |x, y| (level(dvec2(x as f64, y as f64)) + 2.0 * gaussian(&mut random)).round() as u8)
}

/// Its blur does not shrink it as a real one would, so it is that of a disc which is larger by sigma^2 / 2r.
fn disc(at: DVec2, radius: f64) -> f64 {
    coverage(radius - 0.7 * 0.7 / (2.0 * radius) - at.distance(CENTRE))
}

fn measured<'a>(scene: impl Into<Scene<'a>>, shape: Primitive, options: MeasureOptions) -> Measurement {
    let scene = scene.into();
    let values = everywhere(|engine| bits(&engine.measure(scene, &[shape], &options).unwrap()));
    Measurement::from_values(&Vec::from_iter(values.into_iter().map(f64::from_bits))).unwrap()
}

/// NaN is not equal to itself.
fn bits(rows: &[Measurement]) -> Vec<u64> {
    rows.iter()
        .flat_map(Measurement::values)
        .map(|value| if value.is_nan() { f64::NAN } else { value }.to_bits())
        .collect()
}

#[track_caller]
fn assert_near(found: &Measurement, truth: &[f64], tolerance: f64) {
    assert!(found.shape.values().zip(truth).all(|(own, truth)| (own - truth).abs() < tolerance), "{found:?}");
}

#[test]
fn a_radius_is_that_which_the_sum_of_the_levels_gives() {
    let mut random = fastrand::Rng::with_seed(0);
    for _ in 0..8 {
        let radius = 5.0 + 25.0 * random.f64();
        let picture = Picture::from_fn(100, 80, |x, y| disc(dvec2(x as f64, y as f64), radius) as f32);
        let by_area =
            (picture.samples.iter().map(|&level| f64::from(level)).sum::<f64>() / std::f64::consts::PI).sqrt();
        let [x, y, r] = [CENTRE.x, CENTRE.y, radius].map(|value| value + 3.0 * random.f64() - 1.5);
        let found = measured(picture.view(), Primitive::Circle { x, y, r }, Default::default());
        assert_near(&found, &[CENTRE.x, CENTRE.y, by_area], 0.01);
        assert!(found.coverage == 1.0 && found.form < 0.03 && (found.contrast - 1.0).abs() < 0.01, "{found:?}");
    }
}

#[test]
fn stated_errors_are_the_scatter() {
    let (engine, mut squares) = (Engine::new(crate::Device::Cpu).unwrap(), 0.0);
    for seed in 0..60 {
        let picture = shot(seed, |at| 100.0 + 30.0 * disc(at, 20.0));
        let found = engine.measure(picture.view(), &[ROUGHLY], &Default::default()).unwrap()[0];
        let misses = found.shape.values().zip([CENTRE.x, CENTRE.y, 20.0]).map(|(own, truth)| own - truth);
        squares += misses.zip(found.error.values()).map(|(miss, error)| (miss / error).powi(2)).sum::<f64>();
    }
    assert!((0.6..1.3).contains(&(squares / 180.0)), "{squares}");
}

#[test]
fn a_slope_of_light_moves_no_centre() {
    let lit = |x, y| (200.0 - 120.0 * disc(dvec2(x as f64, y as f64), 20.0) + 1.5 * x as f64) as f32;
    assert_near(
        &measured(Picture::from_fn(100, 80, lit).view(), ROUGHLY, Default::default()),
        &[CENTRE.x, CENTRE.y, 20.0],
        0.004,
    );
}

#[test]
fn polarity_and_nearness_choose_between_the_rims_of_a_ring() {
    let picture = shot(1, |at| 60.0 + 120.0 * (disc(at, 23.0) - disc(at, 19.0)));
    for (r, polarity, truth) in [
        (18.0, None, 19.0),
        (24.0, None, 23.0),
        (18.0, Some(Polarity::Bright), 23.0),
        (24.0, Some(Polarity::Dark), 19.0),
    ] {
        let found = measured(
            picture.view(),
            Primitive::Circle { x: 50.0, y: 40.0, r },
            MeasureOptions { polarity, ..Default::default() },
        );
        assert_near(&found, &[CENTRE.x, CENTRE.y, truth], 0.03);
    }
}

#[test]
fn what_is_masked_or_outside_the_image_only_lowers_the_coverage() {
    let picture = shot(2, |at| if at.x > 60.0 { 255.0 } else { 60.0 + 120.0 * disc(at, 20.0) });
    let mask = Picture::from_fn(100, 80, |x, _| u8::from(x <= 60));
    let cropped = picture.view().crop(0, 0, 61, 80).unwrap();
    for scene in [Scene { mask: Some(mask.view()), ..picture.view().into() }, cropped.into()] {
        let found = measured(scene, ROUGHLY, Default::default());
        assert_near(&found, &[CENTRE.x, CENTRE.y, 20.0], 0.04);
        assert!((0.55..0.7).contains(&found.coverage), "{found:?}");
    }
}

#[test]
fn noise_and_an_edge_out_of_reach_give_nothing() {
    for picture in [shot(3, |_| 100.0), shot(4, |at| 60.0 + 120.0 * disc(at, 35.0))] {
        let found = measured(picture.view(), ROUGHLY, Default::default());
        assert!(!found.is_found() && found.coverage == 0.0);
    }
}

#[test]
fn a_circle_on_a_tilted_plane_is_measured_in_its_units() {
    let camera =
        Camera { distortion: [-0.3, 0.1, 0.002, 0.0, 0.0, 0.0, 0.0, 0.0], ..Camera::new(120.0, 125.0, 45.0, 42.0) };
    let calibration = Calibration::Plane { camera, rvec: [0.5, -0.3, 0.2], tvec: [0.0, 0.0, 60.0] };
    let is_inside =
        |at: DVec2| f64::from(DVec2::from(calibration.from_pixels(at.into())).distance(dvec2(3.0, -1.0)) < 9.0);
    let within = |index: i32| (dvec2((index % 6).into(), (index / 6).into()) - 2.5) / 6.0;
    let picture = shot(5, |at| 60.0 + (0..36).map(|index| 120.0 / 36.0 * is_inside(at + within(index))).sum::<f64>());
    let [x, y] = calibration.to_pixels([3.0, -1.0]);
    let found = measured(
        picture.view(),
        Primitive::Circle { x, y, r: 17.0 },
        MeasureOptions { calibration, ..Default::default() },
    );
    assert_near(&found, &[3.0, -1.0, 9.0], 0.015);
}

#[test]
fn errors_are_carried_into_distances_angles_and_crossings() {
    let segment = |[x1, y1, x2, y2]: [f64; 4]| Primitive::Segment { x1, y1, x2, y2 };
    let level = Measurement { error: segment([0.0, 0.1, 0.0, 0.1]), ..segment([0.0, 0.0, 10.0, 0.0]).into() };
    let upright = Measurement::from(segment([20.0, 9.0, 20.0, 5.0]));
    let above = Measurement::from(Primitive::Point { x: 5.0, y: -3.0 });
    let is =
        |found: Estimate, value: f64, error: f64| (found.value - value).abs() + (found.error - error).abs() < 1e-12;
    assert!(is(distance(&above, &level), 3.0, 0.1 / 2f64.sqrt()));
    assert!(is(angle(&level, &upright).unwrap(), 90.0, (0.01 * 2f64.sqrt()).to_degrees()));
    // Twice the far end's offset, less the near one's.
    let corner = crossing(&level, &upright).unwrap();
    assert!(is(distance(&corner, &Primitive::Point { x: 20.0, y: 1.0 }.into()), 1.0, 0.1 * 5f64.sqrt()));
    assert!(!crossing(&level, &level).unwrap().is_found() && angle(&above, &level).is_err());
}

#[test]
fn every_device_agrees_in_clutter() {
    let count = |seed: u64| {
        let mut random = fastrand::Rng::with_seed(seed);
        let picture = clutter(&mut random, 1 + 2 * (seed as usize % 2));
        let shape = |index: usize| {
            let values = Vec::from_iter((0..3 + index % 3).map(|_| 0.1 + 100.0 * random.f64().powi(2)));
            Primitive::from_values(&values).unwrap()
        };
        let shapes = Vec::from_iter((0..24).map(shape));
        let call = |engine: &Engine, scene: Scene| bits(&engine.measure(scene, &shapes, &Default::default()).unwrap());
        everywhere_resident(picture.view().into(), call).into_iter().filter(|&own| f64::from_bits(own) > 0.0).count()
    };
    assert!((0..8).map(count).sum::<usize>() > 0);
}
