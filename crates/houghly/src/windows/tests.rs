//! Windows against the whole image.

use super::*;
use crate::EdgeOptions;
use crate::{
    CircleOptions, Device, LineOptions, MatchOptions, Segment, SegmentOptions, TemplateOptions,
    testing::{BACKENDS, Picture, clutter, coverage, everywhere, gaussian},
};

fn engine() -> Engine {
    Engine::new(Device::Cpu).unwrap()
}

/// Bright shapes on a noisy ground, given how deep each place is in the nearest shape.
fn drawn(width: usize, height: usize, depth: impl Fn(f64, f64) -> f64) -> Picture<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    Picture::from_fn(width, height, |x, y| {
        (60.0 + 120.0 * coverage(depth(x as f64, y as f64)) + 2.0 * gaussian(&mut random)) as u8
    })
}

/// How deep a place is in a box of some half sides, turned about its centre.
fn in_box([x, y]: [f64; 2], centre: [f64; 2], half: [f64; 2], angle_deg: f64) -> f64 {
    let ((sin, cos), dx, dy) = (angle_deg.to_radians().sin_cos(), x - centre[0], y - centre[1]);
    (half[0] - (dx * cos + dy * sin).abs()).min(half[1] - (dy * cos - dx * sin).abs())
}

fn deepest(depths: impl IntoIterator<Item = f64>) -> f64 {
    depths.into_iter().fold(f64::MIN, f64::max)
}

fn windowed<S: TiledDetector>(engine: &Engine, scene: Scene, detector: S, side: usize) -> Vec<S::Shape> {
    Windows::new(engine, &scene, detector, Some(side)).unwrap().run(engine, &scene).unwrap()
}

#[track_caller]
fn assert_alike<T: std::fmt::Debug, const N: usize>(found: &[T], whole: &[T], within: f64, values: fn(&T) -> [f64; N]) {
    assert_eq!(found.len(), whole.len(), "{found:?}\n{whole:?}");
    for shape in whole {
        let is_near = |other: &T| values(shape).iter().zip(values(other)).all(|(a, b)| (a - b).abs() < within);
        assert!(found.iter().any(is_near), "{shape:?} is not in {found:?}");
    }
}

fn assembled(engine: &Engine, scene: Scene, options: &EdgeOptions, side: usize) -> Vec<u8> {
    let (windows, [width, height]) = (EdgeWindows::new(engine, &scene, options, Some(side)).unwrap(), scene.size());
    let mut map = vec![7; width * height];
    for index in 0..windows.count() {
        let (region, part) = windows.map(engine, &scene, index).unwrap();
        for (y, row) in (region.top..).zip(part.chunks(region.width)) {
            map[y * width + region.left..][..region.width].copy_from_slice(row);
        }
    }
    map
}

#[test]
fn edges_are_those_of_the_whole_image() {
    let (engine, mut random) = (engine(), fastrand::Rng::with_seed(2));
    for round in 0..60 {
        let bytes = clutter(&mut random, 1);
        let (floats, hidden) = (bytes.map(|level| f32::from(level) / 7.0), random.usize(..=bytes.width));
        let mask = Picture::from_fn(bytes.width, bytes.height, |x, y| x + y / 3 >= hidden);
        let image = if round % 2 == 0 { bytes.view() } else { floats.view() };
        let scene = Scene { mask: (round % 3 == 0).then(|| mask.view()), ..image.into() };
        let options = EdgeOptions { sigma: [1.0, 0.0, 0.7, 2.0, 4.0][round % 5], ..EdgeOptions::default() };
        let map = assembled(&engine, scene, &options, random.usize(16..70));
        assert!(map == engine.edges(scene, &options).unwrap(), "round {round}");
    }
}

