//! A contrario validation, after Desolneux, Moisan and Morel, "Meaningful alignments".
//!
//! A shape's number of false alarms (NFA) is the number of shapes tried, times the chance that clutter supports one as
//! well. It is significant if that is under 1: if minus the logarithm of the chance, which these functions bound from
//! below by Chernoff's inequality, exceeds the logarithm of the number tried.

/// For a share `seen` of `trials` that each succeed with a probability `expected`.
pub(crate) fn binomial(trials: f64, seen: f64, expected: f64) -> f64 {
    let term = |seen: f64, expected: f64| if seen > 0.0 { seen * libm::log(seen / expected) } else { 0.0 };
    if seen > expected { trials * (term(seen, expected) + term(1.0 - seen, 1.0 - expected)) } else { 0.0 }
}

/// For a count `seen` of independent events, where `expected` is the mean.
pub(crate) fn poisson(seen: f64, expected: f64) -> f64 {
    if seen > expected { seen * libm::log(seen / expected) - seen + expected } else { 0.0 }
}

#[test]
fn the_bounds_are_just_under_the_exact_tails() {
    let log_factorial = |n: u32| libm::lgamma(f64::from(n + 1));
    let is_close_below = |bound: f64, tail: f64| (0.0..3.5).contains(&(-tail.ln() - bound + 1e-9));
    for (trials, seen, chance) in [(40, 20, 0.1_f64), (100, 35, 0.2), (12, 12, 0.3), (300, 30, 0.02)] {
        let (all, mean) = (f64::from(trials), f64::from(trials) * chance);
        let of_binomial = |k: u32| {
            let ways = log_factorial(trials) - log_factorial(k) - log_factorial(trials - k);
            ways.exp() * chance.powi(k as i32) * (1.0 - chance).powi((trials - k) as i32)
        };
        let of_poisson = |k: u32| (f64::from(k) * mean.ln() - mean - log_factorial(k)).exp();
        assert!(is_close_below(binomial(all, f64::from(seen) / all, chance), (seen..=trials).map(of_binomial).sum()));
        assert!(is_close_below(poisson(seen.into(), mean), (seen..1000).map(of_poisson).sum()));
    }
    assert_eq!([binomial(50.0, 0.1, 0.2), poisson(3.0, 5.0)], [0.0; 2]);
}
