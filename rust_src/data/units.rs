//! Standard units, in which nothing depends on how a column was measured.

use crate::math::spectrum;
use crate::math::sums::{binary_unit, largest_magnitude, mean, root_mean_square};

/// The shift, scale and sign that take a column to mean 0, variance 1 and a fixed orientation.
///
/// Everything computed from such values is free of the column's units and sign.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "python", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Units {
    binary: f64,
    centre: f64,
    /// What rounding took from `centre`.
    #[cfg_attr(feature = "python", serde(default))]
    remainder: f64,
    spread: f64,
    /// The relative precision that the values were stored with.
    precision: f64,
}

impl Units {
    /// Rewrites `values` in standard units; `None` when they are constant up to rounding.
    pub fn standardize(values: &mut [f64]) -> Option<Self> {
        let binary = binary_unit(largest_magnitude(values));
        let single = values.iter().all(|&value| f64::from(value as f32) == value)
            && values.iter().any(|value| (value * 256.0).fract() != 0.0);
        let precision = if single { f32::EPSILON.into() } else { f64::EPSILON };
        let (first, rows) = (values.first()? / binary, values.len() as f64);
        // Taking out the first value is exact for nearby values, so a large offset costs nothing.
        let shift = values.iter().map(|value| value / binary - first).sum::<f64>() / rows;
        let centre = first + shift;
        // The same steps as `to_standard`, so that a category gets the same bits in new rows.
        values.iter_mut().for_each(|value| *value = *value / binary - centre);
        let remainder = mean(values);
        values.iter_mut().for_each(|value| *value -= remainder);
        let deviation = root_mean_square(values);
        if deviation <= 8.0 * f64::EPSILON {
            return None;
        }
        // The first value clearly off the mean sets the sign; real data will not tie with 0.327.
        let clear = values.iter().find(|value| value.abs() > 0.327 * deviation)?;
        let spread = deviation.copysign(*clear);
        values.iter_mut().for_each(|value| *value /= spread);
        Some(Self { binary, centre, remainder, spread, precision })
    }

    pub fn to_standard(self, value: f64) -> f64 {
        (value / self.binary - self.centre - self.remainder) / self.spread
    }

    pub fn to_original(self, standard: f64) -> f64 {
        (standard * self.spread + self.remainder + self.centre) * self.binary
    }

    /// A difference in standard units, in the column's own.
    pub fn original_difference(self, standard: f64) -> f64 {
        standard * self.spread * self.binary
    }

    /// The size of the column's rounding errors, in standard units.
    pub fn rounding(self) -> f64 {
        self.precision / self.spread.abs()
    }

    /// 1 if standard units kept the column's direction, and -1 if they reversed it.
    pub fn orientation(self) -> f64 {
        self.spread.signum()
    }
}

/// Autocorrelations at the lags 1 to `lags`, in any units; all zero for a constant series.
pub(crate) fn autocorrelations(values: &[f64], lags: usize) -> Vec<f64> {
    let mut standard = values.to_vec();
    match Units::standardize(&mut standard) {
        Some(_) => spectrum::autocorrelations(&standard, lags),
        None => vec![0.0; lags],
    }
}
