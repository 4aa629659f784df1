//! Reading images, good and bad.

use std::fs;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use houghly_files::{Cause, Error, Media, Picture, Samples, Source, read_grey};
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngEncoder;
use image::codecs::webp::WebPEncoder;
use image::{DynamicImage, GrayImage, ImageBuffer, ImageEncoder, ImageFormat, Luma, Rgb, RgbImage, Rgba};

const LOSSLESS: [ImageFormat; 6] =
    [ImageFormat::Png, ImageFormat::Gif, ImageFormat::Tiff, ImageFormat::Bmp, ImageFormat::Pnm, ImageFormat::WebP];

fn noise() -> RgbImage {
    let mut random = fastrand::Rng::with_seed(1);
    RgbImage::from_fn(61, 47, |_, _| Rgb([(); 3].map(|()| random.u8(..))))
}

fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn decode(bytes: &[u8]) -> Result<Picture, Error> {
    Source::from_stream("name.dat".as_ref(), bytes)?.read_grey()
}

fn bytes_of(picture: &Picture) -> &[u8] {
    let Samples::U8(samples) = picture.samples() else { panic!("not 8-bit") };
    samples
}

fn mean_difference(a: &[u8], b: &[u8]) -> f64 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(&a, &b)| f64::from(a.abs_diff(b))).sum::<f64>() / a.len() as f64
}

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

#[test]
fn colour_becomes_rec_601_grey_in_every_lossless_format() {
    let primaries = RgbImage::from_raw(3, 1, vec![255, 0, 0, 0, 255, 0, 0, 0, 255]).unwrap();
    for format in LOSSLESS {
        let picture = decode(&encode(primaries.clone(), format)).unwrap();
        assert_eq!(bytes_of(&picture), [76, 150, 29], "{format:?}");
        assert!(picture.mask().is_none());
    }
}

#[test]
fn jpeg_luma_is_the_grey_of_its_colours() {
    let source = Source::open(&repository().join("samples/rocket.jpg")).unwrap();
    let houghly::Grey::U8(grey) = source.read_colour().unwrap().image().to_grey().unwrap() else { panic!("not 8-bit") };
    assert!(mean_difference(bytes_of(&source.read_grey().unwrap()), &grey) < 0.5);
}

/// Both files hold the level `4 * x + 3 * y`, saved by OpenCV.
#[test]
fn jpegs_with_halved_colour_rows_are_read() {
    let ramp = GrayImage::from_fn(24, 40, |x, y| Luma([(4 * x + 3 * y) as u8]));
    for bytes in [&include_bytes!("data/ramp-440.jpg")[..], include_bytes!("data/ramp-420.jpg")] {
        assert!(mean_difference(bytes_of(&decode(bytes).unwrap()), &ramp) < 1.0);
    }
}

#[test]
fn depth_is_kept() {
    let deep = ImageBuffer::<Luma<u16>, _>::from_raw(2, 1, vec![30000, 30040]).unwrap();
    let deep_colour = ImageBuffer::from_fn(2, 1, |x, y| Rgb([deep[(x, y)][0]; 3]));
    for format in [ImageFormat::Png, ImageFormat::Tiff] {
        for bytes in [encode(deep.clone(), format), encode(deep_colour.clone(), format)] {
            assert_eq!(decode(&bytes).unwrap().into_samples(), Samples::U16(vec![30000, 30040]));
        }
    }
    let float = encode(ImageBuffer::from_pixel(1, 1, Rgb([-2.5f32; 3])), ImageFormat::Tiff);
    let Samples::F32(levels) = decode(&float).unwrap().into_samples() else { panic!("not float") };
    assert!((levels[0] + 2.5).abs() < 1e-5);
}

