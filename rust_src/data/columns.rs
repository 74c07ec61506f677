//! Checked input, held column by column.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, ShapeBuilder};

use super::spikes::wild_row;
use crate::error::{Error, Input, Result};
use crate::limits::check_memory;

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
    check_memory(rows, values.ncols())?;
    let copy = |column| {
        let mut copy = vec![0.0; rows];
        values.column(column).assign_to(&mut copy[..]);
        match copy.iter().position(|value| !value.is_finite()) {
            Some(row) => Err(Error::NotFinite { input, row, column, value: copy[row] }),
            None => Ok(copy),
        }
    };
    (0..values.ncols()).map(copy).collect()
}

/// As [`checked_columns`], for the caller's own series, which must also hold no wild value.
pub(crate) fn checked_series(
    values: ArrayView2<'_, f64>,
    input: Input,
    rows: usize,
) -> Result<Vec<Vec<f64>>> {
    let columns = checked_columns(values, input, rows)?;
    for (column, values) in columns.iter().enumerate() {
        if let Some(row) = wild_row(values) {
            return Err(Error::Wild { input, row, column, value: values[row] });
        }
    }
    Ok(columns)
}

/// Copies one column, which must have `rows` rows and be finite.
pub(crate) fn checked_column(
    values: ArrayView1<'_, f64>,
    input: Input,
    rows: usize,
) -> Result<Vec<f64>> {
    Ok(checked_columns(values.insert_axis(Axis(1)), input, rows)?.remove(0))
}

/// Some `rows` of `columns`, side by side.
pub(crate) fn matrix(columns: &[Vec<f64>], rows: Range<usize>) -> Array2<f64> {
    let shape = (rows.len(), columns.len()).f();
    Array2::from_shape_fn(shape, |(row, column)| columns[column][rows.start + row])
}
