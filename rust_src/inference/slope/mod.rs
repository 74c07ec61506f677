//! Y's slope on X: its size, its curve over time, and whether it changed.
//!
//! All three are weighted sums of the same scores.

mod change;
mod choice;
mod curve;
mod outcome;
mod scores;
mod stability;
mod totals;
mod variance;

pub(crate) use self::choice::Estimator;
pub use self::outcome::{Change, ChangeKind, CurvePoint, Date, Regime, Slope, Stability};
