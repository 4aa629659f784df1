//! `houghly measure`, and `--pixel-size`.

use crate::{Desk, shapes};

const PLAN: &str = r#"template = "part.png"
pixel_size = 0.5
[shapes]
hole = { x = 38, y = 31, r = 9 }
[[checks]]
name = "=bore"
measure = "diameter"
of = "hole"
nominal = 10
tolerance = 0.2
"#;

/// A plate with a corner cut off, and a hole of this radius at (38, 32).
fn plate(desk: &Desk, name: &str, radius: f64) {
    desk.image(name, |x, y| {
        let is_plate = (12..84).contains(&x) && (10..54).contains(&y) && x + y < 120;
        let metal = (0.5 + f64::hypot(f64::from(x) - 38.0, f64::from(y) - 32.0) - radius).clamp(0.0, 1.0);
        (40.0 + if is_plate { 160.0 * metal } else { 0.0 }).round() as u8
    });
}

fn desk() -> Desk {
    let desk = Desk::new();
    plate(&desk, "part.png", 10.0);
    desk.write("plan.toml", PLAN);
    desk
}

#[test]
fn the_status_tells_a_failed_part_from_a_failed_run() {
    let desk = desk();
    for (radius, status, verdict) in [(10.1, 0, "pass"), (10.6, 3, "fail"), (10.2, 4, "unsure"), (-1.0, 3, "fail")] {
        plate(&desk, "scene.png", radius);
        let run = desk.run("measure scene.png --plan plan.toml");
        assert_eq!(
            (run.status, shapes(&run.records()[0])[0]["verdict"].as_str()),
            (status, Some(verdict)),
            "{}",
            run.stdout
        );
    }
    desk.write("broken.png", "no picture");
    assert_eq!(desk.run("measure scene.png broken.png --plan plan.toml").status, 1);
}

#[test]
fn a_missing_part_is_a_row_that_fails_and_a_name_stays_text() {
    let desk = desk();
    desk.image("empty.png", |_, _| 40);
    assert_eq!(desk.run("measure empty.png --plan plan.toml -o rows.csv").status, 3);
    let table = desk.text("rows.csv");
    assert!(table.lines().count() == 2 && table.contains("'=bore,,,fail,") && table.contains("no part"), "{table}");
}

#[test]
fn a_mistake_in_the_plan_has_its_line_and_its_cause() {
    let desk = desk();
    for (right, wrong, words) in [
        ("of = \"hole\"", "of = \"hle\"", ["line 8", "none named hle"]),
        ("tolerance = 0.2", "tolerance = 0,2", ["line 10", ""]),
        ("\"diameter\"", "\"angle\"", ["line 8", "two segments"]),
        ("r = 9", "radius = 9", ["line 4", "unknown field `radius`"]),
        ("part.png", "parts.png", ["line 1", "parts.png"]),
    ] {
        let run = desk.write("plan.toml", &PLAN.replace(right, wrong)).run("measure part.png --plan plan.toml");
        assert!(matches!(run.status, 1 | 2) && words.iter().all(|word| run.stderr.contains(word)), "{}", run.stderr);
    }
}

#[test]
fn a_plan_from_notepad_is_the_same_plan() {
    let desk = desk();
    let (plain, windows) =
        (desk.records("measure part.png --plan plan.toml"), format!("\u{feff}{}", PLAN.replace('\n', "\r\n")));
    for bytes in [windows.clone().into_bytes(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        std::fs::write(desk.path("plan.toml"), bytes).unwrap();
        assert_eq!(desk.records("measure part.png --plan plan.toml"), plain);
    }
}

#[test]
fn a_pixel_size_scales_lengths_and_nothing_else() {
    let desk = desk();
    let [plain, scaled] =
        ["", "--pixel-size 0.001"].map(|flag| shapes(&desk.records(&format!("circles part.png {flag}"))[0])[0].clone());
    for (field, factor) in [("x", 1000.0), ("r", 1000.0), ("score", 1.0)] {
        assert!((scaled[field].as_f64().unwrap() * factor - plain[field].as_f64().unwrap()).abs() < 0.011, "{scaled}");
    }
    desk.refuses("circles part.png --pixel-size 0", "pixel-size");
}
