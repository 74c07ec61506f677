//! The search for one column's terms: propose, select, reweight, and repeat.

mod offer;
mod pool;
mod price;
mod propose;
mod subset;

use self::offer::{NEW_COLUMNS, next_offer, standing_chains};
use self::pool::{Pool, Rules};
use self::price::Prices;
use self::propose::Current;
use self::subset::Subset;
use crate::error::Result;
use crate::math::sums::{dot, root_mean_square, sum_pairs};
use crate::regression::chunk::Padded;
use crate::regression::design::Design;
use crate::regression::noise::Autoregression;
use crate::regression::noise::local_weights;
use crate::regression::terms::{Shape, Terms, total_count};
use crate::runtime::Runtime;

/// Terms that a column may take beyond the required ones, if a quarter of the rows allows.
const MOST_TERMS: usize = 300;
const MOST_ROUNDS: usize = 16;
const MOST_REWEIGHTINGS: usize = 4;
/// Weights are replaced when they would change by this share, in root mean square.
const MATERIAL_CHANGE: f64 = 0.1;
const CHALLENGE_ROUNDS: usize = 4;
/// Enough terms can mimic any noise, so each extra chain of a challenger must win by this much.
const CHALLENGE_MARGIN: f64 = 1.75;

struct Search {
    /// The prices before anything has been found.
    prices: Prices,
    standing: Vec<Terms>,
    /// A residual smaller than this is rounding noise.
    rounding: f64,
}

/// One column's regression problem.
pub(super) struct Task<'a> {
    pub design: &'a Design,
    /// Terms that every model holds, the constant first.
    pub required: &'a [Terms],
    /// The column, in standard units.
    pub target: &'a Padded,
    /// How many columns will pool their terms.
    pub pooled: usize,
    /// Whether rows are weighted by their local scale.
    pub reweight: bool,
    /// A residual smaller than this is rounding noise.
    pub rounding: f64,
}

/// What a search settles on.
pub(super) struct Choice {
    pub terms: Vec<Terms>,
    /// One over the local scale, unless that is constant.
    pub weights: Option<Padded>,
}

pub(super) fn search(task: &Task<'_>, runtime: &Runtime) -> Result<Choice> {
    let Task { design, required, target, pooled, reweight, rounding } = *task;
    let mut rules = Rules {
        design,
        required,
        target,
        weights: None,
        prices: Prices::new(design, pooled),
        white: false,
        most_terms: total_count(required) + MOST_TERMS.min(design.rows() / 4),
        runtime,
    };
    Ok(Choice { terms: select(&mut rules, reweight, rounding)?, weights: rules.weights })
}

/// The terms for the target of `rules`. If `reweight`, also sets the weights of `rules`.
fn select(rules: &mut Rules<'_>, reweight: bool, rounding: f64) -> Result<Vec<Terms>> {
    let lines = Pool::default().reselect(rules.required.to_vec(), rules)?;
    let standing = standing_chains(rules.design, &lines.model(), lines.subset.variance);
    let search = Search { prices: rules.prices, standing, rounding };
    let reweightings = if reweight { MOST_REWEIGHTINGS } else { 0 };
    let mut pool = search.grow(lines, rules, MOST_ROUNDS, reweightings)?;
    if pool.subset.noise.may_hide_a_mean()
        && let Some(better) = search.challenge(&pool, rules.clone())?
    {
        pool = search.grow(better, rules, MOST_ROUNDS, reweightings)?;
    }
    Ok(pool.selected())
}

impl Search {
    /// Runs up to `rounds` rounds, until one adds nothing.
    fn grow(
        &self,
        mut pool: Pool,
        rules: &mut Rules<'_>,
        rounds: usize,
        mut reweightings: usize,
    ) -> Result<Pool> {
        for _ in 0..rounds {
            let (mut model, mut residual) = model_and_residual(&pool, rules);
            if root_mean_square(&residual) <= self.rounding {
                break;
            }
            if reweightings > 0 && reweigh(&residual, rules) {
                reweightings -= 1;
                pool = pool.reweighted(rules)?;
                (model, residual) = model_and_residual(&pool, rules);
            }
            let (design, Subset { noise, variance, .. }) = (rules.design, &pool.subset);
            let weights = rules.weights.as_ref().unwrap_or(&design.ones);
            residual.iter_mut().zip(weights.iter()).for_each(|(value, weight)| *value *= weight);
            let leftover = dot(&residual, &residual) / dot(weights, weights);
            rules.prices = self.prices.after(&model, leftover, &noise.innovations(&residual));

            let (prices, noise, variance) = (&rules.prices, *noise, *variance);
            let fit = Current {
                design,
                prices,
                model: &model,
                weights,
                residual: &residual,
                noise,
                variance,
                leftover,
            };
            // Against white noise, any persistent series is full of seasons.
            let proposed = fit.proposals(!rules.white, rules.runtime)?;
            let offered =
                next_offer(design, pool.selected(), self.standing.iter().cloned().chain(proposed));
            pool = pool.reselect(offered, rules)?;
            if pool.subset.improvement < 1.0 {
                break;
            }
        }
        Ok(pool)
    }

    /// Many breaks or waves look like persistent noise, and then no one of them pays. So terms
    /// are gathered as if the noise were white, and kept if they beat `pool` by the usual rule.
    fn challenge(&self, pool: &Pool, usual: Rules<'_>) -> Result<Option<Pool>> {
        let (incumbent, usual_most) = (pool.selected(), usual.most_terms);
        let most_terms = usual_most.min(total_count(&incumbent) + NEW_COLUMNS);
        let mut rules = Rules { white: true, most_terms, prices: self.prices, ..usual };
        let start = pool.reselect(incumbent.clone(), &rules)?;
        let mut gathered = self.grow(start, &mut rules, CHALLENGE_ROUNDS, 0)?;
        gathered.subset.noise = Autoregression::default();
        (rules.white, rules.most_terms) = (false, usual_most);
        let pruned = gathered.reselect(gathered.selected(), &rules)?;
        let challenger = self.grow(pruned, &mut rules, 2, 0)?;

        let criterion = |pool: &Pool| {
            let price = |terms: &Terms| rules.prices.of(&terms.chain).total(terms.count);
            pool.subset.misfit + pool.selected().iter().map(price).sum::<f64>()
        };
        let extra = challenger.selected().len().saturating_sub(incumbent.len()).max(1);
        let wins = criterion(&challenger) + CHALLENGE_MARGIN * (extra as f64) < criterion(pool);
        Ok(wins.then_some(challenger))
    }
}

fn model_and_residual(pool: &Pool, rules: &Rules<'_>) -> (Shape, Vec<f64>) {
    let model = pool.model();
    let mut residual = model.evaluate(rules.design);
    residual.iter_mut().zip(rules.target.iter()).for_each(|(fit, value)| *fit = value - *fit);
    (model, residual)
}

/// Replaces the weights if the residual's local scale calls for others.
fn reweigh(residual: &[f64], rules: &mut Rules<'_>) -> bool {
    let covariates: Vec<_> =
        rules.design.variables[1..].iter().map(|v| (&v.bins[..], v.bin_count)).collect();
    let new = local_weights(residual, rules.weights.as_deref(), &covariates);
    let after = new.as_deref().unwrap_or(&rules.design.ones);
    let change =
        sum_pairs(rules.row_weights(), after, |before, after| (after / before - 1.0).powi(2));
    let material = change > MATERIAL_CHANGE.powi(2) * residual.len() as f64;
    if material {
        rules.weights = new.map(|weights| Padded::new(weights.into_iter()));
    }
    material
}
