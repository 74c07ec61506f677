//! Products between weighted columns at lags 0, 1 and 2.
//!
//! With them, any subset of the columns can be fitted under any AR(2) noise without another look
//! at the rows.

use fearless_simd::{Level, dispatch};

use super::chunk::{Chunk, Padded, dots, locate};
use super::design::Design;
use super::noise::{Autoregression, LaggedProduct};
use super::terms::{Terms, fill_all, total_count};
use crate::error::Result;
use crate::math::sweep::Swept;
use crate::runtime::Runtime;

/// The target is the last column.
#[derive(Default)]
pub(super) struct Gram {
    pub size: usize,
    lags: Vec<[f64; 3]>,
    /// Each column on the first, second, last and second-last row.
    ends: Vec<[f64; 4]>,
}

/// The columns of a [`Gram`].
#[derive(Clone, Copy)]
pub(super) struct Columns<'a> {
    pub design: &'a Design,
    pub terms: &'a [Terms],
    pub target: &'a Padded,
    pub weights: &'a Padded,
}

impl Gram {
    /// `known` gives the position in `earlier` of each column that it already holds.
    pub fn new(
        columns: Columns<'_>,
        earlier: &Self,
        known: &[Option<usize>],
        runtime: &Runtime,
    ) -> Result<Self> {
        let Columns { design, terms, target, weights } = columns;
        let size = total_count(terms) + 1;
        let mut gram = Self { size, lags: vec![[0.0; 3]; size * size], ends: vec![[0.0; 4]; size] };
        let old: Vec<(usize, usize)> = (0..size).filter_map(|i| Some((i, known[i]?))).collect();
        // Old columns first, so that each new one pairs with a prefix of this order.
        let new = (0..size).filter(|&column| known[column].is_none());
        let order: Vec<usize> = old.iter().map(|&(column, _)| column).chain(new).collect();
        let end_rows = [0, 1, design.rows() - 1, design.rows() - 2].map(locate);

        let mut buffer = vec![Chunk::ZERO; size];
        for chunk in 0..design.chunks() {
            runtime.checkpoint()?;
            fill_all(terms, design, chunk, weights.chunk(chunk), &mut buffer);
            buffer[size - 1].0 = *target.chunk(chunk);
            buffer[size - 1].multiply(weights.chunk(chunk));
            for (end, &(_, position)) in end_rows.iter().enumerate().filter(|(_, at)| at.0 == chunk)
            {
                gram.ends.iter_mut().zip(&buffer).for_each(|(ends, c)| ends[end] = c[position]);
            }
            dispatch!(design.level, simd => gram.accumulate(simd, &buffer, &order, old.len()));
        }
        for (rank, &column) in order.iter().enumerate().skip(old.len()) {
            for &other in &order[..rank] {
                gram.lags[other * size + column] = gram.lags[column * size + other];
            }
        }
        for &(row, earlier_row) in &old {
            for &(column, earlier_column) in &old {
                gram.lags[row * size + column] =
                    earlier.lags[earlier_row * earlier.size + earlier_column];
            }
        }
        Ok(gram)
    }

    #[inline(always)]
    fn accumulate<S: fearless_simd::Simd>(
        &mut self,
        simd: S,
        buffer: &[Chunk],
        order: &[usize],
        old: usize,
    ) {
        let [mut zero, mut one, mut two] = [Chunk::ZERO; 3];
        for (rank, &column) in order.iter().enumerate().skip(old) {
            let values = &buffer[column];
            zero.set_own(|row| values[row]);
            one.set_own(|row| values[row - 1] + values[row + 1]);
            two.set_own(|row| values[row - 2] + values[row + 2]);
            let totals = &mut self.lags[column * self.size..][..self.size];
            for others in order[..=rank].chunks(2) {
                let pair = [&buffer[others[0]].0, &buffer[others[others.len() - 1]].0];
                for (&other, sums) in others.iter().zip(dots(simd, pair, [&zero.0, &one.0, &two.0]))
                {
                    totals[other].iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
                }
            }
        }
    }

    pub fn target(&self) -> usize {
        self.size - 1
    }

    #[inline(always)]
    pub fn product(&self, a: usize, b: usize) -> LaggedProduct {
        LaggedProduct::new(self.lags[a * self.size + b], self.ends[a], self.ends[b])
    }

    /// The products after whitening under `noise`, ready for least squares.
    pub fn whitened(&self, noise: Autoregression, level: Level) -> Swept {
        let square = |a: usize| self.lags[a * self.size + a][0];
        Swept::new(
            self.size,
            #[inline(always)]
            |a, b| noise.whitened(self.product(a, b)),
            square,
            level,
        )
    }

    /// The product with itself of the target less `coefficients` times the other columns.
    pub fn residual_square(&self, coefficients: &[f64]) -> LaggedProduct {
        let used = coefficients.iter().enumerate().filter(|&(_, &c)| c != 0.0);
        let used: Vec<_> =
            used.map(|(column, c)| (column, -c)).chain([(self.target(), 1.0)]).collect();
        let (mut lags, mut ends) = ([0.0; 3], [0.0; 4]);
        for &(a, a_weight) in &used {
            ends.iter_mut().zip(self.ends[a]).for_each(|(end, value)| *end += a_weight * value);
            for &(b, b_weight) in &used {
                let products = self.lags[a * self.size + b];
                lags.iter_mut().zip(products).for_each(|(lag, p)| *lag += a_weight * b_weight * p);
            }
        }
        LaggedProduct::new(lags, ends, ends)
    }
}
