use std::cell::Cell;

use bytemuck::Zeroable;
use fastrand::Rng;
use glam::{DVec3, dvec3};
use houghly_kernels::lines3d::tree::{NEIGHBOURS, Neighbour, squared_distance};

use super::{axis::Axis, cloud::Cloud};
use crate::{
    Device, Engine, Error, Line3d, Line3dOptions, Lines3d,
    cpu::team::Team,
    testing::{BACKENDS, everywhere, gaussian},
};

/// Points, and the segments that they were drawn from.
struct Drawing {
    random: Rng,
    points: Vec<[f64; 3]>,
    truth: Vec<[DVec3; 2]>,
}

impl Drawing {
    fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), points: Vec::new(), truth: Vec::new() }
    }

    /// Adds points at `id` of three uniform numbers, scattered by `sigma`.
    fn scatter(mut self, count: usize, sigma: f64, id: impl Fn(DVec3) -> DVec3) -> Self {
        for _ in 0..count {
            let uniform = DVec3::from([(); 3].map(|()| self.random.f64()));
            self.points.push((id(uniform) + sigma * DVec3::from([(); 3].map(|()| gaussian(&mut self.random)))).into());
        }
        self
    }

    fn line(mut self, from: [i32; 3], to: [i32; 3], count: usize, sigma: f64) -> Self {
        let [from, to] = [from, to].map(|end| DVec3::from(end.map(f64::from)));
        self.truth.push([from, to]);
        self.scatter(count, sigma, |uniform| from.lerp(to, uniform.x))
    }

    fn noise(self, count: usize) -> Self {
        self.scatter(count, 0.0, |uniform| 100.0 * uniform)
    }

    fn crossing(self, count: usize, sigma: f64) -> Self {
        (self.line([10, 10, 10], [90, 90, 90], count, sigma)).line([90, 10, 50], [10, 90, 50], count, sigma).line(
            [50, 50, 5],
            [50, 50, 95],
            count,
            sigma,
        )
    }

    fn ground(self, count: usize) -> Self {
        self.scatter(count, 0.03, |at| dvec3(100.0 * at.x, 100.0 * at.y, 5.0 * at.x))
    }

    /// Whether each true segment is found, with its ends within `slack`, and nothing else.
    fn is_found_in(&self, lines: &[Line3d], slack: f64) -> bool {
        let is_near = |[a, b]: [DVec3; 2], [c, d]: [DVec3; 2]| a.distance(c).max(b.distance(d)) < slack;
        let is_found =
            |&[a, b]: &[DVec3; 2]| lines.iter().map(ends).any(|ends| is_near(ends, [a, b]) || is_near(ends, [b, a]));
        lines.len() == self.truth.len() && self.truth.iter().all(is_found)
    }
}

fn ends(line: &Line3d) -> [DVec3; 2] {
    [dvec3(line.x1, line.y1, line.z1), dvec3(line.x2, line.y2, line.z2)]
}

fn find_with(points: &[[f64; 3]], options: Line3dOptions) -> Lines3d {
    BACKENDS[1].engine.lines3d(points, &options).unwrap()
}

fn find(points: &[[f64; 3]]) -> Lines3d {
    find_with(points, Line3dOptions::default())
}

#[test]
fn the_tree_finds_what_a_scan_of_all_points_does() {
    for count in [1, 2, 24, 25, 63, 64, 65, 700] {
        let mut cloud = Cloud::default();
        cloud.fill(Team::eager(3), &Drawing::new(1).noise(count).points, &mut Vec::new(), &mut Vec::new());
        let list = Cell::new([Neighbour::zeroed(); NEIGHBOURS]);
        for (point, direction) in
            cloud.points.iter().zip([DVec3::X, dvec3(0.6, 0.0, -0.8)].into_iter().cycle()).take(40)
        {
            let mut all: Vec<_> = cloud.points.iter().map(|other| squared_distance(other.at, point.at)).collect();
            all.sort_by(f64::total_cmp);
            let len = cloud.tree().nearest(point.at, list.as_array_of_cells());
            assert_eq!(list.get().map(|near| near.squared_distance)[..len], all[..count.min(NEIGHBOURS)]);

            let (axis, mut inside) = (Axis { centre: point.at.into(), direction }, Vec::new());
            cloud.in_tube(axis, [-30.0, 20.0], 15.0, |id, _, _| inside.push(id));
            let is_inside =
                |&id: &u32| matches!(axis.project(cloud.at(id)), (-30.0..=20.0, across) if across.length() <= 15.0);
            assert_eq!(inside, Vec::from_iter((0..count as u32).filter(is_inside)));
        }
    }
}

