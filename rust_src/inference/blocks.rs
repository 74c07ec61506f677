//! Consecutive blocks of steps, for statistics that compare the sums over runs of them.

use std::ops::Range;

pub(super) struct Blocks {
    /// The first step of each block, then the number of steps.
    pub edges: Vec<usize>,
    /// What multiplies the sum over a run of 1, 2, ... blocks.
    pub weights: Vec<f64>,
}

impl Blocks {
    /// Equal blocks, one for each of `weights`.
    pub fn new(steps: usize, weights: Vec<f64>) -> Self {
        let count = weights.len();
        Self { edges: (0..=count).map(|block| block * steps / count).collect(), weights }
    }

    pub fn count(&self) -> usize {
        self.weights.len()
    }

    /// The steps in each block.
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.edges.windows(2).map(|edge| edge[0]..edge[1])
    }

    /// Every run of blocks with its weight, shortest first.
    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, f64)> {
        (1..).zip(&self.weights).flat_map(move |(length, &weight)| {
            (0..=self.count() - length).map(move |first| (first..first + length, weight))
        })
    }
}
