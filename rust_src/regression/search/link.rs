//! Effects that multiply, or add up on some other scale, as in sales, counts and probabilities.
//!
//! The search draws such a mean with one product after another, and never gets all of them.

use std::sync::Arc;

use super::{Search, State};
use crate::error::Result;
use crate::regression::chunk::Padded;
use crate::regression::family::Family;
use crate::regression::gram::least_squares;
use crate::regression::noise::Noise;
use crate::regression::terms::{Chain, Shape, Terms};
use crate::regression::tuning::Part;

const LINK_DEGREES: usize = 8;
/// The most terms of one effect that the link may rescale.
const RESCALED: usize = 8;

impl Search<'_> {
    /// A smooth function of the sum of the plain effects, and what moves that sum a little.
    pub(super) fn link(&self, state: &State) -> Result<Vec<Terms>> {
        let Self { design, tuning, runtime, .. } = *self;
        let is_plain = |terms: &Terms| {
            terms.chain.parent.is_none() && !matches!(terms.chain.family, Family::Index { .. })
        };
        let (plain, others): (Vec<_>, Vec<_>) =
            state.choice.terms.iter().cloned().partition(is_plain);
        let with_covariates = others.iter().any(|terms| !terms.chain.covariates().is_empty());
        let clear = state.choice.terms.iter().zip(&state.choice.evidence);
        let clear = clear.filter(|&(terms, &evidence)| !is_plain(terms) && evidence > tuning.clear);
        if clear.count() < 2
            || !with_covariates
            || state.choice.exact
            || !tuning.undersmooths(Part::Link)
        {
            return Ok(Vec::new());
        }
        // Whatever the link, the fit's ranks are those of the sum.
        let scores = bell_scores(&state.model.evaluate(design));
        let sum = Arc::new(least_squares(design, &plain, &scores, &Noise::default(), runtime)?);
        let link = |first| Family::Index { sum: Arc::clone(&sum), first };
        let slopes =
            [Arc::new(state.model.clone()), Shape::single(link(1)), Shape::single(link(2))];
        let moves = slopes.iter().flat_map(|slope| {
            plain.iter().skip(1).map(|Terms { chain, count }| Terms {
                chain: Chain { parent: Some(Arc::clone(slope)), family: chain.family.clone() },
                count: RESCALED.min(*count),
            })
        });
        Ok(std::iter::once(Terms { chain: link(1).into(), count: LINK_DEGREES })
            .chain(moves)
            .collect())
    }
}

/// The logits of the ranks, scaled to a deviation near a half. Ties share their middle rank.
fn bell_scores(values: &[f64]) -> Padded {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    Padded::new(values.iter().map(|value| {
        let below = sorted.partition_point(|other| *other < value - 1e-9);
        let through = sorted.partition_point(|other| *other <= value + 1e-9);
        let share = (below + through) as f64 / (2 * values.len()) as f64;
        0.3 * (share / (1.0 - share)).ln()
    }))
}
