//! Checked input, held column by column.

use ndarray::ArrayView2;

use crate::error::{Error, Input, Result, try_zeros};
use crate::numeric::{largest_magnitude, mean, root_mean_square};

/// Copies the columns of `values`, which must have `rows` rows and be finite.
pub(crate) fn checked_columns(
    values: ArrayView2<'_, f64>,
    input: Input,
    rows: usize,
) -> Result<Vec<Vec<f64>>> {
    if values.nrows() != rows {
        return Err(Error::LengthMismatch { input, rows: values.nrows(), expected: rows });
    }
    if values.ncols() == 0 && input != Input::Z {
        return Err(Error::NoColumns { input });
    }
    let copy = |column| {
        let mut copy: Vec<f64> = try_zeros(rows)?;
        values.column(column).assign_to(&mut copy[..]);
        match copy.iter().position(|value| !value.is_finite()) {
            Some(row) => Err(Error::NotFinite { input, row, column, value: copy[row] }),
            None => Ok(copy),
        }
    };
    (0..values.ncols()).map(copy).collect()
}

/// A power of two near `magnitude`: dividing by it is exact and brings values near one.
pub(crate) fn binary_unit(magnitude: f64) -> f64 {
    if magnitude > 0.0 { libm::scalbn(1.0, libm::ilogb(magnitude).max(-1022)) } else { 1.0 }
}

/// The shift, scale and sign that take a column to mean 0, variance 1 and a fixed orientation.
///
/// Everything computed from such values is free of the column's units and sign.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "python", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Units {
    binary: f64,
    centre: f64,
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
        let first = values.first()? / binary;
        // Taking out the first value is exact for nearby values, so a large offset costs nothing.
        values.iter_mut().for_each(|value| *value = *value / binary - first);
        let shift = mean(values);
        values.iter_mut().for_each(|value| *value -= shift);
        let deviation = root_mean_square(values);
        if deviation <= 8.0 * f64::EPSILON {
            return None;
        }
        // The first value clearly off the mean sets the sign; real data will not tie with 0.327.
        let clear = values.iter().find(|value| value.abs() > 0.327 * deviation)?;
        let spread = deviation.copysign(*clear);
        values.iter_mut().for_each(|value| *value /= spread);
        Some(Self { binary, centre: first + shift, spread, precision })
    }

    #[cfg(feature = "python")]
    pub fn to_standard(self, value: f64) -> f64 {
        (value / self.binary - self.centre) / self.spread
    }

    pub fn to_original(self, standard: f64) -> f64 {
        (standard * self.spread + self.centre) * self.binary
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
