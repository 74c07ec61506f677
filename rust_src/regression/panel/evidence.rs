//! Whether residuals show more structure than chance would, in standard deviations.

use crate::data::Panel;
use crate::math::sums::{dot, mean, normalize, product_inflation};

/// The variance of a unit's log scale that chance explains, times its rows.
const SCALE_NOISE: f64 = 1.5;
/// Estimated slopes add this much to the spread of a residual's autocorrelation.
const MEMORY_NOISE: f64 = 1.5;

/// The share of the differences between the units' `log_scales` that is more than chance.
pub(super) fn true_share(panel: &Panel, log_scales: &[f64]) -> f64 {
    let centre = mean(log_scales);
    let seen: f64 = log_scales.iter().map(|log| (log - centre).powi(2)).sum();
    let chance: f64 = panel.units.iter().map(|rows| SCALE_NOISE / rows.len() as f64).sum();
    (1.0 - chance / seen).max(0.0)
}

/// With a mean square of one in each unit, so that no unit speaks for all.
pub(super) fn evened(panel: &Panel, values: &[f64]) -> Vec<f64> {
    let mut even = values.to_vec();
    panel.units.iter().for_each(|rows| normalize(&mut even[rows.clone()], 1.0));
    even
}

/// The correlation of neighbouring rows within units.
pub(super) fn persistence(panel: &Panel, values: &[f64]) -> f64 {
    let own = panel.units.iter().map(|rows| &values[rows.clone()]);
    own.map(|own| dot(own, &own[1..])).sum::<f64>() / dot(values, values).max(f64::MIN_POSITIVE)
}

/// How many times noisier an `anomaly`'s autocorrelations are than those of one series of as many
/// rows. Units that depend on each other repeat rows, and so do a few less their periods' effects.
pub(in crate::regression) fn lag_noise(panel: &Panel, anomaly: &[f64]) -> f64 {
    let (memory, rows) = (persistence(panel, anomaly), anomaly.len());
    let (mut products, mut squares) = (vec![0.0; rows], f64::MIN_POSITIVE.sqrt());
    let shock = |row: usize| anomaly[row] - memory * anomaly[row - 1];
    for row in panel.units.iter().flat_map(|rows| rows.clone().skip(3)) {
        products[row] = shock(row) * shock(row - 2);
        squares += shock(row).powi(2);
    }
    let centre = mean(&products);
    let sums = panel.period_sums(products.iter().map(|product| product - centre));
    let used = rows.saturating_sub(3 * panel.units.len()) as f64;
    (dot(&sums, &sums) * used / (squares * squares)).max(1.0)
}

/// That the units move together.
pub(super) fn of_period_effects(panel: &Panel, residual: &[f64]) -> f64 {
    let even = evened(panel, residual);
    let memory = persistence(panel, &even);
    of_group_means(&even, panel.period_sums(even.iter().copied()), panel.counts())
        / product_inflation(memory, memory).sqrt()
}

/// That deviations which should be white have a mean in each unit, or a memory.
pub(super) fn of_unit_trends(panel: &Panel, deviations: &[f64]) -> f64 {
    let even = evened(panel, deviations);
    let own = || panel.units.iter().map(|rows| &even[rows.clone()]);
    let (sums, counts) = own().map(|own| (own.iter().sum::<f64>(), own.len() as f64)).unzip();
    let memory = persistence(panel, &even) * (panel.rows() as f64).sqrt();
    of_group_means(&even, sums, counts).max(memory.abs() / MEMORY_NOISE)
}

fn of_group_means(even: &[f64], sums: Vec<f64>, counts: Vec<f64>) -> f64 {
    let pairs: f64 = counts.iter().map(|count| count * (count - 1.0)).sum();
    (dot(&sums, &sums) - dot(even, even)) / (2.0 * pairs).max(1.0).sqrt()
}
