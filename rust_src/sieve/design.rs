//! The inputs of a regression: time and the covariates.

use fearless_simd::Level;
use ndarray::{ArrayView1, ArrayView2, Axis};

use super::chunk::{Padded, chunk_count};
use super::variable::{Covariate, Squash, Variable};
use crate::columns::checked_columns;
use crate::error::{Input, Result, require};
use crate::limits::check_size;
use crate::runtime::Runtime;

const TIME_BINS: usize = 512;
const COVARIATE_BINS: usize = 64;

/// What turns raw rows into a [`Design`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "python", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Encoding {
    /// The first fitted time, and how far the last is from it.
    pub start: f64,
    pub span: f64,
    /// The covariates that vary, in an order that depends on their values alone.
    pub covariates: Vec<Covariate>,
}

impl Encoding {
    /// A time in the coordinate of the time variable.
    pub fn time_value(&self, time: f64) -> f64 {
        if self.span > 0.0 { 2.0 * (time - self.start) / self.span - 1.0 } else { 0.0 }
    }
}

/// Time and the covariates over all rows.
pub(crate) struct Design {
    pub(super) encoding: Encoding,
    /// Time, then [`Encoding::covariates`].
    pub(super) variables: Vec<Variable>,
    /// Steps since the first fitted time.
    pub(super) ticks: Padded,
    /// One for each row; as weights, they also silence the padding.
    pub(super) ones: Padded,
    pub(super) level: Level,
}

impl Design {
    /// `time` counts steps and never decreases.
    pub fn new(
        z: ArrayView2<'_, f64>,
        time: ArrayView1<'_, f64>,
        runtime: &Runtime,
    ) -> Result<Self> {
        check_size(z.nrows(), [1, 1, z.ncols()], 1)?;
        let (time, mut columns) = checked(z, time)?;
        let (start, span) = (time[0], time[time.len() - 1] - time[0]);
        require(time.is_sorted(), "time", "in increasing order", "a step back")?;
        require(span <= 1e15, "time", "counted in steps, at most 1e15 of them", span)?;
        let mut learnt = Vec::new();
        for (column, values) in columns.iter_mut().enumerate() {
            runtime.checkpoint()?;
            learnt.extend(Covariate::learn(column, values));
        }
        learnt.sort_by(|a, b| {
            let coarse = |c: &Covariate| columns[c.column].iter().map(|v| (v * 1e4 + 0.371) as i64);
            coarse(a).cmp(coarse(b))
        });
        Self::build(Encoding { start, span, covariates: learnt }, &time, columns, runtime)
    }

    /// New rows, in any order, under the encoding of earlier ones.
    #[cfg(feature = "python")]
    pub(super) fn encode(
        encoding: &Encoding,
        z: ArrayView2<'_, f64>,
        time: ArrayView1<'_, f64>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let (time, mut columns) = checked(z, time)?;
        for Covariate { column, units, .. } in &encoding.covariates {
            require(*column < columns.len(), "z", "as wide as when fitted", columns.len())?;
            columns[*column].iter_mut().for_each(|value| *value = units.to_standard(*value));
        }
        Self::build(encoding.clone(), &time, columns, runtime)
    }

    fn build(
        encoding: Encoding,
        time: &[f64],
        mut columns: Vec<Vec<f64>>,
        runtime: &Runtime,
    ) -> Result<Self> {
        let clock: Vec<f64> = time.iter().map(|&time| encoding.time_value(time)).collect();
        let bins = |most: usize| time.len().clamp(2, most);
        let mut variables = vec![Variable::new(&clock, &Squash::clamp_only(), bins(TIME_BINS))];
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
            level: runtime.level,
        })
    }

    pub fn rows(&self) -> usize {
        self.ones.len()
    }

    pub(super) fn chunks(&self) -> usize {
        chunk_count(self.rows())
    }

    /// The numbers of the variables that are covariates.
    pub(super) fn covariates(&self) -> std::ops::Range<usize> {
        1..self.variables.len()
    }

    pub(super) fn covariate(&self, variable: usize) -> &Covariate {
        &self.encoding.covariates[variable - 1]
    }
}

fn checked(z: ArrayView2<'_, f64>, time: ArrayView1<'_, f64>) -> Result<(Vec<f64>, Vec<Vec<f64>>)> {
    require(!time.is_empty(), "time", "at least one row long", "none")?;
    let columns = checked_columns(z, Input::Z, z.nrows())?;
    Ok((checked_columns(time.insert_axis(Axis(1)), Input::Time, z.nrows())?.remove(0), columns))
}
