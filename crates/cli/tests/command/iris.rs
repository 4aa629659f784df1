//! `houghly iris`.

use crate::{Desk, shapes};

fn desk() -> Desk {
    let desk = Desk::new();
    let distance = |x: u32, y: u32, column: f64| (f64::from(x) - column).hypot(f64::from(y) - 32.0);
    desk.step("in/wall.png", 40).image("in/eye.png", |x, y| match (distance(x, y, 50.0), distance(x, y, 48.0)) {
        (..10.0, _) => 20,
        (_, ..26.0) => 110,
        _ => 220,
    });
    desk
}

#[test]
fn only_an_eye_gets_a_row_and_a_ring() {
    let desk = desk();
    let run = desk.run("iris in --unwrap rings --width 40 --height 6 --draw drawn");
    assert_eq!((run.status, run.stderr.contains("--unwrap: 1 of the images showed no iris")), (0, true));
    let records = run.records();
    let ([eye], []) = (shapes(&records[0]), shapes(&records[1])) else { panic!("{records:?}") };
    let rounded = ["pupil_x", "pupil_r", "iris_x", "iris_r"].map(|field| eye[field].as_f64().unwrap().round());
    assert_eq!(rounded, [50.0, 10.0, 48.0, 26.0]);
    assert_eq!((desk.files("rings"), desk.files("drawn").len()), (vec!["eye.png".to_owned()], 2));
    let ring = image::open(desk.path("rings/eye.png")).unwrap().into_luma8();
    assert_eq!((ring.dimensions(), ring[(7, 3)].0), ((40, 6), [110]));
}

#[test]
fn a_pupil_alone_has_a_null_iris_and_no_ring() {
    let desk = Desk::new();
    desk.image("in/pupil.png", |x, y| if (f64::from(x) - 50.0).hypot(f64::from(y) - 32.0) < 10.0 { 20 } else { 110 });
    let records = desk.run("iris in --unwrap rings --draw drawn").records();
    let [eye] = shapes(&records[0]) else { panic!("{records:?}") };
    assert!(eye["pupil_a"].is_f64() && eye["iris_r"].is_null() && eye["iris_angle_deg"].is_null());
    assert!(!desk.path("rings/pupil.png").exists() && desk.path("drawn/pupil.png").exists());
}

#[test]
fn wrong_usage_is_refused() {
    let desk = desk();
    desk.refuses("iris in --unwrap rings --width 0", "--width");
    desk.refuses("iris in --height 9", "--unwrap");
    desk.refuses("iris in --min-score 2", "--min-score");
}
