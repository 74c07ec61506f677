//! One column's regression, kept so that it can predict new rows.

use ndarray::{ArrayView1, ArrayView2};

use super::design::{Design, Encoding};
use super::finding::{Finding, findings};
use super::projection::Projection;
use super::selection::Selector;
use super::terms::Shape;
use crate::columns::Units;
use crate::error::Result;
use crate::runtime::Runtime;

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(tag = "format")]
pub(crate) enum Model {
    #[serde(rename = "constant-1")]
    Constant { value: f64 },
    #[serde(rename = "sieve-1")]
    Fitted(Fitted),
}

#[derive(serde::Serialize, serde::Deserialize)]
pub(crate) struct Fitted {
    encoding: Encoding,
    units: Units,
    shape: Shape,
}

impl Model {
    pub fn fit(selector: &Selector<'_>, values: Vec<f64>) -> Result<(Self, Vec<Finding>)> {
        let (design, first) = (selector.design, values[0]);
        let Some(selection) = selector.select(values)? else {
            return Ok((Self::Constant { value: first }, Vec::new()));
        };
        let weights = selection.weights.as_ref().unwrap_or(&design.ones);
        let projection = Projection::new(design, &selection.terms, weights, selector.runtime)?;
        let shape = projection.fit(&selection.target)?;
        let fitted = Fitted { encoding: design.encoding.clone(), units: selection.units, shape };
        Ok((Self::Fitted(fitted), findings(design, &selection.terms)))
    }

    pub fn predict(
        &self,
        z: ArrayView2<'_, f64>,
        time: ArrayView1<'_, f64>,
        runtime: &Runtime,
    ) -> Result<Vec<f64>> {
        match self {
            Self::Constant { value } => Ok(vec![*value; time.len()]),
            Self::Fitted(Fitted { encoding, units, shape }) => {
                let standard = shape.evaluate(&Design::encode(encoding, z, time, runtime)?);
                Ok(standard.into_iter().map(|value| units.to_original(value)).collect())
            }
        }
    }
}
