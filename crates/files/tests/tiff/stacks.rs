//! Which directories and planes of a file are its images.

use houghly_files::{Selection, Source};
use tiff::tags::Tag::*;

use crate::builder::*;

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
