//! The options reach the library, and its answers reach the user.

use std::path::Path;

use houghly::{Device, EdgeOptions, Engine, LineOptions, Norm, SegmentOptions};
use houghly_files::{Record, Shape, Table, TableFormat, read_rgb};
use image::{LumaA, Rgb};

use crate::{Desk, Run, shapes, shows_step};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples/rocket.jpg");

/// Checks that the command gives exactly these shapes for the sample.
fn assert_prints(arguments: &str, shapes: &[impl Shape]) {
    assert!(!shapes.is_empty());
    let mut expected = Vec::new();
    let record = Record { source: SAMPLE.as_ref(), frame: 0, time_s: None, width: 640, height: 427, shapes };
    Table::start(TableFormat::JsonLines, &mut expected).unwrap().push(&record).unwrap();
    let run = Run::of(Desk::new().command(arguments).arg(SAMPLE));
    assert_eq!(run.stdout, String::from_utf8(expected).unwrap(), "{arguments}");
}

#[test]
fn lines_are_the_librarys_with_any_options() {
    let chosen = LineOptions {
        min_votes: Some(40),
        rho_step: 2.0,
        theta_step_deg: 0.5,
        theta_range_deg: (0.0, 20.0),
        edges: EdgeOptions { low: Some(30.0), high: Some(90.0), sigma: 1.5, norm: Norm::L1, ..EdgeOptions::default() },
        min_score: 0.05,
        limit: Some(3),
    };
    let flags = "lines --min-votes 40 --rho-step 2 --theta-step-deg 0.5 --theta-range-deg 0:20 \
        --low 30 --high 90 --sigma 1.5 --norm l1 --min-score 0.05 --limit 3 --device cpu --threads 1";
    let (engine, picture) = (Engine::new(Device::Cpu).unwrap(), read_rgb(SAMPLE.as_ref()).unwrap());
    for (arguments, options) in
        [("lines", LineOptions::default()), ("lines --draw out", LineOptions::default()), (flags, chosen)]
    {
        let shapes = &engine.lines(picture.scene(), &options).unwrap();
        assert_prints(arguments, shapes);
    }
}

#[test]
fn segments_are_the_librarys_with_any_options() {
    let edges = EdgeOptions { sigma: 1.5, ..EdgeOptions::default() };
    let chosen = SegmentOptions { min_length: 40.0, max_gap: 2.0, edges, min_score: 0.6, limit: Some(30) };
    let flags = "segments --min-length 40 --max-gap 2 --sigma 1.5 --min-score 0.6 --limit 30";
    let (engine, picture) = (Engine::new(Device::Cpu).unwrap(), read_rgb(SAMPLE.as_ref()).unwrap());
    for (arguments, options) in [("segments --draw out", SegmentOptions::default()), (flags, chosen)] {
        let shapes = &engine.segments(picture.scene(), &options).unwrap();
        assert_prints(arguments, shapes);
    }
}

#[test]
fn an_edge_map_is_written_drawn_and_searched() {
    let desk = Desk::new();
    desk.step("a.png", 40);
    let records = desk.records("edges a.png --low 50 --high 150 --sigma 0 -o map.png --draw over.png");
    assert_eq!(records[0]["shapes"][0]["edge_pixels"], 64);
    let map = image::open(desk.path("map.png")).unwrap().into_luma8();
    assert!(map.enumerate_pixels().all(|(x, _, level)| level[0] == if x == 39 { 255 } else { 0 }));
    let overlay = image::open(desk.path("over.png")).unwrap().into_rgb8();
    assert_eq!([overlay[(39, 5)], overlay[(60, 5)]], [Rgb([0, 255, 64]), Rgb([200; 3])]);

    let records = desk.records("lines --edges map.png --accumulator votes.png");
    assert!(shows_step(&records[0], 40), "{records:?}");
    assert_eq!(records[0]["shapes"][0]["votes"], 64);
    assert_eq!(image::open(desk.path("votes.png")).unwrap().height(), 180);
}

#[test]
fn masks_and_transparency_hide_lines() {
    let desk = Desk::new();
    let band = |x| if (20..70).contains(&x) { 200 } else { 0 };
    desk.image("band.png", |x, _| band(x)).step("right.png", 45);
    let left_only = image::ImageBuffer::from_fn(96, 64, |x, _| LumaA([band(x), u8::from(x < 45) * 255]));
    left_only.save(desk.path("left.png")).unwrap();

    assert_eq!(shapes(&desk.records("lines band.png")[0]).len(), 2);
    assert!(shows_step(&desk.records("lines band.png --mask right.png")[0], 70));
    assert!(shows_step(&desk.records("lines left.png")[0], 20));
    assert!(shapes(&desk.records("lines left.png --mask right.png")[0]).is_empty());

    let run = Run::of(desk.command("lines band.png --mask").arg(SAMPLE));
    assert_eq!(run.status, 1);
    assert!(run.stderr.contains("band.png") && run.stderr.contains("640x427"), "{}", run.stderr);
}

#[test]
fn bad_options_are_refused_before_any_file_is_read() {
    let desk = Desk::new();
    for (option, value) in [
        ("--sigma", "-1"),
        ("--low", "nan"),
        ("--norm", "l3"),
        ("--rho-step", "0"),
        ("--theta-step-deg", "-1"),
        ("--theta-range-deg", "80:90:100"),
        ("--min-score", "2"),
        ("--limit", "-1"),
        ("--device", "abacus"),
        ("--threads", "0"),
    ] {
        desk.refuses(&format!("lines missing.png -o out/a.csv {option} {value}"), option);
    }
    desk.refuses("edges missing.png --sigma -1", "--sigma");
    desk.refuses("lines --edges missing.png --sigma 2", "--edges");
    desk.refuses("lines", "INPUT");
}

#[test]
fn the_device_comes_from_the_option_and_then_the_environment() {
    let desk = Desk::new();
    desk.step("a.png", 40);
    let run = |arguments| Run::of(desk.command(arguments).env("HOUGHLY_DEVICE", "abacus"));
    assert_eq!(run("lines a.png").status, 2);
    assert_eq!(run("lines a.png --device cpu").status, 0);
    let absent = run("lines a.png --device cuda:99");
    assert_eq!((absent.status, absent.stdout.as_str()), (1, ""), "{}", absent.stderr);
}

#[test]
fn devices_begin_with_the_cpu() {
    let run = Desk::new().run("devices");
    assert_eq!(run.status, 0);
    assert_eq!(run.records()[0]["device"], "cpu");
}

#[test]
fn help_has_examples() {
    for arguments in ["--help", "edges --help", "lines -h"] {
        let run = Desk::new().run(arguments);
        assert!(run.status == 0 && run.stdout.contains("Examples:"), "{arguments}");
    }
}

#[test]
fn shared_street_photographs_all_have_lines() {
    let urban = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/urban");
    if urban.is_dir() {
        let desk = Desk::new();
        let run = Run::of(desk.command("lines --limit 3 --draw out").arg(urban));
        assert_eq!((run.status, run.records().len()), (0, desk.files("out").len()));
        assert!(run.records().iter().all(|record| shapes(record).len() == 3));
    }
}
