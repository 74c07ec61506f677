//! What terms cost, in units of twice the log likelihood.
//!
//! Opening a chain costs about twice the log of the number of chains that it was picked from.
//! Lengthening one is cheap, so structure that is really there gets fitted generously.

use super::design::Design;
use super::terms::{Chain, Family, Shape};
use super::variable::TIME;
use crate::knob;
use crate::limits::MAX_COVARIATES;
use crate::numeric::{dot, sum_pairs};

#[derive(Clone, Copy)]
pub(super) struct Prices {
    pub term: f64,
    log_rows: f64,
    log_covariates: f64,
    /// Added to every opening when many columns are searched, as their picks are pooled.
    surcharge: f64,
    /// What a local term would gain by swallowing an outlier or two.
    outlier: f64,
    discount: f64,
    /// The covariates that clearly matter, among which further effects are looked for first.
    active: [bool; MAX_COVARIATES + 1],
    log_active: f64,
}

impl Prices {
    pub fn new(design: &Design, targets: usize) -> Self {
        let rows = design.rows() as f64;
        Self {
            // A term left out biases the statistic by its gain over √n, so the price may grow.
            term: (0.7 * rows.powf(0.25)).max(knob("PT", 3.4)),
            log_rows: rows.ln(),
            log_covariates: (design.covariates().len().max(1) as f64).ln(),
            surcharge: 2.0 * (targets.max(2) as f64 / 2.0).ln(),
            outlier: 0.0,
            discount: 0.0,
            active: [false; _],
            log_active: 0.0,
        }
    }

    /// The prices when the noise looks like `innovations`, whose tails may be heavy.
    pub fn given_tails(self, innovations: &[f64]) -> Self {
        let fourth = sum_pairs(innovations, innovations, |e, _| (e * e) * (e * e));
        let kurtosis = innovations.len() as f64 * fourth / dot(innovations, innovations).powi(2);
        Self { outlier: knob("PO", 2.0) * (kurtosis - 3.5).max(0.0), ..self }
    }

    /// The prices once `found` chains have been selected: the more there is, the likelier more.
    pub fn given_chains(self, found: usize) -> Self {
        Self { discount: knob("DC", 2.0) * (found.saturating_sub(1).clamp(1, knob("DX", 6.0) as usize) as f64).ln(), ..self }
    }

    /// The prices once `model` shows which covariates matter; `noise` is the variance it leaves.
    pub fn given_slopes(self, model: &Shape, noise: f64) -> Self {
        let mut active = [false; _];
        for (chain, coefficients) in &model.0 {
            let size = self.log_rows.exp() * dot(coefficients, coefficients) / noise;
            for variable in chain.variables().into_iter().filter(|&variable| variable != TIME) {
                active[variable] |= chain.parent.is_none() && size > knob("AS", 30.0);
            }
        }
        let count = active.iter().filter(|&&active| active).count().max(1);
        Self { active, log_active: knob("AL", 0.5) * (count as f64).ln(), ..self }
    }

    pub fn opening(&self, chain: &Chain) -> f64 {
        let in_covariate = chain.family.variables().iter().any(|&variable| variable != TIME);
        let searched = match chain.family {
            Family::Step { .. } => knob("PS", 4.0) + self.log_rows,
            Family::Kink { .. } => knob("PK", 3.0) + self.log_rows,
            Family::Bump { .. } => knob("PB", 6.0) + self.log_rows,
            Family::Season { period } if period.fract() == 0.0 => knob("PI", 3.0) + self.log_rows,
            Family::Season { .. } => knob("PF", 1.0) + 2.0 * self.log_rows,
            Family::Pulse { .. } => knob("PP", 16.0),
            _ if in_covariate => knob("PZ", 2.0),
            _ if chain.parent.is_some() => knob("PD", 1.0),
            _ => knob("PM", 4.0),
        };
        let choice = |variable: usize| match variable {
            TIME => 0.0,
            _ if self.active[variable] => self.log_active,
            _ => self.log_covariates,
        };
        let choices: f64 = chain.variables().into_iter().map(choice).sum();
        let product = if chain.parent.is_none() { 0.0 } else if searched > 5.0 { knob("PY", 5.0) } else { knob("PX", 2.0) };
        let outlier = match chain.family {
            Family::Bump { .. } | Family::Pulse { .. } | Family::Step { .. } | Family::Kink { .. } => self.outlier,
            _ if chain.parent.is_some() => knob("PQ", 0.25) * self.outlier,
            _ => 0.0,
        };
        let opening = searched + product + 2.0 * choices;
        (opening - self.discount).max(0.0) + outlier + self.surcharge
    }

    pub fn of(&self, chain: &Chain, count: usize) -> f64 {
        self.opening(chain) + self.term * count as f64
    }
}
