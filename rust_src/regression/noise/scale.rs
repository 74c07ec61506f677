//! The smooth local scale of a residual, over time and over each covariate.
//!
//! The scale is that of the innovations, not of the residual itself: a persistent residual
//! carries each shock into later rows, and a scale that followed it would bias lagged tests.

use super::autoregression::{Autoregression, LaggedProduct};
use crate::math::sums::{dot, mean, sum};

/// The scale never falls below this share of its average, so quiet rows cannot take over.
const FLOOR: f64 = 0.15;
/// The log likelihood that a varying scale must gain on a constant one.
const EVIDENCE: f64 = 3.0;
/// The narrowest bandwidth in time, as a multiple of √n.
const NARROWEST_IN_TIME: f64 = 0.6;
/// The narrowest bandwidth along a covariate, as a share of its bins.
const NARROWEST: f64 = 1.0 / 24.0;

/// The bin of each row along one covariate, and the number of bins.
pub(crate) type Binned<'a> = (&'a [u16], usize);

/// The absolute innovations in one bin.
#[derive(Clone, Copy, Default)]
struct Bin {
    count: f64,
    total: f64,
    squares: f64,
}

/// One over the local scale of each row, or `None` when a constant scale predicts as well.
///
/// The scale is a product with one factor for time and one for each covariate that earns it.
/// It is fitted to absolute values, which heavy tails disturb less than squares.
pub(crate) fn local_weights(
    residual: &[f64],
    earlier: Option<&[f64]>,
    covariates: &[Binned<'_>],
) -> Option<Vec<f64>> {
    let rows = residual.len();
    let innovations = |series: &[f64]| {
        Autoregression::fit(LaggedProduct::square(series), rows).innovations(series)
    };
    // Under `earlier` weights, a loud row no longer spills into the innovation of a quiet one.
    let mut sizes = match earlier {
        Some(weights) => {
            let weighted: Vec<f64> = residual.iter().zip(weights).map(|(r, w)| r * w).collect();
            innovations(&weighted).iter().zip(weights).map(|(e, w)| e / w).collect()
        }
        None => innovations(residual),
    };
    sizes.iter_mut().for_each(|size| *size = size.abs());

    let block = (rows.isqrt() / 6).max(1);
    let bin = |sizes: &[f64]| Bin {
        count: sizes.len() as f64,
        total: sum(sizes),
        squares: dot(sizes, sizes),
    };
    let blocks: Vec<Bin> = sizes.chunks(block).map(bin).collect();
    let narrowest = NARROWEST_IN_TIME * (rows as f64).sqrt() / block as f64;
    let mut scales =
        smooth(&blocks, narrowest, EVIDENCE).map(|scales| interpolate(&scales, block, rows));
    if let Some(scales) = &scales {
        sizes.iter_mut().zip(scales).for_each(|(size, scale)| *size /= floored(*scale));
    }

    let evidence = EVIDENCE + (covariates.len() as f64).ln();
    for &(bin_of_row, count) in covariates {
        let mut bins = vec![Bin::default(); count];
        for (&bin, size) in bin_of_row.iter().zip(&sizes) {
            let bin = &mut bins[usize::from(bin)];
            *bin = Bin {
                count: bin.count + 1.0,
                total: bin.total + size,
                squares: bin.squares + size * size,
            };
        }
        let Some(factors) = smooth(&bins, NARROWEST * count as f64, evidence) else { continue };
        let scales = scales.get_or_insert_with(|| vec![1.0; rows]);
        for ((scale, size), &bin) in scales.iter_mut().zip(&mut sizes).zip(bin_of_row) {
            *scale *= factors[usize::from(bin)];
            *size /= floored(factors[usize::from(bin)]);
        }
    }
    let mut weights = scales?;
    let average = mean(&weights);
    weights.iter_mut().for_each(|scale| *scale = floored(*scale / average).recip());
    Some(weights)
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
    let mut least = loss(&Bin { count, total, squares }, 1.0, count) - evidence * dispersion;
    let (mut best, mut bandwidth) = (None, narrowest);
    while bandwidth < bins.len() as f64 / 4.0 {
        let sums = discounted_sums(bins, (-bandwidth.recip()).exp());
        let scales: Vec<f64> =
            sums.iter().map(|(count, total)| total / (count * average)).collect();
        let losses =
            bins.iter().zip(&scales).zip(&sums).map(|((bin, &s), sums)| loss(bin, s, sums.0));
        let held_out: f64 = losses.sum();
        if held_out < least {
            (least, best) = (held_out, Some(scales));
        }
        bandwidth *= 2.0;
    }
    best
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
