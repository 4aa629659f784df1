//! Tells a chord of an arc from a segment, where noise or pixel steps hide its bend: the arc goes on past both its ends.

use glam::{DVec2, Vec2};
use houghly_kernels::{bits::set_bits, edges::points::EdgeField, math::nearest};

use super::{params::*, piece::Piece};

/// One look across an edge map covers up to 32 pixels.
const MAX_REACH: f64 = 15.0;

/// Whether an edge that faces `facing` crosses the column or the row of a place, about `offset` from the piece's line.
fn is_edge_near(field: &EdgeField, piece: &Piece, place: DVec2, offset: f64, facing: Vec2) -> bool {
    let is_row = piece.direction.y > piece.direction.x;
    let tolerance = ARC_OFFSET_ERROR * offset.abs() + ARC_PIXEL_ERROR;
    let (reach, [x, y]) =
        ((tolerance * piece.step() + 1.0).min(MAX_REACH) as i32, place.as_vec2().to_array().map(nearest));
    let edges = field.edges_across(x, y, is_row, -reach, 2 * reach as u32 + 1);
    set_bits(edges.into()).any(|bit| {
        let [x, y] = if is_row { [x + bit as i32 - reach, y] } else { [x, y + bit as i32 - reach] };
        let point = field.point_of(x as u32, y as u32);
        let distance = piece.signed_distance(Vec2::new(point.x, point.y).into());
        (distance - offset).abs() <= tolerance && facing.dot(point.normal.into()) >= MIN_ARC_COSINE
    })
}

/// `curvature` is that of the piece's own points, towards its normal, and `bright` points to its brighter side.
pub(super) fn is_chord(field: &EdgeField, piece: &Piece, curvature: f64, bright: DVec2) -> bool {
    let (length, [first, last]) = (piece.length(), piece.ends());
    if length < MIN_CHORD_LENGTH || curvature.abs() * length * length < 8.0 * MIN_CHORD_SAGITTA {
        return false;
    }
    let side = bright.dot(piece.normal()).signum();
    let is_missing = |along: &f64| {
        // The line of least squares through an arc lies a third of the way from its middle to its chord.
        let offset = 0.5 * curvature * (along * along - length * length / 12.0);
        let place = first.midpoint(last) + along * piece.direction + offset * piece.normal();
        let facing = side * (piece.normal() - curvature * along * piece.direction).normalize();
        !is_edge_near(field, piece, place, offset, facing.as_vec2())
    };
    let places = ARC_PROBES.into_iter().flat_map(|share| [share * length, -share * length]);
    places.filter(is_missing).nth(MAX_ARC_MISSES).is_none()
}
