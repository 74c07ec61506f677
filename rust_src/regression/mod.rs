//! Steps 1 and 2: the sieve, a regression on the covariates and time that finds its own terms.
//!
//! [`Regression`] is the one door, and [`Fit`] what comes back through it.

mod basis;
mod chunk;
mod codes;
mod design;
mod determined;
mod family;
mod finding;
mod fit;
mod gram;
mod hints;
mod model;
mod noise;
mod panel;
mod partial;
mod past;
mod pooling;
mod projection;
mod residual;
mod search;
mod selection;
mod shocks;
mod surplus;
mod terms;
#[cfg(test)]
mod tests;
mod tuning;
mod variable;

pub use self::finding::Finding;
pub(crate) use self::fit::{Fit, Regression};
pub use self::hints::Hints;
pub(crate) use self::panel::{Columns, Setting, fit_panel};
pub(crate) use self::partial::{Equation, Filtered, Partial, Responses};
pub(crate) use self::past::{Past, longest_lag};
pub(crate) use self::residual::{Absorbed, NoNoise, Residual};
pub(crate) use self::shocks::Shocks;
pub(crate) use self::tuning::Tuning;
#[cfg(feature = "python")]
pub(crate) use self::{
    model::Model,
    selection::Selection,
    tuning::{PARTS, Part},
};

/// The fewest rows that the regression accepts with this many covariates and hints.
pub fn rows_needed(covariates: usize) -> usize {
    covariates.saturating_add(2).saturating_mul(4).max(20)
}
