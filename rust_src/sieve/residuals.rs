//! Steps 1 and 2: every column fitted on the terms that any of them selected.
//!
//! The statistic's bias is the product of the two fitting errors, so a term that only one side
//! noticed is worth removing from both.

use super::chunk::Padded;
use super::design::Design;
use super::determined::is_determined;
use super::finding::{Finding, findings};
use super::projection::Projection;
use super::selection::Selection;
use super::terms::{Terms, total_count};
use crate::error::Result;
use crate::numeric::dot;
use crate::runtime::Runtime;
use crate::scale::normalize;

/// The pooled terms never exceed this number, nor half the rows.
const MOST_POOLED_TERMS: usize = 800;
const MOST_NEIGHBOURS: usize = 100;

pub(crate) struct Residuals {
    /// One for each selection; `None` where no noise was left.
    pub columns: Vec<Option<Vec<f64>>>,
    /// The number of terms fitted.
    pub terms: usize,
    /// How much a row's fit depended on the rows 1, 2, ... steps away.
    pub leverages: Vec<f64>,
    pub findings: Vec<Finding>,
}

impl Residuals {
    /// In units of the local scale if `standardize`, and otherwise in each column's own.
    pub fn new(
        design: &Design,
        selections: &[&Selection],
        standardize: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        let terms = pooled_terms(design, selections);
        let plain = Projection::new(design, &terms, &design.ones, runtime)?;
        let residuals = runtime.map(selections.len(), |index| {
            let Selection { target, weights, rounding, .. } = selections[index];
            let residual = match weights {
                Some(weights) => {
                    Projection::new(design, &terms, weights, runtime)?.residual(target)?
                }
                None => plain.residual(target)?,
            };
            if is_determined(design, target, &residual, *rounding) {
                return Ok(None);
            }
            let Some(weights) = weights else { return Ok(Some(residual)) };
            // Where size and sign go together, as in floods, dividing by the scale moves the mean.
            let scaled = Padded::new(residual.iter().zip(weights.iter()).map(|(r, w)| r * w));
            plain.residual(&scaled).map(Some)
        })?;

        let reach = residuals.iter().flatten().map(|residual| memory(residual)).max().unwrap_or(0);
        let leverages = plain.neighbour_leverages(reach)?;
        let finish = |(residual, selection): (Option<Padded>, &&Selection)| {
            let mut column = residual?.to_vec();
            if standardize {
                normalize(&mut column, selection.units.orientation());
            } else {
                column
                    .iter_mut()
                    .for_each(|value| *value = selection.units.original_difference(*value));
            }
            Some(column)
        };
        let columns = residuals.into_iter().zip(selections).map(finish).collect();
        Ok(Self { columns, terms: plain.rank(), leverages, findings: findings(design, &terms) })
    }
}

/// The union of the selections, in an order that does not depend on theirs.
fn pooled_terms(design: &Design, selections: &[&Selection]) -> Vec<Terms> {
    // A chain's rank is its place in its own column's list, where the strongest come first.
    let mut ranked: Vec<(usize, &Terms)> =
        selections.iter().flat_map(|s| s.terms.iter().enumerate()).collect();
    let by_chain =
        |a: &Terms, b: &Terms| a.chain.partial_cmp(&b.chain).unwrap_or(std::cmp::Ordering::Equal);
    ranked.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| by_chain(a.1, b.1)));
    let most = MOST_POOLED_TERMS.min(design.rows() / 2);
    let mut pooled: Vec<Terms> = Vec::new();
    for (_, Terms { chain, count }) in ranked {
        let room = most.saturating_sub(total_count(&pooled));
        match pooled.iter_mut().find(|terms| terms.chain == *chain) {
            Some(terms) => terms.count = (*count).clamp(terms.count, terms.count + room),
            None if room > 0 => {
                pooled.push(Terms { chain: chain.clone(), count: room.min(*count) })
            }
            None => {}
        }
    }
    pooled
}

/// Over how many rows a residual's autocorrelation dies out.
fn memory(residual: &[f64]) -> usize {
    let correlation = (dot(residual, &residual[1..]) / dot(residual, residual)).abs();
    let rows = 3.0 / -correlation.ln();
    (rows as usize).min(MOST_NEIGHBOURS).min((residual.len() as f64 * 0.1) as usize)
}
