//! Minimum volatility on a short geometric grid.
//!
//! A window of L rows understates the variance by about q/L, where q measures the products'
//! memory, while uncentred sums overstate it by about L/n. The grid is centred where the two
//! cancel, near √(q·n).

use super::first_minimiser;
use crate::data::autocorrelations;
use crate::error::Result;
use crate::inference::design_effect::crowding;
use crate::inference::moments::{Coordinate, Moments};
use crate::math::sums::{mean, prefix_sums, sum_pairs};
use crate::runtime::Runtime;

/// Below one, because the allowance for fitted terms makes up part of the understatement.
const CENTRE: f64 = 0.63;
const GRID_RATIO: f64 = 1.1;
/// Grid points on each side of the centre; the outermost serve only as neighbours.
const GRID_REACH: i32 = 3;
/// Between these products of two skewnesses, the window grows to √6 times its length.
const SKEWED: (f64, f64) = (0.5, 5.5);

pub(super) fn choose(
    moments: &Moments,
    coordinates: &[Coordinate],
    runtime: &Runtime,
) -> Result<usize> {
    let n = moments.rows() as f64;
    let balanced = CENTRE * (memory(moments, coordinates, runtime)? * n).sqrt();
    // The floor covers memory in the products that neither residual shows alone.
    let centre = balanced.max(n.cbrt() / 2.0);
    let longest = (n / 4.0).min(one_unit(moments) as f64);
    let grid: Vec<usize> = (-GRID_REACH..=GRID_REACH)
        .map(|step| (centre * GRID_RATIO.powi(step)).round().clamp(1.0, longest) as usize)
        .collect();
    let log_variances = log_variances(moments, coordinates, &grid, runtime)?;
    let volatilities = log_variances.windows(3).map(|near| {
        let centre = mean(near);
        near.iter().map(|value| (value - centre).powi(2)).sum::<f64>()
    });
    // Repeated grid points tie, and rounding must not break the tie.
    let volatilities = volatilities.map(|volatility| (volatility * 1e10).round());
    Ok(grid[1 + first_minimiser(volatilities)])
}

/// In a panel, a longer window would meet the same periods again in the next unit.
fn one_unit(moments: &Moments) -> usize {
    moments.absorbed.panel.as_ref().map_or(moments.rows(), |panel| panel.usual_length())
}

/// The longest memory q among the coordinates.
///
/// It is read from each residual's own autocorrelations, which dependence between X and Y
/// hardly moves.
fn memory(moments: &Moments, coordinates: &[Coordinate], runtime: &Runtime) -> Result<f64> {
    let rows = moments.rows();
    let lags = (rows / 4).min(one_unit(moments) / 2);
    let plain = |coordinate: &Coordinate| moments.coordinates[coordinate.pair].series;
    let mut used = vec![false; moments.series.len()];
    for series in coordinates.iter().flat_map(|own| [own.series, plain(own)].concat()) {
        used[series] = true;
    }
    let shapes = runtime.map(used.len(), |series| {
        let values = &moments.series[series];
        let shape = || (autocorrelations(values, lags), skewness(values));
        Ok(if used[series] { shape() } else { Default::default() })
    })?;
    let memory = |[x, y]: [usize; 2]| {
        // Units that move as one hold fewer rows, so their autocorrelations are noisier.
        let crowded = |panel| crowding(panel, [x, y].map(|series| &moments.series[series][..]));
        let rows = rows as f64 / moments.absorbed.panel.as_deref().map_or(1.0, crowded);
        pair_memory(&shapes[x].0, &shapes[y].0, rows)
    };
    // A few floods set a river's autocorrelations, and hide its wet and dry years. Those also
    // reach a short-run product, as far as it sums over lags.
    let hidden = |coordinate: &Coordinate| {
        let [x, y] = plain(coordinate);
        let excess = (shapes[x].1 * shapes[y].1).abs().min(SKEWED.1) - SKEWED.0;
        let share = coordinate.short_run.as_ref().map_or(1.0, |run| run.widened);
        if excess > 0.0 { share * excess * memory([x, y]) } else { 0.0 }
    };
    Ok(coordinates.iter().map(|own| memory(own.series) + hidden(own)).fold(0.0, f64::max))
}

fn skewness(values: &[f64]) -> f64 {
    let centre = mean(values);
    let moment = |power| {
        sum_pairs(values, values, |value, _| (value - centre).powi(power)) / values.len() as f64
    };
    moment(3) / moment(2).powf(1.5).max(f64::MIN_POSITIVE)
}

/// q = 2Σkρ / (1 + 2Σρ) for ρ the product of two autocorrelations.
///
/// The sums stop at the lag where Σρ most exceeds its own noise plus what a window that long
/// would cost. That counts a distant seasonal lag or a long faint tail, and ignores chance.
fn pair_memory(x: &[f64], y: &[f64], n: f64) -> f64 {
    let (mut total, mut moment, mut noise) = (0.0, 0.0, 0.0);
    let (mut best_margin, mut memory) = (0.0, 0.0);
    for (lag, (x, y)) in (1..).map(f64::from).zip(x.iter().zip(y)) {
        total += x * y;
        moment += lag * x * y;
        noise += (x * x + y * y) / n;
        let margin =
            f64::abs(total) - f64::sqrt(noise) - 1.5 * (1.0 + 2.0 * f64::abs(total)) * lag / n;
        if margin > best_margin {
            best_margin = margin;
            memory = 2.0 * f64::abs(moment) / (1.0 + 2.0 * total.max(0.0));
        }
    }
    memory
}

/// The log of the time-averaged variance of the centred products, under each window.
fn log_variances(
    moments: &Moments,
    coordinates: &[Coordinate],
    grid: &[usize],
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    let mut variances = vec![f64::MIN_POSITIVE; grid.len()];
    for coordinate in coordinates {
        runtime.checkpoint()?;
        let values = moments.products(coordinate);
        let centre = mean(&values);
        let sums = prefix_sums(values.iter().map(|value| value - centre));
        for (variance, &window) in variances.iter_mut().zip(grid) {
            let squares = sum_pairs(&sums[window..], &sums, |end, start| (end - start).powi(2));
            *variance += squares / (window * (sums.len() - window)) as f64;
        }
    }
    Ok(variances.into_iter().map(f64::ln).collect())
}
