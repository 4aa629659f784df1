//! What a user writes without looking it up.

use serde_json::Value;

use crate::{Desk, shapes};

fn with_discs() -> Desk {
    let desk = Desk::new();
    let is_in = |x: u32, y: u32, at: f64, radius| (f64::from(x) - at).hypot(f64::from(y) - 32.0) < radius;
    desk.image("a.png", |x, y| if is_in(x, y, 18.0, 8.4) || is_in(x, y, 62.0, 20.0) { 200 } else { 0 });
    desk
}

#[test]
fn a_range_may_be_one_number_or_have_an_open_end() {
    let desk = with_discs();
    for (radius, expected) in [("8", 8.0), ("12:", 20.0), (":12", 8.0)] {
        let records = desk.records(&format!("circles a.png --gray --radius {radius}"));
        let radii = Vec::from_iter(shapes(&records[0]).iter().map(|circle| circle["r"].as_f64().unwrap().round()));
        assert_eq!(radii, [expected], "{radius}");
    }
}

#[test]
fn json_is_one_array_of_the_records_and_can_be_written_again() {
    let desk = with_discs();
    for inputs in ["a.png", "missing.png a.png a.png", "a.png"] {
        let lines = desk.run(&format!("circles {inputs}"));
        assert_eq!(desk.run(&format!("circles {inputs} -o all.json")).status, lines.status);
        assert_eq!(serde_json::from_str::<Vec<Value>>(&desk.text("all.json")).unwrap(), lines.records());
    }
    desk.write("theirs.json", "[\n{\"source\": \"a.png\"}\n]\n").refuses("circles a.png -o theirs.json", "--force");
}

#[test]
fn an_overlay_takes_a_colour_a_width_and_labels() {
    let desk = with_discs();
    let red_pixels = |options: &str| {
        desk.records(&format!("circles a.png --draw out.png {options}"));
        image::open(desk.path("out.png")).unwrap().to_rgb8().pixels().filter(|pixel| pixel.0 == [255, 0, 0]).count()
    };
    let thin = red_pixels("--draw-color red --draw-width 2");
    assert!(thin > 100 && red_pixels("") == 0);
    assert!(red_pixels("--draw-colour 255,0,0 --draw-width 5") > 2 * thin);
    let numbered = red_pixels("--draw-color #f00 --draw-width 2 --draw-labels row");
    assert!(thin < numbered && numbered < red_pixels("--draw-color red --draw-width 2 --draw-labels score"));
}

#[test]
fn an_error_says_what_to_do_next() {
    let desk = with_discs();
    for (arguments, advice) in [
        ("a.png", "`houghly circles a.png`"),
        ("Canny a.png", "`houghly edges`"),
        ("circles a.png --minRadius 10", "use --radius"),
        ("circles a.png --radius 10,40", "80:100"),
        ("circles a.png -o out.png", "--draw takes a picture"),
        ("circles a.png --draw out.csv", "-o takes the table"),
        ("circles a.png --color", "--draw-color"),
        ("circles a.png --draw out.png --draw-labels radius", "row, x, y, r, score"),
        ("lines a.png --threshold 100", "use --min-votes"),
    ] {
        desk.refuses(arguments, advice);
    }
    assert!(desk.run("circles a.png out.png").stderr.contains("after -o or --draw"));
    assert!(desk.run("circles a.png --radius 10 40").stderr.contains("10:40"));
}
