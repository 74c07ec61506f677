//! Steps 7 and 8: Gaussian walks and their statistics, one draw in each lane.

use fearless_simd::{Simd, f32x16, prelude::*};

use super::lanes::pow;
use super::normal::Normals;
use super::steps::Steps;
use super::strides::Stride;
use crate::error::Result;
use crate::inference::blocks::Blocks;
use crate::runtime::Runtime;

/// Vector operations between two looks at the stop flag: about a millisecond.
const CHECKPOINT_WORK: usize = 1 << 19;

/// A p-norm, taken as a running fold that is finished only when needed.
pub(super) trait Norm: Copy {
    fn fold<S: Simd>(self, folded: f32x16<S>, coordinate: f32x16<S>) -> f32x16<S>;

    /// The larger of `peak` and the norm of the vector that gave `folded`.
    fn raise<S: Simd>(self, peak: f32x16<S>, folded: f32x16<S>, vector: &[f32x16<S>]) -> f32x16<S>;
}

#[derive(Clone, Copy)]
pub(super) struct Maximum;

impl Norm for Maximum {
    #[inline(always)]
    fn fold<S: Simd>(self, folded: f32x16<S>, coordinate: f32x16<S>) -> f32x16<S> {
        folded.max(coordinate.abs())
    }

    #[inline(always)]
    fn raise<S: Simd>(self, peak: f32x16<S>, folded: f32x16<S>, _: &[f32x16<S>]) -> f32x16<S> {
        peak.max(folded)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Euclidean;

impl Norm for Euclidean {
    #[inline(always)]
    fn fold<S: Simd>(self, folded: f32x16<S>, coordinate: f32x16<S>) -> f32x16<S> {
        folded + coordinate * coordinate
    }

    #[inline(always)]
    fn raise<S: Simd>(self, peak: f32x16<S>, folded: f32x16<S>, _: &[f32x16<S>]) -> f32x16<S> {
        peak.max(folded.sqrt())
    }
}

/// Any other order. It folds the maximum, and divides by that so that no power overflows.
#[derive(Clone, Copy)]
pub(super) struct Power(pub f32);

impl Norm for Power {
    #[inline(always)]
    fn fold<S: Simd>(self, folded: f32x16<S>, coordinate: f32x16<S>) -> f32x16<S> {
        Maximum.fold(folded, coordinate)
    }

    #[inline(always)]
    fn raise<S: Simd>(self, peak: f32x16<S>, folded: f32x16<S>, vector: &[f32x16<S>]) -> f32x16<S> {
        let inverse = folded.max(1e-30).recip();
        let mut powers = f32x16::splat(peak.simd, 0.0);
        for &coordinate in vector {
            powers += pow((coordinate.abs() * inverse).min(1.0), self.0);
        }
        // The largest coordinate alone gives one, which rounding must not undercut.
        peak.max(folded * pow(powers.max(1.0), self.0.recip()))
    }
}

/// The largest absolute partial sum of a one-dimensional walk.
#[inline(always)]
pub(super) fn scalar_cusum<S: Simd>(
    simd: S,
    mut normals: Normals<S>,
    strides: &[[Stride; 2]],
) -> f32x16<S> {
    let (mut position, mut peak) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
    for [first, second] in strides {
        let [a, b] = normals.pair();
        let halfway = position + a * first.deviation;
        position = halfway + b * second.deviation;
        peak = peak.max((halfway.abs() + first.lift).max(position.abs() + second.lift));
    }
    peak
}

/// The largest norm of a partial sum.
#[inline(always)]
pub(super) fn vector_cusum<S: Simd>(
    simd: S,
    mut normals: Normals<S>,
    steps: &Steps,
    norm: impl Norm,
    runtime: &Runtime,
) -> Result<f32x16<S>> {
    let (zero, dimension) = (f32x16::splat(simd, 0.0), steps.dimension);
    let (mut halfway, mut position) = (vec![zero; dimension], vec![zero; dimension]);
    let mut peak = zero;
    for stretch in steps.values().chunks(2 * dimension * CHECKPOINT_WORK.div_ceil(8 * dimension)) {
        runtime.checkpoint()?;
        for rows in stretch.chunks_exact(2 * dimension) {
            let [a, b] = normals.pair();
            let (first, second) = rows.split_at(dimension);
            let (mut at_halfway, mut at_end) = (zero, zero);
            let coordinates = halfway.iter_mut().zip(&mut position);
            for ((halfway, position), (&first, &second)) in
                coordinates.zip(first.iter().zip(second))
            {
                let between = *position + a * first;
                let end = between + b * second;
                (at_halfway, at_end) = (norm.fold(at_halfway, between), norm.fold(at_end, end));
                (*halfway, *position) = (between, end);
            }
            peak = norm.raise(norm.raise(peak, at_halfway, &halfway), at_end, &position);
        }
    }
    Ok(peak)
}

/// The walk's position at each edge of `blocks`, one row of coordinates an edge.
#[inline(always)]
pub(super) fn positions_at_edges<S: Simd>(
    simd: S,
    mut normals: Normals<S>,
    steps: &Steps,
    blocks: &Blocks,
    runtime: &Runtime,
) -> Result<Vec<f32x16<S>>> {
    let dimension = steps.dimension;
    let mut positions = Vec::with_capacity(blocks.edges.len() * dimension);
    positions.resize(dimension, f32x16::splat(simd, 0.0));
    for (block, range) in blocks.ranges().enumerate() {
        positions.extend_from_within(block * dimension..);
        let position = &mut positions[(block + 1) * dimension..];
        if dimension == 1 {
            // In one dimension a block's steps add up to a single normal.
            position[0] += normals.pair()[0] * steps.variances[0][block].sqrt() as f32;
            continue;
        }
        let values = &steps.values()[range.start * dimension..range.end * dimension];
        for stretch in values.chunks(2 * dimension * CHECKPOINT_WORK.div_ceil(dimension)) {
            runtime.checkpoint()?;
            for rows in stretch.chunks(2 * dimension) {
                let [a, mut b] = normals.pair();
                let (first, mut second) = rows.split_at(dimension);
                if second.is_empty() {
                    (b, second) = (b * 0.0, first);
                }
                for (position, (&first, &second)) in
                    position.iter_mut().zip(first.iter().zip(second))
                {
                    *position += a * first + b * second;
                }
            }
        }
    }
    Ok(positions)
}

/// The largest weighted norm of a sum over a run of blocks; `weights` go by the run's length.
#[inline(always)]
pub(super) fn largest_run<S: Simd>(
    simd: S,
    positions: &[f32x16<S>],
    weights: &[f32],
    norm: impl Norm,
) -> f32x16<S> {
    let (zero, dimension) = (f32x16::splat(simd, 0.0), positions.len() / (weights.len() + 1));
    let (mut sums, mut peak) = (vec![zero; dimension], zero);
    for (length, &weight) in (1..).zip(weights) {
        let mut largest = zero;
        let ends = positions[length * dimension..].chunks_exact(dimension);
        for (start, end) in positions.chunks_exact(dimension).zip(ends) {
            let mut folded = zero;
            for (sum, (&start, &end)) in sums.iter_mut().zip(start.iter().zip(end)) {
                *sum = end - start;
                folded = norm.fold(folded, *sum);
            }
            largest = norm.raise(largest, folded, &sums);
        }
        peak = peak.max(largest * weight);
    }
    peak
}
