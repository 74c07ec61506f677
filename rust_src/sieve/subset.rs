//! The selection rule: the subset with the best penalised likelihood under AR(2) noise.
//!
//! The noise is refitted with every subset, so persistent noise is not mistaken for a trend,
//! and a run of breaks is not mistaken for persistent noise.

use fearless_simd::Level;

use super::gram::Gram;
use super::sweep::Swept;
use crate::autoregression::Autoregression;
use crate::numeric::prefix_sums;

const NOISE_REFITS: usize = 5;
/// Changes of the criterion below this are rounding, or not worth another step.
const NEGLIGIBLE: f64 = 0.01;

/// A chain's columns in a [`Gram`], and what they cost.
pub(super) struct Offer {
    pub first: usize,
    pub count: usize,
    /// Terms that are in every model.
    pub required: usize,
    pub opening: f64,
    pub term: f64,
}

impl Offer {
    /// The price of the first `length` terms; `surcharges` are summed over the columns.
    fn price(&self, length: usize, surcharges: &[f64]) -> f64 {
        let opening = if length > 0 && self.required == 0 { self.opening } else { 0.0 };
        let surcharge = surcharges[self.first + length] - surcharges[self.first + self.required];
        opening + self.term * (length - self.required) as f64 + surcharge
    }
}

#[derive(Clone, Default)]
pub(super) struct Subset {
    /// How many terms of each offer are taken.
    pub lengths: Vec<usize>,
    pub noise: Autoregression,
    /// One for each column but the target.
    pub coefficients: Vec<f64>,
    /// The variance of the innovations.
    pub variance: f64,
    /// How far the criterion fell below that of the starting subset.
    pub improvement: f64,
    pub criterion: f64,
}

pub(super) struct Problem<'a> {
    pub gram: &'a Gram,
    pub offers: &'a [Offer],
    pub rows: usize,
    pub most_terms: usize,
    /// Whether the noise is taken as white instead of being fitted.
    pub white: bool,
    pub level: Level,
    pub start: Autoregression,
}

impl Problem<'_> {
    /// The better of two local optima: one grown from `lengths`, and one pruned from everything
    /// on offer, which finds terms that pay only together.
    pub fn solve(&self, lengths: Vec<usize>, noise: Autoregression) -> Subset {
        let everything: Vec<usize> = self.offers.iter().map(|offer| offer.count).collect();
        let start = self.criterion(&self.sweep(&lengths, noise), &lengths, noise);
        let only_grow = everything == lengths || 4 * everything.iter().sum::<usize>() > 3 * self.rows;
        let grown = self.settle(lengths, noise, start);
        if only_grow {
            return grown;
        }
        let white = self.sweep(&everything, Autoregression::default());
        let pruned = self.settle(everything, self.refit_noise(&white.coefficients()), start);
        if pruned.improvement > grown.improvement + NEGLIGIBLE { pruned } else { grown }
    }

    fn sweep(&self, lengths: &[usize], noise: Autoregression) -> Swept {
        let mut swept = Swept::new(self.gram, noise, self.level);
        self.include(&mut swept, lengths);
        swept
    }

    fn include(&self, swept: &mut Swept, lengths: &[usize]) {
        for (offer, length) in self.offers.iter().zip(lengths) {
            (offer.first..offer.first + length).for_each(|column| swept.set(column, true));
        }
    }

    fn refit_noise(&self, coefficients: &[f64]) -> Autoregression {
        if self.white {
            return Autoregression::default();
        }
        Autoregression::fit(self.gram.residual_square(coefficients), self.rows)
    }

    /// The criterion less the chains' prices, with the small-sample correction of AIC.
    fn misfit(&self, residual: f64, terms: usize) -> f64 {
        let (n, k) = (self.rows as f64, terms as f64);
        let excess = terms.saturating_sub(self.most_terms) as f64;
        n * residual.ln() + 2.0 * k * k / (n - k).max(1.0) + 100.0 * n * excess
    }

    /// Running sums of what each column pays for lying where the noise is strong. Such a term
    /// also gains by making the noise look less persistent than it is.
    fn surcharges(&self, noise: Autoregression) -> Vec<f64> {
        let noise = if crate::knob("FX", 1.0) > 0.0 { self.start } else { noise };
        let rate = crate::knob("PN", 1.5);
        prefix_sums((0..self.gram.target()).map(|column| {
            let square = self.gram.product(column, column);
            let power = square.lags[0] / noise.whitened(square);
            if power > crate::knob("PW", 2.0) { rate * (power / crate::knob("PW", 2.0)).min(1e3).ln() } else { 0.0 }
        }))
    }

    fn criterion(&self, swept: &Swept, lengths: &[usize], noise: Autoregression) -> f64 {
        let surcharges = self.surcharges(noise);
        let prices: f64 = self.offers.iter().zip(lengths).map(|(o, &n)| o.price(n, &surcharges)).sum();
        self.misfit(swept.residual(), lengths.iter().sum()) + noise.log_determinant() + prices
    }

    /// Alternates between moving chains and refitting the noise, until neither helps.
    fn settle(&self, mut lengths: Vec<usize>, mut noise: Autoregression, start: f64) -> Subset {
        let mut refits = 0;
        loop {
            let mut swept = self.sweep(&lengths, noise);
            let surcharges = self.surcharges(noise);
            // Each move lowers the criterion, so only rounding could use up this allowance.
            for _ in 0..4 * self.offers.len() {
                let Some((index, length)) = self.best_move(&mut swept, &lengths, &surcharges) else { break };
                let first = self.offers[index].first;
                (length..lengths[index]).rev().for_each(|term| swept.set(first + term, false));
                lengths[index] = length;
                self.include(&mut swept, &lengths);
            }
            let coefficients = swept.coefficients();
            let refitted = self.refit_noise(&coefficients);
            let square = self.gram.residual_square(&coefficients);
            let gain = self.rows as f64 * (noise.whitened(square) / refitted.whitened(square) - 1.0);
            refits += 1;
            if gain > 0.5 && refits < NOISE_REFITS {
                noise = refitted;
                continue;
            }
            let terms = lengths.iter().sum();
            let criterion = self.criterion(&swept, &lengths, noise);
            return Subset {
                improvement: start - criterion,
                criterion,
                variance: swept.residual() / self.rows.saturating_sub(terms).max(1) as f64,
                lengths,
                noise,
                coefficients,
            };
        }
    }

    /// The offer and new length that lower the criterion most, if any do.
    fn best_move(&self, swept: &mut Swept, lengths: &[usize], surcharges: &[f64]) -> Option<(usize, usize)> {
        let terms: usize = lengths.iter().sum();
        let now = self.misfit(swept.residual(), terms);
        let (mut best, mut best_change) = (None, 0.0);
        let mut columns = Vec::new();
        for (index, (offer, &length)) in self.offers.iter().zip(lengths).enumerate() {
            for entering in [true, false] {
                columns.clear();
                if entering {
                    columns.extend(offer.first + length..offer.first + offer.count);
                } else {
                    columns.extend((offer.first + offer.required..offer.first + length).rev());
                }
                let mut tried = length;
                swept.preview(&columns, entering, |residual| {
                    tried = if entering { tried + 1 } else { tried - 1 };
                    let prices = offer.price(tried, surcharges) - offer.price(length, surcharges);
                    let change = self.misfit(residual, terms + tried - length) - now + prices;
                    if change < best_change - NEGLIGIBLE {
                        (best, best_change) = (Some((index, tried)), change);
                    }
                });
            }
        }
        best
    }
}
