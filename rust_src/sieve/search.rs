//! The search for one column's terms: propose, select, reweight, and repeat.

use super::chunk::Padded;
use super::design::Design;
use super::gram::{Columns, Gram};
use super::price::Prices;
use super::propose::Fit;
use super::subset::{Offer, Problem, Subset};
use super::terms::{Chain, Family, Shape, Terms, total_count};
use super::variable::TIME;
use crate::autoregression::Autoregression;
use crate::error::Result;
use crate::numeric::{dot, root_mean_square, sum_pairs};
use crate::runtime::Runtime;
use crate::scale::local_weights;

const MOST_ROUNDS: usize = 16;
const MOST_REWEIGHTINGS: usize = 4;
/// New columns offered in one round, though the most promising chain is always offered whole.
const NEW_COLUMNS: usize = 48;
/// Terms that a column may take beyond the required ones, if a quarter of the rows allows.
const MOST_TERMS: usize = 300;
/// Weights are replaced when they would change by this share, in root mean square.
const MATERIAL_CHANGE: f64 = 0.1;

/// What the search for one column is given.
pub(super) struct Search<'a> {
    pub design: &'a Design,
    /// Terms that every model holds, the constant first.
    pub required: &'a [Terms],
    pub target: &'a Padded,
    pub prices: Prices,
    pub reweight: bool,
    /// A residual smaller than this is rounding noise.
    pub rounding: f64,
    pub runtime: &'a Runtime,
}

/// What it finds.
pub(super) struct Found {
    pub terms: Vec<Terms>,
    /// One over the local scale, unless that is constant.
    pub weights: Option<Padded>,
}

/// The chains on offer, their products, and the best subset of them.
#[derive(Clone, Default)]
struct Pool {
    offered: Vec<Terms>,
    gram: Gram,
    subset: Subset,
}

/// What subsets are judged by.
struct Rules {
    weights: Option<Padded>,
    prices: Prices,
    /// Whether the noise is taken as white instead of being fitted.
    white: bool,
    most_terms: usize,
    reweightings_left: usize,
}

impl Pool {
    fn model(&self) -> Shape {
        let mut model = Shape::combine(&self.offered, &self.subset.coefficients);
        for ((_, coefficients), &length) in model.0.iter_mut().zip(&self.subset.lengths) {
            coefficients.truncate(length);
        }
        model.0.retain(|(_, coefficients)| !coefficients.is_empty());
        model
    }

    fn selected(&self) -> Vec<Terms> {
        let taken = self.offered.iter().zip(&self.subset.lengths).filter(|&(_, &count)| count > 0);
        taken.map(|(terms, &count)| Terms { chain: terms.chain.clone(), count }).collect()
    }

    /// The first column and the number of columns of `chain`, and how many are selected.
    fn find(&self, chain: &Chain) -> Option<(usize, usize, usize)> {
        let index = self.offered.iter().position(|terms| terms.chain == *chain)?;
        Some((total_count(&self.offered[..index]), self.offered[index].count, self.subset.lengths[index]))
    }
}

