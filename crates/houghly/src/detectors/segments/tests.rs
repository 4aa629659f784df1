use crate::{
    Error, Scene, Segment, SegmentOptions,
    testing::{BACKENDS, Picture, clutter, coverage, everywhere, everywhere_resident, gaussian},
};

fn segments(scene: Scene, options: &SegmentOptions) -> Vec<Segment> {
    everywhere_resident(scene, |engine, scene| engine.segments(scene, options).unwrap())
}

/// With default options on one back end, for sweeps.
fn quickly<'a>(scene: impl Into<Scene<'a>>) -> Vec<Segment> {
    BACKENDS[0].engine.segments(scene, &SegmentOptions::default()).unwrap()
}

/// A pixel's place along and across the line through (100.3, 99.6) at an angle.
fn turned(x: usize, y: usize, angle_deg: f64) -> [f64; 2] {
    let ((sin, cos), x, y) = (angle_deg.to_radians().sin_cos(), x as f64 - 100.3, y as f64 - 99.6);
    [x * cos + y * sin, y * cos - x * sin]
}

/// Checks that a segment lies on the line of `turned`, and reaches `reach` each way.
#[track_caller]
fn assert_on_axis(segment: &Segment, angle_deg: f64, reach: f64, [along, across]: [f64; 2]) {
    let (sin, cos) = angle_deg.to_radians().sin_cos();
    for (x, y) in [(segment.x1 - 100.3, segment.y1 - 99.6), (segment.x2 - 100.3, segment.y2 - 99.6)] {
        let is_right = ((x * cos + y * sin).abs() - reach).abs() <= along && (y * cos - x * sin).abs() <= across;
        assert!(is_right, "{segment:?} at {angle_deg} degrees");
    }
}

/// Angles all round, with the slopes at which pixels fall into short patterns.
fn angles() -> impl Iterator<Item = f64> {
    (0..25)
        .map(|index| 7.3 * f64::from(index))
        .chain([0.25, 0.5, 1.0, -1.0, 4.0].map(|slope: f64| slope.atan().to_degrees()))
}

fn rectangle(angle_deg: f64) -> Picture<u8> {
    Picture::from_fn(200, 200, |x, y| {
        let [along, across] = turned(x, y, angle_deg);
        (40.5 + 160.0 * coverage(70.0 - along.abs()) * coverage(25.0 - (across - 25.0).abs())) as u8
    })
}

#[test]
fn a_long_slanted_line_is_one_segment() {
    let slope = 30.5_f64.to_radians().tan();
    let map = Picture::from_fn(2000, 2000, |x, y| y as f64 == (200.0 + x as f64 * slope).round());
    let found = everywhere(|engine| engine.segments(Scene::from_edges(map.view()), &Default::default()).unwrap());
    let [Segment { x1, y1, x2, y2, score }] = found[..] else { panic!("{found:?}") };
    assert!(x1.hypot(y1 - 200.0) < 0.5 && (x2 - 1999.0).hypot(y2 - 200.0 - 1999.0 * slope) < 0.5 && score > 0.95);
}

#[test]
fn segments_continue_through_crossings() {
    let is_on =
        |along: usize, across: usize| (25..175).contains(&along) && (40..=160).contains(&across) && across % 30 == 10;
    let grid = Picture::from_fn(200, 200, |x, y| 200 * u8::from(is_on(x, y) || is_on(y, x)));
    for (scene, max_gap) in
        [(Scene::from_edges(grid.view()), 0.0), (Scene::from_edges(grid.view()), 6.0), (grid.view().into(), 6.0)]
    {
        let found = segments(scene, &SegmentOptions { max_gap, ..Default::default() });
        assert_eq!(found.len(), 10);
        assert!(found.iter().all(|segment| (segment.length() - 150.0).abs() < 1.1), "{found:?}");
    }
}

#[test]
fn a_rectangle_has_four_sides_to_a_fraction_of_a_pixel() {
    for angle_deg in angles() {
        let found = quickly(rectangle(angle_deg).view());
        assert_eq!(found.len(), 4, "at {angle_deg} degrees");
        let from_axis = |side: &&Segment| turned(side.x1 as usize, side.y1 as usize, angle_deg)[1].abs() < 3.0;
        assert_on_axis(found[..2].iter().find(from_axis).unwrap(), angle_deg, 70.0, [2.0, 0.1]);
    }
}

