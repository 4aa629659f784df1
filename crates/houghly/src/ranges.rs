//! What one number, or an open end, means for each kind of range.

/// A range as a user writes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Span {
    One(f64),
    /// None is an open end.
    Ends(Option<f64>, Option<f64>),
}

/// How far from one radius a rim may be: a share of it, and pixels at least. Nothing real has exactly the size named.
const RADIUS_SHARE: f64 = 0.1;
const RADIUS_PIXELS: f64 = 1.0;

/// The same for one angle of lines, in degrees.
const THETA_DEG: f64 = 1.0;

/// How far an open end of scales goes beyond the other end and 1. Each scale takes time, so the search must end somewhere.
const OPEN_ZOOM: f64 = 4.0;

/// Beyond any distance that is searched, in any unit.
const OPEN_DISTANCE: f64 = 1e12;

impl Span {
    fn or(self, (least, most): (f64, f64)) -> (f64, f64) {
        match self {
            Self::One(only) => (only, only),
            Self::Ends(first, last) => (first.unwrap_or(least), last.unwrap_or(most)),
        }
    }

    /// For a range that declares nothing better.
    pub(crate) fn unbounded(self) -> (f64, f64) {
        self.or((f64::NEG_INFINITY, f64::INFINITY))
    }

    /// An open start is the `usual_least`, unless the range ends below that.
    pub(crate) fn radii(self, usual_least: f64) -> (f64, f64) {
        match self {
            Self::One(radius) if radius > RADIUS_PIXELS && radius.is_finite() => {
                let slack = (RADIUS_SHARE * radius).max(RADIUS_PIXELS);
                (radius - slack, radius + slack)
            }
            Self::Ends(None, Some(most)) if most <= usual_least => (0.0, most),
            _ => self.or((usual_least, f64::INFINITY)),
        }
    }

    pub(crate) fn normals(self) -> (f64, f64) {
        match self {
            Self::One(theta) => (theta - THETA_DEG, theta + THETA_DEG),
            Self::Ends(..) => self.or((0.0, 180.0)),
        }
    }

    /// Templates allow for a part that is a little off a range by themselves, and so do meshes.
    pub(crate) fn turns(self) -> (f64, f64) {
        match self {
            // Whoever names a negative angle counts from -180 to 180.
            Self::Ends(Some(end), None) | Self::Ends(None, Some(end)) if end < 0.0 => self.or((-180.0, 180.0)),
            _ => self.or((0.0, 360.0)),
        }
    }

    pub(crate) fn scales(self) -> (f64, f64) {
        let (first, last) = self.or((1.0, 1.0));
        self.or((last.min(1.0) / OPEN_ZOOM, first.max(1.0) * OPEN_ZOOM))
    }

    pub(crate) fn distances(self) -> (f64, f64) {
        self.or((OPEN_DISTANCE.recip(), OPEN_DISTANCE))
    }

    pub(crate) fn view_angles(self) -> (f64, f64) {
        self.or((0.0, 180.0))
    }

    /// From frame to frame, where one number is the most either way.
    pub(crate) fn changes_of_angle(self) -> (f64, f64) {
        match self {
            Self::One(most) => (-most.abs(), most.abs()),
            Self::Ends(..) => self.or((-180.0, 180.0)),
        }
    }

    pub(crate) fn changes_of_scale(self) -> (f64, f64) {
        match self {
            Self::One(most) if most > 0.0 => (most.min(most.recip()), most.max(most.recip())),
            _ => self.scales(),
        }
    }
}

#[test]
fn one_number_and_open_ends_make_ranges() {
    use Span::{Ends, One};
    assert_eq!([One(8.0), One(100.0)].map(|span| span.radii(5.0)), [(7.0, 9.0), (90.0, 110.0)]);
    assert_eq!([Some(40.0), Some(4.0)].map(|most| Ends(None, most).radii(5.0)), [(5.0, 40.0), (0.0, 4.0)]);
    assert_eq!(Ends(Some(9.0), None).radii(5.0), (9.0, f64::INFINITY));
    assert_eq!([One(0.0), Ends(Some(-10.0), None)].map(Span::turns), [(0.0, 0.0), (-10.0, 180.0)]);
    assert_eq!([Ends(None, Some(-10.0)), Ends(None, Some(10.0))].map(Span::turns), [(-180.0, -10.0), (0.0, 10.0)]);
    assert_eq!([Ends(Some(2.0), None), Ends(None, Some(2.0))].map(Span::scales), [(2.0, 8.0), (0.25, 2.0)]);
    assert_eq!((One(5.0).changes_of_angle(), One(0.5).changes_of_scale()), ((-5.0, 5.0), (0.5, 2.0)));
}