#[test]
fn every_back_end_gives_the_same_bits() {
    let drawing = Drawing::new(2).crossing(100, 0.3).noise(300).ground(500);
    let found = everywhere(|engine| engine.lines3d(&drawing.points, &Line3dOptions::default()).unwrap());
    assert!(drawing.is_found_in(&found.lines, 10.0), "{:?}", found.lines);
}

#[test]
fn a_cloud_leaves_nothing_to_the_next_of_a_batch() {
    let clouds = [Drawing::new(3).crossing(400, 0.3).points, Vec::new(), Drawing::new(4).crossing(30, 0.1).points];
    let jobs = clouds.each_ref().map(|points| (&points[..], Line3dOptions::default()));
    let afresh = jobs.map(|(points, options)| Engine::new(Device::Cpu)?.lines3d(points, &options));
    assert_eq!(BACKENDS[0].engine.lines3d_batch(&jobs), afresh);
}

#[test]
fn scenes_give_their_lines_and_no_others() {
    type Scene = fn(Drawing) -> Drawing;
    let scenes: [(&str, Scene); 14] = [
        ("crossing", |new| new.crossing(100, 0.3)),
        ("exact", |new| new.crossing(60, 0.0)),
        ("sparse", |new| new.line([0, 0, 0], [30, 9, 0], 15, 0.1).line([0, 30, 40], [20, 30, 20], 15, 0.1)),
        ("shallow", |new| new.line([0, 0, 0], [100, 20, 0], 200, 0.2).line([0, 20, 0], [100, 0, 0], 200, 0.2)),
        ("parallel", |new| (0..3).fold(new, |all, y| all.line([0, 2 * y, 0], [100, 2 * y, 9], 200, 0.1))),
        ("collinear", |new| new.line([0, 0, 0], [40, 40, 0], 100, 0.2).line([60, 60, 0], [99, 99, 0], 100, 0.2)),
        ("uneven", |new| new.line([0, 0, 0], [100, 0, 9], 2000, 0.2).line([0, 9, 0], [0, 60, 30], 40, 0.2)),
        ("thick and thin", |new| new.line([0, 0, 0], [100, 0, 9], 300, 0.05).line([0, 30, 0], [0, 99, 70], 200, 1.0)),
        ("dense", |new| new.crossing(3000, 1.0)),
        ("heavy noise", |new| new.crossing(150, 0.3).noise(10_000)),
        ("noise alone", |new| new.noise(5000)),
        ("above ground", |new| new.ground(8000).line([0, 50, 15], [100, 40, 15], 150, 0.05)),
        ("dust over ground", |new| new.ground(8000).noise(500)),
        ("rows of a scan", |new| new.scatter(6000, 0.02, |at| dvec3(50.0 * at.x, (40.0 * at.y).floor(), 0.0))),
    ];
    let mut missed = Vec::new();
    for ((name, scene), seed) in scenes.into_iter().flat_map(|scene| (0..3).map(move |seed| (scene, seed))) {
        let drawing = scene(Drawing::new(seed));
        let lines = find(&drawing.points).lines;
        missed.extend((!drawing.is_found_in(&lines, 10.0)).then_some((name, seed, lines.len())));
    }
    assert_eq!(missed, []);
}

#[test]
fn a_sagging_wire_is_a_chain() {
    let wire = |at: DVec3| dvec3(300.0 * at.x, 100.0 * at.x, 32.0 * (at.x - 0.5).powi(2));
    let points = Drawing::new(3).scatter(1500, 0.05, wire).points;
    let Lines3d { mut lines, labels } = find(&points);
    assert!((4..=14).contains(&lines.len()), "{}", lines.len());
    assert!(labels.iter().filter(|&&label| label >= 0).count() > 1450);
    lines.sort_by(|a, b| a.x1.total_cmp(&b.x1));
    assert!(lines.windows(2).all(|pair| ends(&pair[0])[1].distance(ends(&pair[1])[0]) < 5.0), "{lines:?}");
}

