use fastrand::Rng;
use houghly_kernels::plane::Plane;

use super::{
    CutKind::{self, Cut, Dissolve, FadeIn, FadeOut, Wipe},
    CutOptions, Footage, Motion,
    shrink::shrink,
};
use crate::{
    Device, Engine, Error, Image, Sample, Scene,
    cpu::{Cpu, team::Team},
    testing::{Picture, everywhere, everywhere_resident, levels},
};

const WIDTH: usize = 128;
const HEIGHT: usize = 96;

type Film = Vec<Picture<f32>>;
type Edit = (CutKind, u64, u64);

/// The camera's x, y, turn in degrees and zoom.
type Pose = [f64; 4];

/// An endless patchwork of greys, of two sizes.
fn view(seed: u64, [left, top, angle_deg, zoom]: Pose) -> Picture<f32> {
    let (sin, cos) = angle_deg.to_radians().sin_cos();
    let grey = |x: f64, y: f64, side: f64| {
        let [x, y] = [x, y].map(|place| ((place + 1e4) / side) as u64);
        Rng::with_seed(seed << 48 | x << 24 | y).f32()
    };
    let level = |x: f64, y: f64| {
        let (x, y) = ((x - 0.5 * WIDTH as f64) / zoom, (y - 0.5 * HEIGHT as f64) / zoom);
        let (x, y) = (left + cos * x - sin * y, top + sin * x + cos * y);
        20.0 + 130.0 * grey(x, y, 19.0 + seed as f64) + 80.0 * grey(x + 0.6 * y, y - 0.6 * x, 9.0)
    };
    Picture::from_fn(WIDTH, HEIGHT, |x, y| {
        0.5 * (level(x as f64 + 0.25, y as f64 + 0.25) + level(x as f64 + 0.75, y as f64 + 0.75))
    })
}

fn shot(seed: u64, length: usize, pose: impl Fn(f64) -> Pose) -> Film {
    (0..length).map(|frame| view(seed, pose(frame as f64))).collect()
}

fn pan(seed: u64, length: usize) -> Film {
    shot(seed, length, |frame| [frame, 0.25 * frame * seed as f64, 0.0, 1.0])
}

fn blank(level: f32, length: usize) -> Film {
    vec![Picture::from_fn(WIDTH, HEIGHT, |_, _| level); length]
}

/// The last `length` frames of one shot give way to the first of another.
fn join(mut first: Film, second: Film, length: usize) -> Film {
    let start = first.len() - length;
    for (step, (frame, other)) in first[start..].iter_mut().zip(&second).enumerate() {
        let share = (step + 1) as f32 / length as f32;
        frame.samples.iter_mut().zip(&other.samples).for_each(|(level, other)| *level += share * (other - *level));
    }
    first.extend_from_slice(&second[length..]);
    first
}

fn graded<T>(film: &Film, mut grade: impl FnMut(f32) -> T) -> Vec<Picture<T>> {
    film.iter().map(|frame| frame.map(&mut grade)).collect()
}

fn bytes(film: &Film) -> Vec<Picture<u8>> {
    graded(film, |level| level.round() as u8)
}

fn search(engine: &Engine, scenes: &[Scene], options: &CutOptions, batch: usize) -> Footage {
    let frames: Vec<_> = scenes.iter().zip(0..).map(|(&scene, frame)| (scene, f64::from(frame) / 25.0)).collect();
    let (mut finder, mut found) = (engine.cut_finder(options).unwrap(), Footage::default());
    frames.chunks(batch).for_each(|batch| found.append(finder.push(batch).unwrap()));
    found.append(finder.finish().unwrap());
    found
}

fn scenes<T: Sample>(film: &[Picture<T>]) -> Vec<Scene<'_>> {
    film.iter().map(|frame| frame.view().into()).collect()
}

fn cpu() -> Engine {
    Engine::new(Device::Cpu).unwrap()
}

fn edits_with(scenes: &[Scene], options: &CutOptions) -> Vec<Edit> {
    search(&cpu(), scenes, options, 32).cuts.iter().map(|cut| (cut.kind, cut.first, cut.last)).collect()
}

fn edits<T: Sample>(film: &[Picture<T>]) -> Vec<Edit> {
    edits_with(&scenes(film), &CutOptions::default())
}

#[track_caller]
fn assert_near(found: &[Edit], expected: &[Edit]) {
    let is_near = |(a, b): (&Edit, &Edit)| {
        let slack = if a.0 == Cut { 0 } else { 2 };
        a.0 == b.0 && a.1.abs_diff(b.1) <= slack && a.2.abs_diff(b.2) <= slack
    };
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(is_near), "{found:?} for {expected:?}");
}

