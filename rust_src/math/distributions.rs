//! Normal and Student tails, quantiles and moments.

use std::f64::consts::{PI, SQRT_2};

/// P(|N| > z) for a standard normal N.
pub(crate) fn two_sided_tail(z: f64) -> f64 {
    libm::erfc(z / SQRT_2)
}

/// The largest non-negative float at which the non-increasing `tail` still exceeds `level`.
pub(crate) fn invert_tail(tail: impl Fn(f64) -> f64, level: f64) -> f64 {
    // Non-negative floats are ordered like their bits, so 63 halvings are exact.
    let (mut above, mut below) = (0, f64::MAX.to_bits());
    while below - above > 1 {
        let middle = above.midpoint(below);
        if tail(f64::from_bits(middle)) > level {
            above = middle;
        } else {
            below = middle;
        }
    }
    f64::from_bits(above)
}

/// (E|N|^p)^(1/p) for a standard normal N.
pub(crate) fn normal_moment_root(order: f64) -> f64 {
    2.0_f64.sqrt() * ((libm::lgamma((order + 1.0) / 2.0) - 0.5 * PI.ln()) / order).exp()
}

/// The value that |T| exceeds with probability `alpha`, for Student's T, by Fisher's expansion.
pub(crate) fn student_quantile(alpha: f64, degrees: f64) -> f64 {
    let z = invert_tail(two_sided_tail, alpha);
    let first = (z.powi(3) + z) / 4.0;
    let second = (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / 96.0;
    z + first / degrees + second / degrees.powi(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_and_moments_match_the_tables() {
        assert!((invert_tail(two_sided_tail, 0.05) - 1.959_963_985).abs() < 1e-8);
        assert!((student_quantile(0.05, 10.0) - 2.228).abs() < 0.005);
        assert!((normal_moment_root(4.0).powi(4) - 3.0).abs() < 1e-12);
    }
}
