//! `houghly circles`.

use crate::{Desk, shapes};

fn desk() -> Desk {
    let desk = Desk::new();
    let distance = |x: u32, y: u32| (f64::from(x) - 40.0).hypot(f64::from(y) - 30.0);
    desk.image("disc.png", |x, y| if distance(x, y) < 18.0 { 200 } else { 40 });
    desk.image("ring.png", |x, y| if (distance(x, y) - 18.0).abs() < 0.5 { 255 } else { 0 });
    desk
}

#[test]
fn an_image_and_an_edge_map_give_their_circle() {
    let desk = desk();
    for command in [
        "circles disc.png --draw drawn.png",
        "circles --edges ring.png --radius 10:25",
        "circles --edges ring.png --sensitivity 2",
    ] {
        let records = desk.records(command);
        let [circle] = shapes(&records[0]) else { panic!("{records:?}") };
        assert_eq!(
            ["x", "y", "r", "score"].map(|field| circle[field].as_f64().unwrap().round()),
            [40.0, 30.0, 18.0, 1.0]
        );
    }
    assert_ne!(image::open(desk.path("drawn.png")).unwrap().into_rgb8()[(58, 30)].0[1], 40);
    assert!(shapes(&desk.records("circles disc.png --radius 22:30")[0]).is_empty());
}

#[test]
fn a_reversed_or_negative_range_is_refused() {
    let desk = desk();
    desk.refuses("circles disc.png --radius 30:10", "--radius");
    desk.refuses("circles disc.png --radius -3:10", "--radius");
}

#[test]
fn polarity_keeps_bright_or_dark_circles() {
    let desk = desk();
    assert_eq!(shapes(&desk.records("circles disc.png --polarity bright --outermost --min-distance 9")[0]).len(), 1);
    assert!(shapes(&desk.records("circles disc.png --polarity dark")[0]).is_empty());
}