/// One edit of each kind.
fn film() -> (Film, [Edit; 4]) {
    let start = [join(blank(0.0, 15), pan(1, 25), 10), pan(2, 30)].concat();
    let film = join(join(start, pan(3, 40), 12), blank(0.0, 12), 8);
    (film, [(FadeIn, 5, 14), (Cut, 30, 30), (Dissolve, 48, 59), (FadeOut, 80, 87)])
}

#[test]
fn each_kind_of_edit_is_found_at_any_depth() {
    let (film, expected) = film();
    assert_near(&edits(&bytes(&film)), &expected);
    assert_near(&edits(&graded(&film, |level| (level * 257.0) as u16)), &expected);
    assert_near(&edits(&graded(&film, |level| level * 1e-6)), &expected);
}

#[test]
fn poor_footage_has_the_same_edits() {
    let ((film, expected), mut random) = (film(), Rng::with_seed(1));
    assert_near(&edits(&graded(&film, |level| (0.2 * level) as u8)), &expected);
    assert_near(&edits(&graded(&film, |level| (120.0 + 0.25 * level) as u8)), &expected);
    assert_near(&edits(&graded(&film, |level| (level + 16.0 * random.f32()) as u8)), &expected);
    let doubled: Vec<_> = bytes(&film).into_iter().flat_map(|frame| [frame.clone(), frame]).collect();
    assert_near(&edits(&doubled), &expected.map(|(kind, first, last)| (kind, 2 * first, 2 * last)));
}

#[test]
fn a_fade_may_be_to_white_between_black_bars() {
    let mut film = bytes(&join(join(pan(1, 40), blank(255.0, 35), 15), pan(2, 40), 15));
    for frame in &mut film {
        frame.samples[..13 * WIDTH].fill(0);
        frame.samples[(HEIGHT - 13) * WIDTH..].fill(0);
    }
    assert_near(&edits(&film), &[(FadeOut, 25, 39), (FadeIn, 45, 59)]);
}

#[test]
fn what_stays_still_hides_no_edit() {
    let (film, expected) = film();
    let redrawn = |width, height, level: &dyn Fn(&Picture<f32>, usize, usize) -> f32| {
        edits(&bytes(&film.iter().map(|frame| Picture::from_fn(width, height, |x, y| level(frame, x, y))).collect()))
    };
    let is_logo = |x: usize, y: usize| (100..120).contains(&x) && (6..22).contains(&y);
    let dark_with_logo = |frame: &Picture<f32>, x: usize, y: usize| {
        if is_logo(x, y) { 255.0 } else { 0.3 * frame.samples[y * WIDTH + x] }
    };
    assert_near(&redrawn(WIDTH, HEIGHT, &dark_with_logo), &expected);
    let banner = |frame: &Picture<f32>, x: usize, y: usize| {
        if y < 72 { frame.samples[y * WIDTH + x] } else { ((x / 3 + y / 8) % 2 * 255) as f32 }
    };
    assert_near(&redrawn(WIDTH, HEIGHT, &banner), &expected);
    let page = |frame: &Picture<f32>, x: usize, y: usize| {
        if (x / WIDTH, y / HEIGHT) == (1, 1) { frame.samples[(y - HEIGHT) * WIDTH + x - WIDTH] } else { 255.0 }
    };
    assert_near(&redrawn(3 * WIDTH, 3 * HEIGHT, &page), &expected);
}

#[test]
fn a_wipe_may_go_any_way() {
    let places: [fn(f64, f64) -> f64; 3] = [|x, _| x, |_, y| 1.0 - y, |x, _| (2.0 * x - 1.0).abs()];
    for (place, length) in places.into_iter().zip([20, 12, 16]) {
        let [mut film, next] = [1, 2].map(|seed| shot(seed, 60, |frame| [0.2 * frame, 0.0, 0.0, 1.0]));
        for (step, (frame, next)) in film.iter_mut().zip(&next).skip(20).enumerate() {
            let is_reached =
                |x, y| place(x as f64 / WIDTH as f64, y as f64 / HEIGHT as f64) <= (step + 1) as f64 / length as f64;
            *frame = Picture::from_fn(WIDTH, HEIGHT, |x, y| {
                if is_reached(x, y) { next.samples[y * WIDTH + x] } else { frame.samples[y * WIDTH + x] }
            });
        }
        assert_near(&edits(&bytes(&film)), &[(Wipe, 20, 19 + length)]);
    }
}

