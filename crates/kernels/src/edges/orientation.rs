//! The directions of a bare edge map, from the map itself.
//!
//! The edge pixels round one are fitted with a line by principal component analysis (PCA). A map has no brighter side,
//! so a normal's sign means nothing.

use super::points::{EdgeField, EdgePoint};
use crate::{bits::set_bits, math::sqrt};

/// How far neighbours count, in pixels: enough to even out the steps of a digital line, and little enough for a radius of 4.
const REACH: i32 = 4;

/// A neighbour weighs this less its squared distance.
const FALLOFF: i32 = 20;

/// The least difference of the two variances, as a share of their sum. Corners, crossings and blobs have less.
const LEAST_ANISOTROPY: f32 = 0.4;

/// The point of an edge pixel, moved onto the line that fits its neighbours. Where none does, it has no normal.
#[inline(always)]
pub fn orient(map: &EdgeField, x: i32, y: i32) -> EdgePoint {
    let (mut weights, mut u, mut v, mut uu, mut uv, mut vv) = (0, 0, 0, 0, 0, 0);
    for down in -REACH..REACH + 1 {
        for bit in set_bits(map.edges_across(x, y + down, true, -REACH, 2 * REACH as u32 + 1).into()) {
            let across = bit as i32 - REACH;
            let weight = (FALLOFF - across * across - down * down).max(0);
            weights += weight;
            (u, v) = (u + weight * across, v + weight * down);
            (uu, uv, vv) = (uu + weight * across * across, uv + weight * across * down, vv + weight * down * down);
        }
    }
    // The covariance, times the square of the weights.
    let (xx, xy, yy) = ((weights * uu - u * u) as f32, (weights * uv - u * v) as f32, (weights * vv - v * v) as f32);
    let anisotropy = sqrt((xx - yy) * (xx - yy) + 4.0 * xy * xy);
    if anisotropy <= LEAST_ANISOTROPY * (xx + yy) {
        return EdgePoint { x: x as f32, y: y as f32, normal: [0.0; 2] };
    }
    // The eigenvector of the lesser eigenvalue, from whichever row is better conditioned.
    let [across, down] = if xx < yy { [yy - xx + anisotropy, -2.0 * xy] } else { [-2.0 * xy, xx - yy + anisotropy] };
    let length = sqrt(across * across + down * down);
    let normal = [across / length, down / length];
    let shift = (normal[0] * u as f32 + normal[1] * v as f32) / weights as f32;
    EdgePoint { x: x as f32 + shift * normal[0], y: y as f32 + shift * normal[1], normal }
}
