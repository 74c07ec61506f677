//! A link whose sign differs between many units, each too short to show it alone.
//!
//! Whatever its sign, a unit's link makes its earlier products foretell its later ones. So each
//! product is multiplied by the sum of those before it, and these are added up over all units.

use crate::data::Panel;
use crate::inference::design_effect::same_time_ratio;
use crate::math::spectrum::autocorrelations;
use crate::math::sums::{dot, mean, normalize, sum};

/// Memory in X and Y does the same, by Bartlett's formula. That assumes steady noise, so more than
/// it gives is taken off.
const FOR_MEMORY: f64 = 1.5;

#[derive(Clone, Copy)]
pub(super) struct Unsigned {
    /// In standard errors; zero if the evidence points the other way.
    pub score: f64,
    /// The root mean square of the units' mean products.
    pub size: f64,
}

impl Unsigned {
    /// `products` are made of the two `factors`, and are paired from `gap` rows apart. Each unit
    /// was fitted with this many `own_terms` beside its lines.
    pub fn new(
        panel: &Panel,
        factors: [&[f64]; 2],
        products: &[f64],
        gap: usize,
        own_terms: f64,
    ) -> Self {
        let (mut foretold, mut pairs) = (vec![0.0; products.len()], vec![0.0; products.len()]);
        let (mut by_unit, mut memory) = (Vec::new(), 0.0);
        for rows in panel.units.iter().filter(|rows| rows.len() > gap) {
            let mut earlier = 0.0;
            for (count, row) in (1..).zip(rows.start + gap..rows.end) {
                earlier += products[row - gap];
                (foretold[row], pairs[row]) = (earlier * products[row], f64::from(count));
            }
            let expected = if_independent(factors.map(|all| &all[rows.clone()]), gap, own_terms);
            memory += expected;
            by_unit.push(sum(&foretold[rows.clone()]) - FOR_MEMORY * expected);
        }
        let (total, square) = (sum(&foretold), sum(&foretold) / sum(&pairs).max(1.0));
        let centre = mean(&by_unit);
        let between: f64 = by_unit.iter().map(|unit| (unit - centre).powi(2)).sum();
        let within = dot(&foretold, &foretold);
        foretold.iter_mut().zip(&pairs).for_each(|(value, count)| *value -= square * count);
        let variance = between.max(within) * same_time_ratio(panel, &foretold).max(1.0);
        Self {
            score: (total - FOR_MEMORY * memory.max(0.0)).max(0.0)
                / variance.sqrt().max(f64::MIN_POSITIVE),
            size: ((total - memory).max(0.0) / sum(&pairs).max(1.0)).sqrt(),
        }
    }
}

/// What one unit's pairs of products would add up to if X and Y were independent.
fn if_independent(factors: [&[f64]; 2], gap: usize, own_terms: f64) -> f64 {
    let rows = factors[0].len();
    let scale: f64 = factors.iter().map(|factor| dot(factor, factor)).product();
    if scale < f64::MIN_POSITIVE {
        return 0.0;
    }
    let [x, y] = factors.map(|factor| {
        let mut standard = factor.to_vec();
        normalize(&mut standard, 1.0);
        autocorrelations(&standard, rows - 1)
    });
    let memory: f64 = (gap..rows).map(|lag| x[lag - 1] * y[lag - 1] / (rows - lag) as f64).sum();
    // A term ties the rows together alike in X and in Y, in no pattern that lags would show.
    scale * (memory + 0.5 * own_terms / (rows * rows) as f64)
}