#[test]
fn a_weak_edge_is_followed_from_a_strong_end_many_windows_away() {
    let picture = Picture::from_fn(900, 40, |x, y| if y < 20 { 0 } else { 20 + x.saturating_sub(840) as u8 });
    let options = EdgeOptions { low: Some(30.0), high: Some(150.0), ..EdgeOptions::default() };
    let map = assembled(&engine(), picture.view().into(), &options, 20);
    assert_eq!(map.chunks(900).filter(|row| row[0] == 255).count(), 1);
    assert!(map == engine().edges(picture.view(), &options).unwrap());
}

#[test]
fn circles_on_seams_are_found_once() {
    let discs =
        [[127.5, 127.5, 30.0], [256.0, 60.0, 22.0], [60.0, 255.4, 40.0], [380.0, 250.0, 12.0], [3.0, 128.0, 25.0]];
    let picture = drawn(450, 330, |x, y| deepest(discs.map(|[cx, cy, r]| r - (x - cx).hypot(y - cy))));
    let options = CircleOptions { radius: Some((8.0, 45.0)), ..CircleOptions::default() };
    let whole = engine().circles(picture.view(), &options).unwrap();
    assert_eq!(whole.len(), discs.len());
    for side in [128, 100, 61] {
        let found = windowed(&engine(), picture.view().into(), options, side);
        assert_alike(&found, &whole, 0.05, |circle| [circle.x, circle.y, circle.r, circle.score]);
    }
    let best = windowed(&engine(), picture.view().into(), CircleOptions { limit: Some(2), ..options }, 128);
    assert_eq!(best, windowed(&engine(), picture.view().into(), options, 128)[..2]);
}

#[test]
fn a_range_of_radii_may_start_above_the_default_one() {
    let picture = drawn(520, 520, |x, y| 230.0 - (x - 260.0).hypot(y - 260.0));
    let options = CircleOptions { radius: Some((220.0, 240.0)), ..CircleOptions::default() };
    let found = windowed(&engine(), picture.view().into(), options, 300);
    assert!(matches!(found[..], [circle] if (circle.r - 230.0).abs() < 0.1), "{found:?}");
}

#[test]
fn segments_are_joined_across_seams() {
    let boxes = [
        ([600.0, 130.0], [550.0, 30.0], 7.0),
        ([600.0, 429.5], [500.0, 30.0], 0.0),
        ([200.0, 600.0], [30.0, 20.0], 40.0),
        ([800.0, 690.0], [190.0, 20.0], 115.0),
    ];
    let picture = drawn(1200, 900, |x, y| deepest(boxes.map(|(at, half, angle)| in_box([x, y], at, half, angle))));
    for (side, min_length) in [(200, 11.0), (333, 11.0), (64, 11.0), (200, 700.0)] {
        let options = SegmentOptions { min_length, ..SegmentOptions::default() };
        let whole = engine().segments(picture.view(), &options).unwrap();
        assert_eq!(whole.len(), if min_length < 700.0 { 16 } else { 4 });
        let found = windowed(&engine(), picture.view().into(), options, side);
        // The pixel at a corner may go to either side.
        assert_alike(&found, &whole, 1.1, |&Segment { x1, y1, x2, y2, score }| [x1, y1, x2, y2, 100.0 * score]);
    }
}

#[test]
fn matches_on_seams_are_found_once_on_every_device() {
    let letter = |place, [x, y]: [f64; 2], angle: f64| {
        let (sin, cos) = angle.to_radians().sin_cos();
        in_box(place, [x, y], [30.0, 7.0], angle).max(in_box(
            place,
            [x + 20.0 * cos - 12.0 * sin, y + 20.0 * sin + 12.0 * cos],
            [7.0, 16.0],
            angle,
        ))
    };
    let template = drawn(81, 81, |x, y| letter([x, y], [40.0; 2], 0.0));
    let template = engine().template(template.view(), &TemplateOptions::default()).unwrap();
    let copies = [([199.5, 199.5], 30.0), ([400.0, 70.0], 200.0), ([70.0, 190.0], 100.0)];
    let picture = drawn(480, 270, |x, y| deepest(copies.map(|(at, angle)| letter([x, y], at, angle))));
    let whole = engine().matches(picture.view(), &template, &MatchOptions::default()).unwrap();
    let detector = (template, MatchOptions::default());
    let found = everywhere(|engine| windowed(engine, picture.view().into(), detector.clone(), 200));
    assert_eq!(whole.len(), copies.len());
    assert_alike(&found, &whole, 0.05, |found| [found.x, found.y, found.angle_deg, found.score]);
    // One window is the whole search, bit for bit.
    assert_eq!(windowed(&engine(), picture.view().into(), detector, 480), whole);
}

