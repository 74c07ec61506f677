//! Step 3: the products of residuals whose means are zero under the null.

use std::sync::Arc;

use super::short_run::ShortRun;
use crate::error::{Error, Input, Result, require};
use crate::limits::{MIN_ROWS, check_size};
use crate::math::sums::{binary_unit, largest_magnitude};
use crate::regression::{Absorbed, Residual, Shocks};
use crate::runtime::Runtime;

/// How much less the levels of two random walks count than their shocks. They hold only a few
/// independent swings, too few to estimate their own variance from.
const WANDERING_DISCOUNT: f64 = 0.25;
/// When lags are chosen automatically, lag k counts for 1 / √(1 + this · ln k).
const LAG_DISCOUNT: f64 = 0.25;

/// What the null says of the two residuals.
#[derive(Clone, Debug, Default)]
pub(crate) enum Null {
    /// They are uncorrelated at the same time, whatever they do at other lags.
    #[default]
    SameTime,
    /// No shock of X so far reaches Y's, though the products may have memory.
    #[cfg_attr(not(feature = "python"), expect(dead_code, reason = "only an adapter asks it"))]
    NoPath,
    /// Nothing in the past foretells Y's, and X's is in the past.
    Unpredictable {
        /// The lag of each column of X, if the shorter ones are to count for more.
        ranked_lags: Option<Vec<usize>>,
    },
}

/// What is tested. Coordinates are formed one at a time, so they are never all in memory.
pub(crate) struct Moments {
    /// The residuals of X, those of Y, and then the shocks that are in use.
    pub(super) series: Vec<Vec<f64>>,
    /// The tested columns of X and of Y.
    pub(super) pairs: Vec<(usize, usize)>,
    /// The plain product of each pair, and then the short-run products of the persistent ones.
    pub(super) coordinates: Vec<Coordinate>,
    /// What multiplies a product back into the caller's units.
    pub(super) unit: f64,
    pub(super) absorbed: Absorbed,
    /// Whether the null leaves the products no memory.
    pub(super) uncorrelated: bool,
}

pub(super) struct Coordinate {
    pub pair: usize,
    /// The two series that it multiplies.
    pub series: [usize; 2],
    pub short_run: Option<ShortRun>,
    /// Its size beside the others, once all are standardised.
    pub weight: f64,
    /// For a plain product, [`ShortRun::wandering`].
    pub wandering: f64,
}

impl Moments {
    /// The products of the given `pairs` of residuals; by default of all, with Y changing fastest.
    pub fn new(
        x: Vec<Residual>,
        y: Vec<Residual>,
        pairs: Option<Vec<(usize, usize)>>,
        null: &Null,
        runtime: &Runtime,
    ) -> Result<Self> {
        let pairs = checked_pairs(&x, &y, pairs)?;
        let leader = if x[0].absorbed.terms > 0 { &x[0] } else { &y[0] };
        let absorbed = Absorbed {
            terms: x.iter().chain(&y).fold(0, |most, residual| residual.absorbed.terms.max(most)),
            leverages: leader.absorbed.leverages.clone(),
            bias: leader.absorbed.bias,
            panel: leader.absorbed.panel.clone(),
        };
        let split = x.len();
        let (mut series, shocks): (Vec<_>, Vec<_>) =
            x.into_iter().chain(y).map(|r| (r.values, r.shocks)).unzip();
        let unit = bring_near_one(&mut series[..split]) * bring_near_one(&mut series[split..]);
        if !(1e-280..1e280).contains(&unit) {
            return Err(Error::OutOfRange);
        }
        let weight = |column: usize| match null {
            Null::Unpredictable { ranked_lags: Some(lags) } => lags
                .get(column)
                .map_or(1.0, |&lag| (1.0 + LAG_DISCOUNT * (lag.max(1) as f64).ln()).sqrt().recip()),
            _ => 1.0,
        };
        let plain = |(pair, &(i, j))| Coordinate {
            pair,
            series: [i, split + j],
            short_run: None,
            weight: weight(i),
            wandering: 0.0,
        };
        let coordinates = pairs.iter().enumerate().map(plain).collect();
        let uncorrelated = matches!(null, Null::Unpredictable { .. });
        let every_lag = !matches!(null, Null::SameTime);
        Self { series, pairs, coordinates, unit, absorbed, uncorrelated }
            .with_short_runs(&shocks, every_lag, runtime)
    }

