//! The shape that the sectors' edges lie on, with its errors and its form.

use houghly_kernels::fit::robust::tukey;

use super::{
    Measurement,
    curve::{Curve, Sector},
    edge_fit::{EdgeFit, EdgeOffset},
    least_squares::{Parameters, Sums, dot, quantile},
    params::*,
};

/// The median of the square of a standard normal variable.
const MEDIAN_SQUARE: f32 = 0.455;
const ROUNDS: usize = 3;
/// The variance of a pixel's own width, which the reported blur leaves out.
const PIXEL_VARIANCE: f32 = 1.0 / 12.0;

/// By iteratively reweighted least squares, with the number of sectors that agree. None if too few do. All the edges may be off by
/// `doubt` together.
pub(super) fn fit(
    curve: &Curve,
    sectors: &[Sector],
    found: &EdgeFit,
    (visible, doubt): (usize, f32),
    scratch: &mut Vec<f32>,
) -> Option<(Measurement, usize)> {
    let edges = || sectors.iter().zip(&found.edges).filter(|(_, edge)| edge.variance.is_finite());
    let (count, freedom) = (edges().count(), curve.freedom());
    if count <= freedom {
        return None;
    }
    let noise = quantile(0.5, edges().map(|(_, edge)| edge.variance), scratch);
    let residual =
        |parameters: &Parameters, sector: &Sector, edge: &EdgeOffset| edge.offset - dot(&sector.jacobian, parameters);
    // What the edge scatters by beyond its noise is its own roughness, which every sector has alike.
    let weight = |roughness: f32, residual: f32, edge: &EdgeOffset| {
        let precision = (edge.variance + roughness).recip();
        tukey(precision, residual * residual * precision / (CUTOFF * CUTOFF))
    };
    let (mut parameters, mut sums, mut roughness) = ([0.0; 5], Sums::default(), 0.0);
    for _ in 0..ROUNDS {
        let median = quantile(0.5, edges().map(|(sector, edge)| residual(&parameters, sector, edge).powi(2)), scratch);
        roughness = (median / MEDIAN_SQUARE * count as f32 / (count - freedom) as f32 - noise).max(0.0);
        sums = Sums::default();
        for (sector, edge) in edges() {
            sums.add(weight(roughness, residual(&parameters, sector, edge), edge), sector.jacobian, edge.offset);
        }
        parameters = sums.solve();
    }

    let tolerance = (CUTOFF * (noise + roughness).sqrt()).max(FORM_TOLERANCE);
    let is_near = |index: usize| {
        let edge = &found.edges[index];
        edge.variance.is_finite() && residual(&parameters, &sectors[index], edge).abs() <= tolerance
    };
    let near = || (0..sectors.len()).filter(|&index| is_near(index));
    let agreeing = near().count();
    if agreeing <= freedom || (agreeing as f32) < MIN_SHARE * visible as f32 {
        return None;
    }
    // A sector beside a gap may be half on a burr, and one that fits badly is beside dirt.
    let is_clean = |&index: &usize| {
        let last = sectors.len() - 1;
        let beside = match curve.is_closed() {
            true => [(index + last) % sectors.len(), (index + 1) % sectors.len()],
            false => [index.saturating_sub(1), (index + 1).min(last)],
        };
        beside.into_iter().all(is_near) && found.edges[index].variance <= 4.0 * (noise + roughness)
    };
    let has_clean = near().filter(is_clean).count() > freedom;
    let (mut least, mut greatest, mut squares, mut unit, mut kept) = (0.0f32, 0.0f32, 0.0, 0.0, 0.0);
    for index in near().filter(|index| !has_clean || is_clean(index)) {
        let own = residual(&parameters, &sectors[index], &found.edges[index]) * sectors[index].unit;
        (least, greatest) = (least.min(own), greatest.max(own));
        (squares, unit, kept) = (squares + own * own, unit + sectors[index].unit, kept + 1.0);
    }

    // Tukey's weights average less than 1, which already makes up for the fit's loss of efficiency.
    let mut covariance = sums.inverse(freedom);
    let is_aliased = !curve.is_closed() && found.sigma < SHARP_SIGMA;
    let floor = if is_aliased { SHARP_SEGMENT_ERROR } else { LEAST_ERROR };
    let mut pulls = [[0.0; 5]; 3];
    for (sector, edge) in edges() {
        let weight = weight(roughness, residual(&parameters, sector, edge), edge);
        // The model's series in sigma and the curvature leaves out terms of this order.
        let bend = (found.sigma * sector.curvature).abs().min(1.0);
        let of_model = floor + doubt + edge.unresolved + found.sigma * (bend * bend) * (bend * bend) * bend;
        for (pull, error) in pulls.iter_mut().zip([edge.shared_errors[0], edge.shared_errors[1], of_model]) {
            *pull = std::array::from_fn(|index| pull[index] + weight * error * sector.jacobian[index]);
        }
    }
    for shift in pulls.map(|pull| sums.solve_for(pull)) {
        (0..25).for_each(|index| covariance[index / 5][index % 5] += shift[index / 5] * shift[index % 5]);
    }
    (0..freedom).for_each(|index| covariance[index][index] += LEAST_ERROR * LEAST_ERROR);

    let fitted = curve.moved(parameters);
    let (shape, error, correlation) = fitted.fields(&covariance);
    let measurement = Measurement {
        shape,
        error,
        rms: f64::from(squares / kept).sqrt(),
        form: f64::from(greatest - least),
        coverage: near().filter(|&index| !found.edges[index].is_spoilt).count() as f64 / sectors.len() as f64,
        contrast: quantile(0.5, near().map(|index| found.edges[index].contrast), scratch).into(),
        blur: f64::from(found.sigma * found.sigma - PIXEL_VARIANCE).sqrt(),
        // The expected greatest of so many normal errors.
        form_error: 0.9 * f64::from(noise.sqrt() * unit / kept) * (2.0 * libm::log(kept.into())).sqrt(),
        correlation,
    };
    fitted.length().is_finite().then_some((measurement, agreeing))
}
