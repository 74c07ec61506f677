//! One column of X or Y, with the terms and the noise chosen for it.

use std::sync::Arc;

use super::chunk::Padded;
use super::search::{Choice, Search};
use super::terms::total_count;
use crate::data::Units;
use crate::error::Result;

/// The costly half of a regression, which every test of this column on this design can share.
pub(crate) enum Selection {
    Constant(f64),
    Varying(Box<Column>),
}

pub(crate) struct Column {
    pub(super) units: Units,
    /// The column in standard units.
    pub(super) target: Padded,
    pub(super) choice: Choice,
    /// A residual smaller than this is rounding noise.
    pub(super) rounding: f64,
    /// Whether it holds its value for spells, like a treatment or a policy rate.
    pub(super) switches: bool,
}

impl Selection {
    pub(super) fn varying(&self) -> Option<&Column> {
        match self {
            Self::Constant(_) => None,
            Self::Varying(column) => Some(column),
        }
    }
}

/// Whether a series seldom changes, and mostly stays put after a change.
pub(super) fn switches(values: &[f64]) -> bool {
    let twice = values.windows(3).filter(|near| near[0] != near[1] && near[1] != near[2]);
    4 * changes(values) < values.len() && 3 * twice.count() < changes(values)
}

fn changes(values: &[f64]) -> usize {
    values.windows(2).filter(|pair| pair[0] != pair[1]).count()
}

/// The choice of `search`, unless that only copies a few events that are the data themselves.
pub(super) fn choose(search: Search<'_>) -> Result<Choice> {
    let choice = search.run()?;
    let searched = &choice.terms[search.required.len()..];
    let local = searched.iter().any(|terms| terms.chain.is_local_in_time());
    let copied = choice.exact && local && changes(search.target) <= 6 * total_count(searched);
    if copied { Search { local: false, ..search }.run() } else { Ok(choice) }
}

/// Drops the breaks and waves that won narrowly in one column and show in no other.
///
/// They are then more likely a random swing, which may be the very link that is sought. And if
/// they are real but not shared, they cannot make a false one.
pub(super) fn corroborated(mut choices: Vec<Choice>) -> Vec<Choice> {
    let is_local =
        |choice: &Choice| choice.terms.iter().any(|terms| terms.chain.is_local_in_time());
    let leaders = || choices.iter().filter(|choice| !choice.follows);
    let alone = leaders().count() > 1 && leaders().filter(|choice| is_local(choice)).count() == 1;
    // Its other lags were fitted on its terms.
    if alone && choices.iter().all(|choice| !choice.follows || !is_local(choice)) {
        for choice in &mut choices {
            if let Some(runner_up) = choice.runner_up.take() {
                *choice = Arc::unwrap_or_clone(runner_up);
            }
        }
    }
    choices
}
