//! `houghly lines3d`.

use serde_json::Value;

use crate::Desk;

/// Twenty points of class 14 along x, ten of class 2 along z, and a stray one.
fn cloud() -> String {
    let wire = (0..20).map(|x| format!("{}.5,5000000.25,9,14\n", 600_000 + x));
    let pole = (0..10).map(|z| format!("600000,5000030,{z},2\n"));
    format!("x,y,z,class\n{}0,0,0,1\n", wire.chain(pole).collect::<String>())
}

#[test]
fn segments_and_labels_are_written() {
    let desk = Desk::new();
    let run = desk.write("a.txt", &cloud()).run("lines3d a.txt --labels labels.csv");
    let record: Value = serde_json::from_str(&run.stdout).unwrap();
    let [wire, pole] = &record["shapes"].as_array().unwrap()[..] else { panic!("{record}") };
    assert!(wire["y1"] == 5_000_000.25 && wire["points"] == 20 && pole["points"] == 10);
    let labels = desk.text("labels.csv");
    assert!(labels.starts_with("point,x,y,z,label\n0,600000.5,5000000.25,9,0\n"));
    assert!(labels.ends_with("29,600000,5000030,9,1\n30,0,0,0,-1\n"));
}

#[test]
fn classes_filter_and_a_bad_file_stops_nothing() {
    let desk = Desk::new();
    let run = desk.write("in/a.las", "LASF").write("in/b.xyz", &cloud()).run("lines3d in --class 2,3 -o out.csv");
    assert!(run.status == 1 && run.stderr.contains("a.las: it is truncated"), "{}", run.stderr);
    assert_eq!(desk.text("out.csv").lines().count(), 2);
}

#[test]
fn columns_are_chosen_by_name_or_number() {
    let desk = Desk::new();
    let expected = desk.write("a.csv", &cloud()).run("lines3d a.csv").stdout;
    assert_eq!(desk.write("a.csv", &cloud().replace("x,y,z", "u,v,w")).run("lines3d a.csv").status, 1);
    for columns in ["u,v,w", "0,1,2"] {
        assert_eq!(desk.run(&format!("lines3d a.csv --columns {columns}")).stdout, expected);
    }
    assert_eq!(desk.run("lines3d a.csv --columns u,v").status, 2);
}

#[test]
fn wrong_usage_overwrites_nothing() {
    let desk = Desk::new();
    desk.write("a.csv", &cloud());
    for options in ["--labels a.csv", "-o a.csv", "a.csv --labels b.csv", "--tolerance 0", "--class 256"] {
        assert_eq!(desk.run(&format!("lines3d a.csv {options}")).status, 2, "{options}");
    }
    assert_eq!(desk.text("a.csv"), cloud());
}
