//! Steps 6 to 8: the rank-one Gaussian bootstrap.

mod contrasts;
mod lanes;
mod normal;
mod steps;
mod strides;
#[cfg(test)]
mod tests;
mod walk;

use fearless_simd::{Simd, dispatch};

pub(crate) use self::contrasts::{Contrast, draw_largest};
use self::lanes::LANES;
use self::normal::Normals;
pub(crate) use self::steps::{Factors, Steps};
use self::strides::{Stride, merged, strides};
use self::walk::{Euclidean, Maximum, Norm, Power};
use crate::error::Result;
use crate::inference::blocks::Blocks;
use crate::runtime::Runtime;

/// Above this order, single precision cannot tell a norm from the maximum.
const PRACTICALLY_INFINITE: f64 = 1e9;

/// Everything that fixes the law of a draw.
pub(crate) struct Bootstrap<'a> {
    pub steps: &'a Steps,
    pub blocks: Option<&'a Blocks>,
    pub norm: f64,
}

/// What the walks need, prepared once for all draws.
enum Plan<'a> {
    ScalarCusum(Vec<[Stride; 2]>),
    VectorCusum,
    Runs(&'a Blocks, Vec<f32>),
}

impl Bootstrap<'_> {
    /// `count` draws of the statistic under the null, in the units of the steps.
    ///
    /// Streams are keyed by the seed and the draw's number, never by a thread.
    pub fn draw(
        &self,
        count: usize,
        seed: u64,
        merge: bool,
        runtime: &Runtime,
    ) -> Result<Vec<f32>> {
        let may_merge = merge
            && self.blocks.is_none()
            && self.steps.dimension > 1
            && self.norm > PRACTICALLY_INFINITE;
        if let Some((steps, lift)) = may_merge.then(|| merged(self.steps)).flatten() {
            let draws = Bootstrap { steps: &steps, ..*self }.draw(count, seed, false, runtime)?;
            return Ok(draws.into_iter().map(|draw| draw + lift).collect());
        }
        let plan = match self.blocks {
            None if self.steps.dimension == 1 => Plan::ScalarCusum(strides(self.steps, merge)),
            None => Plan::VectorCusum,
            Some(blocks) => {
                Plan::Runs(blocks, blocks.weights.iter().map(|&weight| weight as f32).collect())
            }
        };
        let batches = runtime.map(count.div_ceil(LANES), |stream| {
            dispatch!(runtime.level, simd => {
                let normals = Normals::new(simd, seed, stream as u64);
                if self.steps.dimension == 1 || self.norm > PRACTICALLY_INFINITE {
                    self.batch(simd, normals, &plan, Maximum, runtime)
                } else if self.norm == 2.0 {
                    self.batch(simd, normals, &plan, Euclidean, runtime)
                } else {
                    self.batch(simd, normals, &plan, Power(self.norm as f32), runtime)
                }
            })
        })?;
        let mut draws = batches.into_flattened();
        draws.truncate(count);
        Ok(draws)
    }

    #[inline(always)]
    fn batch<S: Simd>(
        &self,
        simd: S,
        normals: Normals<S>,
        plan: &Plan<'_>,
        norm: impl Norm,
        runtime: &Runtime,
    ) -> Result<[f32; LANES]> {
        Ok(*match plan {
            Plan::ScalarCusum(strides) => walk::scalar_cusum(simd, normals, strides),
            Plan::VectorCusum => walk::vector_cusum(simd, normals, self.steps, norm, runtime)?,
            Plan::Runs(blocks, weights) => {
                let positions =
                    walk::positions_at_edges(simd, normals, self.steps, blocks, runtime)?;
                walk::largest_run(simd, &positions, weights, norm)
            }
        })
    }
}
