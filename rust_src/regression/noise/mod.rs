//! What is left after the terms: its memory, and its size over time and over the covariates.

mod filter;
mod scale;
mod whitener;

use std::sync::Arc;

pub(super) use self::filter::Filter;
use self::scale::{weights_by_covariates, weights_by_time};
use self::whitener::Whitener;
use super::chunk::{Chunk, Padded, chunk_rows};
use super::design::Design;
use super::tuning::{Part, Tuning};
use crate::math::sums::{dot, sum_pairs};

/// The filter is fitted again if the weights change by this share, in root mean square.
const MATERIAL_CHANGE: f64 = 0.1;
/// A shock that grows to this size in one row marks a series too smooth for two lags.
const SMOOTH: f64 = 1.7;

/// A residual becomes white and even by three steps, in this order. The default does nothing.
///
/// Weights that jump from row to row come before the filter, so that the shocks are those of a
/// series whose covariance is still zero under the null. Smooth ones come after it, where they
/// do not turn a distant level into a drift.
#[derive(Clone, Default)]
pub(super) struct Noise {
    pub by_covariates: Option<Arc<Padded>>,
    pub filter: Filter,
    pub by_time: Option<Arc<Padded>>,
}

impl Noise {
    pub fn with_filter(&self, filter: Filter) -> Self {
        Self { filter, ..self.clone() }
    }

    /// The same weights, with the short filter that suits `residual`.
    ///
    /// It is the rival of the terms. A longer one could copy any season, drifting or not, and
    /// would pass off one that two series share as shocks that they share.
    pub fn refiltered(&self, residual: &Padded, design: &Design, tuning: &Tuning) -> Self {
        let short = self.with_lags(tuning.lags, residual, design, tuning);
        let smooth = short.filter.response(2).get(1).is_some_and(|&kept| kept > SMOOTH);
        if smooth { self.with_lags(tuning.lags_if_smooth, residual, design, tuning) } else { short }
    }

    /// The same weights, with the filter of up to `lags` lags that suits `residual`.
    pub fn with_lags(
        &self,
        lags: usize,
        residual: &Padded,
        design: &Design,
        tuning: &Tuning,
    ) -> Self {
        let weighted = self.by_covariates.as_ref().map(|weights| residual.times(weights));
        let (values, weights) = (
            weighted.as_ref().unwrap_or(residual),
            self.by_time.as_deref().unwrap_or(&design.ones),
        );
        self.with_filter(Filter::fit(
            values,
            weights,
            &design.segments,
            lags,
            tuning.uses(Part::Carry),
            design.level,
        ))
    }

    /// The filter and the weights that suit `residual`, starting from these weights.
    pub fn refitted(&self, residual: &Padded, design: &Design, tuning: &Tuning) -> Self {
        let mut noise = Self { by_time: None, ..self.refiltered(residual, design, tuning) };
        let shocks = noise.shocks(residual, design);
        let mut sizes: Vec<f64> = shocks.iter().map(|shock| shock.abs()).collect();
        if let Some(weights) = &self.by_covariates {
            sizes.iter_mut().zip(weights.iter()).for_each(|(size, weight)| *size /= weight);
        }
        let padded = |weights: Vec<f64>| Arc::new(Padded::new(weights.into_iter()));
        noise.by_time =
            weights_by_time(&mut sizes).filter(|_| tuning.uses(Part::WeightsByTime)).map(padded);
        noise.by_covariates = None;
        if let Some(weights) = weights_by_covariates(&mut sizes, &design.variables[1..])
            .filter(|_| tuning.uses(Part::WeightsByCovariates))
        {
            // Before a filter with a long memory, such weights can do more harm than good.
            let jacobian =
                2.0 * weights.chunks(16).map(|w| w.iter().product::<f64>().ln()).sum::<f64>();
            let weighted = Self { by_covariates: Some(padded(weights)), ..noise.clone() };
            if weighted.deviance(residual, design) - jacobian < noise.deviance(residual, design) {
                noise = weighted;
            }
        }
        let [before, after] =
            [self, &noise].map(|noise| noise.weights().unwrap_or_else(|| design.ones.clone()));
        let change = sum_pairs(&before, &after, |before, after| (after / before - 1.0).powi(2));
        let material = change > MATERIAL_CHANGE.powi(2) * design.rows() as f64;
        if material { noise.refiltered(residual, design, tuning) } else { noise }
    }

    /// One over each row's scale, unless that is constant.
    pub fn weights(&self) -> Option<Padded> {
        match (&self.by_covariates, &self.by_time) {
            (Some(first), Some(second)) => Some(first.times(second)),
            (first, second) => first.as_deref().or(second.as_deref()).cloned(),
        }
    }

    pub fn whitener<'a>(&'a self, design: &'a Design, columns: usize) -> Whitener<'a> {
        Whitener::new(self, design, columns)
    }

    pub fn shocks(&self, residual: &Padded, design: &Design) -> Vec<f64> {
        let (mut shocks, mut whitener) =
            (Vec::with_capacity(design.rows()), self.whitener(design, 1));
        for chunk in 0..design.chunks() {
            let mut column = [Chunk(*residual.chunk(chunk))];
            whitener.apply(chunk, &mut column, &mut [0.0]);
            shocks.extend_from_slice(&column[0][..chunk_rows(chunk, design.rows()).len()]);
        }
        shocks
    }

    /// Minus twice the log likelihood, up to the weights' part, and the penalty of the filter.
    pub fn deviance(&self, residual: &Padded, design: &Design) -> f64 {
        let (shocks, rows) = (self.shocks(residual, design), design.rows() as f64);
        rows * dot(&shocks, &shocks).ln()
            + self.filter.log_determinant(&design.segments)
            + self.filter.parameters() as f64 * rows.ln()
    }

    /// The series whose product with a weighted term is that of `shocks` with the whitened term,
    /// but for each segment's first rows.
    pub fn scores(&self, shocks: &[f64], design: &Design) -> Vec<f64> {
        let (weights, filter) = (self.by_time.as_deref().unwrap_or(&design.ones), &self.filter);
        let mut later: Vec<f64> =
            shocks.iter().zip(weights.iter()).map(|(shock, w)| shock * w).collect();
        for rows in design.segments.iter() {
            let (young, grown) = later[rows.clone()].split_at_mut(filter.order().min(rows.len()));
            young.fill(0.0);
            if filter.carry > 0.0 {
                grown.iter_mut().rev().fold(0.0, |next, value| {
                    *value += filter.carry * next;
                    *value
                });
            }
        }
        let mut scores = later.clone();
        for (lag, a) in (1..).zip(filter.coefficients()) {
            scores.iter_mut().zip(&later[lag..]).for_each(|(score, later)| *score -= a * later);
        }
        scores.iter_mut().zip(weights.iter()).for_each(|(score, weight)| *score /= weight);
        scores
    }
}

/// One over the scale at each time of a residual made elsewhere, unless that is constant.
pub(super) fn weights_in_time(residual: &[f64]) -> Option<Vec<f64>> {
    let correlation = dot(residual, &residual[1..]) / dot(residual, residual);
    let shocks = residual.windows(2).map(|pair| (pair[1] - correlation * pair[0]).abs());
    weights_by_time(&mut Vec::from_iter(shocks.clone().take(1).chain(shocks)))
}
