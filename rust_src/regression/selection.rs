//! One column of X or Y, with the terms and weights chosen for it.

use super::chunk::Padded;
use super::design::Design;
use super::search::{Choice, Task, search};
use super::terms::Terms;
use crate::data::Units;
use crate::error::Result;
use crate::runtime::Runtime;

/// Residuals below this share of a column's spread cannot be told from the fit's own rounding.
const FIT_PRECISION: f64 = 3e-7;

/// The costly half of a regression, which every test of this column on this design can share.
pub(crate) enum Selection {
    Constant(f64),
    Varying(Column),
}

pub(crate) struct Column {
    pub(super) units: Units,
    /// The column in standard units.
    pub(super) target: Padded,
    pub(super) choice: Choice,
    /// A residual smaller than this is rounding noise.
    pub(super) rounding: f64,
}

impl Selection {
    pub(super) fn new(
        mut values: Vec<f64>,
        design: &Design,
        required: &[Terms],
        pooled: usize,
        reweight: bool,
        runtime: &Runtime,
    ) -> Result<Self> {
        let first = values[0];
        let Some(units) = Units::standardize(&mut values) else { return Ok(Self::Constant(first)) };
        let target = Padded::new(values.into_iter());
        let inputs = design.encoding.covariates.iter().map(|covariate| covariate.units.rounding());
        let rounding = (2.0 * inputs.fold(units.rounding(), f64::max)).clamp(FIT_PRECISION, 1e-3);
        let task = Task { design, required, target: &target, pooled, reweight, rounding };
        let choice = search(&task, runtime)?;
        Ok(Self::Varying(Column { units, target, choice, rounding }))
    }

    pub(super) fn terms(&self) -> &[Terms] {
        match self {
            Self::Constant(_) => &[],
            Self::Varying(column) => &column.choice.terms,
        }
    }
}
