//! The last of the partial sums alone, as in the plain GCM.

use super::Sums;
use super::cusum::Cusum;
use crate::inference::blocks::Blocks;
use crate::inference::bootstrap::Factors;
use crate::inference::moments::Moments;
use crate::inference::spread::Spread;

pub(super) struct Sum<'a> {
    partial: Cusum<'a>,
    whole: Blocks,
}

impl<'a> Sum<'a> {
    pub fn new(moments: &'a Moments, spreads: &'a [Spread]) -> Self {
        let partial = Cusum::new(moments, spreads);
        Self { whole: Blocks::new(partial.steps(), vec![1.0]), partial }
    }
}

impl Sums for Sum<'_> {
    fn steps(&self) -> usize {
        self.partial.steps()
    }

    fn products(&self, coordinate: usize) -> Vec<f64> {
        self.partial.products(coordinate)
    }

    fn variance(&self, coordinate: usize) -> f64 {
        self.partial.variance(coordinate)
    }

    fn blocks(&self) -> Option<&Blocks> {
        Some(&self.whole)
    }

    fn factors(&self, coordinate: usize) -> Factors {
        self.partial.factors(coordinate)
    }
}
