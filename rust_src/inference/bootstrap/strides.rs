//! A one-dimensional walk with neighbouring steps merged.
//!
//! A sum of Gaussian steps is Gaussian, so merging is exact at the ends of the strides. What it
//! misses is how far the walk climbs inside one. To first order, watching a Brownian motion at
//! steps of deviation s lowers its maximum by 0.5826·s (Siegmund, 1979), so each stride's end
//! is lifted by the difference between its own shortfall and that of the steps it replaces.

use super::steps::Steps;

/// −ζ(½)/√(2π).
const SHORTFALL: f64 = 0.582_597_157_939;
/// A stride holds at most this share of the variance, unless it is a single step.
const LARGEST_SHARE: f64 = 1.0 / 256.0;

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
