//! What a regression leaves of one column, and what the test must know about how it was made.

use std::sync::Arc;

use super::noise::weights_in_time;
use super::panel::standardize_by_unit;
use super::shocks::Shocks;
use crate::data::{Panel, Units, shrink_spikes};
use crate::math::sums::{dot, mean, normalize};

/// Why a column has nothing to test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoNoise {
    Constant,
    /// An exact function of Z and time.
    Determined,
}

/// What fitting took from the noise. The default, nothing, is for residuals made elsewhere.
#[derive(Debug, Default)]
pub(crate) struct Absorbed {
    /// The terms of the regression, each of which took a row's worth of variance.
    pub terms: usize,
    /// How much a row's fit depended on the rows 1, 2, ... steps away.
    pub leverages: Vec<f64>,
    /// How far the fit may have moved the sum of the products, in rows' worth.
    pub bias: f64,
    /// The units, if the rows are those of several.
    pub panel: Option<Arc<Panel>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Residual {
    pub values: Vec<f64>,
    /// What multiplied each row, unless its scale was taken as constant.
    #[cfg_attr(not(feature = "python"), expect(dead_code, reason = "only features read it"))]
    pub weights: Option<Vec<f64>>,
    /// Known only for a standardised residual of the sieve.
    pub shocks: Option<Arc<Shocks>>,
    pub absorbed: Arc<Absorbed>,
}

impl Residual {
    /// A residual made elsewhere. If `standardize`, it is centred and divided by its local scale.
    pub fn given(
        mut values: Vec<f64>,
        standardize: bool,
        panel: Option<&Arc<Panel>>,
    ) -> Result<Self, NoNoise> {
        match panel {
            _ if values.iter().all(|&value| value == values[0]) => return Err(NoNoise::Constant),
            _ if !standardize => {}
            Some(panel) => standardize_by_unit(panel, &mut values)?,
            None => standardize_locally(&mut values)?,
        }
        let absorbed = Arc::new(Absorbed { panel: panel.cloned(), ..Absorbed::default() });
        Ok(Self { values, weights: None, shocks: None, absorbed })
    }
}

fn standardize_locally(values: &mut [f64]) -> Result<(), NoNoise> {
    shrink_spikes(values, std::iter::empty());
    let units = Units::standardize(values).ok_or(NoNoise::Constant)?;
    if let Some(weights) = weights_in_time(values) {
        // The mean of the loud stretches must not be blown up in the quiet ones.
        let weighted: f64 = values.iter().zip(&weights).map(|(value, w)| value * w * w).sum();
        let centre = weighted / dot(&weights, &weights);
        values
            .iter_mut()
            .zip(weights)
            .for_each(|(value, weight)| *value = (*value - centre) * weight);
        let shift = mean(values);
        values.iter_mut().for_each(|value| *value -= shift);
    }
    normalize(values, units.orientation());
    Ok(())
}
