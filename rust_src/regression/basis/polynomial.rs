//! Powers and orthogonal polynomials: smooth effects.

use crate::regression::chunk::{Chunk, Values};

/// The square of `x`, its cube, and so on.
#[inline(always)]
pub(in crate::regression) fn powers(x: &Values, out: &mut [Chunk]) {
    let mut power = Chunk(*x);
    for term in out {
        power.multiply(x);
        term.0 = power.0;
    }
}

/// Legendre polynomials of `x`, from degree `first`.
#[inline(always)]
pub(in crate::regression) fn legendre(x: &Values, first: usize, out: &mut [Chunk]) {
    let step = |k: f64| ((2.0 * k + 1.0) / (k + 1.0), k / (k + 1.0));
    recur(Chunk([1.0; _]), x, first, step, out);
}

/// The functions fₖ₊₁ = a·x·fₖ − b·fₖ₋₁ from f₀ = `start`, beginning with number `first`.
#[inline(always)]
pub(super) fn recur(
    start: Chunk,
    x: &Values,
    first: usize,
    step: impl Fn(f64) -> (f64, f64),
    out: &mut [Chunk],
) {
    let (mut current, mut previous) = (&mut { start }, &mut { Chunk::ZERO });
    for order in 0..first + out.len() {
        if order > 0 {
            let (a, b) = step((order - 1) as f64);
            for ((previous, current), x) in previous.iter_mut().zip(current.iter()).zip(x) {
                *previous = a * x * current - b * *previous;
            }
            (current, previous) = (previous, current);
        }
        if let Some(index) = order.checked_sub(first) {
            out[index].set(|row| current[row]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::regression::basis::assert_terms;

    #[test]
    fn they_match_their_formulas() {
        assert_terms(powers, &[&|x| x * x, &|x| x.powi(3), &|x| x.powi(4)], 1e-14);
        let second = |x: f64| (3.0 * x * x - 1.0) / 2.0;
        let third = |x: f64| (5.0 * x.powi(3) - 3.0 * x) / 2.0;
        let fourth = |x: f64| (35.0 * x.powi(4) - 30.0 * x * x + 3.0) / 8.0;
        assert_terms(|x, out| legendre(x, 2, out), &[&second, &third, &fourth], 1e-14);
    }
}
