//! Rows in fixed-size chunks.
//!
//! Terms are never stored. They are computed a chunk at a time, in the cache, whenever they are
//! needed, so memory does not grow with their number.

use std::ops::{Deref, DerefMut, Range};

use fearless_simd::{Simd, f64x8, prelude::*};

pub(super) const WIDTH: usize = 256;

pub(super) type Values = [f64; WIDTH];

/// One column over one chunk of rows, aligned for vector loads.
#[derive(Clone)]
#[repr(align(64))]
pub(super) struct Chunk(pub Values);

impl Chunk {
    pub const ZERO: Self = Self([0.0; WIDTH]);

    /// Sets every value from its position.
    #[inline(always)]
    pub fn set(&mut self, value: impl Fn(usize) -> f64) {
        for (row, slot) in self.0.iter_mut().enumerate() {
            *slot = value(row);
        }
    }

    #[inline(always)]
    pub fn multiply(&mut self, factors: &Values) {
        self.0.iter_mut().zip(factors).for_each(|(value, factor)| *value *= factor);
    }

    #[inline(always)]
    pub fn add_multiple(&mut self, times: f64, values: &Values) {
        self.0.iter_mut().zip(values).for_each(|(total, value)| *total += times * value);
    }
}

impl Deref for Chunk {
    type Target = Values;

    #[inline(always)]
    fn deref(&self) -> &Values {
        &self.0
    }
}

impl DerefMut for Chunk {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Values {
        &mut self.0
    }
}

/// The number of chunks that hold `rows` rows.
pub(super) fn chunk_count(rows: usize) -> usize {
    rows.div_ceil(WIDTH)
}

/// The rows of `chunk`.
pub(super) fn chunk_rows(chunk: usize, rows: usize) -> Range<usize> {
    chunk * WIDTH..rows.min((chunk + 1) * WIDTH)
}

/// A whole column, with zeros after it so that every chunk is full. It derefs to the rows.
#[derive(Clone)]
pub(super) struct Padded {
    values: Vec<f64>,
    rows: usize,
}

impl Padded {
    pub fn new(values: impl ExactSizeIterator<Item = f64>) -> Self {
        let rows = values.len();
        let length = chunk_count(rows) * WIDTH;
        let mut padded = Vec::with_capacity(length);
        padded.extend(values);
        padded.resize(length, 0.0);
        Self { values: padded, rows }
    }

    pub fn times(&self, factors: &[f64]) -> Self {
        Self::new(self.iter().zip(factors).map(|(value, factor)| value * factor))
    }

    #[inline(always)]
    pub fn chunk(&self, chunk: usize) -> &Values {
        self.values[chunk * WIDTH..].first_chunk().expect("the padding fills the last chunk")
    }
}

impl Deref for Padded {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.values[..self.rows]
    }
}

/// The dot product of each of `left` with each of `right`, loading every value once.
#[inline(always)]
pub(super) fn dots<S: Simd, const L: usize, const R: usize>(
    simd: S,
    left: [&Values; L],
    right: [&Values; R],
) -> [[f64; R]; L] {
    let mut sums = [[f64x8::splat(simd, 0.0); R]; L];
    for start in (0..WIDTH / 8).map(|step| 8 * step) {
        for (sums, left) in sums.iter_mut().zip(left) {
            let left = f64x8::from_slice(simd, &left[start..start + 8]);
            for (sum, right) in sums.iter_mut().zip(right) {
                *sum = left.mul_add(f64x8::from_slice(simd, &right[start..start + 8]), *sum);
            }
        }
    }
    let mut totals = [[0.0; R]; L];
    for (total, sum) in totals.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
        *total = sum.reduce_sum();
    }
    totals
}
