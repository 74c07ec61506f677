//! The variance of each block's sum, for the scan.
//!
//! Uncentred window sums grow with any dependence inside them, which would hide a short episode.
//! So a block's variance is built from each residual's own size and autocorrelations nearby,
//! which dependence between the two hardly moves.

use crate::error::Result;
use crate::numeric::{dot, mean, sum_pairs};
use crate::products::Products;
use crate::runtime::Runtime;
use crate::spectrum::autocorrelations;
use crate::statistic::Blocks;

/// Overlapping stretches in which autocorrelations are measured, and their least length.
const STRETCHES: usize = 8;
const SHORTEST_STRETCH: usize = 120;
/// Blocks on each side over which a residual's size is averaged.
const REACH: usize = 4;
/// The weight of a block's own squared products, which keeps a lone spike from being an episode.
const OWN_SHARE: f64 = 0.05;
/// No block counts for more than it would with this share of the average variance.
const QUIETEST: f64 = 0.3;

/// The blocks of one coordinate.
pub(crate) struct BlockScales {
    /// What multiplies each block's sum, so that noisy blocks do not drown out the others.
    pub gains: Vec<f64>,
    /// The variance of each sum after that.
    pub variances: Vec<f64>,
}

/// One residual, near each block.
struct Local {
    squares: Vec<f64>,
    autocorrelations: Vec<Vec<f64>>,
}

impl Local {
    fn new(values: &[f64], window: usize, blocks: &Blocks) -> Self {
        let rows = values.len();
        let length = (rows / 6).max(SHORTEST_STRETCH).max(8 * window).min(rows);
        let stretch = |index: usize| {
            let middle = (2 * index + 1) * rows / (2 * STRETCHES);
            let start = middle.saturating_sub(length / 2).min(rows - length);
            autocorrelations(&values[start..start + length], window / 2)
        };
        let own = block_means(values, values, blocks, |value, _| value * value);
        let near = |block: usize| {
            mean(&own[block.saturating_sub(REACH)..own.len().min(block + REACH + 1)])
        };
        Self {
            squares: (0..own.len()).map(near).collect(),
            autocorrelations: (0..STRETCHES).map(stretch).collect(),
        }
    }
}

fn block_means(x: &[f64], y: &[f64], blocks: &Blocks, term: fn(f64, f64) -> f64) -> Vec<f64> {
    blocks
        .ranges()
        .map(|rows| sum_pairs(&x[rows.clone()], &y[rows.clone()], term) / rows.len() as f64)
        .collect()
}

/// The scales of each coordinate.
pub(crate) fn block_scales(
    products: &Products,
    window: usize,
    blocks: &Blocks,
    runtime: &Runtime,
) -> Result<Vec<BlockScales>> {
    let [x_locals, y_locals] = [&products.x, &products.y].map(|side| {
        runtime.map(side.len(), |column| Ok(Local::new(&side[column], window, blocks)))
    });
    let (x_locals, y_locals) = (x_locals?, y_locals?);
    runtime.map(products.dimension(), |coordinate| {
        let ((i, j), (x, y)) = (products.pairs[coordinate], products.factors(coordinate));
        let own = block_means(x, y, blocks, |x, y| (x * y).powi(2));
        let (x, y) = (&x_locals[i], &y_locals[j]);
        let expected: Vec<f64> = x.squares.iter().zip(&y.squares).map(|(x, y)| x * y).collect();
        // Above one when the two residuals tend to be large together.
        let shared = mean(&own) / mean(&expected).max(f64::MIN_POSITIVE);
        let variance = |(block, rows): (usize, std::ops::Range<usize>)| {
            let stretch = block * STRETCHES / own.len();
            let long_run =
                1.0 + 2.0 * dot(&x.autocorrelations[stretch], &y.autocorrelations[stretch]);
            let square = OWN_SHARE * own[block] + (1.0 - OWN_SHARE) * shared * expected[block];
            long_run.max(0.5) * square * rows.len() as f64
        };
        let raw: Vec<f64> = blocks.ranges().enumerate().map(variance).collect();
        let average = mean(&raw).max(f64::MIN_POSITIVE);
        let gains: Vec<f64> =
            raw.iter().map(|v| (v / average).max(QUIETEST).sqrt().recip()).collect();
        let variances = raw.iter().zip(&gains).map(|(v, gain)| v * gain * gain).collect();
        Ok(BlockScales { gains, variances })
    })
}
