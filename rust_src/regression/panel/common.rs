//! A series that is the same for all units, like a world price.
//!
//! The periods' effects would leave nothing of it. So they are regressed on time like any single
//! series, and what that leaves goes back into the columns that are tested against it.

use super::Setting;
use super::effects::Effects;
use crate::data::matrix;
use crate::error::{Error, Result};
use crate::regression::finding::Finding;
use crate::regression::fit::Regression;
use crate::regression::rows_needed;

/// Which of the tested columns keep the noise of their period effects; the first `x_columns` are X.
///
/// Two columns that vary between units never both do, since a shared shock would link them.
pub(super) fn keepers(common: &[bool], x_columns: usize) -> Vec<bool> {
    let sides = [&common[..x_columns], &common[x_columns..]];
    let keeps = |(column, &is_common): (usize, &bool)| {
        let side = usize::from(column >= x_columns);
        let (own, other) = (sides[side], sides[1 - side]);
        is_common || (other.contains(&true) && !(own.contains(&true) && other.contains(&false)))
    };
    common.iter().enumerate().map(keeps).collect()
}

/// That noise on each row, for each of `columns`, and what was taken out of it.
pub(super) fn period_noise(
    effects: &Effects<'_>,
    columns: &[&[f64]],
    z: &[Vec<f64>],
    setting: &Setting<'_>,
) -> Result<(Vec<Vec<f64>>, Vec<Finding>)> {
    let (panel, Setting { hints, tuning, runtime, .. }) = (effects.panel, *setting);
    let (periods, needed) = (panel.periods.rows(), rows_needed(z.len() + hints.terms()));
    if periods < needed {
        return Err(Error::TooFewPeriods { periods, needed });
    }
    let by_period = |values: &[f64]| match panel.is_common(values) {
        true => (panel.period_sums(values.iter().copied()).into_iter().zip(panel.counts()))
            .map(|(sum, count)| sum / count)
            .collect(),
        false => effects.of_periods(values),
    };
    let z = matrix(&Vec::from_iter(z.iter().map(|z| by_period(z))), 0..periods);
    let regression =
        Regression::new(z.view(), &panel.periods, hints, false, tuning.clone(), runtime)?;
    let select =
        |index: usize| regression.select(by_period(columns[index]), columns.len(), runtime);
    let selections = runtime.map(columns.len(), select)?;
    let fit = regression.fit(&Vec::from_iter(&selections), runtime)?;
    let noise = fit.residuals.into_iter().map(|residual| {
        residual.map_or_else(|_| vec![0.0; panel.rows()], |rest| effects.on_rows(&rest.values))
    });
    Ok((noise.collect(), fit.findings))
}
