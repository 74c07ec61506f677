//! Step 5: the statistic, as the largest norm among weighted sums of the products.

use std::ops::Range;

use crate::error::Result;
use crate::numeric::{largest_magnitude, prefix_sums};
use crate::products::Products;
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

const SCAN_BLOCKS: usize = 32;
/// A run's weight falls as its length to this power. Near ½ all lengths get an equal say; blocks
/// of few rows could show little, so they lower the power in favour of long runs.
const SCAN_EXPONENT: f64 = 0.51;
/// Blocks added to every length, which damps the shortest and least Gaussian runs.
const SCAN_OFFSET: f64 = 1.5;

/// Consecutive blocks of steps; the sums over all runs of them are compared.
pub(crate) struct Blocks {
    /// The first step of each block, then the number of steps.
    pub edges: Vec<usize>,
}

impl Blocks {
    /// The blocks of `statistic`, or `None` when it looks at every partial sum.
    pub fn of(statistic: Statistic, steps: usize) -> Option<Self> {
        let count = match statistic {
            Statistic::Cusum => return None,
            Statistic::Sum => 1,
            Statistic::Scan => SCAN_BLOCKS.min(steps),
        };
        Some(Self { edges: (0..=count).map(|block| block * steps / count).collect() })
    }

    pub fn count(&self) -> usize {
        self.edges.len() - 1
    }

    /// The steps in each block.
    pub fn ranges(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.edges.windows(2).map(|edge| edge[0]..edge[1])
    }

    /// What multiplies the sum over a run of `length` blocks.
    pub fn weight(&self, length: usize) -> f64 {
        let rows_in_block = self.edges[self.count()] as f64 / self.count() as f64;
        let exponent = SCAN_EXPONENT * rows_in_block / (rows_in_block + 2.0);
        libm::pow((self.count() as f64 + SCAN_OFFSET) / (length as f64 + SCAN_OFFSET), exponent)
    }

    /// Every run of blocks with its weight, shortest first.
    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, f64)> {
        (1..=self.count()).flat_map(move |length| {
            let weight = self.weight(length);
            (0..=self.count() - length).map(move |first| (first..first + length, weight))
        })
    }
}

/// The p-norms of several vectors whose coordinates arrive one at a time.
pub(crate) struct Norms {
    order: f64,
    largest: Vec<f64>,
    /// Sums of (|coordinate| / largest)^p, which cannot overflow. Empty for the maximum norm.
    powers: Vec<f64>,
}

impl Norms {
    pub fn new(count: usize, order: f64) -> Self {
        let powers = vec![0.0; if order.is_finite() { count } else { 0 }];
        Self { order, largest: vec![0.0; count], powers }
    }

    pub fn include(&mut self, coordinates: &[f64]) {
        let order = self.order;
        let raise = |ratio: f64| if order == 2.0 { ratio * ratio } else { ratio.powf(order) };
        for ((power, &largest), value) in self.powers.iter_mut().zip(&self.largest).zip(coordinates)
        {
            if value.abs() > largest {
                *power = 1.0 + *power * raise(largest / value.abs());
            } else if largest > 0.0 {
                *power += raise(value.abs() / largest);
            }
        }
        for (largest, value) in self.largest.iter_mut().zip(coordinates) {
            *largest = largest.max(value.abs());
        }
    }

    pub fn finish(mut self) -> Vec<f64> {
        for (largest, power) in self.largest.iter_mut().zip(&self.powers) {
            *largest *= power.powf(self.order.recip());
        }
        self.largest
    }
}

/// The statistic on the data, with the parts that explain it.
pub(crate) struct Observed {
    pub statistic: f64,
    /// The norm of each partial sum.
    pub path: Vec<f64>,
    /// The statistic of each coordinate alone.
    pub by_coordinate: Vec<f64>,
    /// The weighted norm of each of [`Blocks::runs`].
    pub by_run: Vec<f64>,
    /// For each run, the coordinate that is largest there and its signed sum.
    pub leaders: Vec<(usize, f64)>,
}

impl Observed {
    /// `gain` multiplies the sum of a coordinate over a block.
    pub fn new(
        products: &Products,
        window: usize,
        blocks: Option<&Blocks>,
        gain: impl Fn(usize, usize) -> f64,
        norm: f64,
        runtime: &Runtime,
    ) -> Result<Self> {
        let steps = products.rows() - window + 1;
        let scale = (steps as f64).sqrt().recip();
        let runs: Vec<_> = blocks.iter().flat_map(|blocks| blocks.runs()).collect();
        let (mut path, mut by_run) = (Norms::new(steps, norm), Norms::new(runs.len(), norm));
        let mut leaders = vec![(0, 0.0_f64); runs.len()];
        let mut by_coordinate = Vec::new();
        for coordinate in 0..products.dimension() {
            runtime.checkpoint()?;
            let (x, y) = products.factors(coordinate);
            let sums = prefix_sums(x.iter().zip(y).skip(window - 1).map(|(x, y)| x * y * scale));
            path.include(&sums[1..]);
            let Some(blocks) = blocks else {
                by_coordinate.push(largest_magnitude(&sums));
                continue;
            };
            let block_sum = |(block, steps): (usize, Range<usize>)| {
                gain(coordinate, block) * (sums[steps.end] - sums[steps.start])
            };
            let sums = prefix_sums(blocks.ranges().enumerate().map(block_sum));
            let run_sums: Vec<f64> = (runs.iter())
                .map(|(run, weight)| weight * (sums[run.end] - sums[run.start]))
                .collect();
            by_run.include(&run_sums);
            by_coordinate.push(largest_magnitude(&run_sums));
            for (leader, &sum) in leaders.iter_mut().zip(&run_sums) {
                if sum.abs() > leader.1.abs() {
                    *leader = (coordinate, sum);
                }
            }
        }
        let (path, by_run) = (path.finish(), by_run.finish());
        let statistic = largest_magnitude(if blocks.is_some() { &by_run } else { &path });
        Ok(Self { statistic, path, by_coordinate, by_run, leaders })
    }
}
