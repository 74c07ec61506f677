//! The paper's statistic: the largest partial sum from the first full window on.

use super::Sums;
use crate::inference::blocks::Blocks;
use crate::inference::bootstrap::Factors;
use crate::inference::moments::Moments;
use crate::inference::spread::Spread;

pub(super) struct Cusum<'a> {
    moments: &'a Moments,
    spreads: &'a [Spread],
    steps: usize,
}

impl<'a> Cusum<'a> {
    pub fn new(moments: &'a Moments, spreads: &'a [Spread]) -> Self {
        let shortest = spreads.iter().fold(usize::MAX, |least, spread| spread.window.min(least));
        Self { moments, spreads, steps: moments.rows() - shortest + 1 }
    }

    /// A coordinate with a longer window than the others starts later.
    fn padded(&self, values: &[f64]) -> Vec<f64> {
        [&vec![0.0; self.steps - values.len()], values].concat()
    }
}

impl Sums for Cusum<'_> {
    fn steps(&self) -> usize {
        self.steps
    }

    fn products(&self, coordinate: usize) -> Vec<f64> {
        let products = self.moments.products(&self.moments.coordinates[coordinate]);
        self.padded(&products[self.spreads[coordinate].window - 1..])
    }

    fn blocks(&self) -> Option<&Blocks> {
        None
    }

    fn factors(&self, coordinate: usize) -> Factors {
        Factors::new(self.padded(
            &self.spreads[coordinate].factors(self.moments, &self.moments.coordinates[coordinate]),
        ))
    }

    fn variance(&self, coordinate: usize) -> f64 {
        self.spreads[coordinate].variance
    }
}
