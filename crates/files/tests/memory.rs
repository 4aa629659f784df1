//! Reading with too little memory is an error, wherever the memory runs out.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::{fs, ptr};

use houghly_files::{Cloud, CloudOptions, Error, Selection};
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder, Rgba, RgbaImage};

const SIDE: u32 = 600;
const LARGE_BYTES: usize = (SIDE * SIDE) as usize;

// How many more large requests are granted. After those, all are refused.
thread_local!(static GRANTS: Cell<usize> = const { Cell::new(usize::MAX) });

struct Rationed;

// SAFETY: a request fails, or goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Rationed {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() >= LARGE_BYTES && GRANTS.replace(GRANTS.get().saturating_sub(1)) == 0 {
            return ptr::null_mut();
        }
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the memory came from `System`.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Rationed = Rationed;

/// Refuses each large request in turn from the `first`, until `read` needs no more.
fn refusals<T>(first: usize, read: impl Fn() -> Result<T, Error>) -> usize {
    let fails = |&grants: &usize| {
        GRANTS.set(grants);
        let outcome = read();
        GRANTS.set(usize::MAX);
        outcome.inspect_err(|error| assert!(error.is_out_of_memory(), "{error}")).is_err()
    };
    (first..).take_while(fails).count()
}

#[test]
fn a_turned_and_transparent_image() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.png");
    let image = RgbaImage::from_fn(SIDE, SIDE, |x, _| Rgba([1, 2, 3, x as u8]));
    let mut encoder = PngEncoder::new(fs::File::create(&path).unwrap());
    let quarter_turn = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
    encoder.set_exif_metadata(quarter_turn.into()).unwrap();
    encoder.write_image(&image, SIDE, SIDE, ExtendedColorType::Rgba8).unwrap();
    // The decoder allocates the pixels itself, after a trial of the same size.
    let after_decoding = 2;
    for (band, colour) in [(None, false), (None, true), (Some(1), false)] {
        let selection = Selection { page: 0, band, colour };
        assert!(refusals(after_decoding, || houghly_files::read(&path, &selection)) >= 4);
    }
}

#[test]
fn a_text_cloud() {
    let text = "1 2 3\n".repeat(40_000);
    assert!(refusals(0, || Cloud::read_from("a".as_ref(), text.as_bytes(), &CloudOptions::default())) >= 2);
}
