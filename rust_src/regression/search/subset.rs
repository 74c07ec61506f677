//! The selection rule: the subset with the best penalised likelihood under AR(2) noise.
//!
//! The noise is refitted with every subset, so persistent noise is not mistaken for a trend,
//! and a run of breaks is not mistaken for persistent noise.

use fearless_simd::Level;

use crate::math::sweep::Swept;
use crate::regression::gram::Gram;
use crate::regression::noise::Autoregression;

const NOISE_REFITS: usize = 5;
/// Changes of the criterion below this are rounding, or not worth another step.
const NEGLIGIBLE: f64 = 0.01;

/// A chain's columns in a [`Gram`], and what they cost.
pub(super) struct Offer {
    pub first: usize,
    /// Terms that may not be dropped.
    pub least: usize,
    /// The price of taking none, one, and so on up to all of its terms.
    pub prices: Vec<f64>,
}

impl Offer {
    fn count(&self) -> usize {
        self.prices.len() - 1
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
    /// The criterion without the prices.
    pub misfit: f64,
    /// How far the whole criterion fell below that of the starting subset.
    pub improvement: f64,
}

pub(super) struct Problem<'a> {
    pub gram: &'a Gram,
    pub offers: &'a [Offer],
    pub rows: usize,
    pub most_terms: usize,
    /// Whether the noise stays white instead of being fitted.
    pub white: bool,
    pub level: Level,
}

impl Problem<'_> {
    /// The better of two local optima: one grown from `lengths`, and one pruned from everything
    /// on offer, which finds terms that pay only together.
    pub fn solve(&self, lengths: &[usize], noise: Autoregression) -> Subset {
        let swept = self.sweep(lengths, noise);
        let start = self.misfit(swept.residual(), lengths.iter().sum()) + noise.log_determinant();
        let start = start + self.price(lengths);
        let grown = self.settle(swept, lengths.to_vec(), noise, start);
        let everything: Vec<usize> = self.offers.iter().map(Offer::count).collect();
        if everything == lengths || 4 * everything.iter().sum::<usize>() > 3 * self.rows {
            return grown;
        }
        let noise =
            self.refit_noise(&self.sweep(&everything, Autoregression::default()).coefficients()).0;
        let pruned = self.settle(self.sweep(&everything, noise), everything, noise, start);
        if pruned.improvement > grown.improvement + NEGLIGIBLE { pruned } else { grown }
    }

    fn sweep(&self, lengths: &[usize], noise: Autoregression) -> Swept {
        let mut swept = self.gram.whitened(noise, self.level);
        self.include(&mut swept, lengths);
        swept
    }

    fn include(&self, swept: &mut Swept, lengths: &[usize]) {
        for (offer, length) in self.offers.iter().zip(lengths) {
            (offer.first..offer.first + length).for_each(|column| swept.set(column, true));
        }
    }

    /// The noise that suits these coefficients best, and the squares that it leaves.
    fn refit_noise(&self, coefficients: &[f64]) -> (Autoregression, f64) {
        let square = self.gram.residual_square(coefficients);
        let noise = if self.white {
            Autoregression::default()
        } else {
            Autoregression::fit(square, self.rows)
        };
        (noise, noise.whitened(square))
    }

    /// Minus twice the log likelihood, up to the noise's determinant, with the small-sample
    /// correction of AIC. Too many terms cost more than any fit could gain.
    fn misfit(&self, residual: f64, terms: usize) -> f64 {
        let (n, k) = (self.rows as f64, terms as f64);
        let excess = terms.saturating_sub(self.most_terms) as f64;
        n * residual.ln() + 2.0 * k * k / (n - k).max(1.0) + 100.0 * n * excess
    }

    fn price(&self, lengths: &[usize]) -> f64 {
        self.offers.iter().zip(lengths).map(|(offer, &length)| offer.prices[length]).sum()
    }

    /// Alternates between moving chains and refitting the noise, until neither helps.
    fn settle(
        &self,
        mut swept: Swept,
        mut lengths: Vec<usize>,
        mut noise: Autoregression,
        start: f64,
    ) -> Subset {
        for refits_left in (0..NOISE_REFITS).rev() {
            // Each move lowers the criterion, so only rounding could use up this allowance.
            for _ in 0..4 * self.offers.len() {
                let Some((index, length)) = self.best_move(&mut swept, &lengths) else { break };
                let first = self.offers[index].first;
                (length..lengths[index]).rev().for_each(|term| swept.set(first + term, false));
                lengths[index] = length;
                self.include(&mut swept, &lengths);
            }
            let (refitted, residual) = self.refit_noise(&swept.coefficients());
            let worthwhile = self.rows as f64 * (swept.residual() - residual) > 0.5 * residual;
            if refits_left == 0 || self.white || !worthwhile {
                break;
            }
            (noise, swept) = (refitted, self.sweep(&lengths, refitted));
        }
        let terms = lengths.iter().sum();
        let misfit = self.misfit(swept.residual(), terms) + noise.log_determinant();
        Subset {
            improvement: start - misfit - self.price(&lengths),
            variance: swept.residual() / self.rows.saturating_sub(terms).max(1) as f64,
            coefficients: swept.coefficients(),
            misfit,
            lengths,
            noise,
        }
    }

    /// The offer and new length that lower the criterion most, if any do.
    fn best_move(&self, swept: &mut Swept, lengths: &[usize]) -> Option<(usize, usize)> {
        let terms: usize = lengths.iter().sum();
        let now = self.misfit(swept.residual(), terms);
        let (mut best, mut best_change) = (None, 0.0);
        let mut columns = Vec::new();
        for (index, (offer, &length)) in self.offers.iter().zip(lengths).enumerate() {
            for entering in [true, false] {
                columns.clear();
                if entering {
                    columns.extend(offer.first + length..offer.first + offer.count());
                } else {
                    columns.extend((offer.first + offer.least..offer.first + length).rev());
                }
                let mut tried = length;
                swept.preview(&columns, entering, |residual| {
                    tried = if entering { tried + 1 } else { tried - 1 };
                    let price = offer.prices[tried] - offer.prices[length];
                    let change = self.misfit(residual, terms + tried - length) - now + price;
                    if change < best_change - NEGLIGIBLE {
                        (best, best_change) = (Some((index, tried)), change);
                    }
                });
            }
        }
        best
    }
}
