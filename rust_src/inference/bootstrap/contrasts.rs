//! Draws of the largest among many weighted sums of independent blocks.

use std::ops::Range;

use fearless_simd::{dispatch, f32x16, prelude::*};

use super::lanes::LANES;
use super::normal::Normals;
use crate::error::Result;
use crate::runtime::Runtime;

/// Disjoint runs of blocks, each with what multiplies its sum.
#[derive(Clone)]
pub(crate) struct Contrast(pub Vec<(Range<usize>, f64)>);

impl Contrast {
    /// Its value, from the `totals` of the first 0, 1, ... blocks.
    pub fn of(&self, totals: &[f64]) -> f64 {
        self.0.iter().map(|(run, weight)| weight * (totals[run.end] - totals[run.start])).sum()
    }

    /// Its standard deviation, from the like totals of the blocks' `variances`.
    pub fn deviation(&self, variances: &[f64]) -> f64 {
        let part = |(run, weight): &(Range<usize>, f64)| {
            weight * weight * (variances[run.end] - variances[run.start])
        };
        self.0.iter().map(part).sum::<f64>().sqrt()
    }
}

/// `count` draws of the largest absolute z-score among `contrasts`, each times its weight.
pub(crate) fn draw_largest<'a>(
    contrasts: impl Iterator<Item = (&'a Contrast, f64)>,
    variances: &[f64],
    count: usize,
    seed: u64,
    runtime: &Runtime,
) -> Result<Vec<f64>> {
    let whole = variances[variances.len() - 1];
    let step = |edge: &[f64]| ((edge[1] - edge[0]) / whole).sqrt() as f32;
    let steps = Vec::from_iter(variances.windows(2).map(step));
    let standard = |(contrast, weight): (&Contrast, f64)| {
        let scale = weight * whole.sqrt() / contrast.deviation(variances);
        Vec::from_iter(contrast.0.iter().map(|(run, w)| (run.start, run.end, (w * scale) as f32)))
    };
    let contrasts = Vec::from_iter(contrasts.map(standard));
    let batches = runtime.map(count.div_ceil(LANES), |stream| {
        Ok(dispatch!(runtime.level, simd => {
            let (mut normals, zero) = (Normals::new(simd, seed, stream as u64), f32x16::splat(simd, 0.0));
            let mut totals = vec![zero; steps.len() + 1];
            for (block, &step) in steps.iter().enumerate() {
                totals[block + 1] = totals[block] + normals.pair()[0] * step;
            }
            let mut peak = zero;
            for contrast in &contrasts {
                let mut value = zero;
                for &(start, end, weight) in contrast {
                    value += (totals[end] - totals[start]) * weight;
                }
                peak = peak.max(value.abs());
            }
            *peak
        }))
    })?;
    Ok(batches.into_flattened().into_iter().take(count).map(f64::from).collect())
}
