//! How much of the past a Granger test has to condition on.
//!
//! Its null is about the effect's whole past. With too little, the cause stands in for the rest.

use std::ops::{Range, RangeInclusive};

use ndarray::Array2;

use super::fit::Regression;
use super::hints::Hints;
use super::panel::{anomaly, lag_noise};
use super::rows_needed;
use super::tuning::Tuning;
use crate::data::{Timeline, Units, shrink_spikes};
use crate::error::Result;
use crate::limits::MAX_COVARIATES;
use crate::math::sums::dot;
use crate::math::sweep::Swept;
use crate::runtime::Runtime;

const MOST_LAGS: usize = 12;
const ROWS_PER_LAG: usize = 12;
/// What a lag must gain, in twice the log likelihood. It is lenient: a missing lag is a bias.
const PENALTY: f64 = 2.5;
/// A unit's level and trend bias each lag by about 2 / length, which many units turn into a gain
/// of 4 · rows / length². A lag must gain this multiple of rows / length² more.
const SHORT_UNITS: f64 = 6.0;
/// An effect with this autocorrelation and this many rows gets one more lag than it earned.
const MEMORY: f64 = 0.3;
const ROWS_FOR_SPARE: usize = 60;

/// The longest lag that is worth a look in a series of this many rows.
pub(crate) fn longest_lag(rows: usize) -> usize {
    (rows / ROWS_PER_LAG).clamp(1, MOST_LAGS)
}

pub(crate) struct Past {
    /// The lags to take of the effects, and of the controls.
    pub own_lags: usize,
    pub control_lags: usize,
}

impl Past {
    /// `columns` are finite: first the `effects`, then the controls. Each gets at least `least` lags.
    pub fn new(
        columns: Vec<Vec<f64>>,
        effects: usize,
        timeline: &Timeline,
        least: usize,
        hints: &Hints,
        tuning: Tuning,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (rows, width) = (timeline.rows(), columns.len());
        let mut past = Self { own_lags: least, control_lags: least };
        if rows < rows_needed(0) {
            return Ok(past);
        }
        let anomalies = match timeline.panel() {
            Some(panel) => {
                runtime.map(width, |column| Ok(anomaly(panel, columns[column].clone())))?
            }
            None => anomalies(&columns, timeline, hints, tuning, runtime)?,
        };

        // Every segment loses that many rows, and the regression needs four rows a covariate.
        let room = (rows / timeline.segments().iter().count() / 5)
            .min(rows / 8 / width)
            .min(MAX_COVARIATES / width);
        // A series that is the same for all units is regressed over the periods alone.
        let periods = timeline.panel().map_or(usize::MAX, |panel| panel.periods.rows());
        let room = room.min((periods / 8 / width).max(2));
        let most = longest_lag(rows).min(room);
        let length = timeline.panel().map(|panel| panel.usual_length() as f64);
        let biased = length.map_or(0.0, |length| rows as f64 / (length * length));
        for effect in (0..effects).filter(|_| most > least) {
            runtime.checkpoint()?;
            let noise = timeline.panel().map_or(1.0, |panel| lag_noise(panel, &anomalies[effect]));
            let penalty = PENALTY * noise + SHORT_UNITS * biased;
            let mut lagged = Lagged::new(&anomalies, effect, most, timeline, runtime);
            lagged.take(effects..width, 1..=least);
            past.own_lags = past.own_lags.max(lagged.best_order(0..effects, least, penalty));
            let controls = lagged.best_order(effects..width, least, penalty);
            past.control_lags = past.control_lags.max(controls);
        }
        let remembers = |values: &Vec<f64>| dot(values, &values[1..]).abs() > MEMORY * rows as f64;
        // That bias can also hide a lag.
        let spare =
            rows > ROWS_FOR_SPARE && (biased > 1.0 || anomalies[..effects].iter().any(remembers));
        past.own_lags += usize::from(spare && past.own_lags < room);
        Ok(past)
    }
}

/// Each column less its terms in time, in standard units.
fn anomalies(
    columns: &[Vec<f64>],
    timeline: &Timeline,
    hints: &Hints,
    tuning: Tuning,
    runtime: &Runtime,
) -> Result<Vec<Vec<f64>>> {
    let (rows, width) = (timeline.rows(), columns.len());
    let regression = Regression::new(
        Array2::zeros((rows, 0)).view(),
        timeline,
        hints,
        false,
        tuning.predicting(),
        runtime,
    )?;
    let fits = runtime.map(width, |column| {
        let mut values = columns[column].clone();
        shrink_spikes(&mut values, std::iter::empty());
        regression.fit(&[&regression.select(values, 1, runtime)?], runtime)
    })?;
    Ok(Vec::from_iter(fits.into_iter().map(|mut fit| {
        let mut values =
            fit.residuals.remove(0).map_or_else(|_| vec![0.0; rows], |residual| residual.values);
        Units::standardize(&mut values);
        values
    })))
}

/// The regression of one series on the lags of all.
struct Lagged {
    swept: Swept,
    most: usize,
    rows: f64,
}

impl Lagged {
    fn new(
        series: &[Vec<f64>],
        target: usize,
        most: usize,
        timeline: &Timeline,
        runtime: &Runtime,
    ) -> Self {
        let segments = Vec::from_iter(timeline.segments().iter().filter(|rows| rows.len() > most));
        let size = series.len() * most + 1;
        let source = |column: usize| {
            if column + 1 == size { (target, 0) } else { (column / most, column % most + 1) }
        };
        let product = |a: usize, b: usize| {
            let part = |(column, lag): (usize, usize), rows: &Range<usize>| {
                &series[column][rows.start + most - lag..rows.end - lag]
            };
            segments.iter().map(|rows| dot(part(source(a), rows), part(source(b), rows))).sum()
        };
        let rows = segments.iter().map(|rows| rows.len() - most).sum::<usize>() as f64;
        Self { swept: Swept::new(size, product, 0.0, runtime.level), most, rows }
    }

    fn take(&mut self, series: Range<usize>, lags: RangeInclusive<usize>) {
        for (series, lag) in series.flat_map(|series| lags.clone().map(move |lag| (series, lag))) {
            self.swept.set(series * self.most + lag - 1, true);
        }
    }

    /// Takes in the best number of lags of `series`, from `least` up.
    fn best_order(&mut self, series: Range<usize>, least: usize, penalty: f64) -> usize {
        self.take(series.clone(), 1..=least);
        let (most, rows, width) = (self.most, self.rows, series.len());
        let columns = Vec::from_iter(
            (least..most).flat_map(|lag| series.clone().map(move |series| series * most + lag)),
        );
        let (mut best, mut added) = ((rows * self.swept.residual().ln(), least), 0);
        self.swept.preview(&columns, true, |residual| {
            added += 1;
            let criterion = rows * residual.ln() + penalty * added as f64;
            if added % width == 0 && criterion < best.0 {
                best = (criterion, least + added / width);
            }
        });
        self.take(series, 1..=best.1);
        best.1
    }
}