impl Search<'_> {
    pub fn run(&self) -> Result<Found> {
        let mut rules = Rules {
            weights: None,
            prices: self.prices,
            white: false,
            most_terms: total_count(self.required) + MOST_TERMS.min(self.design.rows() / 4),
            reweightings_left: if self.reweight { MOST_REWEIGHTINGS } else { 0 },
        };
        let start = self.select(self.required.to_vec(), &Pool::default(), true, &rules)?;
        let mut pool = self.grow(start, &mut rules, MOST_ROUNDS)?;
        if pool.subset.noise.may_hide_a_mean() {
            if let Some(better) = self.challenge(&pool, &rules)? {
                rules.reweightings_left = if self.reweight { MOST_REWEIGHTINGS } else { 0 };
                pool = self.grow(better, &mut rules, MOST_ROUNDS)?;
            }
        }
        Ok(Found { terms: pool.selected(), weights: rules.weights })
    }

    /// Many breaks or waves look like persistent noise, and then no one of them pays. So terms
    /// are gathered as if the noise were white, and kept if they beat `pool` by the usual rule.
    fn challenge(&self, pool: &Pool, rules: &Rules) -> Result<Option<Pool>> {
        let mut credulous = Rules {
            weights: rules.weights.clone(),
            prices: self.prices,
            white: true,
            most_terms: rules.most_terms.min(total_count(&pool.selected()) + NEW_COLUMNS),
            reweightings_left: 0,
        };
        let start = self.select(pool.selected(), pool, true, &credulous)?;
        let mut gathered = self.grow(start, &mut credulous, crate::knob("CR", 4.0) as usize)?;
        gathered.subset.noise = Autoregression::default();
        let mut judge = Rules { white: false, most_terms: rules.most_terms, ..credulous };
        let pruned = self.select(gathered.selected(), &gathered, true, &judge)?;
        let challenger = self.grow(pruned, &mut judge, 2)?;
        let incumbent = self.select(pool.selected(), pool, true, &judge)?;
        let wins = challenger.subset.criterion < incumbent.subset.criterion - crate::knob("CM", 5.0);
        Ok(wins.then_some(challenger))
    }

    /// Runs up to `rounds` rounds, until one adds nothing.
    fn grow(&self, mut pool: Pool, rules: &mut Rules, rounds: usize) -> Result<Pool> {
        for _ in 0..rounds {
            let (mut model, mut residual) = self.residual(&pool);
            if root_mean_square(&residual) <= self.rounding {
                break;
            }
            if rules.reweightings_left > 0 && self.reweigh(&residual, &mut rules.weights) {
                rules.reweightings_left -= 1;
                pool = self.select(pool.selected(), &pool, false, rules)?;
                (model, residual) = self.residual(&pool);
            }
            let weights = rules.weights.as_ref().unwrap_or(&self.design.ones);
            residual.iter_mut().zip(weights.iter()).for_each(|(value, weight)| *value *= weight);
            let Subset { noise, variance, .. } = pool.subset;
            rules.prices = self.prices.given_tails(&noise.innovations(&residual)).given_chains(model.0.len() - self.required.len()).given_slopes(&model, dot(&residual, &residual) / dot(weights, weights));
            let (design, prices) = (self.design, rules.prices);
            let fit = Fit { design, prices, model: &model, weights, residual: &residual, noise, variance };
            pool = self.select(self.next_offer(&pool, &fit)?, &pool, true, rules)?;
            if pool.subset.improvement < 1.0 {
                break;
            }
        }
        Ok(pool)
    }

    fn residual(&self, pool: &Pool) -> (Shape, Vec<f64>) {
        let model = pool.model();
        let mut residual = model.evaluate(self.design);
        residual.iter_mut().zip(self.target.iter()).for_each(|(fit, value)| *fit = value - *fit);
        (model, residual)
    }

    /// Replaces `weights` if the residual's local scale calls for others.
    fn reweigh(&self, residual: &[f64], weights: &mut Option<Padded>) -> bool {
        let covariates = self.design.variables[1..].iter().map(|v| (&v.bins[..], v.bin_count));
        let new = local_weights(residual, weights.as_deref(), &covariates.collect::<Vec<_>>()).map(|weights| Padded::new(weights.into_iter()));
        let [before, after] = [&*weights, &new].map(|w| &w.as_ref().unwrap_or(&self.design.ones)[..]);
        let change = sum_pairs(before, after, |before, after| (after / before - 1.0).powi(2));
        let material = change > crate::knob("MC", MATERIAL_CHANGE).powi(2) * residual.len() as f64;
        if material {
            *weights = new;
        }
        material
    }

    /// The selected chains with room to grow, then the most promising others.
    fn next_offer(&self, pool: &Pool, fit: &Fit<'_>) -> Result<Vec<Terms>> {
        let mut offered = pool.selected();
        let mut relatives = Vec::new();
        for Terms { chain, count } in &mut offered {
            *count = (*count + 4.max(*count / 2)).min(chain.family.capacity(self.design)).max(*count);
            relatives.extend(relatives_of(chain));
        }
        let most = total_count(&offered) + NEW_COLUMNS.min(self.design.rows() / 4);
        let proposed = fit.proposals(self.runtime)?.into_iter().map(|proposal| proposal.terms);
        let mut add = |Terms { chain, count }: Terms| {
            let count = count.min(chain.family.capacity(self.design));
            let room = count > 0 && total_count(&offered) < most;
            match offered.iter_mut().find(|terms| terms.chain == chain) {
                Some(terms) if room => terms.count = terms.count.max(count),
                None if room => offered.push(Terms { chain, count }),
                _ => {}
            }
        };
        relatives.into_iter().chain(proposed).for_each(&mut add);
        Ok(offered)
    }

    /// The best subset of `offered`, starting from the choice in `earlier`, whose products are
    /// reused if it had the `same_weights`.
    fn select(&self, offered: Vec<Terms>, earlier: &Pool, same_weights: bool, rules: &Rules) -> Result<Pool> {
        let (mut offers, mut lengths, mut known) = (Vec::new(), Vec::new(), Vec::new());
        for (index, Terms { chain, count }) in offered.iter().enumerate() {
            let required = self.required.get(index).map_or(0, |terms| terms.count);
            let (first, held, length) = earlier.find(chain).unwrap_or((0, 0, required));
            let (opening, term) = (rules.prices.opening(chain), rules.prices.term);
            offers.push(Offer { first: known.len(), count: *count, required, opening, term });
            lengths.push(length);
            known.extend((0..*count).map(|term| (term < held).then_some(first + term)));
        }
        known.push(earlier.gram.size.checked_sub(1));
        let (design, white, most_terms) = (self.design, rules.white, rules.most_terms);
        let weights = rules.weights.as_ref().unwrap_or(&design.ones);
        let columns = Columns { design, terms: &offered, target: self.target, weights };
        let gram = Gram::new(columns, &earlier.gram, |c| known[c].filter(|_| same_weights), self.runtime)?;
        let problem = Problem { gram: &gram, offers: &offers, rows: design.rows(), most_terms, white, level: design.level, start: if white { Autoregression::default() } else { earlier.subset.noise } };
        let subset = problem.solve(lengths, if white { Autoregression::default() } else { earlier.subset.noise });
        Ok(Pool { offered, gram, subset })
    }
}

/// Other ways to draw the same curve. They overlap it too much for a screen to notice them.
fn relatives_of(chain: &Chain) -> Vec<Terms> {
    let families = match chain.family {
        Family::Smooth { variable, .. } if variable != TIME => vec![(Family::Power { variable }, 3)],
        Family::Power { variable } => vec![(Family::Smooth { variable, first: 1 }, 6)],
        _ => Vec::new(),
    };
    let relative = |(family, count)| Terms { chain: Chain { parent: chain.parent.clone(), family }, count };
    families.into_iter().map(relative).collect()
}