#[test]
fn a_fade_keeps_its_ends_beside_another() {
    let still = vec![view(1, [0.0, 0.0, 0.0, 1.0]); 120];
    let film = join(join(blank(0.0, 61), still, 60), blank(0.0, 35), 30);
    assert_near(&edits(&bytes(&film)), &[(FadeIn, 1, 60), (FadeOut, 91, 120)]);
}

#[test]
fn dissolves_may_be_short_or_long() {
    for length in [3, 6, 25, 60] {
        // Each camera moves a twentieth of the width while the dissolve lasts.
        let drift =
            |seed, way: f64| shot(seed, 20 + length, |frame| [way * 6.4 * frame / length as f64, 0.0, 0.0, 1.0]);
        let film = join(drift(1, 1.0), drift(2, -1.0), length);
        assert_near(&edits(&bytes(&film)), &[(Dissolve, 20, 19 + length as u64)]);
    }
}

#[test]
fn an_edit_is_found_once_wherever_it_falls_in_a_long_shot() {
    let ramp = bytes(&join(shot(1, 31, |_| [0.0, 0.0, 0.0, 1.0]), shot(2, 30, |_| [0.0, 0.0, 0.0, 1.0]), 30));
    for start in [200, 430, 585] {
        let scenes: Vec<_> =
            (0..700usize).map(|frame| ramp[frame.saturating_sub(start).min(30)].view().into()).collect();
        assert_eq!(edits_with(&scenes, &CutOptions::default()), [(Dissolve, start as u64 + 1, start as u64 + 30)]);
    }
}

#[test]
fn a_cut_may_have_one_mixed_frame() {
    for share in [0.35, 0.5, 0.65] {
        let (mut film, next) = (pan(1, 16), pan(2, 16));
        film[15].samples.iter_mut().zip(&next[0].samples).for_each(|(level, other)| *level += share * (other - *level));
        film.extend_from_slice(&next[1..]);
        assert_eq!(edits(&bytes(&film)), [(Cut, 16, 16)], "{share}");
    }
}

#[test]
fn cuts_may_be_at_either_end() {
    assert_eq!(edits(&bytes(&[pan(1, 1), pan(2, 12), pan(3, 1)].concat())), [(Cut, 1, 1), (Cut, 13, 13)]);
    assert_eq!(edits(&bytes(&[pan(1, 1), pan(2, 1)].concat())), [(Cut, 1, 1)]);
    assert_eq!(edits(&bytes(&[blank(0.0, 9), blank(200.0, 9)].concat())), [(Cut, 9, 9)]);
    assert_eq!(edits(&bytes(&pan(1, 1))), []);
    assert_eq!(edits::<u8>(&[]), []);
}

/// The camera jumps between frames 9 and 10.
fn jolt(pose: Pose) -> Vec<Picture<u8>> {
    bytes(&shot(1, 20, |frame| if frame < 10.0 { [0.0, 0.0, 0.0, 1.0] } else { pose }))
}

#[test]
fn the_cameras_motion_is_no_edit() {
    assert_eq!(edits(&bytes(&shot(1, 40, |frame| [25.0 * frame, 0.0, 0.0, 1.0]))), []);
    assert_eq!(edits(&bytes(&shot(2, 40, |frame| [0.0, 0.0, 15.0 * frame, 1.0]))), []);
    assert_eq!(edits(&bytes(&shot(3, 40, |frame| [0.0, 0.0, 0.0, (0.6 * (0.3 * frame).sin()).exp()]))), []);
    for pose in [[35.0, 10.0, 0.0, 1.0], [0.0, 0.0, 25.0, 1.0], [10.0, -5.0, -20.0, 1.2]] {
        assert_eq!(edits(&jolt(pose)), [], "{pose:?}");
    }
}

#[test]
fn something_that_crosses_an_empty_frame_is_no_edit() {
    let thing = view(1, [0.0, 0.0, 0.0, 1.0]);
    for (ground, speed) in [(0.0, 3), (200.0, 7), (120.0, 11)] {
        let frame = |frame: usize| {
            Picture::from_fn(WIDTH, HEIGHT, |x, y| match (x + speed * frame).checked_sub(160) {
                Some(x) if x < 60 && y < 70 => thing.samples[y * WIDTH + x],
                _ => ground,
            })
        };
        assert_eq!(edits(&bytes(&(0..260 / speed).map(frame).collect())), [], "at {speed} pixels a frame");
    }
}

#[test]
fn a_dim_shot_is_not_blank_and_a_short_dip_is_no_flash() {
    let dim = graded(&pan(2, 30), |level| 0.12 * level);
    assert_near(&edits(&bytes(&join(pan(1, 30), dim, 10))), &[(Dissolve, 20, 29)]);
    let dip = join(join(pan(1, 23), blank(255.0, 7), 3), pan(2, 20), 3);
    assert_near(&edits(&bytes(&dip)), &[(FadeOut, 20, 22), (FadeIn, 24, 26)]);
}

