//! Edge maps, and where they are written.

use std::{
    marker::PhantomData,
    mem::MaybeUninit,
    ops::{Deref, DerefMut},
    slice, vec,
};

use crate::{
    Error, Image, Layout, Memory, Result, SampleType,
    allocate::{self, fallible},
    error::require,
};

/// An edge map in host memory. It dereferences to its packed rows of 0 and 255.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EdgeMap {
    bytes: Vec<u8>,
    width: usize,
    height: usize,
}

impl EdgeMap {
    /// A map with no edges, to be filled through [`as_map_mut`](Self::as_map_mut).
    ///
    /// # Errors
    /// If [`Layout::check`] refuses the size, or there is too little memory.
    pub fn new(width: usize, height: usize) -> Result<Self> {
        Layout::packed(width, height, 1, SampleType::U8).check()?;
        let bytes = fallible(|| Ok::<_, Error>(allocate::zeroed(width * height)))?;
        Ok(Self { bytes, width, height })
    }

    /// Columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// The map as an input, such as that of [`Scene::from_edges`](crate::Scene::from_edges).
    pub fn view(&self) -> Image<'_> {
        Image::new(&self.bytes, self.width, self.height, 1).expect("a checked size")
    }

    /// The map as the destination of another call.
    pub fn as_map_mut(&mut self) -> MapMut<'_> {
        MapMut::new(&mut self.bytes, self.width, self.height).expect("a checked size")
    }
}

impl Deref for EdgeMap {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl DerefMut for EdgeMap {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }
}

impl AsRef<[u8]> for EdgeMap {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl From<EdgeMap> for Vec<u8> {
    fn from(map: EdgeMap) -> Self {
        map.bytes
    }
}

impl IntoIterator for EdgeMap {
    type Item = u8;
    type IntoIter = vec::IntoIter<u8>;

    fn into_iter(self) -> Self::IntoIter {
        self.bytes.into_iter()
    }
}

impl<'a> IntoIterator for &'a EdgeMap {
    type Item = &'a u8;
    type IntoIter = slice::Iter<'a, u8>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl PartialEq<Vec<u8>> for EdgeMap {
    fn eq(&self, bytes: &Vec<u8>) -> bool {
        self.bytes == *bytes
    }
}

impl PartialEq<EdgeMap> for Vec<u8> {
    fn eq(&self, map: &EdgeMap) -> bool {
        *self == map.bytes
    }
}

/// The destination of an edge map: a byte to a pixel, in host or GPU memory.
#[derive(Debug)]
pub struct MapMut<'a> {
    pub(crate) first: usize,
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) row_stride: usize,
    pub(crate) memory: Memory,
    /// Whether a call may return before it is written.
    pub(crate) is_asynchronous: bool,
    bytes: PhantomData<&'a mut [u8]>,
}

impl<'a> MapMut<'a> {
    /// Packed rows.
    pub fn new(bytes: &'a mut [u8], width: usize, height: usize) -> Result<Self> {
        let fits = Some(bytes.len()) == width.checked_mul(height);
        require!(fits, "out", "it has {} bytes, but the map is {width} x {height}", bytes.len());
        // SAFETY: the slice holds exactly these rows, and is borrowed for `'a`.
        unsafe { Self::from_raw(bytes.as_mut_ptr(), width, height, width, Memory::Host) }
    }

    /// Rows `row_stride` bytes apart, in any memory. They need not be initialised.
    ///
    /// # Safety
    /// The rows must be writable in `memory` for `'a`, and nothing else may use them during a call.
    /// The one exception is the image or mask of the same job, if that too was made with
    /// [`Image::from_raw`](crate::Image::from_raw): it is read in full before the first write.
    pub unsafe fn from_raw(
        first: *mut u8,
        width: usize,
        height: usize,
        row_stride: usize,
        memory: Memory,
    ) -> Result<Self> {
        Layout::packed(width, height, 1, SampleType::U8).check()?;
        require!(row_stride >= width || height == 1, "out", "its rows overlap");
        Ok(Self {
            first: first as usize,
            width,
            height,
            row_stride: row_stride.max(width),
            memory,
            is_asynchronous: false,
            bytes: PhantomData,
        })
    }

    /// Lets a call return as soon as its work is queued, if this map is in GPU memory. Later work on the map's stream
    /// finds it complete, and [`Engine::wait_for`](crate::Engine::wait_for) waits for it.
    ///
    /// # Safety
    /// Until the stream has done that work, the map and the job's image and mask in GPU memory must stay allocated, and
    /// only work that is ordered after it may change them.
    pub unsafe fn without_waiting(self) -> Self {
        Self { is_asynchronous: self.memory != Memory::Host, ..self }
    }

    /// # Safety
    /// Only one of the two may be written from now on.
    pub(crate) unsafe fn alias(&self) -> Self {
        Self { ..*self }
    }

    pub(crate) fn check_size(&self, [width, height]: [u32; 2]) -> Result<()> {
        let fits = [self.width, self.height] == [width as usize, height as usize];
        require!(fits, "out", "it is {} x {}, but the image is {width} x {height}", self.width, self.height);
        Ok(())
    }

    /// A map in host memory, `rows` rows at a time.
    pub(crate) fn bands(&mut self, rows: usize) -> impl ExactSizeIterator<Item = MapMut<'_>> {
        (0..self.height).step_by(rows).map(move |top| MapMut {
            first: self.first + top * self.row_stride,
            height: rows.min(self.height - top),
            ..*self
        })
    }

    pub(crate) fn row(&mut self, y: usize) -> &mut [MaybeUninit<u8>] {
        assert!(y < self.height && self.memory == Memory::Host);
        // SAFETY: this is one of the rows that `from_raw`'s caller vouches for, borrowed through `self`.
        unsafe { slice::from_raw_parts_mut((self.first + y * self.row_stride) as *mut _, self.width) }
    }
}
