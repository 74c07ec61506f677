//! Step 5: the statistic, as the largest norm among weighted sums of the products.

mod by_period;
mod cusum;
mod observed;
mod scan;
mod sum;
mod unsigned;

use std::str::FromStr;

pub(super) use self::by_period::ByPeriod;
pub(super) use self::observed::Observed;
use super::blocks::Blocks;
use super::bootstrap::Factors;
use super::calibration::Calibration;
use super::moments::Moments;
use super::outcome::Episode;
use super::spread::Spread;
use crate::error::{Error, Result, unknown_name};
use crate::runtime::Runtime;

/// Which sums of the residual products the test looks at.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Statistic {
    /// The largest partial sum from the start: the paper's statistic.
    #[default]
    Cusum,
    /// The full sum, as in the plain GCM. The most powerful when the dependence never changes.
    Sum,
    /// The largest sum over any interval, weighted by its length. It sees dependence that
    /// changes sign or holds for a while, and says when.
    Scan,
}

impl FromStr for Statistic {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "cusum" => Ok(Self::Cusum),
            "sum" => Ok(Self::Sum),
            "scan" => Ok(Self::Scan),
            _ => Err(unknown_name("statistic", "'cusum', 'sum', 'scan'", name)),
        }
    }
}

impl Statistic {
    pub(super) fn sums<'a>(
        self,
        moments: &'a Moments,
        spreads: &'a [Spread],
        runtime: &Runtime,
    ) -> Result<Box<dyn Sums + 'a>> {
        Ok(match self {
            Self::Cusum => Box::new(cusum::Cusum::new(moments, spreads)),
            Self::Sum => Box::new(sum::Sum::new(moments, spreads)),
            Self::Scan => Box::new(scan::Scan::new(moments, spreads, runtime)?),
        })
    }
}

/// A statistic laid over some moments: the sums that it compares, and their law under the null.
pub(super) trait Sums: Sync {
    /// How many of the last rows are summed.
    fn steps(&self) -> usize;

    /// The products that are summed, one for each step.
    fn products(&self, coordinate: usize) -> Vec<f64>;

    /// The blocks whose runs are compared, or `None` for every partial sum from the start.
    fn blocks(&self) -> Option<&Blocks>;

    /// What multiplies the sum of a coordinate over a block.
    fn gain(&self, _coordinate: usize, _block: usize) -> f64 {
        1.0
    }

    /// What the bootstrap draws this coordinate from.
    fn factors(&self, coordinate: usize) -> Factors;

    /// The sum of their squares.
    fn variance(&self, coordinate: usize) -> f64;

    /// The stretches of dependence that it can date.
    fn episodes(&self, _observed: &Observed, _calibration: &Calibration) -> Vec<Episode> {
        Vec::new()
    }
}
