//! TIFF in its many forms, written here byte by byte, and what damage to any format costs.

mod builder;
mod sidecars;
mod stacks;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fs;
use std::io::{Cursor, Seek, SeekFrom, Write};

use houghly_files::{Cause, Error, Samples, Selection, Sheet};
use image::{ImageFormat, Rgb, RgbImage};
use tiff::tags::Tag::*;

use crate::builder::*;

thread_local!(static LARGEST_REQUEST: Cell<usize> = const { Cell::new(0) });

struct Watched;

// SAFETY: every request goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_REQUEST.set(LARGEST_REQUEST.get().max(layout.size()));
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watched = Watched;

/// What `work` gives, and the most memory that it asked for at once.
fn watched<T>(work: impl FnOnce() -> T) -> (T, usize) {
    LARGEST_REQUEST.set(0);
    (work(), LARGEST_REQUEST.get())
}

const CODECS: [u16; 5] = [1, 5, 8, 32773, 50000];

fn level(x: usize, y: usize, band: usize) -> u16 {
    ((x * 7919) ^ (y * 613) ^ (band * 20011)) as u16
}

/// Three bands of [`level`], in tiles or strips, with a predictor where the codec has one.
fn survey([width, height]: [usize; 2], tile: Option<usize>, is_planar: bool, codec: u16) -> Page {
    let ([columns, rows], predicts) = (tile.map_or([width, 7], |side| [side; 2]), matches!(codec, 5 | 8 | 50000));
    let page = Page::new(width, height, 16, &[]).colour(2, 3).with(Compression, &[codec]).with(Predictor, &[2]);
    let mut page = match tile {
        Some(side) => page.longs(TileWidth, [side]).longs(TileLength, [side]),
        None => page.longs(RowsPerStrip, [rows]),
    };
    page.chunks.clear();
    for bands in [0, 1, 2].chunks(if is_planar { 1 } else { 3 }) {
        for (top, left) in (0..height).step_by(rows).flat_map(|y| (0..width).step_by(columns).map(move |x| (y, x))) {
            let before = |x, y, band| if predicts && x > left { level(x - 1, y, band) } else { 0 };
            let pixels = (top..top + rows).flat_map(|y| (left..left + columns).map(move |x| (x, y)));
            let stored = |(x, y)| bands.iter().map(move |&band| level(x, y, band).wrapping_sub(before(x, y, band)));
            page.chunks.push(compress(codec, bytes(&pixels.flat_map(stored).collect::<Vec<_>>())));
        }
    }
    page.with(PlanarConfiguration, &[1 + u16::from(is_planar)])
}

#[test]
fn any_window_of_any_layout_holds_the_pixels_that_were_written() {
    let mut random = fastrand::Rng::with_seed(1);
    for (codec, tile, is_planar) in CODECS.iter().flat_map(|&codec| {
        [(None, false), (None, true), (Some(16), false), (Some(16), true)].map(|(tile, planar)| (codec, tile, planar))
    }) {
        let source = survey([53, 37], tile, is_planar, codec).source();
        for _ in 0..20 {
            let (left, top, band) = (random.usize(..53), random.usize(..37), random.bool().then(|| random.usize(..3)));
            let (width, height) = (random.usize(1..=53 - left), random.usize(1..=37 - top));
            let sheet = source.sheet(&Selection { page: 0, band, colour: true }).unwrap();
            let pixels = (top..top + height).flat_map(|y| (left..left + width).map(move |x| (x, y)));
            let bands = band.map_or(0..=2, |band| band..=band);
            let expected = pixels.flat_map(|(x, y)| bands.clone().map(move |band| level(x, y, band))).collect();
            let window = sheet.read_window(left, top, width, height).unwrap();
            assert!(window.into_samples() == Samples::U16(expected), "{codec} {tile:?} {is_planar}");
        }
    }
    let [on_threads, plain] = [5, 1].map(|codec| survey([500, 400], Some(64), false, codec).read());
    assert!(on_threads == plain);
}

