//! Pages, bands and still GIFs.

use std::fs::File;

use image::{Rgba, RgbaImage};
use tiff::encoder::{TiffEncoder, colortype::RGB16};

use super::{Desk, shapes};

/// Saves 70 pages, more than a batch. In each, red turns bright at column 10 + its number, and blue is flat.
fn book(desk: &Desk) {
    let mut encoder = TiffEncoder::new(File::create(desk.path("book.tif")).unwrap()).unwrap();
    for page in 0..70 {
        let pixel = |index| [if index % 96 < 10 + page { 0 } else { 900 }, 5, 5];
        encoder.write_image::<RGB16>(96, 64, &(0..96 * 64).flat_map(pixel).collect::<Vec<_>>()).unwrap();
    }
}

#[test]
fn every_page_is_searched_unless_one_is_named() {
    let desk = Desk::new();
    book(&desk);
    let records = desk.records("lines book.tif --threads 2 --draw all");
    assert_eq!(records.len(), 70);
    for (page, record) in records.iter().enumerate() {
        assert_eq!(record["frame"], page);
        assert!((shapes(record)[0]["x1"].as_f64().unwrap() - (9.5 + page as f64)).abs() < 0.6, "{record}");
    }
    assert_eq!(desk.files("all").len(), 70);
    assert_eq!(desk.records("lines book.tif --page 3 --draw one"), records[3..4]);
    assert_eq!(desk.files("one"), ["book.png"]);

    desk.step("b-000001.png", 40).refuses("lines book.tif --mask b-000001.png --draw b.png", "would overwrite");
}

#[test]
fn a_band_is_searched_alone_and_must_exist() {
    let desk = Desk::new();
    book(&desk);
    desk.video("film.y4m", 1, |_, _, _| 0);
    let count = |band| shapes(&desk.records(&format!("lines book.tif --page 0 --band {band}"))[0]).len();
    assert_eq!([count(0), count(2)], [1, 0]);
    for (arguments, words) in
        [("book.tif --band 3", "no band 3"), ("book.tif --page 70", "no page 70"), ("film.y4m --band 0", "a video")]
    {
        let run = desk.run(&format!("lines {arguments}"));
        assert_eq!((run.status, run.records().len()), (1, 1), "{arguments}");
        assert!(run.stdout.contains(words), "{}", run.stdout);
    }
}

#[test]
fn a_still_gif_is_an_image_with_a_mask() {
    let desk = Desk::new();
    let pixel = |x| if x < 40 { Rgba([0; 4]) } else { Rgba([200, 200, 200, 255]) };
    RgbaImage::from_fn(96, 64, |x, _| pixel(x)).save(desk.path("a.gif")).unwrap();
    let records = desk.records("lines a.gif");
    assert!(shapes(&records[0]).is_empty() && records[0].get("time_s").is_none());
}
