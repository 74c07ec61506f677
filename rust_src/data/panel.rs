//! Several units over time. Their rows are stacked: one unit after the other, each in time order.

use std::ops::Range;

use ndarray::Array1;

use super::calendar::Calendar;
use super::timeline::{Segments, Timeline};
use crate::error::{Result, require};
use crate::math::sums::sum;

/// Which unit and which period each row belongs to.
#[derive(Debug)]
pub(crate) struct Panel {
    /// The rows of each unit.
    pub units: Vec<Range<usize>>,
    /// Each row's position in `periods`.
    pub period: Vec<usize>,
    /// The distinct times, with their calendar.
    pub periods: Timeline,
}

impl Panel {
    /// `unit_starts` are the first rows of all units but the first. `calendar` is that of the rows.
    pub fn new(ticks: &[f64], unit_starts: &[usize], calendar: Calendar) -> Result<Self> {
        let units = Vec::from_iter(Segments::from_starts(unit_starts, ticks.len())?.iter());
        let ordered = units.iter().all(|rows| ticks[rows.clone()].is_sorted_by(|a, b| a < b));
        require(ordered, "time", "different on every row of a unit", "a repeat")?;
        let mut times = ticks.to_vec();
        times.sort_unstable_by(f64::total_cmp);
        times.dedup();
        let period = Vec::from_iter(ticks.iter().map(|t| times.partition_point(|time| time < t)));
        let mut examples = vec![0; times.len()];
        period.iter().enumerate().for_each(|(row, &period)| examples[period] = row);
        let periods = Timeline::of_ticks(Array1::from(times).view())?
            .with_calendar(calendar.checked(ticks.len())?.take(&examples))?;
        Ok(Self { units, period, periods })
    }

    pub fn rows(&self) -> usize {
        self.period.len()
    }

    pub fn ticks(&self, rows: Range<usize>) -> impl Iterator<Item = f64> {
        self.period[rows].iter().map(|&period| self.periods.ticks()[period])
    }

    /// One unit's `rows` as a series of its own.
    pub fn timeline(&self, rows: Range<usize>) -> Result<Timeline> {
        Timeline::of_ticks(Array1::from_iter(self.ticks(rows.clone())).view())?
            .with_calendar(self.periods.calendar().take(&self.period[rows]))
    }

    /// The length of the unit that holds a typical row.
    pub fn usual_length(&self) -> usize {
        self.units.iter().map(|rows| rows.len().pow(2)).sum::<usize>() / self.rows()
    }

    pub fn period_sums(&self, values: impl IntoIterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.periods.rows()];
        self.period.iter().zip(values).for_each(|(&period, value)| sums[period] += value);
        sums
    }

    /// How many units each period has.
    pub fn counts(&self) -> Vec<f64> {
        self.period_sums(std::iter::repeat(1.0))
    }

    /// Whether a column in standard units is the same for all units, in periods that have several.
    pub fn is_common(&self, values: &[f64]) -> bool {
        let (sums, counts) = (self.period_sums(values.iter().copied()), self.counts());
        let is_mean =
            |(value, &period): (&f64, &usize)| (value - sums[period] / counts[period]).abs() < 1e-6;
        sum(&counts) > counts.len() as f64 && values.iter().zip(&self.period).all(is_mean)
    }
}
