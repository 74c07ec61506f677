//! Steps 3 and 6: products of residuals and their rolling window sums.

use crate::columns::binary_unit;
use crate::error::{Error, Result};
use crate::numeric::largest_magnitude;

/// The residual products R, formed one coordinate at a time so that they are never all in memory.
pub(crate) struct Products {
    pub x: Vec<Vec<f64>>,
    pub y: Vec<Vec<f64>>,
    /// The column of X and of Y behind each coordinate.
    pub pairs: Vec<(usize, usize)>,
    /// What multiplies a product back into the caller's units.
    pub unit: f64,
}

impl Products {
    /// Takes non-empty lists of equally long columns, and pairs that index them.
    pub fn new(
        mut x: Vec<Vec<f64>>,
        mut y: Vec<Vec<f64>>,
        pairs: Vec<(usize, usize)>,
    ) -> Result<Self> {
        let unit = bring_near_one(&mut x) * bring_near_one(&mut y);
        if !(1e-280..1e280).contains(&unit) {
            return Err(Error::OutOfRange);
        }
        Ok(Self { x, y, pairs, unit })
    }

    pub fn rows(&self) -> usize {
        self.x[0].len()
    }

    pub fn dimension(&self) -> usize {
        self.pairs.len()
    }

    pub fn factors(&self, coordinate: usize) -> (&[f64], &[f64]) {
        let (x, y) = self.pairs[coordinate];
        (&self.x[x], &self.y[y])
    }

    pub fn coordinate(&self, coordinate: usize) -> Vec<f64> {
        let (x, y) = self.factors(coordinate);
        x.iter().zip(y).map(|(x, y)| x * y).collect()
    }
}

/// Every column of X with every column of Y, the column of Y changing fastest.
pub(crate) fn all_pairs(x_columns: usize, y_columns: usize) -> Vec<(usize, usize)> {
    (0..x_columns).flat_map(|x| (0..y_columns).map(move |y| (x, y))).collect()
}

fn bring_near_one(columns: &mut [Vec<f64>]) -> f64 {
    let unit = binary_unit(columns.iter().map(|c| largest_magnitude(c)).fold(0.0, f64::max));
    let inverse = unit.recip();
    columns.iter_mut().flatten().for_each(|value| *value *= inverse);
    unit
}

/// The sums of each `window` consecutive values, over √`window`: the factors w of step 6.
///
/// Each is the end of one block plus the start of the next. Nothing is subtracted, so a huge
/// value leaves no trace in the windows after it.
pub(crate) fn window_sums(values: &[f64], window: usize) -> Vec<f64> {
    let mut sums = values.to_vec();
    for block in sums.chunks_mut(window) {
        let mut suffix = 0.0;
        for value in block.iter_mut().rev() {
            suffix += *value;
            *value = suffix;
        }
    }
    sums.truncate(values.len() - window + 1);
    let scale = (window as f64).sqrt().recip();
    for (index, block) in sums.chunks_mut(window).enumerate() {
        let mut prefix = 0.0;
        block[0] *= scale;
        for (sum, value) in block[1..].iter_mut().zip(&values[(index + 1) * window..]) {
            prefix += value;
            *sum = (*sum + prefix) * scale;
        }
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn window_sums_match_direct_sums_after_a_huge_value() {
        let mut values: Vec<f64> = (0..23).map(|i| f64::from(i * i % 7) - 2.5).collect();
        values[3] = 1e30;
        for window in 1..=values.len() {
            let sums = window_sums(&values, window);
            assert_eq!(sums.len(), values.len() - window + 1);
            for (sum, direct) in sums.iter().zip(values.windows(window)) {
                let direct = direct.iter().sum::<f64>() / (window as f64).sqrt();
                assert!((sum - direct).abs() <= 1e-14 * direct.abs().max(1.0));
            }
        }
    }
}
