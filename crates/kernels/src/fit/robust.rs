//! The weights of iteratively reweighted least squares (IRLS).

/// `weight` times Tukey's biweight, (1 - u^2)^2, where u is a residual over the least one that is an outlier.
///
/// It takes u^2, which callers have without a division of their own. NaN is an outlier.
#[inline(always)]
pub fn tukey(weight: f32, u_squared: f32) -> f32 {
    let root = 1.0 - u_squared;
    if root > 0.0 { weight * root * root } else { 0.0 }
}

#[test]
fn tukey_falls_to_zero_at_the_cutoff() {
    assert_eq!([0.0, 0.25, 1.0, 4.0, f32::NAN].map(|u_squared| tukey(2.0, u_squared)), [2.0, 1.125, 0.0, 0.0, 0.0]);
}
