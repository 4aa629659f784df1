use super::*;
use crate::testing::{Picture, clutter, coverage, everywhere, everywhere_resident};

fn contours(picture: &Picture<u8>, options: ContourOptions) -> Vec<Vec<ContourPoint>> {
    let points = everywhere(|engine| engine.contours(picture.view(), &options).unwrap());
    points.chunk_by(|one, next| one.contour == next.contour).map(<[_]>::to_vec).collect()
}

fn length(contour: &[ContourPoint]) -> f64 {
    contour.windows(2).map(|pair| (pair[1].x - pair[0].x).hypot(pair[1].y - pair[0].y)).sum()
}

#[test]
fn a_disc_is_one_closed_contour_with_its_brighter_side_on_the_right() {
    for (radius, step) in [(4.3, 150.0), (11.0, -100.0), (27.6, 60.0)] {
        let level = |x: usize, y: usize| 104.0 + step * coverage(radius - (x as f64 - 35.2).hypot(y as f64 - 33.7));
        let [contour] = &contours(&Picture::from_fn(70, 68, |x, y| level(x, y) as u8), ContourOptions::default())[..]
        else {
            panic!("{radius}")
        };
        assert_eq!(contour.first(), contour.last());
        for [point, next] in contour.array_windows() {
            let (x, y) = (point.x - 35.2, point.y - 33.7);
            let (sin, cos) = point.angle_deg.to_radians().sin_cos();
            assert!((x.hypot(y) - radius).abs() < 0.1 + 1.0 / radius);
            assert!(step * (x * (next.y - point.y) - y * (next.x - point.x)) > 0.0);
            assert!(-step.signum() * (x * cos - y * sin) > 0.99 * x.hypot(y));
            assert!((2.0..3.0).contains(&(point.strength / step.abs())), "{}", point.strength);
        }
    }
}

#[test]
fn an_edge_that_meets_another_ends_there() {
    let picture = Picture::from_fn(90, 70, |x, y| if y < 30 { 220 } else { 40 + 60 * u8::from(x > 44) });
    let lengths = Vec::from_iter(contours(&picture, ContourOptions::default()).iter().map(|contour| length(contour)));
    assert!(matches!(lengths[..], [across, down] if across > 87.0 && (35.0..41.0).contains(&down)), "{lengths:?}");
}

#[test]
fn a_least_length_keeps_the_longer_contours_as_they_are() {
    for seed in 0..6 {
        let picture = clutter(&mut fastrand::Rng::with_seed(seed), 1 + 2 * (seed as usize % 2));
        let of_length = |min_length| contours(&picture, ContourOptions { min_length, ..Default::default() });
        let places = |contour: &Vec<ContourPoint>| Vec::from_iter(contour.iter().map(|point| [point.x, point.y]));
        let (all, long) = (of_length(0.0), of_length(12.5));
        assert!(all.iter().filter(|contour| length(contour) >= 12.5).map(places).eq(long.iter().map(places)));
        assert!((0..).zip(&all).all(|(index, contour)| contour[0].contour == index && contour.len() > 1));
        everywhere_resident(picture.view().into(), |engine, scene| {
            engine.contours(scene, &ContourOptions::default()).unwrap()
        });
    }
}
