//! Sums, sizes and maxima of slices.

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

/// Σ w·a², Σ w·a·b and Σ w·b², over the length of `weights`.
#[inline(always)]
pub(crate) fn sum_triples(weights: &[f64], a: &[f64], b: &[f64]) -> [f64; 3] {
    let [w, a, b] = [weights, a, b].map(|values| values[..weights.len()].as_chunks::<8>());
    let [mut first, mut across, mut second] = [[0.0; 8]; 3];
    let mut add = |lane: usize, w: f64, a: f64, b: f64| {
        first[lane] += w * a * a;
        across[lane] += w * a * b;
        second[lane] += w * b * b;
    };
    for ((w, a), b) in w.0.iter().zip(a.0).zip(b.0) {
        (0..8).for_each(|lane| add(lane, w[lane], a[lane], b[lane]));
    }
    let rest = w.1.iter().zip(a.1).zip(b.1);
    let rest = rest
        .fold([0.0; 3], |s, ((w, a), b)| [s[0] + w * a * a, s[1] + w * a * b, s[2] + w * b * b]);
    [sum(&first) + rest[0], sum(&across) + rest[1], sum(&second) + rest[2]]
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

/// By how much two autoregressions with these correlations raise the variance of the sum of their
/// products.
pub(crate) fn product_inflation(one: f64, other: f64) -> f64 {
    let both = (one * other).clamp(-0.9, 0.9);
    (1.0 + both) / (1.0 - both)
}

/// A power of two near `magnitude`: dividing by it is exact and brings values near one.
pub(crate) fn binary_unit(magnitude: f64) -> f64 {
    if magnitude > 0.0 { libm::scalbn(1.0, libm::ilogb(magnitude).max(-1022)) } else { 1.0 }
}

/// Rescales `values`, unless they are all zero, to a mean square of one times `sign`.
pub(crate) fn normalize(values: &mut [f64], sign: f64) {
    let size = root_mean_square(values);
    if size > 0.0 {
        let factor = sign / size;
        values.iter_mut().for_each(|value| *value *= factor);
    }
}

/// The sums of each `window` consecutive values, over √`window`.
///
/// Each is the end of one block plus the start of the next. Nothing is subtracted, so a huge
/// value leaves no trace in the windows after it.
pub(crate) fn window_sums(values: &[f64], window: usize) -> Vec<f64> {
    let mut sums = values.to_vec();
    for block in sums.chunks_mut(window) {
        let mut suffix = 0.0;
        for value in block.iter_mut().rev() {
            suffix += *value;
            *value = suffix;
        }
    }
    sums.truncate(values.len() - window + 1);
    let scale = (window as f64).sqrt().recip();
    for (index, block) in sums.chunks_mut(window).enumerate() {
        let mut prefix = 0.0;
        block[0] *= scale;
        for (sum, value) in block[1..].iter_mut().zip(&values[(index + 1) * window..]) {
            prefix += value;
            *sum = (*sum + prefix) * scale;
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn window_sums_match_direct_sums_after_a_huge_value() {
        let mut values: Vec<f64> = (0..23).map(|i| f64::from(i * i % 7) - 2.5).collect();
        values[3] = 1e30;
        for window in 1..=values.len() {
            let sums = window_sums(&values, window);
            assert_eq!(sums.len(), values.len() - window + 1);
            for (sum, direct) in sums.iter().zip(values.windows(window)) {
                let direct = direct.iter().sum::<f64>() / (window as f64).sqrt();
                assert!((sum - direct).abs() <= 1e-14 * direct.abs().max(1.0));
            }
        }
    }
}
