//! Local thresholds, the colour gradient, and the edges of a pyramid.

use std::collections::BTreeSet;

use houghly_kernels::edges::points::{EdgeField, EdgePoint};

use super::{cpu, gpu, plan::Plan};
use crate::{
    EdgeOptions, Engine, Norm, Result, Sample, Scene,
    engine::{Cost, Task, Worker},
    scene::Extent,
    testing::{BACKENDS, Picture, clutter, coverage, everywhere, everywhere_resident, gaussian},
};

fn places<T: Sample>(picture: &Picture<T>) -> BTreeSet<[usize; 2]> {
    let map = everywhere(|engine| engine.edges(picture.view(), &EdgeOptions::default()).unwrap().to_vec());
    (0..map.len())
        .filter(|&index| map[index] != 0)
        .map(|index| [index % picture.width, index / picture.width])
        .collect()
}

/// Discs of radius 8 on a grid of 48 pixels.
fn disc(x: usize, y: usize) -> f64 {
    coverage(8.0 - ((x % 48) as f64 - 23.7).hypot((y % 48) as f64 - 24.2))
}

/// How many of the discs have a nearly whole rim, and how many edge pixels lie between them.
fn rims(places: &BTreeSet<[usize; 2]>) -> (usize, usize) {
    let is_on_rim = |&&[x, y]: &&[usize; 2]| (((x % 48) as f64 - 23.7).hypot((y % 48) as f64 - 24.2) - 8.0).abs() < 1.5;
    let of_disc =
        |index: usize| places.iter().filter(is_on_rim).filter(|[x, y]| x / 48 + 5 * (y / 48) == index).count();
    let between = places.iter().filter(|place| !is_on_rim(place) && disc(place[0], place[1]) == 0.0);
    ((0..20).filter(|&index| of_disc(index) >= 42).count(), between.count())
}

#[test]
fn light_and_company_do_not_hide_faint_discs() {
    let random = &mut fastrand::Rng::with_seed(1);
    let mut shot = |level: &dyn Fn(usize, usize) -> f64| {
        Picture::from_fn(240, 192, |x, y| (level(x, y) + 10.0 * gaussian(random)) as u16)
    };
    let vignetting = |x: usize, y: usize| 1.0 - ((x as f64 - 120.0).powi(2) + (y as f64 - 96.0).powi(2)) / 1e5;
    let among_bright = shot(&|x, y| 500.0 + disc(x, y) * if (x / 48 + y / 48) % 2 == 0 { 20_000.0 } else { 300.0 });
    let vignetted = shot(&|x, y| (30_000.0 + 300.0 * disc(x, y)) * vignetting(x, y));
    let in_shadow = shot(&|x, y| 100.0 + (2000.0 + 3000.0 * disc(x, y)) * (0.05 + (x as f64 / 240.0).powi(2)));
    for (name, picture) in [("among bright", among_bright), ("vignetted", vignetted), ("in shadow", in_shadow)] {
        let (whole, others) = rims(&places(&picture));
        assert!(whole == 20 && others < 30, "{name}: {whole} rims and {others} other pixels");
    }
    for outlier in [65_535.0, -9999.0, -3e38] {
        let mut picture = shot(&|x, y| 500.0 + 300.0 * disc(x, y)).map(f32::from);
        picture.samples[..240].fill(outlier);
        (0..20).for_each(|index| picture.samples[240 * (46 + 48 * (index / 5)) + 48 * (index % 5) + 3] = outlier);
        assert_eq!(rims(&places(&picture)).0, 20, "beside {outlier}");
    }
}

#[test]
fn noise_of_any_grain_or_extent_has_no_edges() {
    let random = &mut fastrand::Rng::with_seed(2);
    let noise = Picture::from_fn(256, 256, |_, _| 128.0 + 6.0 * gaussian(random));
    let weight = |distance: f64| (-distance * distance).exp();
    let enlarged = Picture::from_fn(256, 256, |x, y| {
        let near = |at: usize| {
            (at as isize / 4 - 2..at as isize / 4 + 4).map(move |knot| (knot, weight(knot as f64 - at as f64 / 4.0)))
        };
        let row = |(j, down): (isize, f64)| {
            near(x).map(|(i, across)| across * down * (noise.at(i + 3, j + 3, 0) - 128.0)).sum::<f64>()
        };
        (128.0 + near(y).map(row).sum::<f64>()) as u8
    });
    let padded = Picture::from_fn(256, 256, |x, y| {
        if x.min(y) > 75 && x.max(y) < 170 { noise.at(x as isize, y as isize, 0).round() as u8 } else { 128 }
    });
    assert_eq!([places(&enlarged).len(), places(&padded).len()], [0, 0]);
}