#[test]
fn a_turn_outside_the_range_is_a_cut() {
    let film = jolt([0.0, 0.0, 80.0, 1.0]);
    assert_eq!(edits(&film), [(Cut, 10, 10)]);
    assert_eq!(edits_with(&scenes(&film), &CutOptions { angle_deg: (0.0, 360.0), ..CutOptions::default() }), []);
}

#[test]
fn flashes_are_no_edits() {
    for (length, lift) in [1, 2, 3].into_iter().flat_map(|length| [(length, 90.0), (length, 255.0)]) {
        let mut film = [pan(1, 25), pan(2, 10)].concat();
        film[10..10 + length].iter_mut().for_each(|frame| *frame = frame.map(|level| level + lift));
        assert_eq!(edits(&bytes(&film)), [(Cut, 25, 25)], "{length} frames, {lift} brighter");
    }
}

#[test]
fn what_is_masked_makes_no_edit() {
    let (mut film, steady) = (bytes(&[pan(1, 10), pan(2, 10)].concat()), bytes(&pan(3, 20)));
    let [left, right] = [true, false].map(|side| Picture::from_fn(WIDTH, HEIGHT, |x, _| (x < 80) == side));
    for (frame, steady) in film.iter_mut().zip(&steady) {
        (0..WIDTH * HEIGHT).filter(|&at| right.samples[at]).for_each(|at| frame.samples[at] = steady.samples[at]);
    }
    for (mask, expected) in [(&left, &[(Cut, 10, 10)][..]), (&right, &[]), (&left.map(|_| false), &[])] {
        let scenes: Vec<_> = scenes(&film).into_iter().map(|scene| scene.with_mask(mask.view())).collect();
        assert_eq!(edits_with(&scenes, &CutOptions::default()), expected);
    }
}

#[test]
fn the_limit_counts_edits_that_score_enough() {
    let film = bytes(&film().0);
    let cuts = |min_score, limit| {
        search(&cpu(), &scenes(&film), &CutOptions { min_score, limit, ..CutOptions::default() }, 7).cuts
    };
    let all = cuts(0.0, None);
    assert_eq!((all[1].start_s, all[1].end_s), (1.2, 1.2));
    let min_score = all.iter().map(|cut| cut.score).fold(1.0, f64::min) + 1e-9;
    let clearer: Vec<_> = all.iter().copied().filter(|cut| cut.score >= min_score).collect();
    assert_eq!(cuts(min_score, None), clearer);
    assert_eq!(cuts(min_score, Some(2)), clearer[..2]);
    assert_eq!(cuts(0.0, Some(0)), []);
}

#[test]
fn batches_and_devices_change_nothing() {
    let (film, options) = (bytes(&film().0), CutOptions::default());
    let expected = everywhere(|engine| search(engine, &scenes(&film), &options, 16));
    for batch in [1, 5, 1000] {
        assert_eq!(search(&cpu(), &scenes(&film), &options, batch), expected);
    }
}

#[test]
fn the_motion_follows_the_camera_and_changes_no_edit() {
    let film = bytes(&[shot(1, 4, |frame| [3.0 * frame, 0.0, 0.0, 1.0]), blank(0.0, 2)].concat());
    let options = CutOptions { motion: true, angle_deg: (-5.0, 5.0), scale: (1.0, 1.0), ..CutOptions::default() };
    let found = search(&cpu(), &scenes(&film), &options, 100);
    assert_eq!(found, search(&cpu(), &scenes(&film), &options, 1));
    assert_eq!(found.cuts, search(&cpu(), &scenes(&film), &CutOptions { motion: false, ..options }, 100).cuts);
    assert_eq!(Vec::from_iter(found.motions.iter().map(|motion| motion.frame)), [1, 2, 3, 4, 5]);
    assert!(
        found.motions[..3].iter().all(|motion| (motion.dx + 3.0).abs() < 0.2 && motion.dy.abs() < 0.2),
        "{found:?}"
    );
    let at_rest = Motion { frame: 5, time_s: 0.2, dx: 0.0, dy: 0.0, angle_deg: 0.0, scale: 1.0, score: 0.0 };
    assert_eq!(found.motions[4], at_rest);
}

