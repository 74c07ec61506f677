//! The scan: the largest weighted sum over any run of blocks, and the episodes that it dates.
//!
//! Uncentred window sums grow with any dependence inside them, which would hide a short episode.
//! So a block's variance is built from each residual's own size and autocorrelations nearby,
//! which dependence between the two hardly moves.

use std::ops::Range;

use super::{Observed, Sums};
use crate::data::autocorrelations;
use crate::error::Result;
use crate::inference::blocks::Blocks;
use crate::inference::bootstrap::Factors;
use crate::inference::calibration::Calibration;
use crate::inference::moments::Moments;
use crate::inference::outcome::Episode;
use crate::inference::spread::Spread;
use crate::math::sums::{dot, mean, sum};
use crate::runtime::Runtime;

const BLOCKS: usize = 32;
/// A run's weight falls as its length to this power. Near ½ all lengths get an equal say; blocks
/// of few rows could show little, so they lower the power in favour of long runs.
const EXPONENT: f64 = 0.51;
/// Blocks added to every length, which damps the shortest and least Gaussian runs.
const OFFSET: f64 = 1.5;
/// Overlapping stretches in which autocorrelations are measured, and their least length.
const STRETCHES: usize = 8;
const SHORTEST_STRETCH: usize = 120;
/// Blocks on each side over which a residual's size is averaged.
const REACH: usize = 4;
/// The weight of a block's own squared products, which keeps a lone spike from being an episode.
const OWN_SHARE: f64 = 0.05;
/// No block counts for more than it would with this share of the average variance.
const QUIETEST: f64 = 0.3;

pub(super) struct Scan<'a> {
    moments: &'a Moments,
    blocks: Blocks,
    scales: Vec<BlockScales>,
}

impl<'a> Scan<'a> {
    pub fn new(moments: &'a Moments, spreads: &[Spread], runtime: &Runtime) -> Result<Self> {
        let blocks = blocks(moments.rows());
        Ok(Self { moments, scales: block_scales(moments, spreads, &blocks, runtime)?, blocks })
    }
}

impl Sums for Scan<'_> {
    /// No variance comes from window sums, so no row is skipped.
    fn steps(&self) -> usize {
        self.moments.rows()
    }

    fn products(&self, coordinate: usize) -> Vec<f64> {
        self.moments.products(&self.moments.coordinates[coordinate])
    }

    fn variance(&self, coordinate: usize) -> f64 {
        sum(&self.scales[coordinate].variances)
    }

    fn blocks(&self) -> Option<&Blocks> {
        Some(&self.blocks)
    }

    fn gain(&self, coordinate: usize, block: usize) -> f64 {
        self.scales[coordinate].gains[block]
    }

    fn factors(&self, coordinate: usize) -> Factors {
        let (mut values, variances) =
            (self.products(coordinate), &self.scales[coordinate].variances);
        match_variances(&mut values, &self.blocks, variances);
        Factors { values, variances: variances.clone() }
    }

    fn episodes(&self, observed: &Observed, calibration: &Calibration) -> Vec<Episode> {
        episodes(&self.blocks, observed, calibration, |k| self.moments.coordinates[k].pair)
    }
}

pub(super) fn blocks(steps: usize) -> Blocks {
    let count = BLOCKS.min(steps);
    let rows_in_block = steps as f64 / count as f64;
    let exponent = EXPONENT * rows_in_block / (rows_in_block + 2.0);
    let weight =
        |length: usize| libm::pow((count as f64 + OFFSET) / (length as f64 + OFFSET), exponent);
    Blocks::new(steps, (1..=count).map(weight).collect())
}

/// The significant runs of blocks, strongest first, without any that overlaps a stronger one.
pub(super) fn episodes(
    blocks: &Blocks,
    observed: &Observed,
    calibration: &Calibration,
    pair_of: impl Fn(usize) -> usize,
) -> Vec<Episode> {
    let mut runs: Vec<_> = blocks.runs().zip(&observed.by_run).zip(&observed.leaders).collect();
    runs.sort_by(|((_, a), _), ((_, b), _)| b.total_cmp(a));
    let overlap = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
    let mut episodes: Vec<Episode> = Vec::new();
    for (((run, _), statistic), &(leader, sum)) in runs {
        let rows = blocks.edges[run.start]..blocks.edges[run.end];
        if episodes.iter().any(|stronger| overlap(&stronger.rows, &rows)) {
            continue;
        }
        let (statistic, pair) = (statistic * calibration.unit, pair_of(leader));
        let pvalue = calibration.pvalue(statistic);
        if pvalue > calibration.alpha {
            break;
        }
        episodes.push(Episode { rows, pair, positive: sum > 0.0, statistic, pvalue });
    }
    episodes
}

/// Rescales `factors` so that their squares add up to `variances` over each block.
pub(super) fn match_variances(factors: &mut [f64], blocks: &Blocks, variances: &[f64]) {
    for (steps, variance) in blocks.ranges().zip(variances) {
        let block = &mut factors[steps];
        if dot(block, block) < f64::MIN_POSITIVE {
            block.fill(1.0);
        }
        let scale = variance.sqrt() / dot(block, block).sqrt();
        block.iter_mut().for_each(|factor| *factor *= scale);
    }
}

/// The blocks of one coordinate.
struct BlockScales {
    /// What multiplies each block's sum, so that noisy blocks do not drown out the others.
    gains: Vec<f64>,
    /// The variance of each sum after that.
    variances: Vec<f64>,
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
        let own = block_squares(values, blocks);
        let near = |block: usize| {
            mean(&own[block.saturating_sub(REACH)..own.len().min(block + REACH + 1)])
        };
        Self {
            squares: (0..own.len()).map(near).collect(),
            autocorrelations: (0..STRETCHES).map(stretch).collect(),
        }
    }
}

/// The mean square in each block.
fn block_squares(values: &[f64], blocks: &Blocks) -> Vec<f64> {
    blocks
        .ranges()
        .map(|rows| dot(&values[rows.clone()], &values[rows.clone()]) / rows.len() as f64)
        .collect()
}

/// The scales of each coordinate.
fn block_scales(
    moments: &Moments,
    spreads: &[Spread],
    blocks: &Blocks,
    runtime: &Runtime,
) -> Result<Vec<BlockScales>> {
    let mut windows = vec![0; moments.series.len()];
    for (coordinate, spread) in moments.coordinates.iter().zip(spreads) {
        coordinate
            .series
            .iter()
            .for_each(|&series| windows[series] = spread.window.max(windows[series]));
    }
    let locals = runtime.map(windows.len(), |series| {
        Ok(Local::new(&moments.series[series], windows[series], blocks))
    })?;
    runtime.map(moments.dimension(), |coordinate| {
        let coordinate = &moments.coordinates[coordinate];
        let own = block_squares(&moments.products(coordinate), blocks);
        let [x, y] = coordinate.series.map(|series| &locals[series]);
        let expected: Vec<f64> = x.squares.iter().zip(&y.squares).map(|(x, y)| x * y).collect();
        // Above one when the two residuals tend to be large together.
        let shared = mean(&own) / mean(&expected).max(f64::MIN_POSITIVE);
        let variance = |(block, rows): (usize, Range<usize>)| {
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
