//! The sieve's terms as plain values, for a panel's fit.

use super::{Regression, note_codes};
use crate::error::Result;
use crate::regression::chunk::Padded;
use crate::regression::finding::Finding;
use crate::regression::pooling::merge;
use crate::regression::projection::Projection;
use crate::regression::search::Choice;
use crate::regression::selection::Selection;
use crate::regression::terms::{Terms, total_count};
use crate::runtime::Runtime;

/// Terms as values, each with the columns of Z that it depends on.
#[derive(Default)]
pub(in crate::regression) struct Chosen {
    pub terms: Vec<Vec<f64>>,
    pub columns: Vec<Vec<usize>>,
    pub findings: Vec<Finding>,
    /// Whether there are more than the required ones.
    pub searched: bool,
    /// How many times its penalty a season gains in most columns, or in three of many.
    pub seasonality: f64,
    /// How many values of [`Codes`] have their effects summed in some of the terms.
    pub levels: usize,
}

impl Regression {
    /// For a `column` of Z whose values are known to have no effects of their own.
    pub(in crate::regression) fn without_codes(mut self, column: usize) -> Self {
        self.codes.retain(|codes| codes.column != column);
        self
    }

    /// The terms on which `columns` would be fitted, for a fit that is made elsewhere. Beyond the
    /// required ones, there are at `most` this many.
    pub(in crate::regression) fn chosen(
        &self,
        columns: Vec<Vec<f64>>,
        most: usize,
        runtime: &Runtime,
    ) -> Result<Chosen> {
        let (design, count) = (&self.design, columns.len());
        let selections =
            runtime.map(count, |index| self.select(columns[index].clone(), count, runtime))?;
        let columns = Vec::from_iter(selections.iter().filter_map(Selection::varying));
        let (choices, pooled, mut findings) = self.pooled(&columns, runtime)?;
        let (mut kept, required) = (self.required.clone(), total_count(&self.required));
        merge(&mut kept, &pooled, required + most);
        let (mut terms, mut inputs) = (Vec::new(), Vec::new());
        for Terms { chain, count } in &kept {
            let own =
                Vec::from_iter(chain.covariates().iter().map(|&v| design.covariate(v).column));
            terms.extend(chain.evaluate(design, *count));
            inputs.resize(terms.len(), own);
        }
        let mut levels = 0;
        if !self.codes.is_empty() {
            let (plain, targets) =
                (Projection::new(design, &kept, runtime)?, columns.iter().map(|c| &c.target));
            let (codes, rests) = self.beside_codes(targets.clone().zip(&choices), &plain)?;
            let effects = |(all, rest): (&Padded, Padded)| {
                all.iter().zip(rest.iter()).map(|(all, rest)| all - rest).collect()
            };
            terms.extend(targets.zip(rests).map(effects));
            inputs.resize(terms.len(), codes.iter().map(|codes| codes.column).collect());
            levels = note_codes(&codes, &mut findings);
        }
        let strongest = |choice: &Choice| {
            let all = choice.terms.iter().zip(choice.evidence.iter().copied());
            let seasons =
                all.filter(|(terms, gain)| terms.chain.family.is_seasonal() && gain.is_finite());
            seasons.map(|(_, gain)| gain).fold(0.0, f64::max)
        };
        let mut strengths = Vec::from_iter(choices.iter().map(strongest));
        strengths.sort_by(|a, b| b.total_cmp(a));
        let (seasonality, searched) = (
            strengths.get((strengths.len() / 2).min(2)).copied().unwrap_or(0.0),
            terms.len() > required,
        );
        Ok(Chosen { terms, columns: inputs, findings, searched, seasonality, levels })
    }
}
