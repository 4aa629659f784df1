use crate::{
    Device, EdgeOptions, Engine, Error, MapMut, OutlineOptions, OutlinePeak, Outlines, Scene,
    stages::outline_search::map::tests::plain_peaks,
    testing::{Picture, clutter, everywhere, everywhere_resident},
};

type Outline = Vec<[i32; 2]>;

fn scribble(random: &mut fastrand::Rng, len: usize) -> Outline {
    let mut at = [random.i32(-9..9), random.i32(-9..9)];
    let mut step = |_| {
        at = [at[0] + random.i32(-1..=1), at[1] + random.i32(-1..=1)];
        at
    };
    (0..len).map(&mut step).collect()
}

/// The score of each outline at each pixel, written to be read.
fn plain_scores(edges: &Picture<u8>, outlines: &[Outline]) -> Vec<Vec<f64>> {
    let (width, height) = (edges.width as i32, edges.height as i32);
    let index =
        |x: i32, y: i32| ((0..width).contains(&x) && (0..height).contains(&y)).then(|| (y * width + x) as usize);
    let evidence = Picture::from_fn(edges.width, edges.height, |x, y| {
        let near = (0..81).map(|step| (step % 9 - 4, step / 9 - 4));
        let near = near.filter(|(dx, dy)| index(x as i32 + dx, y as i32 + dy).is_some_and(|at| edges.samples[at] != 0));
        near.map(|(dx, dy)| (7.0 - 2.0 * f64::from(dx).hypot(dy.into())).round() / 7.0).fold(0.0, f64::max)
    });
    let score = |place: i32, outline: &Outline| {
        let under = outline.iter().filter_map(|[x, y]| index(place % width + x, place / width + y));
        under.map(|at| evidence.samples[at]).sum::<f64>() / outline.len() as f64
    };
    (0..width * height).map(|place| outlines.iter().map(|outline| score(place, outline)).collect()).collect()
}

#[test]
fn the_map_and_its_peaks_are_those_of_the_paper() {
    for (seed, width, height) in [(0, 1, 1), (1, 70, 35), (2, 129, 17), (3, 3, 66)] {
        let random = &mut fastrand::Rng::with_seed(seed);
        let edges = Picture::from_fn(width, height, |x, y| u8::from(x + y == 0 || random.u8(..40) == 0));
        let lists: Vec<_> = [20, 45, 45, 293, 1700].map(|len| scribble(random, len)).into();
        let (outlines, scene) = (Outlines::new(&lists).unwrap(), Scene::from_edges(edges.view()));
        let map = everywhere(|engine| engine.outline_map(scene, &outlines, &EdgeOptions::default()).unwrap());
        assert_eq!((map.width, map.height), (width, height));
        for (place, scores) in plain_scores(&edges, &lists).iter().enumerate() {
            for score in [scores[map.outlines[place] as usize], scores.iter().copied().fold(0.0, f64::max)] {
                assert!((f64::from(map.scores[place]) - score).abs() <= 1.001 / 4095.0, "seed {seed} at {place}");
            }
        }

        let step = |place: usize| (map.scores[place] * 4095.0).round() as u32;
        let ranks: Vec<_> = (0..width * height).map(|place| 8 * step(place) + 7 - map.outlines[place]).collect();
        let row = |place: usize| OutlinePeak {
            x: (place % width) as i32,
            y: (place / width) as i32,
            outline: map.outlines[place].into(),
            score: f64::from(step(place)) / 4095.0,
        };
        let mut all: Vec<_> = plain_peaks(&ranks, width as u32).iter().map(|peak| row(peak.place as usize)).collect();
        all.retain(|peak| peak.score > 0.0);
        let middle = all.get(all.len() / 2).map_or(0.5, |peak| peak.score);
        for (exhaustive, min_score, limit, count) in [
            (false, None, None, 10),
            (true, None, Some(3), 3),
            (false, None, Some(0), 0),
            (false, Some(0.0), None, all.len()),
            (false, Some(middle), None, all.partition_point(|peak| peak.score >= middle)),
        ] {
            let options = OutlineOptions { exhaustive, min_score, limit, ..OutlineOptions::default() };
            let found = everywhere(|engine| engine.outline_peaks(scene, &outlines, &options).unwrap());
            assert_eq!(found, all[..count.min(all.len())], "seed {seed} with {options:?}");
        }
    }
}

#[test]
fn an_image_gives_what_its_edges_do() {
    let random = &mut fastrand::Rng::with_seed(5);
    let outlines = Outlines::new(&(30..80).map(|len| scribble(random, len)).collect::<Vec<_>>()).unwrap();
    let image = std::iter::repeat_with(|| clutter(random, 3)).find(|image| image.width.min(image.height) > 40).unwrap();
    let mask = Picture::from_fn(image.width, image.height, |x, _| u8::from(x > 20));
    let (scene, options) = (Scene::from(image.view()).with_mask(mask.view()), OutlineOptions::default());
    let found = everywhere_resident(scene, |engine, scene| engine.outline_peaks(scene, &outlines, &options).unwrap());

    let (engine, mut edges) = (Engine::new(Device::Cpu).unwrap(), mask.clone());
    engine
        .edges_into(scene, &options.edges, MapMut::new(&mut edges.samples, image.width, image.height).unwrap())
        .unwrap();
    let exhaustive = OutlineOptions { exhaustive: true, ..options };
    let batch = [(Scene::from_edges(edges.view()), &outlines, exhaustive), (Scene::default(), &outlines, options)];
    let [of_edges, refused] = &engine.outline_peaks_batch(&batch)[..] else { panic!("two results") };
    assert!(found.len() == 10 && of_edges.as_ref() == Ok(&found) && refused.is_err());
}

#[test]
fn the_longest_and_the_farthest_outlines_are_summed_whole() {
    let edges = Picture::from_fn(9, 9, |x, y| u8::from((x, y) == (6, 2)));
    let outlines = Outlines::new(&[vec![[32_767, -32_767], [-32_767, 32_767]], vec![[2, -1]; 9362]]).unwrap();
    let scene = Scene::from_edges(edges.view());
    let found = everywhere(|engine| engine.outline_peaks(scene, &outlines, &OutlineOptions::default()).unwrap());
    assert_eq!(found, [OutlinePeak { x: 4, y: 3, outline: 1, score: 1.0 }]);
}

#[test]
fn bad_outlines_and_vast_searches_are_refused() {
    let dot = || vec![[0, 0]];
    for (outlines, words) in [
        (vec![], "there are none"),
        (vec![dot(), vec![]], "outline 1 has 0 points"),
        (vec![vec![[0, 0]; 9363]], "outline 0 has 9363 points"),
        (vec![dot(), dot(), vec![[0, i32::MIN]]], "outline 2 has an offset of 2147483648"),
    ] {
        let message = Outlines::new(&outlines).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert!(matches!(Outlines::new(&vec![[[0, 0]]; (1 << 20) + 1]), Err(Error::TooLarge { .. })));

    let (engine, image) = (Engine::new(Device::Cpu).unwrap(), Picture::from_fn(2000, 2000, |_, _| 0u8));
    let outlines = Outlines::new(&vec![vec![[0, 0]; 9000]; 300]).unwrap();
    let find =
        |min_score| engine.outline_peaks(image.view(), &outlines, &OutlineOptions { min_score, ..Default::default() });
    assert!(matches!(find(None), Err(Error::TooLarge { unit: "look-ups", .. })));
    assert!(matches!(find(Some(f64::NAN)), Err(Error::Invalid { argument: "min_score", .. })));
}
