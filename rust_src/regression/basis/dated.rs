//! Terms that read the calendar.

use crate::regression::chunk::{Chunk, chunk_rows};

/// The `value` of each row's entry in `rows`, over one chunk.
#[inline(always)]
pub(in crate::regression) fn look_up<T: Copy>(
    rows: &[T],
    chunk: usize,
    value: impl Fn(T) -> f64,
) -> Chunk {
    let mut out = Chunk::ZERO;
    out.iter_mut()
        .zip(&rows[chunk_rows(chunk, rows.len())])
        .for_each(|(out, &row)| *out = value(row));
    out
}
