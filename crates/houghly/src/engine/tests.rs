//! Calls that are stopped, and GPUs that are full or were inherited.

use std::{
    fmt::Debug,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    thread,
    time::Duration,
};

use fearless_simd::Level;

use crate::{
    CircleOptions, EdgeOptions, Engine, Error, LineOptions, MatchOptions, Result, SegmentOptions, TemplateOptions,
    checkpoint,
    cpu::team::Team,
    gpu::emulated,
    interrupt::asking_every,
    testing::{BACKENDS, Picture},
};

/// A disc and a letter L.
fn shapes() -> Picture<u8> {
    let is_letter = |x, y| (50..75).contains(&x) && (10..50).contains(&y) && (x < 58 || y >= 42);
    let is_disc = |x: usize, y: usize| x.abs_diff(22).pow(2) + y.abs_diff(30).pow(2) < 200;
    Picture::from_fn(90, 60, |x, y| if is_letter(x, y) || is_disc(x, y) { 200 } else { 40 })
}

fn detect(engine: &Engine, picture: &Picture<u8>) -> Result<impl PartialEq + Debug + use<>> {
    let template = engine.template(picture.view().crop(45, 5, 35, 50)?, &TemplateOptions::default())?;
    let lines = engine.lines_batch(&[(picture.view().into(), LineOptions::default()); 3]);
    Ok((
        lines.into_iter().collect::<Result<Vec<_>>>()?,
        engine.circles(picture.view(), &CircleOptions::default())?,
        engine.segments(picture.view(), &SegmentOptions::default())?,
        engine.matches(picture.view(), &template, &MatchOptions::default())?,
    ))
}

#[test]
fn a_call_stopped_anywhere_gives_no_result_and_leaves_the_engine_right() {
    let (picture, gpu) = (shapes(), emulated::gpu(1, usize::MAX / 2));
    let expected = detect(&BACKENDS[0].engine, &picture).unwrap();
    for (gpu, threads, growth) in [(None, 1, 1.1), (None, 3, 1.1), (Some(gpu), 2, 3.0)] {
        let (engine, mut last) = (Engine::for_test(gpu, Level::new(), threads), 1);
        loop {
            let mut asked = 0;
            let go_on = || {
                asked += 1;
                if asked < last { Ok(()) } else { Err(asked) }
            };
            match asking_every(Duration::ZERO, go_on, || detect(&engine, &picture).unwrap()) {
                Ok(found) => break assert!(found == expected && asked < last && last > 10),
                Err(asked) => assert_eq!(asked, last),
            }
            assert_eq!(detect(&engine, &picture).unwrap(), expected, "after a stop at {last}");
            last = 1 + (f64::from(last) * growth) as u32;
        }
    }
}

#[test]
fn a_caller_that_has_done_its_share_still_stops_a_helper() {
    let (caller, has_begun, is_waiting) = (thread::current().id(), AtomicBool::new(false), AtomicBool::new(false));
    let work = |_| {
        while thread::current().id() != caller {
            has_begun.store(true, SeqCst);
            checkpoint();
        }
        while !has_begun.load(SeqCst) {
            thread::yield_now();
        }
        is_waiting.store(true, SeqCst);
    };
    let go_on = || if is_waiting.load(SeqCst) { Err("stopped") } else { Ok(()) };
    assert_eq!(asking_every(Duration::ZERO, go_on, || Team::eager(2).for_each(0..2, work)), Err("stopped"));
}

#[test]
fn a_full_gpu_gives_the_right_answer_or_a_clear_error_and_works_once_it_has_room() {
    const BYTES: usize = 32 << 20;
    let (picture, gpu) = (shapes(), emulated::gpu(1, BYTES));
    let expected = detect(&BACKENDS[0].engine, &picture).unwrap();
    let insisting = Engine::for_test(Some(gpu), Level::new(), 2);
    let automatic = Engine { falls_back: true, ..Engine::for_test(Some(gpu), Level::new(), 2) };
    for free in [0, 30 << 10, 200 << 10] {
        insisting.release_memory();
        automatic.release_memory();
        let _ballast = emulated::ballast(gpu, BYTES - free);
        assert!(matches!(detect(&insisting, &picture), Err(Error::GpuMemory { .. })), "{free} bytes");
        assert_eq!(detect(&automatic, &picture).unwrap(), expected, "{free} bytes");
    }
    assert_eq!(detect(&insisting, &picture).unwrap(), expected);
}

#[test]
fn a_forked_child_is_refused_the_gpu_of_an_engine_that_it_inherited() {
    let (picture, engine) = (shapes(), Engine::for_test(Some(emulated::inherited_gpu()), Level::new(), 1));
    for refusal in [engine.edges(picture.view(), &EdgeOptions::default()).err(), engine.upload(&picture.view()).err()] {
        assert!(matches!(refusal, Some(Error::NoGpu(cause)) if cause.contains("fork")));
    }
}
