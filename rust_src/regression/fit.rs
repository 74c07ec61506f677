//! Steps 1 and 2: every column fitted on the terms that any of them selected.
//!
//! The statistic's bias is the product of the two fitting errors, so a term that only one side
//! noticed is worth removing from both.

use std::sync::Arc;

use ndarray::ArrayView2;

use super::chunk::Padded;
use super::design::Design;
use super::determined::is_determined;
use super::finding::{Finding, findings};
use super::hints::Hints;
use super::model::Model;
use super::projection::Projection;
use super::residual::{Absorbed, NoNoise, Residual};
use super::selection::{Column, Selection};
use super::terms::{Terms, total_count};
use crate::data::Timeline;
use crate::error::Result;
use crate::math::sums::{dot, normalize};
use crate::runtime::Runtime;

/// Pooling never takes the terms past this number, nor past half the rows.
const MOST_POOLED_TERMS: usize = 800;
const MOST_NEIGHBOURS: usize = 100;

/// What steps 1 and 2 return, with one model and one residual for each column.
pub(crate) struct Fit {
    #[cfg_attr(
        not(any(test, feature = "python")),
        expect(dead_code, reason = "only estimators predict")
    )]
    pub models: Vec<Model>,
    pub residuals: Vec<std::result::Result<Residual, NoNoise>>,
    #[cfg_attr(not(feature = "python"), expect(dead_code, reason = "residuals carry it too"))]
    pub absorbed: Arc<Absorbed>,
    pub findings: Vec<Finding>,
}

/// Time and the covariates, prepared once for any number of columns.
pub(crate) struct Regression {
    design: Design,
    required: Vec<Terms>,
    /// Whether residuals come in units of their local scale, or in each column's own.
    standardize: bool,
}

impl Regression {
    pub fn new(
        z: ArrayView2<'_, f64>,
        timeline: &Timeline,
        hints: &Hints,
        standardize: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        let design = Design::new(z, timeline, runtime)?;
        Ok(Self { required: hints.required_terms(&design)?, design, standardize })
    }

    #[cfg(feature = "python")]
    pub fn rows(&self) -> usize {
        self.design.rows()
    }

    /// Chooses terms for one finite column, which will be fitted with `pooled` columns in all.
    pub fn select(&self, values: Vec<f64>, pooled: usize, runtime: &Runtime) -> Result<Selection> {
        Selection::new(values, &self.design, &self.required, pooled, self.standardize, runtime)
    }

    pub fn fit(&self, selections: &[&Selection], runtime: &Runtime) -> Result<Fit> {
        let design = &self.design;
        let terms = pooled_terms(design, &self.required, selections);
        let plain = Projection::new(design, &terms, &design.ones, runtime)?;
        let fitted = runtime.map(selections.len(), |index| match selections[index] {
            &Selection::Constant(value) => Ok((Model::Constant { value }, Err(NoNoise::Constant))),
            Selection::Varying(column) => {
                let (model, residual) = self.fit_column(column, &terms, &plain, runtime)?;
                Ok((model, residual.map(|residual| (column, residual)).ok_or(NoNoise::Determined)))
            }
        })?;
        let (models, residuals): (Vec<_>, Vec<_>) = fitted.into_iter().unzip();

        let reach = residuals.iter().flatten().map(|(_, residual)| memory(residual)).max();
        let leverages = plain.neighbour_leverages(reach.unwrap_or(0))?;
        let absorbed = Arc::new(Absorbed { terms: plain.rank(), leverages });
        let finish = |(Column { units, choice, .. }, residual): (&Column, Padded)| {
            let mut values = residual.to_vec();
            if self.standardize {
                normalize(&mut values, units.orientation());
            } else {
                values.iter_mut().for_each(|value| *value = units.original_difference(*value));
            }
            let weights = choice.weights.as_deref().map(<[f64]>::to_vec);
            Residual { values, weights, absorbed: Arc::clone(&absorbed) }
        };
        let residuals = residuals.into_iter().map(|residual| residual.map(finish)).collect();
        Ok(Fit { models, residuals, absorbed, findings: findings(design, &terms) })
    }

    /// The model of `column` on `terms`, and its weighted residual if it has any noise.
    fn fit_column(
        &self,
        column: &Column,
        terms: &[Terms],
        plain: &Projection<'_>,
        runtime: &Runtime,
    ) -> Result<(Model, Option<Padded>)> {
        let (design, Column { units, target, choice, rounding }) = (&self.design, column);
        let shape = match &choice.weights {
            Some(weights) => Projection::new(design, terms, weights, runtime)?.fit(target)?,
            None => plain.fit(target)?,
        };
        let residual = shape.residual(design, target);
        let model = Model::Fitted { encoding: design.encoding.clone(), units: *units, shape };
        if is_determined(design, target, &residual, *rounding) {
            return Ok((model, None));
        }
        let Some(weights) = &choice.weights else { return Ok((model, Some(residual))) };
        // Where size and sign go together, as in floods, dividing by the scale moves the mean.
        let scaled = Padded::new(residual.iter().zip(weights.iter()).map(|(r, w)| r * w));
        Ok((model, Some(plain.fit(&scaled)?.residual(design, &scaled))))
    }
}

/// The union of the selections, in an order that does not depend on theirs.
fn pooled_terms(design: &Design, required: &[Terms], selections: &[&Selection]) -> Vec<Terms> {
    let lists = || selections.iter().map(|selection| selection.terms()).chain([required]);
    // A chain's rank is its place in its own column's list, where the strongest come first.
    let mut ranked: Vec<(usize, &Terms)> =
        lists().flat_map(|terms| terms.iter().enumerate()).collect();
    let by_chain =
        |a: &Terms, b: &Terms| a.chain.partial_cmp(&b.chain).unwrap_or(std::cmp::Ordering::Equal);
    ranked.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| by_chain(a.1, b.1)));
    let most = lists().map(total_count).fold(MOST_POOLED_TERMS.min(design.rows() / 2), usize::max);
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