#[test]
fn transparency_and_a_mask_combine() {
    let with_alpha = |levels: [u8; 4], alpha: [u8; 4]| {
        let pixel = |x: usize| Rgba([levels[x], levels[x], levels[x], alpha[x]]);
        decode(&encode(ImageBuffer::from_fn(4, 1, |x, _| pixel(x as usize)), ImageFormat::Png)).unwrap()
    };
    assert_eq!(with_alpha([9; 4], [255; 4]).visible(), None);
    let mut picture = with_alpha([9; 4], [0, 1, 255, 255]);
    assert_eq!(picture.visible().unwrap(), [0, 255, 255, 255]);
    picture.apply_mask(&with_alpha([1, 1, 0, 1], [255, 255, 255, 0])).unwrap();
    assert_eq!(picture.visible().unwrap(), [0, 255, 0, 0]);

    let other_size = decode(&encode(noise(), ImageFormat::Png)).unwrap();
    assert!(picture.apply_mask(&other_size).unwrap_err().to_string().contains("61x47"));
}

#[test]
fn exif_turns_the_image_upright() {
    fn turned(mut encoder: impl ImageEncoder, prefix: &[u8]) {
        let clockwise = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
        let left_is_white = GrayImage::from_fn(16, 8, |x, _| Luma([if x < 8 { 255 } else { 0 }]));
        encoder.set_exif_metadata([prefix, clockwise].concat()).unwrap();
        left_is_white.write_with_encoder(encoder).unwrap();
    }
    let mut files = [const { Vec::new() }; 5];
    turned(JpegEncoder::new(&mut files[0]), b"");
    turned(PngEncoder::new(&mut files[1]), b"");
    turned(PngEncoder::new(&mut files[2]), b"Exif\0\0");
    turned(WebPEncoder::new_lossless(&mut files[3]), b"");
    turned(WebPEncoder::new_lossless(&mut files[4]), b"Exif\0\0");
    for bytes in files {
        let picture = decode(&bytes).unwrap();
        assert_eq!((picture.width(), picture.height()), (8, 16));
        assert!(mean_difference(bytes_of(&picture), &[[255; 64], [0; 64]].concat()) < 2.0);
    }
}

#[test]
fn the_mask_that_gdal_appends_to_a_jpeg_is_heeded() {
    let jpeg = encode(GrayImage::new(5, 2), ImageFormat::Jpeg);
    let mut bytes = jpeg.clone();
    flate2::read::ZlibEncoder::new(&[0b1111_1110, 0b01][..], Default::default()).read_to_end(&mut bytes).unwrap();
    bytes.extend((jpeg.len() as u32).to_le_bytes());
    assert_eq!(decode(&bytes).unwrap().visible().unwrap(), [0, 255, 255, 255, 255, 255, 255, 255, 255, 0]);
}

#[test]
fn content_decides_the_format() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("really-a-png.jpg");
    fs::write(&path, encode(noise(), ImageFormat::Png)).unwrap();
    assert_eq!(read_grey(&path).unwrap().width(), 61);

    for text in ["", "BMW sales by quarter, in units", "P1020825,12,40"] {
        assert!(matches!(decode(text.as_bytes()), Err(Error::Read { cause: Cause::NotAnImage, .. })));
    }
    assert!(Source::from_stream("endless".as_ref(), io::repeat(0)).is_err());
}

#[test]
fn a_truncated_file_is_an_error_that_names_it() {
    for format in LOSSLESS.into_iter().chain([ImageFormat::Jpeg]) {
        let bytes = encode(noise(), format);
        let whole = decode(&bytes).unwrap();
        for length in (0..bytes.len()).step_by(41) {
            match decode(&bytes[..length]) {
                Ok(picture) => assert!(picture == whole, "{format:?} cut at {length}"),
                Err(error) => assert!(error.to_string().contains("name.dat")),
            }
        }
    }
}

#[test]
fn a_jpeg_with_a_hole_is_an_error_but_padding_is_not() {
    let bytes = encode(noise(), ImageFormat::Jpeg);
    let (first_half, end_marker) = (&bytes[..bytes.len() / 2], &bytes[bytes.len() - 2..]);
    let error = decode(&[first_half, end_marker].concat()).unwrap_err();
    assert!(matches!(error, Error::Read { cause: Cause::Corrupt(_), .. }), "{error}");

    let (first_header, rest) = bytes.split_at(4 + usize::from(bytes[5]));
    let padded = [first_header, &[0; 8], rest, b"trailer"].concat();
    assert!(decode(&padded).unwrap() == decode(&bytes).unwrap());
}