#[test]
fn the_motion_across_a_cut_is_at_rest() {
    let film = bytes(&[pan(1, 6), pan(2, 12)].concat());
    for (batch, limit) in [(1, None), (100, Some(0))] {
        let options = CutOptions { motion: true, limit, ..CutOptions::default() };
        let mut motions = search(&cpu(), &scenes(&film), &options, batch).motions;
        let at_rest = Motion { frame: 6, time_s: 0.24, dx: 0.0, dy: 0.0, angle_deg: 0.0, scale: 1.0, score: 0.0 };
        assert_eq!(motions.remove(5), at_rest);
        assert!(motions.len() == 16 && motions.iter().all(|motion| motion.score > 0.5), "{motions:?}");
    }
}

#[test]
fn still_shots_of_four_frames_are_no_flashes() {
    let film: Film = (0..8).flat_map(|index| shot(1 + index % 2, 4, |_| [0.0, 0.0, 0.0, 1.0])).collect();
    assert_eq!(edits(&bytes(&film)), Vec::from_iter((1..8).map(|index| (Cut, 4 * index, 4 * index))));
}

#[test]
fn frames_may_be_on_a_gpu() {
    let (film, mask) = (bytes(&pan(1, 2)), Picture::from_fn(WIDTH, HEIGHT, |x, _| x > 20));
    let options = CutOptions { motion: true, angle_deg: (0.0, 0.0), scale: (1.0, 1.0), ..CutOptions::default() };
    for mask in [None, Some(mask.view())] {
        let [first, second] = [0, 1].map(|frame| Scene { mask, ..film[frame].view().into() });
        let found = everywhere_resident(second, |engine, second| search(engine, &[first, second], &options, 2));
        assert!((found.motions[0].dx + 1.0).abs() < 0.2, "{found:?}");
    }
}

#[test]
fn frames_may_have_any_size() {
    for (width, height) in [(1, 1), (2, 300), (3000, 17), (17, 16), (63, 49), (640, 360)] {
        let mut random = Rng::with_seed(2);
        let [dark, bright] = [0, 150].map(|least| Picture::from_fn(width, height, |_, _| least + random.u8(..100)));
        let scenes = [[dark.view().into(); 5], [bright.view().into(); 5]].concat();
        let options = CutOptions { motion: width < 100, ..CutOptions::default() };
        assert_eq!(edits_with(&scenes, &options), [(Cut, 5, 5)], "{width} x {height}");
    }
}

#[test]
fn a_thumbnail_is_the_mean_of_what_is_seen() {
    let mut random = Rng::with_seed(3);
    let frame =
        Picture::from_fn(401, 302, |x, _| if x < 4 || random.u8(..9) == 0 { f32::NAN } else { random.u8(..).into() });
    for (_, level) in levels() {
        let small =
            shrink(Cpu { level, team: Team::SOLO }, &Plane::new(&frame.samples, 401, 302, 401), [f32::MIN, f32::MAX]);
        assert_eq!((small.width, small.height), (133, 100));
        for (at, found) in (0..).zip(small.levels) {
            let square = (0..9).map(|part| frame.at(at % 133 * 3 + part % 3, at / 133 * 3 + part / 3, 0));
            let seen: Vec<_> = square.filter(|level| !level.is_nan()).collect();
            assert!(if seen.is_empty() {
                found.is_nan()
            } else {
                found == seen.iter().sum::<f32>() / seen.len() as f32
            });
        }
    }
}

#[test]
fn bad_options_and_frames_are_refused() {
    let (engine, good) = (cpu(), CutOptions::default());
    for (options, name) in [
        (CutOptions { angle_deg: (0.0, f64::NAN), ..good }, "angle_deg"),
        (CutOptions { scale: (2.0, 1.0), ..good }, "scale"),
        (CutOptions { scale_step: Some(0.0), ..good }, "scale_step"),
        (CutOptions { sensitivity: 0.0, ..good }, "sensitivity"),
        (CutOptions { min_score: 2.0, ..good }, "min_score"),
    ] {
        assert!(matches!(engine.cut_finder(&options), Err(Error::Invalid { argument, .. }) if argument == name));
    }
    let [wide, tall] = [(3, 2), (2, 3)].map(|(width, height)| Image::new(&[0u8; 6], width, height, 1).unwrap());
    let mut finder = engine.cut_finder(&good).unwrap();
    finder.push(&[(wide.into(), 0.0)]).unwrap();
    for (frame, message) in [
        ((tall.into(), 2.0), "frames: frame 2 is 2 x 3, but those before it are 3 x 2"),
        ((wide.into(), f64::NAN), "frames: the time of frame 2 is NaN"),
        ((Scene::from_edges(wide), 2.0), "frames: a frame is an image, with no edge map"),
    ] {
        assert_eq!(finder.push(&[(wide.into(), 1.0), frame]).unwrap_err().to_string(), message);
    }
}
