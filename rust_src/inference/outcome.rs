//! What a test returns.

use std::ops::Range;

use ndarray::Array1;

/// The result of a test. `reject`, `pvalue <= alpha` and `statistic > critical_value` agree.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The statistic T.
    pub statistic: f64,
    /// The p-value. It is never zero and has no Monte Carlo floor.
    pub pvalue: f64,
    /// The largest statistic that would not be rejected.
    pub critical_value: f64,
    /// Whether the null is rejected. Not rejecting is no proof of independence.
    pub reject: bool,
    /// The window L.
    pub window: usize,
    /// The norm of the partial sum up to each row. It ends at the last row, and starts at row
    /// `window - 1`, or at the first for a scan.
    pub path: Array1<f64>,
    /// The bootstrap draws of the statistic.
    pub null_distribution: Array1<f64>,
    /// Each tested pair of a column of X and a column of Y.
    pub pairs: Vec<Pair>,
    /// Under [`Statistic::Scan`](crate::Statistic::Scan), disjoint stretches of dependence,
    /// strongest first. The chance that any holds no dependence at all is at most `alpha`.
    pub episodes: Vec<Episode>,
    /// In a panel, each unit's evidence on the strongest pair, in the order of their numbers. The
    /// path and the episodes then count its distinct times, not its rows.
    pub units: Vec<Unit>,
    /// Among eight or more units, the evidence on that pair whatever its sign in each. A scan
    /// has none.
    pub mixed_link: Option<MixedLink>,
}

/// A link in a panel whose sign may differ between the units.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct MixedLink {
    /// The root mean square of the units' partial correlations, less what chance adds to it.
    pub size: f64,
    /// Adjusted for all units and pairs.
    pub pvalue: f64,
}

/// The evidence from one unit of a panel alone.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Unit {
    /// The position of the pair in [`Outcome::pairs`].
    pub pair: usize,
    /// Adjusted for all units and pairs; 1 for a unit too short to be tested alone.
    pub pvalue: f64,
    /// Its partial correlation, with an interval for this unit alone.
    pub effect: Effect,
}

/// The evidence from one column of X and one of Y.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pair {
    /// The column of X.
    pub x: usize,
    /// The column of Y.
    pub y: usize,
    /// The statistic of this pair alone.
    pub statistic: f64,
    /// Its p-value, adjusted to control the family-wise error over all pairs.
    pub pvalue: f64,
    /// The average partial correlation, with an interval for this pair alone.
    pub effect: Effect,
}

/// A correlation and the ends of its confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Effect {
    /// The correlation of the two residuals over all rows.
    pub correlation: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
    /// Whether it was estimated from the shocks of persistent residuals, which showed it more
    /// clearly than their levels did.
    pub from_shocks: bool,
}

/// A stretch of rows in which X and Y are dependent.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Episode {
    /// The rows.
    pub rows: Range<usize>,
    /// The position in [`Outcome::pairs`] of the pair that is strongest here.
    pub pair: usize,
    /// Whether that pair moves together here, rather than in opposite directions.
    pub positive: bool,
    /// The weighted norm of the sum over these rows.
    pub statistic: f64,
    /// Its p-value, adjusted for the search over all intervals and pairs.
    pub pvalue: f64,
}
