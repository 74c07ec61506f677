//! The inputs of a regression: time and the covariates.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;
use ndarray::{ArrayView1, ArrayView2};

use super::chunk::{Padded, chunk_count};
use super::variable::{Covariate, Squash, Variable};
use crate::data::{Calendar, Segments, Timeline, checked_column, checked_columns};
use crate::error::{Input, Result, require};
use crate::limits::check_size;
use crate::runtime::Runtime;

const SHORTEST_RUN: usize = 32;
const MOST_RUNS: usize = 40;
const TIME_BINS: usize = 512;
const COVARIATE_BINS: usize = 64;

/// What turns raw rows into a [`Design`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "python", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Encoding {
    /// The first fitted time, and how far the last is from it.
    pub start: f64,
    pub span: f64,
    /// Where time was mostly empty: for each long gap, its end and the steps cut out up to there.
    /// Curves and scans run on what is left, so that they can follow each run.
    #[cfg_attr(feature = "python", serde(default))]
    cuts: Vec<(f64, f64)>,
    /// The covariates that vary, in an order that depends on their values alone.
    pub covariates: Vec<Covariate>,
}

impl Encoding {
    /// A time in the coordinate of the time variable.
    fn time_value(&self, time: f64) -> f64 {
        position(time - self.start, self.span)
    }

    /// Likewise, with the long gaps cut out.
    fn closed_time(&self, time: f64) -> f64 {
        let cut = |gaps: usize| gaps.checked_sub(1).map_or(0.0, |last| self.cuts[last].1);
        let passed = self.cuts.partition_point(|&(end, _)| end <= time);
        let next = self.cuts.get(passed).map_or(f64::INFINITY, |(end, cut)| end - cut);
        position((time - cut(passed)).min(next) - self.start, self.span - cut(self.cuts.len()))
    }
}

fn position(steps: f64, span: f64) -> f64 {
    if span > 0.0 { 2.0 * steps / span - 1.0 } else { 0.0 }
}

/// See [`Encoding::cuts`].
fn cuts(timeline: &Timeline) -> Vec<(f64, f64)> {
    let (time, mut total) = (timeline.ticks(), 0.0);
    let cuts = Vec::from_iter(timeline.segments().iter().skip(1).map(|rows| {
        total += (time[rows.start] - time[rows.start - 1] - 1.0).max(0.0);
        (time[rows.start], total)
    }));
    if total > timeline.span() / 2.0 { cuts } else { Vec::new() }
}

/// Time and the covariates over all rows.
pub(super) struct Design {
    pub encoding: Encoding,
    /// Time, then [`Encoding::covariates`].
    pub variables: Vec<Variable>,
    /// Steps since the first fitted time.
    pub ticks: Padded,
    /// One for each row; as weights, they also silence the padding.
    pub ones: Padded,
    pub segments: Segments,
    pub calendar: Arc<Calendar>,
    /// Whether the rows are those of several units, so that their order is no time.
    pub stacked: bool,
    pub level: Level,
}

impl Design {
    pub fn new(z: ArrayView2<'_, f64>, timeline: &Timeline, runtime: &Runtime) -> Result<Self> {
        check_size(z.nrows(), [1, 1, z.ncols()], 1)?;
        let mut columns = checked_columns(z, Input::Z, timeline.rows())?;
        let (time, span) = (timeline.ticks(), timeline.span());
        let mut learnt = Vec::new();
        for (column, values) in columns.iter_mut().enumerate() {
            runtime.checkpoint()?;
            learnt.extend(Covariate::learn(column, values));
        }
        learnt.sort_by(|a, b| {
            let coarse = |c: &Covariate| columns[c.column].iter().map(|v| (v * 1e4 + 0.371) as i64);
            coarse(a).cmp(coarse(b))
        });
        let design = Self::build(
            Encoding { start: time[0], span, cuts: cuts(timeline), covariates: learnt },
            time,
            columns,
            runtime,
        )?;
        Ok(Self {
            segments: timeline.segments().clone(),
            calendar: Arc::clone(timeline.calendar()),
            stacked: timeline.panel().is_some(),
            ..design
        })
    }

    /// New rows, in any order, under the encoding of earlier ones.
    pub fn encode(
        encoding: &Encoding,
        z: ArrayView2<'_, f64>,
        time: ArrayView1<'_, f64>,
        calendar: Calendar,
        runtime: &Runtime,
    ) -> Result<Self> {
        require(!time.is_empty(), "time", "at least one row long", "none")?;
        let time = checked_column(time, Input::Time, z.nrows())?;
        let mut columns = checked_columns(z, Input::Z, z.nrows())?;
        for Covariate { column, units, .. } in &encoding.covariates {
            require(*column < columns.len(), "z", "as wide as when fitted", columns.len())?;
            columns[*column].iter_mut().for_each(|value| *value = units.to_standard(*value));
        }
        let calendar = calendar.checked(time.len())?.into();
        Ok(Self { calendar, ..Self::build(encoding.clone(), &time, columns, runtime)? })
    }

    fn build(
        encoding: Encoding,
        time: &[f64],
        mut columns: Vec<Vec<f64>>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let closed = Vec::from_iter(time.iter().map(|&time| encoding.closed_time(time)));
        let bins = |most: usize| time.len().clamp(2, most);
        let mut variables = vec![Variable {
            value: Padded::new(time.iter().map(|&time| encoding.time_value(time))),
            ..Variable::new(&closed, &Squash::clamp_only(), bins(TIME_BINS))
        }];
        for covariate in &encoding.covariates {
            runtime.checkpoint()?;
            let values = std::mem::take(&mut columns[covariate.column]);
            variables.push(Variable::new(&values, &covariate.squash, bins(COVARIATE_BINS)));
        }
        Ok(Self {
            ticks: Padded::new(time.iter().map(|time| time - encoding.start)),
            ones: Padded::new(time.iter().map(|_| 1.0)),
            encoding,
            variables,
            segments: Segments::one(time.len()),
            calendar: Arc::default(),
            stacked: false,
            level: runtime.level,
        })
    }

    pub fn rows(&self) -> usize {
        self.ones.len()
    }

    pub fn chunks(&self) -> usize {
        chunk_count(self.rows())
    }

    /// The longest segments, if there are several, for what is searched for in each by itself.
    pub fn runs(&self) -> Vec<Range<usize>> {
        let least = SHORTEST_RUN.max(self.rows() / MOST_RUNS);
        self.segments.iter().filter(|rows| (least..self.rows()).contains(&rows.len())).collect()
    }

    /// The numbers of the variables that are covariates.
    pub fn covariates(&self) -> Range<usize> {
        1..self.variables.len()
    }

    pub fn covariate(&self, variable: usize) -> &Covariate {
        &self.encoding.covariates[variable - 1]
    }
}
