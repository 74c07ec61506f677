//! The steps of the Gaussian walk of step 7, scaled for single precision.

use crate::error::{Result, try_zeros};
use crate::inflation::Raise;
use crate::knob;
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
    pub fn new(
        products: &Products,
        window: usize,
        blocks: Option<&Blocks>,
        raises: &[Raise],
        runtime: &Runtime,
    ) -> Result<Self> {
        let (count, dimension) = (products.rows() - window + 1, products.dimension());
        let mut values: Vec<f32> = try_zeros((count + 1) * dimension)?;
        let (mut deviations, mut variances) = (Vec::new(), Vec::new());
        for coordinate in 0..dimension {
            runtime.checkpoint()?;
            let observed = products.coordinate(coordinate);
            let mut factors = window_sums(&observed, window);
            let (Raise { factor, addend }, variance) = (raises[coordinate], dot(&factors, &factors));
            let raise = if variance > 0.0 { (factor + addend / variance).min(1e12).sqrt() } else { 1.0 };
            factors.iter_mut().for_each(|factor| *factor *= raise);
            let block_variances = match blocks {
                Some(blocks) => smooth_block_variances(&mut factors, &observed[window - 1..], blocks),
                None => vec![dot(&factors, &factors)],
            };
            let deviation = sum(&block_variances).sqrt();
            let scale = if deviation > 0.0 { deviation.recip() } else { 0.0 };
            for (value, factor) in values[coordinate..].iter_mut().step_by(dimension).zip(factors) {
                *value = (factor * scale) as f32;
            }
            deviations.push(deviation);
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

/// Rescales `factors` so that each block's variance is averaged with its neighbours', and
/// returns those variances.
///
/// A block's own uncentred sums grow with any dependence inside it, which would hide a short
/// episode. A single block is left as it is.
fn smooth_block_variances(factors: &mut [f64], observed: &[f64], blocks: &Blocks) -> Vec<f64> {
    let own: Vec<f64> =
        blocks.ranges().map(|steps| dot(&factors[steps.clone()], &factors[steps])).collect();
    let energy: Vec<f64> = blocks.ranges().map(|steps| dot(&observed[steps.clone()], &observed[steps])).collect();
    let reach = knob("SR", 4.0) as usize;
    let keep = knob("SK", 0.0);
    let smooth = |(block, steps): (usize, std::ops::Range<usize>)| {
        if own[block] == 0.0 {
            return 0.0;
        }
        let near = block.saturating_sub(reach)..own.len().min(block + reach + 1);
        let share = energy[block] / sum(&energy[near.clone()]).max(f64::MIN_POSITIVE);
        let variance = sum(&own[near.clone()]) * ((1.0 - keep) / near.len() as f64 + keep * share);
        let scale = variance.sqrt() / own[block].sqrt();
        factors[steps].iter_mut().for_each(|factor| *factor *= scale);
        variance
    };
    blocks.ranges().enumerate().map(smooth).collect()
}
