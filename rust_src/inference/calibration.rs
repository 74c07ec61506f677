//! Steps 9 and 10: p-values and the critical value, which always agree with each other.

use super::tail::TailBound;
use crate::error::Result;
use crate::inference::bootstrap::Bootstrap;
use crate::math::distributions::invert_tail;
use crate::runtime::Runtime;

pub(crate) struct Calibration {
    /// The draws in increasing order, in the caller's units.
    sorted: Vec<f64>,
    /// Present when the statistic or the level lies beyond the draws.
    tail: Option<TailBound>,
    /// What takes the steps, and what takes the moments, to the caller's units.
    step_unit: f64,
    pub unit: f64,
    pub alpha: f64,
}

impl Calibration {
    /// Serves every value up to `statistic`. `unit` takes moments to the units of `draws`.
    pub fn new(
        bootstrap: &Bootstrap<'_>,
        draws: &[f64],
        unit: f64,
        statistic: f64,
        alpha: f64,
        runtime: &Runtime,
    ) -> Result<Self> {
        // Non-negative floats sort like their bits, and integers sort faster.
        let mut sorted = draws.to_vec();
        sorted.sort_unstable_by_key(|draw| draw.to_bits());
        let mut calibration =
            Self { sorted, tail: None, step_unit: bootstrap.steps.unit * unit, unit, alpha };
        if calibration.exceedances(statistic) == 0 || alpha < calibration.monte_carlo(0) {
            calibration.tail = Some(TailBound::new(bootstrap, runtime)?);
        }
        Ok(calibration)
    }

    /// For draws of the largest among z-scores, each times one of these `weights`.
    pub fn of_contrasts(mut draws: Vec<f64>, weights: &[f64], alpha: f64) -> Self {
        draws.sort_unstable_by_key(|draw| draw.to_bits());
        let tail = Some(TailBound::of_deviations(weights));
        Self { sorted: draws, tail, step_unit: 1.0, unit: 1.0, alpha }
    }

    fn exceedances(&self, statistic: f64) -> usize {
        self.sorted.len() - self.sorted.partition_point(|&draw| draw < statistic)
    }

    fn monte_carlo(&self, exceedances: usize) -> f64 {
        (1 + exceedances) as f64 / (1 + self.sorted.len()) as f64
    }

    /// Step 10's p-value; beyond every draw, the tail bound where that is smaller.
    pub fn pvalue(&self, statistic: f64) -> f64 {
        match (self.exceedances(statistic), &self.tail) {
            (0, Some(tail)) => {
                tail.at(statistic / self.step_unit).min(self.monte_carlo(0)).max(f64::MIN_POSITIVE)
            }
            (exceedances, _) => self.monte_carlo(exceedances),
        }
    }

    /// The largest statistic that is not rejected.
    pub fn critical_value(&self) -> f64 {
        invert_tail(|statistic| self.pvalue(statistic), self.alpha)
    }
}
