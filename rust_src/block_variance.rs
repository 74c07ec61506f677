//! The variance of each block's sum, for the scan.
//!
//! Uncentred window sums grow with any dependence inside them, which would hide a short episode.
//! So a block's variance is the sum of its squared products, times a long-run ratio read from
//! each residual's own autocorrelations nearby. Dependence between the two hardly moves that.

use crate::error::Result;
use crate::knob;
use crate::numeric::{dot, mean, sum_pairs};
use crate::products::Products;
use crate::runtime::Runtime;
use crate::spectrum::autocorrelations;
use crate::statistic::Blocks;

/// Overlapping stretches in which autocorrelations are measured.
const STRETCHES: usize = 8;

/// The blocks of one coordinate.
pub(crate) struct BlockScales {
    /// What multiplies each block's sum, so that noisy blocks do not drown out the others.
    pub gains: Vec<f64>,
    /// The variance of each sum after that.
    pub variances: Vec<f64>,
}

/// The scales of each coordinate.
pub(crate) fn block_scales(products: &Products, window: usize, blocks: &Blocks, runtime: &Runtime) -> Result<Vec<BlockScales>> {
    let rows = products.rows();
    let length = (rows / knob("BD", 6.0) as usize).max(knob("BL", 120.0) as usize).max(knob("BM", 8.0) as usize * window).min(rows);
    let columns: Vec<_> = products.x.iter().chain(&products.y).collect();
    let local = runtime.map(columns.len(), |column| {
        let stretch = |index: usize| {
            let middle = (2 * index + 1) * rows / (2 * STRETCHES);
            let start = middle.saturating_sub(length / 2).min(rows - length);
            autocorrelations(&columns[column][start..start + length], window / 2)
        };
        Ok((0..STRETCHES).map(stretch).collect::<Vec<_>>())
    })?;
    let (x_local, y_local) = local.split_at(products.x.len());
    // Autocorrelations of fitted residuals are too small, by more when the memory is longer.
    let allowance = 1.0 + knob("BA", 0.0) * window as f64 / rows as f64;

    runtime.map(products.dimension(), |coordinate| {
        let (i, j) = products.pairs[coordinate];
        let (x, y) = products.factors(coordinate);
        let squares = |steps: std::ops::Range<usize>| {
            sum_pairs(&x[steps.clone()], &y[steps.clone()], |x, y| (x * y).powi(2)) / steps.len() as f64
        };
        let own: Vec<f64> = blocks.ranges().map(squares).collect();
        let (reach, keep) = (knob("SR", 4.0) as usize, knob("SK", 0.05));
        let nearby = |values: &[f64]| -> Vec<f64> {
            let squares: Vec<f64> = blocks.ranges().map(|s| dot(&values[s.clone()], &values[s.clone()]) / s.len() as f64).collect();
            (0..squares.len()).map(|b| mean(&squares[b.saturating_sub(reach)..squares.len().min(b + reach + 1)])).collect()
        };
        let expected: Vec<f64> = nearby(x).iter().zip(nearby(y)).map(|(x, y)| x * y).collect();
        let shared = mean(&own) / mean(&expected).max(f64::MIN_POSITIVE);
        let variance = |(block, steps): (usize, std::ops::Range<usize>)| {
            let stretch = block * STRETCHES / own.len();
            let ratio = 1.0 + 2.0 * dot(&x_local[i][stretch], &y_local[j][stretch]);
            let near = shared * expected[block];
            allowance * ratio.max(0.5) * (keep * own[block] + (1.0 - keep) * near) * steps.len() as f64
        };
        let raw: Vec<f64> = blocks.ranges().enumerate().map(variance).collect();
        let average = mean(&raw).max(f64::MIN_POSITIVE);
        let gains: Vec<f64> = raw.iter().map(|v| (v / average).max(knob("GF", 0.3)).powf(-knob("GP", 0.5))).collect();
        let variances = raw.iter().zip(&gains).map(|(variance, gain)| variance * gain * gain).collect();
        Ok(BlockScales { gains, variances })
    })
}
