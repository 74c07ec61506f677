//! Products between whitened terms, from which any subset of them can be fitted without another
//! look at the rows.

use fearless_simd::{Simd, dispatch};

use super::chunk::{Chunk, Padded, dots};
use super::design::Design;
use super::noise::Noise;
use super::terms::{Shape, Terms, fill_all, total_count};
use crate::error::Result;
use crate::math::sweep::Swept;
use crate::runtime::Runtime;

/// The target is the last column.
pub(super) struct Gram {
    /// With no column regressed out yet.
    pub swept: Swept,
    /// How strong the noise is along each column, as a multiple of its shocks' variance.
    pub powers: Vec<f64>,
}

impl Gram {
    pub fn new(
        design: &Design,
        terms: &[Terms],
        target: &Padded,
        noise: &Noise,
        runtime: &Runtime,
    ) -> Result<Self> {
        let size = total_count(terms) + 1;
        let (mut products, mut squares) = (vec![0.0; size * size], vec![0.0; size]);
        let (mut buffer, mut whitener) = (vec![Chunk::ZERO; size], noise.whitener(design, size));
        for chunk in 0..design.chunks() {
            runtime.checkpoint()?;
            fill_all(terms, design, chunk, &mut buffer);
            buffer[size - 1].0 = *target.chunk(chunk);
            whitener.apply(chunk, &mut buffer, &mut squares);
            dispatch!(design.level, simd => add_products(simd, &buffer, &mut products));
        }
        let product = |a: usize, b: usize| products[a * size + b];
        Ok(Self {
            swept: Swept::new(size, product, 1e-18 * squares[0], design.level),
            powers: (0..size).map(|a| squares[a] / product(a, a).max(f64::MIN_POSITIVE)).collect(),
        })
    }

    /// With every term regressed out, but for those that are collinear.
    pub fn solved(mut self) -> Swept {
        (0..self.powers.len() - 1).for_each(|column| self.swept.set(column, true));
        self.swept
    }
}

/// Generalised least squares of `target` on all of `terms`.
pub(super) fn least_squares(
    design: &Design,
    terms: &[Terms],
    target: &Padded,
    noise: &Noise,
    runtime: &Runtime,
) -> Result<Shape> {
    Ok(Shape::combine(
        terms,
        &Gram::new(design, terms, target, noise, runtime)?.solved().coefficients(),
    ))
}

/// Adds to the lower triangle of `products`, in blocks that stay in the registers.
#[inline(always)]
fn add_products<S: Simd>(simd: S, columns: &[Chunk], products: &mut [f64]) {
    let size = columns.len();
    let at = |column: usize| &columns[column.min(size - 1)].0;
    for a in (0..size).step_by(2) {
        for b in (0..=a).step_by(4) {
            let block = dots(simd, [at(a), at(a + 1)], [at(b), at(b + 1), at(b + 2), at(b + 3)]);
            for (row, sums) in products[a * size..].chunks_mut(size).zip(block) {
                row[b..].iter_mut().zip(sums).for_each(|(total, sum)| *total += sum);
            }
        }
    }
}
