//! Any statistic's value on the data.

use std::ops::Range;

use super::Sums;
use crate::error::Result;
use crate::inference::norms::Norms;
use crate::math::sums::{largest_magnitude, prefix_sums};
use crate::runtime::Runtime;

/// The statistic on the data, with the parts that explain it.
pub(in crate::inference) struct Observed {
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
    /// `scales` multiply the coordinates.
    pub fn new(statistic: &dyn Sums, scales: &[f64], norm: f64, runtime: &Runtime) -> Result<Self> {
        let (steps, blocks) = (statistic.steps(), statistic.blocks());
        let runs: Vec<_> = blocks.iter().flat_map(|blocks| blocks.runs()).collect();
        let (mut path, mut by_run) = (Norms::new(steps, norm), Norms::new(runs.len(), norm));
        let mut leaders = vec![(0, 0.0_f64); runs.len()];
        let mut by_coordinate = Vec::new();
        for (coordinate, scale) in scales.iter().enumerate() {
            runtime.checkpoint()?;
            let scale = scale / (steps as f64).sqrt();
            let sums =
                prefix_sums(statistic.products(coordinate).iter().map(|product| product * scale));
            path.include(&sums[1..]);
            let Some(blocks) = blocks else {
                by_coordinate.push(largest_magnitude(&sums));
                continue;
            };
            let block_sum = |(block, steps): (usize, Range<usize>)| {
                statistic.gain(coordinate, block) * (sums[steps.end] - sums[steps.start])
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
