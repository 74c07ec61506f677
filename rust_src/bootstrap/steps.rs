//! The steps of the Gaussian walk of step 7, scaled for single precision.

use crate::block_scale::BlockScales;
use crate::error::{Result, try_zeros};
use crate::inflation::Raise;
use crate::numeric::{dot, largest_magnitude, sum};
use crate::products::{Products, window_sums};
use crate::runtime::Runtime;
use crate::statistic::Blocks;

/// Smaller steps cannot move a sum of variance one, and their squares would be slow subnormals.
const NEGLIGIBLE: f32 = 1e-15;
/// Coordinates prepared side by side.
const BATCH: usize = 16;

/// The factors w of step 6 over √(number of steps), one row a step.
pub(crate) struct Steps {
    /// Row-major, with one extra row of zeros so that rows can always be taken in twos.
    values: Vec<f32>,
    pub dimension: usize,
    /// What multiplies a walk back into the units of the products.
    pub unit: f64,
    /// For each coordinate, the variance of its sum over each block (or over all steps).
    pub variances: Vec<Vec<f64>>,
}

impl Steps {
    /// A `scan` sets the variance of each coordinate over each of its blocks.
    pub fn new(
        products: &Products,
        window: usize,
        scan: Option<(&Blocks, &[BlockScales])>,
        raises: &[Raise],
        runtime: &Runtime,
    ) -> Result<Self> {
        let (count, dimension) = (products.rows() - window + 1, products.dimension());
        let mut values: Vec<f32> = try_zeros((count + 1) * dimension)?;
        let (mut deviations, mut variances) = (Vec::new(), Vec::new());
        for first in (0..dimension).step_by(BATCH) {
            let batch = runtime.map(BATCH.min(dimension - first), |offset| {
                let scales = scan.map(|(blocks, scales)| (blocks, &scales[first + offset]));
                let products = products.coordinate(first + offset);
                Ok(unit_steps(window_sums(&products, window), scales, raises[first + offset]))
            })?;
            for (coordinate, (steps, block_variances)) in (first..).zip(batch) {
                let column = values[coordinate..].iter_mut().step_by(dimension);
                column.zip(steps).for_each(|(value, step)| *value = step);
                deviations.push(sum(&block_variances).sqrt());
                variances.push(block_variances);
            }
        }
        let largest = largest_magnitude(&deviations).max(f64::MIN_POSITIVE.sqrt());
        let shares: Vec<f32> =
            deviations.iter().map(|deviation| (deviation / largest) as f32).collect();
        for row in values.chunks_exact_mut(dimension) {
            for (value, share) in row.iter_mut().zip(&shares) {
                let scaled = *value * share;
                *value = if scaled.abs() < NEGLIGIBLE { 0.0 } else { scaled };
            }
        }
        variances.iter_mut().flatten().for_each(|variance| *variance /= largest * largest);
        Ok(Self { values, dimension, unit: largest * (count as f64).sqrt().recip(), variances })
    }

    pub fn count(&self) -> usize {
        self.values.len() / self.dimension - 1
    }

    /// Every row, the closing zeros included.
    pub fn values(&self) -> &[f32] {
        &self.values
    }
}

/// One coordinate's steps, scaled to a total variance of one, and its true variance by block.
fn unit_steps(
    mut factors: Vec<f64>,
    scan: Option<(&Blocks, &BlockScales)>,
    raise: Raise,
) -> (Vec<f32>, Vec<f64>) {
    let mut variances = match scan {
        Some((blocks, scales)) => {
            match_variances(&mut factors, blocks, &scales.variances);
            scales.variances.clone()
        }
        None => vec![dot(&factors, &factors)],
    };
    let variance = sum(&variances);
    if variance <= 0.0 {
        return (vec![0.0; factors.len()], variances);
    }
    let raise = (raise.factor + raise.addend / variance).min(1e12);
    variances.iter_mut().for_each(|variance| *variance *= raise);
    let scale = variance.sqrt().recip();
    (factors.iter().map(|factor| (factor * scale) as f32).collect(), variances)
}

/// Rescales `factors` so that their squares add up to `variances` over each block.
fn match_variances(factors: &mut [f64], blocks: &Blocks, variances: &[f64]) {
    for (steps, variance) in blocks.ranges().zip(variances) {
        let block = &mut factors[steps];
        if dot(block, block) < f64::MIN_POSITIVE {
            block.fill(1.0);
        }
        let scale = variance.sqrt() / dot(block, block).sqrt();
        block.iter_mut().for_each(|factor| *factor *= scale);
    }
}