#[test]
fn every_depth_keeps_its_levels() {
    let read =
        |format, bits, data: &[u8]| Page::new(2, 1, bits, data).with(SampleFormat, &[format]).read().into_samples();
    assert_eq!(read(1, 1, &[0b0100_0000]), Samples::U8(vec![0, 255]));
    assert_eq!(read(1, 2, &[0b0110_0000]), Samples::U8(vec![85, 170]));
    assert_eq!(read(1, 4, &[0x1f]), Samples::U8(vec![17, 255]));
    assert_eq!(read(1, 12, &[0x12, 0x3f, 0xed]), Samples::U16(vec![0x123, 0xfed]));
    assert_eq!(read(2, 12, &[0x12, 0x3f, 0xfe]), Samples::I16(vec![0x123, -2]));
    assert!(open(&file(&[Page::new(1, 1, 24, &[1, 2, 3])])).unwrap_err().to_string().contains("24-bit"));
    assert_eq!(read(1, 32, bytes(&[1, u32::MAX])), Samples::U32(vec![1, u32::MAX]));
    assert_eq!(read(2, 8, &[1, 255]), Samples::I8(vec![1, -1]));
    assert_eq!(read(2, 64, bytes(&[1, i64::MIN])), Samples::I64(vec![1, i64::MIN]));
    assert_eq!(read(3, 16, bytes(&[0x3c00u16, 0xc100])), Samples::F32(vec![1.0, -2.5]));
    assert_eq!(read(3, 64, bytes(&[0.1, 1e300])), Samples::F64(vec![0.1, 1e300]));

    // The bytes of 1 and -2.5 by significance are 3f c0, 80 20, 0 0 and 0 0.
    let predicted = Page::new(2, 1, 32, &compress(8, &[0x3f, 0x81, 0xc0, 0xa0, 0xe0, 0, 0, 0]));
    let predicted = predicted.with(SampleFormat, &[3]).with(Compression, &[8]).with(Predictor, &[3]);
    assert_eq!(levels(&predicted.read()), [1.0, -2.5]);
    assert_eq!(levels(&Page::new(3, 1, 8, &[254, 9]).with(Compression, &[32773]).read()), [9.0; 3]);
}

#[test]
fn every_colour_model_becomes_grey_or_rgb() {
    assert_eq!(levels(&Page::new(2, 1, 16, bytes(&[0u16, 65000])).colour(0, 1).read()), [65535.0, 535.0]);
    assert_eq!(levels(&Page::new(1, 1, 8, &[255, 0, 51, 51]).colour(5, 4).read()), [0.0, 204.0, 163.0]);
    let palette = |map: [u16; 6]| Page::new(2, 1, 1, &[0x80]).colour(3, 1).with(ColorMap, &map).read().into_samples();
    assert_eq!(palette([257, 514, 0, 0, 0, 65535]), Samples::U8(vec![2, 0, 255, 1, 0, 0]));
    assert_eq!(palette([300, 301, 0, 0, 0, 0]), Samples::U16(vec![301, 0, 0, 300, 0, 0]));
    let ycbcr = Page::new(4, 1, 8, &[10, 20, 128, 128, 76, 76, 85, 255]).colour(6, 3).with(ChromaSubsampling, &[2, 1]);
    assert_eq!(ycbcr.read().into_samples(), Samples::U8([[10; 3], [20; 3], [254, 0, 0], [254, 0, 0]].concat()));
    let found = levels(&jpeg_page().read());
    assert!(found.iter().zip(&*ramp()).all(|(found, &level)| (found - f64::from(level)).abs() < 6.0));
}

fn ramp() -> RgbImage {
    RgbImage::from_fn(40, 24, |x, y| Rgb([4 * x as u8, 100, 5 * y as u8]))
}

