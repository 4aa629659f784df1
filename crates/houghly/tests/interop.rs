//! The `image`, `ndarray` and `serde` features.

use std::fmt::Debug;

use houghly::*;
use image::{DynamicImage, GrayImage, RgbImage};
use ndarray::{Array2, Array3, s};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{from_value, json, to_value};

fn edges(image: Result<Image>) -> EdgeMap {
    Engine::new(Device::Cpu).unwrap().edges(image.unwrap(), &EdgeOptions::default()).unwrap()
}

fn level(x: usize, y: usize, channel: usize) -> u8 {
    if x.abs_diff(20).pow(2) + y.abs_diff(15).pow(2) < 100 { 250 - 70 * channel as u8 } else { 10 }
}

#[test]
fn arrays_of_any_strides_read_as_their_packed_copies() {
    let array = Array3::from_shape_fn((40, 60, 3), |(y, x, channel)| f32::from(level(x, y, channel)));
    let row = array.slice(s![15..16, .., ..]);
    let views = [
        array.view(),
        array.slice(s![..;-1, 3..;2, ..;-1]),
        array.view().permuted_axes([1, 0, 2]),
        row.broadcast((40, 60, 3)).unwrap(),
    ];
    for view in views {
        let (height, width, channels) = view.dim();
        let packed = Vec::from_iter(view.iter().copied());
        assert_eq!(
            Image::try_from(view).unwrap().to_grey(),
            Image::new(&packed, width, height, channels).unwrap().to_grey()
        );
    }
    let map = edges(array.slice(s![.., .., 0]).try_into());
    assert!(map.contains(&255));
    assert_eq!(Array2::from(map.clone()), Array2::from_shape_fn((40, 60), |(y, x)| map[60 * y + x]));
    assert!(Image::try_from(array.view().permuted_axes([2, 0, 1])).is_err());
    assert!(Image::try_from(array.slice(s![..0, .., 0])).is_err());
}

#[test]
fn images_of_every_colour_type_read_as_their_samples() {
    let rgb = RgbImage::from_fn(60, 40, |x, y| [0, 1, 2].map(|channel| level(x as usize, y as usize, channel)).into());
    let map = edges(Image::new(rgb.as_raw(), 60, 40, 3));
    assert!(map.contains(&255));
    assert_eq!(edges((&rgb).try_into()), map);
    assert_eq!(GrayImage::from(map.clone()), GrayImage::from_fn(60, 40, |x, y| [map[(60 * y + x) as usize]].into()));

    let picture = DynamicImage::from(rgb);
    let grey = |picture: DynamicImage| Image::try_from(&picture).unwrap().to_grey();
    assert_eq!(grey(picture.to_rgba8().into()), Image::new(&picture.to_rgb8(), 60, 40, 3).unwrap().to_grey());
    assert_eq!(grey(picture.to_luma_alpha16().into()), Image::new(&picture.to_luma16(), 60, 40, 1).unwrap().to_grey());
    assert_eq!(grey(picture.to_rgb32f().into()), Image::new(&picture.to_rgb32f(), 60, 40, 3).unwrap().to_grey());
    assert!(Image::try_from(&GrayImage::new(0, 0)).is_err());
}

fn check_options<T: Serialize + DeserializeOwned + Default + PartialEq + Debug>() {
    assert_eq!(from_value::<T>(json!({})).unwrap(), T::default());
    assert_eq!(from_value::<T>(to_value(T::default()).unwrap()).unwrap(), T::default());
    assert!(from_value::<T>(json!({"misspelt": 1})).unwrap_err().to_string().contains("misspelt"));
}

#[test]
fn options_take_defaults_for_missing_fields_and_refuse_unknown_ones() {
    check_options::<CircleOptions>();
    check_options::<CutOptions>();
    check_options::<EdgeOptions>();
    check_options::<IrisOptions>();
    check_options::<Line3dOptions>();
    check_options::<LineOptions>();
    check_options::<MatchOptions>();
    check_options::<ModelOptions>();
    check_options::<OutlineOptions>();
    check_options::<PoseOptions>();
    check_options::<SegmentOptions>();
    check_options::<TemplateOptions>();
    check_options::<UnwrapOptions>();

    let edges = EdgeOptions { norm: Norm::L1, ..Default::default() };
    let options: LineOptions = from_value(json!({"limit": 3, "edges": {"norm": "l1"}})).unwrap();
    assert_eq!(options, LineOptions { limit: Some(3), edges, ..Default::default() });
    let camera: Camera = from_value(json!({"fx": 5, "fy": 6, "cx": 7, "cy": 8})).unwrap();
    assert_eq!(camera, Camera::new(5.0, 6.0, 7.0, 8.0));
}

#[test]
fn an_iris_that_was_not_seen_survives_json() {
    let form = to_value(houghly::Iris::new([1.0, 2.0, 4.0, 3.0, 5.0], [f64::NAN; 5], 0.5)).unwrap();
    let eye: houghly::Iris = from_value(form).unwrap();
    assert!(eye.pupil_r == 3.5 && eye.iris_r.is_nan());
}

fn check_form<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T, form: serde_json::Value) {
    assert_eq!(to_value(&value).unwrap(), form);
    assert_eq!(from_value::<T>(form).unwrap(), value);
}

#[test]
fn rows_and_names_are_spelt_as_in_the_manual() {
    check_form(Circle { x: 1.5, y: 2.0, r: 3.0, score: 0.5 }, json!({"x": 1.5, "y": 2.0, "r": 3.0, "score": 0.5}));
    check_form(EdgePoint { x: 1.0, y: 2.0, normal: [0.0, 1.0] }, json!({"x": 1.0, "y": 2.0, "normal": [0.0, 1.0]}));
    check_form(CutKind::FadeIn, json!(CutKind::FadeIn.name()));
    check_form(Device::Cuda(1), json!("cuda:1"));
    assert!(from_value::<Device>(json!("tpu")).is_err());
}