#[test]
fn each_tile_gives_its_lines_in_the_whole_image() {
    let picture = drawn(300, 200, |x, y| y - 120.0 - 0.1 * x);
    let lines = windowed(&engine(), picture.view().into(), LineOptions::default(), 100);
    assert_eq!(lines.len(), 3);
    for line in lines {
        let (sin, cos) = line.theta_deg.to_radians().sin_cos();
        assert!((line.y1 - 120.0 - 0.1 * line.x1).abs() < 0.5 && line.x2 - line.x1 < 100.0, "{line:?}");
        assert!((line.x2 * cos + line.y2 * sin - line.rho).abs() < 1e-3, "{line:?}");
    }
}

#[test]
fn small_windows_are_read_in_bounded_batches_and_large_ones_alone() {
    let grid = |side| Windows::of_size([10_000, 9_000], SegmentOptions::default(), Some(side)).unwrap().grid;
    let (small, large) = (grid(256), grid(4096));
    assert!(small.batches().flat_map(|(indices, _)| indices).eq(0..small.count()));
    assert!(small.batches().count() < small.count() / 10);
    assert!(small.batches().all(|(_, region)| region.width * region.height <= 1 << 23));
    assert_eq!(large.batches().next(), Some((0..1, large.window(0).view)));
}

#[test]
fn wrong_windows_are_refused() {
    let picture = drawn(100, 100, |_, _| 0.0);
    let (engine, scene, options) = (engine(), Scene::from(picture.view()), CircleOptions::default());
    assert!(Windows::new(&engine, &scene, options, Some(0)).unwrap_err().to_string().starts_with("window"));
    let windows = Windows::new(&engine, &scene, options, Some(50)).unwrap();
    assert!(windows.search(&engine, &scene, 4).unwrap_err().to_string().starts_with("index"));
    assert!(windows.merge(vec![Vec::new(); 3]).unwrap_err().to_string().starts_with("parts"));
}

/// Has the size of one scene, and shows another.
struct Fickle<'a>(Scene<'a>, Scene<'a>);

impl LargeImage for Fickle<'_> {
    type Error = Error;

    fn size(&self) -> [usize; 2] {
        self.0.size()
    }

    fn show<R>(&self, _: Region, viewer: impl FnOnce(Scene) -> Result<R>) -> Result<R> {
        viewer(self.1)
    }
}

#[test]
fn a_large_image_that_shows_the_wrong_thing_is_refused() {
    let (picture, engine) = (drawn(64, 64, |x, _| x - 30.0), engine());
    let (image, gpu) = (picture.view(), &BACKENDS.iter().find(|backend| backend.is_gpu).unwrap().engine);
    let (honest, row, resident) = (Scene::from(image), image.crop(0, 0, 64, 1).unwrap(), gpu.upload(&image).unwrap());
    let windows = Windows::new(&engine, &honest, LineOptions::default(), None).unwrap();
    let edge_windows = EdgeWindows::new(&engine, &honest, &EdgeOptions::default(), None).unwrap();
    let is_refused = |error| matches!(error, Some(Error::Invalid { .. }));
    for shown in [honest.with_mask(row), row.into(), resident.view().into(), Scene::default()] {
        let fickle = Fickle(honest, shown);
        assert!(is_refused(windows.search(&engine, &fickle, 0).err()));
        assert!(is_refused(edge_windows.map(&engine, &fickle, 0).err()));
    }
}
