//! What Z and time leave of one X and one Y, in a form from which Y's slope on X can be solved.
//!
//! A test may treat its two residuals differently. A slope needs both to pass through the same
//! linear steps, and those must suit the noise, which is Y less the slope times X.

mod equation;
mod model;
mod responses;
mod series;
mod shocks;

use std::sync::Arc;

pub(crate) use self::equation::Equation;
pub(crate) use self::responses::Responses;
use self::series::Series;
pub(crate) use self::shocks::{Filtered, InShocks};
use super::determined::own_rounding;
use super::finding::Finding;
use super::panel::{Columns, Setting, partial_of_panel};
use super::residual::Absorbed;
use crate::data::{Units, shrink_spikes};
use crate::error::{Error, Input, Result};
use crate::math::sums::{dot, root_mean_square};

/// The correlation with X below which an instrument is given up.
const USELESS: f64 = 0.02;

/// The equations are in standard units, and their `y` is already less `offset` times X.
pub(crate) struct Partial {
    pub levels: Equation,
    pub shocks: InShocks,
    /// What multiplied each row of a single series, unless its noise has a constant scale.
    pub weights: Option<Vec<f64>>,
    pub offset: f64,
    /// What multiplies a slope into the caller's units.
    pub unit: f64,
    pub absorbed: Arc<Absorbed>,
    pub findings: Vec<Finding>,
}

impl Partial {
    /// `columns` holds one X and one Y.
    pub fn new(mut columns: Columns, setting: Setting<'_>) -> Result<Self> {
        let units = in_standard_units(&mut columns)?;
        let partial = match setting.timeline.panel() {
            Some(panel) => partial_of_panel(columns, units, None, panel, setting)?,
            None => Series::new(&columns, units, None, setting)?.partial(units[1], setting)?,
        };
        partial.in_units(units)
    }

    /// Also settles the cases in which the levels leave nothing to solve.
    fn in_units(mut self, [x, y]: [Units; 2]) -> Result<Self> {
        // Weights, or the leak of a long horizon, can leave an instrument that says nothing of X.
        let Equation { instrument, x: regressor, .. } = &mut self.levels;
        let most = (dot(instrument, instrument) * dot(regressor, regressor)).sqrt();
        if dot(instrument, regressor) <= USELESS * most {
            instrument.clone_from(regressor);
        }
        // Rounding errors have structure too, which must not pass for a change.
        if root_mean_square(&self.levels.noise()) <= own_rounding(y) {
            self.offset += self.levels.slope();
            self.levels.y.fill(0.0);
        }
        let unit = y.original_difference(1.0) / x.original_difference(1.0);
        if (1e-290..1e290).contains(&unit.abs()) {
            Ok(Self { unit, ..self })
        } else {
            Err(Error::OutOfRange)
        }
    }
}

/// Rewrites X and Y. A spike stays if the other has it too, since it then shows the slope.
fn in_standard_units(columns: &mut Columns) -> Result<[Units; 2]> {
    let standard = |values: &Vec<f64>| {
        let mut values = values.clone();
        Units::standardize(&mut values).map(|_| values)
    };
    let all = Vec::from_iter(columns.tested.iter().chain(&columns.z).map(standard));
    let mut units = |side: usize, input| {
        let others = all.iter().enumerate().filter(|&(other, _)| other != side);
        standardized(&mut columns.tested[side], others.filter_map(|(_, one)| one.as_deref()), input)
    };
    Ok([units(0, Input::X)?, units(1, Input::Y)?])
}

fn standardized<'a>(
    values: &mut [f64],
    others: impl Iterator<Item = &'a [f64]>,
    input: Input,
) -> Result<Units> {
    shrink_spikes(values, others);
    Units::standardize(values).ok_or(Error::Constant { input, column: 0 })
}

pub(super) fn less_multiple(values: &[f64], times: f64, other: &[f64]) -> Vec<f64> {
    values.iter().zip(other).map(|(value, other)| value - times * other).collect()
}
