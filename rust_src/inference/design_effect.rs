//! How far the units' dependence on each other raises the variance of a sum over all of them.
//!
//! The stacked rows give the variance for independent units, precisely. The sums over each period
//! give it for any dependence (Driscoll and Kraay, 1998), but roughly, since periods are few. So
//! only their excess counts, and it counts for more the rougher it is.

use crate::data::Panel;
use crate::math::distributions::student_quantile;
use crate::math::sums::{dot, mean, sum, window_sums};

/// Between these ratios the units come to act as one series, and are centred as warily.
const AS_ONE: (f64, f64) = (1.5, 3.5);
/// As in the rule for one series, with the periods' own memory.
const WINDOW_FOR_MEMORY: f64 = 0.8;
/// The excess that is put down to chance, times the root of the windows: half its deviation.
const CHANCE: f64 = 0.6;
const ENOUGH_UNITS: f64 = 12.0;
/// From this many periods on, the excess is at most this multiple of what shows without a link.
const CONFIRMED: (usize, f64) = (24, 2.5);
/// X and Y are set apart by this many shifts, in steps of a tenth of the periods.
const SHIFTS: usize = 4;

/// One coordinate's products in a panel.
pub(super) struct Products<'a> {
    pub panel: &'a Panel,
    pub factors: [&'a [f64]; 2],
    pub values: &'a [f64],
    pub sizes: &'a [f64],
    /// That of the stacked rows.
    pub window: usize,
}

/// What a panel adds to the variance of the stacked rows.
pub(super) struct DesignEffect {
    /// What the centred sums over periods show, and those over whole units.
    between_units: f64,
    beyond_window: f64,
    /// From 0 to 1, how far the units act as one series.
    as_one: f64,
    /// That series' products and sizes, its window, and its variance if they did not.
    by_period: [Vec<f64>; 2],
    window: usize,
    within: f64,
    known: f64,
}

impl DesignEffect {
    /// `known` is the factor by which the fit itself raises the variance. If the products may
    /// `remember`, the sums over whole units show what outlasts the window.
    pub fn new(products: &Products<'_>, known: f64, remember: bool) -> Self {
        let Products { panel, values, sizes, .. } = *products;
        let correlation = sum(values) / sum(sizes).max(f64::MIN_POSITIVE);
        let centred = Vec::from_iter(values.iter().zip(sizes).map(|(p, s)| p - correlation * s));
        let sums = panel.period_sums(centred.iter().copied());
        let periods = sums.len();
        let kept = (dot(&sums, &sums[1..]) / dot(&sums, &sums)).clamp(0.0, 0.99);
        let own = WINDOW_FOR_MEMORY * (2.0 * kept / (1.0 - kept * kept) * periods as f64).sqrt();
        let window = shortened(products.window, periods, panel.rows()).max(own as usize);
        let window = window.min(periods / 4).max(1);

        let within = within_units(panel, &centred, window);
        let pieces = (periods as f64 / window as f64).max(2.0);
        let mut ratio = long_run(&sums, window) / (known * within).max(f64::MIN_POSITIVE) * pieces
            / (pieces - 1.0);
        let chance = 1.0 + CHANCE / pieces.sqrt();
        // A link that comes and goes in all units at once also swells those sums.
        if ratio > chance && periods >= CONFIRMED.0 {
            let unlinked = apart(products, window).max(in_changes(panel, &centred));
            ratio = ratio.min(1.0 + CONFIRMED.1 * (unlinked / known - 1.0));
        }
        let doubt = (student_quantile(0.05, 1.5 * pieces - 1.0) / 1.96).powi(2);
        Self {
            between_units: within * (doubt * (ratio - chance)).clamp(0.0, 1e12),
            beyond_window: if remember { beyond_window(products, &centred) } else { 0.0 },
            as_one: ((ratio - AS_ONE.0) / (AS_ONE.1 - AS_ONE.0)).clamp(0.0, 1.0),
            by_period: [values, sizes].map(|rows| panel.period_sums(rows.iter().copied())),
            window,
            within,
            known,
        }
    }

    /// For the products once rotated out of the correlation `centre`.
    pub fn at(&self, centre: f64) -> f64 {
        let [values, sizes] = &self.by_period;
        let sums = Vec::from_iter(values.iter().zip(sizes).map(|(p, size)| p - centre * size));
        let as_one = self.as_one * (long_run(&sums, self.window) - self.known * self.within);
        (self.between_units.max(as_one) + self.beyond_window) / (1.0 - centre * centre).powi(2)
    }
}

/// The design effect of the products of X and Y many periods apart, where no link shows.
fn apart(products: &Products<'_>, window: usize) -> f64 {
    let Products { panel, factors: [x, y], .. } = *products;
    let (mut between, mut within) = (0.0, f64::MIN_POSITIVE);
    for shift in (1..=SHIFTS).map(|nth| nth * panel.usual_length().div_ceil(10)) {
        let mut shifted = vec![0.0; x.len()];
        for rows in &panel.units {
            for row in rows.clone().skip(shift) {
                shifted[row] = x[row - shift] * y[row];
            }
        }
        between += long_run(&panel.period_sums(shifted.iter().copied()), window);
        within += within_units(panel, &shifted, window);
    }
    between / within
}

/// That of the products' changes from row to row, which a slow link hardly moves. Unlike
/// [`apart`], it sees a crisis in which the units of both X and Y fall into step.
fn in_changes(panel: &Panel, products: &[f64]) -> f64 {
    let mut changes = vec![0.0; products.len()];
    for row in panel.units.iter().flat_map(|rows| rows.clone().skip(1)) {
        changes[row] = products[row] - products[row - 1];
    }
    same_time_ratio(panel, &changes)
}

/// The squares of the periods' sums, over those of the rows.
pub(super) fn same_time_ratio(panel: &Panel, values: &[f64]) -> f64 {
    let sums = panel.period_sums(values.iter().copied());
    dot(&sums, &sums) / dot(values, values).max(f64::MIN_POSITIVE)
}

/// Roughly the factor by which it raises that of products at any lag. It is read a row apart,
/// where a link at the same time does not show.
pub(super) fn crowding(panel: &Panel, [x, y]: [&[f64]; 2]) -> f64 {
    let mut products = Vec::from_iter(x.iter().zip(&y[1..]).map(|(x, y)| x * y));
    let centre = mean(&products);
    products.iter_mut().for_each(|product| *product -= centre);
    same_time_ratio(panel, &products).max(1.0)
}

/// For a memory that outlasts the window, as that which a unit's own terms leave. The sums over
/// whole units show it, if there are enough of them.
fn beyond_window(products: &Products<'_>, centred: &[f64]) -> f64 {
    let Products { panel, window, .. } = *products;
    let units = panel.units.len() as f64;
    let whole: f64 = panel.units.iter().map(|rows| sum(&centred[rows.clone()]).powi(2)).sum();
    let excess = whole * units / (units - 1.0) - long_run(centred, window);
    excess.max(0.0) * (units / ENOUGH_UNITS).min(1.0)
}

fn within_units(panel: &Panel, values: &[f64], window: usize) -> f64 {
    panel.units.iter().map(|rows| long_run(&values[rows.clone()], window)).sum()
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
