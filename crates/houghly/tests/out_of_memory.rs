//! Every detector under each memory limit at which another of its allocations fails.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    f64::consts::TAU,
    fmt::Debug,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use houghly::*;

/// Smaller requests are met from what an allocator already holds.
const LEAST_REFUSED: usize = 64 << 10;

const SIDE: usize = 400;

static USED: AtomicUsize = AtomicUsize::new(0);
static LIMIT: AtomicUsize = AtomicUsize::new(usize::MAX);
/// The lowest limit under which a request that was refused would have been met.
static WANTED: AtomicUsize = AtomicUsize::new(usize::MAX);

struct Limited;

#[global_allocator]
static ALLOCATOR: Limited = Limited;

// SAFETY: all memory is the system allocator's.
unsafe impl GlobalAlloc for Limited {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let wanted = USED.load(Relaxed) + layout.size();
        if layout.size() >= LEAST_REFUSED && wanted > LIMIT.load(Relaxed) {
            WANTED.fetch_min(wanted, Relaxed);
            return std::ptr::null_mut();
        }
        USED.fetch_add(layout.size(), Relaxed);
        // SAFETY: passed on from the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        USED.fetch_sub(layout.size(), Relaxed);
        // SAFETY: passed on from the caller.
        unsafe { System.dealloc(start, layout) }
    }
}

/// Raises the limit from nothing until the call succeeds, on the engine that has failed so far.
fn sweep<R: PartialEq + Debug>(name: &str, call: impl Fn(&Engine) -> Result<R>) {
    let expected = call(&Engine::new(Device::Cpu).unwrap()).unwrap();
    let (engine, mut limit) = (Engine::new(Device::Cpu).unwrap(), 0);
    loop {
        LIMIT.store(limit, Relaxed);
        let outcome = call(&engine);
        LIMIT.store(usize::MAX, Relaxed);
        match outcome {
            Ok(found) => break assert!(found == expected && limit > 0, "{name}"),
            Err(error) => assert!(matches!(error, Error::OutOfMemory { .. }), "{name}: {error}"),
        }
        limit = WANTED.swap(usize::MAX, Relaxed).max(limit + LEAST_REFUSED);
    }
}

/// A ring of quadrilaterals, each two triangles.
fn torus(steps: u32) -> Mesh {
    let index = |around: u32, across: u32| around % steps * steps + across % steps;
    let places = || (0..steps).flat_map(|around| (0..steps).map(move |across| (around, across)));
    let vertex = |(around, across)| {
        let [around, across] = [around, across].map(|step| TAU * f64::from(step) / f64::from(steps));
        [(3.0 + across.cos()) * around.cos(), (2.0 + across.cos()) * around.sin(), across.sin()]
    };
    let halves = |(u, v)| [1, 0].map(|side| [index(u, v), index(u + side, v + 1 - side), index(u + 1, v + 1)]);
    Mesh { vertices: places().map(vertex).collect(), triangles: places().flat_map(halves).collect() }
}

#[test]
fn a_call_without_room_gives_an_error_and_leaves_the_engine_right() -> Result<()> {
    set_threads(1)?;
    let (mut random, host) = (fastrand::Rng::with_seed(1), Engine::new(Device::Cpu)?);
    let is_disc = |x: usize, y: usize| (x % 20).abs_diff(10).pow(2) + (y % 20).abs_diff(10).pow(2) < 50;
    let pixels =
        Vec::from_iter((0..SIDE * SIDE).map(|i| 150 * u16::from(is_disc(i % SIDE, i / SIDE)) + random.u16(..9)));
    let image = Image::new(&pixels, SIDE, SIDE, 1)?;
    let map = host.edges(image, &EdgeOptions::default())?;
    let map = Image::new(&map, SIDE, SIDE, 1)?;

    sweep("grey", |_| image.to_grey());
    sweep("edges", |engine| engine.edges(image, &EdgeOptions::default()));
    sweep("edge points", |engine| engine.edge_points(image, &EdgeOptions::default()));
    sweep("iris", |engine| engine.iris(image, &IrisOptions::default()));
    let square = Vec::from_iter((-7..7).flat_map(|step| [[step, -7], [step, 7], [-7, step], [7, step]]));
    sweep("outlines", |_| Outlines::new(&[&square; 500]).map(|outlines| outlines.count()));
    let outlines = Outlines::new(&[square])?;
    let discs = CircleOptions { radius: Some((6.0, 8.0)), ..CircleOptions::default() };
    for scene in [Scene::from(image), Scene::from_edges(map)] {
        sweep("lines", |engine| engine.lines(scene, &LineOptions::default()));
        sweep("accumulator", |engine| engine.accumulator(scene, &LineOptions::default()));
        sweep("segments", |engine| engine.segments(scene, &SegmentOptions::default()));
        sweep("circles", |engine| engine.circles(scene, &discs));
        sweep("outline peaks", |engine| engine.outline_peaks(scene, &outlines, &OutlineOptions::default()));
        sweep("outline map", |engine| engine.outline_map(scene, &outlines, &EdgeOptions::default()));
    }
    let scene = Scene::from(image);
    sweep("windows", |engine| Windows::new(engine, &scene, discs, Some(256))?.run(engine, &scene));
    sweep("edge windows", |engine| {
        EdgeWindows::new(engine, &scene, &EdgeOptions::default(), Some(256))?.map(engine, &scene, 0)
    });
    let upright = TemplateOptions { angle_deg: (0.0, 10.0), ..TemplateOptions::default() };
    let cut_out = Scene { mask: Some(map), ..Scene::from(map) };
    for scene in [scene, Scene::from_edges(map), cut_out] {
        sweep("template", |engine| engine.template(scene, &upright).map(|template| template.width()));
    }
    let disc = Vec::from_iter(pixels.chunks(SIDE).take(20).flat_map(|row| &row[..20]).copied());
    let template = host.template(Image::new(&disc, 20, 20, 1)?, &upright)?;
    sweep("matches", |engine| engine.matches(scene, &template, &MatchOptions::default()));
    sweep("cuts", |engine| engine.cut_finder(&CutOptions::default())?.push(&[(scene, 0.0), (scene, 0.1)]));

    let wire = |step: usize| [step as f64, (step % 4 * 500) as f64 + random.f64(), random.f64()];
    let cloud = Vec::from_iter((0..SIDE * SIDE / 16).map(wire));
    sweep("lines in a cloud", |engine| engine.lines3d(&cloud, &Line3dOptions::default()));

    let (mesh, options) = (
        torus(SIDE as u32 / 8),
        ModelOptions {
            distance: Some((60.0, 62.0)),
            view: Some([0.0, 0.0, 1.0]),
            view_angle_deg: Some((0.0, 10.0)),
            ..ModelOptions::default()
        },
    );
    sweep("model", |engine| engine.model(&mesh, &options).map(|model| model.view_count()));
    let model = host.model(&mesh, &options)?;
    sweep("poses", |engine| engine.poses(image, &model, &PoseOptions::default()));
    Ok(())
}