#[test]
fn origin_and_units_do_not_matter() {
    let drawing = Drawing::new(4).crossing(100, 0.3).noise(50);
    let plain = find(&drawing.points);
    for (scale, origin) in [(0.01, dvec3(654_321.0, 5_432_109.0, 800.0)), (1e-30, DVec3::ZERO), (1e30, DVec3::ZERO)] {
        let moved = find(&Vec::from_iter(drawing.points.iter().map(|&at| (DVec3::from(at) * scale + origin).into())));
        assert_eq!(moved.labels, plain.labels);
        for (moved, plain) in moved.lines.iter().flat_map(ends).zip(plain.lines.iter().flat_map(ends)) {
            assert!(((moved - origin) / scale).distance(plain) < 1e-5);
        }
    }
}

#[test]
fn strays_and_missing_points_change_nothing() {
    for count in [15, 100] {
        let points = Drawing::new(5).crossing(count, 0.1).points;
        let plain = find(&points);
        for stray in [1e6, -1e30, f64::MAX, f64::INFINITY, f64::NAN] {
            let found = find(&[&[[stray, 0.0, stray]], &points[..]].concat());
            assert_eq!((found.labels[0], &found.labels[1..]), (-1, &plain.labels[..]));
            assert!(found.lines == plain.lines && !found.lines.is_empty());
        }
    }
}

#[test]
fn repeated_points_are_labelled_and_are_no_evidence() {
    let points = Drawing::new(6).crossing(60, 0.3).noise(50).points;
    let (once, often) = (find(&points), find(&points.repeat(20)));
    assert_eq!(often.labels, once.labels.repeat(20));
    assert_eq!(often.lines, Vec::from_iter(once.lines.iter().map(|&line| Line3d { points: 20 * line.points, ..line })));
}

#[test]
fn tiny_clouds_have_a_line_only_if_it_is_asked_for() {
    let row = |count: u8| Vec::from_iter((0..count).map(|step| [step.into(), 2.0, 3.0]));
    for points in [row(0), row(1), row(2), row(7), vec![[1.0; 3]; 500], vec![[f64::NAN; 3]; 9]] {
        let found = everywhere(|engine| engine.lines3d(&points, &Line3dOptions::default()).unwrap());
        assert_eq!(found, Lines3d { lines: Vec::new(), labels: vec![-1; points.len()] });
    }
    assert_eq!(find(&row(8)).labels, [0; 8]);
    assert_eq!(find_with(&row(4), Line3dOptions { min_points: 3, ..Line3dOptions::default() }).labels, [0; 4]);
}

#[test]
fn options_cut_the_list_and_its_labels() {
    let points = Drawing::new(7).crossing(60, 0.3).line([0, 0, 50], [0, 90, 50], 200, 0.3).points;
    let (all, default) = (find(&points), Line3dOptions::default());
    for (row, line) in (0..).zip(&all.lines) {
        assert_eq!(all.labels.iter().filter(|&&label| label == row).count() as u64, line.points);
    }
    let first = Lines3d {
        lines: all.lines[..1].into(),
        labels: all.labels.iter().map(|&label| -i32::from(label != 0)).collect(),
    };
    assert_eq!(find_with(&points, Line3dOptions { limit: Some(1), ..default }), first);
    assert_eq!(find_with(&points, Line3dOptions { min_points: 100, ..default }), first);
    assert_eq!(find_with(&points, Line3dOptions { min_score: all.lines[0].score, ..default }), first);
}

#[test]
fn the_tolerance_decides_what_is_one_line() {
    let points = Drawing::new(8).line([0, 0, 0], [100, 0, 0], 300, 0.05).line([0, 1, 0], [100, 1, 0], 300, 0.05).points;
    let count = |tolerance| find_with(&points, Line3dOptions { tolerance, ..Line3dOptions::default() }).lines.len();
    assert_eq!([None, Some(0.2), Some(2.0)].map(count), [2, 2, 1]);
}

#[test]
fn bad_options_are_named() {
    let default = Line3dOptions::default();
    for (options, name) in [
        (Line3dOptions { tolerance: Some(0.0), ..default }, "tolerance"),
        (Line3dOptions { tolerance: Some(f64::NAN), ..default }, "tolerance"),
        (Line3dOptions { min_points: 2, ..default }, "min_points"),
        (Line3dOptions { min_score: 1.5, ..default }, "min_score"),
    ] {
        assert!(
            matches!(BACKENDS[0].engine.lines3d(&[], &options), Err(Error::Invalid { argument, .. }) if argument == name)
        );
    }
}
