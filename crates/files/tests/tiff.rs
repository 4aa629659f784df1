//! TIFF in its many forms, written here byte by byte, and what damage to any format costs.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs;
use std::io::{Cursor, Seek, SeekFrom, Write};

use houghly_files::{Cause, Error, Georeference, Media, Picture, Samples, Selection, Sheet, Source, with_samples};
use image::{ImageFormat, Rgb, RgbImage};
use tiff::tags::Tag::{self, *};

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

/// A directory: the type and the bytes of each tag, and the chunks.
#[derive(Clone, Default)]
struct Page {
    tags: BTreeMap<u16, (u16, Vec<u8>)>,
    chunks: Vec<Vec<u8>>,
}

impl Page {
    /// Grey, in one strip.
    fn new(width: usize, height: usize, bits: u16, data: &[u8]) -> Self {
        let page = Self { chunks: vec![data.into()], ..Self::default() };
        let page = page.longs(ImageWidth, [width]).longs(ImageLength, [height]);
        page.with(BitsPerSample, &[bits]).with(PhotometricInterpretation, &[1])
    }

    fn tag(mut self, tag: Tag, kind: u16, bytes: Vec<u8>) -> Self {
        self.tags.insert(tag.to_u16(), (kind, bytes));
        self
    }

    fn with(self, tag: Tag, values: &[u16]) -> Self {
        self.tag(tag, 3, values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    fn longs(self, tag: Tag, values: impl IntoIterator<Item = usize>) -> Self {
        self.tag(tag, 4, values.into_iter().flat_map(|value| (value as u32).to_le_bytes()).collect())
    }

    fn no_data(self, text: &str) -> Self {
        self.tag(GdalNodata, 2, format!("{text}\0").into())
    }

    fn colour(self, photometric: u16, bands: u16) -> Self {
        self.with(PhotometricInterpretation, &[photometric]).with(SamplesPerPixel, &[bands])
    }

    fn source(self) -> Source {
        open(&file(&[self])).unwrap()
    }

    fn read(self) -> Picture {
        self.source().read_colour().unwrap()
    }
}

/// The chunks of each page, then its long values, then its directory.
fn file(pages: &[Page]) -> Vec<u8> {
    let (mut bytes, mut link) = (b"II*\0\0\0\0\0".to_vec(), 4);
    let append = |bytes: &mut Vec<u8>, data: &[u8]| {
        bytes.extend(data);
        if data.is_empty() { 0 } else { bytes.len() - data.len() }
    };
    for page in pages {
        let is_tiled = page.tags.contains_key(&TileWidth.to_u16());
        let (offsets, lengths) = if is_tiled { (TileOffsets, TileByteCounts) } else { (StripOffsets, StripByteCounts) };
        let placed = page.clone().longs(offsets, page.chunks.iter().map(|chunk| append(&mut bytes, chunk)));
        let mut tags = placed.longs(lengths, page.chunks.iter().map(Vec::len)).tags;
        tags.extend(page.tags.clone());
        let mut directory = (tags.len() as u16).to_le_bytes().to_vec();
        for (tag, (kind, mut value)) in tags {
            let count = value.len() / [1, 1, 2, 4, 8][usize::from(kind.min(5)) - 1];
            if value.len() > 4 {
                value = (append(&mut bytes, &value) as u32).to_le_bytes().into();
            }
            value.resize(4, 0);
            directory
                .extend([&tag.to_le_bytes()[..], &kind.to_le_bytes(), &(count as u32).to_le_bytes(), &value].concat());
        }
        let start = append(&mut bytes, &directory) as u32;
        bytes[link..link + 4].copy_from_slice(&start.to_le_bytes());
        link = append(&mut bytes, &[0; 4]);
    }
    bytes
}

fn open(bytes: &[u8]) -> Result<Source, Error> {
    Source::from_stream("name.dat".as_ref(), bytes)
}

fn levels(picture: &Picture) -> Vec<f64> {
    with_samples!(picture.samples(), samples => samples.iter().map(|&level| num_traits::cast(level).unwrap()).collect())
}

fn bytes<T: bytemuck::Pod>(samples: &[T]) -> &[u8] {
    bytemuck::cast_slice(samples)
}

const CODECS: [u16; 5] = [1, 5, 8, 32773, 50000];

fn compress(codec: u16, data: &[u8]) -> Vec<u8> {
    match codec {
        5 => weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8).encode(data).unwrap(),
        8 => {
            let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(data).unwrap();
            encoder.finish().unwrap()
        }
        32773 => data.chunks(100).flat_map(|run| [&[128, run.len() as u8 - 1], run].concat()).collect(),
        50000 => ruzstd::encoding::compress_to_vec(data, ruzstd::encoding::CompressionLevel::Fastest),
        _ => data.into(),
    }
}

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

/// One directory for planes of 3x2 pixels, and then `levels`, as ImageJ lays a stack out.
fn stack(page: impl Fn(Page) -> Page, levels: &[u8]) -> Vec<u8> {
    let page = page(Page::new(3, 2, 8, &[]).with(RowsPerStrip, &[1]).longs(StripByteCounts, [3, 3]));
    let header = |start| file(&[page.clone().longs(StripOffsets, [start, start + 3])]);
    [header(header(0).len()), levels.into()].concat()
}

fn described(text: &str) -> impl Fn(Page) -> Page {
    move |page| page.tag(ImageDescription, 2, format!("{text}\0").into())
}

const IMAGEJ: &str = "ImageJ=1.54f\nimages=4\nslices=4\n";

#[test]
fn every_plane_of_a_stack_with_one_directory_is_a_page() {
    let all: Vec<u8> = (0..24).collect();
    for bytes in [
        stack(described(IMAGEJ), &all),
        stack(described(r#"{"shape": [2, 2, 2, 3], "truncated": true}"#), &all),
        stack(|page| page.tag(Unknown(33629), 5, vec![1; 4 * 8]), &all),
    ] {
        let source = open(&bytes).unwrap();
        let planes =
            (0..source.pages()).flat_map(|page| levels(&source.select(page, None).unwrap().read_grey().unwrap()));
        assert!(planes.eq((0..24).map(f64::from)));
        let sheet = source.sheet(&Selection { page: 3, ..Selection::default() }).unwrap();
        assert_eq!(levels(&sheet.read_window(1, 1, 2, 1).unwrap()), [22.0, 23.0]);
        for missing in [1, 15] {
            assert!(open(&bytes[..bytes.len() - missing]).unwrap_err().to_string().contains("for the 4 planes"));
        }
    }
}

#[test]
fn a_description_that_was_copied_from_a_stack_adds_no_pages() {
    let plane = described(IMAGEJ)(Page::new(3, 2, 8, &[7; 6]));
    let packed = Page { chunks: vec![compress(8, &[7; 6])], ..plane.clone() }.with(Compression, &[8]);
    assert_eq!(open(&stack(described(IMAGEJ), &[7; 6])).unwrap().pages(), 1);
    assert_eq!(open(&file(&vec![plane.clone(); 4])).unwrap().pages(), 4);
    assert_eq!([plane, packed].map(|page| page.source().pages()), [1, 1]);
}

/// A thumbnail, and below it a directory that is not in the chain.
fn under_a_thumbnail(image: Page) -> Vec<u8> {
    let thumbnail = |child| Page::new(1, 1, 8, &[9]).longs(NewSubfileType, [1]).longs(SubIfd, [child]);
    let start_of = |bytes: &[u8]| u32::from_le_bytes(bytes[4..8].try_into().unwrap()) as usize;
    let alone = file(std::slice::from_ref(&image));
    let mut bytes = file(&[image, thumbnail(start_of(&alone))]);
    let link = alone.len() - 4..alone.len();
    bytes.copy_within(link.clone(), 4);
    bytes[link].fill(0);
    bytes
}

#[test]
fn a_thumbnail_is_not_the_image() {
    let image = Page::new(2, 1, 8, &[1, 2]);
    let source = open(&under_a_thumbnail(image.clone())).unwrap();
    assert_eq!((source.pages(), levels(&source.read_grey().unwrap())), (1, vec![1.0, 2.0]));

    for opened in [
        open(&under_a_thumbnail(image.clone().colour(32803, 1).with(Compression, &[34713]))),
        open(&file(&[image.clone().tag(Unknown(50706), 1, vec![1, 4, 0, 0])])),
        Source::from_stream("a.IIQ".as_ref(), &file(&[image])[..]),
    ] {
        assert!(opened.unwrap_err().to_string().contains("camera raw"));
    }
}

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