    fn with_short_runs(
        mut self,
        shocks: &[Option<Arc<Shocks>>],
        every_lag: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        let own = |column: usize| shocks[column].as_ref()?.values.as_ref();
        let short_runs = runtime.map(self.pairs.len(), |pair| {
            let columns = self.coordinates[pair].series;
            let values = columns.map(|column| &own(column).unwrap_or(&self.series[column])[..]);
            let [x, y] = columns.map(|column| shocks[column].as_deref());
            Ok(x.zip(y).map(|sides| {
                ShortRun::worth_testing(
                    values,
                    sides.into(),
                    every_lag,
                    1.0,
                    self.absorbed.panel.as_deref(),
                )
            }))
        })?;
        let mut places = vec![None; shocks.len()];
        for (pair, short_runs) in short_runs.into_iter().enumerate() {
            let Some(short_runs) = short_runs.filter(|runs| !runs.is_empty()) else { continue };
            let plain = &mut self.coordinates[pair];
            let series = plain.series.map(|column| match own(column) {
                Some(values) => *places[column].get_or_insert_with(|| {
                    self.series.push(values.clone());
                    self.series.len() - 1
                }),
                None => column,
            });
            let weight = plain.weight;
            plain.wandering = short_runs[0].wandering;
            plain.weight *= 1.0 - WANDERING_DISCOUNT * plain.wandering;
            let coordinate =
                |run| Coordinate { pair, series, short_run: Some(run), weight, wandering: 0.0 };
            self.coordinates.extend(short_runs.into_iter().map(coordinate));
        }
        Ok(self)
    }

    pub(super) fn rows(&self) -> usize {
        self.series[0].len()
    }

    pub(super) fn dimension(&self) -> usize {
        self.coordinates.len()
    }

    pub(super) fn factors(&self, coordinate: &Coordinate) -> [&[f64]; 2] {
        coordinate.series.map(|series| &self.series[series][..])
    }

    pub(super) fn products(&self, coordinate: &Coordinate) -> Vec<f64> {
        let [x, y] = self.factors(coordinate);
        match &coordinate.short_run {
            Some(short_run) => short_run.products(x, y),
            None => x.iter().zip(y).map(|(x, y)| x * y).collect(),
        }
    }

    /// The plain coordinates, and the short-run ones.
    pub(super) fn kinds(&self) -> [&[Coordinate]; 2] {
        self.coordinates.split_at(self.pairs.len()).into()
    }
}

fn checked_pairs(
    x: &[Residual],
    y: &[Residual],
    pairs: Option<Vec<(usize, usize)>>,
) -> Result<Vec<(usize, usize)>> {
    let rows = x.first().ok_or(Error::NoColumns { input: Input::X })?.values.len();
    y.first().ok_or(Error::NoColumns { input: Input::Y })?;
    check_size(rows, [x.len(), y.len(), 0], pairs.as_ref().map_or(x.len() * y.len(), Vec::len))?;
    if let Some(other) = x.iter().chain(y).find(|other| other.values.len() != rows) {
        return Err(Error::LengthMismatch {
            input: Input::Y,
            rows: other.values.len(),
            expected: rows,
        });
    }
    if rows < MIN_ROWS {
        return Err(Error::TooFewRows { rows, needed: MIN_ROWS });
    }
    let every = || (0..x.len()).flat_map(|i| (0..y.len()).map(move |j| (i, j))).collect();
    let pairs = pairs.unwrap_or_else(every);
    let valid = !pairs.is_empty() && pairs.iter().all(|&(i, j)| i < x.len() && j < y.len());
    require(valid, "pairs", "columns of x and y", format_args!("{pairs:?}"))?;
    Ok(pairs)
}

fn bring_near_one(columns: &mut [Vec<f64>]) -> f64 {
    let unit = binary_unit(columns.iter().map(|c| largest_magnitude(c)).fold(0.0, f64::max));
    let inverse = unit.recip();
    columns.iter_mut().flatten().for_each(|value| *value *= inverse);
    unit
}
