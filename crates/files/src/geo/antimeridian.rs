//! Longitudes from -180 to 180 degrees, as RFC 7946 has them.

use crate::Polyline;

/// The same longitude within 180 degrees of zero.
pub fn wrap(longitude: f64) -> f64 {
    if longitude.abs() <= 180.0 { longitude } else { longitude - 360.0 * turns(longitude) }
}

fn turns(longitude: f64) -> f64 {
    (longitude / 360.0).round()
}

/// Cuts a polyline wherever its longitude, which is continuous and has steps of at most 180 degrees, crosses the
/// antimeridian. Each piece is then within 180 degrees of zero.
pub fn cut(line: &Polyline) -> Vec<Polyline> {
    let (mut pieces, mut last_turns) = (Vec::<Polyline>::new(), None);
    let mut add = |ends: [[f64; 2]; 2]| {
        let turns = turns(ends[0][0].midpoint(ends[1][0]));
        let [from, to] = ends.map(|[longitude, latitude]| [longitude - 360.0 * turns, latitude]);
        match pieces.last_mut() {
            Some(piece) if last_turns == Some(turns) => piece.push(to),
            _ => pieces.push(vec![from, to]),
        }
        last_turns = Some(turns);
    };
    for (&from, &to) in line.iter().zip(line.iter().skip(1)) {
        let (west, east) = (from[0].min(to[0]), from[0].max(to[0]));
        let antimeridian = 180.0 + 360.0 * (west.midpoint(east) / 360.0).floor();
        if west < antimeridian && antimeridian < east {
            let crossing = [antimeridian, from[1] + (to[1] - from[1]) * (antimeridian - from[0]) / (to[0] - from[0])];
            add([from, crossing]);
            add([crossing, to]);
        } else {
            add([from, to]);
        }
    }
    pieces
}
