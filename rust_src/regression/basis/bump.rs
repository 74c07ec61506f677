//! A bell and its derivatives: a passing wave.

use super::polynomial::recur;
use crate::regression::chunk::{Chunk, Values};

/// Hermite functions of (`z` − `centre`) / `width`: a bell, then terms that move and reshape it.
#[inline(always)]
pub(in crate::regression) fn hermite(z: &Values, centre: f64, width: f64, out: &mut [Chunk]) {
    let (mut x, mut bell) = (Chunk::ZERO, Chunk::ZERO);
    x.set(|row| (z[row] - centre) * width.recip());
    bell.set(|row| gaussian(x[row]));
    let step = |k: f64| ((2.0 / (k + 1.0)).sqrt(), (k / (k + 1.0)).sqrt());
    recur(bell, &x, 0, step, out);
}

/// exp(−x²/2), closely, by repeated squaring; it never gets small enough to be subnormal.
#[inline(always)]
fn gaussian(x: f64) -> f64 {
    (0..10).fold((1.0 - x * x / 2048.0).max(0.9), |value, _| value * value)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::regression::basis::assert_terms;

    #[test]
    fn they_match_their_formulas() {
        let at = |z: f64| (z - 0.2) / 0.1;
        let bell = |z: f64| (-at(z).powi(2) / 2.0).exp();
        let first = |z: f64| 2.0_f64.sqrt() * at(z) * bell(z);
        let second = |z: f64| (2.0 * at(z).powi(2) - 1.0) / 2.0_f64.sqrt() * bell(z);
        assert_terms(|z, out| hermite(z, 0.2, 0.1, out), &[&bell, &first, &second], 5e-3);
    }
}
