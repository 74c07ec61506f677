//! The chains on offer to one column, and the best subset of them.

use super::price::Prices;
use super::subset::{Offer, Problem, Subset};
use crate::error::Result;
use crate::regression::chunk::Padded;
use crate::regression::design::Design;
use crate::regression::gram::{Columns, Gram};
use crate::regression::noise::Autoregression;
use crate::regression::terms::{Chain, Shape, Terms, total_count};
use crate::runtime::Runtime;

/// What subsets are judged by.
#[derive(Clone)]
pub(super) struct Rules<'a> {
    pub design: &'a Design,
    /// Terms that every model holds, the constant first. Every offer starts with them.
    pub required: &'a [Terms],
    pub target: &'a Padded,
    /// One over the local scale, unless that is constant.
    pub weights: Option<Padded>,
    pub prices: Prices,
    /// Whether the noise is taken as white instead of being fitted.
    pub white: bool,
    pub most_terms: usize,
    pub runtime: &'a Runtime,
}

impl Rules<'_> {
    pub fn row_weights(&self) -> &Padded {
        self.weights.as_ref().unwrap_or(&self.design.ones)
    }
}

#[derive(Default)]
pub(super) struct Pool {
    offered: Vec<Terms>,
    /// Empty once the weights have changed.
    gram: Gram,
    pub subset: Subset,
}

impl Pool {
    /// The best subset of `offered`, starting from the present one and reusing its products.
    pub fn reselect(&self, offered: Vec<Terms>, rules: &Rules<'_>) -> Result<Self> {
        let (mut lengths, mut known) = (Vec::new(), Vec::new());
        let required = |index: usize| rules.required.get(index).map_or(0, |terms| terms.count);
        for (index, Terms { chain, count }) in offered.iter().enumerate() {
            let (first, held, length) = self.find(chain).unwrap_or((0, 0, required(index)));
            lengths.push(length);
            known.extend(
                (0..*count).map(|term| (term < held && self.gram.size > 0).then_some(first + term)),
            );
        }
        known.push(self.gram.size.checked_sub(1));
        let Rules { design, target, white, most_terms, runtime, .. } = *rules;
        let columns = Columns { design, terms: &offered, target, weights: rules.row_weights() };
        let gram = Gram::new(columns, &self.gram, &known, runtime)?;

        let noise = if white { Autoregression::default() } else { self.subset.noise };
        let (mut offers, mut first) = (Vec::new(), 0);
        for (index, Terms { chain, count }) in offered.iter().enumerate() {
            let powers =
                (first..first + count).map(|column| noise.power(gram.product(column, column)));
            let prices = rules.prices.of(chain).schedule(required(index), powers);
            offers.push(Offer { first, least: required(index), prices });
            first += count;
        }
        let solve = |offers: &[Offer]| {
            let (rows, level) = (design.rows(), design.level);
            Problem { gram: &gram, offers, rows, most_terms, white, level }.solve(&lengths, noise)
        };
        let mut subset = solve(&offers);

        // A fitted effect is one term, so it could stand in for its own parts at a fraction of
        // their price. They have to stay for as long as something is built on them.
        for (index, part) in offered.iter().enumerate() {
            let mut taken = offered.iter().zip(&subset.lengths).filter(|&(_, &length)| length > 0);
            if taken.any(|(terms, _)| terms.chain.builds_on(&part.chain)) {
                offers[index].least = lengths[index];
            }
        }
        if offers.iter().zip(&subset.lengths).any(|(offer, &length)| length < offer.least) {
            subset = solve(&offers);
        }
        Ok(Self { offered, gram, subset })
    }

    /// The present subset refitted, and pruned, under new weights.
    pub fn reweighted(mut self, rules: &Rules<'_>) -> Result<Self> {
        self.gram = Gram::default();
        self.reselect(self.selected(), rules)
    }

    pub fn selected(&self) -> Vec<Terms> {
        let taken = self.offered.iter().zip(&self.subset.lengths).filter(|&(_, &count)| count > 0);
        taken.map(|(terms, &count)| Terms { chain: terms.chain.clone(), count }).collect()
    }

    pub fn model(&self) -> Shape {
        let mut model = Shape::combine(&self.offered, &self.subset.coefficients);
        for ((_, coefficients), &length) in model.0.iter_mut().zip(&self.subset.lengths) {
            coefficients.truncate(length);
        }
        model.0.retain(|(_, coefficients)| !coefficients.is_empty());
        model
    }

    /// The first column and the number of columns of `chain`, and how many are selected.
    fn find(&self, chain: &Chain) -> Option<(usize, usize, usize)> {
        let index = self.offered.iter().position(|terms| terms.chain == *chain)?;
        let first = total_count(&self.offered[..index]);
        Some((first, self.offered[index].count, self.subset.lengths[index]))
    }
}
