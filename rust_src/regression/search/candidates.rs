//! Which chains are put before the selection rule in a round.

use super::screen::daily_chains;
use crate::math::sums::{dot, root_mean_square};
use crate::regression::design::Design;
use crate::regression::family::Family;
use crate::regression::terms::{Chain, Shape, Terms, total_count};
use crate::regression::tuning::Tuning;
use crate::regression::variable::TIME;

/// The squared t-statistic that earns a covariate its place in the index.
const IN_INDEX: f64 = 9.0;
/// The share of the residual that makes a square or a cube strong.
const STRONG_POWER: f64 = 0.03;

/// Chains that no screen could be trusted to see, and so are always offered: a curved trend, the
/// calendar's seasons, strong powers, and a link on the covariates that matter in `lines`.
pub(super) fn standing_chains(design: &Design, lines: &Shape, residual: &[f64]) -> Vec<Terms> {
    let variance = root_mean_square(residual).powi(2);
    let terms = |family: Family, count| Terms { chain: family.into(), count };
    let mut standing = vec![terms(Family::Smooth { variable: TIME, first: 2 }, 3)];
    let (span, daily) = (design.encoding.span, daily_chains(design));
    // The local clock knows the day and the week better.
    let shortest = if daily.is_empty() { 0.0 } else { 7.5 * design.calendar.steps_in_day };
    let repeated =
        design.calendar.periods.iter().filter(|&&period| period > shortest && span > 1.5 * period);
    standing.extend(repeated.map(|&period| terms(Family::Season { period }, 4)).chain(daily));
    let strong =
        design.covariates().filter(|&variable| has_strong_power(design, variable, residual));
    standing.extend(strong.map(|variable| terms(Family::Power { variable }, 2)));
    let mut sum = clear_slopes(design, lines, variance);
    let size = if sum.0.len() > 1 { root_mean_square(&sum.evaluate(design)) } else { 0.0 };
    if size > 0.0 {
        sum.0.iter_mut().for_each(|(_, slope)| slope[0] /= 2.0 * size);
        standing.push(terms(Family::Index { sum: sum.into(), first: 1 }, 4));
    }
    standing
}

/// The screens clip outliers, and a power of a heavy-tailed covariate is mostly outliers.
fn has_strong_power(design: &Design, variable: usize, residual: &[f64]) -> bool {
    let z = &design.variables[variable].value;
    [2, 3].into_iter().any(|degree| {
        let power = Vec::from_iter(z.iter().map(|z| z.powi(degree)));
        dot(&power, residual).powi(2) > STRONG_POWER * dot(&power, &power) * dot(residual, residual)
    })
}

/// The lines in covariates that matter in a `model` which leaves this `variance`.
pub(super) fn clear_slopes(design: &Design, model: &Shape, variance: f64) -> Shape {
    let matters = |(chain, slope): &&(Chain, Vec<f64>)| {
        let on_covariate = matches!(chain.family, Family::Linear { variable } if variable != TIME);
        on_covariate
            && chain.parent.is_none()
            && design.rows() as f64 * slope[0] * slope[0] > IN_INDEX * variance
    };
    Shape(model.0.iter().filter(matters).cloned().collect())
}

/// The `selected` chains with room to `grow`, then `others` while there is room.
pub(super) fn candidates(
    design: &Design,
    tuning: &Tuning,
    selected: Vec<Terms>,
    others: impl Iterator<Item = Terms>,
    grow: bool,
) -> Vec<Terms> {
    let mut offered = selected;
    for Terms { chain, count } in offered.iter_mut().filter(|_| grow) {
        *count = (*count + 4.max(*count)).min(chain.family.capacity(design)).max(*count);
    }
    let most = total_count(&offered)
        + (tuning.new_terms + total_count(&daily_chains(design))).min(design.rows() / 4);
    for Terms { chain, count } in others {
        let count = count.min(chain.family.capacity(design));
        if total_count(&offered) >= most {
            break;
        }
        match offered.iter_mut().find(|terms| terms.chain == chain) {
            Some(terms) => terms.count = terms.count.max(count),
            None if count > 0 => offered.push(Terms { chain, count }),
            None => {}
        }
    }
    offered
}
