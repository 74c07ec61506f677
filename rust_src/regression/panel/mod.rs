//! Steps 1 and 2 for several units.
//!
//! Each unit has its own level, trend and scale, each period an effect, and the curves in Z are
//! shared. Units get more of their own where the data ask for it.

mod common;
mod effects;
mod evidence;
mod factors;
mod model;
mod own_breaks;
mod own_terms;
mod partial;
mod recursive;
mod scale;
mod slopes;

use std::sync::Arc;

use self::common::keepers;
use self::effects::Effects;
pub(super) use self::evidence::lag_noise;
use self::evidence::{evened, persistence};
use self::model::Model;
pub(super) use self::partial::partial_of_panel;
use self::scale::unit_weights;
use super::design::Design;
use super::determined::own_rounding;
use super::finding::Finding;
use super::fit::Fit;
use super::hints::Hints;
use super::residual::{NoNoise, Residual};
use super::tuning::Tuning;
use crate::data::{Panel, Timeline, Units, matrix, shrink_spikes};
use crate::error::Result;
use crate::math::sums::root_mean_square;
use crate::runtime::Runtime;

/// The autocorrelation from which a residual is not white.
const MEMORY: f64 = 0.15;

/// The finite columns of one hypothesis, stacked.
pub(crate) struct Columns {
    /// Those of X, and then those of Y.
    pub tested: Vec<Vec<f64>>,
    pub x_columns: usize,
    pub z: Vec<Vec<f64>>,
    /// How many steps back each tested column is taken, and then each of Z.
    pub lags: Vec<i64>,
}

#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    /// The stacked rows, with their [`Panel`].
    pub timeline: &'a Timeline,
    pub hints: &'a Hints,
    pub standardize: bool,
    pub tuning: &'a Tuning,
    pub runtime: &'a Runtime,
}

/// Fits every column. There are no models, since a panel's effects predict nothing new.
pub(crate) fn fit_panel(columns: Columns, panel: &Arc<Panel>, setting: Setting<'_>) -> Result<Fit> {
    let Columns { mut tested, x_columns, mut z, lags } = columns;
    let z_units = Vec::from_iter(z.iter_mut().map(|values| in_standard_units(values)));
    for values in &mut tested {
        shrink_spikes(values, z.iter().map(|z| &z[..]));
    }
    let units = Vec::from_iter(tested.iter_mut().map(|values| in_standard_units(values)));
    let present = lags[..tested.len()].iter().copied().min().unwrap_or(0);
    let past = Vec::from_iter(lags.iter().map(|&lag| lag > present));
    let (past, z_past) = past.split_at(tested.len());
    let lagged = past.contains(&true) || z_past.contains(&true);
    let is_common =
        |(values, units): (&Vec<f64>, &Option<Units>)| units.is_some() && panel.is_common(values);
    let keeps = keepers(&Vec::from_iter(tested.iter().zip(&units).map(is_common)), x_columns);

    let model = Model::new(panel, tested, z, keeps.contains(&true), setting)?;
    let mut model = model.grown(x_columns, lagged, keeps.contains(&true))?;
    // Deviations from the later rows would leave little of a present that has a memory. Its
    // shocks are then not what is tested, and they are what the short-panel bias comes from.
    let present = model.residuals.iter().zip(past).filter(|(_, past)| !**past);
    let remembers = |rest: &Vec<f64>| persistence(panel, &evened(panel, rest)) > MEMORY;
    let lagged = lagged && !present.map(|(rest, _)| rest).all(remembers);
    let kept = model.period_noise(&keeps)?;
    let absorbed = Arc::new(model.absorbed(panel, lagged));
    let residuals = match lagged {
        true => model.recursive_residuals(past, z_past, |column| !past[column], &kept)?,
        false => model.plain_residuals(kept),
    };

    let design =
        Design::new(matrix(&[], 0..panel.rows()).view(), setting.timeline, setting.runtime)?;
    let residuals = setting.runtime.map(residuals.len(), |column| {
        let Some(units) = units[column] else { return Ok(Err(NoNoise::Constant)) };
        let timing = lagged.then_some(past[column]);
        let residual = model.finished(column, residuals[column].clone(), units, timing, &design);
        Ok(residual.map(|residual| Residual { absorbed: Arc::clone(&absorbed), ..residual }))
    })?;
    let findings = in_own_units(model.findings, &z_units);
    Ok(Fit { models: Vec::new(), residuals, absorbed, findings })
}

fn in_own_units(findings: Vec<Finding>, z_units: &[Option<Units>]) -> Vec<Finding> {
    let convert = |finding| match finding {
        Finding::Threshold { column, value } => {
            let value = z_units[column].map_or(value, |units| units.to_original(value));
            Finding::Threshold { column, value }
        }
        other => other,
    };
    findings.into_iter().map(convert).collect()
}

/// A column less its units' lines and its periods' effects, in each unit's own scale.
pub(super) fn anomaly(panel: &Panel, mut values: Vec<f64>) -> Vec<f64> {
    in_standard_units(&mut values);
    let mut effects = Effects::new(panel, std::slice::from_ref(&values));
    if panel.is_common(&values) {
        effects.drop_periods();
    }
    evened(panel, &effects.residual(&values))
}

/// A residual made elsewhere, centred and scaled in each unit.
pub(super) fn standardize_by_unit(
    panel: &Panel,
    values: &mut Vec<f64>,
) -> std::result::Result<(), NoNoise> {
    let units = Units::standardize(values).ok_or(NoNoise::Constant)?;
    let mut effects = Effects::new(panel, &[]);
    effects.trends = false;
    *values = effects.without_own(std::mem::take(values));
    if root_mean_square(values) <= own_rounding(units) {
        return Err(NoNoise::Determined);
    }
    let weights = unit_weights(panel, values, false);
    values
        .iter_mut()
        .zip(weights)
        .for_each(|(value, weight)| *value *= weight * units.orientation());
    Ok(())
}

/// A constant column becomes zeros.
fn in_standard_units(values: &mut [f64]) -> Option<Units> {
    Units::standardize(values).or_else(|| {
        values.fill(0.0);
        None
    })
}