#[test]
fn colours_of_equal_luma_have_an_edge_that_faces_one_way() {
    let random = &mut fastrand::Rng::with_seed(3);
    for (inside, outside) in [([200.0, 40.0, 30.0], [50.0, 120.0, 40.0]), ([100.0, 100.0, 220.0], [128.0, 120.0, 45.0])]
    {
        let mut level = |index: usize| {
            let cover = disc(index / 3 % 48, index / 3 / 48);
            (cover * inside[index % 3] + (1.0 - cover) * outside[index % 3] + 2.0 * gaussian(random)) as u8
        };
        let bytes = Picture { samples: (0..48 * 48 * 3).map(&mut level).collect(), width: 48, height: 48, channels: 3 };
        let floats = bytes.map(|level| f32::from(level) / 255.0);
        for image in [bytes.view(), floats.view()] {
            let points = everywhere_resident(image.into(), |engine, scene| {
                engine.edge_points(scene, &EdgeOptions::default()).unwrap()
            });
            let outwards =
                |point: &EdgePoint| ((point.x - 23.7) * point.normal[0] + (point.y - 24.2) * point.normal[1]) / 8.0;
            assert!(points.len() >= 42 && points.iter().all(|point| outwards(point) * outwards(&points[0]) > 0.85));
        }
    }
}

#[test]
fn grey_in_three_channels_has_the_edges_of_grey() {
    for seed in 0..6 {
        let grey = clutter(&mut fastrand::Rng::with_seed(seed), 1);
        let colour =
            Picture { samples: grey.samples.iter().flat_map(|&level| [level; 3]).collect(), channels: 3, ..grey };
        assert!(places(&colour) == places(&grey) && places(&colour.map(f32::from)) == places(&grey.map(f32::from)));
    }
}

/// The points of each level, in the order of their pixels.
struct Levels<'a>(Scene<'a>, Plan);

impl Task for Levels<'_> {
    type Output = Vec<Vec<EdgePoint>>;

    fn extent(&self) -> Extent {
        self.0.check().unwrap()
    }

    fn cost(&self) -> Cost {
        Cost { cpu: 0.0, gpu: 0.0 }
    }

    fn run(tasks: &mut [Self], Worker { cpu, host, gpu }: Worker) -> Result<Vec<Self::Output>> {
        let (Self(scene, plan), host) = (&tasks[0], host.get::<cpu::Scratch>());
        let points = |field: EdgeField| field.points.to_vec();
        let Some((queue, scratch)) = gpu else {
            return Ok(vec![host.pyramid(cpu, scene, plan, 2).into_iter().map(|level| points(level.field)).collect()]);
        };
        let levels = scratch.get::<gpu::Scratch>().pyramids(cpu, queue, &[(scene, 2)], plan)?;
        Ok(vec![
            levels.into_iter().map(|level| host.finder.fetch(queue, level.field).map(points)).collect::<Result<_>>()?,
        ])
    }
}

#[test]
fn a_table_of_levels_gives_the_same_points_everywhere() {
    let mut coarse_points = 0;
    for seed in 0..16 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let bytes = clutter(random, [1, 3][seed as usize % 2]);
        let (channels, mut index) = (bytes.channels, 0);
        let sloping = bytes.map(|level| {
            index += 1;
            f32::from(level) + 0.4 * ((index / channels % bytes.width) as f32).powi(2)
        });
        let mask = Picture::from_fn(bytes.width, bytes.height, |x, y| (x / 20 + y / 9) % 4 != 0);
        let image = if seed % 4 < 2 { bytes.view() } else { sloping.view() };
        let scene = Scene { mask: (seed % 3 == 0).then(|| mask.view()), ..image.into() };
        let (sigma, norm) =
            (random.choice([0.0, 1.0, 1.0, 2.0]).unwrap(), random.choice([Norm::L1, Norm::L2]).unwrap());
        let options = EdgeOptions { sigma, norm, high: (seed % 5 == 4).then_some(50.0), ..EdgeOptions::default() };
        let levels =
            |engine: &Engine, scene: Scene| engine.run_one(Ok(Levels(scene, options.plan().unwrap()))).unwrap();
        let found = everywhere_resident(scene, levels);
        assert!(options.high.is_some() || found[0] == BACKENDS[0].engine.edge_points(scene, &options).unwrap());
        coarse_points += found[2].len();
    }
    assert!(coarse_points > 100);
}

#[test]
fn blocks_of_any_phase_hide_only_their_own_steps_at_every_level() {
    let bytes = Picture::from_fn(384, 128, |x, y| match (x, y) {
        (..160, _) => 40 + 6 * ((x + 3) / 16 + (y + 5) / 24) as u8,
        (330..360, 40..90) => 208,
        _ => 200,
    });
    let floats = bytes.map(|level| f32::from(level) / 255.0);
    for image in [bytes.view(), floats.view()] {
        let plan = EdgeOptions::default().plan().unwrap();
        let found = everywhere_resident(image.into(), |engine, scene| engine.run_one(Ok(Levels(scene, plan))).unwrap());
        assert!(found[0].iter().all(|point| point.x > 150.0));
        assert!(found[0].iter().filter(|point| point.x > 320.0).count() > 140);
    }
}
