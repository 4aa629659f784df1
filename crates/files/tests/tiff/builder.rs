//! Writes a TIFF byte by byte.

use std::collections::BTreeMap;
use std::io::Write;

use houghly_files::{Error, Picture, Source, with_samples};
use tiff::tags::Tag::{self, *};

/// A directory: the type and the bytes of each tag, and the chunks.
#[derive(Clone, Default)]
pub struct Page {
    pub tags: BTreeMap<u16, (u16, Vec<u8>)>,
    pub chunks: Vec<Vec<u8>>,
}

impl Page {
    /// Grey, in one strip.
    pub fn new(width: usize, height: usize, bits: u16, data: &[u8]) -> Self {
        let page = Self { chunks: vec![data.into()], ..Self::default() };
        let page = page.longs(ImageWidth, [width]).longs(ImageLength, [height]);
        page.with(BitsPerSample, &[bits]).with(PhotometricInterpretation, &[1])
    }

    pub fn tag(mut self, tag: Tag, kind: u16, bytes: Vec<u8>) -> Self {
        self.tags.insert(tag.to_u16(), (kind, bytes));
        self
    }

    pub fn with(self, tag: Tag, values: &[u16]) -> Self {
        self.tag(tag, 3, values.iter().flat_map(|value| value.to_le_bytes()).collect())
    }

    pub fn longs(self, tag: Tag, values: impl IntoIterator<Item = usize>) -> Self {
        self.tag(tag, 4, values.into_iter().flat_map(|value| (value as u32).to_le_bytes()).collect())
    }

    pub fn no_data(self, text: &str) -> Self {
        self.tag(GdalNodata, 2, format!("{text}\0").into())
    }

    pub fn colour(self, photometric: u16, bands: u16) -> Self {
        self.with(PhotometricInterpretation, &[photometric]).with(SamplesPerPixel, &[bands])
    }

    pub fn source(self) -> Source {
        open(&file(&[self])).unwrap()
    }

    pub fn read(self) -> Picture {
        self.source().read_colour().unwrap()
    }
}

/// The chunks of each page, then its long values, then its directory.
pub fn file(pages: &[Page]) -> Vec<u8> {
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

pub fn open(bytes: &[u8]) -> Result<Source, Error> {
    Source::from_stream("name.dat".as_ref(), bytes)
}

pub fn levels(picture: &Picture) -> Vec<f64> {
    with_samples!(picture.samples(), samples => samples.iter().map(|&level| num_traits::cast(level).unwrap()).collect())
}

pub fn bytes<T: bytemuck::Pod>(samples: &[T]) -> &[u8] {
    bytemuck::cast_slice(samples)
}

pub fn compress(codec: u16, data: &[u8]) -> Vec<u8> {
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
