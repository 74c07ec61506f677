//! Shocks that the units feel to different degrees, such as a season of unequal sizes.
//!
//! They come from the residuals, not from the periods' effects. Those mix several shocks, and
//! conditioning on such mixtures would link X and Y.

use super::evidence::{evened, persistence};
use super::own_terms::SEARCHED_UNIT;
use crate::data::Panel;
use crate::math::sums::{dot, normalize, product_inflation};

const ROUNDS: usize = 15;
/// The share of distinct values within periods, below which units come in groups.
const DISTINCT: f64 = 0.7;
/// How far a factor must exceed the largest that noise would show.
const CLEAR: f64 = 1.25;

/// The first principal component over the periods, if it stands out from chance, and whether it
/// also does among the shocks. Independent random walks seem to have factors, but their steps do not.
pub(super) fn leading_factor(panel: &Panel, residual: &[f64]) -> Option<(Vec<f64>, bool)> {
    let (factor, strength) = component(panel, residual);
    if strength <= CLEAR {
        return None;
    }
    let (memory, mut shocks) = (persistence(panel, residual), residual.to_vec());
    for rows in &panel.units {
        (rows.start + 1..rows.end).for_each(|row| shocks[row] -= memory * residual[row - 1]);
        shocks[rows.start] = 0.0;
    }
    let in_shocks = component(panel, &shocks).1 > CLEAR;
    Some((factor, in_shocks))
}

/// The component, and its variance as a multiple of the largest that noise would show.
fn component(panel: &Panel, residual: &[f64]) -> (Vec<f64>, f64) {
    let even = evened(panel, residual);
    // Unlike the mean, which the periods' effects took, this has a share of any factor.
    let mut factor = panel.period_sums(even.iter().map(|value| value.powi(3)));
    let (mut loadings, mut explained) = (vec![0.0; even.len()], 0.0);
    // Alternating least squares, which allows for the rows that are absent.
    for _ in 0..ROUNDS {
        normalize(&mut factor, 1.0);
        explained = 0.0;
        for rows in &panel.units {
            let own = Vec::from_iter(panel.period[rows.clone()].iter().map(|&at| factor[at]));
            let (along, squares) = (dot(&own, &even[rows.clone()]), dot(&own, &own) + 1e-9);
            loadings[rows.clone()].fill(along / squares);
            explained += along * along / squares;
        }
        let along = panel.period_sums(loadings.iter().zip(&even).map(|(l, value)| l * value));
        let squares = panel.period_sums(loadings.iter().map(|loading| loading * loading));
        factor =
            along.iter().zip(squares).map(|(along, squares)| along / (squares + 1e-9)).collect();
    }
    // The edge of Marchenko and Pastur's law, for what the effects and the memory leave of the rows.
    let (rows, memory) = (panel.rows() as f64, persistence(panel, &even));
    let units = (rows / panel.periods.rows() as f64 - 1.0).max(1.0);
    // Many units pin down the slowest swing of plain autoregressive noise, which is no factor.
    // Only in short ones, which are not searched one by one, is it safer to remove it.
    let length = rows / panel.units.len() as f64;
    let sharpness = if length < SEARCHED_UNIT as f64 { 0.0 } else { units / (units + length) };
    let peak = product_inflation(memory.abs(), memory.abs() + sharpness * (1.0 - memory.abs()));
    let periods = (length - 2.0).max(1.0) / peak;
    let chance = (units.sqrt().recip() + periods.sqrt().recip()).powi(2);
    (factor, explained / rows / chance)
}

/// Whether units often have the very same values, as with a regional price or an indicator.
pub(super) fn has_ties(panel: &Panel, values: &[f64]) -> bool {
    let cells = panel.period.iter().zip(values).map(|(&period, value)| (period, value.to_bits()));
    (distinct(cells) as f64) < DISTINCT * values.len() as f64
}

/// Whether it is one continuous series for each group of units. It is then a factor itself.
pub(super) fn is_grouped(panel: &Panel, values: &[f64]) -> bool {
    let levels = || distinct(values.iter().map(|value| (0, value.to_bits())));
    has_ties(panel, values) && 2 * levels() > panel.periods.rows()
}

fn distinct(cells: impl Iterator<Item = (usize, u64)>) -> usize {
    let mut cells = Vec::from_iter(cells);
    cells.sort_unstable();
    cells.dedup();
    cells.len()
}
