//! The steps of the Gaussian walk of step 7, scaled for single precision.

use crate::error::{Result, try_zeros};
use crate::math::sums::{dot, largest_magnitude, sum};
use crate::runtime::Runtime;

/// Smaller steps cannot move a sum of variance one, and their squares would be slow subnormals.
const NEGLIGIBLE: f32 = 1e-15;
/// Coordinates prepared side by side.
const BATCH: usize = 16;

/// One coordinate of the factors w of step 6.
pub(crate) struct Factors {
    pub values: Vec<f64>,
    /// The sums of their squares over each block, or over all steps.
    pub variances: Vec<f64>,
}

impl Factors {
    pub fn new(values: Vec<f64>) -> Self {
        Self { variances: vec![dot(&values, &values)], values }
    }
}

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
    /// `factors` gives the `count` factors of a coordinate, and what multiplies their variance.
    pub fn new(
        count: usize,
        dimension: usize,
        factors: impl Fn(usize) -> (Factors, f64) + Sync,
        runtime: &Runtime,
    ) -> Result<Self> {
        let mut values: Vec<f32> = try_zeros((count + 1) * dimension)?;
        let (mut deviations, mut variances) = (Vec::new(), Vec::new());
        for first in (0..dimension).step_by(BATCH) {
            let batch = runtime.map(BATCH.min(dimension - first), |offset| {
                let (factors, raise) = factors(first + offset);
                Ok(unit_steps(factors, raise))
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

    /// Other rows, for a walk with the same end.
    pub(super) fn with_values(&self, mut values: Vec<f32>) -> Self {
        values.resize(values.len() + self.dimension, 0.0);
        Self { values, variances: self.variances.clone(), ..*self }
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
fn unit_steps(factors: Factors, raise: f64) -> (Vec<f32>, Vec<f64>) {
    let Factors { values: factors, mut variances } = factors;
    let variance = sum(&variances);
    if variance <= 0.0 {
        return (vec![0.0; factors.len()], variances);
    }
    variances.iter_mut().for_each(|variance| *variance *= raise);
    let scale = variance.sqrt().recip();
    (factors.iter().map(|factor| (factor * scale) as f32).collect(), variances)
}
