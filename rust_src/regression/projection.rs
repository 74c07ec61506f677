//! Unweighted least squares on a fixed set of terms, for any number of columns.

use fearless_simd::dispatch;

use super::chunk::{Chunk, Padded, chunk_rows, dots};
use super::design::Design;
use super::gram::Gram;
use super::noise::Noise;
use super::terms::{Shape, Terms, fill_all, total_count};
use crate::error::Result;
use crate::math::sums::dot;
use crate::math::sweep::Swept;
use crate::runtime::Runtime;

/// Average leverages need no more than about this many chunks of rows.
const LEVERAGE_CHUNKS: usize = 16;

pub(super) struct Projection<'a> {
    pub design: &'a Design,
    pub terms: &'a [Terms],
    swept: Swept,
    pub runtime: &'a Runtime,
}

impl<'a> Projection<'a> {
    pub fn new(design: &'a Design, terms: &'a [Terms], runtime: &'a Runtime) -> Result<Self> {
        let swept = Gram::new(design, terms, &design.ones, &Noise::default(), runtime)?.solved();
        Ok(Self { design, terms, swept, runtime })
    }

    /// The number of terms that are not collinear.
    pub fn rank(&self) -> usize {
        self.swept.rank()
    }

    pub fn fit(&self, target: &Padded) -> Result<Shape> {
        let size = total_count(self.terms);
        let (mut buffer, mut moments) = (vec![Chunk::ZERO; size], vec![0.0; size]);
        for chunk in 0..self.design.chunks() {
            self.runtime.checkpoint()?;
            fill_all(self.terms, self.design, chunk, &mut buffer);
            dispatch!(self.design.level, simd => for (moment, term) in moments.iter_mut().zip(&buffer) {
                *moment += dots(simd, [&term.0], [target.chunk(chunk)])[0][0];
            });
        }
        let solve = |a: usize| (0..size).map(|b| self.swept.inverse(a, b) * moments[b]).sum();
        Ok(Shape::combine(self.terms, &(0..size).map(solve).collect::<Vec<f64>>()))
    }

    pub fn residual(&self, target: &Padded) -> Result<Padded> {
        Ok(self.fit(target)?.residual(self.design, target))
    }

    /// How much a row's fit depends, on average, on the row 1, 2, ..., `lags` steps away.
    pub fn neighbour_leverages(&self, lags: usize) -> Result<Vec<f64>> {
        let size = total_count(self.terms);
        let (mut buffer, mut solved) = (vec![Chunk::ZERO; size], Chunk::ZERO);
        let (mut sums, mut counts) = (vec![0.0; lags], vec![0.0; lags]);
        for chunk in
            (0..self.design.chunks()).step_by(self.design.chunks().div_ceil(LEVERAGE_CHUNKS))
        {
            self.runtime.checkpoint()?;
            fill_all(self.terms, self.design, chunk, &mut buffer);
            let rows = chunk_rows(chunk, self.design.rows()).len();
            dispatch!(self.design.level, _ => for (a, term) in buffer.iter().enumerate() {
                solved.fill(0.0);
                for (b, other) in buffer.iter().enumerate() {
                    solved.add_multiple(self.swept.inverse(a, b), other);
                }
                for (lag, sum) in (1..rows).zip(&mut sums) {
                    *sum += dot(&solved[..rows], &term[lag..rows]);
                }
            });
            (1..rows).zip(&mut counts).for_each(|(lag, count)| *count += (rows - lag) as f64);
        }
        Ok(sums.iter().zip(counts).map(|(sum, count)| sum / f64::max(count, 1.0)).collect())
    }
}