#[test]
fn a_stroke_is_one_segment_down_its_middle() {
    for (angle_deg, half_width) in angles().flat_map(|angle| [(angle, 0.5), (angle, 1.5)]) {
        let depth = |x, y| {
            let [along, across] = turned(x, y, angle_deg);
            (80.0 - along.abs()).min(half_width - across.abs())
        };
        let image = Picture::from_fn(200, 200, |x, y| (220.5 - 160.0 * coverage(depth(x, y))) as u8);
        let map = Picture::from_fn(200, 200, |x, y| depth(x, y) >= 0.0);
        for (found, tolerances) in
            [(quickly(image.view()), [2.5, 0.2]), (quickly(Scene::from_edges(map.view())), [1.5, 0.5])]
        {
            assert_eq!(found.len(), 1, "{found:?} at {angle_deg} degrees, {half_width} each side");
            assert_on_axis(&found[0], angle_deg, 80.0, tolerances);
        }
    }
}

/// A line of a map that reaches 70 pixels each way, with round or square ends.
fn thick_line(angle_deg: f64, thickness: f64, is_round: bool) -> Vec<Segment> {
    let map = Picture::from_fn(200, 200, |x, y| {
        let ([along, across], half) = (turned(x, y, angle_deg).map(f64::abs), 0.5 * thickness);
        if is_round { (along + half - 70.0).max(0.0).hypot(across) <= half } else { along <= 70.0 && across <= half }
    });
    quickly(Scene::from_edges(map.view()))
}

#[test]
fn a_thick_line_of_a_map_is_one_segment_down_its_middle() {
    for (angle_deg, is_round) in angles().flat_map(|angle| [(angle, true), (angle, false)]) {
        for thickness in [4.0, 5.0, 7.0, 8.0, 9.0, 12.0, 15.0] {
            let found = thick_line(angle_deg, thickness, is_round);
            assert_eq!(found.len(), 1, "{found:?} at {angle_deg} degrees, {thickness} thick");
            assert_on_axis(&found[0], angle_deg, 70.0, [2.0, 1.0]);
        }
        for thickness in [17.0, 20.0, 28.0, 36.0] {
            let found = thick_line(angle_deg, thickness, is_round);
            assert_eq!(found.len(), 1, "{found:?} at {angle_deg} degrees, {thickness} thick");
            assert_on_axis(&found[0], angle_deg, 70.0, [0.25 * thickness, 0.1 * thickness]);
        }
        assert_eq!(thick_line(angle_deg, 70.0, is_round), [], "at {angle_deg} degrees");
    }
}

#[test]
fn a_level_bar_keeps_its_ends_its_middle_and_its_gaps() {
    for (rows, gap) in (3..=15).flat_map(|rows| [(rows, 0), (rows, 6), (rows, 7)]) {
        let is_on = |x, y| (20..=220).contains(&x) && !(120..120 + gap).contains(&x) && (40..40 + rows).contains(&y);
        let found = segments(Scene::from_edges(Picture::from_fn(260, 100, is_on).view()), &Default::default());
        assert_eq!(found.len(), if gap > 6 { 2 } else { 1 }, "{found:?} for {rows} rows and a gap of {gap}");
        if let [Segment { x1, y1, x2, y2, .. }] = found[..] {
            let middle = 39.5 + 0.5 * rows as f64;
            let misses = [x1 - 20.0, y1 - middle, x2 - 220.0, y2 - middle];
            assert!(misses.iter().all(|miss| miss.abs() < 0.3), "{found:?} for {rows} rows and a gap of {gap}");
        }
    }
}

