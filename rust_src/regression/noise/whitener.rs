//! Columns turned into shocks, a chunk of rows at a time.

use fearless_simd::dispatch;

use super::Noise;
use super::filter::MOST_LAGS;
use crate::math::sums::sum_triples;
use crate::regression::chunk::{Chunk, WIDTH, chunk_rows};
use crate::regression::design::Design;

/// Columns whose recursions run side by side, which hides their latency.
const GROUP: usize = 4;

/// Takes the chunks in order, since each column remembers its last rows.
pub(in crate::regression) struct Whitener<'a> {
    noise: &'a Noise,
    design: &'a Design,
    start: Vec<(f64, f64)>,
    recent: Vec<[f64; MOST_LAGS]>,
    last_shocks: Vec<f64>,
}

impl<'a> Whitener<'a> {
    pub(super) fn new(noise: &'a Noise, design: &'a Design, columns: usize) -> Self {
        let (recent, last_shocks) = (vec![[0.0; MOST_LAGS]; columns], vec![0.0; columns]);
        Self { noise, design, start: noise.filter.start(), recent, last_shocks }
    }

    /// Also adds each column's weighted squares, before filtering, to `squares`.
    pub fn apply(&mut self, chunk: usize, columns: &mut [Chunk], squares: &mut [f64]) {
        dispatch!(self.design.level, _ => self.apply_inline(chunk, columns, squares));
    }

    #[inline(always)]
    fn apply_inline(&mut self, chunk: usize, columns: &mut [Chunk], squares: &mut [f64]) {
        let (Noise { by_covariates, filter, by_time }, design) = (self.noise, self.design);
        let rows = chunk_rows(chunk, design.rows());
        let mut gains = Chunk(*by_time.as_deref().unwrap_or(&design.ones).chunk(chunk));
        let (mut carries, mut squared_gains) = (Chunk([filter.carry; WIDTH]), gains.clone());
        squared_gains.multiply(&gains);
        // The positions of the rows that have fewer earlier ones than the order, and how many.
        let mut young = Vec::new();
        for segment in design.segments.starting_with(rows.start).take_while(|s| s.start < rows.end)
        {
            for row in segment.start.max(rows.start)
                ..segment.end.min(rows.end).min(segment.start + self.start.len())
            {
                let (position, age) = (row - rows.start, row - segment.start);
                carries[position] = self.start[age].0;
                gains[position] *= self.start[age].1;
                young.extend((age < filter.order()).then_some((position, age)));
            }
        }

        let mut series = [0.0; MOST_LAGS + WIDTH];
        for ((column, recent), square) in columns.iter_mut().zip(&mut self.recent).zip(squares) {
            if let Some(weights) = by_covariates {
                column.multiply(weights.chunk(chunk));
            }
            *square += sum_triples(&squared_gains[..], &column[..], &column[..])[0];
            if filter.order() == 0 {
                continue;
            }
            series[..MOST_LAGS].copy_from_slice(recent);
            series[MOST_LAGS..].copy_from_slice(&column[..]);
            recent.copy_from_slice(&series[WIDTH..]);
            for (lag, &a) in (1..).zip(filter.coefficients()) {
                column
                    .iter_mut()
                    .zip(&series[MOST_LAGS - lag..])
                    .for_each(|(value, past)| *value -= a * past);
            }
            for &(position, age) in &young {
                let past = series[..MOST_LAGS + position].iter().rev().zip(&filter.predictors[age]);
                column[position] =
                    series[MOST_LAGS + position] - past.map(|(r, a)| r * a).sum::<f64>();
            }
        }
        if filter.carry > 0.0 {
            let (groups, rest) = columns.as_chunks_mut::<GROUP>();
            let (lasts, rest_lasts) = self.last_shocks.as_chunks_mut::<GROUP>();
            groups.iter_mut().zip(lasts).for_each(|(group, last)| carry(group, last, &carries));
            for (column, last) in rest.iter_mut().zip(rest_lasts) {
                carry(std::array::from_mut(column), std::array::from_mut(last), &carries);
            }
        }
        columns.iter_mut().for_each(|column| column.multiply(&gains));
    }
}

#[inline(always)]
fn carry<const N: usize>(columns: &mut [Chunk; N], last_shocks: &mut [f64; N], carries: &Chunk) {
    // A shock that only decays would turn subnormal, and slow.
    let mut shocks = last_shocks.map(|shock| if shock.abs() < 1e-100 { 0.0 } else { shock });
    for row in 0..WIDTH {
        for (column, shock) in columns.iter_mut().zip(&mut shocks) {
            *shock = column[row] + carries[row] * *shock;
            column[row] = *shock;
        }
    }
    *last_shocks = shocks;
}
