//! What is reported of a slope. A step is a row, or in a panel one of its distinct times.

use std::ops::{Range, RangeInclusive};

/// Units of Y for one unit of X, and the ends of a confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Slope {
    /// The estimate.
    pub value: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
    /// The standard error. The interval also allows for that being estimated.
    pub error: f64,
}

/// The slope near one step.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CurvePoint {
    /// The step.
    pub step: usize,
    /// The intervals of all points hold together.
    pub slope: Slope,
}

/// Whether the slope ever changed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stability {
    /// The largest weighted z-score of a change.
    pub statistic: f64,
    /// The p-value, which allows for the search over dates and kinds.
    pub pvalue: f64,
    /// The largest statistic that would not be rejected.
    pub critical_value: f64,
    /// Whether a constant slope is rejected.
    pub reject: bool,
    /// The change that fits best, whether or not it is significant.
    pub change: Change,
}

/// How a slope changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    /// At one date, for good.
    Break,
    /// Gradually. Its date is where before and after differ most.
    Drift,
    /// For a while, and then back.
    Temporary,
}

/// The date and the size of a change.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// Its kind.
    pub kind: ChangeKind,
    /// One date, or the two of a temporary change.
    pub dates: Vec<Date>,
    /// The stretches before, between and after those. Their intervals take the dates as known.
    pub regimes: Vec<Regime>,
    /// The slope of the second stretch less that of the first. Its interval holds zero unless the
    /// test rejects.
    pub difference: Slope,
}

/// The first step of a regime.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Date {
    /// The estimate.
    pub step: usize,
    /// A confidence interval. Unless a sudden change is significant, it holds every step.
    pub interval: RangeInclusive<usize>,
}

/// A stretch of time, and the slope in it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Regime {
    /// Its steps.
    pub steps: Range<usize>,
    /// Its slope.
    pub slope: Slope,
}
