//! What terms cost, in units of twice the log likelihood.
//!
//! Opening a chain costs about twice the log of the number of chains that it was picked from.
//! Lengthening one is cheap, so structure that is really there gets fitted generously. The
//! constants were set by simulation, on the scenarios in `benches/`.

use crate::limits::MAX_COVARIATES;
use crate::math::sums::{dot, sum_pairs};
use crate::regression::design::Design;
use crate::regression::terms::{Chain, Family, Shape, YEAR};
use crate::regression::variable::TIME;

/// A covariate clearly matters once its effect has about this squared t-statistic.
const CLEAR_EFFECT: f64 = 30.0;
/// Past this many chains of one kind, further ones get no cheaper.
const MOST_PRECEDENTS: usize = 6;
/// The share of the full price that the last terms of a long chain still pay.
const BULK_SHARE: f64 = 0.28;
const PERSISTENCE_RATE: f64 = 1.5;

/// The cost of one chain, by its length.
#[derive(Clone, Copy)]
pub(super) struct Price {
    opening: f64,
    term: f64,
    /// How many terms are bought before they get cheaper.
    full_price_terms: f64,
    /// How dearly a term pays for lying where the noise is strong.
    persistence_rate: f64,
}

impl Price {
    /// Many weak terms bias the test as much as one strong term, so the price of a long chain
    /// tends to the bar of an F-test, which is little more than its number of terms.
    fn of_terms(self, count: usize) -> f64 {
        let (count, full) = (count as f64, self.full_price_terms);
        let tapered = if count > full { 2.0 * (full * count).sqrt() - full } else { count };
        self.term * (BULK_SHARE * count + (1.0 - BULK_SHARE) * tapered)
    }

    pub fn total(self, count: usize) -> f64 {
        self.opening + self.of_terms(count)
    }

    /// The price of each length from zero, when the first `required` terms come free.
    ///
    /// `powers` is the noise's power along each term. A term that lies where the noise is strong
    /// pays extra, because it also gains by making the noise look less persistent than it is.
    pub fn schedule(self, required: usize, powers: impl Iterator<Item = f64>) -> Vec<f64> {
        let paid = if required == 0 { 0.0 } else { self.total(required) };
        let (mut schedule, mut extra) = (vec![0.0; required + 1], 0.0);
        for (length, power) in (1..).zip(powers).skip(required) {
            extra +=
                if power > 2.0 { self.persistence_rate * (power / 2.0).min(1e3).ln() } else { 0.0 };
            schedule.push(self.total(length) - paid + extra);
        }
        schedule
    }
}

#[derive(Clone, Copy)]
pub(super) struct Prices {
    pub term: f64,
    rows: f64,
    /// Added to every opening when many columns are searched, as their picks are pooled.
    pooling: f64,
    /// What a local term would gain by swallowing an outlier or two.
    outlier: f64,
    /// What comes off the opening of each [`kind`] of chain.
    discounts: [f64; 3],
    /// What it costs to pick each variable out of all of them.
    choices: [f64; MAX_COVARIATES + 1],
}

impl Prices {
    pub fn new(design: &Design, pooled: usize) -> Self {
        let rows = design.rows() as f64;
        let mut choices = [2.0 * (design.covariates().len().max(1) as f64).ln(); _];
        choices[TIME] = 0.0;
        Self {
            // A term left out biases the statistic by its gain over √n, so the price may grow.
            term: (0.7 * rows.powf(0.25)).max(3.4),
            rows,
            pooling: 2.0 * (pooled.max(2) as f64 / 2.0).ln(),
            outlier: 0.0,
            discounts: [0.0; 3],
            choices,
        }
    }

    /// The prices once `model` has been found, leaving noise of this `variance` and these
    /// `innovations`. Where there is structure, more of the same is likely.
    pub fn after(mut self, model: &Shape, variance: f64, innovations: &[f64]) -> Self {
        let fourth = sum_pairs(innovations, innovations, |e, _| (e * e) * (e * e));
        let kurtosis = self.rows * fourth / dot(innovations, innovations).powi(2);
        self.outlier = 2.0 * (kurtosis - 3.5).max(0.0);

        let (mut counts, mut active) = ([0_usize; 3], Vec::new());
        for (chain, coefficients) in &model.0 {
            let required = matches!(
                chain,
                Chain { parent: None, family: Family::Constant | Family::Linear { .. } }
            );
            counts[kind(chain)] += usize::from(!required);
            if chain.parent.is_none()
                && self.rows * dot(coefficients, coefficients) > CLEAR_EFFECT * variance
            {
                active.extend(chain.variables().into_iter().filter(|&v| v != TIME));
            }
        }
        self.discounts =
            counts.map(|n| 2.0 * (n.saturating_sub(1).clamp(1, MOST_PRECEDENTS) as f64).ln());
        active.sort_unstable();
        active.dedup();
        for &variable in &active {
            self.choices[variable] = (active.len() as f64).ln();
        }
        self
    }

    pub fn of(&self, chain: &Chain) -> Price {
        if *chain == (Family::Season { period: YEAR }).into() {
            let term = 0.6 * self.term;
            return Price {
                opening: self.pooling,
                term,
                full_price_terms: 6.0,
                persistence_rate: 0.0,
            };
        }
        let (variables, log_rows) = (chain.variables(), self.rows.ln());
        let in_covariate = chain.family.variables().iter().any(|&variable| variable != TIME);
        // What was searched for, and whether it is narrow enough to chase an outlier.
        let (searched, local) = match chain.family {
            Family::Step { .. } => (Some(4.0 + log_rows), true),
            Family::Kink { .. } => (Some(3.0 + log_rows), true),
            Family::Bump { .. } => (Some(6.0 + log_rows), true),
            Family::Pulse { .. } => (Some(16.0), true),
            Family::Season { period } if period.fract() == 0.0 => (Some(5.0 + log_rows), false),
            Family::Season { .. } => (Some(2.0 + 2.0 * log_rows), false),
            _ => (None, false),
        };
        let base = match (searched, &chain.parent) {
            (Some(searched), None) => searched,
            (Some(searched), Some(_)) => searched + 5.0,
            (None, None) if in_covariate => 2.0,
            (None, Some(_)) if !in_covariate => 3.0,
            (None, _) => 4.0,
        };
        let choices: f64 = variables.iter().map(|&variable| self.choices[variable]).sum();
        let exposure = if local { 1.0 } else { 0.25 * f64::from(chain.parent.is_some()) };
        let opening = (base + choices - self.discounts[kind(chain)]).max(0.0);
        Price {
            opening: opening + exposure * self.outlier + self.pooling,
            term: self.term,
            persistence_rate: PERSISTENCE_RATE,
            // The phases of a season, like categories, come in no order of importance.
            full_price_terms: if matches!(
                chain.family,
                Family::Season { .. } | Family::Levels { .. }
            ) {
                1.5
            } else {
                6.0
            },
        }
    }
}

/// Chains at a place, seasons, and all others.
fn kind(chain: &Chain) -> usize {
    match chain.family {
        Family::Step { .. } | Family::Kink { .. } | Family::Bump { .. } => 0,
        Family::Season { .. } | Family::Pulse { .. } => 1,
        _ => 2,
    }
}