#[test]
fn scrambled_bytes_give_a_picture_or_an_error() {
    let mut random = fastrand::Rng::with_seed(2);
    for format in LOSSLESS.into_iter().chain([ImageFormat::Jpeg]) {
        let whole = encode(noise(), format);
        for _ in 0..100 {
            let mut bytes = whole.clone();
            let reach = if random.bool() { 64 } else { bytes.len() };
            bytes[random.usize(..reach)] = random.u8(..);
            match decode(&bytes) {
                Ok(picture) => assert_eq!(picture.image().width(), picture.width()),
                Err(error) => assert!(error.to_string().contains("name.dat")),
            }
        }
    }
}

#[test]
fn the_size_is_refused_from_the_header() {
    let mut jpeg = encode(noise(), ImageFormat::Jpeg);
    let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
    jpeg[frame + 5..frame + 9].fill(0xf0);
    for bytes in [&jpeg[..], b"P5 60000 60000 255 ", b"P5 0 7 255 "] {
        let error = Source::from_stream("huge".as_ref(), bytes).unwrap_err();
        assert!(matches!(error, Error::Read { cause: Cause::Size(_), .. }), "{error}");
    }
}

#[test]
fn a_band_of_a_colour_image_keeps_the_mask() {
    let pixels = ImageBuffer::from_raw(2, 1, vec![1u8, 2, 3, 255, 4, 5, 6, 0]).unwrap();
    let source = Source::from_stream("a".as_ref(), &encode(DynamicImage::ImageRgba8(pixels), ImageFormat::Png)[..]);
    let green = source.unwrap().select(0, Some(1)).unwrap().read_grey().unwrap();
    assert_eq!((bytes_of(&green), green.visible().unwrap()), (&[2, 5][..], &[255, 0][..]));
}

/// The files of one folder of the optional test data.
fn shared(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(repository().join("../shared/data/formats").join(folder));
    let paths = entries.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| houghly_files::looks_like_image(path)).collect()
}

#[test]
fn shared_files_are_read_whole_or_not_at_all() {
    for path in ["bmp", "exif", "jpeg", "pgm", "png", "webp", "tiff", "geotiff"].map(shared).concat() {
        let bytes = fs::read(&path).unwrap();
        match read_grey(&path) {
            Ok(whole) => {
                for tenths in 1..10 {
                    let cut = decode(&bytes[..bytes.len() * tenths / 10]);
                    assert!(cut.is_err() || cut.unwrap() == whole, "{path:?} cut at {tenths}/10");
                }
            }
            Err(error) => assert!(error.to_string().contains("Group 3"), "{error}"),
        }
    }
}

#[test]
fn shared_orientations_all_show_the_same_view() {
    let pictures: Vec<_> = shared("exif").iter().map(|path| read_grey(path).unwrap()).collect();
    for picture in &pictures {
        assert_eq!((picture.width(), picture.height()), (300, 200));
        assert!(mean_difference(bytes_of(picture), bytes_of(&pictures[0])) < 8.0);
    }
}

#[test]
fn a_gif_in_a_stream_is_an_image_unless_it_moves() {
    let frame = || image::Frame::new(ImageBuffer::from_fn(2, 1, |x, _| Rgba([9, 9, 9, 255 * x as u8])));
    let [still, moving] = [1, 2].map(|count| {
        let mut bytes = Vec::new();
        image::codecs::gif::GifEncoder::new(&mut bytes).encode_frames((0..count).map(|_| frame())).unwrap();
        Media::from_stream("a".as_ref(), Cursor::new(bytes)).unwrap()
    });
    assert!(matches!(still, Media::Image(source) if source.read_grey().unwrap().visible() == Some(&[0, 255])));
    assert!(matches!(moving, Media::Video(_)));
}
