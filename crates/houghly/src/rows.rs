//! What tables, arrays and overlays know of a result.

/// Points `[x, y]` joined by straight strokes, with pixel centres at integers.
pub type Polyline = Vec<[f64; 2]>;

/// Enough for a radius of 40 million pixels, which is more than any raster has on a side.
const MAX_RING_CORNERS: usize = 1 << 16;

/// The value of one field.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Signed(i64),
    Unsigned(u64),
    Number(f64),
    Name(&'static str),
    List(Vec<Cell>),
}

/// The type of a field, or of its items.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    F64,
    I32,
    I64,
    U64,
    Name { max_len: usize },
}

/// How a field lies in its struct.
#[derive(Clone, Debug)]
pub struct FieldLayout {
    pub offset: usize,
    pub scalar: Scalar,
    /// Empty unless it is an array.
    pub shape: Vec<usize>,
}

impl FieldLayout {
    pub(crate) fn new<R, T: FieldType>(offset: usize, _field: fn(&R) -> &T) -> Self {
        Self { offset, scalar: T::SCALAR, shape: T::shape() }
    }
}

/// A type that a field may have.
pub(crate) trait FieldType: Copy {
    const SCALAR: Scalar;

    fn cell(self) -> Cell;

    fn shape() -> Vec<usize> {
        Vec::new()
    }
}

macro_rules! field_types {
    ($($type:ty: $scalar:ident in $cell:ident),+) => {$(
        impl FieldType for $type {
            const SCALAR: Scalar = Scalar::$scalar;

            fn cell(self) -> Cell {
                Cell::$cell(self.into())
            }
        }
    )+};
}

field_types!(f64: F64 in Number, i32: I32 in Signed, i64: I64 in Signed, u64: U64 in Unsigned);

impl<T: FieldType, const LEN: usize> FieldType for [T; LEN] {
    const SCALAR: Scalar = T::SCALAR;

    fn cell(self) -> Cell {
        Cell::List(self.map(T::cell).into())
    }

    fn shape() -> Vec<usize> {
        [vec![LEN], T::shape()].concat()
    }
}

/// The fields of a struct. `fields!` implements this.
pub trait Fields: Copy + Send + Sync + 'static {
    const NAMES: &[&str];

    fn layout() -> Vec<FieldLayout>;

    fn cells(&self) -> Vec<Cell>;
}

/// Implements [`Fields`]. It stops compiling when the struct gains a field.
macro_rules! fields {
    ($type:ident { $($field:ident),+ }) => {
        impl $crate::rows::Fields for $type {
            const NAMES: &[&str] = &[$(stringify!($field)),+];

            fn layout() -> Vec<$crate::rows::FieldLayout> {
                vec![$($crate::rows::FieldLayout::new(std::mem::offset_of!(Self, $field), |row: &Self| &row.$field)),+]
            }

            fn cells(&self) -> Vec<$crate::rows::Cell> {
                let Self { $($field),+ } = *self;
                vec![$($crate::rows::FieldType::cell($field)),+]
            }
        }
    };
}
pub(crate) use fields;

/// One result of a detector.
pub trait Row: Fields {
    /// How many of the first fields a table leaves out, as it has such columns of its own.
    const OMITTED: usize = 0;

    /// A table's columns. An array has one for each item.
    const COLUMNS: &[&str] = Self::NAMES.split_at(Self::OMITTED).1;

    /// The fields that are lengths in pixels, which `--pixel-size` scales.
    const LENGTHS: &[&str] = &[];

    /// How many decimals of a column mean something, if its name does not tell, as `score`, `_deg` and lengths do.
    fn decimals_of(&self, _column: &str) -> Option<i32> {
        None
    }

    /// Where it lies: its geometry in GeoJSON, and what an overlay strokes.
    fn outline(&self) -> Vec<Polyline> {
        Vec::new()
    }

    /// Whether the next row's outline goes on from its own, as the points of a contour do. The first field then names
    /// their figure.
    fn is_joined_to(&self, _next: &Self) -> bool {
        false
    }
}

/// The decimals that give a number of this `size` so many significant `digits`.
pub fn significant(size: f64, digits: i32) -> Option<i32> {
    size.is_normal().then(|| digits - 1 - libm::log10(size.abs()).floor() as i32)
}

/// A circle as a closed polyline that strays from it by under a twentieth of a pixel, up to a radius of 4e7.
pub fn ring(x: f64, y: f64, radius: f64) -> Polyline {
    let corners = ((10.0 * radius.sqrt()) as usize).clamp(24, MAX_RING_CORNERS);
    let corner = |index: usize| {
        let (sin, cos) = libm::sincos((index % corners) as f64 * std::f64::consts::TAU / corners as f64);
        [x + radius * cos, y + radius * sin]
    };
    (0..=corners).map(corner).collect()
}

/// An ellipse as a closed polyline, as fine as a [`ring`] of radius `a`. The angle is counter-clockwise on screen.
pub fn ellipse_outline(x: f64, y: f64, a: f64, b: f64, angle_deg: f64) -> Polyline {
    let ((sin, cos), ratio) = (libm::sincos(angle_deg.to_radians()), if a == b { 1.0 } else { b / a });
    let place = |[u, v]: [f64; 2]| [x + u * cos + ratio * v * sin, y - u * sin + ratio * v * cos];
    ring(0.0, 0.0, a).into_iter().map(place).collect()
}

/// An ellipse as the `[x, y, a, b, angle_deg]` of a row.
pub(crate) fn ellipse_fields(ellipse: houghly_kernels::fit::ellipse::Ellipse) -> [f64; 5] {
    let ([x, y], [a, b]) = (ellipse.centre.map(f64::from), ellipse.semi_axes().map(f64::from));
    let [xx, xy, yy] = ellipse.matrix.map(f64::from);
    [x, y, a, b, (180.0 - 0.5 * libm::atan2(2.0 * xy, xx - yy).to_degrees()) % 180.0]
}
