//! The smooth local scale of a residual, over time and over each covariate.
//!
//! The scale is that of the shocks, not of the residual itself: a persistent residual
//! carries each shock into later rows, and a scale that followed it would bias lagged tests. It is
//! fitted to absolute values, which heavy tails disturb less than squares.

use crate::math::sums::{dot, mean, sum};
use crate::regression::variable::Variable;

/// The scale never falls below this share of its average, so quiet rows cannot take over.
const FLOOR: f64 = 0.15;
/// The log likelihood that a varying scale must gain on a constant one.
const EVIDENCE: f64 = 4.0;
/// Bandwidths within this log likelihood of the best are blended with it.
const NEAR_TIE: f64 = 2.0;
/// The narrowest bandwidth in time, as a multiple of √n.
const NARROWEST_IN_TIME: f64 = 0.6;
/// The narrowest bandwidth along a covariate, as a share of its bins.
const NARROWEST: f64 = 1.0 / 24.0;

/// The absolute shocks in one bin.
#[derive(Clone, Copy, Default)]
struct Bin {
    count: f64,
    total: f64,
    squares: f64,
}

/// One over the scale at each time, or `None` when a constant predicts `sizes` as well.
///
/// `sizes` are divided by that scale.
pub(super) fn weights_by_time(sizes: &mut [f64]) -> Option<Vec<f64>> {
    let rows = sizes.len();
    let block = (rows.isqrt() / 6).max(1);
    let bin = |sizes: &[f64]| Bin {
        count: sizes.len() as f64,
        total: sum(sizes),
        squares: dot(sizes, sizes),
    };
    let blocks: Vec<Bin> = sizes.chunks(block).map(bin).collect();
    let narrowest = NARROWEST_IN_TIME * (rows as f64).sqrt() / block as f64;
    let weights = inverted(interpolate(&smooth(&blocks, narrowest, EVIDENCE)?, block, rows));
    sizes.iter_mut().zip(&weights).for_each(|(size, weight)| *size *= weight);
    Some(weights)
}

/// Likewise, for a scale with one factor for each covariate that earns it.
pub(super) fn weights_by_covariates(
    sizes: &mut [f64],
    covariates: &[Variable],
) -> Option<Vec<f64>> {
    let (mut scales, evidence) = (None, EVIDENCE + (covariates.len() as f64).ln());
    for covariate in covariates {
        let mut bins = vec![Bin::default(); covariate.bin_count];
        for (&bin, size) in covariate.bins.iter().zip(sizes.iter()) {
            let bin = &mut bins[usize::from(bin)];
            *bin = Bin {
                count: bin.count + 1.0,
                total: bin.total + size,
                squares: bin.squares + size * size,
            };
        }
        let Some(factors) = smooth(&bins, NARROWEST * bins.len() as f64, evidence) else {
            continue;
        };
        let scales = scales.get_or_insert_with(|| vec![1.0; sizes.len()]);
        for ((scale, size), &bin) in scales.iter_mut().zip(sizes.iter_mut()).zip(&covariate.bins) {
            *scale *= factors[usize::from(bin)];
            *size /= floored(factors[usize::from(bin)]);
        }
    }
    scales.map(inverted)
}

fn inverted(mut scales: Vec<f64>) -> Vec<f64> {
    let average = mean(&scales);
    scales.iter_mut().for_each(|scale| *scale = floored(*scale / average).recip());
    scales
}

#[inline(always)]
fn floored(scale: f64) -> f64 {
    (scale * scale + FLOOR * FLOOR).sqrt()
}

/// Each bin's scale over the average, at the bandwidth that would best predict a row left out;
/// `None` unless that beats a constant by `evidence`.
fn smooth(bins: &[Bin], narrowest: f64, evidence: f64) -> Option<Vec<f64>> {
    let (count, total) =
        bins.iter().fold((0.0, 0.0), |sums, b| (sums.0 + b.count, sums.1 + b.total));
    if total <= 0.0 {
        return None;
    }
    let average = total / count;
    // The Laplace likelihood, plus to first order what a row gains from being in its own fit.
    let loss = |bin: &Bin, scale: f64, support: f64| {
        let unit = (average * floored(scale)).recip();
        let scatter = bin.squares * unit * unit - 2.0 * bin.total * unit + bin.count;
        bin.total * unit + bin.count * floored(scale).ln() + scatter / support
    };
    let squares: f64 = bins.iter().map(|bin| bin.squares).sum();
    let dispersion = (squares / (count * average * average) - 1.0).min(2.0);
    let constant = loss(&Bin { count, total, squares }, 1.0, count) - evidence * dispersion;
    let (mut fits, mut bandwidth) = (vec![(constant, vec![1.0; bins.len()])], narrowest);
    while bandwidth < bins.len() as f64 / 4.0 {
        let sums = discounted_sums(bins, (-bandwidth.recip()).exp());
        let scales: Vec<f64> =
            sums.iter().map(|(count, total)| total / (count * average)).collect();
        let losses =
            bins.iter().zip(&scales).zip(&sums).map(|((bin, &s), sums)| loss(bin, s, sums.0));
        fits.push((losses.sum(), scales));
        bandwidth *= 2.0;
    }
    // Near-ties are blended, so that the scale moves continuously with the data.
    let least = fits.iter().fold(f64::INFINITY, |least, fit| fit.0.min(least));
    let share = |loss: f64| (1.0 - (loss - least) / (NEAR_TIE * dispersion.max(0.1))).max(0.0);
    let varying: f64 = fits[1..].iter().map(|fit| share(fit.0)).sum();
    let all = varying + share(constant);
    let blended = |bin: usize| {
        fits.iter().map(|(loss, scales)| share(*loss) * scales[bin]).sum::<f64>() / all
    };
    (varying > 0.0).then(|| (0..bins.len()).map(blended).collect())
}

/// For each bin, the counts and totals of all bins, discounted by their distance from it.
fn discounted_sums(bins: &[Bin], decay: f64) -> Vec<(f64, f64)> {
    let step = |(count, total): (f64, f64), bin: &Bin| {
        (decay * count + bin.count, decay * total + bin.total)
    };
    let mut running = (0.0, 0.0);
    let mut sums = Vec::with_capacity(bins.len());
    for bin in bins {
        running = step(running, bin);
        sums.push(running);
    }
    running = (0.0, 0.0);
    for (sum, bin) in sums.iter_mut().zip(bins).rev() {
        *sum = (sum.0 + decay * running.0, sum.1 + decay * running.1);
        running = step(running, bin);
    }
    sums
}

/// Straight lines through the middles of the blocks.
fn interpolate(values: &[f64], block: usize, rows: usize) -> Vec<f64> {
    let mut smooth = Vec::with_capacity(rows + 2 * block);
    smooth.resize(block / 2, values[0]);
    for pair in values.windows(2) {
        let slope = (pair[1] - pair[0]) / block as f64;
        smooth.extend((0..block as u32).map(|step| pair[0] + slope * f64::from(step)));
    }
    smooth.resize(rows, values[values.len() - 1]);
    smooth
}