#[test]
fn a_gap_in_an_image_counts_as_it_was_drawn() {
    for (angle_deg, half_width) in angles().flat_map(|angle| [(angle, 0.5), (angle, 1.5)]) {
        // Five dashes of 30 pixels, with gaps of six.
        let image = Picture::from_fn(200, 200, |x, y| {
            let [along, across] = turned(x, y, angle_deg);
            let in_dash = 15.0 - ((along + 18.0).rem_euclid(36.0) - 18.0).abs();
            (40.0 + 160.0 * coverage(in_dash.min(87.0 - along.abs()).min(half_width - across.abs()))) as u8
        });
        let count = |max_gap| {
            BACKENDS[0].engine.segments(image.view(), &SegmentOptions { max_gap, ..Default::default() }).unwrap().len()
        };
        assert!(count(1.5) >= 5 && count(6.0) == 1, "at {angle_deg} degrees, {half_width} each side");
    }
}

#[test]
fn a_circle_with_hard_steps_gives_few_chords_and_they_lie_on_it() {
    let depth = |x: f64, y: f64| 500.0 - (x - 510.3).hypot(y - 509.6);
    let found = quickly(Picture::from_fn(1020, 1020, |x, y| 200 * u8::from(depth(x as f64, y as f64) > 0.0)).view());
    assert!(found.iter().map(Segment::length).sum::<f64>() < 1000.0, "{found:?}");
    assert!(found.iter().all(|chord| depth(chord.x1, chord.y1).abs().max(depth(chord.x2, chord.y2).abs()) < 2.5));
}

#[test]
fn a_line_keeps_its_ends_wherever_the_seams_fall() {
    for last in 20..330 {
        let column = Picture::from_fn(20, 330, |x, y| x == 9 && (3..=last).contains(&y));
        let row = Picture::from_fn(330, 20, |x, y| y == 9 && (3..=last).contains(&x));
        for map in [column, row] {
            let lengths: Vec<_> = quickly(Scene::from_edges(map.view())).iter().map(Segment::length).collect();
            assert!(lengths.len() == 1 && (lengths[0] - (last - 3) as f64).abs() < 1e-6, "{lengths:?} to {last}");
        }
    }
}

#[test]
fn lengths_and_gaps_are_measured_along_the_segment() {
    for (rise, step) in [(0, 1.0), (1, 2.0_f64.sqrt())] {
        // Two dashes of 40 steps, with 50 pixels missing between them.
        let map = Picture::from_fn(150, 150, |x, y| y == 5 + rise * x && (x <= 40 || (91..=131).contains(&x)));
        let count = |min_length, max_gap| {
            segments(Scene::from_edges(map.view()), &SegmentOptions { min_length, max_gap, ..Default::default() }).len()
        };
        assert_eq!([count(39.9 * step, 0.0), count(40.1 * step, 0.0)], [2, 0]);
        assert_eq!([count(0.0, 49.5 * step), count(0.0, 50.0 * step)], [2, 1]);
    }
}

#[test]
fn noise_and_blanks_have_no_segments() {
    let mut random = fastrand::Rng::with_seed(1);
    assert_eq!(quickly(Picture::from_fn(400, 300, |_, _| (128.0 + 20.0 * gaussian(&mut random)) as u8).view()), []);
    for density in [0.0, 0.02, 0.1, 0.3, 0.6, 0.8, 0.97, 1.0] {
        let map = Picture::from_fn(400, 300, |_, _| random.f64() < density);
        assert_eq!(quickly(Scene::from_edges(map.view())), [], "at a density of {density}");
    }
    for (width, height) in [(1, 1), (1, 70), (70, 1), (64, 64)] {
        assert_eq!(segments(Picture::from_fn(width, height, |_, _| 7_u8).view().into(), &Default::default()), []);
    }
}

#[test]
fn a_soft_edge_is_one_segment_on_every_device() {
    let mut random = fastrand::Rng::with_seed(3);
    let step = |depth: f64| 0.5 * libm::erfc(-depth / (5.0 * 2_f64.sqrt()));
    let image = Picture::from_fn(200, 200, |x, y| {
        (90.0 + 60.0 * step(turned(x, y, 20.0)[1]) + 3.0 * gaussian(&mut random)) as u8
    });
    for found in [
        segments(image.view().into(), &Default::default()),
        segments(image.map(f32::from).view().into(), &Default::default()),
    ] {
        assert_eq!(found.len(), 1, "{found:?}");
        assert_on_axis(&found[0], 20.0, 105.0, [10.0, 1.0]);
    }
}

