//! The last of the partial sums alone, as in the plain GCM.

use super::Sums;
use super::cusum::Cusum;
use crate::inference::blocks::Blocks;
use crate::inference::bootstrap::Factors;
use crate::inference::moments::Moments;

pub(super) struct Sum<'a> {
    partial: Cusum<'a>,
    whole: Blocks,
}

impl<'a> Sum<'a> {
    pub fn new(moments: &'a Moments, window: usize) -> Self {
        let partial = Cusum { moments, window };
        Self { whole: Blocks::new(partial.steps(), vec![1.0]), partial }
    }
}

impl Sums for Sum<'_> {
    fn steps(&self) -> usize {
        self.partial.steps()
    }

    fn blocks(&self) -> Option<&Blocks> {
        Some(&self.whole)
    }

    fn factors(&self, coordinate: usize) -> Factors {
        self.partial.factors(coordinate)
    }
}
