//! Whether a column has any noise left to test.

use super::design::Design;
use super::terms::Shape;
use super::variable::same_level;
use crate::data::Units;
use crate::math::sums::root_mean_square;

/// Only a fit that leaves less than this share of the spread can be exact in truth.
pub(super) const NEARLY_EXACT: f64 = 0.05;
const SAMPLE: usize = 4096;
/// Residuals below this share of a column's spread cannot be told from the fit's own rounding.
const FIT_PRECISION: f64 = 3e-7;
/// Residuals above this share are never put down to rounding.
const COARSEST: f64 = 1e-3;

/// The size of residual that a column's own rounding could leave.
pub(super) fn own_rounding(units: Units) -> f64 {
    (2.0 * units.rounding()).clamp(FIT_PRECISION, COARSEST)
}

/// The larger of `own` and what the covariates' rounding could leave. Each covariate passes on its
/// errors in proportion to its part in the fitted `shape`.
pub(super) fn fitted_rounding(design: &Design, shape: &Shape, residual: &[f64], own: f64) -> f64 {
    if root_mean_square(residual) > COARSEST {
        return own;
    }
    let passed_on = design.covariates().map(|variable| {
        let part = shape.0.iter().filter(|(chain, _)| chain.variables().contains(&variable));
        let size = root_mean_square(&Shape(part.cloned().collect()).evaluate(design));
        size * design.covariate(variable).units.rounding()
    });
    (2.0 * passed_on.fold(0.0, f64::hypot)).clamp(own, COARSEST)
}

/// Whether `residual` is only rounding, or only the misfit of an exact function of one covariate.
///
/// Two such misfits are both functions of Z, and would look dependent.
pub(super) fn is_determined(
    design: &Design,
    target: &[f64],
    residual: &[f64],
    rounding: f64,
) -> bool {
    let size = root_mean_square(residual);
    if size <= rounding || size > NEARLY_EXACT {
        return size <= rounding;
    }
    let rows = || (0..target.len()).step_by(target.len().div_ceil(SAMPLE));
    design.covariates().any(|variable| {
        let z = &design.variables[variable].value;
        let mut order: Vec<usize> = rows().collect();
        order.sort_by(|&a, &b| z[a].total_cmp(&z[b]));
        order.dedup_by(|a, b| same_level(z[*a], z[*b]));
        // No neighbour can predict noise, but neighbours predict a function far better than any fit.
        let ratios = Vec::from_iter(order.windows(5).map(|near| {
            let others = [near[0], near[1], near[3], near[4]].map(|row| (z[row], target[row]));
            ((target[near[2]] - interpolate(others, z[near[2]])) / residual[near[2]]).abs()
        }));
        let share_below = |bar: f64| {
            ratios.iter().filter(|&&ratio| ratio < bar).count() as f64 / order.len() as f64
        };
        // A very close fit is beaten only where neighbours are very close, but there by far.
        order.len() >= 50 && (share_below(0.1) > 2.0 / 3.0 || share_below(0.003) > 0.1)
    })
}

/// Lagrange's cubic through four points, at `at`.
fn interpolate(points: [(f64, f64); 4], at: f64) -> f64 {
    let term = |&(x, y): &(f64, f64)| {
        let others = points.iter().filter(|other| other.0 != x);
        y * others.map(|other| (at - other.0) / (x - other.0)).product::<f64>()
    };
    points.iter().map(term).sum()
}
