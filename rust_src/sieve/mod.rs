//! Steps 1 and 2: the default regression on the covariates and time.
//!
//! One dictionary of terms (`terms`), one rule that selects among them (`subset`, `price`) and
//! one reweighting (`crate::scale`), applied in rounds by `search`.

mod chunk;
mod design;
mod determined;
mod finding;
mod gram;
#[cfg(feature = "python")]
mod model;
mod offer;
mod pool;
mod price;
mod projection;
mod propose;
mod residuals;
mod search;
mod selection;
mod subset;
mod sweep;
mod terms;
mod variable;

pub(crate) use self::design::Design;
pub use self::finding::Finding;
#[cfg(feature = "python")]
pub(crate) use self::model::Model;
pub(crate) use self::residuals::Residuals;
pub use self::selection::Hints;
#[cfg(feature = "python")]
pub(crate) use self::selection::Selection;
pub(crate) use self::selection::Selector;

/// The fewest rows that the regression accepts with this many covariates and hints.
pub fn rows_needed(covariates: usize) -> usize {
    covariates.saturating_add(2).saturating_mul(4).max(20)
}
