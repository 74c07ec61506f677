//! One column's regression, kept so that it can predict new rows.

#![cfg_attr(not(feature = "python"), allow(dead_code, reason = "only estimators predict"))]
#![expect(private_interfaces, reason = "outside the regression, a model is opaque")]

use ndarray::{ArrayView1, ArrayView2};

use super::design::{Design, Encoding};
use super::terms::Shape;
use crate::data::{Calendar, Units};
use crate::error::Result;
use crate::runtime::Runtime;

/// Users store these as JSON, so every name in them is fixed.
#[derive(Clone)]
#[cfg_attr(feature = "python", derive(serde::Serialize, serde::Deserialize), serde(tag = "format"))]
pub(crate) enum Model {
    #[cfg_attr(feature = "python", serde(rename = "constant-1"))]
    Constant { value: f64 },
    #[cfg_attr(feature = "python", serde(rename = "sieve-1"))]
    Fitted { encoding: Encoding, units: Units, shape: Shape },
}

impl Model {
    pub fn predict(
        &self,
        z: ArrayView2<'_, f64>,
        time: ArrayView1<'_, f64>,
        calendar: Calendar,
        runtime: &Runtime,
    ) -> Result<Vec<f64>> {
        match self {
            Self::Constant { value } => Ok(vec![*value; time.len()]),
            Self::Fitted { encoding, units, shape } => {
                let standard =
                    shape.evaluate(&Design::encode(encoding, z, time, calendar, runtime)?);
                Ok(standard.into_iter().map(|value| units.to_original(value)).collect())
            }
        }
    }

    /// Each of its terms over these rows, one after the other. A constant model has none.
    pub fn terms(
        &self,
        z: ArrayView2<'_, f64>,
        time: ArrayView1<'_, f64>,
        calendar: Calendar,
        runtime: &Runtime,
    ) -> Result<Vec<f64>> {
        let Self::Fitted { encoding, shape, .. } = self else { return Ok(Vec::new()) };
        let design = Design::encode(encoding, z, time, calendar, runtime)?;
        let terms =
            shape.0.iter().flat_map(|(chain, weights)| chain.evaluate(&design, weights.len()));
        Ok(terms.flatten().collect())
    }
}