fn encoded(format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    ramp().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

fn jpeg_page() -> Page {
    Page::new(40, 24, 8, &encoded(ImageFormat::Jpeg)).colour(6, 3).with(Compression, &[7])
}

fn is_ink(x: usize, y: usize) -> bool {
    (x + y) % 11 < 4
}

fn fax_page() -> Page {
    let mut encoder = fax::encoder::Encoder::new(fax::VecWriter::new());
    for y in 0..9 {
        let row = (0..29).map(|x| if is_ink(x, y) { fax::Color::Black } else { fax::Color::White });
        encoder.encode_line(row, 29).unwrap();
    }
    Page::new(29, 9, 1, &encoder.finish().unwrap().finish()).colour(0, 1).with(Compression, &[4])
}

#[test]
fn a_fax_is_read_in_either_bit_order() {
    let mut reversed = fax_page().with(FillOrder, &[2]);
    reversed.chunks[0].iter_mut().for_each(|byte| *byte = byte.reverse_bits());
    let expected = Samples::U8((0..29 * 9).map(|index| if is_ink(index % 29, index / 29) { 0 } else { 255 }).collect());
    assert_eq!([fax_page(), reversed].map(|page| page.read().into_samples()), [expected.clone(), expected]);

    let refusal = open(&file(&[fax_page().with(Compression, &[3])])).unwrap_err();
    assert!(refusal.to_string().contains("Group 3 fax"), "{refusal}");
}

#[test]
fn missing_pixels_are_the_mask() {
    let float = |levels: [f32; 3]| Page::new(3, 1, 32, bytes(&levels)).with(SampleFormat, &[3]);
    for page in [
        Page::new(3, 1, 8, &[5, 9, 5, 0, 5, 255]).colour(1, 2).with(ExtraSamples, &[2]),
        Page::new(3, 1, 16, bytes(&[0i16, -9999, 7])).with(SampleFormat, &[2]).no_data("-9999"),
        Page::new(3, 1, 8, &[255, 0, 0, 0, 0, 0, 1, 2, 3]).colour(2, 3).no_data("0"),
        float([0.0, f32::NAN, 1.0]).no_data("nan"),
        float([0.0, f32::MIN, 1.0]).no_data("-3.40282e+38"),
    ] {
        assert_eq!(page.read().visible().unwrap(), [255, 0, 255]);
    }
    assert_eq!(Page::new(1, 1, 8, &[0]).no_data("-9999").read().visible(), None);
    assert_eq!(Page::new(1, 1, 8, &[1, 2, 3, 0]).colour(2, 4).with(ExtraSamples, &[0]).read().visible(), None);
    let sparse = Page { chunks: vec![vec![1], vec![]], ..Page::new(1, 2, 8, &[]) }.longs(RowsPerStrip, [1]);
    assert_eq!(sparse.no_data("7").read().visible().unwrap(), [255, 0]);
    let premultiplied = Page::new(2, 1, 8, &[200, 255, 40, 51]).colour(1, 2).with(ExtraSamples, &[1]);
    assert_eq!(levels(&premultiplied.read()), [200.0; 2]);
}

#[test]
fn pages_pass_over_overviews_and_take_their_masks() {
    let mask = Page::new(2, 1, 1, &[0x40]).colour(4, 1).longs(NewSubfileType, [4]);
    let overview = Page::new(1, 1, 8, &[9]).longs(NewSubfileType, [1]);
    let stack = Page::new(1, 1, 8, &[255, 0, 0, 4, 5]).colour(1, 5);
    let source = open(&file(&[Page::new(2, 1, 8, &[1, 2]), overview, mask, stack])).unwrap();
    assert_eq!(source.pages(), 2);
    assert_eq!(source.read_grey().unwrap().visible().unwrap(), [0, 255]);
    let read = |page, band| source.select(page, band)?.read_grey();
    assert_eq!([None, Some(4)].map(|band| levels(&read(1, band).unwrap())), [[76.0], [5.0]]);
    assert!(read(2, None).unwrap_err().to_string().contains("no page 2, only pages 0 to 1"));
    assert!(read(0, Some(1)).unwrap_err().to_string().contains("no band 1"));
}

#[test]
fn windows_are_upright_in_every_orientation() {
    for orientation in 1..=8 {
        let stored = image::GrayImage::from_fn(5, 3, |x, y| image::Luma([(5 * y + x) as u8]));
        let page = Page::new(5, 3, 8, &stored).with(Orientation, &[orientation.into()]).no_data("7");
        let mut upright = image::DynamicImage::from(stored);
        upright.apply_orientation(image::metadata::Orientation::from_exif(orientation).unwrap());
        let expected = upright.crop_imm(1, 0, 2, 2).into_bytes();
        let source = page.source();
        for sheet in [source.sheet(&Selection::default()).unwrap(), source.read_grey().unwrap().into()] {
            assert_eq!(sheet.size(), (upright.width() as usize, upright.height() as usize));
            let window = sheet.read_window(1, 0, 2, 2).unwrap();
            let hidden = window.visible().and_then(|visible| visible.iter().position(|&visible| visible == 0));
            assert_eq!(hidden, expected.iter().position(|&level| level == 7));
            assert_eq!(window.into_samples(), Samples::U8(expected.clone()));
            assert!(sheet.read_window(4, 0, 2, 1).is_err() && sheet.read_window(0, 0, 0, 1).is_err());
        }
    }
}

#[test]
fn geographic_tags_come_as_they_are() {
    let page = Page::new(2, 1, 8, &[1, 2]).with(Orientation, &[6]);
    assert_eq!(page.clone().source().geo_tags(), None);
    let page =
        page.tag(ModelPixelScaleTag, 12, bytes(&[0.5, 0.25, 0.0]).into()).with(GeoKeyDirectoryTag, &[1, 1, 0, 0]);
    let source = page.tag(GeoAsciiParamsTag, 2, b"R\xe9seau|\0".into()).source();
    let tags = source.geo_tags().unwrap();
    assert_eq!((&tags.pixel_scale[..], &tags.key_directory[..]), (&[0.5, 0.25, 0.0][..], &[1, 1, 0, 0][..]));
    assert_eq!((tags.ascii.as_str(), source.size()), ("R?seau|", (2, 1)));
}

/// The file is one hole with two bytes at its end, so it takes no room on the disk.
#[cfg(unix)]
#[test]
fn a_window_of_one_enormous_strip_takes_little_memory() {
    const SIDE: usize = 50_000;
    let header = Page::new(SIDE, SIDE, 8, &[]).longs(StripOffsets, [4096]).longs(StripByteCounts, [SIDE * SIDE]);
    let mut raster = tempfile::NamedTempFile::new().unwrap();
    raster.write_all(&file(&[header])).unwrap();
    raster.seek(SeekFrom::Start((4096 + SIDE * SIDE - 2) as u64)).unwrap();
    raster.write_all(&[3, 4]).unwrap();
    let (corner, bytes) = watched(|| {
        Sheet::open(raster.path(), &Selection::default())
            .unwrap()
            .read_window(SIDE - 100, SIDE - 100, 100, 100)
            .unwrap()
    });
    assert_eq!(levels(&corner)[9997..], [0.0, 3.0, 4.0]);
    assert!(bytes < 100_000, "{bytes}");
    assert!(matches!(houghly_files::read_grey(raster.path()), Err(Error::Read { cause: Cause::Size(_), .. })));
}

#[test]
fn a_header_that_claims_too_much_is_refused_before_decoding() {
    let mut claims = vec![b"P6 40000 40000 65535 ".to_vec()];
    for side in [40_000, 4_000_000_000] {
        claims.extend(CODECS.map(|codec| file(&[Page::new(side, side, 8, &[1; 99]).with(Compression, &[codec])])));
    }
    let mut gif = encoded(ImageFormat::Gif);
    gif[6..10].fill(0x90);
    let mut bmp = encoded(ImageFormat::Bmp);
    (bmp[19], bmp[23]) = (0x90, 0x90);
    for claim in claims.into_iter().chain([gif, bmp]) {
        let (outcome, bytes) = watched(|| open(&claim));
        assert!(outcome.is_err() && bytes < 1 << 20, "{outcome:?} took {bytes}");
    }
}

#[test]
fn a_loop_of_pages_and_a_wrong_checksum_are_errors() {
    let mut looped = file(&[Page::new(1, 1, 8, &[1])]);
    let link = looped.len() - 4;
    looped.copy_within(4..8, link);
    assert!(open(&looped).is_err());

    let mut page = survey([20, 20], Some(16), false, 8);
    *page.chunks[3].last_mut().unwrap() ^= 1;
    assert!(matches!(page.source().read_grey(), Err(Error::Read { cause: Cause::Corrupt(_), .. })));
}

#[test]
fn damage_to_any_format_causes_no_panic_and_no_huge_allocation() {
    use ImageFormat::{Bmp, Gif, Jpeg, Png, Pnm, WebP};
    let surveys = CODECS.map(|codec| survey([21, 19], (codec % 2 == 0).then_some(16), codec > 5, codec));
    let mut files: Vec<_> = surveys.into_iter().chain([fax_page(), jpeg_page()]).map(|page| file(&[page])).collect();
    files.extend([Bmp, Gif, Jpeg, Png, Pnm, WebP].map(encoded));
    for folder in ["tiff", "geotiff"] {
        let shared = fs::read_dir(format!("{}/../../../shared/data/formats/{folder}", env!("CARGO_MANIFEST_DIR")));
        let contents = shared.into_iter().flatten().map(|entry| fs::read(entry.unwrap().path()).unwrap());
        files.extend(contents.filter(|content| content.len() < 25_000 && open(content).is_ok()));
    }
    let mut random = fastrand::Rng::with_seed(2);
    for (index, whole) in files.iter().enumerate() {
        let read = |bytes: &[u8]| open(bytes)?.read_colour();
        let intact = read(whole).unwrap();
        for _ in 0..if whole.len() < 5000 { 100 } else { 10 } {
            let length = random.usize(..whole.len());
            assert!(!read(&whole[..length]).is_ok_and(|cut| cut != intact), "file {index} cut at {length}");

            let (mut bytes, near) = (whole.clone(), whole.len().min(200));
            let place = [random.usize(..near), whole.len() - 1 - random.usize(..near), length][random.usize(..3)];
            bytes[place] = random.u8(..);
            let (outcome, request) = watched(|| read(&bytes).map(|picture| picture.image().width()));
            let has_panicked = outcome.is_err_and(|error| error.to_string().contains("gave up"));
            assert!(!has_panicked && request <= 1 << 28, "file {index}, byte {place}: {request} bytes");
        }
    }
}

#[test]
fn each_band_may_have_a_mask() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.tif");
    fs::write(&path, file(&[Page::new(3, 1, 8, &[5; 9]).colour(2, 3)])).unwrap();
    let mask = Page::new(3, 1, 8, &[0, 1, 1, 1, 1, 0, 1, 1, 1]).colour(1, 3);
    fs::write(path.with_added_extension("msk"), file(&[mask])).unwrap();
    let read = |band| houghly_files::read(&path, &Selection { band, ..Selection::default() }).unwrap();
    assert_eq!(read(None).visible().unwrap(), [0, 0, 255]);
    assert_eq!(read(Some(2)).visible().unwrap(), [255, 0, 255]);
}
