//! Every smooth function of a few variables: polynomials of their place in a ball, by degree.

use super::polynomial::recur;
use crate::regression::chunk::{Chunk, Values};

/// The first `out.len()` products, from degree 1, of the coordinates that `axes` make of `variables`.
///
/// Points are drawn into the unit ball along their own direction, which keeps the polynomials
/// bounded and favours no direction.
#[inline(always)]
pub(in crate::regression) fn polynomials(
    variables: &[&Values],
    axes: &[Vec<f64>],
    out: &mut [Chunk],
) {
    let dimension = axes.len();
    let (mut coordinates, mut shrink) =
        (vec![Chunk::ZERO; dimension], Chunk([2.0 * dimension as f64; _]));
    for (coordinate, axis) in coordinates.iter_mut().zip(axes) {
        axis.iter()
            .zip(variables)
            .for_each(|(&weight, values)| coordinate.add_multiple(weight, values));
        shrink.iter_mut().zip(coordinate.iter()).for_each(|(sum, x)| *sum += x * x);
    }
    shrink.iter_mut().for_each(|square| *square = square.sqrt().recip());

    // Gegenbauer's polynomials, at the order that makes them nearly orthonormal for normal data.
    let order = 1.5 * dimension as f64;
    let link =
        |k: f64| (k * (k + 2.0 * order - 1.0) / (4.0 * (k + order) * (k + order - 1.0))).sqrt();
    let step = |k: f64| (link(k + 1.0).recip(), link(k) / link(k + 1.0));
    let highest = (1..).find(|&degree| terms_up_to(degree, dimension) >= out.len()).unwrap_or(1);
    let mut factors = vec![Chunk::ZERO; dimension * highest];
    for (coordinate, factors) in coordinates.iter_mut().zip(factors.chunks_mut(highest)) {
        coordinate.multiply(&shrink);
        recur(Chunk([1.0; _]), coordinate, 1, step, factors);
    }

    let mut degrees = vec![0; dimension];
    for term in out {
        advance(&mut degrees);
        term.fill(1.0);
        for (factors, &degree) in factors.chunks(highest).zip(&degrees).filter(|(_, d)| **d > 0) {
            term.multiply(&factors[degree - 1]);
        }
    }
}

/// How many of the products have at most this total `degree`.
pub(in crate::regression) fn terms_up_to(degree: usize, dimension: usize) -> usize {
    (1..=dimension).fold(1, |count, k| count * (degree + k) / k) - 1
}

/// The next way to share out the total degree, or the first way to share out one more.
fn advance(degrees: &mut [usize]) {
    let last = degrees.len() - 1;
    let moved = std::mem::take(&mut degrees[last]) + 1;
    match degrees.iter().rposition(|&degree| degree > 0) {
        Some(giver) => (degrees[giver], degrees[giver + 1]) = (degrees[giver] - 1, moved),
        None => degrees[0] = moved,
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn every_product_comes_once_and_by_degree() {
        for dimension in 1..=6 {
            let (mut degrees, mut seen) = (vec![0; dimension], BTreeSet::new());
            for total in 1..=5 {
                for _ in terms_up_to(total - 1, dimension)..terms_up_to(total, dimension) {
                    advance(&mut degrees);
                    assert_eq!(degrees.iter().sum::<usize>(), total);
                    assert!(seen.insert(degrees.clone()));
                }
            }
        }
    }
}
