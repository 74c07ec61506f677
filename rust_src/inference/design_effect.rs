//! How far the units' dependence on each other raises the variance of a sum over all of them.
//!
//! The stacked rows give the variance for independent units, precisely. The sums over each period
//! give it for any dependence (Driscoll and Kraay, 1998), but roughly, since periods are few. So
//! only their excess counts, and it counts for more the rougher it is.

use crate::data::Panel;
use crate::math::distributions::student_quantile;
use crate::math::sums::{dot, mean, sum, window_sums};

/// Between these ratios the units come to act as one series, which is safe only uncentred.
const AS_ONE: (f64, f64) = (1.5, 3.5);
/// As in the rule for one series, with the periods' own memory.
const WINDOW_FOR_MEMORY: f64 = 0.8;
/// The excess that is put down to chance, times the root of the windows: half its deviation.
const CHANCE: f64 = 0.6;
const ENOUGH_UNITS: f64 = 12.0;

/// What it adds to the variance of the sum. `window` is that of the stacked rows, and `known` the
/// factor by which the fit itself raises that.
pub(super) fn between_units(
    panel: &Panel,
    products: &[f64],
    sizes: &[f64],
    window: usize,
    known: f64,
) -> f64 {
    let centred = centred(products, sizes);
    let [whole, by_period] =
        [products, &centred].map(|rows| panel.period_sums(rows.iter().copied()));
    let periods = by_period.len() as f64;
    let kept = (dot(&by_period, &by_period[1..]) / dot(&by_period, &by_period)).clamp(0.0, 0.99);
    let own = WINDOW_FOR_MEMORY * (2.0 * kept / (1.0 - kept * kept) * periods).sqrt();
    let window = shortened(window, by_period.len(), panel.rows()).max(own as usize);
    let window = window.min(by_period.len() / 4).max(1);

    let within: f64 = panel.units.iter().map(|rows| long_run(&centred[rows.clone()], window)).sum();
    let ratio = |sums: &[f64]| long_run(sums, window) / (known * within).max(f64::MIN_POSITIVE);
    let pieces = (periods / window as f64).max(2.0);
    let estimate = ratio(&by_period) * pieces / (pieces - 1.0);
    let doubt = (student_quantile(0.05, 1.5 * pieces - 1.0) / 1.96).powi(2);
    let as_one = ((estimate - AS_ONE.0) / (AS_ONE.1 - AS_ONE.0)).clamp(0.0, 1.0);
    let beyond_chance = estimate - 1.0 - CHANCE / pieces.sqrt();
    within
        * f64::max(doubt * beyond_chance, as_one * (known * ratio(&whole) - 1.0)).clamp(0.0, 1e12)
}

/// Roughly the factor by which it raises that of products of shocks, at any lag. It is read a row apart, where
/// a link at the same time does not show.
pub(super) fn crowding(panel: &Panel, [x, y]: [&[f64]; 2]) -> f64 {
    let products = Vec::from_iter(x.iter().zip(&y[1..]).map(|(x, y)| x * y));
    let centre = mean(&products);
    let by_period = panel.period_sums(products.iter().map(|product| product - centre));
    (dot(&by_period, &by_period) / dot(&products, &products).max(f64::MIN_POSITIVE)).max(1.0)
}

/// The like of [`between_units`] for a memory that outlasts the `window`, as that which a unit's own terms leave. The
/// sums over whole units show it, if there are enough of them.
pub(super) fn beyond_window(panel: &Panel, products: &[f64], sizes: &[f64], window: usize) -> f64 {
    let (centred, units) = (centred(products, sizes), panel.units.len() as f64);
    let whole: f64 = panel.units.iter().map(|rows| sum(&centred[rows.clone()]).powi(2)).sum();
    let excess = whole * units / (units - 1.0) - long_run(&centred, window);
    excess.max(0.0) * (units / ENOUGH_UNITS).min(1.0)
}

fn centred(products: &[f64], sizes: &[f64]) -> Vec<f64> {
    let correlation = sum(products) / sum(sizes).max(f64::MIN_POSITIVE);
    products.iter().zip(sizes).map(|(product, size)| product - correlation * size).collect()
}

/// The window for `rows` of the stacked ones, as windows grow with the root of the rows.
pub(super) fn shortened(window: usize, rows: usize, stacked: usize) -> usize {
    (window as f64 * (rows as f64 / stacked as f64).sqrt()).ceil() as usize
}

/// Bartlett's estimate of the variance of the sum.
pub(super) fn long_run(values: &[f64], window: usize) -> f64 {
    let edge = vec![0.0; window - 1];
    let sums = window_sums(&[&edge, values, &edge].concat(), window);
    dot(&sums, &sums)
}