#[test]
fn a_circle_is_not_a_polygon() {
    for radius in [15.0, 60.0, 90.0] {
        let depth = |x, y| radius - turned(x, y, 0.0).iter().map(|part| part * part).sum::<f64>().sqrt();
        let found = quickly(Picture::from_fn(200, 200, |x, y| (40.0 + 160.0 * coverage(depth(x, y))) as u8).view());
        assert!(found.iter().map(Segment::length).sum::<f64>() < radius, "{found:?} for {radius}");
    }
}

#[test]
fn a_mask_cuts_segments_and_its_rim_makes_none() {
    let (image, mask) = (rectangle(0.0), Picture::from_fn(200, 200, |x, _| x < 100));
    let found = segments(Scene::from(image.view()).with_mask(mask.view()), &Default::default());
    assert_eq!(found.len(), 3);
    assert!(found.iter().all(|segment| segment.x2 <= 100.0), "{found:?}");
}

#[test]
fn the_sample_type_and_scale_do_not_matter() {
    let bytes = rectangle(20.0);
    let (words, floats) = (bytes.map(|level| 30_000 + u16::from(level)), bytes.map(|level| f32::from(level) * 1e-6));
    let lengths = |found: Vec<Segment>| found.iter().map(Segment::length).sum::<f64>();
    for image in [words.view(), floats.view()] {
        let found = segments(image.into(), &Default::default());
        assert!(found.len() == 4 && (lengths(found) - lengths(quickly(bytes.view()))).abs() < 2.0);
    }
}

#[test]
fn clutter_is_the_same_everywhere_in_order_and_in_a_batch() {
    let mut random = fastrand::Rng::with_seed(2);
    let pictures: Vec<_> = (0..24).map(|index| clutter(&mut random, [1, 3][index % 2])).collect();
    let maps: Vec<_> = pictures.iter().map(|picture| picture.map(|level| level % 64 < 8)).collect();
    let (options, mut jobs, mut expected) = (SegmentOptions::default(), Vec::new(), Vec::new());
    for (picture, map) in pictures.iter().zip(&maps) {
        let (image, edges) = (Some(picture.view()), Some(map.view()));
        for scene in [
            Scene { image, ..Scene::default() },
            Scene { edges, ..Scene::default() },
            Scene { image, edges, mask: None },
        ] {
            let found = segments(scene, &options);
            assert!(found.is_sorted_by(|a, b| a.score >= b.score));
            for segment in &found {
                let is_inside =
                    |x, y| (0.0..picture.width as f64).contains(&x) && (0.0..picture.height as f64).contains(&y);
                assert!(is_inside(segment.x1, segment.y1) && is_inside(segment.x2, segment.y2) && segment.score < 1.0);
            }
            let chosen = |options| BACKENDS[0].engine.segments(scene, &options).unwrap();
            assert_eq!(chosen(SegmentOptions { limit: Some(3), ..options }), found[..found.len().min(3)]);
            let good = found.partition_point(|segment| segment.score >= 0.5);
            assert_eq!(chosen(SegmentOptions { min_score: 0.5, ..options }), found[..good]);
            jobs.push((scene, options));
            expected.push(Ok(found));
        }
    }
    assert!(expected.iter().flatten().flatten().count() > 100);
    assert_eq!(everywhere(|engine| engine.segments_batch(&jobs)), expected);
}

#[test]
fn bad_options_are_named() {
    let default = SegmentOptions::default();
    for (name, options) in [
        ("min_length", SegmentOptions { min_length: -1.0, ..default }),
        ("min_length", SegmentOptions { min_length: f64::INFINITY, ..default }),
        ("max_gap", SegmentOptions { max_gap: f64::NAN, ..default }),
        ("max_gap", SegmentOptions { max_gap: 1e9, ..default }),
        ("min_score", SegmentOptions { min_score: 1.5, ..default }),
    ] {
        let refusal = BACKENDS[0].engine.segments(rectangle(0.0).view(), &options);
        assert!(matches!(refusal, Err(Error::Invalid { argument, .. }) if argument == name), "{refusal:?}");
    }
}
