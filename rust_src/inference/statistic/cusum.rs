//! The paper's statistic: the largest partial sum from the first full window on.

use super::Sums;
use crate::inference::blocks::Blocks;
use crate::inference::bootstrap::Factors;
use crate::inference::moments::Moments;

pub(super) struct Cusum<'a> {
    pub moments: &'a Moments,
    pub window: usize,
}

impl Sums for Cusum<'_> {
    fn steps(&self) -> usize {
        self.moments.rows() - self.window + 1
    }

    fn blocks(&self) -> Option<&Blocks> {
        None
    }

    fn factors(&self, coordinate: usize) -> Factors {
        Factors::new(self.moments.window_sums(coordinate, self.window))
    }
}
