//! The steps of the Gaussian walk of step 7, scaled for single precision.

use crate::block_scale::BlockScales;
use crate::error::{Result, try_zeros};
use crate::inflation::Raise;
use crate::numeric::{dot, largest_magnitude, sum};
use crate::products::{Products, window_sums};
use crate::runtime::Runtime;
use crate::statistic::Blocks;

/// Smaller steps cannot move a sum of variance one, and their squares would be slow subnormals.
const NEGLIGIBLE: f64 = 1e-15;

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
        for coordinate in 0..dimension {
            runtime.checkpoint()?;
            let mut factors = window_sums(&products.coordinate(coordinate), window);
            let mut block_variances = match scan {
                Some((blocks, scales)) => {
                    match_variances(&mut factors, blocks, &scales[coordinate].variances);
                    scales[coordinate].variances.clone()
                }
                None => vec![dot(&factors, &factors)],
            };
            let (Raise { factor, addend }, variance) = (raises[coordinate], sum(&block_variances));
            let raise = if variance > 0.0 { (factor + addend / variance).min(1e12) } else { 1.0 };
            block_variances.iter_mut().for_each(|variance| *variance *= raise);
            let scale = if variance > 0.0 { variance.sqrt().recip() } else { 0.0 };
            for (value, factor) in values[coordinate..].iter_mut().step_by(dimension).zip(factors) {
                *value = (factor * scale) as f32;
            }
            deviations.push((raise * variance).sqrt());
            variances.push(block_variances);
        }
        let largest = largest_magnitude(&deviations).max(f64::MIN_POSITIVE.sqrt());
        for row in values.chunks_exact_mut(dimension) {
            for (value, deviation) in row.iter_mut().zip(&deviations) {
                let scaled = f64::from(*value) * (deviation / largest);
                *value = if scaled.abs() < NEGLIGIBLE { 0.0 } else { scaled as f32 };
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
