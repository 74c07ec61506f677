//! Each unit's residual in its own scale, so that all units have an equal say.

use std::ops::Range;

use super::evidence::{evened, persistence, true_share};
use super::own_terms::LONG_UNIT;
use crate::data::Panel;
use crate::math::sums::root_mean_square;
use crate::regression::noise::weights_in_time;

/// A unit this much quieter than the average has only rounding errors, and is not blown up.
const QUIETEST: f64 = 1e-6;
/// With this autocorrelation, slow swings would be taken for changes of scale.
const SWINGING: f64 = 0.8;
/// What the running scale keeps from one row to the next.
const RETENTION: f64 = 0.97;

/// One over each row's scale. That of a `past` column rests on the rows so far, since later ones
/// have felt the present's shock.
pub(super) fn unit_weights(panel: &Panel, residual: &[f64], past: bool) -> Vec<f64> {
    let floor = (QUIETEST * root_mean_square(residual)).max(f64::MIN_POSITIVE.sqrt());
    let usual = root_mean_square(residual).max(floor);
    let log_scale = |rows: &Range<usize>| {
        let scale = root_mean_square(&residual[rows.clone()]);
        if scale > floor { scale } else { usual }.ln()
    };
    // Scales from few rows are noisy, so they count only as far as the units truly differ.
    let kept = true_share(panel, &Vec::from_iter(panel.units.iter().map(log_scale)));
    let weight_of = |scale: f64| (usual / scale.max(floor)).powf(kept) / usual;
    let swings = persistence(panel, &evened(panel, residual)) > SWINGING;
    let mut weights = Vec::with_capacity(residual.len());
    for own in panel.units.iter().map(|rows| &residual[rows.clone()]) {
        if past {
            let (mut squares, mut count) = (0.0, 0.0);
            weights.extend(own.iter().map(|value| {
                squares = RETENTION * squares + value * value;
                count = RETENTION * count + f64::from(*value != 0.0);
                weight_of((squares / f64::max(count, 1.0)).sqrt())
            }));
            continue;
        }
        let drifts = !swings && own.len() >= LONG_UNIT && root_mean_square(own) > floor;
        let local = drifts.then(|| weights_in_time(own)).flatten();
        let local = local.unwrap_or_else(|| vec![1.0; own.len()]);
        let scale = root_mean_square(&Vec::from_iter(own.iter().zip(&local).map(|(v, w)| v * w)));
        weights.extend(local.into_iter().map(|weight| weight * weight_of(scale)));
    }
    weights
}
