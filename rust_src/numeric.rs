//! Small numerical helpers.

use std::f64::consts::SQRT_2;

const LANES: usize = 16;

/// The sum of `term` over paired values, in a fixed order that compilers can vectorise.
#[inline(always)]
pub(crate) fn sum_pairs(a: &[f64], b: &[f64], term: impl Fn(f64, f64) -> f64) -> f64 {
    let len = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..len].as_chunks::<LANES>(), b[..len].as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b)).sum();
    let halves: [f64; 8] = std::array::from_fn(|lane| lanes[lane] + lanes[lane + 8]);
    let quarters: [f64; 4] = std::array::from_fn(|lane| halves[lane] + halves[lane + 4]);
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]) + rest
}

#[inline(always)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    sum_pairs(a, b, |a, b| a * b)
}

#[inline(always)]
pub(crate) fn sum(values: &[f64]) -> f64 {
    sum_pairs(values, values, |value, _| value)
}

pub(crate) fn mean(values: &[f64]) -> f64 {
    sum(values) / values.len() as f64
}

pub(crate) fn root_mean_square(values: &[f64]) -> f64 {
    (dot(values, values) / values.len() as f64).sqrt()
}

pub(crate) fn largest_magnitude(values: &[f64]) -> f64 {
    let larger =
        |largest: f64, value: &f64| if value.abs() > largest { value.abs() } else { largest };
    let (chunks, rest) = values.as_chunks::<LANES>();
    let lanes = chunks
        .iter()
        .fold([0.0; LANES], |lanes, chunk| std::array::from_fn(|i| larger(lanes[i], &chunk[i])));
    lanes.iter().chain(rest).fold(0.0, larger)
}

/// Sums of the first 0, 1, ..., n values.
pub(crate) fn prefix_sums(values: impl ExactSizeIterator<Item = f64>) -> Vec<f64> {
    let mut sums = Vec::with_capacity(values.len() + 1);
    let mut total = 0.0;
    sums.push(total);
    sums.extend(values.map(|value| {
        total += value;
        total
    }));
    sums
}

/// The position of the first largest value.
pub(crate) fn argmax(values: impl IntoIterator<Item = f64>) -> usize {
    let better = |best: (usize, f64), next: (usize, f64)| if next.1 > best.1 { next } else { best };
    values.into_iter().enumerate().fold((0, f64::NEG_INFINITY), better).0
}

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
