//! Least squares by the sweep operator, which takes a column in or out in one quadratic step.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

/// A column is left out when less than this share of it is new to the model.
const COLLINEAR: f64 = 1e-9;
/// Products carry rounding errors of about this share of a column's size.
const ROUNDING: f64 = 1e-14;

/// The products of some columns, with part of them regressed out of the others. The last column
/// is the target.
pub(crate) struct Swept {
    size: usize,
    /// The length of a row of `matrix`, padded to whole vectors.
    stride: usize,
    matrix: Vec<f64>,
    tolerances: Vec<f64>,
    included: Vec<bool>,
    level: Level,
    scratch: Vec<f64>,
}

impl Swept {
    /// A column whose square is below `least` is rounding noise, like a sine sampled at its zeros.
    pub fn new(
        size: usize,
        product: impl Fn(usize, usize) -> f64,
        least: f64,
        level: Level,
    ) -> Self {
        let stride = size.next_multiple_of(8);
        let mut matrix = vec![0.0; size * stride];
        for a in 0..size {
            for b in 0..=a {
                let product = product(a, b);
                (matrix[a * stride + b], matrix[b * stride + a]) = (product, product);
            }
        }
        let tolerance = |a: usize| match a == size - 1 {
            true => ROUNDING * product(a, a) + f64::MIN_POSITIVE,
            false => COLLINEAR * product(a, a) + least,
        };
        let tolerances = (0..size).map(tolerance).collect();
        Self {
            size,
            stride,
            matrix,
            tolerances,
            included: vec![false; size],
            level,
            scratch: Vec::new(),
        }
    }

    #[inline(always)]
    fn at(&self, a: usize, b: usize) -> f64 {
        self.matrix[a * self.stride + b]
    }

    /// The residual sum of squares of the target.
    pub fn residual(&self) -> f64 {
        self.at(self.size - 1, self.size - 1).max(self.tolerances[self.size - 1])
    }

    /// Whether `column`, with this pivot, can be taken in (or out, if not `entering`).
    fn can_move(&self, column: usize, pivot: f64, entering: bool) -> bool {
        match (self.included[column], entering) {
            (false, true) => pivot > self.tolerances[column],
            (true, false) => pivot < 0.0,
            _ => false,
        }
    }

    /// Takes `column` in or out. A collinear column stays out.
    pub fn set(&mut self, column: usize, included: bool) {
        let (size, stride, pivot) = (self.size, self.stride, self.at(column, column));
        if !self.can_move(column, pivot, included) {
            return;
        }
        // A column that is a big cancelling sum of others inherits all their rounding errors.
        let inherited = || {
            let others =
                self.matrix[column * stride..].iter().zip(&self.tolerances).zip(&self.included);
            others
                .map(|((share, tolerance), &used)| f64::from(used) * share * share * tolerance)
                .sum::<f64>()
        };
        if included && pivot * COLLINEAR < 100.0 * ROUNDING * inherited() {
            return;
        }
        self.included[column] = included;
        self.scratch.clear();
        self.scratch.extend_from_slice(&self.matrix[column * stride..][..stride]);
        let (pivot_row, matrix, inverse) = (&self.scratch, &mut self.matrix, pivot.recip());
        dispatch!(self.level, simd => for (row, along) in matrix.chunks_exact_mut(stride).zip(pivot_row) {
            for (values, others) in row.as_chunks_mut::<8>().0.iter_mut().zip(pivot_row.as_chunks::<8>().0) {
                let change = f64x8::load_array_ref(simd, others) * (along * inverse);
                (f64x8::load_array_ref(simd, values) - change).store_array(values);
            }
        });
        let scale = if included { pivot.recip() } else { -pivot.recip() };
        for (other, along) in pivot_row[..size].iter().enumerate() {
            matrix[column * stride + other] = along * scale;
            matrix[other * stride + column] = along * scale;
        }
        matrix[column * stride + column] = -pivot.recip();
    }

    /// Calls `visit` with the residual after each of `columns` in turn would be taken in or out.
    pub fn preview(&mut self, columns: &[usize], entering: bool, mut visit: impl FnMut(f64)) {
        if columns.is_empty() {
            return;
        }
        let (width, target) = (columns.len() + 1, self.size - 1);
        let mut block = std::mem::take(&mut self.scratch);
        block.clear();
        block.resize(width * width, self.at(target, target));
        for (index, (&a, row)) in columns.iter().zip(block.chunks_exact_mut(width)).enumerate() {
            let source = &self.matrix[a * self.stride..][..self.size];
            row[index..]
                .iter_mut()
                .zip(&columns[index..])
                .for_each(|(value, &b)| *value = source[b]);
            row[width - 1] = source[target];
        }
        for (index, &column) in columns.iter().enumerate() {
            let (pivot_row, later) = block[index * width..].split_at_mut(width);
            if self.can_move(column, pivot_row[index], entering) {
                for (below, row) in (index + 1..).zip(later.chunks_exact_mut(width)) {
                    let share = pivot_row[below] / pivot_row[index];
                    row[below..]
                        .iter_mut()
                        .zip(&pivot_row[below..])
                        .for_each(|(v, p)| *v -= share * p);
                }
            }
            visit(block[width * width - 1].max(self.tolerances[target]));
        }
        self.scratch = block;
    }

    /// The coefficient of each column but the target; zero for those left out.
    pub fn coefficients(&self) -> Vec<f64> {
        let coefficient = |a| if self.included[a] { self.at(a, self.size - 1) } else { 0.0 };
        (0..self.size - 1).map(coefficient).collect()
    }

    /// The number of columns taken in.
    pub fn rank(&self) -> usize {
        self.included.iter().filter(|&&included| included).count()
    }

    /// An entry of the inverse of the included columns' products; zero for other columns.
    pub fn inverse(&self, a: usize, b: usize) -> f64 {
        if self.included[a] && self.included[b] { -self.at(a, b) } else { 0.0 }
    }
}
