use super::*;
use crate::{
    Polarity,
    testing::{Picture, clutter, coverage, everywhere, everywhere_resident, gaussian},
};

const TILTED: Ellipse = Ellipse { x: 60.3, y: 49.6, a: 42.0, b: 21.0, angle_deg: 30.0, score: 1.0 };

/// How far inside an ellipse a pixel is, to first order.
fn depth(ellipse: &Ellipse, x: usize, y: usize) -> f64 {
    let (axis, offset) = (ellipse.major_axis(), dvec2(x as f64, y as f64) - ellipse.centre());
    let unit = dvec2(axis.dot(offset) / ellipse.a, axis.perp_dot(offset) / ellipse.b);
    (1.0 - unit.length()) * unit.length() / (unit / dvec2(ellipse.a, ellipse.b)).length()
}

fn shot(level: impl Fn(usize, usize) -> f64) -> Picture<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    Picture::from_fn(124, 100, |x, y| (level(x, y) + 2.0 * gaussian(&mut random)) as u8)
}

fn ellipses<'a>(scene: impl Into<Scene<'a>> + Copy, options: EllipseOptions) -> Vec<Ellipse> {
    everywhere(|engine| engine.ellipses(scene, &options).unwrap())
}

fn assert_found(found: &[Ellipse], truth: &[Ellipse], tolerance: f64) {
    let is_found =
        |own: &Ellipse| found.iter().any(|row| row.centre().distance(own.centre()) + row.misfit(own) < tolerance);
    assert!(found.len() == truth.len() && truth.iter().all(is_found), "{found:?} for {truth:?}");
}

#[test]
fn any_size_ratio_and_angle() {
    for (a, b, angle_deg) in [(5.0, 4.2, 10.0), (20.0, 4.2, 121.0), (45.0, 10.0, 179.0), (40.0, 38.0, 77.0)] {
        let truth = Ellipse { a, b, angle_deg, ..TILTED };
        let found = ellipses(shot(|x, y| 60.0 + 120.0 * coverage(depth(&truth, x, y))).view(), Default::default());
        assert_found(&found, &[truth], if b < 5.0 { 0.7 } else { 0.2 });
        assert!(found[0].score > 0.85 && (0.0..180.0).contains(&found[0].angle_deg));
    }
}

#[test]
fn half_of_one_is_enough() {
    let picture = shot(|x, y| 60.0 + if x < 62 { 120.0 * coverage(depth(&TILTED, x, y)) } else { 0.0 });
    let found = ellipses(picture.view(), Default::default());
    assert_found(&found, &[TILTED], 1.5);
    assert!((found[0].score - 0.5).abs() < 0.1);
}

#[test]
fn a_stroke_is_one_ellipse_down_its_middle_in_an_image_and_in_a_map() {
    for half_width in [0.6, 1.5] {
        let picture = shot(|x, y| 200.0 - 150.0 * coverage(half_width - depth(&TILTED, x, y).abs()));
        assert_found(&ellipses(picture.view(), Default::default()), &[TILTED], 0.15);
        let map = Picture::from_fn(124, 100, |x, y| u8::from(depth(&TILTED, x, y).abs() < half_width));
        assert_found(&ellipses(Scene::from_edges(map.view()), Default::default()), &[TILTED], 0.4);
    }
}

#[test]
fn each_option_chooses_between_the_rims_of_a_washer() {
    let hole = Ellipse { a: 24.0, b: 7.0, ..TILTED };
    let picture = shot(|x, y| 60.0 + 120.0 * (coverage(depth(&TILTED, x, y)) - coverage(depth(&hole, x, y))));
    let plain = EllipseOptions::default();
    for (options, truth) in [
        (plain, &[TILTED, hole][..]),
        (EllipseOptions { outermost: true, ..plain }, &[TILTED]),
        (EllipseOptions { polarity: Some(Polarity::Dark), ..plain }, &[hole]),
        (EllipseOptions { min_ratio: 0.4, ..plain }, &[TILTED]),
        (EllipseOptions { radius: Some((7.0, 24.0)), ..plain }, &[hole]),
        (EllipseOptions { radius: Some((10.0, 40.0)), ..plain }, &[]),
    ] {
        assert_found(&ellipses(picture.view(), options), truth, 0.4);
    }
    assert_eq!(ellipses(picture.view(), EllipseOptions { min_distance: 5.0, ..plain }).len(), 1);
}

#[test]
fn every_device_agrees_in_clutter() {
    let edges = crate::EdgeOptions { sensitivity: 10.0, ..Default::default() };
    let count = |seed: u64| {
        let picture = clutter(&mut fastrand::Rng::with_seed(seed), 1 + 2 * (seed as usize % 2));
        let options = EllipseOptions { edges, radius: Some((3.0, f64::INFINITY)), ..Default::default() };
        everywhere_resident(picture.view().into(), |engine, scene| engine.ellipses(scene, &options).unwrap()).len()
    };
    assert!((0..8).map(count).sum::<usize>() > 0);
}
