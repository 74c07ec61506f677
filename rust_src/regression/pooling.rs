//! The terms on which all columns of a test are fitted.
//!
//! The statistic's bias is the product of the two fitting errors, so a term that only one side
//! noticed is worth removing from both.

use super::design::Design;
use super::search::Choice;
use super::surplus::surplus;
use super::terms::{Terms, total_count};
use super::tuning::Tuning;

/// Pooling never takes the terms past this number, nor past half the rows.
const MOST_POOLED_TERMS: usize = 800;

/// The union of the selections and their surplus, in an order that does not depend on theirs.
pub(super) fn pooled_terms(
    design: &Design,
    tuning: &Tuning,
    required: &[Terms],
    choices: &[Choice],
) -> Vec<Terms> {
    let lists = || choices.iter().map(|choice| &choice.terms[..]).chain([required]);
    // A chain's rank is its place in its own column's list, where the strongest come first.
    let mut ranked: Vec<(usize, &Terms)> =
        lists().flat_map(|terms| terms.iter().enumerate()).collect();
    ranked.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.by_chain(b.1)));
    let most = lists().map(total_count).fold(MOST_POOLED_TERMS.min(design.rows() / 2), usize::max);
    let mut pooled = Vec::new();
    merge(&mut pooled, ranked.into_iter().map(|(_, terms)| terms), most);
    let (share, most) = tuning.fullest;
    let most = most.min((share * design.rows() as f64) as usize);
    merge(&mut pooled, &surplus(design, tuning, choices), most);
    pooled
}

/// Adds `more` to `pooled`, in order, until that has the `most` terms.
pub(super) fn merge<'a>(
    pooled: &mut Vec<Terms>,
    more: impl IntoIterator<Item = &'a Terms>,
    most: usize,
) {
    for Terms { chain, count } in more.into_iter().filter(|terms| terms.count > 0) {
        let room = most.saturating_sub(total_count(pooled));
        match pooled.iter_mut().find(|terms| terms.chain == *chain) {
            Some(terms) => terms.count = (*count).clamp(terms.count, terms.count + room),
            None if room > 0 => {
                pooled.push(Terms { chain: chain.clone(), count: room.min(*count) })
            }
            None => {}
        }
    }
}
