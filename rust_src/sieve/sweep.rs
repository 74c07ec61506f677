//! Least squares by the sweep operator, which takes a column in or out in one quadratic step.

use fearless_simd::{Level, dispatch};

use super::gram::Gram;
use crate::autoregression::Autoregression;

/// A column is left out when less than this share of it is new to the model.
const COLLINEAR: f64 = 1e-9;
/// Products carry rounding errors of about this share of a column's size.
const ROUNDING: f64 = 1e-14;

/// A whitened [`Gram`] with some of its columns regressed out of the others.
pub(super) struct Swept {
    size: usize,
    matrix: Vec<f64>,
    tolerances: Vec<f64>,
    included: Vec<bool>,
    level: Level,
    scratch: Vec<f64>,
}

impl Swept {
    pub fn new(gram: &Gram, noise: Autoregression, level: Level) -> Self {
        let size = gram.size;
        let mut matrix = Vec::with_capacity(size * size);
        for a in 0..size {
            matrix.extend((0..size).map(|b| noise.whitened(gram.product(a, b))));
        }
        // A term can also be rounding noise throughout, like a sine sampled at its zeros.
        let least = 1e-18 * gram.unlagged(0, 0);
        let tolerance = |a: usize| match a == gram.target() {
            true => ROUNDING * gram.unlagged(a, a) + f64::MIN_POSITIVE,
            false => COLLINEAR * matrix[a * size + a] + 100.0 * ROUNDING * gram.unlagged(a, a) + least,
        };
        let tolerances = (0..size).map(tolerance).collect();
        Self { size, matrix, tolerances, included: vec![false; size], level, scratch: Vec::new() }
    }

    #[inline(always)]
    fn at(&self, a: usize, b: usize) -> f64 {
        self.matrix[a * self.size + b]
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
        let (size, pivot) = (self.size, self.at(column, column));
        if !self.can_move(column, pivot, included) {
            return;
        }
        // A column that is a big cancelling sum of others inherits all their rounding errors.
        let others = (0..size).filter(|&other| self.included[other]);
        let inherited: f64 = others.map(|b| self.at(column, b).powi(2) * self.tolerances[b]).sum();
        if included && pivot * COLLINEAR < 100.0 * ROUNDING * inherited {
            return;
        }
        self.included[column] = included;
        self.scratch.clear();
        self.scratch.extend_from_slice(&self.matrix[column * size..][..size]);
        let (pivot_row, matrix) = (&self.scratch, &mut self.matrix);
        dispatch!(self.level, _ => for (row, along) in matrix.chunks_exact_mut(size).zip(pivot_row) {
            let share = along / pivot;
            for (value, other) in row.iter_mut().zip(pivot_row) {
                *value -= share * other;
            }
        });
        let scale = if included { pivot.recip() } else { -pivot.recip() };
        for (other, along) in pivot_row.iter().enumerate() {
            matrix[column * size + other] = along * scale;
            matrix[other * size + column] = along * scale;
        }
        matrix[column * size + column] = -pivot.recip();
    }

    /// Calls `visit` with the residual after each of `columns` in turn would be taken in or out.
    pub fn preview(&mut self, columns: &[usize], entering: bool, mut visit: impl FnMut(f64)) {
        let (width, target) = (columns.len() + 1, self.size - 1);
        let mut block = std::mem::take(&mut self.scratch);
        block.clear();
        for &a in columns.iter().chain([&target]) {
            block.extend(columns.iter().chain([&target]).map(|&b| self.at(a, b)));
        }
        for (index, &column) in columns.iter().enumerate() {
            let (pivot_row, later) = block[index * width..].split_at_mut(width);
            if self.can_move(column, pivot_row[index], entering) {
                for (below, row) in (index + 1..).zip(later.chunks_exact_mut(width)) {
                    let share = pivot_row[below] / pivot_row[index];
                    row[below..].iter_mut().zip(&pivot_row[below..]).for_each(|(v, p)| *v -= share * p);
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
