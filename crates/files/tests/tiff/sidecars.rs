//! What the files beside a TIFF add to it.

use std::fs;

use houghly_files::{Error, Georeference, Media, Selection, Sheet, Source};
use tiff::tags::Tag::*;

use crate::builder::*;

#[test]
fn sidecars_tell_which_pixels_are_missing() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &str, bytes: &[u8]| fs::write(folder.path().join(name), bytes).unwrap();
    save("a.tif", &file(&[Page::new(4, 1, 8, &[1, 2, 3, 4]).no_data("4")]));
    image::GrayImage::from_raw(4, 1, vec![1, 2, 3, 4]).unwrap().save(folder.path().join("a.png")).unwrap();
    for name in ["a.tif", "a.png"] {
        let path = folder.path().join(name);
        save(&format!("{name}.msk"), &file(&[Page::new(4, 1, 8, &[255, 0, 255, 255])]));
        let band = r#"<PAMRasterBand band="1"><NoDataValue>3.00000000000000E+00</NoDataValue></PAMRasterBand>"#;
        save(&format!("{name}.aux.xml"), format!("<PAMDataset>{band}</PAMDataset>").as_bytes());
        assert_eq!(houghly_files::read_grey(&path).unwrap().visible().unwrap(), [255, 0, 0, 255]);
        let sheet = Sheet::open(&path, &Selection::default()).unwrap();
        assert_eq!(sheet.read_window(1, 0, 3, 1).unwrap().visible().unwrap(), [0, 0, 255]);

        save(&format!("{name}.msk"), &file(&[Page::new(1, 1, 8, &[0])]));
        assert!(Source::open(&path).unwrap_err().to_string().contains(&format!("{name}.msk beside it")));
    }
    let is_image = ["a.tif.msk", "a.tif.OVR", "a.tif.msk.ovr", "alone.ovr"].map(|name| {
        save(name, &file(&[Page::new(1, 1, 8, &[0])]));
        houghly_files::looks_like_image(&folder.path().join(name))
    });
    assert_eq!(is_image, [false, false, false, true]);
    let refusal = Media::open(&folder.path().join("a.tif.OVR")).err().unwrap();
    assert!(refusal.to_string().contains("overviews of a.tif"));
    assert!(Source::open(&folder.path().join("a.tif.msk")).is_ok(), "it may be asked for as a mask");
}

#[test]
fn an_aux_xml_overrules_the_geographic_tags() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.tif");
    let place = |raster_type, xml: &str| {
        let page = Page::new(2, 1, 8, &[1, 2])
            .tag(ModelPixelScaleTag, 12, bytes(&[2.0, 2.0, 0.0]).into())
            .tag(ModelTiepointTag, 12, bytes(&[0.0, 0.0, 0.0, 500_000.0, 0.0, 0.0]).into())
            .with(GeoKeyDirectoryTag, &[1, 1, 0, 3, 1024, 0, 1, 1, 1025, 0, 1, raster_type, 3072, 0, 1, 32633]);
        fs::write(&path, file(&[page])).unwrap();
        fs::write(path.with_added_extension("aux.xml"), format!("<PAMDataset>{xml}</PAMDataset>")).unwrap();
        let place = Georeference::new(&path, Source::open(&path)?.geo_tags().unwrap())?.unwrap();
        Ok::<_, Error>(place.place([0.0; 2]).unwrap().map(|degrees| (degrees * 1e3).round() / 1e3))
    };
    let zone_34 = r#"<SRS>PROJCS["UTM 34N",GEOGCS["WGS 84",AUTHORITY["EPSG","4326"]],AUTHORITY["EPSG","32634"]]</SRS>"#;
    let degrees = r#"<SRS dataAxisToSRSAxisMapping="2,1">GEOGCRS["WGS 84",ID["EPSG",4326]]</SRS>
        <GeoTransform> 1.0e+01, 2, 0, 50, 0, -4</GeoTransform>"#;
    for raster_type in [1, 2] {
        assert_eq!(place(raster_type, "<SRS></SRS>").unwrap(), [15.0, 0.0]);
        assert_eq!(place(raster_type, zone_34).unwrap(), [21.0, 0.0]);
        assert_eq!(place(raster_type, degrees).unwrap(), [11.0, 48.0]);
    }
    for (xml, words) in [
        (
            r#"<SRS>PROJCS["Site",UNIT["metre",1,AUTHORITY["EPSG","9001"]]]</SRS>"#,
            r#""Site", is not understood (it is the SRS"#,
        ),
        ("<GeoTransform>1, 2</GeoTransform>", "a.tif.aux.xml beside it"),
    ] {
        let message = place(1, xml).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}
