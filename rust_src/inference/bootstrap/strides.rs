//! A walk of few dimensions with neighbouring steps merged.
//!
//! A sum of Gaussian steps is Gaussian, so merging is exact at the ends of the strides. What it
//! misses is how far the walk climbs inside one. To first order, watching a Brownian motion at
//! steps of deviation s lowers its maximum by 0.5826·s (Siegmund, 1979), so each stride's end
//! is lifted by the difference between its own shortfall and that of the steps it replaces.

use super::steps::Steps;
use crate::math::sums::argmax;

/// −ζ(½)/√(2π).
const SHORTFALL: f64 = 0.582_597_157_939;
/// A stride holds at most this share of the variance, unless it is a single step.
const LARGEST_SHARE: f64 = 1.0 / 256.0;

/// A stride takes a step for each dimension, so merging pays only in a few.
const MOST_DIMENSIONS: usize = 6;

#[derive(Clone, Copy, Default)]
pub(super) struct Stride {
    pub deviation: f32,
    pub lift: f32,
}

/// The strides of a walk of variance one, in twos; one for each step unless `merge`.
pub(super) fn strides(steps: &Steps, merge: bool) -> Vec<[Stride; 2]> {
    let mut strides = Vec::new();
    let mut close = |squares: f64, cubes: f64| {
        let deviation = squares.sqrt();
        let lift = if merge && squares > 0.0 { deviation - cubes / squares } else { 0.0 };
        strides.push(Stride { deviation: deviation as f32, lift: (SHORTFALL * lift) as f32 });
    };
    let (mut squares, mut cubes) = (0.0, 0.0);
    for (index, step) in steps.values()[..steps.count()].iter().enumerate() {
        let size = f64::from(step.abs());
        if index > 0 && (!merge || squares + size * size > LARGEST_SHARE) {
            close(squares, cubes);
            (squares, cubes) = (0.0, 0.0);
        }
        squares += size * size;
        cubes += size * size * size;
    }
    close(squares, cubes);
    // An end lies between two strides and takes half its lift from each.
    let lifts: Vec<f32> = strides.iter().skip(1).map(|stride| stride.lift).collect();
    for (stride, next) in strides.iter_mut().zip(lifts) {
        stride.lift = stride.lift.midpoint(next);
    }
    strides.chunks(2).map(|two| [two[0], two.get(1).copied().unwrap_or_default()]).collect()
}

/// A walk of several dimensions whose strides are the Cholesky factors of their covariances, and
/// what lifts its largest coordinate. `None` unless that would halve the steps.
pub(super) fn merged(steps: &Steps) -> Option<(Steps, f32)> {
    let size = steps.dimension;
    if size > MOST_DIMENSIONS || (steps.count() as f64) * LARGEST_SHARE < 2.0 * size as f64 {
        return None;
    }
    let leader = argmax(steps.variances.iter().map(|variances| variances[0]));
    let (mut values, mut covariance, mut lift) = (Vec::new(), vec![0.0; size * size], 0.0);
    for (index, row) in steps.values().chunks_exact(size).enumerate() {
        let full = |a: usize| covariance[a * size + a] + f64::from(row[a] * row[a]) > LARGEST_SHARE;
        if index == steps.count() || (0..size).any(full) {
            lift += covariance[leader * size + leader].powf(1.5);
            take_factors(&mut covariance, size, &mut values);
        }
        for (sums, &a) in covariance.chunks_exact_mut(size).zip(row) {
            sums.iter_mut().zip(row).for_each(|(sum, &b)| *sum += f64::from(a) * f64::from(b));
        }
        lift -= f64::from(row[leader].abs()).powi(3);
    }
    (2 * values.len() <= steps.values().len())
        .then(|| (steps.with_values(values), (SHORTFALL * lift) as f32))
}

/// Appends steps whose covariances add up to `covariance`, and leaves that at zero.
fn take_factors(covariance: &mut [f64], size: usize, steps: &mut Vec<f32>) {
    for pivot in 0..size {
        let variance = covariance[pivot * size + pivot];
        if variance > 1e-12 {
            let step = Vec::from_iter(
                covariance[pivot * size..][..size].iter().map(|c| c / variance.sqrt()),
            );
            for (sums, a) in covariance.chunks_exact_mut(size).zip(&step) {
                sums.iter_mut().zip(&step).for_each(|(sum, b)| *sum -= a * b);
            }
            steps.extend(
                step.iter().map(|&value| if value.abs() > 1e-12 { value as f32 } else { 0.0 }),
            );
        }
    }
    covariance.fill(0.0);
}
